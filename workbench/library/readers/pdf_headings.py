"""Tells a PDF's headings by its outline, and by size and weight."""

import re

from workbench.library.readers.fields import bare
from workbench.library.readers.pdf_blocks import Block
from workbench.library.readers.reading import iso_date

Outline = dict[int, list[tuple[str, int]]]  # For a page's index, the titles that point to it and their levels.

LARGER = 1.15
_NUMBERING = re.compile(r"(?:(\d{1,2}(?:\.\d{1,2})*)\.?|[A-Z](?:\.\d{1,2})*\.|[IVX]+\.) +")
_NO_HEADING = re.compile(r"(?:fig(?:ure)?|table|abbildung|tabelle)\.? ?\d.*|.*[,;]|.* … .*|\w+: [\W\d]+", re.I)


def mark_headings(pages: list[list[Block]], outline: Outline, body_size: float) -> None:
    blocks = [block for page in pages for block in page]
    bold_stands_out = sum(len(block.text) for block in blocks if block.lines[0].bold) * 2 < sum(
        len(block.text) for block in blocks
    )
    for index, page in enumerate(pages):
        listed = {_unnumbered(title): level for title, level in outline.get(index, ())}
        for block in page:
            if block.kind in ("table", "code") or len(block.text) > 250 or block.text.startswith("- "):
                continue
            block.level = listed.pop(_unnumbered(block.text) or "\n", 0)
            if block.level or _stands_out(block, body_size, bold_stands_out):
                block.kind = "heading"
        _join_wrapped(page, body_size)
    _set_levels([block for page in pages for block in page if block.kind == "heading"])


def _join_wrapped(page: list[Block], body_size: float) -> None:
    for index in reversed(range(1, len(page))):
        above, block = page[index - 1], page[index]
        is_close = 0 < block.lines[0].y - above.lines[-1].y < 1.45 * block.size
        is_pair = above.kind == block.kind == "heading" and above.size == block.size and not block.level
        if is_pair and is_close and not _NUMBERING.match(block.text):
            above.text, above.lines = f"{above.text} {block.text}", above.lines + block.lines
            del page[index]
            # An address in a slightly larger face.
            if len(above.lines) > 2 and above.size < 1.4 * body_size and not above.level:
                above.kind = "paragraph"


def _unnumbered(title: str) -> str:
    numbering = _NUMBERING.match(title)
    return bare(title[numbering.end() :] if numbering else title)


def _stands_out(block: Block, body_size: float, bold_stands_out: bool) -> bool:
    text = block.text
    if not re.search(r"[^\W\d_]{3}|[\u3040-\u9fff]{2}", text) or len(block.lines) > 4:
        return False
    if _NO_HEADING.fullmatch(text) or (len(text) < 20 and iso_date(text)):
        return False
    is_sentence = text.endswith(".") and text.count(" ") > 6
    if block.size >= LARGER * body_size:
        return not is_sentence
    is_bold = bold_stands_out and all(line.bold and len(line.runs) < 3 for line in block.lines)
    is_short = len(text) < 120 and not is_sentence and not text[0].islower()
    return is_bold and is_short and block.size > 0.92 * body_size


def _set_levels(headings: list[Block]) -> None:
    """A size takes the level that the outline gives it, else one below the next larger size."""
    levels: dict[int, int] = {}
    level = 0
    for size in sorted({round(block.size) for block in headings}, reverse=True):
        alike = [block for block in headings if round(block.size) == size]
        listed = [block.level for block in alike if block.level]
        level = levels[size] = min(listed) if listed else level + 1
    top = min((block.level for block in headings if block.level), default=0)
    largest_listed = max((round(block.size) for block in headings if block.level), default=0)
    # The title is seldom in the outline, and stands above all that is.
    has_title = top == 1 and any(round(block.size) > largest_listed for block in headings)
    shallowest: dict[int, int] = {}
    for block in headings:
        shallowest[round(block.size)] = min(shallowest.get(round(block.size), 9), _depth(block) or 9)
    for block in headings:
        size = round(block.size)
        if size > largest_listed and has_title:
            block.level = min(levels[size], 2)
        else:
            deeper = max(0, _depth(block) - shallowest[size])
            block.level = min(6, (levels[size] + deeper if _depth(block) else block.level or levels[size]) + has_title)


def _depth(block: Block) -> int:
    numbering = _NUMBERING.match(block.text)
    return numbering[1].count(".") + 1 if numbering and numbering[1] else 0
