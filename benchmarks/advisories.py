"""Runs pipelines/advisories.py on real vendor pages, scores it, then edits a filter and reruns.

Usage: advisories.py FOLDER, which holds pages.warc.gz and truth.csv.
"""

import contextlib
import csv
import sys
import tempfile
import time
from pathlib import Path

from workbench.app.research import Research
from workbench.app.workbench import Workbench
from workbench.evidence.twins import host_of
from workbench.evidence.wording import tally_line

CODE = (Path(__file__).parent / "pipelines" / "advisories.py").read_text()


def main(folder: Path) -> None:
    with (folder / "truth.csv").open(encoding="utf-8") as file:
        truth = {
            (row["cve"], row["product"].lower(), fix, url)
            for row in csv.DictReader(file)
            for fix in row["fix_versions"].split("|")
            for url in row["urls"].split("|")
        }
    with tempfile.TemporaryDirectory() as home, contextlib.closing(Workbench(Path(home))) as workbench:
        print(workbench.library.add_paths("advisories", [folder / "pages.warc.gz"], public=True))
        research = Research(workbench, workbench.open_session(None).id)
        first = research.run(CODE)
        time.sleep(1)
        edited = research.rerun(CODE.replace('>= "CVE-2023"', '>= "CVE-2025"'))

    found = first.findings
    rows = [
        (
            record.values["cve"],
            record.values["product"].lower(),
            record.values["fix"],
            found.sources[record.sources[0]].url,
        )
        for record in (found.records[number] for number in found.shown_records)
    ]
    hosts = {host_of(row[3]) for row in rows}
    wanted = {cve for cve, _, _, url in truth if host_of(url) in hosts and cve >= "CVE-2023"}
    print(tally_line(found.tally()))
    print(f"{len(rows):,} rows shown; {sum(row in truth for row in rows):,} match one row of the truth in every cell")
    print(f"{len(wanted & {row[0] for row in rows}):,} of these vendors' {len(wanted):,} CVEs from 2023 on were found")
    for row in [row for row in rows if row not in truth][:10]:
        print("  not in the truth:", *row)
    print(f"First run: {first.seconds:.2f} s, {first.usage}")
    print(f"After the edit: {edited.seconds:.2f} s, {edited.usage}; {len(edited.findings.shown_records):,} rows")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
