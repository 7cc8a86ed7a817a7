"""Where a page's links lead: to the web, or from a collection's file to another of its files."""

import contextlib
import posixpath
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote, urljoin, urlsplit

from workbench.evidence.run import Source
from workbench.library.files import escaped
from workbench.library.readers.limits import MAX_LINKS

_ON_THE_WEB = re.compile(r"https?://", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:", re.IGNORECASE)
_PART = r"(?:[^\s<>\"`()\[\]|]|\([^\s()]{0,200}\)){1,2000}"  # An address may have brackets of its own, in pairs.
_IN_TEXT = re.compile(
    rf"(?P<picture>!\[[^\]\n]{{0,300}})?\]\([ \t]*(?:<(?P<spaced>[^>\n]{{1,2000}})>|(?P<inline>{_PART}))"
    rf"|^ {{0,3}}\[[^\]^\n]{{1,200}}\]:[ \t]*<?(?P<defined>{_PART})>?(?=[ \t]*(?:$|[\"'(]))|(?P<bare>https?://{_PART})",
    re.MULTILINE,
)


def links_in_text(text: str) -> list[str]:
    """Markdown's links, and addresses that are written out."""
    found = (
        match["spaced"] or match["inline"] or match["defined"] or match["bare"].rstrip(".,;:!?'*_")
        for match in _IN_TEXT.finditer(text)
        if not match["picture"]
    )
    return list(dict.fromkeys(found))[:MAX_LINKS]


def targets(page: Source, links: Iterable[str]) -> list[str]:
    """Absolute, without fragments, each once, and without the page itself."""
    base = str(page.meta.get("final_url") or page.url)
    found: dict[str, None] = {}
    for link in filter(None, (link.partition("#")[0] for link in links)):
        with contextlib.suppress(ValueError):
            found[_from_file(page, link) if page.url.startswith("file://") else _on_the_web(base, link)] = None
    itself = {"", page.url, base.partition("#")[0]}
    return [url for url in found if url not in itself]


def _on_the_web(base: str, link: str) -> str:
    """Spelt as a browser sends it, which is how a web archive has it."""
    parts = urlsplit(urljoin(base, link))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return ""
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    rest = (parts.path or "/") + f"?{parts.query}" * bool(parts.query)
    return f"{parts.scheme}://{host}" + quote(rest, safe="%/?:@!$&'()*+,;=[]|^")


def _from_file(page: Source, link: str) -> str:
    saved_from = str(page.meta.get("canonical_url") or "")
    if _SCHEME.match(link) or link.startswith("//"):
        return _on_the_web("https://", link)
    if link.startswith("/") and _ON_THE_WEB.match(saved_from):
        return _on_the_web(saved_from, link)
    if not (path := unquote(link.partition("?")[0])):
        return ""
    collection, _, file = page.url.removeprefix("file://").partition("/")
    archive, in_archive, member = file.partition("#")
    is_member = bool(in_archive) and archive.lower().endswith(".zip")
    here = member if is_member else archive
    path = escaped(path) + "index.html" * path.endswith("/")
    if path.startswith("/") and not is_member and "/" in here:  # In a copy of a site, its root is the added folder.
        path = "/" + here.partition("/")[0] + path
    there = posixpath.normpath(posixpath.join("/", posixpath.dirname(here), path)).lstrip("/")
    return f"file://{collection}/{f'{archive}#' * is_member}{there}"
