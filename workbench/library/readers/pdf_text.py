"""The text of a PDF, from the runs on its pages. Every page ends with one form feed."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from workbench.library.readers import markdown
from workbench.library.readers.pdf_blocks import Block, blocks_of, put_open_block_last
from workbench.library.readers.pdf_columns import regions_of
from workbench.library.readers.pdf_headings import LARGER, Outline, mark_headings
from workbench.library.readers.pdf_lines import Run, usual_size
from workbench.library.readers.pdf_margins import without_margins
from workbench.library.readers.pdf_mending import Reflow

PageRuns = list[list[Run]]  # A list for each direction of writing, the main one first.


@dataclass(frozen=True, slots=True)
class Typeset:
    text: str
    largest: str  # What stands out most on the first page that has text.


def typeset(pages: list[PageRuns], outline: Outline, alive: Callable[[], None]) -> Typeset:
    runs = [run for page in pages for direction in page for run in direction]
    reflow, has_code = Reflow(run.text for run in runs), _has_code(runs)
    body_size = usual_size(run for run in runs if not (has_code and run.fixed_width))
    page_blocks = []
    for main in without_margins([page[0] if page else [] for page in pages], body_size):
        alive()
        page_blocks.append(blocks_of(regions_of(main), reflow, has_code=has_code))
    mark_headings(page_blocks, outline, body_size)
    first = next(filter(None, page_blocks), [])
    large = [
        block for block in first if block.kind == "heading" and (block.size >= LARGER * body_size or block is first[0])
    ]
    # Further down, the largest text is a logo.
    upper = [block for block in large if any(block is each for each in first[: max(4, len(first) // 2)])]
    largest = max(upper, key=lambda block: block.size).text if upper else ""
    # Text that runs sideways or aslant is a stamp, a label or a turned table, and follows the rest.
    for page, blocks in zip(pages, page_blocks, strict=True):
        for direction in page[1:]:
            blocks += blocks_of(regions_of(direction), reflow, has_code=has_code)
    return Typeset(_text(page_blocks, reflow), largest)


def _has_code(runs: list[Run]) -> bool:
    return sum(len(run.text) * (-1 if run.fixed_width else 3) for run in runs) > 0


def _text(pages: list[list[Block]], reflow: Reflow) -> str:
    ends = []
    for page, following in pairwise([*pages, []]):
        if page and following and put_open_block_last(page, following[0]):
            _finish_word(page[-1], following[0], reflow)
            ends.append("\f\n")  # No empty line, so that a sentence stays whole.
        else:
            # A code fence has to be alone on its line.
            ends.append("\n\f\n\n" if page and page[-1].kind == "code" else "\f\n\n")
    return "".join(_page_text(page) + end for page, end in zip(pages, ends, strict=True)).rstrip("\n")


def _finish_word(last: Block, first: Block, reflow: Reflow) -> None:
    ended = reflow.ended(last.text, first.text)
    if not ended.endswith(" ") and last.text.endswith("-"):
        rest_of_word, _, first.text = first.text.partition(" ")
        last.text = ended + rest_of_word


def _page_text(blocks: list[Block]) -> str:
    parts = []
    for index, block in enumerate(blocks):
        if index:
            parts.append("\n" if block.kind == blocks[index - 1].kind == "item" else "\n\n")
        if block.kind == "heading":
            parts.append(f"{'#' * block.level} {block.text}")
        elif block.kind == "code":
            parts.append(f"```\n{block.text}\n```")
        else:
            parts.append(markdown.paragraph(block.text))
    return "".join(parts).replace("\n```\n\n```\n", "\n\n")
