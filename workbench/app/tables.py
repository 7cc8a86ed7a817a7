"""A run's sources, records or queries as a table: filtered and sorted here, and sent a page at a time."""

import re
from collections.abc import Callable
from typing import Any

from workbench.app.viewing import shown_fate
from workbench.app.views import Row, TablePage, TableQuery
from workbench.evidence.run import Run, unpack
from workbench.evidence.wording import as_text

_CELL_CHARACTERS = 300
_FATE_ORDER = {"kept": 0, "pending": 1, "merged": 2, "dropped": 3}


class Table:
    def __init__(self, run: Run, query: TableQuery) -> None:
        self.run, self.query = run, query
        found = run.findings
        self._fields = list(dict.fromkeys(name for record in found.records for name in record.values))
        self._row: Callable[[int], Row]
        self.columns, self._row, items = {
            "sources": (["Fate", "Source", "Reason", "Line", "Address"], self._source, found.sources_in_order),
            "records": (["Fate", "Verified", *self._fields, "Reason", "Line"], self._record, found.records_in_order),
            "queries": (
                ["Query", "Sources seen", "Asked", "Options", "Line"],
                self._query,
                lambda: range(len(found.queries)),
            ),
        }[query.kind]
        self.items = self._filtered(list(items()))
        if 0 <= query.sort_column < len(self.columns):
            self.items.sort(key=self._sort_key, reverse=query.descending)

    def page(self, start: int, size: int) -> TablePage:
        return TablePage(self.columns, len(self.items), [self._row(item) for item in self.items[start : start + size]])

    def position(self, item: int) -> int | None:
        return self.items.index(item) if item in self.items else None

    def _filtered(self, items: list[int]) -> list[int]:
        query, found = self.query, self.run.findings
        if query.step is not None and query.step < len(found.steps):
            step = found.steps[query.step]
            if query.kind == "queries":
                wanted = {item for item in items if found.queries[item].step == query.step}
            elif query.kind == "records":
                taken, passed = set(unpack(step.records_in)), set(unpack(step.records_out))
                wanted = taken - passed if query.only_lost else taken | passed
            elif query.only_lost:
                wanted = {item for lost in step.lost.values() for item in unpack(lost)}
            else:
                wanted = {*unpack(step.sources_in), *unpack(step.sources_out)}
            items = [item for item in items if item in wanted]
        if query.fate and query.kind != "queries":
            fates = found.source_fates if query.kind == "sources" else found.record_fates
            items = [item for item in items if shown_fate(self.run, fates[item])[0] == query.fate]
        if words := query.words.casefold().split():
            texts = ((item, " ".join(self._row(item).cells).casefold()) for item in items)
            items = [item for item, text in texts if all(word in text for word in words)]
        return items

    def _sort_key(self, item: int) -> Any:
        cell = self._row(item).cells[self.query.sort_column]
        if self.query.sort_column == 0 and self.query.kind != "queries":
            return _FATE_ORDER[cell]
        # Numbers sort as numbers, also within text: 2.4.9 comes before 2.4.10.
        parts: list[Any] = re.split(r"(\d{1,18})", cell.casefold())
        parts[1::2] = map(int, parts[1::2])
        return parts

    def _source(self, item: int) -> Row:
        source, fate = self.run.findings.sources[item], self.run.findings.source_fates[item]
        name, reason = shown_fate(self.run, fate)
        return Row(item, [name, source.title, reason, str(fate.line), source.url], name, item, fate.step)

    def _record(self, item: int) -> Row:
        record, fate = self.run.findings.records[item], self.run.findings.record_fates[item]
        name, reason = shown_fate(self.run, fate)
        values = [" ".join(as_text(record.values.get(field))[:_CELL_CHARACTERS].split()) for field in self._fields]
        failed = [2 + self._fields.index(e.field) for e in record.evidence if not e.ok and e.field in self._fields]
        verified = (
            ("snippet only" if any(e.snippet_only for e in record.evidence) else "yes") if record.verified else "no"
        )
        cells = [name, verified, *values, reason, str(fate.line)]
        return Row(item, cells, name, record.sources[0], fate.step, failed + [1] * (not record.verified))

    def _query(self, item: int) -> Row:
        query = self.run.findings.queries[item]
        cells = [
            query.text,
            query.outcome,
            query.providers,
            query.options_text,
            str(self.run.findings.steps[query.step].line),
        ]
        return Row(item, cells, step=query.step, failed_columns=[1] * bool(query.problem))
