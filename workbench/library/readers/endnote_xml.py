"""EndNote's XML export, which Zotero and Mendeley write too."""

import re
from collections.abc import Iterator

from workbench.library.readers.reading import Outcomes, Problem, Unreadable
from workbench.library.readers.references import Fields, read_references
from workbench.library.readers.safe_xml import ENTITIES, parse_xml

_PATHS = {
    "titles/title": "Title", "abstract": "Abstract", "contributors/authors/author": "Authors",
    "contributors/secondary-authors/author": "Editors", "periodical/full-title": "Journal",
    "titles/secondary-title": "Published in", "titles/tertiary-title": "Series", "titles/short-title": "Short title",
    "titles/translated-title": "Translated title", "dates/year": "Year", "dates/pub-dates/date": "Date",
    "volume": "Volume", "number": "Issue", "pages": "Pages", "edition": "Edition", "publisher": "Publisher",
    "pub-location": "Place", "isbn": "ISSN or ISBN", "electronic-resource-num": "DOI", "urls/related-urls/url": "URL",
    "urls/web-urls/url": "URL", "keywords/keyword": "Keywords", "notes": "Notes", "research-notes": "Research notes",
    "auth-address": "Address", "accession-num": "Accession number", "language": "Language", "label": "Label",
    "work-type": "Type of work", "remote-database-name": "Database", "rec-number": "ID",
}  # fmt: skip
_START = re.compile(r"<record[\s>]")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


def read_endnote_xml(text: str) -> Outcomes:
    if "<!ENTITY" in text:
        raise Unreadable(ENTITIES)
    return read_references(_references(text))


def _references(text: str) -> Iterator[tuple[int, Fields] | Problem]:
    """Each record is parsed by itself, so that a damaged one costs no other."""
    starts = [match.start() for match in _START.finditer(text)]
    line, counted = 1, 0
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], len(text)], strict=False), 1):
        line, counted = line + text.count("\n", counted, start), start
        try:
            record = parse_xml(_BARE_AMPERSAND.sub("&amp;", "".join(text[start:end].partition("</record>")[:2])))
        except Unreadable:
            yield Problem(f"line {line}", f"the XML of record {number} is damaged or cut off; export it again")
            continue
        fields = [
            (label, "".join(found.itertext())) for path, label in _PATHS.items() for found in record.iterfind(path)
        ]
        yield line, [*fields, *(("Type", name) for name in record.xpath("ref-type/@name"))]
