"""Python types as JSON Schema, for `llm` and `extract`, and the model's JSON as those types again."""

import dataclasses
import datetime
import types
import typing
from collections.abc import Mapping
from typing import Any

from sandbox_runner.explain import PipelineError
from sandbox_runner.messages import Field
from sandbox_runner.sdk.arguments import as_plain, as_text, as_texts
from sandbox_runner.sdk.queries import Query

_SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object", type(None): "null"}
_JSON_TYPES = (*_SIMPLE.values(), "array")
_QUERY_FIELDS = {"text": str, "site": str | None, "phrase": str | None}


def json_schema(kind: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, Mapping):
        if kind.get("type") in _JSON_TYPES:
            return as_plain(kind)
        properties = {name: json_schema(part) for name, part in kind.items()}
        return {"type": "object", "properties": properties, "required": list(kind), "additionalProperties": False}
    if isinstance(kind, str):
        return {"type": "string", "description": kind}
    if isinstance(kind, list) and len(kind) == 1 and not isinstance(kind[0], str):
        return {"type": "array", "items": json_schema(kind[0])}
    if isinstance(kind, list | tuple) and kind and all(isinstance(choice, str) for choice in kind):
        return {"enum": list(kind)}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [json_schema(argument) for argument in arguments]}
    if list in (kind, origin):
        return {"type": "array", "items": json_schema(arguments[0] if arguments else str)}
    if origin is dict:
        return {"type": "object", "additionalProperties": json_schema(arguments[1])}
    if kind is Query:
        return json_schema(_QUERY_FIELDS)
    if kind is datetime.date:
        return {"type": "string", "description": "a date as YYYY-MM-DD"}
    if dataclasses.is_dataclass(kind) or typing.is_typeddict(kind):
        return json_schema(typing.get_type_hints(kind))
    if isinstance(kind, type) and kind in _SIMPLE:
        return {"type": _SIMPLE[kind]}
    raise PipelineError(
        f"{kind!r} is not a usable type. Use str, int, float, bool, list[...], Query or a dict of those."
    )


def revive(value: Any, kind: Any) -> Any:
    if isinstance(value, list):
        item_kinds = kind if isinstance(kind, list) else typing.get_args(kind)
        return [revive(item, item_kinds[0]) for item in value] if item_kinds else value
    if not isinstance(value, dict):
        return value
    if kind is Query:
        return Query(value["text"], site=value.get("site") or None, phrase=value.get("phrase") or None)
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        return kind(**{name: revive(value.get(name), part) for name, part in typing.get_type_hints(kind).items()})
    if isinstance(kind, Mapping) and kind.get("type") not in _JSON_TYPES:
        return {name: revive(value.get(name), part) for name, part in kind.items()}
    return value


def as_fields(fields: Any) -> list[Field]:
    if not isinstance(fields, Mapping):
        fields = {name: name for name in as_texts("fields", fields)}
    if not fields:
        raise PipelineError("extract() needs at least one field, as in .extract({'price': 'the price in euros'}).")
    result = []
    for name, about in fields.items():
        if isinstance(about, str):
            about = (str, about)
        kind, description = about if isinstance(about, tuple) and len(about) == 2 else (about, name)
        result.append(Field(as_text("A field's name", name), as_text("A description", description), json_schema(kind)))
    return result
