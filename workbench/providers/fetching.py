"""Fetches web pages, checking the address at every redirect."""

import asyncio
import functools
import ssl
import zlib
from dataclasses import dataclass

import httpx

from workbench.errors import ServiceError
from workbench.library.readers import MAX_DOCUMENT_BYTES
from workbench.providers.addresses import permitted_addresses

_HEADERS = {"User-Agent": "SearchWorkbench/0.1 (desktop research tool)", "Accept-Encoding": "gzip"}
_MAX_REDIRECTS = 8
_SECONDS_A_PAGE = 30
_REQUESTS_A_HOST = 6
_PASSING_STATUSES = (408, 425, 429)


@dataclass(frozen=True, slots=True)
class Fetched:
    final_url: str
    data: bytes
    content_type: str
    charset: str | None


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Fetcher:
    def __init__(self) -> None:
        # Requests go to an IP address, so a pool shared between hosts could reuse another host's TLS connection.
        self._clients: dict[str, httpx.AsyncClient] = {}
        self._turns: dict[str, asyncio.Semaphore] = {}

    async def close(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()

    async def fetch(self, address: str) -> Fetched:
        try:
            url = httpx.URL(address)
            for _ in range(_MAX_REDIRECTS):
                if url.scheme not in ("http", "https") or not url.host:
                    raise ServiceError("only http and https addresses can be fetched", lasting=True)
                turn = self._turns.setdefault(url.host, asyncio.Semaphore(_REQUESTS_A_HOST))
                async with turn, asyncio.timeout(_SECONDS_A_PAGE):
                    outcome = await self._get(url)
                if isinstance(outcome, Fetched):
                    return outcome
                url = outcome
        except (httpx.InvalidURL, UnicodeError, OverflowError):
            raise ServiceError("not a valid web address", lasting=True) from None
        except (TimeoutError, httpx.TimeoutException):
            raise ServiceError(f"no complete reply within {_SECONDS_A_PAGE} seconds") from None
        except (httpx.HTTPError, zlib.error) as error:
            raise ServiceError(f"the connection failed ({str(error) or type(error).__name__})") from None
        raise ServiceError("it redirects in a loop", lasting=True)

    async def _get(self, url: httpx.URL) -> Fetched | httpx.URL:
        response = await self._connect(url)
        try:
            status = response.status_code
            if response.has_redirect_location:
                return url.join(response.headers["location"])
            if not response.is_success:
                lasting = status < 500 and status not in _PASSING_STATUSES
                raise ServiceError(f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip(), lasting=lasting)
            data = await _body(response)
            return Fetched(str(url), data, response.headers.get("content-type", ""), response.charset_encoding)
        finally:
            await response.aclose()

    async def _connect(self, url: httpx.URL) -> httpx.Response:
        host = url.raw_host.decode()
        *others, last = await permitted_addresses(host, url.port or (443 if url.scheme == "https" else 80))
        if host not in self._clients:
            self._clients[host] = httpx.AsyncClient(
                verify=_tls(), trust_env=False, timeout=httpx.Timeout(_SECONDS_A_PAGE, connect=8)
            )

        async def send(ip: str) -> httpx.Response:
            headers = _HEADERS | {"Host": url.netloc.decode()}
            request = httpx.Request("GET", url.copy_with(host=ip), headers=headers, extensions={"sni_hostname": host})
            request.extensions["timeout"] = self._clients[host].timeout.as_dict()
            return await self._clients[host].send(request, stream=True)

        for ip in others:
            try:
                return await send(ip)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await send(last)


async def _body(response: httpx.Response) -> bytes:
    # Unpacked here, where the size can be bounded before the memory is taken.
    unpacker = (
        zlib.decompressobj(zlib.MAX_WBITS | 32) if "gzip" in response.headers.get("content-encoding", "") else None
    )
    data = bytearray()
    async for chunk in response.aiter_raw():
        data += unpacker.decompress(chunk, MAX_DOCUMENT_BYTES + 1) if unpacker else chunk
        if len(data) > MAX_DOCUMENT_BYTES:
            raise ServiceError(f"the page is larger than {MAX_DOCUMENT_BYTES >> 20} MB", lasting=True)
    return bytes(data)
