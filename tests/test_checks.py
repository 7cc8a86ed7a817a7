import pytest

from workbench.evidence import quotes
from workbench.evidence.checks import make_record
from workbench.evidence.claims import Claim, check_claim
from workbench.evidence.page import Page
from workbench.evidence.run import Source


def record_of(text, row, *claims, title="Untitled"):
    source, page = Source("https://example.org/", title, "hash"), Page(text)
    record = make_record(row, 0, source, page)
    for claim in claims:
        record = check_claim(record, Claim.parse(claim), lambda _: (source, page))
    return record


@pytest.mark.parametrize(
    ("text", "quote", "found"),
    [
        ("It is  fixed\n   in 2.4.59.", "is fixed in 2.4.59", "is  fixed\n   in 2.4.59"),
        ("He said “don’t” — twice", 'said "don\'t" - twice', "said “don’t” — twice"),
        ("a buffer over-\nflow here", "buffer overflow", "buffer over-\nflow"),
        ("İstanbul is HIGH", "high", "HIGH"),
        ("Node v20.5.1", "20.5.1", "20.5.1"),
        ("脆弱性は修正された", "修正", "修正"),
        ("fixed in 2.4.59", "2.4.5", None),
        ("fixed in 2.4.59", "4.59", None),
        ("fixed in 2.4.59", "2.4", None),
        ("fixed in 2.3.4rc1 and 2.3.4-M2", "2.3.4", None),
        ("fixed in 1.1.1k", "1.1.1", None),
        ("CVE-2024-30941", "CVE-2024-3094", None),
        ("it is not affected", "is affected", None),
        ("it is unaffected", "affected", None),
        ("it can't fly", "it can", None),
        ("1 2 items", "12 items", None),
        ("anything", " ", None),
    ],
)
def test_a_quote_is_found_despite_typography_but_never_despite_a_digit_or_a_not(text, quote, found):
    assert [text[start:end] for start, end in quotes.find(Page(text), quote)] == [found] * bool(found)


@pytest.mark.parametrize(
    ("value", "basis", "ok"),
    [
        (1_200_000_000, "converted", True),
        (11_000, "converted", True),
        (-4, "quoted", True),
        ("2020-03-03", "converted", True),
        (["rose", "staff"], "quoted", True),
        (4, "quoted", False),
        (11, "quoted", False),
        (5_000_000, "quoted", False),
        ("2020-03-04", "quoted", False),
        (["rose", "fell"], "quoted", False),
        (True, "quoted", False),
    ],
)
def test_a_value_is_quoted_converted_or_fails(value, basis, ok):
    record = record_of("Sales rose to $1.2bn on 3 March 2020, with 11,000 staff, at -4 degrees, 5 m up.", {"v": value})
    assert (record.evidence[0].basis, record.verified) == (basis, ok)


def test_a_quote_key_says_where_to_look():
    text = "Version 1.0 is affected. Version 1.1 has the fix."
    assert record_of(text, {"fix": "1.1", "_quote": "1.1 has the fix"}).evidence[0].quote == "1.1 has the fix"
    assert record_of(text, {"fix": "1.0", "_quote": {"fix": "1.1 has the fix"}}).evidence[0].problem == (
        "the value is not in its quote"
    )
    assert not record_of(text, {"fix": "1.0", "_quote": "1.0 has the fix"}).verified


def test_a_record_with_no_value_is_not_verified():
    assert not record_of("text", {"a": "", "b": None}).verified


NOTICES = """\
# Notices

## Fixed in Kiln 2.1

Impact: high

### K-101: overheating

Impact: low

### K-102: cracking

It cracks.

## Fixed in Kiln 2.0

### K-100: smoke

Affects 1.4 and later.

## Older

- K-90 was fixed in 1.2
- K-91 was fixed in 1.3

K-80 is fixed in 1.0 and K-81 in 1.1. K-70 affects 0.8; it is fixed in 0.9.

| Notice | Part | Release |
| K-60 | door | 0.6 |
| K-61 | shelf | 0.7 |
"""


@pytest.mark.parametrize(
    ("notice", "fix", "bound"),
    [
        ("K-101", "2.1", True),
        ("K-100", "2.0", True),
        ("K-90", "1.2", True),
        ("K-81", "1.1", True),
        ("K-70", "0.9", True),
        ("K-101", "2.0", False),
        ("K-100", "1.4", False),
        ("K-90", "1.3", False),
        ("K-81", "1.0", False),
        ("K-70", "0.8", False),
        ("K-60", "0.7", False),
        ("K-101", None, False),
    ],
)
def test_a_claim_binds_a_value_to_its_own_entry_and_not_a_neighbours(notice, fix, bound):
    assert record_of(NOTICES, {"id": notice, "fix": fix}, "{id} is fixed in {fix}").verified is bound


@pytest.mark.parametrize(
    ("text", "fix", "bound"),
    [
        ("Kiln 1.0 through 1.4", "1.4", False),
        ("Kiln 1.0 through 1.4", "1.0", False),
        ("Kiln 1.0 to and including 1.4", "1.4", False),
        ("Kiln 1.4 and earlier", "1.4", False),
        ("Kiln 1.0 before 1.5", "1.0", False),
        ("Kiln 1.0 before 1.5", "1.5", True),
        ("Move to 1.5 or later", "1.5", True),
    ],
)
def test_a_version_inside_an_affected_range_is_not_the_fix(text, fix, bound):
    assert record_of(f"# K-7\n\n{text}", {"id": "K-7", "fix": fix}, "{id} is fixed in {fix}").verified is bound


def test_a_table_row_binds_its_own_cells():
    assert record_of(NOTICES, {"id": "K-60", "part": "door"}, "{id} is in the {part}").verified
    assert not record_of(NOTICES, {"id": "K-60", "part": "shelf"}, "{id} is in the {part}").verified


def test_an_entrys_own_label_beats_the_one_above_it():
    def rated(notice, impact):
        return record_of(NOTICES, {"id": notice, "impact": impact}, "{id} is rated {impact}").verified

    assert (rated("K-101", "low"), rated("K-101", "high"), rated("K-102", "high"), rated("K-102", "low")) == (
        (True, False, True, False)
    )


def test_a_subject_in_the_title_governs_the_page():
    text = "## K-5\n\n## Remedy\n\nUse 3.2."
    assert record_of(text, {"id": "K-5", "fix": "3.2"}, "{id} is fixed in {fix}", title="About K-5").verified
    assert not record_of(text, {"id": "K-5", "fix": "3.2"}, "{id} is fixed in {fix}").verified


def test_a_field_that_no_claim_names_is_only_found_on_the_page():
    record = record_of(NOTICES, {"id": "K-90", "fix": "1.2", "part": "door"}, "{id} is fixed in {fix}")
    assert [evidence.checks for evidence in record.evidence] == [("quote", "claim"), ("quote", "claim"), ("quote",)]
    assert record.evidence[2].summary == "found on the page"
