"""Makes the views of sessions, runs and sources."""

from msgspec.structs import replace

from workbench.app.views import Mark, Pick, RunView, SessionView, SourceView, StepView, TurnView
from workbench.evidence.run import Citation, Evidence, Fate, Run, Span, Step, count, fate_name, unpack
from workbench.evidence.wording import as_text
from workbench.runtime.budget import spent
from workbench.store.sessions import Session
from workbench.store.store import Store

_OUTPUT_CHARACTERS = 60_000
_READER_CHARACTERS = 120_000
_MAX_MARKS = 200
_MAX_REASONS = 12
_MAX_TURNS = 200


def shown_fate(run: Run, fate: Fate) -> tuple[str, str]:
    """The fate's name and reason. While the run goes on, most sources have none yet."""
    if run.status == "running" and fate.step is None:
        return "pending", "the run is still going"
    return fate_name(fate), fate.reason


def run_view(store: Store, run: Run) -> RunView:
    found, tally = run.findings, run.findings.tally()
    if run.status == "running":
        tally["pending"] = sum(fate.step is None for fate in found.source_fates)
        tally["dropped"] -= tally["pending"]
    parts = [run.stdout.rstrip("\n"), *(as_text(value, indent=2) for value in found.shown_values[:1000])]
    output = "\n".join(filter(None, parts))
    if len(output) > _OUTPUT_CHARACTERS:
        output = f"{output[:_OUTPUT_CHARACTERS]}\n… The exported report has all of it."
    usage, seconds = store.runs.spent_in(run.turn, run.id)
    usage.add(run.usage)
    return RunView(
        id=run.id,
        turn=run.turn,
        code=run.code,
        credit=store.sessions.version(run.version).credit,
        status=run.status,
        error=run.error,
        output=output,
        seconds=run.seconds,
        usage=run.usage,
        tally=tally,
        steps=[_step_view(number, step) for number, step in enumerate(found.steps)],
        sizes={"sources": len(found.sources), "records": len(found.records), "queries": len(found.queries)},
        shown_records=len(found.shown_records),
        spent=spent(usage, seconds + run.seconds),
    )


def over_earlier_evidence(failed: RunView, earlier: RunView) -> RunView:
    """A typing mistake should not clear the graph, the table and the answer."""
    outcome = {name: getattr(failed, name) for name in ("status", "error", "output", "seconds", "usage", "credit")}
    return replace(earlier, failed_code=failed.code, **outcome)


def _step_view(number: int, step: Step) -> StepView:
    reasons = sorted(((reason, count(sources)) for reason, sources in step.lost.items()), key=lambda pair: -pair[1])
    lost = dict(reasons[:_MAX_REASONS])
    if rest := sum(sources for _, sources in reasons[_MAX_REASONS:]):
        lost["other reasons"] = rest
    return StepView(
        number, step.operation, step.line, step.position, step.calls, step.unit, step.taken, step.passed,
        count(step.sources_in), count(step.sources_out), lost, step.flows, step.notes, step.reason,
    )  # fmt: skip


def session_view(store: Store, session: Session, view: RunView | None, evidence: Run | None) -> SessionView:
    latest, usage = store.runs.latest_by_turn(session.id), store.runs.usage_by_turn(session.id)
    turns = []
    for turn in store.sessions.turns(session.id)[-_MAX_TURNS:]:
        if (run := latest.get(turn.id)) is None:
            turns.append(TurnView(turn.id, turn.prompt))
            continue
        version = store.sessions.version(run.version)
        if view and evidence and view.failed_code is not None and view.turn == turn.id:
            run = replace(run, id=evidence.id, answer=evidence.answer, tally=view.tally)
        turns.append(
            TurnView(
                turn.id, turn.prompt, run.id, bool(version.code), run.status, run.error, run.answer,
                run.tally, usage[turn.id], version.credit,
            )
        )  # fmt: skip
    sizes = store.blobs.sizes(session.files.values())
    return SessionView(
        id=session.id,
        name=session.name,
        draft_prompt=session.draft_prompt,
        draft_code=session.draft_code,
        collections=session.collections,
        files={name: sizes[content] for name, content in sorted(session.files.items())},
        turns=turns,
        run=view,
    )


def source_view(store: Store, run: Run, pick: Pick) -> SourceView:
    found = run.findings
    source, citations = found.sources[pick.source], run.answer.citations if run.answer else []
    fate = found.source_fates[pick.source] if pick.record is None else found.record_fates[pick.record]
    records = found.shown_records if pick.record is None else [pick.record]
    evidence = [e for number in records for e in found.records[number].evidence if e.source == pick.source]
    cited = [citation for citation in citations if citation.source == pick.source]

    # Each quote is marked in the very text that it was checked against, which may be an earlier snippet.
    quotes: list[Citation | Evidence] = [*cited, *evidence]
    chosen: list[Citation | Evidence] = [
        *(citation for citation in cited if citation.number == pick.citation),
        *(e for e in evidence if pick.record is not None and pick.field in (None, e.field)),
    ]
    text_hash = next((quote.text for quote in chosen if quote.text), source.text)
    strong = [quote.span for quote in chosen if quote.span and quote.text == text_hash]
    faint = [quote.span for quote in quotes if quote.span and quote.text == text_hash]
    faint += source.passages or () if text_hash == source.text else ()
    spans = dict.fromkeys(strong, True) | {span: False for span in faint if span not in strong}
    page = store.texts.page(text_hash)
    text, marks = _excerpt(page.text, spans)

    name, reason = shown_fate(run, fate)
    return SourceView(
        pick=pick,
        title=source.title,
        url=source.url,
        date=source.date,
        fate=name,
        reason=reason,
        line=fate.line,
        path=_path(run, pick),
        checks=[(e.ok, _check(e)) for e in chosen if isinstance(e, Evidence)],
        snippet_only=source.snippet_only or any(quote.snippet_only for quote in chosen),
        text=text,
        marks=marks,
        citations=[c.number for c in cited if pick.record in (None, c.record)],
        page=page.page_number(next(iter(spans), (0, 0))[0]),
        could_not_be_read=source.snippet_only and name == "dropped" and _was_asked_for(run, fate),
        has_pdf="sha256" in source.meta and "\f" in page.text,
    )


def _was_asked_for(run: Run, fate: Fate) -> bool:
    fetching = fate.step is not None and run.findings.steps[fate.step].operation in ("fetch", "links")
    return fetching or fate.reason.startswith("could not be checked")


def _check(evidence: Evidence) -> str:
    where = ", in its title" if evidence.ok and evidence.span is None else ""
    return f"{evidence.field} “{as_text(evidence.value)[:80]}”: {evidence.summary}{where}"


def _excerpt(text: str, spans: dict[Span, bool]) -> tuple[str, list[Mark]]:
    centre = next(iter(spans), (0, 0))[0]
    start = max(0, min(centre - _READER_CHARACTERS // 2, len(text) - _READER_CHARACTERS))
    end = start + _READER_CHARACTERS
    lead = "[… earlier text is not shown]\n" if start else ""
    shift = len(lead) - start
    marks = [Mark((a + shift, b + shift), strong) for (a, b), strong in spans.items() if start <= a and b <= end]
    return lead + text[start:end].replace("\f", " ") + "\n[… later text is not shown]" * (end < len(text)), marks[
        :_MAX_MARKS
    ]


def _path(run: Run, pick: Pick) -> dict[int, str]:
    found, path = run.findings, {}
    for number, step in enumerate(found.steps):
        if pick.record is not None and step.records_in:
            if pick.record in unpack(step.records_in):
                path[number] = "" if pick.record in unpack(step.records_out) else "dropped"
        elif pick.source in unpack(step.sources_out):
            path[number] = _rank_change(step, pick.source)
        elif pick.source in unpack(step.sources_in):
            path[number] = "dropped" if any(pick.source in unpack(lost) for lost in step.lost.values()) else ""
    for query in found.queries:
        if path.get(query.step) in ("", "dropped"):
            listed = [(name, unpack(sent)) for name, sent in query.ranks or [("", query.hits)]]
            if ranks := [
                f"{name} #{sent.index(pick.source) + 1}".strip() for name, sent in listed if pick.source in sent
            ]:
                path[query.step] = ", ".join(filter(None, (*ranks, path[query.step])))
    fate = found.source_fates[pick.source] if pick.record is None else found.record_fates[pick.record]
    if fate.step is not None and fate_name(fate) == "merged":
        path[fate.step] = "merged"
    return path


def _rank_change(step: Step, source: int) -> str:
    for ranking in step.rankings:
        if source in (after := unpack(ranking.after)):
            ranks = unpack(ranking.before).index(source) + 1, after.index(source) + 1
            return " to ".join(f"#{rank}" for rank in dict.fromkeys(ranks))
    return ""
