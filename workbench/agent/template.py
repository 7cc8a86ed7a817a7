"""The pipeline that needs no model."""

import json
import textwrap
from string import Template

from workbench.paths import resource

_LINE_WIDTH = 40


def template_pipeline(question: str) -> str:
    # A JSON string is a Python string too, so no question can become code.
    lines = textwrap.wrap(" ".join(question.split()), _LINE_WIDTH, drop_whitespace=False) or [""]
    literals = [json.dumps(line, ensure_ascii=False) for line in lines]
    written = literals[0] if len(literals) == 1 else "(\n" + "".join(f"    {line}\n" for line in literals) + ")"
    return Template(resource("templates/pipeline.py.txt").read_text("utf-8")).substitute(question=written)
