"""parse() and verify(), and the making of records that extract() shares."""

import weakref
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from msgspec import json

from sandbox_runner import messages
from workbench.errors import WorkbenchError
from workbench.evidence.checks import QUOTE_KEY, make_record
from workbench.evidence.claims import Claim, check_claim
from workbench.evidence.ledger import Batch, Loss
from workbench.evidence.page import Page
from workbench.evidence.run import Evidence, Record, Source, counted
from workbench.runtime.context import Context
from workbench.runtime.operations.merging import check_fields
from workbench.runtime.sandbox import BadMessage

NO_RECORD = Loss("gave no record")

_CHECKS_A_PAGE = 4096
# Checks already made on a page. They live as long as the page stays cached, and make a rerun quick.
_checked: "weakref.WeakKeyDictionary[Page, dict[bytes, Record]]" = weakref.WeakKeyDictionary()


def _remembered(page: Page) -> dict[bytes, Record]:
    known = _checked.setdefault(page, {})
    if len(known) > _CHECKS_A_PAGE:
        known.clear()
    return known


def parse(context: Context, request: messages.Parse) -> object:
    taken = context.batch(request.batch, "sources")
    if len(request.rows) != len(taken.handles):
        raise BadMessage("rows that do not match their sources")
    fields = dict.fromkeys(name for rows in request.rows for row in rows for name in row if name != QUOTE_KEY)
    handles = add_records(context, request.site, taken, request.rows, fields)
    return context.answer(request.site, taken, request.out, "records", handles, NO_RECORD)


def add_records(
    context: Context,
    site: messages.Site,
    taken: Batch,
    rows_by_source: Iterable[list[dict[str, Any]]],
    fields: Mapping[str, None],
    judged: Collection[str] = (),
) -> list[int]:
    inventory = context.ledger.inventory
    giving = {handle: rows for handle, rows in zip(taken.handles, rows_by_source, strict=True) if rows}
    sources = context.sources(list(giving))
    handles = []
    for (handle, rows), source, page in zip(giving.items(), sources, context.pages(sources), strict=True):
        number, known = inventory.sources.item_of[handle], _remembered(page)
        inventory.read_as[number] = handle
        for given in rows:
            context.stop.check()
            row = {**fields, **given}
            state = source.title, source.url, source.passages, source.snippet_only, source.summary
            key = json.encode([row, number, state, [*judged]])
            record = known.get(key) or known.setdefault(key, make_record(row, number, source, page, judged))
            if any(value is not None for value in record.values.values()):
                handles.append(inventory.records.add(record))
    _note_failures(context, site, handles)
    return handles


def verify(context: Context, request: messages.Verify) -> object:
    taken = context.batch(request.batch, "records")
    inventory, texts = context.ledger.inventory, context.reach.store.texts
    handles = taken.handles
    if request.claim is not None:
        claim, records = Claim.parse(request.claim), context.records(handles)
        if not claim.cues:
            raise WorkbenchError('A claim names fields in braces, in a plain string: .verify("{part} costs {price}").')
        check_fields(list(claim.cues), records, "The claim")

        def read(evidence: Evidence) -> tuple[Source, Page]:
            return inventory.sources.reported[evidence.source], texts.page(evidence.text)

        def checked(record: Record) -> Record:
            context.stop.check()
            source, page = read(record.evidence[0])
            key, known = json.encode([claim.text, source.title, record]), _remembered(page)
            return known.get(key) or known.setdefault(key, check_claim(record, claim, read))

        handles = [inventory.records.revise(h, checked(record)) for h, record in zip(handles, records, strict=True)]
    _note_failures(context, request.site, handles)
    return context.answer(request.site, taken, request.out, "records", handles, Loss(""))


def _note_failures(context: Context, site: messages.Site, handles: list[int]) -> None:
    if failed := sum(not record.verified for record in context.records(handles)):
        context.step(site).note(f"{failed:,} of {counted(len(handles), 'record')} unverified.")
