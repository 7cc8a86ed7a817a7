"""The names that a pipeline finds predefined. Their signatures and docstrings are the guide."""

import sys
from typing import Any

from sandbox_runner.sdk.batches import Records, Sources
from sandbox_runner.sdk.calls import documents, fetch, llm, search, show
from sandbox_runner.sdk.items import Record, Source
from sandbox_runner.sdk.queries import Queries, Query

PREDEFINED: dict[str, Any] = {
    "search": search,
    "documents": documents,
    "fetch": fetch,
    "llm": llm,
    "show": show,
    "Query": Query,
    "Queries": Queries,
    "Source": Source,
    "Sources": Sources,
    "Record": Record,
    "Records": Records,
    "exit": sys.exit,
}
