"""What every format is made from."""

from dataclasses import dataclass

from msgspec.structs import replace

from workbench.evidence.run import Run

_LEFT_OUT = "[left out: private]"


@dataclass(frozen=True, slots=True)
class Report:
    run: Run
    session_name: str
    question: str | None
    code_credit: str

    @property
    def private_sources(self) -> set[int]:
        return {number for number, source in enumerate(self.run.findings.sources) if source.private}

    @property
    def quoted_private_sources(self) -> set[int]:
        run = self.run
        evidence = (e for number in run.findings.shown_records for e in run.findings.records[number].evidence)
        quoted = {item.source for item in (*evidence, *(run.answer.citations if run.answer else ())) if item.quote}
        return quoted & self.private_sources

    def without_private_text(self) -> "Report":
        """Titles, addresses and the records' values stay."""
        run, found, private = self.run, self.run.findings, self.private_sources
        if not private:
            return self
        records = [
            replace(r, evidence=tuple(replace(e, quote=_LEFT_OUT) if e.source in private else e for e in r.evidence))
            for r in found.records
        ]
        answer = run.answer
        if answer and any(citation.source in private for citation in answer.citations):
            answer = replace(answer, text=_LEFT_OUT, citations=[], markers=[])
        sources = [replace(source, snippet="") if source.private else source for source in found.sources]
        findings = replace(found, sources=sources, records=records, shown_values=[_LEFT_OUT] * len(found.shown_values))
        stripped = replace(run, findings=findings, answer=answer, stdout=run.stdout and _LEFT_OUT)
        return Report(stripped, self.session_name, self.question, self.code_credit)
