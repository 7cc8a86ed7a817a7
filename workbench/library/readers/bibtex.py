"""BibTeX and BibLaTeX, with abbreviations, cross-references and LaTeX's accents resolved."""

import logging
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from bibtexparser import model
from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.splitter import Splitter

from workbench.library.readers.reading import Outcomes, Problem
from workbench.library.readers.references import Fields, is_mostly_references, read_references

# They would print each bad entry, which the user gets as a problem anyway.
for _library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)

_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_LABELS = {
    "author": "Authors", "editor": "Editors", "booktitle": "Book title", "journaltitle": "Journal", "doi": "DOI",
    "url": "URL", "isbn": "ISBN", "issn": "ISSN", "pmid": "PMID", "key": "Sort key", "id": "Other id",
}  # fmt: skip
_VERBATIM = ("doi", "url", "eprint", "file")
_NOT_INHERITED = ("title", "doi", "abstract", "url", "key", "pmid")
_MARKS = re.compile(r'\\.|[{}"#]')
_LONGEST_ABBREVIATION = 2000  # Each can be made of earlier ones, and so double again and again.


def read_bibtex(text: str, suffix: str) -> Outcomes | None:
    """None for other text, which includes prose that quotes a reference."""
    blocks = [_usable(block) for block in Splitter(text).split().blocks]
    comments = [block.comment for block in blocks if isinstance(block, model.ImplicitComment)]
    stray = [line for comment in comments for line in comment.split("\n") if not line.lstrip().startswith("%")]
    if not any(isinstance(block, model.Entry) and block.fields for block in blocks):
        return None
    if suffix not in (".bib", ".bibtex") and not is_mostly_references(text, stray):
        return None
    return read_references(_references(blocks))


def _usable(block: model.Block) -> model.Block:
    """A key or a field that comes twice is no reason to lose an entry."""
    while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
        block = block.ignore_error_block
    return block


def _references(blocks: list[model.Block]) -> Iterator[tuple[int, Fields] | Problem]:
    strings = {month[:3].lower(): month for month in _MONTHS}
    for block in blocks:
        if isinstance(block, model.String):
            strings[block.key.lower()] = _expanded(block.value, strings)[:_LONGEST_ABBREVIATION]
    by_key = {block.key.lower(): block for block in blocks if isinstance(block, model.Entry)}
    for block in blocks:
        line = (block.start_line or 0) + 1
        if isinstance(block, model.ParsingFailedBlock):
            yield Problem(f"line {line}", "this entry lacks a brace, a comma or a quotation mark; mend it")
        elif isinstance(block, model.Entry):
            values = _values(block, strings)
            if parent := by_key.get(values.get("crossref", "").lower()):
                values = _with_inherited(values, _values(parent, strings))
            yield line, [*_fields(values), ("Type", block.entry_type.lower()), ("Key", block.key)]


def _values(entry: model.Entry, strings: dict[str, str]) -> dict[str, str]:
    return {field.key.split()[-1].lower(): _expanded(field.value, strings) for field in entry.fields if field.key}


def _with_inherited(own: dict[str, str], parent: dict[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in parent.items() if name not in _NOT_INHERITED}
    if "title" in parent:
        inherited.setdefault("booktitle" if "title" in own else "title", parent["title"])
    return own | {name: value for name, value in inherited.items() if name not in own}


def _expanded(value: str, strings: dict[str, str]) -> str:
    """A value is pieces joined by '#': text in braces or quotation marks, numbers and abbreviations."""
    pieces, start, depth, quoted = [], 0, 0, False
    for mark in _MARKS.finditer(value):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        quoted ^= mark[0] == '"' and not depth
        if mark[0] == "#" and not depth and not quoted:
            pieces.append(value[start : mark.start()].strip())
            start = mark.end()
    pieces.append(value[start:].strip())
    return "".join(
        piece[1:-1] if piece.startswith(("{", '"')) else strings.get(piece.lower(), piece) for piece in pieces[:100]
    )


def _fields(values: dict[str, str]) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        label = _LABELS.get(name, name.capitalize())
        if name in ("author", "editor"):
            names = [_plain(person) for person in split_multiple_persons_names(value) if person != "others"]
            # The mark keeps a lone "{Barnes and Noble}" from being taken for a list.
            yield label, "; ".join(names) + (";" if len(names) == 1 and " and " in names[0] else "")
        elif name in _VERBATIM:
            yield label, re.sub(r"\\url|[\\{}]", "", value)
        else:
            yield label, _plain(value)
    if "date" not in values and values.get("month") and values.get("year"):
        month, year = _plain(values["month"]), _plain(values["year"])
        yield "Date", f"{year}-{month:0>2}" if month.isdigit() else f"{month} {year}"


def _plain(latex: str) -> str:
    latex = " ".join(latex.split())
    if not re.search(r"[\\$]", latex):
        return re.sub("[{}]", "", latex).replace("~", " ").replace("---", "—").replace("--", "–")
    # Exports leave these unescaped, and LaTeX would drop the rest of the line after "95%".
    latex = re.sub(r"(?<!\\)([%&#]|\$(?=\d[\d,.]*\s))", r"\\\1", re.sub(r"\\noopsort\{[^{}]*\}", "", latex))
    try:
        return " ".join(_converter().latex_to_text(latex).split())
    except Exception:  # It raises many kinds on a command that lacks its arguments.
        return re.sub("[{}]", "", latex)


@cache
def _converter() -> Any:
    from pylatexenc import latex2text

    context = latex2text.get_default_latex_context_db()
    names = [latex2text.MacroTextSpec(name, name) for name in ("TeX", "LaTeX", "BibTeX")]
    kept = [latex2text.MacroTextSpec(name, "%s") for name in ("mbox", "texttt", "textsf", "url")]
    context.add_context_category("bibliography", macros=names + kept, prepend=True)
    return latex2text.LatexNodes2Text(context)
