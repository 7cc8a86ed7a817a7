"""Parses XML that may be hostile."""

import re
from typing import Any

from lxml import etree

from workbench.library.readers.decoding import decode
from workbench.library.readers.limits import MAX_PARTS, too_many
from workbench.library.readers.reading import Unreadable

Element = Any

ENTITIES = "it defines XML entities, which can hide a bomb or name other files; open it and save it again"


def parse_xml(data: bytes | str) -> Element:
    text = data if isinstance(data, str) else decode(data)
    if "<!ENTITY" in text:
        raise Unreadable(ENTITIES)
    if text.count("<") > MAX_PARTS:
        raise too_many("XML tags")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    try:
        return etree.fromstring(re.sub(r"\A\s*<\?xml[^>]*>", "", text).encode(), parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(f"its XML is damaged at line {error.lineno}; open it and save it again") from None
