"""The starter collection, made from the documentation inside the running Python."""

import importlib
import inspect
import warnings
from collections.abc import Iterator
from types import ModuleType

from workbench.library.readers.plain import read_plain
from workbench.store.collections import Document

NAME = "python-docs"

EXAMPLE_QUESTIONS = (
    "When are default parameter values evaluated?",
    "How do I count hashable items and get the most common ones?",
    "How can I copy a directory tree?",
)

# Importing these has no side effects.
_MODULES = """
    abc argparse array ast base64 bisect builtins bz2 calendar cmath codecs collections collections.abc colorsys
    configparser contextlib copy csv dataclasses datetime decimal difflib email.message email.utils enum filecmp
    fileinput fnmatch fractions functools gc getopt glob graphlib gzip hashlib heapq hmac html.parser http.cookies
    inspect io ipaddress itertools json keyword locale logging lzma math mimetypes numbers operator os os.path pathlib
    pickle platform pprint queue random re sched secrets selectors shelve shlex shutil signal socket sqlite3 statistics
    string struct subprocess sys tarfile tempfile textwrap threading time timeit tokenize tomllib traceback types typing
    unicodedata urllib.parse uuid warnings weakref xml.etree.ElementTree zipfile zlib zoneinfo
""".split()  # noqa: SIM905


def documents() -> Iterator[Document]:
    yield from _reference_topics()
    for name in _MODULES:
        try:
            with warnings.catch_warnings(action="ignore"):
                module = importlib.import_module(name)
                text = "\n\n".join(_describe_module(name, module))
        except ImportError:
            continue  # This Python was built without it.
        opening = (inspect.getdoc(module) or "").partition("\n\n")[0]
        summary = "" if "\n" in opening else opening.rstrip(".")
        yield Document(f"file://{NAME}/library/{name}", f"{name}: {summary}" if summary else name, text)


def _reference_topics() -> Iterator[Document]:
    try:
        from pydoc_data.topics import topics
    except ImportError:
        return
    for name, text in sorted(topics.items()):
        reading = read_plain(text)
        yield Document(f"file://{NAME}/reference/{name}", reading.title or name, reading.text)


def _describe_module(name: str, module: ModuleType) -> Iterator[str]:
    yield f"# {name}\n\n{inspect.getdoc(module) or ''}"
    for member_name in sorted(getattr(module, "__all__", None) or (n for n in dir(module) if not n.startswith("_"))):
        member = getattr(module, member_name, None)
        if callable(member) and member.__doc__:
            yield from _describe(2, f"{name}.{member_name}", member)
        if inspect.isclass(member):
            for method_name, method in vars(member).items():
                if not method_name.startswith("_") and inspect.isroutine(method):
                    yield from _describe(3, f"{member_name}.{method_name}", getattr(member, method_name))


def _describe(level: int, name: str, thing: object) -> Iterator[str]:
    if about := inspect.getdoc(thing):
        # A comment in an example would otherwise read as a heading.
        yield f"{'#' * level} {name}\n\n" + about.replace("\n#", "\n #")
