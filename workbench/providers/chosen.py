"""The chosen services as one run reaches them."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import quote

from workbench.errors import ServiceError, WorkbenchError
from workbench.providers.accounts import Accounts, Choice
from workbench.providers.catalogue import services
from workbench.providers.service import Passing
from workbench.providers.web import WebProvider
from workbench.store.texts import Texts

if TYPE_CHECKING:
    from workbench.providers.connection import Connection

_HOW_TO_CHOOSE = "in Library > Search Services, or with `workbench providers use {}`"


class ChosenServices:
    def __init__(self, accounts: Accounts, texts: Texts, local_models_only: Callable[[], bool]) -> None:
        self._accounts, self._texts, self._local_models_only = accounts, texts, local_models_only
        self.choices = accounts.chosen()
        self._connections: dict[str, Connection] = {}
        self._providers: dict[tuple[str, bool], WebProvider] = {}

    def by_default(self) -> list[WebProvider]:
        return [self._provider(name) for name in self._accounts.searched_by_default()] if self.choices else []

    def named(self, name: str) -> list[WebProvider] | None:
        """None if the name is no service's and no group's."""
        name = name.lower()
        if name in self.choices:
            return [self._provider(name)]
        if name in services():
            raise WorkbenchError(
                f"{services()[name].title} has not been chosen. Choose it {_HOW_TO_CHOOSE.format(name)}."
            )
        able = [s.name for s in services().values() if (s.has_people if name == "people" else s.kind == name)]
        if not able:
            return None
        chosen = [one for one in able if one in self.choices]
        if not chosen:
            raise WorkbenchError(
                f"No service for {name} search has been chosen. Choose one of {', '.join(able)} "
                f"{_HOW_TO_CHOOSE.format('NAME')}."
            )
        first = [one for one in chosen if self.choices[one].when != "fallback"] or chosen
        return [self._provider(one, people=name == "people") for one in first]

    def fallbacks(self, kind: str) -> list[WebProvider]:
        spare = [services()[name] for name, choice in self.choices.items() if choice.when == "fallback"]
        alike = [one for one in spare if (one.has_people if kind == "people" else one.kind == kind)]
        allowed = [one for one in alike if not (one.is_a_model and self._local_models_only())]
        return [self._provider(one.name, people=kind == "people") for one in allowed]

    async def open_copy(self, doi: str) -> str | None:
        """Only for a user who chose OpenAlex."""

        def address(body: bytes) -> str | None:
            work = json.loads(body)
            best = work.get("best_oa_location") or {}
            return best.get("pdf_url") or (work.get("open_access") or {}).get("oa_url") or best.get("landing_page_url")

        try:
            return await self._connection("openalex").request("GET", f"/works/doi:{quote(doi)}", address)
        except Passing:
            raise
        except ServiceError:  # It does not know the DOI, or is out of order.
            return None

    @property
    def were_used(self) -> bool:
        return bool(self._connections)

    async def close(self) -> None:
        for provider in self._providers.values():
            provider.batcher.abandon()
        for connection in self._connections.values():
            await connection.close()

    def _provider(self, name: str, *, people: bool = False) -> WebProvider:
        service = services()[name]
        if service.is_a_model and self._local_models_only():
            raise WorkbenchError(
                f"{service.title} is a hosted model, and this session has read a collection that is for local models "
                "only. Name another service with within=."
            )
        if (name, people) not in self._providers:
            self._providers[name, people] = WebProvider(service, self._connection(name), self._texts, people=people)
        return self._providers[name, people]

    def _connection(self, name: str) -> "Connection":
        if name not in self._connections:
            self._connections[name] = connect(self._accounts, name, self.choices[name])
        return self._connections[name]


def connect(accounts: Accounts, name: str, choice: Choice, key: str | None = None) -> "Connection":
    from workbench.providers.connection import Connection

    service = services()[name]
    account = accounts.account(service, choice, key)
    return Connection(service, account, accounts.pace(service, account, choice))
