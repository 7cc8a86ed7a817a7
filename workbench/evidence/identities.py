"""The addresses and the DOI of a source, each in one spelling."""

import functools
import html
import re
from urllib.parse import parse_qsl, unquote, urlencode, urljoin, urlsplit

from workbench.evidence.run import Source

_TRACKING = re.compile(r"utm_.*|fbclid|gclid|msclkid|mc_[ce]id")
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_DOI_IN_URL = re.compile(
    r"https?://(?:(?:[\w-]+\.)?doi\.org|[^/?#]+/doi(?:/(?:abs|full|e?pdf))?)/(10\.[^?#]+)", re.IGNORECASE
)
_BRACKETS = {")": "(", "]": "[", ">": "<"}
_LONGEST_DOI = 300


@functools.lru_cache(2**17)
def address_of(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    if parts.scheme not in ("http", "https"):
        return url
    host = parts.netloc.lower().removeprefix("www.").removesuffix(":443" if parts.scheme == "https" else ":80")
    query = urlencode(sorted((k, v) for k, v in parse_qsl(parts.query, True) if not _TRACKING.fullmatch(k)))
    path = re.sub(r"/(index\.html?)?$", "", unquote(parts.path, errors="surrogateescape"))
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return f"{host}{path}?{query}#{route}"


def declared_address(source: Source) -> str:
    """The page's own word for where it belongs, or nothing."""
    if not (declared := str(source.meta.get("canonical_url") or "")):
        return ""
    try:
        parts = urlsplit(urljoin(source.url, declared))
    except ValueError:
        return ""
    address = address_of(parts.geturl())
    # Many sites wrongly name their front page as every page's canonical address.
    is_front_page = "/" not in address and address.endswith("?#")
    return address if parts.scheme in ("http", "https") and not is_front_page else ""


def doi_of(source: Source) -> str:
    written = str(source.meta.get("doi") or "")[:_LONGEST_DOI]
    for url in (written or source.url, str(source.meta.get("url") or "")):
        if link := _DOI_IN_URL.match(url[:_LONGEST_DOI]):
            return _tidy_doi(link[1])
        if written:
            break
    return _tidy_doi(written) if written else ""


def _tidy_doi(written: str) -> str:
    plain = re.sub(r"[\\{}]", "", html.unescape(unquote(written)))  # BibTeX has these.
    if not (match := _DOI.search(re.sub("[‐‑–—]", "-", plain))):
        return ""
    doi = match[0].lower()
    # A bracket that the DOI itself opens is its own.
    while doi[-1] in ".,;:/\"'”’" or (doi[-1] in _BRACKETS and doi.count(doi[-1]) > doi.count(_BRACKETS[doi[-1]])):
        doi = doi[:-1]
    return doi if "/" in doi else ""
