"""Fetches and reads web pages. The address and robots.txt are checked at every redirect."""

import asyncio
import contextlib
import functools
import re
import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import httpx
from protego import Protego

from workbench.errors import ServiceError
from workbench.library import page_readers
from workbench.library.readers import MAX_DOCUMENT_BYTES, Reading
from workbench.library.readers.web_page import Wall, WebPage
from workbench.providers import transfer
from workbench.providers.addresses import Route, route_to
from workbench.providers.hosts import Host, Late
from workbench.providers.pacing import retry_after
from workbench.providers.service import Passing, Throttled
from workbench.providers.transports import Transports

T = TypeVar("T")

SECONDS_A_PAGE = 30
SECONDS_A_FILE = 120
SECONDS_FOR_ROBOTS = 10
MAX_FILE_BYTES = 64 * 2**20

_MAX_REDIRECTS = 10
_MAX_ROBOTS_REDIRECTS = 5
_ROBOTS_BYTES_READ = 512 * 2**10
_MAX_ERROR_BYTES = 2**20
_PAGES_AT_ONCE = 128  # Bounds the sockets, and the pages that wait in memory for a reader.
_PAUSE_WHEN_THROTTLED = 1.0  # Where the host names none.
_ACCEPT = "text/html, application/xhtml+xml, application/pdf;q=0.9, */*;q=0.8"
_FILE_TYPES = re.compile(r"pdf|octet-stream|download|officedocument")
_NO_DOCUMENTS = re.compile(r"(image|audio|video|font)/")
_REFUSALS: dict[int, Wall | None] = {401: Wall.LOGIN, 402: Wall.PAYWALL, 403: None, 405: None, 429: None, 503: None}
_WAY_OUT = "open it in your browser, and supply a saved copy"


@dataclass(frozen=True, slots=True)
class Fetched:
    final_url: str
    data: bytes
    reading: Reading
    pdf_url: str = ""  # Where a paper's page says that its PDF is.


class Walled(ServiceError):
    """Something else stands in the page's place. A paper's wall may still say which paper, and where its PDF is."""

    def __init__(self, wall: Wall, status: int, pdf_url: str = "", doi: str = "") -> None:
        super().__init__(wall.value + f" (HTTP {status})" * (status >= 400) + f"; {_WAY_OUT}", lasting=True)
        self.pdf_url, self.doi = pdf_url, doi


class _Once(Generic[T]):
    """Work that all of a host's pages wait for, and whose failure is theirs."""

    def __init__(self, work: Callable[[], Awaitable[T]]) -> None:
        self._work, self._lock = work, asyncio.Lock()
        self._outcome: list[T | ServiceError] = []

    async def get(self) -> T:
        if not self._outcome:
            async with self._lock:
                if not self._outcome:
                    try:
                        self._outcome.append(await self._work())
                    except ServiceError as problem:
                        self._outcome.append(problem)
        if isinstance(outcome := self._outcome[0], ServiceError):
            raise ServiceError(str(outcome), lasting=outcome.lasting)
        return outcome


@dataclass(frozen=True, slots=True)
class _Site:
    host: Host
    route: _Once[Route]
    robots: _Once[Protego]


@dataclass(slots=True)
class _Visit:
    """One page's way through its redirects. Some sites loop until they get their cookie back."""

    url: httpx.URL
    for_robots: bool = False
    cookies: httpx.Cookies = field(default_factory=httpx.Cookies)


@dataclass(frozen=True, slots=True)
class _Reply:
    response: httpx.Response
    data: bytes


class Fetcher:
    """What it learns of a host, its pace and its robots.txt, lasts as long as it does."""

    def __init__(self) -> None:
        self._headers = transfer.headers() | {"Accept": _ACCEPT}
        self._transports = Transports()
        self._sites: dict[tuple[str, bytes], _Site] = {}
        self._places = asyncio.Semaphore(_PAGES_AT_ONCE)

    async def hang_up(self) -> None:
        await self._transports.close()

    async def fetch(self, address: str) -> Fetched:
        visit = _Visit(_web_address(address))
        for _ in range(_MAX_REDIRECTS + 1):
            site = self._site(visit.url)
            route = await site.route.get()
            if not (await site.robots.get()).can_fetch(str(visit.url), transfer.AGENT):
                raise ServiceError(f"the robots.txt of {visit.url.host} disallows it; {_WAY_OUT}", lasting=True)
            outcome = await site.host.attempt(functools.partial(self._page, visit, route))
            if isinstance(outcome, Fetched):
                return outcome
            visit.url = outcome
        raise ServiceError("it redirects in a loop", lasting=True)

    def _site(self, url: httpx.URL) -> _Site:
        if (key := (url.scheme, url.netloc)) not in self._sites:
            name, port = url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80)
            host = Host(name, port)
            route = _Once(functools.partial(route_to, url.scheme, name, port))
            self._sites[key] = _Site(host, route, _Once(functools.partial(self._robots, url, host)))
        return self._sites[key]

    async def _robots(self, page: httpx.URL, host: Host) -> Protego:
        """As in RFC 9309: a file that is not there allows everything, and one that cannot be had allows nothing."""
        visit = _Visit(page.join("/robots.txt"), for_robots=True)
        for _ in range(_MAX_ROBOTS_REDIRECTS + 1):
            site = self._site(visit.url)
            outcome = await site.host.attempt(functools.partial(self._robots_file, visit, await site.route.get()))
            if isinstance(outcome, str):
                rules = await asyncio.to_thread(Protego.parse, outcome)
                host.keep_apart(rules.crawl_delay(transfer.AGENT) or 0)
                return rules
            visit.url = outcome
        return Protego.parse("")

    async def _robots_file(self, visit: _Visit, route: Route) -> str | httpx.URL:
        async with self._places:
            try:
                reply = await self._get(visit, route)
            except ServiceError as unusable:
                if unusable.lasting:
                    raise ServiceError(f"its robots.txt cannot be read, because {unusable}") from None
                raise
            status = reply.response.status_code
            if reply.response.has_redirect_location:
                with contextlib.suppress(ServiceError):
                    return _web_address(reply.response.headers["location"], visit.url)
            if status >= 500 or status in (407, 429):
                problem = await _refusal(visit.url, reply)
                if isinstance(problem, Passing):
                    problem.args = (f"{problem} for its robots.txt, without which nothing may be fetched",)
                raise problem
            return reply.data[:_ROBOTS_BYTES_READ].decode("utf-8-sig", "replace") if reply.response.is_success else ""

    async def _page(self, visit: _Visit, route: Route) -> Fetched | httpx.URL:
        url = visit.url
        async with self._places:
            reply = await self._get(visit, route)
            if reply.response.has_redirect_location:
                return _web_address(reply.response.headers["location"], url)
            if not reply.response.is_success or _is_challenge(reply.response):
                raise await _refusal(url, reply)
            page = await _read(reply)
        # A page that refreshes itself has not moved.
        if (target := _joined(url, page.moved_to)) and target.partition("#")[0] != str(url).partition("#")[0]:
            return httpx.URL(target)
        if page.wall:
            raise Walled(page.wall, reply.response.status_code, _joined(url, page.pdf_url), page.doi)
        if page.reading is None:
            raise ServiceError(f"not read, because {page.problem}", lasting=not page.interrupted)
        return Fetched(str(url), reply.data, page.reading, _joined(url, page.pdf_url))

    async def _get(self, visit: _Visit, route: Route) -> _Reply:
        seconds, headers = SECONDS_FOR_ROBOTS if visit.for_robots else SECONDS_A_PAGE, self._headers
        if visit.cookies:
            headers = headers | dict(httpx.Request("GET", visit.url, cookies=visit.cookies).headers)
            del headers["host"]
        try:
            async with asyncio.timeout(seconds) as limit, self._transports.get(visit.url, route, headers) as response:
                if "set-cookie" in response.headers:
                    response.request = httpx.Request("GET", visit.url)
                    visit.cookies.extract_cookies(response)
                if not response.is_success:
                    return _Reply(response, await _error_body(response))
                kind, most = response.headers.get("content-type", "").lower(), MAX_DOCUMENT_BYTES
                if _NO_DOCUMENTS.match(kind):
                    if visit.for_robots:
                        return _Reply(response, b"")
                    raise ServiceError(f"it is no document, but {kind.partition(';')[0][:40]}", lasting=True)
                if _FILE_TYPES.search(kind) and not visit.for_robots:
                    limit.reschedule((limit.when() or 0) + SECONDS_A_FILE - seconds)
                    seconds, most = SECONDS_A_FILE, MAX_FILE_BYTES
                if int(response.headers.get("content-length", 0)) > most:
                    raise transfer.too_large(most)
                return _Reply(response, await transfer.body(response, most))
        except TimeoutError:
            raise Late(f"no complete reply within {seconds:g} seconds") from None
        except httpx.ConnectTimeout:
            raise Late(f"{'the proxy' if route.proxy else 'the host'} did not answer") from None
        except (httpx.HTTPError, ssl.SSLError) as error:
            problem = transfer.failure(error)
            if route.proxy and isinstance(problem, Passing):
                problem.args = (f"{problem}, through the proxy",)
            raise problem from None
        except ServiceError:
            raise
        except Exception as error:  # httpx lets some through, as from a SOCKS proxy, and one page must not end a run.
            raise ServiceError(f"the request failed ({type(error).__name__})") from error


def _web_address(written: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(written.strip()) if base else httpx.URL(written)
        if url.scheme not in ("http", "https") or not url.host:
            raise ServiceError("only http and https addresses can be fetched", lasting=True)
        if "%" not in url.host and (url.port is None or 0 < url.port < 2**16):
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise ServiceError(f"{'it redirects to what is ' * bool(base)}not a valid web address", lasting=True)


def _joined(base: httpx.URL, written: str) -> str:
    with contextlib.suppress(ServiceError):
        return written and str(_web_address(written, base))
    return ""


async def _error_body(response: httpx.Response) -> bytes:
    """It may show a wall, and reading it keeps the connection. The status stands without it."""
    with contextlib.suppress(ServiceError, httpx.HTTPError, ssl.SSLError, TimeoutError):
        async with asyncio.timeout(2):
            return await transfer.body(response, _MAX_ERROR_BYTES)
    return b""


async def _read(reply: _Reply) -> WebPage:
    response = reply.response
    is_html = "html" in response.headers.get("content-type", "").lower()
    job = page_readers.Job(reply.data, is_html, response.charset_encoding, refused=not response.is_success)
    return await asyncio.wrap_future(page_readers.read(job))


def _is_challenge(response: httpx.Response) -> bool:
    return any(response.headers.get(name) in ("challenge", "captcha") for name in ("cf-mitigated", "x-amzn-waf-action"))


async def _refusal(url: httpx.URL, reply: _Reply) -> ServiceError:
    status = reply.response.status_code
    if _is_challenge(reply.response):
        return Walled(Wall.BOT_CHECK, status)
    if status in _REFUSALS:
        page = await _read(reply) if reply.data else WebPage()
        # An outage's page may well be a script's empty shell, and that passes.
        shown = page.wall if status < 429 or page.wall is Wall.BOT_CHECK else None
        if wall := shown or _REFUSALS[status]:
            return Walled(wall, status, _joined(url, page.pdf_url), page.doi)
    words = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
    seconds = retry_after(reply.response.headers)
    if status == 429 or (status == 503 and seconds):
        return Throttled(words, _PAUSE_WHEN_THROTTLED if seconds is None else seconds)
    if 500 <= status < 600 or status in (408, 425):
        return Passing(words)
    if status == 407:
        return ServiceError(f"the proxy refused it ({words}); check HTTP_PROXY and NO_PROXY")
    return ServiceError(words + f"; {_WAY_OUT}" * (status == 403), lasting=True)
