"""Every search service there is: ours, then those that other packages add."""

import functools
import importlib.metadata
import re

from workbench.providers.service import ENTRY_POINTS, Service
from workbench.providers.services.brave import Brave
from workbench.providers.services.tavily import Tavily

# In the order in which they are offered.
_OURS: tuple[type[Service], ...] = (Tavily, Brave)
_NAME = re.compile(r"[a-z0-9][a-z0-9-]*")
_RESERVED = ("people",)  # `within="people"` means every service that has people search.
_KINDS = ("web", "reference", "scholarly", "security")


def services() -> dict[str, Service]:
    return _load()[0]


def broken_plugins() -> dict[str, str]:
    """Why each was left out, by the name of its entry point."""
    return _load()[1]


@functools.cache
def _load() -> tuple[dict[str, Service], dict[str, str]]:
    found = {kind.name: kind() for kind in _OURS}
    broken = {}
    for entry in sorted(importlib.metadata.entry_points(group=ENTRY_POINTS), key=lambda one: (one.name, one.value)):
        try:
            kind = entry.load()
            service = kind() if isinstance(kind, type) and issubclass(kind, Service) else None
        except (Exception, SystemExit) as error:  # Another package's fault must not keep the app from starting.
            fault = f"it failed to load ({type(error).__name__}: {error})"
        else:
            fault = _fault(service, found) if service else f"{entry.value} is not a subclass of Service"
            if service and not fault:
                found[service.name] = service
                continue
        broken[entry.name] = f"{fault}; update or uninstall {entry.dist.name if entry.dist else 'its package'}"
    return found, broken


def _fault(service: Service, found: dict[str, Service]) -> str:
    for needed in ("name", "title", "kind", "terms", "url"):
        if not isinstance(getattr(service, needed, None), str):
            return f"it declares no {needed}"
    if not _NAME.fullmatch(service.name):
        return f"its name {service.name!r} is not made of small letters, digits and hyphens"
    if service.name in found or service.name in _RESERVED:
        return f"its name {service.name!r} is taken"
    if service.kind not in _KINDS:
        return f"its kind {service.kind!r} is none of {', '.join(_KINDS)}"
    return ""
