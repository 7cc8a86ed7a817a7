"""Finds the pipeline in a model's reply, in any fence or none."""

import ast
import re
import sys
import textwrap
import warnings

from sandbox_runner.sdk import PREDEFINED

_FENCED = re.compile(
    r"(?:^[ \t]*|(?<=[:.] ))(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)[^\n`]*\n"
    r"(?P<code>.*?)(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|(?P=fence)\s*\Z|\Z)",
    re.DOTALL | re.MULTILINE,
)
_WRAPPED = re.compile(r"\A\s*(?:`+(?:python\s)?(.*?)`+|<(code|python)>(.*?)</\2>)\s*\Z", re.DOTALL)
_OTHER_LANGUAGES = {"bash", "sh", "shell", "console", "json", "csv", "output"}
_STARTS_LIKE_CODE = re.compile(r"\s*(?:import \w|from [\w.]+ import |def \w|(?:with|for) .*:\s*$|[\w., ]+ = |[\w.]+\()")
_RETRIEVES = re.compile(r"\b(search|documents|fetch)\(")
_MAX_TRIMMED_LINES = 60


def _parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _is_program(code: str) -> bool:
    tree = _parsed(code)
    return tree is not None and any(isinstance(node, ast.Call) for node in ast.walk(tree))


def _blocks(reply: str) -> list[str]:
    fenced = (m for m in _FENCED.finditer(reply.replace("\r\n", "\n")) if m["language"].lower() not in _OTHER_LANGUAGES)
    return [textwrap.dedent(match["code"]).strip("\n") for match in fenced if match["code"].strip()]


def _from_first_code_line(reply: str) -> list[str]:
    lines = reply.splitlines()
    start = next((n for n, line in enumerate(lines) if _STARTS_LIKE_CODE.match(line)), len(lines))
    return textwrap.dedent("\n".join(lines[start:])).splitlines()


def code_so_far(partial_reply: str) -> str:
    """What to put in the editor while the reply is arriving."""
    blocks = _blocks(partial_reply)
    return blocks[-1].rstrip("`~") if blocks else "\n".join(_from_first_code_line(partial_reply))


def code_in(reply: str) -> str | None:
    """None for prose. Code that does not parse is returned, so that its error can name a line."""
    code = _written_code(reply)
    return code and _without_needless_imports(code)


def _without_needless_imports(code: str) -> str:
    """Small models import packages that they never use, and the SDK's names from a module of their own invention."""
    if (tree := _parsed(code)) is None:
        return code
    needed = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - PREDEFINED.keys()
    lines = code.split("\n")
    for node in reversed(tree.body):
        if isinstance(node, ast.Import | ast.ImportFrom) and lines[node.lineno - 1].strip() == ast.unparse(node):
            modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            names = {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
            if not names & needed and not {module.partition(".")[0] for module in modules} & sys.stdlib_module_names:
                del lines[node.lineno - 1]
    return "\n".join(lines).lstrip("\n")


def _written_code(reply: str) -> str | None:
    if blocks := _blocks(reply):
        programs = [block for block in blocks if _is_program(block)]
        # A last block that stands by itself replaces earlier drafts; otherwise the blocks are parts of one file.
        whole = [block for block in blocks if "show(" in block and _RETRIEVES.search(block)]
        parts = [block for block in blocks if _parsed(block)]
        return (whole[-1] if whole else "\n\n".join(parts) if programs else max(blocks, key=len)).rstrip() + "\n"
    if wrapped := _WRAPPED.match(reply):
        reply = wrapped[1] or wrapped[3] or ""
    if _is_program(plain := textwrap.dedent(reply).strip()):
        return plain + "\n"
    lines = _from_first_code_line(reply)
    for end in range(len(lines), max(0, len(lines) - _MAX_TRIMMED_LINES), -1):
        code = "\n".join(lines[:end]).rstrip() + "\n"
        if _is_program(code):
            return code
        if _STARTS_LIKE_CODE.match(lines[end - 1]):
            break  # Only prose is trimmed, never a broken line of code.
    code = "\n".join(lines).rstrip() + "\n"
    return code if "show(" in code or _RETRIEVES.search(code) else None
