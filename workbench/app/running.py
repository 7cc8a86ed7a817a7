"""Runs one pipeline for a session, and saves what came of it."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from workbench.app.workbench import Workbench
from workbench.errors import ConsentNeeded, WorkbenchError, WrongCall
from workbench.evidence.run import Failure, Run, Usage
from workbench.providers.chosen import ChosenServices
from workbench.runtime import execution
from workbench.runtime.budget import Purse
from workbench.runtime.context import Context, Reach
from workbench.runtime.sandbox import Sandbox
from workbench.runtime.stopping import Stop, in_background
from workbench.runtime.stored_calls import StoredCalls
from workbench.store.collections import Collection
from workbench.store.sessions import Author, Session, Turn, new_id
from workbench.store.store import Store

MAX_CODE_CHARACTERS = 2**21


@dataclass(frozen=True, slots=True)
class Job:
    turn: Turn
    code: str
    author: Author
    usage: Usage = field(default_factory=Usage)  # What writing the code cost.
    model: str | None = None
    refresh: bool = False


@dataclass(frozen=True, slots=True)
class User:
    """Whoever watches the run, can stop it, and is asked for consent."""

    stop: Stop
    on_run: Callable[[Run], None]
    may_run_unconfined: Callable[[str], bool]
    may_fetch: Callable[[list[str]], bool]


def new_run(store: Store, job: Job, started: float) -> Run:
    turn, files = job.turn, job.turn.starting_files
    version = store.sessions.add_version(turn.session, job.code, job.author, job.model)
    return Run(
        id=new_id(), session=turn.session, turn=turn.id, version=version.id, code=job.code, started=started,
        usage=job.usage, starting_files=files, files=files,
    )  # fmt: skip


def run_job(workbench: Workbench, job: Job, purse: Purse, user: User) -> Run:
    if len(job.code) > MAX_CODE_CHARACTERS:
        raise WrongCall(f"The pipeline is over {MAX_CODE_CHARACTERS >> 20} MB. Attach its data as a file instead.")
    store, started = workbench.store, time.time()
    before = store.sessions.get(job.turn.session)
    with store.sweeper.held_off(), contextlib.ExitStack() as cleanup:
        try:
            sandbox = workbench.sandboxes.take(workbench.limits)
            cleanup.callback(sandbox.close)
            _check_confined(workbench, sandbox, user.may_run_unconfined)
            execution.start(sandbox, job.code, started, job.turn.starting_files, store.blobs)
            reach = _reach(workbench, before, user)
        except WorkbenchError as error:
            run, private = new_run(store, job, started), False
            run.status, run.error = "error", Failure(str(error))
        else:
            calls = StoredCalls(store.sessions, before.id, purse, user.stop, workbench.limits, refresh=job.refresh)
            context = Context(reach, calls, user.stop, workbench.limits)
            run = execution.Execution(new_run(store, job, started), context, sandbox, user.on_run).run()
            if reach.services.were_used:
                in_background(reach.services.close())
            private = reach.holds_private_text
        _save(store, run, before, private)
    user.on_run(run)
    if workbench.keep_spare:
        workbench.sandboxes.prepare(workbench.limits)
    return run


def _check_confined(workbench: Workbench, sandbox: Sandbox, may_run_unconfined: Callable[[str], bool]) -> None:
    if sandbox.missing_layers and not workbench.settings.run_unconfined:
        lacks = "; ".join(f"{layer}: {cause.rstrip('.')}" for layer, cause in sandbox.missing_layers.items())
        problem = f"The sandbox is incomplete on this machine ({lacks})."
        if not may_run_unconfined(problem):
            raise ConsentNeeded(f"{problem} Nothing was run. Mend that, or allow it in Settings at your own risk.")


def _reach(workbench: Workbench, session: Session, user: User) -> Reach:
    sessions = workbench.store.sessions

    def user_wrote() -> str:
        prompts = [turn.prompt or "" for turn in sessions.turns(session.id)]
        return "\n".join(prompts + [v.code for v in sessions.versions(session.id) if v.author == "user"])

    def note_reading(collection: Collection) -> None:
        if collection.local_models_only:
            sessions.change(session.id, local_models_only=True)

    services = ChosenServices(
        workbench.accounts, workbench.store.texts, lambda: sessions.get(session.id).local_models_only
    )
    return Reach(
        store=workbench.store,
        library=workbench.library,
        collections=workbench.reachable(session),
        collections_were_given=bool(session.collections),
        services=services,
        chat=workbench.chat_for(session.id),
        holds_private_text=session.holds_private_text,
        user_wrote=user_wrote,
        may_fetch=user.may_fetch,
        note_reading=note_reading,
        open_copy=services.open_copy if "openalex" in services.choices else None,
    )


def _save(store: Store, run: Run, before: Session, holds_private_text: bool) -> None:
    """What the user typed or attached while it ran stays."""
    store.runs.save(run)
    now = store.sessions.get(run.session)
    attached = {name: content for name, content in now.files.items() if before.files.get(name) != content}
    if run.status != "ok":  # It may have left a file half written, so it only adds new ones.
        files = run.files | now.files
    elif run.turn != store.sessions.turns(run.session)[-1].id:  # What later turns made has to stay.
        files = now.files | {name: run.files[name] for name in run.written_files}
    else:
        files = run.files | attached
    store.sessions.change(
        run.session,
        current_run=run.id,
        files=_without_clashes(files),
        holds_private_text=holds_private_text or now.holds_private_text,
        **({"draft_code": run.code} if now.draft_code == before.draft_code else {}),
    )


def _without_clashes(files: dict[str, str]) -> dict[str, str]:
    """Files from two runs may use one name for a file and for a folder. The folder stays."""
    folders = {name[:end] for name in files for end, character in enumerate(name) if character == "/"}
    return {name: content for name, content in files.items() if name not in folders}
