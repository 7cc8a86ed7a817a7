"""How text is cut into words, for the index and for ranking alike."""

import functools
import re

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
# A version is one word, and so is C++. In scripts without spaces each character is one, and words are phrases.
_WORD = rf"\d+(?:\.\d+)*|[{_UNSPACED}]|[cCfF](?:\+\+|#)|[\p{{L}}\p{{M}}&&[^{_UNSPACED}]]+"
_JOINED_WORDS = re.compile(r"\w+(?:[-_:/.]\w+)*")

_FILLER = frozenset(
    """
    a about an and any are as at be been but by can could did do does for from had has have how i if in into is it its
    me my no not of on or our s should so such t tell than that the their them then there these they this to was we
    were what when where which who whom why will with would you your
    """.split()  # noqa: SIM905
)


@functools.cache
def analyzer(*, stemmed: bool) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.regex(_WORD))
    builder = builder.filter(Filter.remove_long(80)).filter(Filter.lowercase()).filter(Filter.ascii_fold())
    return (builder.filter(Filter.stemmer("english")) if stemmed else builder).build()


def stems(text: str) -> list[str]:
    return analyzer(stemmed=True).analyze(text)


def exact_words(text: str) -> list[str]:
    return analyzer(stemmed=False).analyze(text)


def is_filler(word: str) -> bool:
    return word in _FILLER


def key_stems(text: str) -> list[str]:
    """The stems of a question's telling words, or of all its words if none is telling."""
    every = stems(text)
    return [stem for stem, word in zip(every, exact_words(text), strict=True) if not is_filler(word)] or every


def set_apart_identifiers(text: str) -> tuple[list[str], str]:
    """Those such as CVE-2024-3094, whose parts mean nothing apart, and the text without them."""
    identifiers = []

    def set_apart(match: re.Match[str]) -> str:
        if match[0].isascii() and re.search(r"\d", match[0]) and len(exact_words(match[0])) > 1:
            identifiers.append(match[0])
            return " "
        return match[0]

    return identifiers, _JOINED_WORDS.sub(set_apart, text)
