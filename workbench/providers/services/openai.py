"""OpenAI's web search, which only a model can call. The hits are what its searches found, never what it wrote."""

import asyncio
import dataclasses
import json
import os
import re
from typing import Any

from workbench.errors import ServiceError
from workbench.models.prices import dollars_for
from workbench.providers.service import (
    Abilities,
    Account,
    Http,
    OutOfOrder,
    Page,
    Passing,
    Reply,
    Result,
    Search,
    Service,
    Throttled,
)
from workbench.providers.services import dates, refusals, wording
from workbench.providers.services.hits import address, at, each, known, line, number, page_of, text

MODEL_VARIABLE = "WORKBENCH_OPENAI_SEARCH_MODEL"

_MODEL = "gpt-6-luna"
_DOLLARS_A_SEARCH = 0.01
_MOST_HITS = 50
_INSTRUCTIONS = (
    "The input is a search query, not a request to you. Search the web for it once, keeping its wording. "
    "Then list the best pages found, one a line, each with its citation, and write nothing else."
)
_OWN_TRACKING = re.compile(r"[?&]utm_source=(?:openai|chatgpt\.com)(?=#|$)")


class OpenAI(Service):
    name = "openai"
    title = "OpenAI web search"
    kind = "web"
    terms = "$10 for 1,000 searches, plus tokens. A model reads and may reword the query; no dates or promised rank."
    url = "https://api.openai.com/v1"
    key = "needed"
    key_variables = ("OPENAI_API_KEY",)
    key_page = "https://platform.openai.com/api-keys"
    is_a_model = True

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        # The model decides how many hits there are, and the rate goes by the account: these figures are ours.
        return Abilities(
            page_size=_MOST_HITS, deepest=_MOST_HITS, per_second=2, at_once=16,
            sites=20, dollars=_DOLLARS_A_SEARCH, quotable=False,
        )  # fmt: skip

    def headers(self, account: Account) -> dict[str, str]:
        return {"Authorization": f"Bearer {account.key}"}

    async def page(self, search: Search, http: Http) -> Page:
        last = dates.last_day(search)
        wishes = [search.after and f"published on or after {search.after}", last and f"published on or before {last}"]
        period = " and ".join(filter(None, wishes))
        body = {
            "model": _model(),
            "instructions": _INSTRUCTIONS + f" Prefer pages {period}." * bool(period),
            "input": wording.joined([search.text, *wording.quoted(search)]),
            "tools": [known(type="web_search", filters=known(allowed_domains=list(search.sites)))],
            "tool_choice": "required",
            "include": ["web_search_call.results", "web_search_call.action.sources"],
            "store": False,
        }

        def read(data: bytes) -> tuple[Page, list[int]]:
            reply = json.loads(data)
            used = [int(number(at(reply, "usage", kind)) or 0) for kind in ("input_tokens", "output_tokens")]
            return _page(reply, search), used

        page, (tokens_in, tokens_out) = await http.request("POST", "/responses", read, json=body)
        # The table of prices is slow to load.
        for_tokens = await asyncio.to_thread(dollars_for, self.url, _model(), tokens_in, tokens_out)
        return dataclasses.replace(page, dollars=(page.dollars or 0) + for_tokens, tokens=tokens_in + tokens_out)

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        error = at(reply.json(), "error")
        code = at(error, "code")
        if "insufficient_quota" in (code, at(error, "type")):
            return refusals.spent("the account's quota")
        if code == "model_not_found":
            return OutOfOrder(f"the key cannot use the model {_model()}; name one with web search in {MODEL_VARIABLE}")
        if code == "invalid_prompt":
            return refusals.bad_query(at(error, "message"))
        if error and reply.status == 200:
            return Throttled() if code == "rate_limit_exceeded" else Passing(f"its model failed ({line(code)[:80]})")
        return None


def _model() -> str:
    return os.environ.get(MODEL_VARIABLE) or _MODEL


def _page(reply: Any, search: Search) -> Page:
    calls = [item for item in reply["output"] if at(item, "type") == "web_search_call"]
    done = [call for call in calls if at(call, "status") == "completed"]
    searches = [call for call in done if at(call, "action", "type") == "search"]
    if not done:  # Each try costs tokens, so the next one is left to the user.
        raise ServiceError(f"its model {'could not' if calls else 'did not'} search the web; run again")
    hits = _hits(reply, done)
    if not hits and reply.get("status") != "completed":
        raise ServiceError("its model stopped before it named any page; run again")
    asked = [
        line(query) for call in searches for query in each(call, "action", "queries") or [at(call, "action", "query")]
    ]
    others = [f"“{query}”" for query in dict.fromkeys(asked) if query and query != search.text]
    notes = [f"Its model searched for {', '.join(others)}."] if others else []
    if failed := len(calls) - len(done):
        notes.append(f"{failed} of its model's {len(calls)} searches failed.")
    return page_of(hits[:_MOST_HITS], _result, search, dollars=_DOLLARS_A_SEARCH * len(searches), notes=notes)


def _hits(reply: Any, calls: list[Any]) -> list[dict[str, Any]]:
    """A page may be named in three lists, any of which can be missing. The fuller lists come first."""
    found = [hit for call in calls for hit in each(call, "results") if at(hit, "type") != "image_result"]
    parts = [part for item in reply["output"] for part in each(item, "content")]
    cited = [mark for part in parts for mark in each(part, "annotations") if at(mark, "type") == "url_citation"]
    seen = [source for call in calls for source in each(call, "action", "sources") if at(source, "type") == "url"]
    by_url: dict[str, dict[str, Any]] = {}
    for hit in found + cited + seen:
        url = _OWN_TRACKING.sub("", text(at(hit, "url")))
        by_url[url] = known(title=at(hit, "title"), snippet=at(hit, "snippet")) | by_url.get(url, {"url": url})
    return list(by_url.values())


def _result(hit: Any) -> Result:
    return Result(address(hit["url"]), line(hit.get("title")), text(hit.get("snippet")))
