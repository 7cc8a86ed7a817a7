"""Reads retrieval sets in BEIR's layout, and makes collections of any size from their sentences."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

_PASSAGE_CHARACTERS = 500


def sets_in(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob("*/corpus.jsonl.gz"))


def corpus(one: Path) -> list[dict[str, str]]:
    with gzip.open(one / "corpus.jsonl.gz") as file:
        return [json.loads(line) for line in file]


def queries(one: Path) -> dict[str, str]:
    lines = (one / "queries.jsonl").read_text("utf-8").splitlines()
    return {query["_id"]: query["text"] for query in map(json.loads, lines)}


def grades(one: Path) -> dict[str, dict[str, int]]:
    judged: dict[str, dict[str, int]] = {}
    for query, document, grade in map(str.split, (one / "qrels.tsv").read_text().splitlines()[1:]):
        judged.setdefault(query, {})[document] = max(0, int(grade))
    return judged


def passages(folder: Path, count: int) -> Iterator[dict[str, str]]:
    """Real sentences in new company. Each passage has a number of its own, so the vocabulary keeps growing."""
    documents = [document for one in sets_in(folder) for document in corpus(one) if document["title"]]
    sentences = [sentence for d in documents for sentence in re.split(r"(?<=\.) ", d["text"]) if sentence]
    chance = random.Random(1)
    for number in range(count):
        text = f"Record {number}."
        while len(text) < _PASSAGE_CHARACTERS:
            text += " " + chance.choice(sentences)
        yield {"_id": str(number), "title": chance.choice(documents)["title"], "text": text}


def write_passages(folder: Path, count: int, path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(passage) + "\n" for passage in passages(folder, count))
    return path
