import pytest
from reader_samples import only, read, xlsx

CSV = 'product,version,price\nWidget,1.10,1234.5\n"Café, large",2.4.59,0.25\nGizmo,,13\n'
TABLE = "| product | version | price |\n| Widget | 1.10 | 1234.5 |\n| Café, large | 2.4.59 | 0.25 |\n| Gizmo |  | 13 |"


@pytest.mark.parametrize(
    "saved",
    [
        CSV,
        "product;version;price\nWidget;1.10;1.234,5\nCafé, large;2.4.59;0,25\nGizmo;;13",
        "product\tversion\tprice\n\nWidget\t1.10\t1234.5\n\t\t\nCafé, large\t2.4.59\t0.25\nGizmo\t\t13\n\n",
        "sep=|\nproduct|version|price\nWidget|1.10|1234.5\nCafé, large|2.4.59|0.25\nGizmo||13",
        CSV.replace("\n", ",,\n"),
        f"```csv\n{CSV}```",
    ],
    ids=["commas", "decimal commas", "tabs and empty rows", "named separator", "empty columns", "fenced"],
)
@pytest.mark.parametrize("name", ["stock.csv", "stock.txt"])
def test_a_table_reads_the_same_however_it_was_saved(saved, name):
    assert only(saved, name).text == TABLE


def test_a_title_above_the_header_is_the_title():
    reading = only("Stock in May,,\n\n" + CSV, "stock.csv")
    assert (reading.title, reading.text) == ("Stock in May", f"Stock in May\n\n{TABLE}")


def test_a_comma_that_could_part_thousands_stays_as_written():
    assert only("town;people\nA;1,234\nB;12,500", "a.csv").text.endswith("| A | 1,234 |\n| B | 12,500 |")


def test_a_quote_that_is_never_closed_swallows_no_rows():
    assert only('a,b\n"open,1\nnext,2\nlast,3', "a.csv").text.split("\n")[1:] == [
        '| "open | 1 |',
        "| next | 2 |",
        "| last | 3 |",
    ]


def test_a_list_of_titles_is_not_a_list_of_references():
    assert only("Title,Salary\nClerk,10\nCook,12", "jobs.csv").text.startswith("| Title | Salary |")


@pytest.mark.parametrize(
    "written",
    [
        "Dear all, the owls are back.\nSadly, the swifts have left.\nStill, we keep counting.",
        "2024-05-04 10:00:00,123 INFO started\n2024-05-04 10:00:01,456 INFO read\n2024-05-04 10:00:02,789 INFO done",
        "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |",
        "int a;\nint b;\nreturn a;",
        "all:\n\tbuild\n\ttest\n\tinstall",
        "Title, author and abstract\nare what we need, for each paper\nthat we screen, this week.",
        "[1] A first note\n[2] A second note",
        '# Events\n\n{"a": 1}\n{"a": 2}\n\nThose two were all.',
        "From: the warden\nTo: all\nSubject: owls\nStatus: draft\n\nThey are back.",
        "A file starts with %PDF-1.7 and ends with %%EOF.",
        "TY - thank you\nAB - as before\nThese are the short forms that we use.",
    ],
)
@pytest.mark.parametrize("name", ["notes.txt", "notes.md", "notes"])
def test_prose_markdown_code_and_logs_are_kept_as_written(written, name):
    assert only(written, name).text == written


def test_each_sheet_is_a_source_with_values_as_they_were_typed():
    rows = [["version", "count", "share", "day"], ["1.10", 13, 0.1 + 0.2, (45050,)], ["007", 1e16, 0.00001, (45050.5,)]]
    readings, problems = read(xlsx(Stock=rows, Empty=[], Notes=[["Counted by the warden"]]))
    assert (list(readings), problems) == (["Stock", "Notes"], {})
    assert readings["Stock"].text.split("\n\n") == [
        "# Stock",
        "Columns: version\tcount\tshare\tday",
        "| version | count | share | day |\n"
        "| 1.10 | 13 | 0.3 | 2023-05-04 |\n"
        "| 007 | 10000000000000000 | 0.00001 | 2023-05-04 12:00:00 |",
    ]
