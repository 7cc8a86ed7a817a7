"""The search services that the user chose, with their addresses and keys."""

import os
import threading
from typing import Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from workbench.errors import WrongCall
from workbench.evidence.twins import host_of
from workbench.models.endpoint import OPENAI_URL, save_key, saved_key
from workbench.providers.catalogue import services
from workbench.providers.pacing import Pace
from workbench.providers.service import Account, Service
from workbench.store.store import Store

When = Literal["always", "named", "fallback"]

VARIABLE = "WORKBENCH_PROVIDERS"

_HEADROOM = 0.98  # Requests that leave evenly do not arrive evenly.


class Choice(Struct, frozen=True):
    when: When = "always"
    url: str = ""
    per_second: float | None = None  # For a plan with other limits than the usual.


def service_named(name: str) -> Service:
    if name.lower() not in services():
        raise WrongCall(f"There is no search service '{name}'. Use one of: {', '.join(services())}.")
    return services()[name.lower()]


def url_variable(service: Service) -> str:
    return f"WORKBENCH_{service.name.upper().replace('-', '_')}_URL"


def usual_when(service: Service) -> When:
    return "always" if service.kind == "web" else "named"


class Accounts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys: dict[str, str] = {}  # From the keyring, or given where there is none.
        self._paces: dict[tuple[object, ...], Pace] = {}
        self._lock = threading.Lock()

    def saved(self) -> dict[str, Choice]:
        return msgspec.convert(self._store.settings().get("services", {}), dict[str, Choice])

    def chosen(self) -> dict[str, Choice]:
        """A key in the environment is not a choice: nothing is contacted until a service is named."""
        saved = self.saved()
        if VARIABLE not in os.environ:
            return {name: choice for name, choice in saved.items() if name in services()}
        named = [service_named(name.strip()) for name in os.environ[VARIABLE].split(",") if name.strip()]
        return {one.name: saved.get(one.name) or Choice(usual_when(one)) for one in named}

    def searched_by_default(self) -> list[str]:
        """Those set to "always". Where there are none, those that wait to be named stand in."""
        chosen = self.chosen()
        always, named = ([name for name in chosen if chosen[name].when == when] for when in ("always", "named"))
        return always or named

    @property
    def contact(self) -> str:
        return self._store.settings().get("contact", "")

    def set_contact(self, address: str) -> None:
        if address and not ("@" in address and address.isascii() and address.isprintable() and " " not in address):
            raise WrongCall(f"'{address}' is not a mail address. Correct it, or leave it empty.")
        self._store.save_settings({"contact": address})

    def choose(self, name: str, choice: Choice | None, key: str | None = None) -> bool:
        """None gives the service up, and an empty key forgets the saved one. Returns False if no keyring took a key."""
        service, saved = service_named(name), self.saved()
        if choice is None:
            choice = saved.pop(service.name, Choice())
        else:
            self.account(service, choice)
            saved[service.name] = choice
        self._store.save_settings({"services": msgspec.to_builtins(saved)})
        if key is None:
            return True
        self._keys[label := self._label(service, choice)] = key
        return save_key(label, key) or not key

    def account(self, service: Service, choice: Choice, key: str | None = None) -> Account:
        url = self._url(service, choice)
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        except ValueError:
            usable = False
        if not usable:
            raise WrongCall(
                f"{service.title} needs an address such as https://search.example.org, with no login in it. Give it in "
                f"Library > Search Services, or with `workbench providers use {service.name} --url URL`."
            )
        if choice.per_second is not None and not 0 < choice.per_second <= 10_000:
            raise WrongCall(f"{service.title} needs a rate above 0 and up to 10,000 requests a second.")
        from_environment = os.environ.get(self.key_variable(service, choice), "")
        return Account(url, (key or self.saved_key(service, choice) or from_environment).strip(), self.contact)

    def key_variable(self, service: Service, choice: Choice) -> str:
        """The one that is set. The chat endpoint's key is for that endpoint alone, which may be another vendor's."""
        chat = os.environ.get("OPENAI_BASE_URL") or self._store.settings().get("endpoint") or OPENAI_URL
        is_the_chats_host = host_of(chat.strip()) == host_of(self._url(service, choice))
        usable = (name for name in service.key_variables if name != "OPENAI_API_KEY" or is_the_chats_host)
        return next(filter(os.environ.get, usable), "")

    def saved_key(self, service: Service, choice: Choice) -> str:
        if service.key == "none":
            return ""
        if (label := self._label(service, choice)) not in self._keys:
            self._keys[label] = saved_key(label)
        return self._keys[label]

    def pace(self, service: Service, account: Account, choice: Choice) -> Pace:
        """One for all the runs of this process, since a service counts them together."""
        can = service.abilities(account)
        rate = choice.per_second or can.per_second
        at_once = max(can.at_once, round(can.at_once * rate / can.per_second))
        with self._lock:
            return self._paces.setdefault((service.name, account, rate), Pace(rate * _HEADROOM, at_once))

    def _url(self, service: Service, choice: Choice) -> str:
        return (os.environ.get(url_variable(service)) or choice.url or service.url).strip().rstrip("/")

    def _label(self, service: Service, choice: Choice) -> str:
        """With the address in it, changing that never sends a saved key elsewhere."""
        return f"{service.name} at {self._url(service, choice)}"
