"""Makes an index for a collection, or checks the user's mapping of one that is already there."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from workbench.errors import WrongCall
from workbench.library.opensearch import layout
from workbench.library.opensearch.client import Client, Refused
from workbench.store.collections import Cluster

_INDEX = re.compile(r"[a-z0-9][a-z0-9._*-]{0,200}")


def set_up(cluster: Cluster) -> Cluster:
    cluster = replace(cluster, nodes=tuple(map(_node, cluster.nodes)))
    if not _INDEX.fullmatch(cluster.index):
        raise WrongCall(f"'{cluster.index}' cannot name an index. Give --index in small letters, digits, - and _.")
    if unknown := set(cluster.fields) - set(layout.ROLES):
        raise WrongCall(f"'{min(unknown)}' is not a role for a field. Use {', '.join(layout.ROLES)}.")
    client = Client(cluster.nodes)
    try:
        mappings = [index["mappings"] for index in client.call("GET", f"{cluster.index}/_mapping").values()]
    except Refused as refusal:
        if refusal.status != 404:
            raise
        mappings = []
    if not mappings and cluster.fields:
        raise WrongCall(f"There is no index '{cluster.index}'. Check its name, or leave out --field to make it.")
    if not mappings:
        client.call("PUT", cluster.index, layout.OWN_INDEX)
    elif cluster.fields or [mapping.get("_meta") for mapping in mappings] != [layout.OWN_MARK]:
        _check(cluster, dict(field for mapping in mappings for field in _fields(mapping)))
    return replace(cluster, documents=client.call("GET", f"{cluster.index}/_count")["count"])


def _node(written: str) -> str:
    try:
        parts = urlsplit(written)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if "@" in written:
        raise WrongCall(
            "An address is stored, so it cannot hold a login. Set OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD."
        )
    if not valid:
        raise WrongCall(f"'{written}' is not a node's address. Give one such as http://localhost:9200.")
    return written.rstrip("/")


def _fields(mapping: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, field in mapping.get("properties", {}).items():
        if "properties" in field:
            yield from _fields(field, f"{prefix}{name}.")
        else:
            yield prefix + name, field.get("type", "")


def _check(cluster: Cluster, types: dict[str, str]) -> None:
    listed = f"The fields of '{cluster.index}' are: {', '.join(list(types)[:40]) or 'none'}."
    if "text" not in cluster.fields:
        raise WrongCall(f"The index is already there. Say where its text is, with --field text=NAME. {listed}")
    for role, field in cluster.fields.items():
        if field not in types:
            raise WrongCall(f"There is no field '{field}'. {listed}")
        if role == "date" and not types[field].startswith("date"):
            raise WrongCall(f"The field '{field}' is of type {types[field]}, not date. Map another, or leave it out.")
        if role == "text" and "text" not in types[field]:
            raise WrongCall(f"The field '{field}' is of type {types[field]}, so its words cannot be found. {listed}")
