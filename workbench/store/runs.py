"""Runs. The bulky parts of one are blobs of JSON, so a rerun writes only those that changed."""

from typing import Any

import msgspec
from msgspec import Struct, json
from sqlalchemy import delete, func, select
from sqlalchemy.dialects.sqlite import insert

from workbench.errors import WrongCall
from workbench.evidence.run import (
    Answer,
    Failure,
    Fate,
    Findings,
    QueryOutcome,
    Record,
    Run,
    Source,
    Status,
    Step,
    Usage,
)
from workbench.store.blobs import get_blobs, put_blobs
from workbench.store.database import Database
from workbench.store.tables import runs, steps, turns, versions


class _Fates(Struct):
    distinct: list[Fate]
    sources: list[int]  # Positions in `distinct`.
    records: list[int]
    shown_sources: list[int]
    shown_records: list[int]
    shown_values: list[Any]


class _Files(Struct):
    starting: dict[str, str]
    final: dict[str, str]


class RunSummary(Struct, frozen=True):
    """What is known of a run without loading its evidence."""

    id: str
    turn: int
    version: int
    status: Status
    error: Failure | None
    tally: dict[str, int]
    answer: Answer | None


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, run: Run) -> None:
        found = run.findings
        distinct = {fate: n for n, fate in enumerate(dict.fromkeys([*found.source_fates, *found.record_fates]))}
        fates = _Fates(
            list(distinct),
            [distinct[fate] for fate in found.source_fates],
            [distinct[fate] for fate in found.record_fates],
            found.shown_sources,
            found.shown_records,
            found.shown_values,
        )
        parts = {
            "sources": found.sources,
            "records": found.records,
            "queries": found.queries,
            "fates": fates,
            "answer": run.answer,
            "stdout": run.stdout,
            "files": _Files(run.starting_files, run.files),
            "calls": run.calls,
        }
        row = {name: getattr(run, name) for name in ("id", "turn", "version", "started", "seconds", "status")}
        row |= msgspec.to_builtins({"error": run.error, "usage": run.usage, "tally": found.tally()})
        encoded = [json.encode(part) for part in (*parts.values(), *found.steps)]
        with self._database.writing() as connection:
            hashes = put_blobs(connection, encoded)
            row["number"] = connection.scalar(delete(runs).where(runs.c.id == run.id).returning(runs.c.number))
            number = connection.execute(insert(runs), row | dict(zip(parts, hashes, strict=False))).lastrowid
            step_rows = [
                {"run": number, "number": n, "operation": step.operation, "line": step.line, "detail": detail}
                for n, (step, detail) in enumerate(zip(found.steps, hashes[len(parts) :], strict=True))
            ]
            if step_rows:
                connection.execute(insert(steps), step_rows)

    def load(self, run: str) -> Run:
        query = select(runs, turns.c.session, versions.c.code).join_from(runs, turns).join_from(runs, versions)
        with self._database.reading() as connection:
            row = connection.execute(query.where(runs.c.id == run)).first()
            if row is None:
                latest = connection.scalar(select(runs.c.id).order_by(runs.c.number.desc()).limit(1))
                way_out = f"The latest is {latest}." if latest else "Make one with `workbench ask` or `workbench run`."
                raise WrongCall(f"There is no run '{run}'. {way_out}")
            details = list(
                connection.scalars(select(steps.c.detail).where(steps.c.run == row.number).order_by(steps.c.number))
            )
            parts = (row.sources, row.records, row.queries, row.fates, row.answer, row.stdout, row.files, row.calls)
            blobs = get_blobs(connection, (*parts, *details))
        fates, files = json.decode(blobs[row.fates], type=_Fates), json.decode(blobs[row.files], type=_Files)
        findings = Findings(
            sources=json.decode(blobs[row.sources], type=list[Source]),
            source_fates=[fates.distinct[n] for n in fates.sources],
            shown_sources=fates.shown_sources,
            records=json.decode(blobs[row.records], type=list[Record]),
            record_fates=[fates.distinct[n] for n in fates.records],
            shown_records=fates.shown_records,
            queries=json.decode(blobs[row.queries], type=list[QueryOutcome]),
            shown_values=fates.shown_values,
            steps=[json.decode(blobs[detail], type=Step) for detail in details],
        )
        return Run(
            id=row.id,
            session=row.session,
            turn=row.turn,
            version=row.version,
            code=row.code,
            started=row.started,
            seconds=row.seconds,
            status=row.status,
            error=msgspec.convert(row.error, Failure | None),
            stdout=json.decode(blobs[row.stdout], type=str),
            findings=findings,
            answer=json.decode(blobs[row.answer], type=Answer | None),
            usage=msgspec.convert(row.usage, Usage),
            starting_files=files.starting,
            files=files.final,
            calls=json.decode(blobs[row.calls], type=dict[str, str]),
        )

    def turn_of(self, run: str) -> int:
        with self._database.reading() as connection:
            return connection.execute(select(runs.c.turn).where(runs.c.id == run)).scalar_one()

    def latest_with_steps(self, turn: int) -> str | None:
        query = select(runs.c.id).join(steps).where(runs.c.turn == turn).order_by(runs.c.number.desc()).limit(1)
        with self._database.reading() as connection:
            return connection.scalar(query)

    def latest_by_turn(self, session: str) -> dict[int, RunSummary]:
        latest = select(func.max(runs.c.number)).join(turns).where(turns.c.session == session).group_by(runs.c.turn)
        with self._database.reading() as connection:
            rows = connection.execute(select(runs).where(runs.c.number.in_(latest.scalar_subquery().correlate(None))))
            found = rows.all()
            answers = get_blobs(connection, (row.answer for row in found))
        return {
            row.turn: RunSummary(
                row.id,
                row.turn,
                row.version,
                row.status,
                msgspec.convert(row.error, Failure | None),
                row.tally,
                json.decode(answers[row.answer], type=Answer | None),
            )
            for row in found
        }

    def spent_in(self, turn: int, leaving_out: str = "") -> tuple[Usage, float]:
        """What the turn's runs used, and their seconds."""
        total, seconds = Usage(), 0.0
        with self._database.reading() as connection:
            for row in connection.execute(
                select(runs.c.usage, runs.c.seconds).where(runs.c.turn == turn, runs.c.id != leaving_out)
            ):
                total.add(msgspec.convert(row.usage, Usage))
                seconds += row.seconds
        return total, seconds

    def usage_by_turn(self, session: str) -> dict[int, Usage]:
        totals: dict[int, Usage] = {}
        query = select(runs.c.turn, runs.c.usage).join(turns).where(turns.c.session == session)
        with self._database.reading() as connection:
            for turn, usage in connection.execute(query):
                totals.setdefault(turn, Usage()).add(msgspec.convert(usage, Usage))
        return totals
