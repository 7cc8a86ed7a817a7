"""A collection in OpenSearch: filled in bulk, and searched in batches. A text is stored here once a run has seen it."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from msgspec.structs import replace

from workbench.errors import ServiceError, WrongCall
from workbench.evidence.run import Source
from workbench.library import words
from workbench.library.opensearch import layout, queries
from workbench.library.opensearch.client import PAUSES, Client, cause_of, lines
from workbench.library.opensearch.rescoring import CANDIDATES, rescored, with_snippet
from workbench.library.progress import OnProgress
from workbench.library.shelf import Found, semantic_share
from workbench.store.collections import Cluster, Collection, Document, opening_of
from workbench.store.database import in_chunks
from workbench.store.store import Store

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms
    from workbench.library.vectors import Vectors

Hit = dict[str, Any]

_PAGE = 500
_DOCUMENTS_A_BULK = 1000


def _cluster(collection: Collection) -> Cluster:
    assert collection.cluster
    return collection.cluster


def _trouble(reply: dict[str, Any]) -> str:
    """An answer from only some shards would look like a whole one with fewer hits."""
    if "error" in reply:
        return cause_of(reply["error"])
    shards = reply.get("_shards", {})
    return (
        "not all shards answered" if reply.get("timed_out") or shards.get("successful") != shards.get("total") else ""
    )


class OpenSearchShelf:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._client: Client | None = None

    def _call(self, collection: Collection, method: str, path: str, body: object = None) -> Any:
        if self._client is None or self._client.nodes != _cluster(collection).nodes:
            self._client = Client(_cluster(collection).nodes)
        return self._client.call(method, path.format(index=_cluster(collection).index), body)

    def put(self, collection: Collection, documents: Sequence[Document], gone: Sequence[str]) -> int:
        if _cluster(collection).fields:
            raise WrongCall(f"'{collection.name}' is an index that others fill, so it is only read. Add to another.")
        actions: list[list[object]] = [[{"delete": {"_id": layout.key_of(url)}}] for url in gone]
        actions += [[{"index": {"_id": layout.key_of(d.url)}}, layout.as_stored(d)] for d in documents]
        self._call(collection, "GET", "{index}/_mapping")  # A bulk request would make a lost index anew, unmapped.
        for waiting in in_chunks(actions, _DOCUMENTS_A_BULK):
            for pause in (0, *PAUSES):
                time.sleep(pause)
                reply = self._call(collection, "POST", "{index}/_bulk", lines(part for one in waiting for part in one))
                outcomes = [next(iter(item.values())) for item in reply["items"]]
                failed = [(one, outcome) for one, outcome in zip(waiting, outcomes, strict=True) if "error" in outcome]
                waiting = [one for one, _ in failed]
                if not any(outcome["status"] == 429 or outcome["status"] >= 500 for _, outcome in failed):
                    break
            if failed:
                raise ServiceError(
                    f"OpenSearch did not take {len(failed):,} of the documents ({cause_of(failed[0][1]['error'])}). "
                    "Mend that, and add them again."
                )
        return len(documents)

    def urls_from(self, collection: Collection, origin: str) -> set[str]:
        self._call(collection, "POST", "{index}/_refresh")
        pages = self._scroll(collection, {"term": {"origin": layout.key_of(origin)}}, ["url"])
        return {hit["_source"]["url"] for page in pages for hit in page}

    def index_words(self, collection: Collection, on_progress: OnProgress) -> None:
        """Others may have changed the index too, so this always makes a new revision."""
        if not _cluster(collection).fields:
            self._call(collection, "POST", "{index}/_refresh")
        documents = self._call(collection, "GET", "{index}/_count")["count"]
        self._store.collections.place(collection, replace(_cluster(collection), documents=documents))

    def has_vectors(self, collection: Collection, vectors: "Vectors") -> bool:
        return True  # A candidate's are made when it is first seen.

    def make_vectors(self, collection: Collection, vectors: "Vectors", on_progress: OnProgress) -> None:
        """Nothing is made ahead: the index may be far larger than this machine could embed."""

    def sources(self, collection: Collection, urls: Sequence[str] | None) -> list[Source]:
        fields = _cluster(collection).fields
        filters: list[queries.Clause] = [{"match_all": {}}]
        if urls is not None:
            filters = [self._by_urls(collection, some) for some in in_chunks(urls, 200)]
        pages = (page for one in filters for page in self._scroll(collection, one, layout.wanted_fields(fields)))
        found = {source.url: source for page in pages for source in self._as_sources(collection, page)}
        return [found[url] for url in sorted(found.keys() if urls is None else found.keys() & urls)]

    def _by_urls(self, collection: Collection, urls: Sequence[str]) -> queries.Clause:
        if not (fields := _cluster(collection).fields):
            return {"ids": {"values": [layout.key_of(url) for url in urls]}}
        start = layout.own_address(collection)
        ids = {"ids": {"values": [unquote(url.removeprefix(start)) for url in urls if url.startswith(start)]}}
        return {"bool": {"should": [ids, *({"match_phrase": {fields["url"]: url}} for url in urls if "url" in fields)]}}

    def search(
        self,
        collection: Collection,
        asked: Sequence["QueryTerms"],
        vectors: "Vectors | None",
        check: Callable[[], None],
    ) -> list[Found | ServiceError]:
        fields = _cluster(collection).fields
        shares = [semantic_share(terms, words.wanted(terms.text)) if vectors else 0 for terms in asked]
        depths = [t.k and max(t.k, CANDIDATES) if share else t.k for t, share in zip(asked, shares, strict=True)]
        bodies = [
            {"query": queries.query_for(terms, fields), "size": _PAGE if depth is None else min(depth, _PAGE)}
            | {"_source": layout.wanted_fields(fields), "track_total_hits": True}
            | ({} if fields else {"sort": ["_score", "key"]})  # Replicas order equal scores differently.
            for terms, depth in zip(asked, depths, strict=True)
        ]
        replies = self._search_all(collection, bodies)
        # One transaction for the whole batch. Each query then finds its texts stored.
        self._as_sources(collection, [hit for reply in replies if not _trouble(reply) for hit in reply["hits"]["hits"]])
        outcomes: list[Found | ServiceError] = []
        for terms, share, depth, reply in zip(asked, shares, depths, replies, strict=True):
            check()
            if trouble := _trouble(reply):
                outcomes.append(ServiceError(f"OpenSearch: {trouble}", total=reply.get("status") == 404))
                continue
            hits, total = self._enough(collection, terms, depth, reply["hits"], check)
            sources = list({source.url: source for source in self._as_sources(collection, hits)[::-1]}.values())
            sources.sort(key=lambda source: (-(source.score or 0), source.url))
            if vectors and share and sources:
                sources = rescored(sources, terms, share, vectors, self._store.texts, check)
            else:
                pages = self._store.texts.pages([source.text for source in sources])
                sources = [with_snippet(source, page, terms) for source, page in zip(sources, pages, strict=True)]
            outcomes.append(Found(sources, total))
        return outcomes

    def _search_all(self, collection: Collection, bodies: Sequence[queries.Clause]) -> list[dict[str, Any]]:
        replies: dict[int, dict[str, Any]] = {}
        waiting = list(range(len(bodies)))
        for pause in (0, *PAUSES):
            time.sleep(pause)
            batch = lines(part for number in waiting for part in ({}, bodies[number]))
            replies.update(
                zip(waiting, self._call(collection, "POST", "{index}/_msearch", batch)["responses"], strict=True)
            )
            waiting = [n for n in waiting if _trouble(replies[n]) and replies[n].get("status") not in (400, 403, 404)]
            if not waiting:
                break
        return [replies[number] for number in range(len(bodies))]

    def _enough(
        self, collection: Collection, terms: "QueryTerms", depth: int | None, first: Any, check: Callable[[], None]
    ) -> tuple[list[Hit], int | None]:
        """The first page's hits, or those of as many pages as it takes, and how many there are in all."""
        fields, total = _cluster(collection).fields, first["total"]["value"]
        checked = queries.needs_checking(terms, fields)

        def passing(page: list[Hit]) -> list[Hit]:
            return [hit for hit in page if not checked or queries.passes(terms, layout.as_document(collection, hit))]

        hits, seen = passing(first["hits"]), len(first["hits"])
        if seen < total and len(hits) != depth:
            hits, seen = [], 0
            for page in self._scroll(collection, queries.query_for(terms, fields), layout.wanted_fields(fields)):
                check()
                hits, seen = hits + passing(page), seen + len(page)
                if depth is not None and len(hits) >= depth:
                    break
        return hits[:depth], total if not checked else len(hits) if seen >= total else None

    def _scroll(self, collection: Collection, query: queries.Clause, fields: list[str]) -> Iterator[list[Hit]]:
        body = {"query": query, "size": _PAGE, "_source": fields}
        reply = self._call(collection, "POST", "{index}/_search?scroll=2m", body)
        cursor = {"scroll_id": reply.get("_scroll_id")}
        try:
            while not (trouble := _trouble(reply)):
                yield reply["hits"]["hits"]
                if len(reply["hits"]["hits"]) < _PAGE:
                    return
                reply = self._call(collection, "POST", "_search/scroll", cursor | {"scroll": "2m"})
            raise ServiceError(f"OpenSearch: {trouble}. Try again.")
        finally:
            with contextlib.suppress(ServiceError):  # It runs out by itself.
                self._call(collection, "DELETE", "_search/scroll", cursor)

    def _as_sources(self, collection: Collection, hits: Sequence[Hit]) -> list[Source]:
        documents = [layout.as_document(collection, hit) for hit in hits]
        hashes = self._store.texts.put([document.text for document in documents])
        return [
            Source(
                d.url, d.title, text, opening_of(d.text), date=d.date, score=round(hit.get("_score") or 0, 4),
                meta=d.meta, private=not collection.public, retrieved_at=time.time(),
            )
            for d, text, hit in zip(documents, hashes, hits, strict=True)
        ]  # fmt: skip
