"""Frames on the pipe: two lengths, a JSON head, and raw bytes that need no escaping."""

import json
import os
import struct
from typing import Any

LENGTHS = struct.Struct("<II")
MAX_FRAME_BYTES = 128 * 2**20


def frame(head: bytes, tail: bytes = b"") -> bytes:
    return LENGTHS.pack(len(head), len(tail)) + head + tail


class Channel:
    """The child's end."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def send(self, message: object) -> None:
        body = json.dumps([type(message).__name__, message], default=vars, ensure_ascii=False, allow_nan=False)
        # "replace" turns a lone surrogate, which UTF-8 cannot carry, into a question mark.
        head = body.encode("utf-8", "replace")
        if len(head) > MAX_FRAME_BYTES:
            raise ValueError(f"One call can carry {MAX_FRAME_BYTES >> 20} MB at most. Split it into smaller calls.")
        rest = memoryview(frame(head))
        while rest:
            rest = rest[os.write(self._descriptor, rest) :]

    def receive(self) -> tuple[Any, bytearray]:
        head_length, tail_length = LENGTHS.unpack(self._read(LENGTHS.size))
        return json.loads(self._read(head_length)), self._read(tail_length)

    def _read(self, length: int) -> bytearray:
        data = bytearray(length)
        rest = memoryview(data)
        while rest:
            count = os.readv(self._descriptor, [rest])
            if not count:
                os._exit(0)  # The host is gone, and nobody else wants the result.
            rest = rest[count:]
        return data
