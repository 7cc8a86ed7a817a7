"""Turns a pipeline's exception into a sentence and the pipeline's own line."""

import difflib
import errno
import sys
import traceback
from collections.abc import Iterable
from typing import get_args

from sandbox_runner.messages import Operation

FILENAME = "pipeline.py"

# What people and models reach for, which no spelling distance would find.
_USUAL_NAMES = {
    "domain": "site", "domains": "site", "host": "site", "limit": "k", "n": "k", "top_k": "k", "count": "k",
    "max_results": "k", "num_results": "k", "collection": "within", "since": "after", "until": "before",
    "q": "queries", "query": "question", "why": "reason", "content": "text", "body": "text", "link": "url",
    "sort": "rerank", "rank": "rerank", "head": "top", "first": "top", "take": "top", "unique": "dedupe",
    "where": "filter", "map": "parse", "display": "show", "k": "n",
}  # fmt: skip


class PipelineError(Exception):
    """A mistake that the SDK or the host has already put into words."""


class OutOfTime(BaseException):
    """Not an Exception, so that a loop with `except Exception` in it ends too."""


def did_you_mean(name: str, known: Iterable[str], likeness: float = 0.6) -> str:
    names = list(known)
    usual = _USUAL_NAMES.get(name, "")
    close = [usual] if usual in names else difflib.get_close_matches(name, names, 1, likeness)
    return f" Did you mean '{close[0]}'?" if close else ""


def time_limit_message(seconds: int) -> str:
    return (
        f"The pipeline ran past its time limit of {seconds} second{'s' * (seconds != 1)}. "
        "Look for a loop that never ends, or raise the limit in Settings."
    )


def line_of(error: BaseException) -> int | None:
    if isinstance(error, SyntaxError) and error.filename == FILENAME:
        return error.lineno
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILENAME]
    return lines[-1] if lines else None


def explain(error: BaseException, names: Iterable[str]) -> str:
    return " ".join([_sentence(error, names), *getattr(error, "__notes__", ())])[:2000]


def _sentence(error: BaseException, names: Iterable[str]) -> str:
    plain = f"{type(error).__name__}: {error}".removesuffix(": ")
    plain += "" if plain.endswith((".", "?")) else "."
    match error:
        case PipelineError():
            return str(error)
        case SyntaxError():
            return f"{type(error).__name__}: {error.msg.rstrip('.')}. Correct the line and run again."
        case SystemExit():
            return f"The pipeline ended itself with exit({error.code!r})."
        case NameError(name=str(name)):
            if name in sys.stdlib_module_names:
                return f"{plain} Add `import {name}` at the top."
            return plain + (did_you_mean(name, names, 0.75) or f" Define {name} above this line.")
        case AttributeError(name=str(name), obj=list()) if name in get_args(Operation):
            return f"{plain} Wrap a plain list first: Sources(a_list) or Records(a_list)."
        case AttributeError(name=str(name)) if error.obj is not None:
            return plain + did_you_mean(name, (a for a in dir(error.obj) if not a.startswith("_")))
        case ModuleNotFoundError(name="requests" | "httpx" | "bs4" | "aiohttp"):
            return (
                f"There is no module '{error.name}' in the sandbox, and no network. "
                "Find pages with hits = search(question), and end with show(hits)."
            )
        case ModuleNotFoundError():
            return (
                f"There is no module '{error.name}' in the sandbox. Only the standard library can be imported; "
                "search, fetch, show and the rest of the SDK need no import."
            )
        case EOFError():
            return f"{plain} A pipeline has no keyboard: write the value into the code."
        case RuntimeError() if "new thread" in str(error):
            return "The sandbox starts no threads. Pass a list to search, fetch or llm: they run it concurrently."
        case OSError():
            return _refusal(error) or plain
    return plain


def _refusal(error: OSError) -> str | None:
    modules = {str(f.f_globals.get("__name__")).partition(".")[0] for f, _ in traceback.walk_tb(error.__traceback__)}
    if modules & {"socket", "urllib", "asyncio"}:
        return "The sandbox refused a network connection. Use search() or fetch() to reach the outside."
    if modules & {"subprocess", "multiprocessing"}:
        return "The sandbox refused to start a program. Do the work in Python, in the pipeline itself."
    if error.errno == errno.EACCES:
        return f"The sandbox refused access to {error.filename!r}. Attach the file to the session and open it by name."
    if error.errno == errno.EPERM:
        return "The sandbox refused this system call. A pipeline can only compute, use the SDK and use its own files."
    if error.errno == errno.ENOENT and error.filename:
        return f"The session has no file {error.filename!r}. Attach it, or write it earlier in the pipeline."
    if error.errno == errno.EFBIG:
        return "A file grew past the sandbox's size limit. Write less, or split it into several files."
    return None
