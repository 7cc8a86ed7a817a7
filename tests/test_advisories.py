import csv
from pathlib import Path

import pytest
from researcher import ADVISORIES, Researcher

PIPELINE = Path(__file__).parents[1] / "benchmarks" / "pipelines" / "advisories.py"


@pytest.mark.skipif(not ADVISORIES.is_dir(), reason="the advisories data set is not beside the checkout")
def test_real_vendor_pages_give_right_rows_with_quotes_and_an_edit_is_free(workbench):
    workbench.library.add_paths("advisories", [ADVISORIES / "pages.warc.gz"])
    researcher = Researcher(workbench)
    run = researcher.run(PIPELINE.read_text())
    with (ADVISORIES / "truth.csv").open(encoding="utf-8") as file:
        truth = {
            (row["cve"], fix, url)
            for row in csv.DictReader(file)
            for fix in row["fix_versions"].split("|")
            for url in row["urls"].split("|")
        }
    rows = {(r["values"]["cve"], r["values"]["fix"], r["evidence"][0]["url"]) for r in run.records}
    assert len(rows) > 1000
    assert rows - truth == set()
    assert all(r["values"][e["field"]].lower() in e["quote"].lower() for r in run.records for e in r["evidence"])

    edited = researcher.rerun(PIPELINE.read_text().replace('>= "CVE-2023"', '>= "CVE-2025"'))
    assert edited.spent == {}
    assert 0 < len(edited.records) < len(run.records)
