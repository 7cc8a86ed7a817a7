"""1,000 word queries in one `search` call over 100,000 passages, beside bare tantivy giving the same hits.

Usage: many_queries.py FOLDER, which holds judged sets in BEIR's layout. Ours is timed from Run to the saved run, in a
new session each round so that no call is stored. The peer has an index of its own, and its queries are built ahead.
"""

import contextlib
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import judged_sets
import tantivy
from tantivy import Occur, Query

from workbench.app.research import Research
from workbench.app.workbench import Workbench
from workbench.evidence.run import unpack
from workbench.library import words
from workbench.library.word_search import SNIPPET_CHARACTERS, TITLE_WEIGHT

PASSAGES, QUERIES, ROUNDS = 100_000, 1000, 5
PIPELINE = 'import json\nshow(search(json.load(open("queries.json")), k=10, semantic=0))'


class Bare:
    def __init__(self, folder: Path, data: Path, texts: list[str]) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("id", stored=True, tokenizer_name="raw")
        builder.add_text_field("title", stored=True, tokenizer_name="stems", index_option="freq")
        builder.add_text_field("body", stored=True, tokenizer_name="stems", index_option="freq")
        builder.add_text_field("exact", tokenizer_name="exact")
        self.schema = builder.build()
        folder.mkdir()
        index = tantivy.Index(self.schema, str(folder))
        index.register_tokenizer("stems", words.analyzer(stemmed=True))
        index.register_tokenizer("exact", words.analyzer(stemmed=False))
        writer = index.writer(num_threads=1)
        for passage in judged_sets.passages(data, PASSAGES):
            both = [passage["title"], passage["text"]]
            writer.add_document(tantivy.Document(id=passage["_id"], title=passage["title"], body=both, exact=both))
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self.searcher = index.searcher()
        self.queries = [self._query(words.wanted(text)) for text in texts]

    def _query(self, wanted: words.Wanted) -> Query:
        options = [Query.term_query(self.schema, "body", stem, "freq") for stem in wanted.stems]
        titles = (Query.term_query(self.schema, "title", stem, "freq") for stem in wanted.stems)
        options += [Query.boost_query(title, TITLE_WEIGHT) for title in titles]
        options += [Query.phrase_query(self.schema, "exact", words.exact_words(run)) for run in wanted.runs]
        return Query.boolean_query([(Occur.Should, option) for option in options])

    def search(self) -> list[list[tuple[str, str, str]]]:
        results = []
        for query in self.queries:
            hits = self.searcher.search(query, 10, count=False).hits
            snippets = tantivy.SnippetGenerator.create(self.searcher, query, self.schema, "body")
            snippets.set_max_num_chars(SNIPPET_CHARACTERS)
            documents = (self.searcher.doc(address) for _, address in hits)
            results.append([(d["id"][0], d["title"][0], snippets.snippet_from_doc(d).fragment()) for d in documents])
        return results


def main(data: Path) -> None:
    sets = judged_sets.sets_in(data)
    judged = [text for one in sets for text in judged_sets.queries(one).values()]
    titles = [document["title"] for one in sets for document in judged_sets.corpus(one)[::10] if document["title"]]
    texts = list(dict.fromkeys(judged + titles))[:QUERIES]
    with tempfile.TemporaryDirectory() as name, contextlib.closing(Workbench(Path(name, "home"))) as workbench:
        scratch = Path(name)
        (scratch / "queries.json").write_text(json.dumps(texts))
        print(workbench.library.add_paths("c", [judged_sets.write_passages(data, PASSAGES, scratch / "c.jsonl")]))
        bare, times = Bare(scratch / "bare", data, texts), []
        for _ in range(ROUNDS):
            research = Research(workbench, workbench.open_session(None, files=[scratch / "queries.json"]).id)
            began = time.perf_counter()
            run = research.run(PIPELINE)
            between = time.perf_counter()
            theirs = bare.search()
            times.append((between - began, time.perf_counter() - between))
            assert (run.status, run.usage.searches) == ("ok", len(texts)), run.error

    found = run.findings
    ours = [{found.sources[n].url.rpartition("#")[2] for n in unpack(query.hits)} for query in found.queries]
    shared = sum(hit[0] in mine for mine, hits in zip(ours, theirs, strict=True) for hit in hits)
    print(f"{len(texts):,} queries; {shared:,} of the peer's {sum(map(len, theirs)):,} hits are ours too")
    mine, peer = map(statistics.median, zip(*times, strict=True))
    print(f"Median of {ROUNDS}: {mine:.2f} s against {peer:.2f} s, {mine / peer:.2f}x")
    print("Each round:", *(f"{a / b:.2f}x" for a, b in times))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
