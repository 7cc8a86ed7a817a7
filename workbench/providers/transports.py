"""Sends a GET by the route that was permitted, and keeps a bounded number of connections for the next."""

import contextlib
import functools
import ssl
from collections.abc import AsyncIterator

import httpx

from workbench.errors import ServiceError
from workbench.providers import transfer
from workbench.providers.addresses import Route

_MOST_IDLE = 64
_TIMEOUTS = {"connect": 8}

# Requests go to an IP address, so a connection shared between hosts could be one that was checked for another's name.
_Key = tuple[str, bytes, str]


@functools.cache
def _trusting_nobody() -> ssl.SSLContext:
    """httpx wants one for plain HTTP too, and the authorities take a tenth of a second to load."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Transports:
    """Each has one connection: one httpx pool takes time quadratic in its connections."""

    def __init__(self) -> None:
        self._idle: list[tuple[_Key, httpx.AsyncHTTPTransport]] = []

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        for _, transport in idle:
            await transport.aclose()

    @contextlib.asynccontextmanager
    async def get(self, url: httpx.URL, route: Route, headers: dict[str, str]) -> AsyncIterator[httpx.Response]:
        ways = [route.proxy] if route.proxy else list(route.addresses)
        for way in ways:
            key = (url.scheme, url.netloc, way)
            transport = self._take(key) or _new_transport(url, route.proxy)
            try:
                try:
                    response = await transport.handle_async_request(_request(url, route, way, headers))
                except (httpx.ConnectError, httpx.ConnectTimeout):
                    if way == ways[-1]:
                        raise
                    route.addresses.sort(key=way.__eq__)  # The next request tries it last.
                    continue
                try:
                    yield response
                finally:
                    await response.aclose()
                return
            finally:
                self._idle.append((key, transport))
                if len(self._idle) > _MOST_IDLE:
                    await self._idle.pop(0)[1].aclose()

    def _take(self, key: _Key) -> httpx.AsyncHTTPTransport | None:
        place = next((place for place in reversed(range(len(self._idle))) if self._idle[place][0] == key), None)
        return None if place is None else self._idle.pop(place)[1]


def _request(url: httpx.URL, route: Route, way: str, headers: dict[str, str]) -> httpx.Request:
    headers = {"Host": url.netloc.decode()} | headers
    if route.proxy:
        return httpx.Request("GET", url, headers=headers, extensions={"timeout": _TIMEOUTS})
    host = url.raw_host.decode()
    target = url if host == way else url.copy_with(host=way)
    return httpx.Request("GET", target, headers=headers, extensions={"timeout": _TIMEOUTS, "sni_hostname": host})


def _new_transport(url: httpx.URL, proxy: str | None) -> httpx.AsyncHTTPTransport:
    try:
        via = proxy and httpx.Proxy(proxy, ssl_context=transfer.tls() if proxy.startswith("https:") else None)
    except (ValueError, httpx.InvalidURL):  # Their words would show its password.
        raise ServiceError("the proxy's address is not valid; check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY") from None
    return httpx.AsyncHTTPTransport(transfer.tls() if url.scheme == "https" else _trusting_nobody(), proxy=via)
