"""Reads what models write: reasoning left out, JSON found and held to its schema."""

import json
import re
from typing import Any

_TAGS = "think|thinking|reasoning|thought"
_REASONING = re.compile(rf"(?:\A|(?<=\n))\s*<({_TAGS})>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates open the tag themselves, so the reply only closes it.
_UNOPENED_REASONING = re.compile(rf"\A.*?</(?:{_TAGS})>(?![\"'])", re.DOTALL | re.IGNORECASE)
_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
    "null": type(None),
}


def without_reasoning(reply: str) -> str:
    return _UNOPENED_REASONING.sub("", _REASONING.sub("", reply)).lstrip("\n")


def read_json(reply: str) -> Any:
    """The whole reply, or the first object or array in it, whatever prose or fence is around that."""
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    text = reply.strip()
    try:
        return decoder.decode(text)
    except (ValueError, RecursionError):
        pass
    for opening in list(re.finditer(r'\{\s*["}]|\[\s*[\[{"\]\dtfn-]', text))[:1]:
        try:
            return decoder.raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            raise ValueError("its JSON is broken or cut off") from None
    raise ValueError("it holds no JSON")


def conform(value: Any, schema: dict[str, Any], where: str = "the value") -> Any:
    """The value, with left-out nulls filled in. Servers may ignore a schema, so every reply comes through here."""
    if "anyOf" in schema or isinstance(schema.get("type"), list):
        options = schema.get("anyOf") or [schema | {"type": kind} for kind in schema["type"]]
        problems = []
        for option in options:
            try:
                return conform(value, option, where)
            except ValueError as problem:
                problems.append(problem)
        raise problems[0]
    if "enum" in schema and value not in schema["enum"]:
        raise ValueError(f"{where} is not one of {schema['enum']}")
    kind = schema.get("type")
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        value = int(value)
    if kind in _TYPES and (not isinstance(value, _TYPES[kind]) or (isinstance(value, bool) and kind != "boolean")):
        raise ValueError(f"{where} is not of type {kind}")
    if kind == "array":
        return [conform(item, schema.get("items", {}), f"an item of {where}") for item in value]
    if kind == "object":
        properties, required = schema.get("properties", {}), schema.get("required", ())
        wanted = {name: part for name, part in properties.items() if name in value or name in required}
        return value | {name: conform(value.get(name), part, f"'{name}'") for name, part in wanted.items()}
    return value
