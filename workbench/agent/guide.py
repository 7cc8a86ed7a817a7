"""The SDK guide. Its signatures and descriptions come from the SDK itself, so they cannot drift."""

import functools
import inspect
from string import Template
from typing import Any

from sandbox_runner import sdk
from sandbox_runner.sdk.arguments import written_signature
from sandbox_runner.sdk.batches import Records, Sources
from workbench.paths import resource


def _entries(owner: Any, names: str, prefix: str = "") -> str:
    lines = []
    for name in names.split():
        call = getattr(owner, name)
        call = call.__init__ if inspect.isclass(call) else call
        signature = "(text, *, site, …, tags)" if name == "Query" else written_signature(call)
        lines.append(f"{prefix}{name}{signature}: {inspect.getdoc(call)}")
    return "\n".join(lines)


@functools.cache
def guide() -> str:
    return Template(resource("prompts/guide.md").read_text("utf-8")).substitute(
        functions=_entries(sdk, "search Query Queries documents fetch llm show"),
        shared_methods=_entries(Sources, "filter top dedupe", "."),
        source_methods=_entries(Sources, "fetch links rerank prefer passages extract parse", "."),
        record_methods=_entries(Records, "verify", "."),
    )
