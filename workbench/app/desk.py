"""All that the window can ask for. It runs in the engine's process."""

import contextlib
import functools
import importlib
import os
import queue
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from workbench.app import exporting, viewing, views
from workbench.app.consent import about_made_up
from workbench.app.library_desk import LibraryDesk
from workbench.app.settings import OVERRIDES, Settings
from workbench.app.tables import Table
from workbench.app.workbench import Workbench
from workbench.errors import WrongCall
from workbench.evidence.run import Run, counted
from workbench.library import starter
from workbench.models.endpoint import Endpoint, has_keyring, saved_key
from workbench.providers.accounts import service_named
from workbench.runtime.budget import Budget
from workbench.runtime.stopping import Stop

if TYPE_CHECKING:
    from workbench.app.research import Research
    from workbench.app.services import ServicesDesk

# These take a thread each. The rest are quick, and are answered in the order asked.
SLOW = {
    "ask", "run", "write_answer", "prepare", "export", "try_model", "settings", "save_settings", "pdf_page",
    "supply_copy", "services.view", "services.test", "services.save",
    *(f"library.{name}" for name in ("add", "refresh", "remove", "remove_path", "choose_model", "collection")),
}  # fmt: skip

_RUNS_IN_MEMORY = 4


class Desk:
    def __init__(self, workbench: Workbench, tell: Callable[[views.Event], None]) -> None:
        self._workbench = workbench
        self._store = workbench.store
        self._tell = tell
        self.library = LibraryDesk(workbench, tell)
        self._runs: OrderedDict[str, Run] = OrderedDict()
        self._running: dict[str, Run] = {}
        self._tables: dict[str, Table] = {}
        self._stops: dict[str, Stop] = {}
        self._consents: dict[str, queue.SimpleQueue[bool]] = {}
        self._lock = threading.Lock()

    @functools.cached_property
    def services(self) -> "ServicesDesk":
        from workbench.app.services import ServicesDesk

        return ServicesDesk(self._workbench)

    # Sessions

    def overview(self) -> views.Overview:
        sizes, chat = self._store.collections.sizes(), self._workbench.chat()
        collections = {c.name: sizes.get(c.id, 0) for c in self._store.collections.all()}
        examples = list(starter.EXAMPLE_QUESTIONS) if starter.NAME in collections or not collections else []
        services = [service_named(name).title for name in self._workbench.accounts.searched_by_default()]
        return views.Overview(
            sessions=self._store.sessions.names(),
            collections=collections,
            model=chat.model if chat else None,
            examples=[] if services else examples,
            unfinished=self._store.files.unfinished(),
            skipped=self._store.files.skipped_counts(),
            searches_by_meaning=bool(self._workbench.library.models.name("embedding")),
            services=services,
            budget=self._workbench.settings.budget,
        )

    def open_session(self, session: str | None) -> views.SessionView:
        """None opens the one that was open last."""
        if session is None:
            known = [session for session, _, _ in self._store.sessions.names()]
            last = self._store.settings().get("last_session")
            return self.session(last if last in known else known[0]) if known else self.new_session()
        self._store.save_settings({"last_session": session})
        return self.session(session)

    def new_session(self) -> views.SessionView:
        sessions = self._store.sessions
        unnamed = (sessions.get(session) for session, name, _ in sessions.names() if not name)
        blank = next((s for s in unnamed if not (s.draft_prompt or s.draft_code or s.files or s.collections)), None)
        return self.open_session((blank or sessions.create()).id)

    def session(self, session: str) -> views.SessionView:
        stored = self._store.sessions.get(session)
        current = self._running.get(session) or (self._run(stored.current_run) if stored.current_run else None)
        view = self._view(current) if current else None
        return viewing.session_view(self._store, stored, view, self._run(view.id) if view else None)

    def save_draft(self, session: str | None, prompt: str | None, code: str | None) -> None:
        """With no session, the prompt was typed before the last one had loaded, and is added to its draft."""
        if session is None:
            last = self.open_session(None)
            session, prompt = last.id, last.draft_prompt + (prompt or "")
        drafts = {"draft_prompt": prompt, "draft_code": code}
        texts = {name: text.encode("utf-8", "replace").decode() for name, text in drafts.items() if text is not None}
        self._store.sessions.change(session, **texts)

    def rename(self, session: str, name: str) -> views.SessionView:
        self._store.sessions.change(session, name=name)
        return self.session(session)

    def show_run(self, session: str, run: str) -> views.SessionView:
        self._keep_draft(session)
        self._store.sessions.change(session, current_run=run, draft_code=self._run(run).code)
        return self.session(session)

    def versions(self, session: str) -> list[tuple[float, str, str]]:
        """When each was made, by whom, and its code."""
        self._keep_draft(session)
        return [(v.created, v.credit, v.code) for v in self._store.sessions.versions(session) if v.code]

    def choose_collections(self, session: str, names: list[str]) -> views.SessionView:
        self._store.sessions.change(session, collections=names)
        return self.session(session)

    # Files

    def attach(self, session: str, paths: list[str]) -> views.SessionView:
        self._workbench.attach(session, [Path(path) for path in paths])
        return self.session(session)

    def read_file(self, session: str, name: str, limit: int | None = None) -> bytes:
        content = self._store.sessions.get(session).files.get(name)
        if content is None:
            raise WrongCall(f"The session no longer has a file '{name}'.")
        return self._store.blobs.get([content])[content][:limit]

    def supply_copy(self, session: str, url: str, path: str) -> None:
        self._workbench.supply_copy(session, url, Path(path))

    def save_file(self, session: str, name: str, path: str) -> None:
        exporting.write_whole(Path(path), self.read_file(session, name))

    def export(self, run: str, path: str) -> str:
        quoted = len(exporting.export(self._store, self._run(run), Path(path)).quoted_private_sources)
        return f"Wrote {path}." + f" It quotes {counted(quoted, 'private document')}." * bool(quoted)

    # Research

    def ask(self, session: str, question: str) -> views.SessionView:
        with self._research(session) as research:
            self._remember(research.ask(question))
        return self.session(session)

    def run(self, session: str, code: str, refresh: bool) -> views.SessionView:
        with self._research(session) as research:
            self._remember(research.rerun(code, refresh=refresh))
        return self.session(session)

    def write_answer(self, session: str, run: str) -> views.SessionView:
        with self._research(session) as research:
            self._remember(research.write_answer(self._run(run)))
        return self.session(session)

    def stop(self, session: str) -> None:
        self._stops.get(session, Stop()).press()

    def consent(self, session: str, given: bool) -> None:
        if waiting := self._consents.get(session):
            waiting.put(given)

    def expect(self, session: str) -> None:
        """Called in request order before a slow job's thread starts, so that no Stop comes too early."""
        self._stops.setdefault(session, Stop())

    def close(self) -> None:
        self.library.cancel()
        for stop in list(self._stops.values()):
            stop.press()

    # Evidence

    def table(self, run: str, query: views.TableQuery, start: int, size: int) -> views.TablePage:
        return self._table(run, query).page(start, size)

    def position(self, run: str, query: views.TableQuery, item: int) -> int | None:
        return self._table(run, query).position(item)

    def source(self, run: str, pick: views.Pick) -> views.SourceView:
        loaded = self._run(run)
        if pick.record is not None and pick.field:  # A pooled record's cell may come from another of its sources.
            sources = [e.source for e in loaded.findings.records[pick.record].evidence if e.field == pick.field]
            if sources and pick.source not in sources:
                pick = views.Pick(sources[0], pick.record, pick.field)
        return viewing.source_view(self._store, loaded, pick)

    def pdf_page(self, run: str, source: int, number: int, quote: str, width: int) -> views.PageImage:
        from workbench.app.pdf_pages import render

        return render(self._workbench.library.original(self._run(run).findings.sources[source]), number, quote, width)

    # Starting, and settings

    def prepare(self) -> views.Overview:
        """What the first Run needs is loaded only now, once the last session is showing."""
        self._workbench.sandboxes.prepare(self._workbench.limits)
        importlib.import_module("workbench.app.research")
        if self._workbench.accounts.chosen():
            importlib.import_module("workbench.providers.connection")
        self._workbench.build_starter(lambda status: self._tell(views.StatusChanged(None, status)))
        self.library.resume()
        return self.overview()

    def guide(self) -> str:
        from workbench.agent.guide import guide

        return guide()

    def settings(self) -> views.SettingsView:
        from workbench.app import doctor

        settings = self._workbench.settings
        return views.SettingsView(
            settings=settings,
            overridden={name: os.environ[variable] for name, variable in OVERRIDES.items() if os.environ.get(variable)},
            has_keyring=has_keyring(),
            has_saved_key=bool(self._workbench.with_key(Endpoint(settings.url, "")).key or saved_key(settings.url)),
            has_environment_key=bool(os.environ.get("OPENAI_API_KEY")),
            missing_layers=doctor.missing_layers(self._workbench),
        )

    def save_settings(self, settings: Settings, key: str | None) -> bool:
        kept = self._workbench.change_settings(settings, key)
        self._workbench.sandboxes.prepare(self._workbench.limits)
        return kept

    def save_budget(self, budget: Budget) -> None:
        self._workbench.change_settings(replace(self._workbench.settings, budget=budget))

    def try_model(self, settings: Settings, key: str | None) -> tuple[bool, str]:
        from workbench.app import doctor

        if (endpoint := settings.chosen_model()) is None:
            return False, "Name a model first."
        finding = doctor.try_model(self._workbench.with_key(Endpoint(endpoint.url, endpoint.model, key or None)))
        return finding.verdict == "ok", finding.detail

    @contextlib.contextmanager
    def _research(self, session: str) -> Iterator["Research"]:
        from workbench.app.research import Research

        def on_run(run: Run) -> None:
            self._running[session] = run
            self._remember(run)
            self._tell(views.RunChanged(session, self._view(run)))

        def may_fetch(urls: list[str]) -> bool:
            self._consents[session] = answers = queue.SimpleQueue[bool]()
            self._tell(views.ConsentWanted(session, about_made_up(urls)))
            with stop.doing(lambda: answers.put(False)):
                return answers.get()

        stop = self._stops.setdefault(session, Stop())
        try:
            yield Research(
                self._workbench,
                session,
                stop,
                may_fetch=may_fetch,
                on_status=lambda text: self._tell(views.StatusChanged(session, text)),
                on_turn=lambda turn: self._tell(views.TurnBegan(session, views.TurnView(turn.id, turn.prompt))),
                on_code=lambda code: self._tell(views.CodeWritten(session, code)),
                on_run=on_run,
            )
        finally:
            self._running.pop(session, None)
            self._stops.pop(session, None)
            self._consents.pop(session, None)

    def _view(self, run: Run) -> views.RunView:
        view = viewing.run_view(self._store, run)
        if run.error and not run.findings.steps and (earlier := self._store.runs.latest_with_steps(run.turn)):
            return viewing.over_earlier_evidence(view, viewing.run_view(self._store, self._run(earlier)))
        return view

    def _keep_draft(self, session: str) -> None:
        if (code := self._store.sessions.get(session).draft_code).strip():
            self._store.sessions.add_version(session, code, "user")

    def _remember(self, run: Run) -> Run:
        with self._lock:
            self._runs[run.id] = run
            self._runs.move_to_end(run.id)
            while len(self._runs) > _RUNS_IN_MEMORY:
                self._runs.popitem(last=False)
        return run

    def _run(self, run: str) -> Run:
        running = next((live for live in list(self._running.values()) if live.id == run), None)
        return running or self._runs.get(run) or self._remember(self._store.runs.load(run))

    def _table(self, run: str, query: views.TableQuery) -> Table:
        loaded, table = self._run(run), self._tables.get(query.kind)
        if table is None or table.run is not loaded or table.query != query:
            table = self._tables[query.kind] = Table(loaded, query)
        return table
