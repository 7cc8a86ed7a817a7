"""One service's requests: in their turn, bounded in size and time, tried again, and with failures put into words."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import httpx

from workbench.errors import ServiceError
from workbench.models.endpoint import is_loopback, offline
from workbench.providers import transfer
from workbench.providers.pacing import LONGEST_WAIT, Pace, retry_after
from workbench.providers.service import Account, OutOfOrder, Passing, Reply, Service, Throttled

T = TypeVar("T")

TRIES = 10
SECONDS_A_REPLY = 30
SECONDS_A_MODELS_REPLY = 120

_MAX_BYTES = 64 * 2**20
_TRIES_OF_A_SILENT_SERVICE = 4
_LOST_BEFORE_GIVING_UP = 20  # Requests in a row that failed at every try. The service is then taken to be down.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError)


class Connection:
    def __init__(self, service: Service, account: Account, pace: Pace) -> None:
        self.account = account
        self._service, self._pace = service, pace
        self._clients: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []
        self._out_of_order: OutOfOrder | None = None
        self._first_is_out, self._heard = False, asyncio.Event()
        self._lost_in_a_row = 0

    async def close(self) -> None:
        while self._clients:
            await self._clients.pop().aclose()

    async def request(
        self, method: str, path: str, read: Callable[[bytes], T], *,
        params: Mapping[str, Any] | None = None, json: object = None, form: Mapping[str, str] | None = None,
        extra_headers: Mapping[str, str] | None = None,
    ) -> T:  # fmt: skip
        headers = transfer.headers(self.account.contact * self._service.asks_for_contact)
        headers |= self._service.headers(self.account) | dict(extra_headers or {})
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise OutOfOrder("its key or the contact address has characters that none can have; paste it again")
        try:
            request = httpx.Request(
                method, self.account.url + path, params=params, json=json, data=form, headers=headers
            )
        except httpx.InvalidURL as error:
            raise ServiceError(f"the request cannot be sent ({error})", lasting=True) from None
        if self._service.key == "needed" and not self.account.key:
            raise OutOfOrder(f"it needs a key{self._how_to_give_a_key()}")
        if offline() and not is_loopback(request.url.host):
            raise OutOfOrder("it was not contacted, because WORKBENCH_OFFLINE is set")
        # The first request goes alone until there is any reply, so that a wrong key is sent once.
        if self._first_is_out:
            await self._heard.wait()
        self._first_is_out = True
        try:
            return await self._attempt(request, read)
        finally:
            self._heard.set()

    async def _attempt(self, request: httpx.Request, read: Callable[[bytes], T]) -> T:
        failures = 0

        async def once() -> T:
            nonlocal failures
            try:
                return self._read(await self._send(request), read)
            except Passing as problem:
                failures += 1
                if not self._heard.is_set() and failures == _TRIES_OF_A_SILENT_SERVICE:
                    raise self._give_up(f"{problem}; check the network and its address") from None
                raise

        self._check()
        try:
            result = await self._pace.attempt(once, TRIES)
        except Passing as problem:
            self._lost_in_a_row += 1
            if isinstance(problem, Throttled) and (problem.seconds or 0) > LONGEST_WAIT:
                raise self._give_up(f"{problem}; run again then") from None
            if self._lost_in_a_row >= _LOST_BEFORE_GIVING_UP:
                raise self._give_up(f"{problem}, again and again; run again later") from None
            raise
        self._lost_in_a_row = 0
        return result

    def _check(self) -> None:
        if self._out_of_order:
            raise OutOfOrder(str(self._out_of_order))

    def _give_up(self, why: str) -> OutOfOrder:
        self._out_of_order = self._out_of_order or OutOfOrder(why)
        return self._out_of_order

    async def _send(self, request: httpx.Request) -> Reply:
        self._check()
        # A client a request: one httpx pool takes time quadratic in its connections.
        client = self._idle.pop() if self._idle else self._new_client(request.url.host)
        seconds = SECONDS_A_MODELS_REPLY if self._service.is_a_model else SECONDS_A_REPLY
        try:
            async with asyncio.timeout(seconds):
                response = await client.send(request, stream=True)
                try:
                    reply = Reply(response.status_code, response.headers, await transfer.body(response, _MAX_BYTES))
                finally:
                    await response.aclose()
        except TimeoutError:
            raise Passing(f"no complete reply within {seconds} seconds") from None
        except httpx.HTTPError as error:
            raise transfer.failure(error) from None
        finally:
            self._idle.append(client)
        self._heard.set()
        if problem := self._service.problem(reply, self.account) or self._by_status(reply):
            problem.args = (self._without_key(str(problem)),)
            raise self._give_up(str(problem)) if isinstance(problem, OutOfOrder) else problem
        return reply

    def _new_client(self, host: str) -> httpx.AsyncClient:
        self._clients.append(httpx.AsyncClient(verify=transfer.tls(), trust_env=not is_loopback(host), timeout=None))
        return self._clients[-1]

    def _by_status(self, reply: Reply) -> ServiceError | None:
        status = reply.status
        if 200 <= status < 300:
            return None
        if status in (401, 403):
            cause = "it refused the key" if self.account.key else "it refused a request with no key"
            way_out = self._how_to_give_a_key() * (self._service.key != "none")
            return OutOfOrder(f"{cause if way_out else 'it refused the request'} (HTTP {status}){way_out}")
        if status == 402:
            return OutOfOrder("the account has no credit left; add some, or choose another service")
        if 300 <= status < 400:
            return OutOfOrder(f"it redirects elsewhere (HTTP {status}), where the key is not sent; check its address")
        seconds = retry_after(reply.headers)
        if status == 429 or (status == 503 and seconds):
            return Throttled(f"too many requests (HTTP {status})", seconds)
        said = " ".join(self._without_key(self._service.message(reply)).split())[:200].rstrip(".")
        words = f"HTTP {status}" + f": {said}" * bool(said)
        return Passing(words) if status >= 500 or status in (408, 425) else ServiceError(words)

    def _how_to_give_a_key(self) -> str:
        variable = "".join(f", or set {name}" for name in self._service.key_variables[:1])
        command = f"`workbench providers use {self._service.name} --key`"
        return f"; enter a valid one in Library > Search Services or with {command}{variable}"

    def _read(self, reply: Reply, read: Callable[[bytes], T]) -> T:
        try:
            return read(reply.body)
        except _MALFORMED:
            raise Passing("its reply was malformed" if reply.body.strip() else "its reply was empty") from None

    def _without_key(self, text: str) -> str:
        return text.replace(self.account.key, "[key]") if len(self.account.key) > 3 else text
