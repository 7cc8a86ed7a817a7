"""Tells the formats that are text from each other. What is none of them is kept as it is written."""

import json
import re

from workbench.library.readers.content import Content
from workbench.library.readers.decoding import decode, tidy, wide_encoding
from workbench.library.readers.json_documents import is_json_lines, parse_json, read_json, read_json_lines
from workbench.library.readers.limits import MAX_DOCUMENT_BYTES, MAX_EXPORT_BYTES, read_whole, too_large
from workbench.library.readers.plain import read_plain
from workbench.library.readers.reading import Entry, Outcomes

_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(!doctype\s+html|html|head|body)\b", re.I | re.S)
_HTML_TAG = re.compile(r"</\w+>|<(p|br)\b", re.IGNORECASE)


def read_text(content: Content) -> Outcomes:
    start = content.stream.read(2**14)
    glimpse = start.decode(wide_encoding(start) or "utf-8", "replace")
    if re.search(r"(?:^|\r)[ \t]*\{", glimpse, re.MULTILINE) and is_json_lines(content):
        yield from read_json_lines(content)
        return
    data = read_whole(content.stream, MAX_EXPORT_BYTES)
    text = tidy(decode(data, content.charset))
    declared = content.declared_html or content.suffix in (".html", ".htm", ".xhtml")
    if _HTML_START.match(text[:4000]) or (declared and _HTML_TAG.search(text)):
        from workbench.library.readers.html import read_html

        yield Entry("", read_html(text))
    elif len(data) > MAX_DOCUMENT_BYTES:
        raise too_large(MAX_DOCUMENT_BYTES)
    else:
        try:
            yield from read_json(parse_json(text))
        except json.JSONDecodeError:
            yield Entry("", read_plain(text))
