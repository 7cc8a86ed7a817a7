"""Bytes to text, in whichever encoding and line ends they were saved with."""

import codecs
import re
import unicodedata

from workbench.library.readers.code_pages import guess_code_page
from workbench.library.readers.reading import Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OWN_LABEL = re.compile(rb"(?:<meta[^>]+charset|<\?xml[^>]+encoding)=[\"']?([\w-]+)", re.IGNORECASE)
# What Windows and browsers mean by these labels.
_SUPERSETS = {
    "iso8859-1": "cp1252", "ascii": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030",
    "euc_kr": "cp949", "big5": "cp950",
}  # fmt: skip
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_LINE_ENDS = re.compile(r"(?<!\r)\r+\n")
_TERMINAL_COLOURS = re.compile(r"\x1b\[[\d;]*[mK]")
_NOT_TEXT = "it is not text, nor a document in a format that can be read; save it as PDF, DOCX or text"


def decode(data: bytes, declared: str | None = None) -> str:
    text = _TERMINAL_COLOURS.sub("", data.decode(encoding_of(data, declared), "replace"))
    if len(_CONTROLS.findall(text, 0, 4000)) > max(2, min(len(text), 4000) // 50):
        raise Unreadable(_NOT_TEXT)
    return _without_controls(text)


def tidy(text: str) -> str:
    """Composed, encodable as UTF-8, and with no control characters but tabs, line feeds and form feeds."""
    if text.isascii():
        return text if text.isprintable() else _without_controls(text)
    if _SURROGATES.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return unicodedata.normalize("NFC", _without_controls(text))


def _without_controls(text: str) -> str:
    if "\r" in text:
        text = _LINE_ENDS.sub("\n", text).replace("\r", "\n")
    return _CONTROLS.sub("", _TERMINAL_COLOURS.sub("", text) if "\x1b" in text else text)


def wide_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark or a pattern of zero bytes gives away."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    start = start[:2000]
    for zeros, others, encoding in ((start[1::2], start[::2], "utf-16-le"), (start[::2], start[1::2], "utf-16-be")):
        # In other alphabets than the Latin, only the spaces and digits have a zero byte.
        if zeros.count(0) > max(len(zeros) / 10, 20 * others.count(0), 1):
            return encoding
    return None


def encoding_of(data: bytes, declared: str | None = None) -> str:
    if encoding := wide_encoding(data):
        return encoding
    if b"\x1b$B" in data and data.isascii():
        return "iso2022_jp"
    own = _OWN_LABEL.search(data, 0, 2000)
    # Valid UTF-8 is almost never an accident, while labels are often wrong.
    for label in ("utf-8", declared, own and own[1].decode()):
        if label and not label.lower().startswith(("utf-16", "utf-32")):
            try:
                name = codecs.lookup(label).name
                data.decode(encoding := _SUPERSETS.get(name, name))
            except (ValueError, LookupError):
                continue
            return encoding
    return _guess(data)


def _guess(data: bytes) -> str:
    # An export can be ASCII for megabytes, and only its other lines say anything about the encoding.
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
    # Cut after a byte that is a whole character in every encoding.
    sample = sample[: 2**18].rstrip(bytes(range(0x30, 0x100))) if len(sample) > 2**18 else sample
    nearly = sample.decode("utf-8", "replace")
    broken = nearly.count("\ufffd")
    if broken * 4 < len(re.findall(r"[^\x00-\x7f]", nearly)) - broken:
        return "utf-8"
    if data.count(0, 0, 4000) > 2 or not (encoding := guess_code_page(sample)):
        raise Unreadable(_NOT_TEXT)
    return encoding
