"""Real HTTP servers on loopback that stand in for a model and for a web site."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server:
    def __init__(self):
        self.requests = []
        self.released = threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                outer.answer(self)

            do_POST = do_GET

            def log_message(self, *_):
                pass

            def reply(self, status, body=b"", **headers):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name.replace("_", "-"), value)
                self.end_headers()
                self.wfile.write(body.encode() if isinstance(body, str) else body)

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A client that hangs up is part of some tests.
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()


class Site(Server):
    """`pages` maps a path to HTML, or to a status, a body and headers."""

    def __init__(self):
        super().__init__()
        self.pages = {}

    def answer(self, request):
        self.requests.append(request.path)
        page = self.pages.get(request.path, (404, "", {}))
        status, body, headers = (200, page, {}) if isinstance(page, str) else page
        request.reply(status, body, **{"Content_Type": "text/html", **headers})


class ScriptedModel(Server):
    """Gives `replies` in turn, the last one from then on. A reply is text, a function of the request, or an error."""

    TOKENS = 50
    PAUSE = "\0"  # In a reply: wait here until `released` is set.

    def __init__(self):
        super().__init__()
        self.replies = ["OK"]
        self.key = None

    def answer(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        self.requests.append(body)
        given = request.headers["Authorization"]
        if self.key and given != f"Bearer {self.key}":
            reply = (401, f"Incorrect API key provided: {given}")
        else:
            reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
            reply = reply(body) if callable(reply) else reply
        if isinstance(reply, tuple):
            error = json.dumps({"error": {"message": reply[1]}})
            request.reply(reply[0], error, Content_Type="application/json", x_should_retry="false")
            return
        request.reply(200, Content_Type="text/event-stream")
        for number, part in enumerate(reply.split(self.PAUSE)):
            if number:
                self.released.wait(30)
            for start in range(0, len(part), 7):
                self._event(request, {"choices": [{"index": 0, "delta": {"content": part[start : start + 7]}}]})
        self._event(request, {"choices": [], "usage": {"total_tokens": self.TOKENS}})
        request.wfile.write(b"data: [DONE]\n\n")

    def _event(self, request, chunk):
        request.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def last_prompt(self, number=-1):
        return self.requests[number]["messages"][-1]["content"]
