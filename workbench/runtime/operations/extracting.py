"""extract(): a model reads each source, a window at a time."""

import functools
import json
from typing import Any

from sandbox_runner import messages
from workbench.evidence.checks import QUOTE_KEY
from workbench.evidence.ledger import Loss
from workbench.evidence.page import Page
from workbench.evidence.run import Source, Span
from workbench.library import ranking
from workbench.models.replies import conform
from workbench.paths import resource
from workbench.runtime.context import PASSAGE_GAP, Context
from workbench.runtime.operations.asking import MODEL_CALLS_AT_ONCE, ask_model, unusable
from workbench.runtime.operations.recording import NO_RECORD, add_records
from workbench.runtime.stored_calls import Call, Failed, key_of

# About 2,500 tokens, which leaves room for the reply in a 4,096-token context.
_WINDOW_CHARACTERS = 9000
_LEAD_CHARACTERS = 500
_NOTHING = ("", "null", "n/a", "not found", "not stated", "not specified", "not mentioned")

Rows = list[dict[str, Any]]


def extract(context: Context, request: messages.Extract) -> object:
    chat, taken, fields = context.chat("extract"), context.batch(request.batch, "sources"), request.fields
    judged = [field.name for field in fields if field.schema.get("type") == "boolean" or "enum" in field.schema]
    schema, template = _schema(fields, judged), resource("prompts/extract.txt").read_text("utf-8")
    wanted = [_describe(field) for field in fields]
    if judged:
        wanted.append(f"- {QUOTE_KEY}: for each of {', '.join(judged)}, the exact sentence of the text that decides it")

    async def read(title: str, window: str) -> Rows:
        prompt = template.format(fields="\n".join(wanted), title=title, text=window)
        return _rows(await ask_model(chat, context.calls.usage, prompt, schema), fields)

    sources = context.sources(taken.handles)
    calls = [
        [
            Call(key_of("extract", chat.model, fields, source.title, text), functools.partial(read, source.title, text))
            for text in _windows(source, page)
        ]
        for source, page in zip(sources, context.pages(sources), strict=True)
    ]
    replies = context.calls.made_in_groups(calls, Rows, "model_calls", MODEL_CALLS_AT_ONCE)

    rows_by_source, losses, failures = [], {}, []
    for handle, outcomes in zip(taken.handles, replies, strict=True):
        problems = [outcome.problem for outcome in outcomes if isinstance(outcome, Failed)]
        rows = {json.dumps(row): row for outcome in outcomes if not isinstance(outcome, Failed) for row in outcome}
        rows_by_source.append(list(rows.values()))
        losses[handle] = Loss(problems[0]) if problems else NO_RECORD
        failures += problems
    if failures:
        why = f"failed: {failures[0].rstrip('.')}."
        context.step(request.site).tally(len(failures), f"1 model call {why}", f"model calls {why}")
    handles = add_records(context, request.site, taken, rows_by_source, dict.fromkeys(f.name for f in fields), judged)
    return context.answer(request.site, taken, request.out, "records", handles, losses)


def _describe(field: messages.Field) -> str:
    kind = field.schema.get("type")
    form = f" (one of {field.schema['enum']})" if "enum" in field.schema else f" ({kind})" if kind != "string" else ""
    return f"- {field.name}: {field.description}{form if kind or 'enum' in field.schema else ''}"


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _schema(fields: list[messages.Field], judged: list[str]) -> dict[str, Any]:
    properties: dict[str, Any] = {field.name: {"anyOf": [field.schema, {"type": "null"}]} for field in fields}
    if judged:
        properties[QUOTE_KEY] = _object({name: {"type": "string"} for name in judged})
    return _object({"records": {"type": "array", "items": _object(properties)}})


def _rows(reply: Any, fields: list[messages.Field]) -> Rows:
    """Takes the shapes that models give when a server ignores the schema."""
    if isinstance(reply, dict):
        reply = reply.get("records", [reply])
    if not isinstance(reply, list) or not all(isinstance(row, dict) for row in reply):
        raise unusable(ValueError("it is not a list of records"))
    if any(row and not any(field.name in row for field in fields) for row in reply):
        raise unusable(ValueError("it has none of the fields"))
    quoted = ({QUOTE_KEY: row[QUOTE_KEY]} if row.get(QUOTE_KEY) else {} for row in reply)
    return [
        {f.name: _value(row.get(f.name), f) for f in fields} | quote for row, quote in zip(reply, quoted, strict=True)
    ]


def _value(value: Any, field: messages.Field) -> Any:
    if value is None or (isinstance(value, str) and value.strip().lower() in _NOTHING):
        return None
    kind = field.schema.get("type")
    try:
        if kind == "string" and isinstance(value, int | float):
            value = str(value)
        elif kind in ("integer", "number", "boolean") and isinstance(value, str):
            value = json.loads(value.lower())
        return conform(value, field.schema, f"'{field.name}'")
    except json.JSONDecodeError:
        raise unusable(ValueError(f"'{field.name}' is not of type {kind}")) from None
    except ValueError as problem:
        raise unusable(problem) from None


def _windows(source: Source, page: Page) -> list[str]:
    if source.passages is None and len(page.text) <= _WINDOW_CHARACTERS:
        return [page.text] if page.text.strip() else []
    groups: list[list[Span]] = []
    room = 0
    for start, end in ranking.split(page, 1500) if source.passages is None else source.passages:
        if end - start > room:
            groups.append([])
            room = _WINDOW_CHARACTERS - 2 * _LEAD_CHARACTERS
        groups[-1].append((start, end))
        room -= end - start
    if source.passages is not None:
        return [PASSAGE_GAP.join(_under_headings(page, span) for span in group) for group in groups]
    # The top of a page often says what all of its entries have in common.
    lead = page.text[:_LEAD_CHARACTERS].rpartition("\n")[0] + PASSAGE_GAP
    return [lead * bool(n) + _under_headings(page, (group[0][0], group[-1][1])) for n, group in enumerate(groups)]


def _under_headings(page: Page, span: Span) -> str:
    above = [section.heading for section in reversed(page.section_at(span[0]).lineage) if section.heading[0] < span[0]]
    return "\n".join(page.text[start:end] for start, end in (*above, span) if end > start)
