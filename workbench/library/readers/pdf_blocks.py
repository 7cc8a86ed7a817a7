"""Makes headings, paragraphs, list items, code and tables of a PDF's lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from workbench.library.readers.markdown import row
from workbench.library.readers.pdf_lines import BULLETS, LIST_MARK, Line
from workbench.library.readers.pdf_mending import Reflow
from workbench.library.readers.pdf_tables import split_at_tables

_BULLET = re.compile(rf"[{BULLETS}] ?|[-–*] ")
_LABEL = re.compile(r"[A-Z][\w -]{0,30}: ")
_SENTENCE_END = re.compile(r"[.!?:;。！？][\"'”’)\]]*$")


@dataclass(slots=True)
class Block:
    kind: Literal["paragraph", "item", "code", "table", "heading"]
    text: str
    lines: list[Line]
    is_open: bool = False  # Its last line is full, and ends no sentence.
    level: int = 0

    @property
    def size(self) -> float:
        return self.lines[len(self.lines) // 2].size


def blocks_of(regions: list[list[Line]], reflow: Reflow, *, has_code: bool) -> list[Block]:
    """`has_code` is false for a document that is all in a typewriter's face."""
    blocks: list[Block] = []
    for region in regions:
        first, *others = _region_blocks(region, reflow, has_code)
        if put_open_block_last(blocks, first):
            last = blocks[-1]
            last.text = reflow.join([last.text, first.text])
            last.lines, last.is_open = last.lines + first.lines, first.is_open
        else:
            blocks.append(first)
        blocks += others
    return blocks


def put_open_block_last(blocks: list[Block], following: Block) -> bool:
    """Whether a paragraph runs on over the end of a column or page. If so, it is moved past the footnotes."""
    for index in reversed(range(len(blocks))):
        last = blocks[index]
        if last.size < 0.94 * following.size and following.text[0].islower():
            continue
        is_alike = abs(last.size - following.size) < 0.06 * last.size and last.lines[-1].bold == following.lines[0].bold
        if last.is_open and is_alike and last.kind in ("paragraph", "item") and following.kind == "paragraph":
            blocks.append(blocks.pop(index))
            return True
        break
    return False


def _region_blocks(region: list[Line], reflow: Reflow, has_code: bool) -> Iterator[Block]:
    edge = sorted(line.right for line in region)[len(region) * 9 // 10]
    steps = sorted((two.y - one.y) / two.size for one, two in pairwise(region) if one.right > edge - 4 * one.size)
    leading = min(2.4, max(1.15, steps[len(steps) // 4])) if len(steps) > 2 else 1.35
    for lines, cells in split_at_tables(region):
        if cells and not (has_code and all(line.fixed_width for line in lines)):
            yield Block("table", "\n".join(row(map(reflow.join, each)) for each in cells), lines)
            continue
        groups = [[lines[0]]]
        for line in lines[1:]:
            if _starts_block(groups[-1], line, edge, leading, has_code):
                groups.append([])
            groups[-1].append(line)
        for group in groups:
            yield _block(group, reflow, edge, has_code)


def _had_room(line: Line, following: Line, edge: float) -> bool:
    """Whether the next word would have fitted, so that the line was ended on purpose."""
    run = following.runs[0]
    word = len(run.text.partition(" ")[0]) if run.text[0] < "\u0e00" else 1
    return edge - line.right > (word + 1) * (run.right - run.left) / len(run.text) + 1.5 * line.size


def _starts_block(group: list[Line], line: Line, edge: float, leading: float, has_code: bool) -> bool:
    above = group[-1]
    step = (line.y - above.y) / max(line.size, above.size)
    if has_code and group[0].fixed_width:
        return not line.fixed_width or step > 3
    ended, had_room = bool(_SENTENCE_END.search(above.text)), _had_room(above, line, edge)
    is_mid_sentence = line.text[0].islower() and not ended
    # A link or a few words of code can be most of a line, and are set a little smaller.
    if step > leading * 1.25 or abs(line.size - above.size) > (0.2 if is_mid_sentence else 0.08) * line.size:
        return True
    if above.text.endswith(("-", "\xad")) and above.text[-2:-1].isalnum():
        return False
    if line.text[0] in BULLETS or (has_code and line.fixed_width and had_room):
        return True
    if _has_mark(line) and (ended or had_room or (_has_mark(group[0]) and line.left < group[0].left + line.size)):
        return True
    if is_mid_sentence:
        return had_room and len(group) == 1 and above.right - above.left < 8 * line.size
    if above.bold != line.bold and (had_room or ended or (line.bold and not line.text.endswith("."))):
        return True
    if _LABEL.match(line.text) and _LABEL.match(group[0].text):
        return True
    # An abstract, a quotation or the text beside a figure is narrower than its page.
    own_edge = max(each.right for each in [*group, line])
    is_flush = above.right - above.left > 20 * line.size and not _had_room(above, line, own_edge)
    if not ended and (_is_wrapped_title(above, line) or (is_flush and (len(group) > 1 or own_edge - line.right < 1))):
        return False
    indent = (line.left - above.left) / line.size
    is_indented = abs(indent) > 0.7 and (len(group) > 1 or above.right < edge - line.size)
    return had_room or (ended and is_indented)


def _is_wrapped_title(above: Line, line: Line) -> bool:
    """The lines of a title are short by design."""
    is_centred = abs(line.left + line.right - above.left - above.right) < line.size < abs(line.left - above.left)
    is_wide = above.right - above.left > 12 * above.size
    return is_wide and (is_centred or (above.bold and line.bold)) and not line.text[0].isdigit()


def _has_mark(line: Line) -> bool:
    return bool(_BULLET.match(line.text) or (" " in line.text and LIST_MARK.fullmatch(line.text.partition(" ")[0])))


def _block(lines: list[Line], reflow: Reflow, edge: float, has_code: bool) -> Block:
    if has_code and len(lines) > 1 and all(line.fixed_width for line in lines):
        return Block("code", "\n".join(line.text.replace("```", "'''") for line in lines), lines)
    text = reflow.join(line.text for line in lines)
    last = lines[-1]
    is_full = edge - last.right < 6 * last.size and last.right - last.left > 12 * last.size
    is_open = is_full and not _SENTENCE_END.search(text) and (len(lines) > 1 or text.endswith("-"))
    if bullet := _BULLET.match(text):
        return Block("item", f"- {text[bullet.end() :]}", lines, is_open)
    return Block("item" if _has_mark(lines[0]) else "paragraph", text, lines, is_open)
