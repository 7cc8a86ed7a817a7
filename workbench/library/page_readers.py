"""Reads fetched pages in other processes, which stay for a while for the pages that follow."""

import contextlib
import os
import queue
import threading
import time
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass
from multiprocessing.connection import Connection

from workbench.library.reader_processes import MAX_PROCESSES, ReaderProcess, serve_with
from workbench.library.readers.web_page import WebPage, read_web_page

SECONDS_A_PAGE = 30
SECONDS_A_PDF = 180
IDLE_SECONDS = 60

_PROCESSES = min(os.cpu_count() or 1, MAX_PROCESSES)
_BOOT = "from workbench.library.page_readers import serve; serve()"


@dataclass(frozen=True, slots=True)
class Job:
    data: bytes
    is_html: bool = False
    charset: str | None = None
    refused: bool = False
    with_links: bool = False


def serve() -> None:
    read_web_page(b"<html><p>Loads the parsers while the first page is on its way.", is_html=True)
    serve_with(_send_page)


def _send_page(link: Connection, job: Job) -> None:
    page = read_web_page(job.data, is_html=job.is_html, charset=job.charset, refused=job.refused)
    if page.reading and not job.with_links:
        page.reading.links = []
    link.send(page)


class _Pool:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Job, Future[WebPage]]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._readers = self._unfinished = 0

    def read(self, job: Job) -> Future[WebPage]:
        """Never fails for what is in the page. Cancelling the future ends the reading, even once it has begun."""
        self._jobs.put((job, outcome := Future[WebPage]()))
        with self._lock:
            self._unfinished += 1
        self.expect(self._unfinished)
        return outcome

    def expect(self, pages: int) -> None:
        """Starts readers ahead of their pages."""
        with self._lock:
            while self._readers < min(pages, _PROCESSES):
                self._readers += 1
                threading.Thread(target=self._work, name="page reader", daemon=True).start()

    def _work(self) -> None:
        with contextlib.closing(ReaderProcess(_BOOT)) as process:
            with contextlib.suppress(OSError):  # The first page meets it again, and reports it.
                process.start()
            while True:
                try:
                    job, outcome = self._jobs.get(timeout=IDLE_SECONDS)
                except queue.Empty:
                    with self._lock:
                        if self._jobs.empty():
                            self._readers -= 1
                            return
                    continue
                page = None if outcome.cancelled() else _read_in(process, job, outcome)
                with self._lock:
                    self._unfinished -= 1
                if page:
                    with contextlib.suppress(InvalidStateError):
                        outcome.set_result(page)
                del job, outcome, page  # Or they would stay in memory while it is idle.


def _read_in(process: ReaderProcess, job: Job, outcome: Future[WebPage]) -> WebPage | None:
    seconds = SECONDS_A_PDF if b"%PDF-" in job.data[:1024] else SECONDS_A_PAGE
    try:
        process.send(job)
        page: WebPage | None = process.receive(time.monotonic() + seconds, outcome.cancelled)
    except Exception as error:  # Whatever it is, the page's outcome has to be set.
        cause = f"took over {seconds} seconds" if isinstance(error, TimeoutError) else "crashed or ran out of memory"
        page = WebPage(problem=f"its reader {cause}", interrupted=True)
    if page is None or page.interrupted:
        process.close()
    return page


_pool = _Pool()
read, expect = _pool.read, _pool.expect
