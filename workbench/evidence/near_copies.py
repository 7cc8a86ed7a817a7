"""Finds near-identical texts, and tells them from texts that were only written from one template."""

import hashlib
import heapq
import re
import weakref
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from workbench.evidence.page import Page
from workbench.evidence.run import Source
from workbench.evidence.same_work import Link, ReadPages
from workbench.evidence.title_words import given_title, identifiers_in, telling_words, words_of

_RUN = 5  # Words.
_SKETCH_SIZE = 8
_NEAR_IDENTICAL = 0.9
# More variants of a text than this come from a template. The limit also keeps the work linear.
_MOST_VARIANTS = 16
_MOST_REWORDINGS = 3
_SHORTEST_TEXT = 20  # Words. Shorter ones, such as "Access denied", need the same title too.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:\.\d\w*)*")
_NOTICE_OR_VERSION = re.compile(r"\b[A-Z]{2,}-\d{4}|\d\.\d+\.\d")
_SITE_NAME = re.compile(r" [|–—-] [^|–—-]*$")
_DECISIVE = {"no", "not", "never", "t", "cannot", "low", "medium", "moderate", "high", "important", "critical"}


class _Fingerprint(NamedTuple):
    words: bytes  # A digest, like the next.
    numbers: bytes
    length: int
    sketch: tuple[int, ...]  # The smallest hashes of its runs of words. Near copies share most of them.


_fingerprints: "weakref.WeakKeyDictionary[Page, _Fingerprint]" = weakref.WeakKeyDictionary()


def near_copies(sources: Sequence[Source], read: ReadPages) -> Iterator[Link]:
    whole = [position for position, source in enumerate(sources) if not source.snippet_only]
    first_with: dict[object, int] = {}
    sketches: dict[int, list[tuple[bytes, int]]] = {}
    variants: dict[tuple[bytes, int], list[int]] = {}
    for position, page in zip(whole, read(whole), strict=True):
        mark = _fingerprints.get(page) or _fingerprints.setdefault(page, _fingerprint(page.text))
        title = given_title(sources[position])
        words, is_short = _own_words(title), mark.length < _SHORTEST_TEXT
        key = (mark.words, identifiers_in(title), words if is_short or len(words) > 2 else ())
        if not mark.length:
            continue
        if (first := first_with.setdefault(key, position)) != position:
            yield first, position, "same text"
        elif not is_short:
            sketches[position] = [(mark.numbers, run) for run in mark.sketch]
            for bucket in sketches[position]:
                variants.setdefault(bucket, []).append(position)

    few = (positions for positions in variants.values() if len(positions) <= _MOST_VARIANTS)
    merged: set[int] = set()
    for one, other in sorted({pair for positions in few for pair in combinations(positions, 2)}):
        shared = set(sketches[one]).intersection(sketches[other])
        # A copy of a copy may be far from the first, so each is compared with an original only.
        if 2 * len(shared) < len(sketches[one]) or one in merged or other in merged:
            continue
        titles = given_title(sources[one]), given_title(sources[other])
        if not _titles_tell_apart(*titles):
            may_reword = max(len(variants[bucket]) for bucket in shared) <= _MOST_REWORDINGS
            ours, theirs = read([one, other])
            if _is_copy(ours.text, theirs.text, titles, may_reword):
                merged.add(other)
                yield one, other, "same text"


def _fingerprint(text: str) -> _Fingerprint:
    words = _WORD.findall(text.casefold())
    numbers = [word for word in words if not word.isalpha()]
    sketch = heapq.nsmallest(_SKETCH_SIZE, set(map(zlib.crc32, map(str.encode, _runs(words)))))
    return _Fingerprint(_digest(words), _digest(numbers), len(words), tuple(sketch))


def _digest(words: list[str]) -> bytes:
    return hashlib.blake2b(" ".join(words).encode(), digest_size=16).digest()


def _runs(words: list[str]) -> Iterator[str]:
    return map(" ".join, zip(*(words[start:] for start in range(_RUN)), strict=False))


def _own_words(title: str) -> tuple[str, ...]:
    """Without the name of the site, which a mirror changes."""
    words = words_of(_SITE_NAME.sub("", title[:500]))
    return words if telling_words(words) > 2 else words_of(title)


def _titles_tell_apart(one: str, other: str) -> bool:
    """As "Update for Alpha" and "Update for Beta" do. Titles with little in common are just two names for a text."""
    our_ids, their_ids = identifiers_in(one), identifiers_in(other)
    ours, theirs = set(_own_words(one)), set(_own_words(other))
    is_one_pattern = len(ours & theirs) >= max(2, len(ours | theirs) / 3)
    return bool((our_ids - their_ids and their_ids - our_ids) or (is_one_pattern and ours - theirs and theirs - ours))


def _is_copy(one: str, other: str, titles: tuple[str, str], may_reword: bool) -> bool:
    our_words, their_words = _WORD.findall(one.casefold()), _WORD.findall(other.casefold())
    our_runs, their_runs = set(_runs(our_words)), set(_runs(their_words))
    if len(our_runs & their_runs) < _NEAR_IDENTICAL * len(our_runs | their_runs):
        return False
    ours, theirs = Counter(our_words), Counter(their_words)
    only_ours, only_theirs = set(ours - theirs), set(theirs - ours)
    changed = only_ours | only_theirs
    if changed & _DECISIVE or (not changed and our_words != their_words):
        return False
    if not (only_ours and only_theirs):
        return True  # One of them only adds a few words.
    # Words that take the place of others may be a template's blanks, filled in.
    names = {word.casefold() for text in (one, other) for word in _WORD.findall(text) if not word.islower()}
    names.update(*map(words_of, titles))
    return may_reword and not (only_ours & names and only_theirs & names) and not _NOTICE_OR_VERSION.search(one)
