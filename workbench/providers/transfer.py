"""What every request to the web shares: who we say we are, whom we trust, and how much we read."""

import contextlib
import functools
import os
import ssl
import zlib

import certifi
import httpx

from workbench.errors import ServiceError
from workbench.providers.service import Passing

AGENT = "SearchWorkbench"

_NOT_PACKED = {"", "identity", "none", "binary", "utf-8", "utf8"}  # Servers put all of these there.
_GZIP = b"\x1f\x8b"
_NAMES_NO_AUTHORITY = {2, 18, 19, 20, 21}  # OpenSSL's codes for a chain that leads to none that is trusted.


def headers(contact: str = "") -> dict[str, str]:
    about = "desktop research tool" + f"; mailto:{contact}" * bool(contact)
    return {"User-Agent": f"{AGENT}/0.1 ({about})", "Accept-Encoding": "gzip, deflate"}


def tls() -> ssl.SSLContext:
    """Trusts the system's authorities, certifi's, and those in SSL_CERT_FILE and SSL_CERT_DIR."""
    return _trusting(os.environ.get("SSL_CERT_FILE", ""), os.environ.get("SSL_CERT_DIR", ""))


@functools.cache
def _trusting(file: str, folders: str) -> ssl.SSLContext:
    context, system = ssl.create_default_context(cafile=certifi.where()), ssl.get_default_verify_paths()
    for path in filter(None, (system.openssl_cafile, file)):
        with contextlib.suppress(OSError):
            context.load_verify_locations(cafile=path)
    for path in filter(None, (system.openssl_capath, *folders.split(os.pathsep))):
        with contextlib.suppress(OSError):
            context.load_verify_locations(capath=path)
    return context


def failure(error: httpx.HTTPError | ssl.SSLError) -> ServiceError:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):  # Not lasting: the next run may have the authority.
        way_out = (
            "if your network or the site has an authority of its own, name that PEM file in SSL_CERT_FILE"
            if cause.verify_code in _NAMES_NO_AUTHORITY
            else "check the address and this machine's clock"
        )
        return ServiceError(f"its certificate is not trusted ({cause.verify_message.rstrip('.')}); {way_out}")
    said = str(error).rstrip(".") or type(error).__name__
    if isinstance(error, httpx.ProxyError) and not said.startswith("5"):
        return ServiceError(f"the proxy refused it ({said}); check HTTPS_PROXY and NO_PROXY")
    return Passing(f"the connection failed ({'the reply was cut short' if 'complete message body' in said else said})")


async def body(response: httpx.Response, limit: int) -> bytes:
    """Unpacked here, where the size can be bounded before the memory is taken."""
    named = [name.strip() for name in response.headers.get("content-encoding", "").lower().split(",")]
    packing = ", ".join(name for name in named if name not in _NOT_PACKED)
    if packing not in ("", "gzip", "x-gzip", "deflate"):
        raise ServiceError(f"it came in an encoding that was not asked for ({packing[:40]})", lasting=True)
    data = bytearray()
    async for chunk in response.aiter_raw():
        data += chunk
        if len(data) > limit:
            raise too_large(limit)
    try:
        return _unpacked(bytes(data), limit) if packing and data else bytes(data)
    except zlib.error:
        raise Passing("its compressed data is damaged") from None


def too_large(limit: int) -> ServiceError:
    return ServiceError(f"it is larger than {limit >> 20} MB", lasting=True)


def _unpacked(packed: bytes, limit: int) -> bytes:
    # Some servers send deflate without the header that the standard asks for.
    has_header = packed.startswith(_GZIP) or (packed[0] & 0x0F == 8 and int.from_bytes(packed[:2]) % 31 == 0)
    data, copied = bytearray(), 0
    while True:
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)
        data += unpacker.decompress(packed, limit + 1 - len(data))
        # Each part of a gzip stream costs a copy of the rest, so thousands of empty ones are a bomb too.
        if len(data) > limit or (copied := copied + len(packed)) > 16 * limit:
            raise too_large(limit)
        if not unpacker.eof:
            raise Passing("it was cut short")
        if not (packed := unpacker.unused_data).startswith(_GZIP):
            return bytes(data)
