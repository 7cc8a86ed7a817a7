import gzip
import json
import tracemalloc

import pytest
from reader_samples import only, read

from workbench.evidence.page import Page
from workbench.library.readers import read_document, read_file

DOCUMENTS = [
    {"_id": "swift", "title": "Swifts", "text": "They sleep aloft, près du ciel.", "metadata": {}},
    {"_id": 7, "title": "Owls", "text": "They hunt by ear.", "date": "4 May 2023", "url": "https://a.example/owl"},
]
LINES = "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in DOCUMENTS)


@pytest.mark.parametrize(
    "data",
    [
        LINES,
        gzip.compress(LINES.encode()),
        LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
        LINES.replace("\n", "\r").encode("cp1252"),
        json.dumps(DOCUMENTS, indent=2),
        json.dumps({"count": 2, "results": DOCUMENTS}),
        f"// saved by a script\n[{LINES.replace(chr(10), ',')}]",
    ],
    ids=["lines", "gzip", "utf-16", "cp1252", "array", "wrapped", "comment and last comma"],
)
def test_each_object_is_a_source_under_its_id(data):
    readings, problems = read(data)
    assert (list(readings), problems) == (["swift", "7"], {})
    assert (readings["swift"].title, readings["swift"].text) == ("Swifts", DOCUMENTS[0]["text"])
    assert (readings["7"].date, readings["7"].meta["canonical_url"]) == ("2023-05-04", "https://a.example/owl")
    assert readings["7"].text == "They hunt by ear.\n\nDate: 4 May 2023\nUrl: https://a.example/owl"


def test_a_bad_line_costs_only_itself():
    deep = '{"a":' * 100_000
    readings, problems = read(f'{{"text": "cut\n{LINES}[1]\n{deep}\n{{"id": 9, "text": ""}}\n', "a.jsonl")
    assert list(readings) == ["swift", "7"]
    assert list(problems) == ["line 1", "line 4", "line 5", "line 6"]


def test_a_gzip_that_is_cut_off_gives_its_whole_lines_and_says_so():
    written = "".join(f'{{"id": {number}, "text": "{7**number}"}}\n' for number in range(500))
    readings, problems = read(gzip.compress(written.encode())[:-2000])
    assert 400 < len(readings) < 500
    assert "cut off" in problems[""]


def test_half_a_surrogate_pair_never_leaves_the_reader():
    readings, _ = read(r'{"id": "\ud800", "title": "a\udc00", "text": "b\ud800\u0000", "author": "c\ud800"}', "a.jsonl")
    [(place, reading)] = readings.items()
    assert json.dumps([place, reading.title, reading.text, reading.meta], ensure_ascii=False).encode()
    assert reading.text.startswith("b\ufffd\n")


def test_json_lines_are_not_held_in_memory(tmp_path):
    path = tmp_path / "many.jsonl"
    path.write_text("".join(f'{{"id": {number}, "text": "{"word " * 400}"}}\n' for number in range(10_000)))
    next(read_file(path))
    tracemalloc.start()
    count = sum(1 for _ in read_file(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 10_000
    assert peak < path.stat().st_size / 20


def test_other_data_becomes_fields_and_rows_with_decimals_as_written():
    reading = only('{"product": "Widget", "fixes": [{"id": "K-1", "in": 1.10}, {"id": "K-2", "in": null}]}')
    assert reading.text == "Product: Widget\n\n## fixes\n\n| id | in |\n| K-1 | 1.10 |\n| K-2 |  |"


def test_a_fetched_list_is_one_text_under_headings():
    assert read_document(LINES.encode()).text.startswith(f"# Swifts\n\n{DOCUMENTS[0]['text']}\n\n# Owls\n\n")


def test_an_advisory_has_a_section_for_each_vulnerability_with_products_by_name():
    versions = [
        {"category": "product_version", "name": version, "product": {"product_id": product, "name": name}}
        for product, version, name in [("P1", "1.9", "Widget"), ("P2", "1.10", "Widget 1.10")]
    ]
    advisory = {
        "document": {
            "csaf_version": "2.0",
            "title": "Widget update",
            "publisher": {"name": "Example"},
            "tracking": {"id": "EX-1", "initial_release_date": "2024-03-29T10:00:00Z"},
            "references": [{"category": "self", "url": f"https://a.example/ex-1.{kind}"} for kind in ("json", "html")],
        },
        "product_tree": {
            "branches": [{"category": "product_name", "name": "Widget", "branches": versions}],
            "product_groups": [{"group_id": "G", "product_ids": ["P1"]}],
        },
        "vulnerabilities": [
            {
                "cve": "CVE-2024-0001",
                "title": "Overflow",
                "product_status": {"fixed": ["P2"], "known_affected": ["P1"]},
                "scores": [{"products": ["P1"], "cvss_v3": {"baseScore": 9.8, "baseSeverity": "CRITICAL"}}],
                "remediations": [{"category": "vendor_fix", "details": "Update.", "group_ids": ["G"]}],
            },
            "not an object",
            {"cve": "CVE-2024-0002", "product_status": {"known_not_affected": ["P1"]}, "notes": None},
        ],
    }
    readings, problems = read(json.dumps(advisory))
    reading = readings[""]
    assert list(problems) == ["vulnerability 2"]
    assert (reading.title, reading.date) == ("Widget update", "2024-03-29")
    assert reading.meta["canonical_url"] == "https://a.example/ex-1.html"
    assert [reading.text[part.heading[0] : part.end].strip() for part in Page(reading.text).sections[2:]] == [
        "## CVE-2024-0001: Overflow\n\nSeverity: CRITICAL\nCVSS score: 9.8\nFixed in: Widget 1.10\n"
        "Affected: Widget 1.9\nRemediation: vendor fix: Update. (for Widget 1.9)",
        "## CVE-2024-0002\n\nNot affected: Widget 1.9",
    ]
