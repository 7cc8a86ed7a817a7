"""Which addresses may be fetched, and by which way: straight, or through the user's proxy."""

import asyncio
import contextlib
import ipaddress
import os
import re
import socket
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from workbench.errors import ServiceError
from workbench.models.endpoint import is_loopback, offline

_SECONDS_A_LOOKUP = 10
_HOLDING_IPV4 = [ipaddress.ip_network(block) for block in ("64:ff9b::/96", "::/96")]
_LOCAL_NAT64 = ipaddress.ip_network("64:ff9b:1::/48")
# One word, an ending that is kept for local networks, or a number in a spelling that a proxy may take for an address.
_LOCAL_NAME = re.compile(r"[^.]*|.*\.(local|localhost|localdomain|internal|intranet|lan|corp|home|arpa|\d+|0x\w*)")

# The loop's own few threads would all be taken by a few names that are slow to resolve.
_lookups = ThreadPoolExecutor(32, "lookup")


@dataclass(frozen=True, slots=True)
class Route:
    addresses: list[str]  # Without a proxy the caller connects to these very ones, so no second look-up can differ.
    proxy: str | None = field(default=None, repr=False)  # It may hold a password.


def is_listed(host: str, port: int) -> bool:
    """Whether the user has named it as their own."""
    listed = {name.strip().lower() for name in os.environ.get("WORKBENCH_ALLOW_HOSTS", "").split(",")}
    return not listed.isdisjoint({host, f"{host}:{port}", f"[{host}]", f"[{host}]:{port}"})


def is_public(written: str) -> bool:
    address = ipaddress.ip_address(written)
    if isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local or address in _LOCAL_NAT64:
            return False
        holds_ipv4 = any(address in block for block in _HOLDING_IPV4)
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if holds_ipv4 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast


async def route_to(scheme: str, host: str, port: int) -> Route:
    if offline() and not is_loopback(host):
        raise ServiceError("not fetched, because WORKBENCH_OFFLINE is set")
    proxy, addresses = _proxy_for(scheme, host, port), await _look_up(host, port)
    if not addresses and not proxy:
        raise ServiceError(f"the host {host} could not be found")
    # Behind a proxy, this machine often cannot look up outside names at all.
    is_outside = all(map(is_public, addresses)) if addresses else not _LOCAL_NAME.fullmatch(host.rstrip("."))
    if not is_outside and not is_listed(host, port):
        raise ServiceError(f"{host} is a private address; add it to WORKBENCH_ALLOW_HOSTS to fetch from it")
    return Route(addresses, proxy)


async def _look_up(host: str, port: int) -> list[str]:
    with contextlib.suppress(ValueError):
        return [str(ipaddress.ip_address(host))]
    loop = asyncio.get_running_loop()
    limit = asyncio.timeout(None)

    def start_clock() -> None:
        with contextlib.suppress(RuntimeError):  # The wait is over already.
            limit.reschedule(loop.time() + _SECONDS_A_LOOKUP)

    def look_up() -> list[str]:
        loop.call_soon_threadsafe(start_clock)  # Waiting for a thread says nothing of this name.
        return [str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]

    try:
        async with limit:
            return list(dict.fromkeys(await loop.run_in_executor(_lookups, look_up)))
    except (OSError, UnicodeError):
        return []


def _proxy_for(scheme: str, host: str, port: int) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or is_loopback(host) or urllib.request.proxy_bypass(f"{host}:{port}"):
        return None
    for block in proxies.get("no", "").split(","):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(block.strip(), strict=False):
                return None
    return proxy if "://" in proxy else f"http://{proxy}"
