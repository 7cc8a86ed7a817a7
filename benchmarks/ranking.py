"""nDCG@10 on judged sets, through `add` and the SDK in the sandbox, beside bm25s."""

import argparse
import contextlib
import json
import math
import statistics
import tempfile
from pathlib import Path

import bm25s
import judged_sets
import Stemmer

from workbench.app.research import Research
from workbench.app.workbench import Workbench
from workbench.runtime.limits import Limits

METHODS = {
    "words alone": "search(q, semantic=0)",
    "vectors alone": "search(q, semantic=1)",
    "default": "search(q)",
}
RERANKED = "search(q, k=20).rerank(q)"
# With no embedding model at hand, the models' whole share is the cross-encoder's.
CROSS_ENCODER_ALONE = "fetch(json.load(open('hits.json'))[n]).rerank(q, semantic=1)"
PIPELINE = """
import json
for n, q in enumerate(json.load(open("queries.json"))):
    print(json.dumps([s.url for s in {call}]))
"""


def ndcg(rankings: list[list[str]], one: Path) -> float:
    def gain(grades: list[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(grades[:10]))

    judged, scores = judged_sets.grades(one), []
    for query, ranking in zip(judged_sets.queries(one), rankings, strict=True):
        grades = judged.get(query, {})
        ideal = gain(sorted(grades.values(), reverse=True))
        scores.append(gain([grades.get(url.rpartition("#")[2], 0) for url in ranking]) / ideal if ideal else 0)
    return statistics.mean(scores)


def by_bm25s(one: Path) -> list[list[str]]:
    documents, options = judged_sets.corpus(one), {"stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize([f"{d['title']} {d['text']}" for d in documents], **options), show_progress=False)
    asked = bm25s.tokenize(list(judged_sets.queries(one).values()), **options)
    return [[documents[n]["_id"] for n in row] for row in index.retrieve(asked, k=10, show_progress=False).documents]


def by_pipeline(workbench: Workbench, one: Path, call: str, hits: object = None) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        (asked := Path(folder, "queries.json")).write_text(json.dumps(list(judged_sets.queries(one).values())))
        (given := Path(folder, "hits.json")).write_text(json.dumps(hits))
        session = workbench.open_session(None, [one.name], [asked, given])
    run = Research(workbench, session.id).run(PIPELINE.format(call=call))
    assert run.status == "ok", run.error
    assert not [note for step in run.findings.steps for note in step.notes if "words alone" in note]
    return [json.loads(line) for line in run.stdout.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one folder a set, in BEIR's layout")
    parser.add_argument("--embedding", default="default", help="a folder, or a name to download")
    parser.add_argument("--reranker", help="the same; also measures .rerank(), which takes much longer")
    parser.add_argument("--home", type=Path, help="keeps the collections and their vectors for the next run")
    given = parser.parse_args()
    sets = judged_sets.sets_in(given.folder)

    def report(name: str, rankings: list[list[list[str]]]) -> None:
        scores = list(map(ndcg, rankings, sets))
        print(f"{name:48}", *(f"{score:10.4f}" for score in (*scores, statistics.mean(scores))), flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        workbench = Workbench(given.home or Path(scratch), limits=Limits(seconds=600))
        with contextlib.closing(workbench):
            workbench.library.models.choose("embedding", given.embedding)
            workbench.library.models.choose("reranker", given.reranker or "none")
            for one in sets:
                workbench.library.add_paths(one.name, [one / "corpus.jsonl.gz"])
                workbench.library.make_vectors(one.name)
            print(f"{'nDCG@10':48}", *(f"{name:>10}" for name in (*(one.name for one in sets), "mean")))
            report(f"bm25s {bm25s.__version__}", [by_bm25s(one) for one in sets])
            for name, call in METHODS.items():
                report(name, [by_pipeline(workbench, one, call) for one in sets])
            if given.reranker:
                hits = [by_pipeline(workbench, one, RERANKED) for one in sets]
                report("default's best 20, by .rerank()", hits)
                workbench.library.models.choose("embedding", "none")
                alone = [
                    by_pipeline(workbench, one, CROSS_ENCODER_ALONE, some) for one, some in zip(sets, hits, strict=True)
                ]
                report("the same 20, by the cross-encoder alone", alone)


if __name__ == "__main__":
    main()
