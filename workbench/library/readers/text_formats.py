"""Tells the formats that are text from each other. What is none of them is kept as it is written."""

import json
import re

from workbench.library.readers.content import Content
from workbench.library.readers.csaf import is_csaf, read_csaf
from workbench.library.readers.decoding import decode, tidy, wide_encoding
from workbench.library.readers.delimited import read_delimited
from workbench.library.readers.json_documents import parse_json, read_json, salvage_documents
from workbench.library.readers.json_lines import is_json_lines, read_json_lines
from workbench.library.readers.limits import (
    MAX_DOCUMENT_BYTES,
    MAX_EXPORT_BYTES,
    MAX_PARTS,
    read_whole,
    too_large,
    too_many,
)
from workbench.library.readers.plain import read_plain
from workbench.library.readers.reading import Entry, Outcomes, Unreadable
from workbench.library.readers.tagged_references import read_tagged

_GLIMPSE = 2**14
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(!doctype\s+html|html|head|body)\b", re.I | re.S)
_HTML_FRAGMENT = re.compile(r"\s*<(title|meta|table|div|article|section|main|h1|p)[\s>]", re.IGNORECASE)
_HTML_TAG = re.compile(r"</\w+>|<(p|br)\b", re.IGNORECASE)
_JSON_START = re.compile(r"(?:\s*+//.*+)*+\s*(\{\s*\"|\[\s*[\[{\"\d])")
_ENDNOTE_XML = re.compile(r"\s*<.*?<records>.*?<(ref-type|titles|contributors)\b", re.DOTALL)
_BIBTEX_ENTRY = re.compile(r"^[ \t]*@[A-Za-z]+[ \t]*[{(]", re.MULTILINE)
_MAIL_HEADERS = re.compile(r"\s*(?:From .*\n)?((?:[!-9;-~]+:.*(?:\n|\Z)(?:[ \t]+\S.*\n)*+)++)")
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)  # As copied from a chat.
_ONLY_IN_MAIL = {"mime-version", "message-id", "received", "return-path", "delivered-to"}
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".rst")


def read_text(content: Content) -> Outcomes:
    start = content.stream.read(_GLIMPSE)
    glimpse = start.decode(wide_encoding(start) or "utf-8", "replace").replace("\r\n", "\n").replace("\r", "\n")
    if re.search(r"^[ \t]*\{", glimpse, re.MULTILINE) and is_json_lines(content):
        return read_json_lines(content)
    if content.size and content.size > MAX_EXPORT_BYTES:
        decode(start)  # A film is better told that it is no text than that it is large.
        raise too_large(MAX_EXPORT_BYTES)
    data = read_whole(content.stream, MAX_EXPORT_BYTES)
    if _is_mail(glimpse, content.suffix):
        from workbench.library.readers.mail import read_mail

        # Its parts name their own encodings, so it stays bytes unless an editor has saved it again.
        return read_mail(decode(data).encode() if wide_encoding(start) or b"\n" not in start else data, content)
    text = tidy(decode(data, content.charset))
    if text.count("\n") > MAX_PARTS:
        raise too_many("lines")
    is_html = _is_html(text, content)
    if not is_html and (outcomes := _read_structured(text, content.suffix)):
        return outcomes
    if len(data) > MAX_DOCUMENT_BYTES:
        raise too_large(MAX_DOCUMENT_BYTES)
    if is_html:
        from workbench.library.readers.html import read_html

        return iter([Entry("", read_html(text))])
    return iter([Entry("", read_plain(text))])


def _is_html(text: str, content: Content) -> bool:
    start = text[:4000]
    if _HTML_START.match(start):
        return True
    if content.declared_html or content.suffix in (".html", ".htm", ".xhtml"):
        # An abstract in an export can hold a tag or two.
        return bool(_HTML_TAG.search(text)) and not re.match(r'\s*(\[\s*)?\{\s*"|\s*(TY  |PMID)-', start)
    is_tags_throughout = bool(_HTML_FRAGMENT.match(start)) and text.rstrip().endswith(">")
    return is_tags_throughout and content.suffix not in _MARKDOWN_SUFFIXES


def _is_mail(glimpse: str, suffix: str) -> bool:
    """A memo also starts with From, To and Subject, but lacks what mail programs add."""
    headers = _MAIL_HEADERS.match(glimpse)
    names = set(re.findall(r"^([\w-]+):", headers[1].lower(), re.MULTILINE)) if headers else set()
    if suffix in (".eml", ".mbox", ".mht", ".mhtml"):
        return bool(names & {"from", "subject", *_ONLY_IN_MAIL})
    return bool(names & _ONLY_IN_MAIL) and len(names & {"from", "to", "subject", "content-type", *_ONLY_IN_MAIL}) > 2


def _read_structured(text: str, suffix: str) -> Outcomes | None:
    if suffix not in _MARKDOWN_SUFFIXES and text.count("```") == 2 and (fenced := _FENCED.fullmatch(text.strip())):
        text = "\n" + fenced[1]
    start = text[:_GLIMPSE]
    if _JSON_START.match(start):
        try:
            value = parse_json(text)
        except json.JSONDecodeError as error:
            if salvaged := salvage_documents(text):
                return salvaged
            if suffix == ".json":
                raise Unreadable(f"its JSON is damaged or cut off at line {error.lineno}; mend it") from None
        else:
            return read_csaf(value) if is_csaf(value) else read_json(value)
    if "<records>" in start and _ENDNOTE_XML.match(start) and suffix not in _MARKDOWN_SUFFIXES:
        from workbench.library.readers.endnote_xml import read_endnote_xml

        return read_endnote_xml(text)
    if references := read_tagged(text, suffix):
        return references
    if _BIBTEX_ENTRY.search(text, 0, 2**17):
        from workbench.library.readers.bibtex import read_bibtex

        if references := read_bibtex(text, suffix):
            return references
    return read_delimited(text, suffix)
