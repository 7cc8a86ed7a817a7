"""Plain text and Markdown, which are kept as they are written."""

import re

from workbench.evidence.page import Page
from workbench.library.readers.reading import Reading, iso_date

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
_PAIR = re.compile(r"^(\w+):[ \t]*[\"']?(.*?)[\"']?[ \t]*$", re.MULTILINE)
_TITLE_WITHIN = 2000


def read_plain(text: str) -> Reading:
    front = _FRONT_MATTER.match(text)
    said = {name.lower(): value for name, value in _PAIR.findall(front[1])} if front else {}
    body = text[front.end() :] if front and said else text
    headings = [body[slice(*section.heading)] for section in Page(body[:_TITLE_WITHIN]).sections[1:2]]
    title = said.get("title") or "".join(headings).partition("\n")[0].strip("# \t")
    if title.startswith(("=", "*")):  # A line of a box that is drawn in characters.
        title = title.strip("=* ") if "  " not in title else ""
    meta: dict[str, object] = {"doi": said["doi"]} if said.get("doi") else {}
    if author := said.get("author") or said.get("authors"):
        meta["authors"] = [author]
    return Reading(text.strip("\n").rstrip(), title[:300], iso_date(said.get("date", "")), meta)
