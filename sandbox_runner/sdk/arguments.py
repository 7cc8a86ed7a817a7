"""Checks what a pipeline passes to the SDK, and words the mistakes."""

import dataclasses
import datetime
import functools
import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ParamSpec, TypeVar

from sandbox_runner.explain import PipelineError, did_you_mean

P = ParamSpec("P")
R = TypeVar("R")

MAX_DEPTH = 40


def written_signature(function: Callable[..., Any]) -> str:
    """A call's arguments as the guide and the errors give them: no types and no `self`."""
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty)).replace("Ellipsis", "...")


def sdk_call(function: Callable[P, R]) -> Callable[P, R]:
    """Replaces Python's complaint about a call's arguments with one that names the way out."""
    name = function.__qualname__.removesuffix(".__init__").rpartition(".")[2]

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise  # It came from inside the call, not from its arguments.
        known = [p for p in inspect.signature(function).parameters if p != "self"]
        usage = f"Call it as {name}{written_signature(function)}."
        for given in kwargs:
            if given not in known:
                raise PipelineError(f"{name}() has no argument '{given}'.{did_you_mean(given, known) or ' ' + usage}")
        raise PipelineError(f"{name}() was given too few or too many arguments. {usage}")

    return checked


def wrong(name: str, expected: str, value: object) -> PipelineError:
    shown = repr(value) if isinstance(value, str | int | float | None) else f"a {type(value).__name__}"
    return PipelineError(f"{name} must be {expected}, not {shown[:60]}.")


def as_text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong(name, "a string", value)
    return value


def as_texts(name: str, value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str):
        return [value]
    if not isinstance(value, Iterable):
        raise wrong(name, "a string or a list of strings", value)
    return [as_text(f"Each item of {name}", item) for item in value]


def as_count(name: str, value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < 0:
        raise wrong(name, "a whole number, 0 or more", value)
    return value


def as_function(name: str, value: Any, example: str) -> Callable[[Any], Any]:
    if not callable(value):
        raise wrong(name, f"a function, such as {example}", value)
    return value


def as_semantic(value: Any) -> float | None:
    if value is not None and not (isinstance(value, int | float) and 0 <= value <= 1):
        raise wrong("semantic", "a number from 0 (words) to 1 (meaning)", value)
    return value


def as_day(name: str, value: object) -> str | None:
    """An ISO date. A year or a month means its first day."""
    if value is None:
        return None
    if match := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ].*)?)?)?", str(value)):
        try:
            return datetime.date(*(int(part or 1) for part in match.groups())).isoformat()
        except ValueError:
            pass
    raise wrong(name, "a date such as '2024-01-31'", value)


def as_plain(value: Any, special: Callable[[Any], Any] = lambda _: NotImplemented, depth: int = 0) -> Any:
    """A value as JSON can carry it. `special` may take over for any part by returning what stands for it."""
    if depth > MAX_DEPTH:
        raise PipelineError(f"This value contains itself, or is nested over {MAX_DEPTH} deep. Pass a flatter one.")
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if (replacement := special(value)) is not NotImplemented:
        return replacement
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(as_plain(k, special, depth + 1)): as_plain(v, special, depth + 1) for k, v in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray | type):
        return [as_plain(item, special, depth + 1) for item in value]
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
