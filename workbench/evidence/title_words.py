"""A title without what databases spell differently, and how much it says."""

import functools
import html
import re
import unicodedata
from urllib.parse import unquote

from workbench.evidence.run import Source

_MARKUP = re.compile(r"</?[a-zA-Z][\w:]*>|\\(?:text[a-z]{2}|emph)\b|[{}]|['’ʼ]")
_DATABASE_NOTES = re.compile(
    r"(?:\s*\[(?:review|references|\d+ refs?|(?:article )?in \w+|see comments?|abstract)\]\.?)+\s*$", re.IGNORECASE
)
_WIDE = "\u3040-\u30ff\u3400-\u9fff"
# Versions keep their dots, and C++ its pluses. Chinese and Japanese have about two characters to a word.
_WORD = re.compile(rf"\d+(?:\.\d+)+|[{_WIDE}]{{1,2}}|[^\W_{_WIDE}]+[+#]*")
_IDENTIFIER = re.compile(r"\b[A-Z]{2,}-\w*\d[\w-]*|\d+(?:[.:-]\d+)+|\d{3,}")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SPELLED_OUT = str.maketrans(
    {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "&": " and ", "ø": "o", "ł": "l"}
)
_GENERIC = """
    a an and at by for from in of on the this to our no not available title titled untitled unknown document page home
    abstract abstracts annual announcement article author authors board book books brief case chief comment commentary
    comments conclusion conclusions contents correction corrections correspondence corrigendum cover discussion editor
    editorial editors errata erratum foreword front guest index information introduction issue letter letters matter
    meeting message minutes news note notes notice overview preface president presidents proceedings replies reply
    report response review reviews special summary table welcome
    advisories advisory alert bulletin critical fix fixes important monthly multiple patch release releases security
    update updates vulnerabilities vulnerability weekly
"""
_SAYS_NOTHING = frozenset(_GENERIC.split())


@functools.lru_cache(2**17)
def words_of(text: str) -> tuple[str, ...]:
    text = _DATABASE_NOTES.sub("", _MARKUP.sub("", html.unescape(text[:500])))
    return tuple(
        _WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_SPELLED_OUT))
    )


def given_title(source: Source) -> str:
    """Nothing where the address or the file's name stands in for a title."""
    if source.title == source.url:
        return ""
    if source.url.startswith("file:"):
        name = unquote(source.url.partition("#")[0].rpartition("/")[2])
        stem = name.rpartition(".")[0] or name
        if source.title in (stem, name) or ("#" in source.url and source.title.startswith(f"{stem}, ")):
            return ""
    return source.title


def telling_words(words: tuple[str, ...]) -> int:
    """None in "Letter to the editor" or "Security update 2024"."""
    return sum(word not in _SAYS_NOTHING and not word[0].isdigit() for word in words)


def identifiers_in(title: str) -> frozenset[str]:
    return frozenset(_IDENTIFIER.findall(title[:500]))
