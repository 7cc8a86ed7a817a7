"""Which addresses may be fetched."""

import asyncio
import ipaddress
import os
import socket

from workbench.errors import ServiceError
from workbench.models.endpoint import is_loopback, offline

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def _is_public(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast


async def permitted_addresses(host: str, port: int) -> list[str]:
    """The caller connects to these very addresses, so a second look-up cannot give a different answer."""
    if offline() and not is_loopback(host):
        raise ServiceError("not fetched, because WORKBENCH_OFFLINE is set")
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ServiceError(f"the host {host} could not be found") from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    allowed = {name.strip().lower() for name in os.environ.get("WORKBENCH_ALLOW_HOSTS", "").split(",")}
    if not allowed & {host, f"{host}:{port}"} and not all(_is_public(ipaddress.ip_address(a)) for a in addresses):
        raise ServiceError(f"{host} is a private address; add it to WORKBENCH_ALLOW_HOSTS to fetch from it")
    return addresses
