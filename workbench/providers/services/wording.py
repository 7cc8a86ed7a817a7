"""Writes a search's text and phrases as one query."""

import re

from workbench.errors import ServiceError
from workbench.providers.service import Search

QUOTES = '"“”„«»'

_BOOLEAN = re.compile(r"\b(?:AND|OR|NOT|ANDNOT)\b")
_SIGN = re.compile(r"(?<!\S)[-+!]+")


def without(signs: str, words: str) -> str:
    return " ".join(words.translate(dict.fromkeys(map(ord, signs), " ")).split())


def only_words(words: str, signs: str = "") -> str:
    """Leaves no quote, capital AND or leading minus, nor any of `signs`, to be read as an operator."""
    unsigned = _SIGN.sub("", without(QUOTES + signs, words))
    return " ".join(_BOOLEAN.sub(lambda word: word[0].lower(), unsigned).split())


def quoted(search: Search, signs: str = "") -> list[str]:
    return [f'"{inner}"' for phrase in search.phrases if (inner := without(QUOTES + "\\" + signs, phrase))]


def with_phrases(search: Search) -> str:
    """For a service with no phrase search: as plain words they still draw the right pages."""
    missing = [phrase for phrase in search.phrases if phrase.casefold() not in search.text.casefold()]
    return joined([search.text, *missing])


def joined(parts: list[str], by: str = " ") -> str:
    if not (query := by.join(part for part in parts if part.strip())):
        raise ServiceError("the query has no words to search for; give it some", lasting=True)
    return query
