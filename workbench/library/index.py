"""One collection's word index: BM25 over whole documents, with phrase, site and date filters."""

import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import tantivy
from msgspec import json
from msgspec.structs import replace
from tantivy import Occur, Query

from workbench.errors import WorkbenchError
from workbench.evidence.run import Source
from workbench.evidence.twins import host_of
from workbench.library import words

if TYPE_CHECKING:
    from sandbox_runner.messages import QueryTerms

FORMAT = 1  # Names the index's folder. Raise it when the schema or the analyzers change: the index is then remade.

_TITLE_BOOST = 1.5
_SNIPPET_CHARACTERS = 240
_WRITER_BYTES = 64 * 2**20
_WRITER_WAIT_SECONDS = 60


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("url", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("place", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("title", tokenizer_name="stems", index_option="freq")
    builder.add_text_field("body", stored=True, tokenizer_name="stems", index_option="freq")
    builder.add_text_field("exact", tokenizer_name="exact")
    builder.add_integer_field("day", indexed=True, fast=True)
    builder.add_bytes_field("source", stored=True)
    return builder.build()


def _day(iso: str) -> int:
    return int(iso.replace("-", ""))


def _places(url: str) -> list[str]:
    """The address under each name that `site` could give it: a.b.org/x, b.org/x and org/x."""
    labels, path = host_of(url).split("."), url.partition("://")[2].partition("/")[2]
    return [f"{'.'.join(labels[start:])}{rest}" for start in range(len(labels)) for rest in ("", f"/{path}"[:500])]


class WordIndex:
    def __init__(self, folder: Path) -> None:
        self._stamp = folder / "revision"
        self._schema = _schema()
        try:
            self._open(folder)
        except ValueError:
            shutil.rmtree(folder)  # It is damaged, and holds nothing that the store lacks.
            self._open(folder)

    def _open(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if not tantivy.Index.exists(str(folder)):
            self._stamp.unlink(missing_ok=True)
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.register_tokenizer("stems", words.analyzer(stemmed=True))
        self._index.register_tokenizer("exact", words.analyzer(stemmed=False))
        self._index.config_reader("manual")

    @property
    def revision(self) -> int:
        try:
            return int(self._stamp.read_text())
        except (OSError, ValueError):
            return 0

    def reload(self) -> None:
        self._index.reload()

    def update(self, changed: Iterable[tuple[Source, str]], revision: int) -> None:
        writer = self._writer()
        try:
            for source, text in changed:
                writer.delete_documents_by_term("url", source.url)
                document = tantivy.Document(url=source.url, title=source.title, body=text, place=_places(source.url))
                document.add_text("exact", source.title)
                document.add_text("exact", text)
                document.add_bytes("source", json.encode(source))
                if source.date:
                    document.add_integer("day", _day(source.date))
                writer.add_document(document)
            writer.commit()
            self._stamp.write_text(str(revision))
        finally:
            writer.wait_merging_threads()

    def _writer(self) -> tantivy.IndexWriter:
        deadline = time.monotonic() + _WRITER_WAIT_SECONDS
        while True:
            try:
                # One thread keeps the documents in order, and so the order of hits with equal scores.
                return self._index.writer(_WRITER_BYTES, 1)
            except ValueError as error:
                if "lock" not in str(error).lower() or time.monotonic() > deadline:
                    raise WorkbenchError(
                        f"The search index cannot be written ({error}). If another workbench is indexing, wait for it."
                    ) from error
                time.sleep(0.1)

    def search(self, terms: "QueryTerms") -> tuple[list[Source], int]:
        """The best hits, and how many documents matched."""
        searcher = self._index.searcher()
        limit = min(searcher.num_docs, searcher.num_docs if terms.k is None else terms.k)
        wanted = self._words(terms.text)
        filters = self._filters(terms)
        if not limit or (wanted is None and not filters):
            return [], 0
        query = Query.boolean_query([(Occur.Must, part) for part in (*([wanted] if wanted else ()), *filters)])
        result = searcher.search(query, limit)
        snippets = tantivy.SnippetGenerator.create(
            searcher, self._any_stem(" ".join([terms.text, *terms.phrases]), "body"), self._schema, "body"
        )
        snippets.set_max_num_chars(_SNIPPET_CHARACTERS)
        hits = []
        for score, address in result.hits:
            document = searcher.doc(address)
            source = json.decode(document["source"][0], type=Source)
            snippet = " ".join(snippets.snippet_from_doc(document).fragment().split()) or source.snippet
            hits.append(replace(source, score=round(score, 4), snippet=snippet))
        return hits, result.count  # type: ignore[attr-defined]

    def _any_stem(self, text: str, field: str) -> Query:
        terms = (Query.term_query(self._schema, field, stem, "freq") for stem in words.key_stems(text))
        return Query.boolean_query([(Occur.Should, term) for term in terms])

    def _phrase(self, text: str) -> Query:
        phrase = words.exact_words(text)
        if len(phrase) > 1:
            return Query.phrase_query(self._schema, "exact", list(phrase))
        return Query.term_query(self._schema, "exact", phrase[0]) if phrase else Query.empty_query()

    def _words(self, text: str) -> Query | None:
        """Any of the words. No text is syntax, but an identifier such as CVE-2024-3094 has to match whole."""
        if text.strip() in ("", "*"):
            return Query.all_query() if text.strip() else None
        identifiers, rest = words.set_apart_identifiers(text)
        options = [self._phrase(identifier) for identifier in identifiers]
        if not options or not all(map(words.is_filler, words.exact_words(rest))):
            options += [self._any_stem(rest, "body"), Query.boost_query(self._any_stem(rest, "title"), _TITLE_BOOST)]
        return Query.boolean_query([(Occur.Should, option) for option in options])

    def _filters(self, terms: "QueryTerms") -> list[Query]:
        filters = []
        if terms.sites:
            filters.append(Query.boolean_query([(Occur.Should, self._site(site)) for site in terms.sites]))
        if terms.after or terms.before:
            low, high = _day(terms.after or "0"), _day(terms.before or "99999999")
            filters.append(Query.range_query(self._schema, "day", tantivy.FieldType.Integer, low, high, True, False))
        unscored = [Query.const_score_query(one, 0) for one in filters]
        return unscored + [self._phrase(phrase) for phrase in terms.phrases]

    def _site(self, site: str) -> Query:
        if "/" not in site:
            return Query.term_query(self._schema, "place", site, "basic")
        literal = "".join(rf"\x{{{ord(character):x}}}" for character in site[:200])
        return Query.regex_query(self._schema, "place", f"{literal}.*")
