"""Runs pipelines as the app does, with results that are easy to assert on."""

import textwrap
from pathlib import Path

from workbench.app.exporting import report_of
from workbench.app.research import Research
from workbench.reports.json_result import result

BIRDS = Path(__file__).with_name("birds")
ADVISORIES = Path(__file__).parents[2] / "shared" / "data" / "advisories"

WINGSPANS = """
import re

def wingspan(s):
    if match := re.search(r"Wingspan: (\\d+)", s.text):
        return {"bird": s.title, "span": int(match[1])}

rows = search("bird").parse(wingspan)
"""


class Outcome:
    def __init__(self, workbench, run):
        self.run = run
        self.json = result(report_of(workbench.store, run))
        vars(self).update({name: self.json[name] for name in ("status", "stdout", "sources", "records", "usage")})
        self.error = str(run.error or "")

    def source(self, ending):
        [source] = [source for source in self.sources if source["url"].endswith(ending)]
        return source["fate"], source["reason"], source["line"]

    @property
    def kept(self):
        return [source["url"].rpartition("/")[2] for source in self.sources if source["fate"] == "kept"]

    @property
    def values(self):
        return [record["values"] for record in self.records]

    @property
    def spent(self):
        return {name: number for name, number in self.usage.items() if number and name != "cached_calls"}


class Researcher:
    def __init__(self, workbench, **session):
        self.workbench = workbench
        self.session = workbench.open_session(None, **session).id

    def research(self, **hooks):
        return Research(self.workbench, self.session, **hooks)

    def run(self, code, **options):
        return Outcome(self.workbench, self.research().run(textwrap.dedent(code).lstrip("\n"), **options))

    def rerun(self, code, **options):
        return Outcome(self.workbench, self.research().rerun(textwrap.dedent(code).lstrip("\n"), **options))

    def ask(self, question, **options):
        return Outcome(self.workbench, self.research().ask(question, **options))

    def printed(self, code):
        outcome = self.run(code)
        assert outcome.status == "ok", outcome.error
        return outcome.stdout.strip()
