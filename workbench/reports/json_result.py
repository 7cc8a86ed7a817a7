"""The JSON result that scripts rely on. Keys may be added, never changed."""

import json
from typing import Any

from msgspec import to_builtins

from workbench.evidence.run import Merged, Usage, fate_name, unpack
from workbench.reports.report import Report


def _counts(usage: Usage) -> dict[str, int]:
    return {name: getattr(usage, name) for name in ("searches", "fetches", "model_calls", "cached_calls", "tokens")}


def refusal(message: str) -> dict[str, Any]:
    """For a call that was refused before any run began."""
    return {
        "run": None,
        "status": "error",
        "error": {"message": message, "line": None},
        "stdout": "",
        "answer": None,
        "records": [],
        "sources": [],
        "usage": _counts(Usage()),
    }


def result(report: Report, usage: Usage | None = None) -> dict[str, Any]:
    run, found, answer = report.run, report.run.findings, report.run.answer

    def source(number: int) -> dict[str, Any]:
        fate, state = found.source_fates[number], found.sources[number]
        entry = {"url": state.url, "title": state.title, "fate": fate_name(fate), "reason": fate.reason}
        twin = {"twin": found.sources[fate.twin].url} if isinstance(fate, Merged) else {}
        return {**entry, "line": fate.line, **twin}

    def urls(packed: bytes) -> list[str]:
        return [found.sources[number].url for number in unpack(packed)]

    return {
        "run": run.id,
        "status": run.status,
        "error": to_builtins(run.error),
        "stdout": run.stdout,
        "answer": answer.text if answer else None,
        "records": [
            {
                "values": record.values,
                "verified": record.verified,
                "evidence": [evidence.as_json(found.sources[evidence.source].url) for evidence in record.evidence],
            }
            for record in (found.records[number] for number in found.shown_records)
        ],
        "sources": [source(number) for number in found.sources_in_order()],
        "usage": _counts(usage := usage or run.usage),
        "session": run.session,
        "code": run.code,
        "code_label": report.code_credit,
        "answer_label": answer.label if answer else None,
        "citations": [
            {"number": c.number, "url": found.sources[c.source].url, "quote": c.quote}
            | {"snippet_only": c.snippet_only, "page": c.page}
            for c in (answer.citations if answer else ())
        ],
        "no_evidence": not found.shown_sources,
        "shown": found.shown_values,
        "files": run.written_files,
        "cost": {"web_searches": usage.web_searches, "dollars": round(usage.dollars, 6)},
        "queries": [
            {"text": query.text, "seen": query.seen, "matches": query.matches, "problem": query.problem or None}
            | {"providers": [{"name": name, "urls": urls(sent)} for name, sent in query.ranks]}
            for query in found.queries
        ],
        "notes": [{"line": step.line, "message": note} for step in found.steps for note in step.notes],
    }


def render(report: Report) -> str:
    return json.dumps(result(report), ensure_ascii=False, indent=2) + "\n"
