"""Which model the user chose, where it is, and its key."""

import ipaddress
import os
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

OPENAI_URL = "https://api.openai.com/v1"
_KEYRING_SERVICE = "search-workbench"


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    model: str
    key: str | None = field(default=None, repr=False)  # None: look it up when it is needed.

    @property
    def address(self) -> str:
        """The URL without any user name, password or query, for messages."""
        scheme, _, rest = self.url.partition("://")
        return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}" if rest else self.url

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def offline() -> bool:
    return os.environ.get("WORKBENCH_OFFLINE", "") not in ("", "0")


def _system_keyring() -> Any:
    import keyring

    backend = keyring.get_keyring()
    # Backends below 1 are the one that only fails and those that keep plain text.
    return backend if backend.priority >= 1 else None


def has_keyring() -> bool:
    return _system_keyring() is not None


def saved_key(url: str) -> str:
    """Keys are filed by endpoint, so that changing the endpoint never sends one service another's key."""
    try:
        backend = _system_keyring()
        return (backend and backend.get_password(_KEYRING_SERVICE, url)) or ""
    except Exception:  # A locked or absent keyring fails in its backend's own ways.
        return ""


def find_key(url: str) -> str:
    return saved_key(url) or os.environ.get("OPENAI_API_KEY", "").strip()


def save_key(url: str, key: str) -> bool:
    """An empty key removes the saved one. Returns whether a keyring took the change."""
    try:
        if (backend := _system_keyring()) is None:
            return False
        if key:
            backend.set_password(_KEYRING_SERVICE, url, key)
        elif backend.get_password(_KEYRING_SERVICE, url):
            backend.delete_password(_KEYRING_SERVICE, url)
    except Exception:
        return False
    return True
