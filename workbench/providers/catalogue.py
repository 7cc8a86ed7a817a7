"""Every search service there is: ours, then those that other packages add."""

import functools
import importlib.metadata
import re

from workbench.providers.service import ENTRY_POINTS, Service
from workbench.providers.services.arxiv import Arxiv
from workbench.providers.services.brave import Brave
from workbench.providers.services.crossref import Crossref
from workbench.providers.services.exa import Exa
from workbench.providers.services.nvd import Nvd
from workbench.providers.services.openai import OpenAI
from workbench.providers.services.openalex import OpenAlex
from workbench.providers.services.osv import Osv
from workbench.providers.services.parallel import Parallel
from workbench.providers.services.perplexity import Perplexity
from workbench.providers.services.pubmed import PubMed
from workbench.providers.services.searxng import SearXNG
from workbench.providers.services.tavily import Tavily
from workbench.providers.services.wikipedia import Wikipedia

# In the order in which they are offered.
_OURS: tuple[type[Service], ...] = (
    Tavily, Perplexity, Exa, Brave, Parallel, OpenAI, SearXNG,
    Wikipedia, OpenAlex, Crossref, Arxiv, PubMed, Nvd, Osv,
)  # fmt: skip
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
