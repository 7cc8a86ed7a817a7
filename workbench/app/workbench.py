"""One user's store, library, settings and sandboxes."""

import dataclasses
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from workbench import paths
from workbench.app.consent import SessionChat
from workbench.app.settings import Settings
from workbench.errors import WrongCall
from workbench.library import starter
from workbench.library.files import printable
from workbench.library.library import Library, named
from workbench.models.chat import Chat
from workbench.models.endpoint import Endpoint, save_key
from workbench.providers.accounts import Accounts
from workbench.runtime.limits import Limits
from workbench.runtime.spares import Sandboxes
from workbench.store.collections import Collection
from workbench.store.sessions import Session
from workbench.store.store import Store


class Workbench:
    def __init__(self, home: Path | None = None, *, limits: Limits | None = None, keep_spare: bool = True) -> None:
        """`keep_spare` has a locked-down child waiting after each run, for the next."""
        self.home = home or paths.home()
        self.store = Store(self.home)
        self.library = Library(self.store, self.home)
        self.settings = msgspec.convert(self.store.settings(), Settings)
        self.accounts = Accounts(self.store)
        self.sandboxes = Sandboxes()
        self.keep_spare = keep_spare
        self._limits = limits
        self._chat: Chat | None = None
        self._keys_for_now: dict[str, str] = {}
        self._building_starter = threading.Lock()

    def close(self) -> None:
        self.sandboxes.close()
        self.store.database.close()

    @property
    def limits(self) -> Limits:
        return self._limits or Limits(seconds=self.settings.time_limit)

    def change_settings(self, settings: Settings, key: str | None = None) -> bool:
        """Returns False if there was a key and no keyring took it. It then lasts until the app closes."""
        self.store.save_settings(msgspec.to_builtins(settings))
        self.settings, self._chat = settings, None
        if key is None:
            return True
        self._keys_for_now.pop(settings.url, None)
        if save_key(settings.url, key) or not key:
            return True
        self._keys_for_now[settings.url] = key
        return False

    def with_key(self, endpoint: Endpoint) -> Endpoint:
        return dataclasses.replace(endpoint, key=endpoint.key or self._keys_for_now.get(endpoint.url))

    def chat(self) -> Chat | None:
        if (endpoint := self.settings.chosen_model()) is None:
            return None
        if self._chat is None or self._chat.endpoint != self.with_key(endpoint):
            self._chat = Chat(self.with_key(endpoint))
        return self._chat

    def chat_for(self, session: str) -> Chat | None:
        chat = self.chat()
        return chat and SessionChat(chat, lambda: self.store.sessions.get(session).local_models_only)

    def build_starter(self, on_status: Callable[[str], None] = lambda _: None, *, only_if_alone: bool = True) -> None:
        with self._building_starter:
            names = [collection.name for collection in self.store.collections.all()]
            if starter.NAME in names or (only_if_alone and (names or self.accounts.chosen())):
                return
            on_status("Building the starter collection from Python's documentation")
            self.library.add(starter.NAME, starter.documents(), public=True)

    def open_session(self, name: str | None, collections: Sequence[str] = (), files: Sequence[Path] = ()) -> Session:
        """Finds or makes a session. Nothing is made if a collection or a file is wrong."""
        if starter.NAME in collections:
            self.build_starter(only_if_alone=False)
        known = self.store.collections.all()
        given = [named(collection, known).name for collection in collections]
        contents = self._read(files)
        sessions = self.store.sessions
        session = (sessions.find(name) if name else None) or sessions.create(name or "")
        if given:
            sessions.change(session.id, collections=list(dict.fromkeys([*session.collections, *given])))
        self._attach(session, contents)
        return sessions.get(session.id)

    def attach(self, session: str, files: Sequence[Path]) -> None:
        self._attach(self.store.sessions.get(session), self._read(files))

    def supply_copy(self, session: str, url: str, path: Path) -> None:
        """The user's own saved copy of a page that cannot be fetched."""
        from workbench.runtime.saved_copies import supply_copy

        [data] = self._read([path]).values()
        supply_copy(self.store, session, url, data)

    def reachable(self, session: Session) -> list[Collection]:
        return [c for c in self.store.collections.all() if not session.collections or c.name in session.collections]

    def _read(self, files: Sequence[Path]) -> dict[str, bytes]:
        contents = {}
        for path in files:
            name, shown = printable(path.name), printable(path)
            if name in contents:
                raise WrongCall(f"Two attached files are named '{name}'. Rename one.")
            try:
                if os.stat(path).st_size > self.limits.file_bytes:
                    raise WrongCall(f"'{shown}' is larger than {self.limits.file_bytes >> 20} MB. Attach a part of it.")
                contents[name] = path.read_bytes()
            except OSError as error:
                raise WrongCall(f"'{shown}' cannot be read ({error.strerror}). Check the path.") from error
        return contents

    def _attach(self, session: Session, contents: dict[str, bytes]) -> None:
        if not contents:
            return
        for name in contents:
            if any(existing.startswith(f"{name}/") for existing in session.files):
                raise WrongCall(f"The session has a folder named '{name}'. Rename the file and attach it again.")
        store = self.store
        attached = dict(zip(contents, store.blobs.put(contents.values()), strict=True))
        store.sessions.change(session.id, files=session.files | attached, holds_private_text=True)
        turns = store.sessions.turns(session.id)
        current = store.runs.turn_of(session.current_run) if session.current_run else None
        for turn in turns:  # So that a rerun sees them too.
            if turn.id in (current, turns[-1].id):
                store.sessions.set_starting_files(turn.id, turn.starting_files | attached)
