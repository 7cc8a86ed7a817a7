"""The SDK's connection to the host, and where in the pipeline a call comes from."""

import itertools
import sys
from types import CodeType, FrameType
from typing import Any

from sandbox_runner.channel import Channel
from sandbox_runner.explain import FILENAME, PipelineError
from sandbox_runner.messages import Operation, Site


class Link:
    channel: Channel

    def __init__(self) -> None:
        self._batches = itertools.count()
        self._sites: dict[tuple[CodeType, int, Operation], Site] = {}

    def tell(self, notice: object) -> None:
        self.channel.send(notice)

    def ask(self, request: object) -> Any:
        return self.ask_for_bytes(request)[0]

    def ask_for_bytes(self, request: object) -> tuple[Any, bytearray]:
        self.channel.send(request)
        reply, raw = self.channel.receive()
        if "error" in reply:
            raise PipelineError(reply["error"])
        return reply["value"], raw

    def new_batch(self) -> int:
        return next(self._batches)

    def line(self) -> int:
        return _pipeline_frame().f_lineno or 1

    def site(self, operation: Operation) -> Site:
        frame = _pipeline_frame()
        key = (frame.f_code, frame.f_lasti, operation)
        if key not in self._sites:
            positions = itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)
            line, end_line, column, end_column = (position or 0 for position in next(positions))
            self._sites[key] = Site(operation, line, column, end_line, end_column)
        return self._sites[key]


def _pipeline_frame() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_code.co_filename != FILENAME and frame.f_back:
        frame = frame.f_back
    return frame


link = Link()
