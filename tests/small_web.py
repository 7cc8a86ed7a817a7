"""A web of the test's own: sites, names, an authority and a proxy, all on loopback. Nothing else can be reached."""

import contextlib
import select
import socket
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest
import trustme
from researcher import Researcher

from workbench.providers import addresses, hosts, pacing

OUTSIDE, INSIDE = "127.0.0.1", "127.0.0.2"  # The first stands for every public address.
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")


class Origin:
    """`pages` maps a path to HTML, to a status, a body and headers, or to a function of the request that gives one."""

    def __init__(self, name, address, tls):
        self.pages, self.requests, self.moments, self.headers = {}, [], [], []
        self.released = threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                outer.requests.append(self.path)
                outer.moments.append(time.monotonic())
                outer.headers.append(self.headers)
                page = outer.pages.get(self.path, outer.pages.get("*", (404, "", {})))
                if (page := page(self) if callable(page) else page) is None:
                    self.close_connection = True
                    return
                status, body, headers = page if isinstance(page, tuple) else (200, page, {})
                body = body.encode() if isinstance(body, str) else body
                self.send_response(status)
                for header, value in {"Content-Type": "text/html", "Content-Length": len(body), **headers}.items():
                    self.send_header(header, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = type("Server", (ThreadingHTTPServer,), {"request_queue_size": 128})((address, 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"http{'s' * bool(tls)}://{name}:{self.server.server_port}"
        self.pages["/robots.txt"] = (404, "", {})

    @property
    def asked(self):
        return [path for path in self.requests if path != "/robots.txt"]

    def stall(self, _request):
        self.released.wait(20)


class SmallWeb(contextlib.ExitStack):
    def __init__(self, monkeypatch):
        super().__init__()
        self.names, self.looked_up, self.strays, self.proxied = {}, [], [], []
        self.authority = trustme.CA()
        self._patch, self._ours, self._origins = monkeypatch, set(), {}
        connect, is_public = socket.socket.connect, addresses.is_public

        def connect_to_ours(sock, address):
            if tuple(address[:2]) not in self._ours:
                self.strays.append(address)
                raise ConnectionRefusedError
            return connect(sock, address)

        monkeypatch.setattr(socket.socket, "connect", connect_to_ours)
        monkeypatch.setattr(socket, "getaddrinfo", self._look_up)
        monkeypatch.setattr(addresses, "is_public", lambda address: address == OUTSIDE or is_public(address))
        monkeypatch.setattr(hosts, "PUBLIC_PACE", (500.0, 4))
        monkeypatch.setattr(pacing, "FIRST_PAUSE", 0.005)
        for variable in ("WORKBENCH_OFFLINE", "SSL_CERT_FILE", "SSL_CERT_DIR", *_PROXY_VARIABLES):
            monkeypatch.delenv(variable, raising=False)
            monkeypatch.delenv(variable.upper(), raising=False)

    def _look_up(self, name, port, *_, **__):
        self.looked_up.append(name := name.decode() if isinstance(name, bytes) else name)
        found = [name] if name in (OUTSIDE, INSIDE) else self.names.get(name)
        if not found:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (a, port)) for a in (found() if callable(found) else found)]

    def _serve(self, server):
        server.handle_error, server.daemon_threads = lambda *_: None, True
        self._ours.add(server.server_address)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.callback(server.server_close)
        self.callback(server.shutdown)

    def site(self, name, address=OUTSIDE, *, certified_as=None):
        tls = certified_as and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if tls:
            self.authority.issue_cert(certified_as).configure_cert(tls)
        self._origins[name] = origin = Origin(name, address, tls)
        self.names[name] = [address]
        self._serve(origin.server)
        self.callback(origin.released.set)
        return origin

    def trust_authority(self, folder):
        self.authority.cert_pem.write_to_path(folder / "authority.pem")
        self._patch.setenv("SSL_CERT_FILE", str(folder / "authority.pem"))

    def proxy(self):
        """Its address. It speaks HTTP and SOCKS 5, and reaches each site by name, whatever the port."""
        web = self

        class Handler(BaseRequestHandler):
            def handle(self):
                client = self.request
                if (start := client.recv(2**16)).startswith(b"\x05"):
                    client.sendall(b"\x05\x00")
                    name, agreed = client.recv(300)[5:-2].decode(), b"\x05\x00\x00\x01" + bytes(6)
                elif start.startswith(b"CONNECT"):
                    name, agreed = start.split()[1].decode().partition(":")[0], b"HTTP/1.1 200 OK\r\n\r\n"
                else:
                    name, agreed = urlsplit(start.split()[1].decode()).hostname, b""
                web.proxied.append((name, start))
                if name not in web._origins:
                    return client.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
                with socket.socket() as upstream:
                    upstream.connect(web._origins[name].server.server_address)
                    if agreed:
                        client.sendall(agreed)
                    else:
                        path = b"/" + start.split(b"/", 3)[3].replace(b"keep-alive", b"close")
                        upstream.sendall(b"GET " + path.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))
                    while data := (ready := select.select([client, upstream], [], [])[0][0]).recv(2**16):
                        if ready is upstream and not agreed and data.startswith(b"HTTP/"):
                            data = data.replace(b"\r\n", b"\r\nConnection: close\r\n", 1)
                        (upstream if ready is client else client).sendall(data)

        self._serve(server := ThreadingTCPServer((OUTSIDE, 0), Handler))
        return f"{OUTSIDE}:{server.server_address[1]}"


def fetched(researcher, *urls, **options):
    """For each URL, its text, or why it was dropped."""
    code = f"for s in fetch({list(urls)}): print(s.url, repr(s.text)); show(s)"
    run = researcher.run(code, **options)
    assert run.status == "ok", run.error
    texts = {url: text[1:-1] for url, _, text in (line.partition(" ") for line in run.stdout.splitlines())}
    outcomes = {source["url"]: source["reason"] for source in run.sources} | texts
    return [outcomes[url] for url in urls]


@pytest.fixture
def web(monkeypatch):
    with SmallWeb(monkeypatch) as small:
        yield small
    assert small.strays == []


@pytest.fixture
def user(workbench):
    return Researcher(workbench)
