"""The names under which exports give a title, authors, a date or a DOI, and the forms that those take."""

import datetime
import re
from functools import lru_cache
from urllib.parse import unquote

from workbench.library.readers.reading import iso_date

# For each role, the better name comes first.
_NAMES = {
    "title": "title articletitle documenttitle primarytitle titleprimary itemtitle papertitle headline ti t1 titel "
    "titre título titulo",
    "abstract": "abstract abstractnote abstracttext ab n2",
    "text": "text body content contents fulltext pagecontent passage",
    "authors": "authors author authornames authorsprimary primaryauthors authorfullnames creators creator au a1 "
    "autor autoren auteurs autores",
    "date": "date publicationdate dateofpublication datepublished published publishedat publisheddate pubdate issued "
    "createdat created",
    "year": "year publicationyear pubyear yearpublished py jahr",
    "journal": "journal journaltitle journalname journalbook sourcetitle publicationtitle periodicalfull "
    "containertitle booktitle secondarytitle publishedin venue",
    "doi": "doi itemdoi doilink doiurl di",
    "pmid": "pmid pubmedid medlinepmid",
    "url": "canonicalurl url link uri articleurl",
    "id": "id key docid recordid referenceid",
}
_ROLES = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"]+")
_YEAR = re.compile(r"(?<!\d)(?:1[4-9]|20)\d\d(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED_MONTH = re.compile(rf"\b({'|'.join(_MONTHS)})[a-z]*\.?(?:[ /]+(\d\d?)\b)?", re.IGNORECASE)
_NUMBERED_MONTH = re.compile(r"\d{4}[-/](\d\d?)(?!\d)")
_DOTTED_DAY = re.compile(r"\b(\d\d?)\.(\d\d?)\.\d{4}\b")
_SLASHED_DAY = re.compile(r"\b(\d\d?)[/-](\d\d?)[/-]\d{4}\b")


def bare(label: str) -> str:
    return "".join(filter(str.isalnum, label.lower()))


@lru_cache(maxsize=256)
def roles_of(labels: tuple[str, ...]) -> dict[str, list[int]]:
    """For each role, the positions of the labels that can fill it, best first."""
    ranked = sorted((*_ROLES[name], index) for index, name in enumerate(map(bare, labels)) if name in _ROLES)
    roles: dict[str, list[int]] = {}
    for role, _, index in ranked:
        roles.setdefault(role, []).append(index)
    return roles


def doi_in(text: str) -> str:
    found = _DOI.search(unquote(text) if "doi.org/" in text else text)
    doi = found[0].rstrip(".,;:'’”") if found else ""
    while doi.endswith((")", "]", ">", "}")) and sum(map(doi.count, ")]>}")) > sum(map(doi.count, "([<{")):
        doi = doi[:-1].rstrip(".,;:")
    return doi


def day_and_year(date: str, year: str = "") -> tuple[str | None, int | None]:
    """What is missing, or could be read two ways, becomes the first of the month or year."""
    if day := iso_date(date) or iso_date(year):
        return day, int(day[:4])
    found = _YEAR.search(date) or _YEAR.search(year)
    if not found:
        return None, None
    try:
        return datetime.date(int(found[0]), *_month_and_day(date or year)).isoformat(), int(found[0])
    except ValueError:
        return f"{found[0]}-01-01", int(found[0])


def _month_and_day(written: str) -> tuple[int, int]:
    if named := _NAMED_MONTH.search(written):
        return _MONTHS.index(named[1].lower()) + 1, int(named[2] or 1)
    if dotted := _DOTTED_DAY.search(written):
        return int(dotted[2]), int(dotted[1])
    if slashed := _SLASHED_DAY.search(written):
        low, high = sorted(map(int, slashed.groups()))
        return (low, high) if high > 12 or low == high else (1, 1)
    numbered = _NUMBERED_MONTH.search(written)
    return int(numbered[1]) if numbered else 1, 1


def names_in(authors: str) -> list[str]:
    """A comma parts "Griffin DK, Larkin DM" but not "Griffin, Darren K."."""
    if ";" in authors:
        names = authors.split(";")
    else:
        names = []
        for group in re.split(r",? (?:and|&) ", authors):
            parts = [part.strip() for part in group.split(",") if part.strip()]
            if all(" " in part for part in parts[:2]):
                names += parts
            elif len(parts) % 2 == 0:
                names += [f"{family}, {given}" for family, given in zip(parts[::2], parts[1::2], strict=True)]
            else:
                names.append(group)
    return [name.strip() for name in names if name.strip()]
