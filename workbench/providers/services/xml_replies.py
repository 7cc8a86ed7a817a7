"""Reads the replies that come as XML."""

from xml.etree.ElementTree import Element, fromstring


def parse(data: bytes) -> Element:
    if b"<!ENTITY" in data:
        raise ValueError("no service defines entities, which can hide a bomb")
    return fromstring(data)


def words(element: Element | None, path: str = ".") -> str:
    """On one line, with the text of inner elements such as italics."""
    found = None if element is None else element.find(path)
    return "" if found is None else " ".join("".join(found.itertext()).split())
