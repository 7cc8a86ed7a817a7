"""The numbers and bullets of a Word file, which stores how to count and not the numbers."""

import re

from workbench.library.readers.safe_xml import Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def value_at(element: Element, path: str) -> str:
    found = element.find(W + path.replace("/", f"/{W}"))
    return "" if found is None else found.get(f"{W}val", "")


class Numbering:
    def __init__(self, part: Element) -> None:
        self._levels = {
            scheme.get(f"{W}abstractNumId"): {level.get(f"{W}ilvl"): level for level in scheme.iterfind(f"{W}lvl")}
            for scheme in part.iterfind(f"{W}abstractNum")
        }
        lists = {each.get(f"{W}numId"): each for each in part.iterfind(f"{W}num")}
        self._schemes = {name: value_at(each, "abstractNumId") for name, each in lists.items()}
        self._restarts = {name: value_at(each, "lvlOverride/startOverride") for name, each in lists.items()}
        self._counts: dict[str, list[int]] = {}  # Lists of one scheme count on from each other, unless they restart.

    def next(self, list_id: str, level: str) -> tuple[int, str]:
        """The depth and label of a list's next item. The label is empty outside a list, and "-" for a bullet."""
        if list_id in ("", "0"):
            return 0, ""
        depth = int(level) if re.fullmatch("[0-8]", level) else 0
        scheme = self._schemes.get(list_id, "")
        levels = [self._levels.get(scheme, {}).get(str(index)) for index in range(depth + 1)]
        kinds = ["bullet" if each is None else value_at(each, "numFmt") for each in levels]
        starts = ["1" if each is None else value_at(each, "start") for each in levels]
        counts = self._counts.setdefault(scheme, [])
        if restart := self._restarts.pop(list_id, ""):
            starts[depth] = restart
            del counts[depth:]
        del counts[depth + 1 :]
        if len(counts) > depth:
            counts[depth] += 1
        counts += [int(start) if start.isdigit() else 1 for start in starts[len(counts) :]]
        if kinds[depth] == "bullet":
            return depth, "-"
        written = [_written(count, kind) for count, kind in zip(counts, kinds, strict=True)]
        pattern = value_at(levels[depth], "lvlText")[:100]
        return depth, re.sub(r"%([1-9])", lambda slot: "".join(written[int(slot[1]) - 1 :][:1]), pattern).strip()


def _written(count: int, kind: str) -> str:
    text = str(count)
    if kind.endswith("Letter") and 0 < count <= 26:
        text = chr(ord("a") + count - 1)
    elif kind.endswith("Roman") and 0 < count < 40:
        text = "x" * (count // 10) + _ROMAN_UNITS[count % 10]
    return text.upper() if kind.startswith("upper") else text
