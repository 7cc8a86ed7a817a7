"""1,000 distinct queries in one `search` call, against a stand-in service on loopback.

The stand-in speaks Perplexity's format, answers after 200 ms, and throttles above 50 requests in any one second. The
second run has a fifth of the replies fail, evenly by a 429, a 500, a reset and a stall, and must give the same result.
"""

import asyncio
import contextlib
import json
import multiprocessing
import os
import random
import socket
import tempfile
import time
from collections import Counter, deque
from pathlib import Path

import httpx

from workbench.app.research import Research
from workbench.app.workbench import Workbench
from workbench.evidence.run import Run

QUERIES, LIMIT, LATENCY = 1000, 50, 0.2
PIPELINE = f"show(search([f'topic {{n}}' for n in range({QUERIES})], k=10))"


class StandIn:
    def __init__(self, failing: float) -> None:
        self.failing, self.chance = failing, random.Random(1)
        self.admitted: deque[float] = deque()
        self.outcomes: Counter[str] = Counter()

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                if head.startswith(b"get"):
                    self.reply(writer, 200, self.outcomes)
                    continue
                asked = json.loads(await reader.readexactly(int(head.split(b"content-length:")[1].split()[0])))
                self.outcomes[outcome := self.outcome()] += 1
                await asyncio.sleep(LATENCY)
                if outcome == "reset":
                    return writer.transport.abort()
                if outcome == "stall":
                    await reader.read()
                    return None
                status = {"good": 200, "500": 500}.get(outcome, 429)
                self.reply(writer, status, self.hits(**asked), b"Retry-After: 1\r\n" * (outcome == "over the limit"))

    def outcome(self) -> str:
        now = time.monotonic()
        while self.admitted and self.admitted[0] <= now - 1:
            self.admitted.popleft()
        if len(self.admitted) >= LIMIT:
            return "over the limit"
        self.admitted.append(now)
        return self.chance.choice(["429", "500", "reset", "stall"]) if self.chance.random() < self.failing else "good"

    def hits(self, query: str, max_results: int) -> object:
        pages = random.Random(query).sample(range(20_000), max_results)
        return {
            "results": [
                {"url": f"https://a.example/{n}", "title": f"Page {n}", "snippet": f"{n} words " * 40} for n in pages
            ]
        }

    def reply(self, writer: asyncio.StreamWriter, status: int, content: object, headers: bytes = b"") -> None:
        body = json.dumps(content).encode()
        writer.write(b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n%s\r\n%s" % (status, len(body), headers, body))


def serve(listener: socket.socket, failing: float) -> None:
    async def for_ever() -> None:
        await (await asyncio.start_server(StandIn(failing).talk, sock=listener)).serve_forever()

    asyncio.run(for_ever())


def measure(failing: float) -> Run:
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener, tempfile.TemporaryDirectory() as home:
        server = multiprocessing.get_context("spawn").Process(target=serve, args=(listener, failing), daemon=True)
        server.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        httpx.get(url, trust_env=False, timeout=30)
        os.environ.update(WORKBENCH_PROVIDERS="perplexity", WORKBENCH_PERPLEXITY_URL=url, PERPLEXITY_API_KEY="stand-in")
        with contextlib.closing(Workbench(Path(home))) as workbench:
            research, began = Research(workbench, workbench.open_session(None).id), time.perf_counter()
            run = research.run(PIPELINE)
            seconds = time.perf_counter() - began
        replies = httpx.get(url, trust_env=False).json()
        server.kill()
    assert run.status == "ok", run.error
    failed = sum(bool(query.problem) for query in run.findings.queries)
    print(f"{failing:.0%} failing: {seconds:.1f} s from Run to saved run, {QUERIES / seconds / LIMIT:.1%} of the limit")
    print(f"  {failed} queries failed, {len(run.findings.sources):,} sources; replies: {replies}", flush=True)
    return run


def result(run: Run) -> object:
    found = run.findings
    return found.queries, found.source_fates, found.shown_sources, [(s.url, s.title, s.text) for s in found.sources]


if __name__ == "__main__":
    print("The results are", "the same" if result(measure(0)) == result(measure(0.2)) else "NOT the same")
