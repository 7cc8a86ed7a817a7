"""Fetches, reads and stores real pages from a loopback server, beside a plain script of httpx and trafilatura.

Usage: fetching.py FOLDER [ROUNDS [PAGES]], where FOLDER holds pages.warc.gz.

The sides take turns. Each is a new process, timed from its start to its exit, so ours pays for a new database, its
sandbox and its readers. The plain script stores nothing. It is also timed with a pool of processes for trafilatura.
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PIPELINE = """
pages = fetch([f"{base}/{{number}}" for number in range({count})])
print(sum(bool(page.text) for page in pages))
show(pages)
"""

PLAIN = """
import asyncio, concurrent.futures, sys
import httpx, trafilatura

async def main(base, count, pool):
    places = asyncio.Semaphore(16)
    async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
        async def read(number):
            async with places:
                html = (await client.get(f"{base}/{number}")).text
            if pool:
                return await asyncio.get_running_loop().run_in_executor(pool, trafilatura.extract, html)
            return trafilatura.extract(html)
        print(sum(map(bool, await asyncio.gather(*map(read, range(count))))))

asyncio.run(main(sys.argv[1], int(sys.argv[2]), concurrent.futures.ProcessPoolExecutor() if sys.argv[3:] else None))
"""


async def serve(archive: Path, count: int) -> None:
    """Pages from all over the archive, as /0, /1 and so on."""
    from warcio import ArchiveIterator

    with archive.open("rb") as file:
        pages = [record.content_stream().read() for record in ArchiveIterator(file) if record.rec_type == "response"]
    by_path = {b"/%d" % number: pages[number * len(pages) // count] for number in range(count)}

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                page = by_path.get((await reader.readuntil(b"\r\n\r\n")).split()[1], b"")
                head = b"HTTP/1.1 %s\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"
                writer.write(head % (b"200 OK" if page else b"404 Not Found", len(page)) + page)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


def timed(count: int, *arguments: str, **environment: str) -> float:
    began = time.monotonic()
    done = subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True)
    seconds = time.monotonic() - began
    if done.returncode or str(count) not in done.stdout.split("\n"):
        raise SystemExit(f"Not all {count} pages were read:\n{done.stdout[:1000]}\n{done.stderr[-1000:]}")
    return seconds


def ours(base: str, count: int) -> float:
    with tempfile.TemporaryDirectory() as home:
        (pipeline := Path(home, "pipeline.py")).write_text(PIPELINE.format(base=base, count=count))
        command = "-m", "workbench", "run", str(pipeline)
        return timed(count, *command, WORKBENCH_HOME=home, WORKBENCH_ALLOW_HOSTS="127.0.0.1", WORKBENCH_OFFLINE="1")


def main(folder: str, rounds: str = "5", pages: str = "1000") -> None:
    count, times = int(pages), []
    command = [sys.executable, __file__, "--serve", folder, pages]
    with tempfile.TemporaryDirectory() as compiled, subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            base = server.stdout.readline().decode().strip()
            # Both sides get compiled modules, as after an install.
            os.environ.update(PYTHONPYCACHEPREFIX=compiled, PYTHONDONTWRITEBYTECODE="")
            ours(base, 5), timed(5, "-c", PLAIN, base, "5", "pool")
            for _ in range(int(rounds)):
                plain = "-c", PLAIN, base, pages
                times.append((ours(base, count), timed(count, *plain), timed(count, *plain, "pool")))
                print("Ours {:.2f} s, plain {:.2f} s, plain with a pool {:.2f} s".format(*times[-1]), flush=True)
        finally:
            server.kill()
    for column, name in ((1, "the plain script"), (2, "the script with a pool")):
        ratios = [row[0] / row[column] for row in times]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"{count:,} pages: {statistics.median(ratios):.2f}× the time of {name} ({spread})")


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        asyncio.run(serve(Path(sys.argv[2], "pages.warc.gz"), int(sys.argv[3])))
    else:
        main(*sys.argv[1:])
