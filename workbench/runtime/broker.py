"""The pipeline's only way out: each message from the child goes to its operation."""

from collections.abc import Callable
from typing import Any

from sandbox_runner import messages
from workbench.errors import WorkbenchError
from workbench.runtime.context import Context
from workbench.runtime.limits import BudgetSpent, LimitReached
from workbench.runtime.operations import (
    asking,
    extracting,
    fetching,
    following,
    linking,
    merging,
    ranking,
    recording,
    searching,
)
from workbench.runtime.sandbox import BadMessage, Sandbox

_NOTICES: dict[type, Callable[[Context, Any], None]] = {
    messages.Opened: following.opened,
    messages.Wrapped: following.wrapped,
    messages.Added: following.added,
    messages.Selected: following.selected,
    messages.QueriesFiltered: following.queries_filtered,
    messages.Shown: following.shown,
}
_REQUESTS: dict[type, Callable[[Context, Any], object]] = {
    messages.Search: searching.search,
    messages.Documents: searching.documents,
    messages.Fetch: fetching.fetch_sources,
    messages.FetchUrls: fetching.fetch_urls,
    messages.Links: linking.links,
    messages.Dedupe: merging.dedupe,
    messages.Rerank: ranking.rerank,
    messages.Passages: ranking.passages,
    messages.Extract: extracting.extract,
    messages.Parse: recording.parse,
    messages.Verify: recording.verify,
    messages.ReadEvidence: following.read_evidence,
    messages.Llm: asking.llm,
}


def serve(context: Context, sandbox: Sandbox, message: object) -> None:
    if isinstance(message, messages.ReadTexts):
        texts = following.read_texts(context, message)
        sandbox.send({"value": [len(text) for text in texts]}, b"".join(texts))
    elif notice := _NOTICES.get(type(message)):
        notice(context, message)
    elif request := _REQUESTS.get(type(message)):
        try:
            reply = {"value": request(context, message)}
        except LimitReached:
            raise
        except WorkbenchError as error:
            reply = {"error": str(error)}
        if context.calls.limit_reached:  # Only now, when the step has recorded what it did get.
            raise BudgetSpent(context.calls.limit_reached)
        sandbox.send(reply)
    else:
        raise BadMessage("a message out of turn")
