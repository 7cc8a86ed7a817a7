"""How many of a real model's pipelines run.

Usage: real_model.py PAGES.warc.gz [QUESTIONS.txt], with WORKBENCH_MODEL and OPENAI_BASE_URL set.
Each line of the questions is a collection (advisories or python-docs), a tab and a question.
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

from workbench.app.research import Research
from workbench.app.workbench import Workbench
from workbench.evidence.run import Run


def ask(workbench: Workbench, collection: str, question: str) -> tuple[Run, int]:
    tries: set[str] = set()
    session = workbench.open_session(None, [collection])
    began = time.monotonic()
    run = Research(workbench, session.id, on_run=lambda run: tries.add(run.id)).ask(question)
    found = run.findings
    print(f"\n== {question}\n{run.code}{run.error or run.status}; pipelines: {len(tries)}; {found.tally()}")
    print(f"records: {len(found.shown_records)}; files: {run.written_files}; {time.monotonic() - began:.0f} s")
    print(f"{run.answer.label}\n{run.answer.text}" if run.answer else "No answer.", flush=True)
    return run, len(tries)


def main(pages: str, questions: str = str(Path(__file__).with_name("questions.txt"))) -> None:
    with tempfile.TemporaryDirectory() as home, contextlib.closing(Workbench(Path(home))) as workbench:
        if workbench.chat() is None:
            sys.exit("Set WORKBENCH_MODEL and OPENAI_BASE_URL.")
        workbench.library.add_paths("advisories", [Path(pages)], public=True)
        results = [ask(workbench, *line.split("\t")) for line in Path(questions).read_text().splitlines()]
    ran = [(run, tries) for run, tries in results if run.status == "ok"]
    print(f"\nOf {len(results)} questions: {len(ran)} pipelines ran, {sum(n == 1 for _, n in ran)} at the first try;")
    print(f"{sum(bool(run.findings.shown_sources) for run, _ in ran)} kept a source,", end=" ")
    print(f"{sum(bool(run.written_files) for run, _ in ran)} wrote a file;")
    print(
        f"{sum(bool(run.answer and run.answer.model) for run, _ in ran)} answers were the model's own, with citations."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
