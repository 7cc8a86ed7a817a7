"""Requests to a cluster, which go on to its next node when one does not answer."""

import os
import time
from collections.abc import Iterable
from typing import Any

import httpx
import msgspec
from msgspec import json

from workbench.errors import ServiceError
from workbench.models.endpoint import is_loopback, offline

# Long enough for a cluster to notice that a node has gone, and to put the replicas in its place.
PAUSES = (0.25, 0.5, 1, 2, 4, 8)

_PASSING = (429, 502, 503, 504)


class Refused(ServiceError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, total=status in (401, 403, 404))
        self.status = status


def cause_of(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)[:300]
    deepest = next(iter(error.get("root_cause") or ()), error)
    return str(deepest.get("reason") or deepest.get("type"))[:300]


def lines(objects: Iterable[object]) -> bytes:
    return json.Encoder().encode_lines(objects)


class Client:
    def __init__(self, nodes: tuple[str, ...]) -> None:
        self.nodes = nodes
        self._answering = 0
        self._has_answered = False
        user = os.environ.get("OPENSEARCH_USERNAME")
        self._http = httpx.Client(
            auth=(user, os.environ.get("OPENSEARCH_PASSWORD", "")) if user else None,
            timeout=httpx.Timeout(90, connect=5),
            mounts={f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")},  # Never through a proxy.
        )

    def call(self, method: str, path: str, body: object = None) -> Any:
        """A body that is bytes is JSON Lines."""
        if offline() and not all(is_loopback(httpx.URL(node).host) for node in self.nodes):
            raise ServiceError("OpenSearch cannot be reached while WORKBENCH_OFFLINE is set.", total=True)
        kind = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        content = body if body is None or isinstance(body, bytes) else json.encode(body)
        problem = ""
        for pause in (0, *PAUSES):
            time.sleep(pause)
            first = self._answering
            for number in (*range(first, len(self.nodes)), *range(first)):
                try:
                    url = f"{self.nodes[number]}/{path}"
                    response = self._http.request(method, url, content=content, headers={"Content-Type": kind})
                except httpx.HTTPError as error:
                    problem = str(error) or type(error).__name__
                    continue
                self._has_answered = True
                if response.status_code not in _PASSING:
                    self._answering = number
                    return self._read(response, self.nodes[number])
                problem = f"HTTP {response.status_code}"
            if not self._has_answered:  # It is down, or the address is wrong: waiting would not help.
                break
        self._has_answered = False
        raise ServiceError(
            f"OpenSearch does not answer at {' or '.join(self.nodes)} ({problem}). Check that it runs, and try again.",
            total=True,
        )

    def _read(self, response: httpx.Response, node: str) -> Any:
        status = response.status_code
        if status in (401, 403):
            way_out = "Set OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD to a user who may do this."
            raise Refused(f"OpenSearch at {node} refused the request (HTTP {status}). {way_out}", status)
        try:
            reply = json.decode(response.content, type=dict)
        except msgspec.DecodeError:
            raise ServiceError(f"What answers at {node} is not OpenSearch. Check the address.", total=True) from None
        if not response.is_success:
            raise Refused(f"OpenSearch refused the request: {cause_of(reply.get('error', status))}.", status)
        return reply
