"""Sets the pipeline's clock to the run's recorded start, so that the date is an input like any other."""

import datetime
import time
from typing import Any, Self

_real_datetime = datetime.datetime


class _StandsIn(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _real_datetime)


class _Datetime(datetime.datetime, metaclass=_StandsIn):
    """`date.today` asks `time.time`, but `datetime.now` reads the system's clock itself."""

    @classmethod
    def now(cls, tz: Any = None) -> Self:
        return cls.fromtimestamp(time.time(), tz)

    @classmethod
    def utcnow(cls) -> Self:
        return cls.now(datetime.UTC).replace(tzinfo=None)


def start_clock_at(moment: float) -> None:
    offset = moment - time.monotonic()
    time.time = lambda: offset + time.monotonic()
    _Datetime.__name__ = _Datetime.__qualname__ = "datetime"
    _Datetime.__module__ = "datetime"
    datetime.datetime = _Datetime  # type: ignore[misc]
