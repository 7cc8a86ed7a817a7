"""E-mail: a message with what it forwards is one source, and each readable attachment is another."""

import contextlib
import email
import email.policy
import email.utils
import io
import re
from collections.abc import Iterator
from email.header import Header, decode_header
from email.message import Message

from workbench.library.readers.content import Content, placed_in
from workbench.library.readers.decoding import decode
from workbench.library.readers.markdown import field, one_line
from workbench.library.readers.places import Places
from workbench.library.readers.reading import Entry, Outcomes, Problem, Reading, Unreadable, iso_date

_NEXT_MESSAGE = re.compile(rb"^From \S+ +\w{3} \w{3} +\d.*\n(?=[\w-]+:)", re.MULTILINE)
_SHOWN_HEADERS = ("From", "To", "Cc", "Date")
_NO_DOCUMENTS = re.compile(r"(image|audio|video|font)/|text/(css|javascript)|application/(x-)?(pgp|pkcs7)-sig")


def read_mail(data: bytes, content: Content) -> Outcomes:
    """Also reads a mailbox, which is messages one after another."""
    messages = [message for message in _NEXT_MESSAGE.split(data.lstrip()) if message.strip()]
    if len(messages) == 1:
        yield from _read_message(email.message_from_bytes(messages[0]), content)
        return
    places = Places()
    for number, raw in enumerate(messages, 1):
        content.alive()
        message = email.message_from_bytes(raw)
        key = _header(message, "Message-ID").strip("<>") or str(number)
        yield from placed_in(places.claim(key), _read_message(message, content))


def _read_message(message: Message, content: Content) -> Outcomes:
    attachments: list[Message] = []
    text = "\n\n".join(_message_blocks(message, 1, attachments))
    written = _header(message, "Date")
    try:
        date: str | None = email.utils.parsedate_to_datetime(written).date().isoformat()
    except (ValueError, OverflowError):
        date = iso_date(written)
    authors = [name or address for name, address in email.utils.getaddresses([str(message.get("From", ""))])]
    meta = {"authors": [_decoded(author) for author in authors if author]}
    if any("\ufffd" in author for author in meta["authors"]):
        meta["authors"] = [_header(message, "From").partition("<")[0].strip('" ')]
    yield Entry("", Reading(text, _header(message, "Subject"), date, meta))
    places = Places()
    content.allowance.open_members(len(attachments))
    for part in attachments:
        content.alive()
        name = _decoded(part.get_filename() or "attachment")
        place = places.claim(name.replace("#", "%23"))
        if part.get_content_subtype() in ("pkcs7-mime", "x-pkcs7-mime", "encrypted"):
            yield Problem(place, "it is encrypted or sealed; open it in your mail program and save it as text or PDF")
            continue
        data, is_html = _payload(part), part.get_content_subtype() == "html"
        charset = part.get_content_charset()
        inner = content.read_inner(io.BytesIO(data), len(data), name, declared_html=is_html, charset=charset)
        yield from placed_in(place, inner)


def _message_blocks(message: Message, level: int, attachments: list[Message]) -> Iterator[str]:
    if subject := _header(message, "Subject"):
        yield f"{'#' * min(level, 6)} {subject}"
    if headers := [field(name, value) for name in _SHOWN_HEADERS if (value := _header(message, name))]:
        yield "\n".join(headers)
    yield from _part_blocks(message, level, attachments)


def _part_blocks(part: Message, level: int, attachments: list[Message]) -> Iterator[str]:
    kind = part.get_content_type()
    payload = part.get_payload() if part.is_multipart() else []
    inner = [each for each in payload if isinstance(each, Message)]
    if kind == "multipart/encrypted":
        attachments.append(part)
    elif kind == "multipart/alternative":
        # The last is the richest: HTML keeps the headings and tables, and the plain text may only point to it.
        shown = [each for each in inner if each.is_multipart() or each.get_content_subtype() in ("plain", "html")]
        versions = (list(_part_blocks(each, level, attachments)) for each in reversed(shown))
        yield from next(filter(None, versions), [])
    elif inner:
        for each in inner:
            is_forwarded = part.get_content_maintype() == "message"
            yield from (
                _message_blocks(each, level + 1, attachments)
                if is_forwarded
                else _part_blocks(each, level, attachments)
            )
    elif (kind in ("text/plain", "text/html") or kind.startswith("multipart/")) and not part.get_filename():
        with contextlib.suppress(Unreadable):
            if text := _body(part).strip():
                yield text
    elif not _NO_DOCUMENTS.match(kind):
        attachments.append(part)


def _body(part: Message) -> str:
    text = decode(_payload(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        from workbench.library.readers.html import read_html

        return read_html(text, whole=True).text
    if str(part.get_param("format", "")).lower() == "flowed":
        return re.sub(r"(?<!^--) \n(?=[^>\n])", "" if part.get_param("delsp") == "yes" else " ", text, flags=re.M)
    return text


def _payload(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _header(message: Message, name: str) -> str:
    return _decoded(message.get(name, ""))


def _decoded(value: str | Header) -> str:
    if isinstance(value, Header):  # Bytes in an encoding that it does not name.
        raw = b"".join(piece if isinstance(piece, bytes) else piece.encode() for piece, _ in decode_header(value))
        try:
            value = decode(raw)
        except Unreadable:
            value = raw.decode("cp1252", "replace")
    return one_line(str(email.policy.default.header_factory("Subject", one_line(value[:10_000]))))
