"""One of OSV's records as a source."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from workbench.providers.service import Result
from workbench.providers.services import dates
from workbench.providers.services.hits import at, each, known, line, link, text
from workbench.providers.services.record_text import document, fields, listed, prose, table


def result(record: Any) -> Result:
    if not (name := line(record["id"])):
        raise ValueError("the record has no id")
    summary, day = line(record.get("summary")), dates.day(record.get("published"))
    severity = line(at(record, "database_specific", "severity")).capitalize()
    aliases, withdrawn = list(filter(None, map(line, each(record, "aliases")))), dates.day(record.get("withdrawn"))
    affected = [cells for one in each(record, "affected") for cells in _affected(one)]
    facts = [
        ("Aliases", listed(aliases)),
        ("Upstream", listed(each(record, "upstream"))),
        ("Published", day),
        ("Updated", dates.day(record.get("modified"))),
        ("Withdrawn", withdrawn),
        ("Severity", severity),
        *((line(at(score, "type")) or "Score", at(score, "score")) for score in each(record, "severity")),
        # A claim check does not read a table's header. This line keeps it from taking another version for the fix.
        ("Fixed in", listed(f"{package} {fix}" for _, package, _, fix in affected if fix)),
        ("Weaknesses", listed(each(record, "database_specific", "cwe_ids"))),
    ]
    references = ((link(at(one, "url")), line(at(one, "type")).capitalize()) for one in each(record, "references"))
    sections = {
        "Affected packages": table(("Ecosystem", "Package", "Affected versions", "Fixed in"), affected),
        "Details": prose(record.get("details")),
        "References": table(("URL", "Kind"), references),
    }
    # People ask by the CVE, and a claim's subject counts for the whole record only where the title names it.
    cves = listed(alias for alias in aliases if alias.startswith("CVE-"))
    title = name + f" ({cves})" * bool(cves) + f": {summary}" * bool(summary)
    meta = known(advisory=name, aliases=aliases, severity=severity, withdrawn=bool(withdrawn))
    url = f"https://osv.dev/vulnerability/{quote(name, safe=':')}"
    snippet = text(record.get("details")) or summary
    return Result(url, title, snippet, day, meta, document(title, fields(facts), sections))


def _affected(affected: Any) -> Iterator[tuple[str, ...]]:
    package = line(at(affected, "package", "ecosystem")), line(at(affected, "package", "name"))
    ranges = each(affected, "ranges")
    for one in ranges:
        names = ("Git", line(at(one, "repo"))) if at(one, "type") == "GIT" else package
        for span in _spans(each(one, "events")):
            yield *names, *span
    # Where there are ranges of versions, the list only spells them out.
    if all(at(one, "type") == "GIT" for one in ranges):
        yield *package, listed(each(affected, "versions")), ""


def _spans(events: list[Any]) -> Iterator[tuple[str, str]]:
    """The affected versions, and the one that fixes them."""
    start: str | None = None
    for event in events:
        introduced, fixed, last = (line(at(event, kind)) for kind in ("introduced", "fixed", "last_affected"))
        if introduced:
            if start is not None:
                yield start or "all", ""
            start = "" if introduced == "0" else f"from {introduced}"
        elif fixed or last:
            yield f"{start or ''} {f'before {fixed}' if fixed else f'through {last}'}".strip(), fixed
            start = None
    if start is not None:
        yield start or "all", ""
