"""A loopback server that stands in for search services, each in its own wire format."""

import json
import time
from urllib.parse import parse_qsl, urlsplit

from servers import Server

from workbench.providers.accounts import Choice


def hit(url, title="A page", snippet="Some words.", date=None):
    return {"url": url, "title": title, "snippet": snippet, "date": date}


class StandIn(Server):
    """`hits(service, query)` gives all of a query's hits, and `trouble(service, query)` may give a reply instead."""

    def __init__(self, workbench):
        super().__init__()
        self.hits = lambda service, query: [hit(f"https://a.example/{query}/{n}") for n in range(3)]
        self.trouble = lambda service, query: None
        self.times = []
        self._accounts = workbench.accounts

    def choose(self, name, when="always", per_second=2000):
        self._accounts.choose(name, Choice(when, f"{self.url}/{name}", per_second), "secret-key")

    def asked(self, service):
        return [sent for name, sent in self.requests if name == service]

    def answer(self, request):
        parts = urlsplit(request.path)
        service, length = parts.path.split("/")[1], int(request.headers.get("Content-Length") or 0)
        sent = json.loads(request.rfile.read(length)) if length else dict(parse_qsl(parts.query))
        self.requests.append((service, sent))
        self.times.append(time.monotonic())
        query = sent.get("query") or sent.get("q") or sent.get("search") or ""
        if trouble := self.trouble(service, query):
            status, body, headers = trouble
            request.reply(status, body, **headers)
        else:
            request.reply(200, json.dumps(getattr(self, f"_{service}")(sent, self.hits(service, query))))

    def _perplexity(self, sent, hits):
        return {"results": hits[: sent["max_results"]]}

    def _tavily(self, sent, hits):
        return {"results": [one | {"content": one["snippet"]} for one in hits[: sent["max_results"]]]}

    def _searxng(self, sent, hits):
        page = hits[10 * (int(sent["pageno"]) - 1) :][:10]
        return {"results": [one | {"content": one["snippet"], "publishedDate": one["date"]} for one in page]}

    def _brave(self, sent, hits):
        rest = hits[int(sent["offset"]) * int(sent["count"]) :]
        page = [one | {"description": one["snippet"], "page_age": one["date"]} for one in rest[: int(sent["count"])]]
        return {"query": {"more_results_available": len(rest) > len(page)}, "web": {"results": page}}

    def _openalex(self, sent, hits):
        start = int(sent["cursor"].replace("*", "0"))
        end = start + int(sent["per_page"])
        works = [{"id": one["url"], "title": one["title"]} for one in hits[start:end]]
        return {"meta": {"count": len(hits), "next_cursor": str(end) if end < len(hits) else None}, "results": works}
