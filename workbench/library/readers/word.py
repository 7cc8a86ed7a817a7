"""Word files (DOCX), as they read with every tracked change accepted."""

import re
from collections.abc import Iterator
from itertools import pairwise

from workbench.library.readers import markdown
from workbench.library.readers.markdown import one_line, row
from workbench.library.readers.office import Package
from workbench.library.readers.reading import Entry, Outcomes
from workbench.library.readers.safe_xml import Element
from workbench.library.readers.word_numbering import Numbering, W, value_at

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_UNSEEN = {f"{W}del", f"{W}moveFrom", f"{W}pPr", f"{W}rPr", f"{W}rt", f"{W}sdtPr", _FALLBACK}
_CHARACTERS = {f"{W}tab": " ", f"{W}ptab": " ", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_NOTE_MARKS = {f"{W}footnoteReference": "", f"{W}endnoteReference": "e"}
_MATH_MARKS = {f"{_MATH}sup": "^", f"{_MATH}sub": "_", f"{_MATH}den": "/", f"{_MATH}num": ""}


def read_word(package: Package, main: str) -> Outcomes:
    document = _Document(package)
    blocks = list(document.blocks(package.xml(main)))
    for part, mark in (("footnote", ""), ("endnote", "e")):
        for note in package.xml(f"word/{part}s.xml").iterfind(f"{W}{part}"):
            name = f"{mark}{note.get(f'{W}id')}"
            if name in document.cited:
                blocks.append(f"[^{name}]: {one_line(' '.join(document.blocks(note)))}")
    for comment in package.xml("word/comments.xml").iterfind(f"{W}comment"):
        if said := one_line(" ".join(document.blocks(comment))):
            blocks.append(f"Comment: {said}")
    reading = package.about()
    reading.text = _joined(blocks)
    first_heading = next((block.lstrip("# ") for block in blocks[:3] if re.match("#+ ", block)), "")
    reading.title = document.title or reading.title or first_heading
    yield Entry("", reading)


def _joined(blocks: list[str]) -> str:
    """The items of a list stay together."""
    is_item = [bool(re.match(r" *(-|\d+\.) ", block)) for block in blocks]
    gaps = ["\n" if pair == (True, True) else "\n\n" for pair in pairwise(is_item)]
    return "".join(block + gap for block, gap in zip(blocks, [*gaps, ""], strict=False))


class _Document:
    def __init__(self, package: Package) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in package.xml("word/styles.xml").iter(f"{W}style")}
        self._numbering = Numbering(package.xml("word/numbering.xml"))
        self.cited: set[str] = set()
        self.title = ""

    def blocks(self, parent: Element) -> Iterator[str]:
        for child in parent:
            if child.tag == f"{W}p":
                boxes: list[Element] = []
                if text := self._text(child, boxes).strip():
                    yield self._paragraph(child, text)
                for box in boxes:
                    yield from self.blocks(box)
            elif child.tag == f"{W}tbl":
                yield from self._table(child)
            elif child.tag not in _UNSEEN:
                yield from self.blocks(child)

    def _text(self, parent: Element, boxes: list[Element]) -> str:
        """Text boxes are set aside, to follow the paragraph that they hang on."""
        text = ""
        for child in parent:
            tag = child.tag
            if tag in (f"{W}t", f"{_MATH}t"):
                text += (child.text or "").replace("\u2061", " ")  # The unseen mark after "sin".
            elif tag in _CHARACTERS:
                text += _CHARACTERS[tag]
            elif tag in _NOTE_MARKS:
                self.cited.add(name := f"{_NOTE_MARKS[tag]}{child.get(f'{W}id')}")
                text += f"[^{name}]"
            elif tag == f"{W}txbxContent":
                boxes.append(child)
            elif tag not in _UNSEEN and not _is_hidden(child):
                inner = self._text(child, boxes)
                if tag in _MATH_MARKS and inner:
                    inner = _MATH_MARKS[tag] + (inner if inner.isalnum() else f"({inner})")
                elif text[-1:].isdigit() and inner and value_at(child, "rPr/vertAlign") == "superscript":
                    inner = inner if inner.isalpha() else f"^{inner}"  # 10^6 must not read as 106.
                text += inner
        return text

    def _paragraph(self, paragraph: Element, text: str) -> str:
        lineage = [paragraph]
        style = self._styles.get(value_at(paragraph, "pPr/pStyle"))
        while style is not None and style not in lineage:
            lineage.append(style)
            style = self._styles.get(value_at(style, "basedOn"))

        def setting(path: str) -> str:
            return next(filter(None, (value_at(element, path) for element in lineage)), "")

        # A style's name is English in every language of Word, unlike its id.
        name = (setting("name") or setting("pPr/pStyle")).lower()
        named_level = re.fullmatch(r"heading ?(\d)", name)
        outline = setting("pPr/outlineLvl")
        level = int(named_level[1]) if named_level else int(outline) + 1 if re.fullmatch("[0-8]", outline) else 0
        indent, label = self._numbering.next(setting("pPr/numPr/numId"), setting("pPr/numPr/ilvl"))
        if name == "title":
            self.title, level = self.title or one_line(text), 1
        if level:
            return f"{'#' * min(level, 6)} {one_line(text if label == '-' else f'{label} {text}')}"
        if label:
            marker = label if re.fullmatch(r"-|\d+\.", label) else f"- {label}"
            return f"{'  ' * indent}{marker} {one_line(text)}"
        return markdown.paragraph(text)

    def _table(self, table: Element) -> Iterator[str]:
        rows: list[list[str]] = []
        cell_blocks: list[str] = []
        for line in _children(table, f"{W}tr"):
            if line.find(f"{W}trPr/{W}del") is not None:
                continue
            cells = [""] * _count(value_at(line, "trPr/gridBefore"))
            for cell in _children(line, f"{W}tc"):
                cell_blocks = list(self.blocks(cell))
                text = " ".join(block.lstrip("#") if re.match("#+ ", block) else block for block in cell_blocks)
                # A cell that spans rows speaks for each of them.
                if not text and rows and cell.find(f"{W}tcPr/{W}vMerge") is not None and len(cells) < len(rows[-1]):
                    text = "" if value_at(cell, "tcPr/vMerge") == "restart" else rows[-1][len(cells)][:500]
                cells += [text, *[""] * (_count(value_at(cell, "tcPr/gridSpan")) - 1)]
            rows.append(cells)
        if len(rows) == 1 and len(rows[0]) == 1:
            yield from cell_blocks  # A frame around text, not a table.
        elif text := "\n".join(row(cells) for cells in rows if any(cells)):
            yield text


def _children(parent: Element, tag: str) -> Iterator[Element]:
    """Also those inside content controls."""
    for child in parent:
        if child.tag == tag:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _children(child, tag)


def _is_hidden(run: Element) -> bool:
    return run.find(f"{W}rPr/{W}vanish") is not None and value_at(run, "rPr/vanish") not in ("0", "false")


def _count(written: str) -> int:
    return min(int(written), 63) if written.isdigit() else 0  # A table has at most 63 columns.
