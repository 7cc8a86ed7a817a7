import io
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest
from reader_samples import PICTURE, lines, only, pdf, read, text

from workbench.evidence.page import Page
from workbench.library.readers import ocr, read_document
from workbench.library.readers.pdf_mending import Reflow, mend

LEFT = [
    "Swifts stay in the air for months and",
    "sleep on the wing, as loggers on their",
    "backs have shown over many years",
    "of study in the north of Sweden.",
]
RIGHT = [
    "Owls hunt by ear in the dark, and the",
    "soft edges of their feathers let them",
    "come down on a vole without making",
    "any sound that it could have heard.",
]
PROSE = lines(50, 200, *LEFT)


def test_form_feeds_count_pages_even_empty_ones_and_headings_still_start_a_line():
    data = pdf("", PROSE, "", text(50, 100, "Owls", 16) + lines(50, 130, *RIGHT))
    reading = only(data)
    assert reading.text == f"\f\n\n{' '.join(LEFT)}\f\n\n\f\n\n# Owls\n\n{' '.join(RIGHT)}\f"
    assert [reading.text[slice(*section.heading)] for section in Page(reading.text).sections[1:]] == ["# Owls"]
    assert reading.original == data


@pytest.mark.parametrize("drawn", ["by column", "right first", "across"])
def test_two_columns_are_read_one_after_the_other(drawn):
    left, right = (
        [text(x, 100 + 12 * at, line) for at, line in enumerate(side)] for x, side in ((50, LEFT), (250, RIGHT))
    )
    order = {"by column": left + right, "right first": right + left, "across": map(str.__add__, left, right)}[drawn]
    assert only(pdf("".join(order))).text == f"{' '.join(LEFT)}\n\n{' '.join(RIGHT)}\f"


@pytest.mark.parametrize("turn", ["1 0 0 1 0 0", "0 1 -1 0 800 0", "-1 0 0 -1 600 800", "0 -1 1 0 -300 700"])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_a_turned_page_reads_as_an_upright_one(turn, rotate):
    assert only(pdf(f"{turn} cm {PROSE}", page_keys=f"/Rotate {rotate}")).text == " ".join(LEFT) + "\f"


@pytest.mark.parametrize(
    ("written", "joined"),
    [
        (["a remark-", "able bird"], "a remarkable bird"),
        (["see CVE-2024-", "3094 now"], "see CVE-2024-3094 now"),
        (["see CVE-", "2024-3094"], "see CVE-2024-3094"),
        (["a well-", "known bird"], "a well-known bird"),
        (["a self-suf-", "ficient bird"], "a self-sufficient bird"),
        (["a night-jar and a night-", "jar"], "a night-jar and a night-jar"),
        (["a nightjar at night in a night-", "jar"], "a nightjar at night in a nightjar"),
        (["the Franco-", "German border"], "the Franco-German border"),
        (["pre-", "and post-moult"], "pre- and post-moult"),
        (["at https://a.example/bird-", "songs today"], "at https://a.example/bird-songs today"),
        (["雨燕在空中", "睡觉"], "雨燕在空中睡觉"),
    ],
)
def test_a_hyphen_at_a_lines_end_stays_only_where_it_belongs(written, joined):
    assert Reflow(written).join(written) == joined


def test_a_sentence_and_a_word_run_on_over_a_page_break():
    reading = only(pdf(lines(50, 700, *LEFT[:2], "backs have shown over many a sea-"), lines(50, 50, "son in Sweden.")))
    assert reading.text.endswith("many a season\f\nin Sweden.\f")


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("ﬁnal oﬀer", "final offer"),
        ("f¨ur Andr´e, Fran¸cois", "für André, François"),
        ("cafe\u0301 \ud835\udc65 \ud800", "café 𝑥 \ufffd"),
        ("cafÃ©", "café"),
        ("e\x0bect of \x0cre", "effect of fire"),
        ("it´s `a` 10² µm", "it´s `a` 10² µm"),
    ],
)
def test_broken_unicode_is_mended(broken, mended):
    assert mend(broken) == mended


def test_headings_lists_code_and_raised_digits_keep_their_meaning():
    page = (
        text(50, 60, "Night birds", 20)
        + text(50, 100, "Listed in the outline")
        + PROSE
        + text(50, 280, "In bold", font="Bold")
        + lines(50, 310, "• \x01rst", "• second")
        + lines(50, 350, "# count them", "count(owls)", font="Code")
        + "BT /Plain 10 Tf 50 400 Td (Up to 10) Tj /Plain 7 Tf 4 Ts (6) Tj ET"
    )
    assert only(pdf(page, outline="Listed in the outline")).text.split("\n\n") == [
        "# Night birds",
        "## Listed in the outline",
        " ".join(LEFT),
        "## In bold",
        "- first\n- second",
        "```\n# count them\ncount(owls)\n```",
        "Up to 10^6\f",
    ]


@pytest.mark.parametrize("by_column", [False, True])
def test_a_table_without_rules_keeps_its_rows_and_empty_cells(by_column):
    rows = [["Id", "Severity", "Fixed in"], ["K-1", "high", "1.10"], ["K-2", "", "2.0"], ["K-3", "low", ""]]
    cells = [(50 + 100 * x, 100 + 12 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell]
    page = "".join(text(*cell) for cell in (sorted(cells) if by_column else cells))
    assert only(pdf(page)).text == "\n".join(f"| {' | '.join(row)} |" for row in rows) + "\f"


def test_a_cell_of_several_lines_stays_in_its_row():
    page = "".join(
        text(50, y, name) + lines(110, y, *words) + text(330, y, fix)
        for y, name, words, fix in [(100, "K-1", LEFT, "1.10"), (152, "K-2", RIGHT, "2.0")]
    )
    assert only(pdf(page)).text == f"| K-1 | {' '.join(LEFT)} | 1.10 |\n| K-2 | {' '.join(RIGHT)} | 2.0 |\f"


def test_running_headers_go_but_an_id_that_counts_with_the_pages_stays():
    pages = [
        text(50, 30, "Bird bulletin") + text(50, 80, f"K-2024-{number}") + PROSE + text(280, 770, f"Page {number} of 3")
        for number in (1, 2, 3)
    ]
    assert only(pdf(*pages)).text == "\n\n".join(f"K-2024-{number}\n\n{' '.join(LEFT)}\f" for number in (1, 2, 3))


def test_a_line_that_pages_share_stays_when_it_is_not_in_the_margin():
    page = PROSE + text(50, 400, "Fixed in 2.0")
    assert only(pdf(page, page, page)).text.count("Fixed in 2.0") == 3


@pytest.mark.parametrize("left_behind", ["Microsoft Word - draft3.doc", "untitled", "Budget template"])
def test_the_printed_title_beats_one_that_a_program_left(left_behind):
    info = f"/Title({left_behind})/Author(A. Swift; B. Owl)/CreationDate(D:20230504120000Z)"
    reading = only(pdf(text(50, 60, "Sleep in flight", 18) + PROSE, info=info))
    assert (reading.title, reading.date) == ("Sleep in flight", "2023-05-04")
    assert reading.meta["authors"] == ["A. Swift", "B. Owl"]


@pytest.mark.parametrize(
    ("printed", "doi"),
    [
        (["DOI: 10.5555/own.1"], "10.5555/own.1"),
        (["https://doi.org/10.5555/own(1)2."], "10.5555/own(1)2"),
        (["This was shown before (doi:10.5555/other)."], None),
        (["References", "doi:10.5555/other"], None),
    ],
)
def test_only_a_papers_own_doi_is_taken(printed, doi):
    assert only(pdf(PROSE + lines(50, 400, *printed))).meta.get("doi") == doi


def test_each_unreadable_pdf_has_its_own_reason():
    locked = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
    assert "password" in read(pdf(PROSE, trailer=locked))[1][""]
    assert "cut off" in read(pdf(PROSE)[:300])[1][""]
    assert "scan" in read(pdf(PICTURE))[1][""]
    assert "scan" in read(pdf(PICTURE + text(50, 790, "Downloaded on 4 May")))[1][""]
    assert "no text" in read(pdf(""))[1][""]


def test_scans_among_pages_of_text_are_named():
    readings, problems = read(pdf(PROSE, PICTURE, PICTURE, "", PICTURE))
    assert readings[""].text.count("\f") == 5
    assert list(problems) == ["pages 2-3", "page 5"]
    assert "OCR" in problems["page 5"]


def test_a_caller_hears_of_each_page_and_can_stop_the_reading():
    calls = []

    def alive():
        calls.append(1)
        if len(calls) == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        read(pdf(PROSE, PROSE, PROSE), alive=alive)


def test_several_threads_read_pdfs_at_once():
    files = [pdf(*[lines(50, 100, f"Bird {number} of the flock", *LEFT)] * 5) for number in range(32)]
    with ThreadPoolExecutor(8) as pool:
        texts = [reading.text for reading in pool.map(read_document, files)]
    assert [written.split()[1] for written in texts] == [str(number) for number in range(32)]


@pytest.mark.skipif(not ocr.is_installed(), reason="the OCR extra is not installed")
@pytest.mark.parametrize("rotation", [0, 90, 180])
def test_ocr_reads_a_scan_whichever_way_up(rotation):
    scan = io.BytesIO()
    pypdfium2.PdfDocument(pdf(PROSE))[0].render(scale=2, rotation=rotation).to_pil().save(scan, "PDF")
    reading = only(scan.getvalue(), ocr=True)
    assert "sleep on the wing, as loggers on their backs" in reading.text
    assert reading.meta["ocr"] is True
