"""What the model is told: short summaries of the session and of a run, never the bulk."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.agent.guide import guide
from workbench.evidence.run import Run, counted
from workbench.models.chat import Message

_MAX_LISTED = 20
_NOTES_A_STEP = 4
_OUTPUT_CHARACTERS = 400
_CODE_CHARACTERS = 6000

NO_CODE = "That reply has no code. Reply with the pipeline in one Python code block, and nothing else."


@dataclass(frozen=True, slots=True)
class Earlier:
    """The session's last turn, with the user's edits."""

    prompt: str | None
    code: str
    run: Run | None


def opening(
    question: str, collections: Sequence[str], services: Sequence[str], files: Sequence[str], earlier: Earlier | None
) -> list[Message]:
    # With one collection there is nothing to choose, and a small model would take its name for a site.
    facts = [f"Collections: {_listed(collections)}."] if len(collections) > (0 if services else 1) else []
    if services:
        facts.append(f"Search services, also for `within`: {_listed(services)}. Their hits need .fetch() for text.")
    if files:
        facts.append(f"The session's files: {_listed(files)}.")
    # The guide's examples go in as earlier turns: a small model copies those, where it would overlook a rule.
    reference, _, examples = guide().partition("\n# Examples\n")
    messages = [{"role": "system", "content": reference}]
    for example in examples.split("Request: ")[1:]:
        asked, _, code = example.partition("\n")
        messages += [{"role": "user", "content": _request(asked)}, {"role": "assistant", "content": code.strip()}]
    request = "\n".join([*facts, _request(question)])
    if earlier:
        messages += [
            {"role": "user", "content": _request(earlier.prompt or "(The user wrote a pipeline.)")},
            as_reply(earlier.code[:_CODE_CHARACTERS]),
        ]
        request = f"{summary(earlier.run)}\n\n{request}" if earlier.run else request
    return [*messages, {"role": "user", "content": request}]


def _request(question: str) -> str:
    return f"Request: {question}"


def as_reply(code: str) -> Message:
    return {"role": "assistant", "content": f"```python\n{code.rstrip()}\n```"}


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else ""
    return ", ".join(names[:_MAX_LISTED]) + more


def summary(run: Run) -> str:
    found = run.findings
    if run.error:
        lines = run.code.splitlines()
        written = lines[run.error.line - 1].strip() if run.error.line and run.error.line <= len(lines) else ""
        return f"The pipeline failed. {run.error}" + (f"\nThat line is: {written}" if written else "")
    told = [f"The pipeline retrieved {counted(len(found.sources), 'source')} and kept {len(found.shown_sources):,}."]
    if not found.shown_sources:
        told.append("The result has no evidence: no Sources or Records reached show().")
    for step in [step for step in found.steps if step.notes or (step.lost and not found.shown_sources)][:_MAX_LISTED]:
        reasons = [] if found.shown_sources else list(step.lost)[:2]
        told.append(" ".join([f"Line {step.line}, {step.operation}:", *reasons, *step.notes[:_NOTES_A_STEP]]))
    if run.written_files:
        told.append(f"It wrote {_listed(run.written_files)}.")
    if run.stdout.strip():
        told.append(f"It printed: {run.stdout.strip()[:_OUTPUT_CHARACTERS]}")
    return "\n".join(told)


def correction(run: Run) -> str:
    return f"{summary(run)}\nWrite the whole pipeline again, corrected."
