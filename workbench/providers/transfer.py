"""What every request to the web shares: who we say we are, whom we trust, and how much we read."""

import functools
import ssl
import zlib

import httpx

from workbench.errors import ServiceError
from workbench.providers.service import Passing

AGENT = "SearchWorkbench"


def headers(contact: str = "") -> dict[str, str]:
    about = "desktop research tool" + f"; mailto:{contact}" * bool(contact)
    return {"User-Agent": f"{AGENT}/0.1 ({about})", "Accept-Encoding": "gzip"}


@functools.cache
def tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def failure(error: httpx.HTTPError) -> ServiceError:
    return Passing(f"the connection failed ({str(error).rstrip('.') or type(error).__name__})")


async def body(response: httpx.Response, limit: int) -> bytes:
    """Unpacked here, where the size can be bounded before the memory is taken."""
    packed = "gzip" in response.headers.get("content-encoding", "")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32) if packed else None
    data = bytearray()
    try:
        async for chunk in response.aiter_raw():
            data += unpacker.decompress(chunk, limit + 1) if unpacker else chunk
            if len(data) > limit:
                raise ServiceError(f"it is larger than {limit >> 20} MB", lasting=True)
    except zlib.error:
        raise Passing("its compressed data is damaged") from None
    if unpacker and data and not unpacker.eof:
        raise Passing("it was cut short")
    return bytes(data)
