"""RIS, MEDLINE and EndNote's tagged format. In each, a line starts with a tag or goes on from the one before."""

import re
from dataclasses import dataclass, field

from workbench.library.readers.fields import doi_in
from workbench.library.readers.reading import Outcomes
from workbench.library.readers.references import Fields, is_mostly_references, read_references


@dataclass(frozen=True, slots=True)
class Dialect:
    opening: re.Pattern[str]  # Finds a reference's first line.
    line: re.Pattern[str]
    first_tag: str
    labels: dict[str, str]
    suffixes: tuple[str, ...]
    wrap: str  # What a line break in a value stands for.


def _labels(**tags: str) -> dict[str, str]:
    return {tag: label.replace("_", " ") for label, some in tags.items() for tag in some.split()}


_RIS = Dialect(
    re.compile(r"^[ \t]*TY(  - +\w|[ \t\xa0]*[-–—][ \t\xa0]*\w+[ \t]*$)", re.MULTILINE | re.IGNORECASE),
    re.compile(r"[ \t]*([A-Za-z][A-Za-z0-9])(?:[ \t]{2,}-|[ \t]?-(?=\s|$))(.*)"),
    "TY",
    _labels(
        Type="TY", Title="TI T1", Abstract="AB N2", Authors="AU A1", Editors="A2 ED", Other_contributors="A3 A4",
        Year="PY", Date="DA Y1", Journal="JF", Journal_name="JO", Published_in="T2 BT", Journal_abbreviation="JA J1 J2",
        Series="T3", Volume="VL", Issue="IS", Start_page="SP", End_page="EP", DOI="DO", URL="UR", ID="ID", PMID="PM",
        Keywords="KW", Notes="N1", Publisher="PB", Place="CY", Address="AD", ISSN_or_ISBN="SN", Language="LA",
        Accession_number="AN", Database="DB", Provider="DP", Short_title="ST", Type_of_work="M3", Edition="ET",
        Accessed="Y2", Links="L1 L2 L4 LK", Translated_title="TT", Funding="FU FX",
    ),
    (".ris",),
    "\n",
)  # fmt: skip
_MEDLINE = Dialect(
    re.compile(r"^[ \t]*PMID[ \t]*[-–—][ \t\xa0]*\d", re.MULTILINE | re.IGNORECASE),
    re.compile(r"[ \t]{0,4}([A-Z]{2,4}(?=[ \t]*-\s)|[A-Za-z][A-Za-z ]{3}(?=-(?:\s|$)))[ \t]*-(.*)"),
    "PMID",
    _labels(
        PMID="PMID", Title="TI", Book_title="BTI", Abstract="AB", Other_abstract="OAB", Authors="FAU CN", Author="AU",
        Editors="FED", Date="DP", Journal="JT", Journal_abbreviation="TA", Volume="VI", Issue="IP", Pages="PG",
        ISSN="IS", Address="AD", Language="LA", Type="PT", MeSH_terms="MH", Keywords="OT", Article_ids="AID LID",
        PMCID="PMC", Citation="SO", Place="PL", Grants="GR", Copyright="CI", Conflicts_of_interest="COIS",
        Substances="RN", Publisher="PB", Translated_title="TT", Retraction_in="RIN", Erratum_in="EIN",
    ),
    (".nbib", ".medline"),
    " ",
)  # fmt: skip
_ENDNOTE = Dialect(
    re.compile(r"^[ \t]*%0[ \t]+[A-Za-z]", re.MULTILINE),
    re.compile(r"[ \t]*%(\S)(?:[ \t]+|$)(.*)"),
    "0",
    _labels(
        Type="0", Title="T", Abstract="X", Authors="A", Editors="E", Year="D", Date="8", Journal="J", Published_in="B",
        Series="S", Volume="V", Issue="N", Pages="P", DOI="R", URL="U", Keywords="K", Notes="Z", Publisher="I",
        Place="C", Address="+", ISSN_or_ISBN="@", Language="G", Accession_number="M", Database="~", Provider="W",
        Short_title="!", Type_of_work="9", Edition="7", Label="F",
    ),
    (".enw",),
    "\n",
)  # fmt: skip
# The database's own dates would pass for the paper's.
_BOOKKEEPING = {"OWN", "STAT", "DCOM", "LR", "JID", "SB", "OTO", "EDAT", "MHDA", "CRDT", "PMCR", "PHST", "PST"}
_RETYPED = str.maketrans("\xa0–—", " --")
_TYPED_ON = ("Keywords", "Authors", "URL")  # EndNote puts each on a line of its own, and tags only the first.


@dataclass(slots=True)
class _Reference:
    line: int
    tags: list[tuple[str, list[str]]] = field(default_factory=list)


def read_tagged(text: str, suffix: str) -> Outcomes | None:
    """None for other text, which includes prose that quotes a reference."""
    openings = [
        (found.start(), dialect)
        for dialect in (_RIS, _MEDLINE, _ENDNOTE)
        if (found := dialect.opening.search(text, 0, 2**17))
    ]
    if not openings:
        return None
    dialect = min(openings, key=lambda opening: opening[0])[1]
    references, stray = _split(text, dialect)
    if not any(len(reference.tags) > 1 for reference in references):
        return None
    if suffix not in dialect.suffixes and not is_mostly_references(text, stray):
        return None
    return read_references((reference.line, _fields(reference, dialect)) for reference in references)


def _split(text: str, dialect: Dialect) -> tuple[list[_Reference], list[str]]:
    references: list[_Reference] = []
    stray: list[str] = []
    current: _Reference | None = None
    loose: list[str] = []  # Untagged lines after an empty one: a value's next paragraph, or stray if no tag follows.
    for number, line in enumerate(text.split("\n"), 1):
        # Pasting through a word processor changes the spaces and the dash after a tag.
        tagged = dialect.line.match(line) or dialect.line.match(line[:6].translate(_RETYPED) + line[6:])
        tag = tagged[1].strip().upper() if tagged else ""
        # Inside a value, "IL - 6" at the start of a line is text.
        if tagged and not (tag in dialect.labels or tag == "ER" or (current and _is_exact(line, dialect))):
            tagged = None
        if not tagged:
            if current is None:
                stray.append(line)
            elif loose or not line.strip() or (dialect is _MEDLINE and not line[0].isspace()):
                loose.append(line)
            else:
                current.tags[-1][1].append(line.strip())
            continue
        if current and tag != dialect.first_tag:
            current.tags[-1][1].extend(filter(None, map(str.strip, loose)))
        else:
            stray += loose
        loose = []
        if tag == "ER" and dialect is _RIS:
            current = None
            continue
        if current is None or tag == dialect.first_tag:
            references.append(current := _Reference(number))
        current.tags.append((tag, [tagged[2].strip()]))
    return references, stray + loose


def _is_exact(line: str, dialect: Dialect) -> bool:
    return dialect is _ENDNOTE or line.lstrip()[4:5] in ("-", "–", "—")


def _fields(reference: _Reference, dialect: Dialect) -> Fields:
    fields: Fields = []
    for tag, lines in reference.tags:
        if dialect is _MEDLINE and tag in _BOOKKEEPING:
            continue
        label = dialect.labels.get(tag, f"Field {tag}" if dialect is _ENDNOTE else tag)
        each_its_own = label in _TYPED_ON and dialect is not _MEDLINE
        fields += [(label, value) for value in (lines if each_its_own else [dialect.wrap.join(lines)])]
    if not any(label == "DOI" for label, _ in fields):
        fields += [("DOI", doi_in(value)) for label, value in fields if label in ("Article ids", "L3")]
    return fields
