"""A PDF's title, date, authors and DOI."""

import re
from itertools import takewhile

from workbench.library.readers.fields import bare, doi_in
from workbench.library.readers.pdf_lines import Line
from workbench.library.readers.pdf_mending import mend
from workbench.library.readers.pdf_text import Typeset
from workbench.library.readers.reading import Reading, iso_date
from workbench.library.readers.titles import real_authors, real_title

_SECTION = re.compile(r"\d{1,2}[.\d]* \w+|(?:table of )?contents|abstract|introduction|summary|references", re.I)
_STAMP = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_SAID_DATE = re.compile(
    r"\b(?:published(?: online)?|publication date|release date|issued|^date)(?: on)?:? (.{6,30})", re.I
)
_XMP_DOI = re.compile(rb"<(?:prism|pdfx|crossmark):doi>([^<]+)|\s(?:prism|pdfx):doi=\"([^\"]+)", re.IGNORECASE)
_REFERENCES = re.compile(r"(?:\d+\.? )?(?:references|bibliography|literature cited|literatur)", re.IGNORECASE)
_BEFORE_OWN_DOI = re.compile(
    r"(?:^|[|•·] ?|cite this\b.*|link to this\b.*|©.*)(?:article |digital object identifier )?"
    r"(?:\(?doi\)?:? ?)?(?:https?://)?(?:(?:dx\.|www\.)?doi\.org/)?$",
    re.IGNORECASE,
)


def about(metadata: dict[str, str], data: bytes, text: Typeset, first_pages: list[list[Line]]) -> Reading:
    said = {name: mend(value) for name, value in metadata.items()}
    first = next(filter(None, first_pages), [])
    title = real_title(said.get("Title", ""))
    # A template's title outlives the documents made from it, so one that the pages never mention loses.
    words = [bare(word) for word in title.split()]
    start = bare(text.text[:6000])
    if (
        text.largest
        and not _SECTION.fullmatch(text.largest)
        and sum(word in start for word in words) <= 0.7 * len(words)
    ):
        title = text.largest
    meta = {"authors": real_authors(said.get("Author", "")), "doi": _own_doi(said, data, first_pages)}
    return Reading(text.text, title, _date(said, first), meta, data)


def _date(said: dict[str, str], lines: list[Line]) -> str | None:
    """The day that the first page gives for its publication, else the day that the file was made."""
    written = (found[1] for line in lines for run in line.runs for found in _SAID_DATE.finditer(run.text))
    alone = (line.text for line in lines[:12] if re.fullmatch(r"\w+\.? \w+,? \d{4}|\d{4}-\d\d-\d\d", line.text))
    stamp = _STAMP.match(said.get("CreationDate", ""))
    made = ["-".join(stamp.groups())] if stamp and stamp[1] > "1980" else []
    return next(filter(None, map(iso_date, (*written, *alone, *made))), None)


def _own_doi(said: dict[str, str], data: bytes, pages: list[list[Line]]) -> str:
    """A wrong DOI would merge two papers, so one in a sentence or a list of references is never taken."""
    if doi := next(filter(None, (doi_in(said.get(name, "")) for name in ("doi", "Subject", "Title"))), ""):
        return doi
    first = next(filter(None, pages), [])
    before_references = takewhile(lambda line: not any(_REFERENCES.fullmatch(run.text) for run in line.runs), first)
    printed = [(line, run.text, doi) for line in before_references for run in line.runs if (doi := doi_in(run.text))]
    # An embedded figure brings the metadata of the paper that it came from, so the page has to agree.
    embedded = {doi_in((one or other).decode("latin-1")) for one, other in _XMP_DOI.findall(data if printed else b"")}
    for line, written, doi in printed:
        before = written.partition(doi[:7])[0]
        is_running = sum(any(doi in each.text for each in page[:2] + page[-2:]) for page in pages) > 1
        stands_alone = _BEFORE_OWN_DOI.search(before) and not _ends_citation(line, first)
        is_in_masthead = line in first[:3] and _is_journals_line(before)
        if not doi.endswith("-") and (doi in embedded or is_running or stands_alone or is_in_masthead):
            return doi
    return ""


def _is_journals_line(before: str) -> bool:
    """Such as "Bird Notes 12 (2020) 3-9, doi:", which is no sentence and opens no bracket."""
    is_sentence = re.search(r"\b[a-z]{2,} [a-z]{2,}\b", before)
    return "doi" in before.lower() and not is_sentence and before.count("(") == before.count(")")


def _ends_citation(line: Line, page: list[Line]) -> bool:
    """A footnote's DOI can fall on a line of its own."""
    index = page.index(line)
    above = page[index - 1]
    is_close = index > 0 and line.y - above.y < 1.5 * line.size
    return is_close and bool(re.match(r"\[?\d{1,2}\]?\.? ?[A-Z][\w.]*,? [A-Z]|.*\b(?:see|at|in)$", above.text))
