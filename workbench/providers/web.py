"""A search service as a provider, for one run. It makes up what the service cannot do, so a query means the same."""

import asyncio
import dataclasses
import datetime
import json
import re
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from workbench.errors import ServiceError
from workbench.evidence.run import Source, counted
from workbench.evidence.twins import host_of, on_site
from workbench.library.words import has_phrase
from workbench.providers.batching import Batcher
from workbench.providers.provider import MUST_READ, Hits
from workbench.providers.service import Http, Page, Result, Search, Service
from workbench.store.texts import Texts

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms

_SNIPPET_CHARACTERS = 500
_SPARE_HITS = 3  # Times as many as were asked for, where some will be dropped.
_CHECKED_AT_ONCE = 20  # Making up for dropped hits in smaller pages would take many paid requests.


class WebProvider:
    def __init__(self, service: Service, http: Http, texts: Texts, *, people: bool = False) -> None:
        self.name, self.service = service.name, service
        self.kind = "people" if people else service.kind
        self._http, self._texts, self._people = http, texts, people
        self._can = can = service.abilities(http.account, people=people)
        # More than may be under way, because some wait to be tried again. A model's cost is known only afterwards.
        self.at_once = can.at_once * can.batch * (1 if service.is_a_model else 3)
        self.batcher: Batcher[Search, Page] = Batcher(self._pages, can.batch, can.at_once)

    def cost(self) -> dict[str, float]:
        money = {"dollars": self._can.dollars} if self._can.dollars or self.service.is_a_model else {}
        return {"searches": 1} | money | ({"tokens": 0} if self.service.is_a_model else {})

    def parts(self, terms: "QueryTerms") -> list["QueryTerms"]:
        hosts = list(dict.fromkeys(map(_host, terms.sites)))
        if not self._can.sites or len(hosts) <= self._can.sites:
            return [terms]
        groups = (hosts[start : start + self._can.sites] for start in range(0, len(hosts), self._can.sites))
        return [dataclasses.replace(terms, sites=[s for s in terms.sites if _host(s) in group]) for group in groups]

    def key(self, terms: "QueryTerms", cursor: Any) -> tuple[object, ...]:
        s = self._search(terms, cursor)
        return (
            self.name,
            self._http.account.url,
            s.text,
            s.size,
            s.sites,
            s.phrases,
            s.after,
            s.before,
            s.raw,
            s.people,
            cursor,
        )

    def shortfalls(self, terms: "QueryTerms") -> list[str]:
        can, title, said = self._can, self.service.title, []
        if can.deepest is not None and (terms.k is None or terms.k > can.deepest):
            asked = "all of them" if terms.k is None else f"k={terms.k}"
            said.append(f"{title} gives at most {can.deepest:,} hits a query, not {asked}. Use more, narrower queries.")
        if terms.semantic is not None:
            said.append(f"{title} ranks in its own way, so `semantic` had no effect there.")
        if terms.raw and not can.syntax:
            said.append(f"{title} has no query language, so a raw query was taken as plain words.")
        made_up = {"site": terms.sites and not can.sites, "phrase": terms.phrases and not can.phrase}
        made_up["date"] = self._dates_are_ours(terms)
        if names := [name for name, ours in made_up.items() if ours]:
            said.append(
                f"{title} cannot be relied on to filter by {' or '.join(names)}, so its hits were checked here."
            )
        return said

    async def search(self, terms: "QueryTerms", cursor: Any) -> Hits:
        search, title = self._search(terms, cursor), self.service.title
        try:
            shared = self._can.batch > 1 and self.service.can_share(search)
            page = await (self.batcher.ask(search) if shared else self.service.page(search, self._http))
            # Whatever a service or its plug-in gave, only plain, encodable values go on.
            results = [_cleaned(result) for result in page.results if re.match(r"(?i)https?://[^/]", result.url)]
        except ServiceError as error:
            raise ServiceError(f"{title}: {error}", lasting=error.lasting, total=error.total) from None
        except Exception as error:
            raise ServiceError(f"{title}: its reply could not be read ({type(error).__name__})") from error
        notes = [f"{title}: {note}" if title not in note else note for note in page.notes]
        if unaddressed := len(page.results) - len(results):
            notes.append(f"{title} gave {counted(unaddressed, 'hit')} with no web address.")
        hashes = await asyncio.to_thread(self._texts.put, [result.text or result.snippet for result in results])
        sources = [self._source(result, text) for result, text in zip(results, hashes, strict=True)]
        dollars = self._can.dollars if page.dollars is None else page.dollars
        return Hits(sources, page.total, page.next, notes, dollars, page.tokens)

    def breach(self, terms: "QueryTerms", hit: Source, text: str, *, whole: bool) -> str | None:
        if terms.sites and not any(on_site(hit.url, site) for site in terms.sites):
            return f"not on {', '.join(terms.sites[:3])}{' or the other sites' * (len(terms.sites) > 3)}"
        if hit.date and terms.after and hit.date < terms.after:
            return f"dated before {terms.after}"
        if hit.date and terms.before and hit.date >= terms.before:
            return f"not dated before {terms.before}"
        if not hit.date and self._dates_are_ours(terms):
            return "has no date, and the query asks for one" if whole else MUST_READ
        for phrase in () if self._can.phrase else terms.phrases:
            if not has_phrase(hit.title if hit.summary else f"{hit.title}\n{text}", phrase):
                return f"lacks the phrase “{phrase[:80]}”" if whole else MUST_READ
        return None

    def _dates_are_ours(self, terms: "QueryTerms") -> bool:
        return bool((terms.after and not self._can.after) or (terms.before and not self._can.before))

    def _search(self, terms: "QueryTerms", cursor: Any) -> Search:
        can = self._can
        sites = tuple(dict.fromkeys(map(_host, terms.sites))) if can.sites else ()
        some_will_go = list(sites) != terms.sites or (terms.phrases and not can.phrase) or self._dates_are_ours(terms)
        size = can.page_size if terms.k is None else min(can.page_size, terms.k * (_SPARE_HITS if some_will_go else 1))
        if (terms.sites or terms.phrases or terms.after or terms.before) and can.deepest != can.page_size:
            size = max(size, min(can.page_size, _CHECKED_AT_ONCE))
        raw = terms.raw and can.syntax
        return Search(
            terms.text, size, sites, tuple(terms.phrases), terms.after, terms.before, raw, self._people, cursor
        )

    async def _pages(self, searches: list[Search], _: Callable[[], bool]) -> Sequence[Page | Exception]:
        return await self.service.pages(searches, self._http)

    def _source(self, result: Result, text: str) -> Source:
        return Source(
            result.url,
            " ".join(result.title.split())[:500] or host_of(result.url),
            text,
            " ".join((result.snippet or result.text or "").split())[:_SNIPPET_CHARACTERS],
            snippet_only=not result.text,
            summary=not result.text and not self._can.quotable,
            date=result.date,
            meta=result.meta,
            retrieved_at=time.time(),
        )


def _host(site: str) -> str:
    return site.partition("/")[0]


def _cleaned(result: Result) -> Result:
    written = json.dumps(dataclasses.asdict(result), ensure_ascii=False, allow_nan=False, default=str)
    values = json.loads(written.encode("utf-8", "replace"))
    try:
        values["date"] = datetime.date.fromisoformat(values["date"]).isoformat()
    except (TypeError, ValueError):
        values["date"] = None
    return Result(**values)
