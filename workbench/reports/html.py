"""One HTML file that needs no other, runs no script and makes no request."""

import datetime
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from workbench.evidence import run as model
from workbench.evidence.wording import as_text, no_evidence
from workbench.paths import resource
from workbench.reports.report import Report

_FRAGMENT_WORDS = 8


def render(report: Report) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    templates = Environment(
        loader=FileSystemLoader(resource("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(text=as_text, fate=model.fate_name, packed=model.count, link=_link, marked=_marked)
    run, found = report.run, report.run.findings
    records = [(number, found.records[number]) for number in found.shown_records]
    return templates.get_template("report.html").render(
        report=report,
        run=run,
        found=found,
        tally=found.tally(),
        started=datetime.datetime.fromtimestamp(run.started, datetime.UTC).strftime("%Y-%m-%d %H:%M UTC"),
        no_evidence=no_evidence(run.status, found.tally()),
        records=records,
        fields=list(dict.fromkeys(name for _, record in records for name in record.values)),
        other_records=[n for n in found.records_in_order() if not isinstance(found.record_fates[n], model.Kept)],
        groups=_groups(found),
        code=_highlighted(run.code),
        counted=model.counted,
    )


def _link(url: str, words: str = "") -> str:
    """Only web addresses become links. With words, the link opens the live page at them."""
    if not re.match(r"https?://", url, re.IGNORECASE):
        return ""
    start = " ".join(words.partition("\n")[0].split()[:_FRAGMENT_WORDS])
    return f"{url}#:~:text={quote(start, safe='').replace('-', '%2D')}" if start and "#" not in url else url


def _marked(evidence: model.Evidence) -> Sequence[str]:
    """The quote in three parts, the middle one being the value if it stands there as written."""
    match = re.search(rf"(?<![\w.]){re.escape(str(evidence.value))}(?!\.?\w)", evidence.quote, re.IGNORECASE)
    if not (match and evidence.ok):
        return evidence.quote, "", ""
    return evidence.quote[: match.start()], match[0], evidence.quote[match.end() :]


def _groups(found: model.Findings) -> list[tuple[tuple[str, int, str], list[int]]]:
    """The sources that were not kept, by fate, line and reason."""
    groups: dict[tuple[str, int, str], list[int]] = {}
    for number, fate in enumerate(found.source_fates):
        if not isinstance(fate, model.Kept):
            reason = "merged into a twin" if isinstance(fate, model.Merged) else fate.reason
            groups.setdefault((model.fate_name(fate), fate.line, reason), []).append(number)
    return sorted(groups.items(), key=lambda group: group[0][1])


def _highlighted(code: str) -> list[Any]:
    from markupsafe import Markup
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    # Pygments escapes the code, and closes every span at the end of its line.
    lines = highlight(code, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)).removesuffix("\n").split("\n")
    return [Markup(line) for line in lines]
