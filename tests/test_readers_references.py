import pytest
from reader_samples import only, read, xlsx

RIS = """TY  - JOUR
AU  - Mäder, A.
AU  - Swift, B.
TI  - Sleep in flight
AB  - Swifts stay aloft
for ten months.
JF  - Bird Notes
PY  - 2016
DO  - https://doi.org/10.5555/swift
ER  -

TY  - JOUR
TI  - Silent wings
DA  - 2020/05/04/
ER  -
"""
MEDLINE = """PMID- 11
DP  - 2016
TI  - Sleep in
      flight
LID - S1 [pii]
LID - 10.5555/swift [doi]
AB  - Swifts stay aloft
      for ten months.
FAU - Mäder, A.
AU  - Mäder A
FAU - Swift, B.
JT  - Bird Notes

PMID- 12
DP  - 2020 May 4
TI  - Silent wings
"""
ENDNOTE = """%0 Journal Article
%A Mäder, A.
%A Swift, B.
%T Sleep in flight
%X Swifts stay aloft for ten months.
%J Bird Notes
%D 2016
%R 10.5555/swift

%0 Book
%T Silent wings
%D 2020
%8 May 4
"""
ENDNOTE_XML = """<?xml version="1.0"?><xml><records>
<record><contributors><authors><author><style>Mäder, A.</style></author><author>Swift, B.</author></authors>
</contributors><titles><title>Sleep in <style>flight</style></title><secondary-title>Bird Notes</secondary-title>
</titles><dates><year>2016</year></dates><abstract>Swifts stay aloft for ten months.</abstract>
<electronic-resource-num>10.5555/swift</electronic-resource-num></record>
<record><titles><title>Silent wings</title></titles><dates><year>2020</year><pub-dates><date>May 4</date></pub-dates>
</dates></record></records></xml>"""
BIBTEX = r"""@String{notes = "Bird"}
@article{swift, author = {M{\"a}der, A. and Swift, B.}, title = {Sleep in {f}light}, crossref = {volume},
  abstract = "Swifts stay aloft for ten months.", doi = {10.5555/swift}}
@BOOK{owl, TITLE = {Silent wings}, date = {2020-05-04}}
@misc{volume, journal = notes # " Notes", year = 2016}
"""
ROWS = [
    ["Title", "Authors", "Abstract", "Source title", "Year", "Date", "DOI"],
    [
        "Sleep in flight",
        "Mäder, A.; Swift, B.",
        "Swifts stay aloft for ten months.",
        "Bird Notes",
        2016,
        "",
        "10.5555/swift",
    ],
    ["Silent wings", "", "", "", "", "2020-05-04"],
]
CSV = "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS)
CSL = """[{"title": "Sleep in flight", "abstract": "Swifts stay aloft for ten months.", "DOI": "10.5555/swift",
  "author": [{"family": "Mäder", "given": "A."}, {"family": "Swift", "given": "B."}],
  "container-title": "Bird Notes", "issued": {"date-parts": [[2016]]}},
 {"title": "Silent wings", "issued": {"date-parts": [[2020, 5, 4]]}}]"""
TEXTS = {"ris": RIS, "nbib": MEDLINE, "enw": ENDNOTE, "xml": ENDNOTE_XML, "bib": BIBTEX, "csv": CSV, "json": CSL}


@pytest.mark.parametrize("kind", [*TEXTS, "xlsx"])
def test_every_export_gives_the_same_sources(kind):
    readings, problems = read(TEXTS.get(kind) or xlsx(Export=[["Search: birds"], [], *ROWS]))
    swift, owl, *_ = readings.values()
    assert not problems
    assert (swift.title, swift.date, owl.title, owl.date) == (
        "Sleep in flight",
        "2016-01-01",
        "Silent wings",
        "2020-05-04",
    )
    about = {"authors": ["Mäder, A.", "Swift, B."], "year": 2016, "journal": "Bird Notes", "doi": "10.5555/swift"}
    assert about.items() <= swift.meta.items()
    assert "Swifts stay aloft for ten months." in " ".join(swift.text.split())
    assert ": Bird Notes" in swift.text


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252", "mac_roman"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_an_export_reads_the_same_however_it_was_saved_and_named(kind, encoding, line_end):
    assert read(TEXTS[kind].replace("\n", line_end).encode(encoding), "export.txt") == read(TEXTS[kind], f"a.{kind}")


@pytest.mark.parametrize(
    "changed",
    [
        RIS.replace("TY  -", "Record 1 of 2\nProvider: a database\n\nTY  -"),
        RIS.replace("ER  -\n", ""),
        RIS.replace("  - ", " - "),
        RIS.replace("  - ", "\xa0\xa0– "),
        "\n".join(line[:2].lower() + line[2:] for line in RIS.split("\n")),
        RIS.replace("\n", "\n\n"),
    ],
    ids=["banners", "no ends", "one space", "retyped", "lower case", "empty lines"],
)
def test_ris_reads_the_same_however_its_lines_are_written(changed):
    assert read(changed) == read(RIS)


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ("TY  - JOUR\nER  -\n" + RIS, 1),
        (BIBTEX.replace("@BOOK", "@misc{bad, title = {Never closed,\n@BOOK"), 4),
        (ENDNOTE_XML.replace("<record><titles>", "<record><titles></record>\n<record><titles>"), 6),
        (CSV.replace('"Silent', '"Never closed,x\n"Silent'), 3),
        (CSV.replace('"Silent', 'a,b,c,d,e,f,g,h,i\n"Silent'), 3),
        (CSL.replace(' {"title": "Silent', ' {"title": oops},\n {"title": "Silent'), 4),
    ],
    ids=["ris", "bibtex", "xml", "open quote", "shifted cells", "json"],
)
def test_a_bad_entry_costs_only_itself_and_its_line_is_named(broken, line):
    readings, problems = read(broken, "export.csv")
    assert [reading.title for reading in readings.values()][:2] == ["Sleep in flight", "Silent wings"]
    assert list(problems) == [f"line {line}"]


def test_an_entrys_place_is_its_own_key_and_never_anothers():
    assert list(read(RIS)[0]) == ["10.5555/swift", "2"]
    assert list(read(MEDLINE + "\n" + MEDLINE)[0]) == ["11", "12", "11~2", "12~2"]
    assert list(read(BIBTEX + "@misc{owl, title = {Again}}")[0]) == ["swift", "owl", "volume", "owl~2"]


def test_latex_is_undone_without_losing_what_exports_leave_unescaped():
    reading = only(r"@misc{a, author = {{Owl and Sons}}, title = {Caf\'e: 95% of \emph{R\&D} costs $5 a day}}")
    assert (reading.title, reading.meta["authors"]) == ("Café: 95% of R&D costs $5 a day", ["Owl and Sons"])


@pytest.mark.parametrize("example", [RIS, MEDLINE, ENDNOTE, BIBTEX, CSV])
@pytest.mark.parametrize(
    "frame", ["Here is the paper that I mentioned:\n\n{}\nTell me what you think.", "# Cite\n```\n{}```"]
)
def test_a_note_that_quotes_references_stays_a_note(example, frame):
    note = frame.format(example)
    assert only(note, "note.txt").text == note
