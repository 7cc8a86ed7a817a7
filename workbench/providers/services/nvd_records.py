"""One of NVD's records as a source."""

import re
from collections.abc import Iterator
from typing import Any

from workbench.providers.service import Result
from workbench.providers.services import dates
from workbench.providers.services.hits import at, each, known, line, link, number, text
from workbench.providers.services.record_text import document, fields, listed, prose, table

_METRICS = ("cvssMetricV40", "cvssMetricV31", "cvssMetricV30", "cvssMetricV2")
_BOUNDS = {
    "versionStartIncluding": "from",
    "versionStartExcluding": "after",
    "versionEndIncluding": "through",
    "versionEndExcluding": "before",
}


def result(cve: Any) -> Result:
    if not re.fullmatch(r"CVE-\d+-\d+", name := line(cve["id"])):
        raise ValueError("the record has no id")
    descriptions = sorted(each(cve, "descriptions"), key=lambda one: at(one, "lang") != "en")
    description, day, scores = text(at(descriptions, 0, "value")), dates.day(cve.get("published")), _scores(cve)
    severity = at(scores, 0, 2)
    weaknesses = (at(named, "value") for weakness in each(cve, "weaknesses") for named in each(weakness, "description"))
    products, reported = list(_products(cve)), list(_reported(cve))
    ranges = products + [cells[:3] for cells in reported if cells[3] == "affected"]
    ends = (f"{product} {end}" for _, product, span in ranges if (end := span.partition("before ")[2]) not in ("", "*"))
    facts = [
        ("Published", day),
        ("Updated", dates.day(cve.get("lastModified"))),
        ("Status", cve.get("vulnStatus")),
        ("Severity", severity),
        ("Base score", at(scores, 0, 1)),
        # A claim check does not read a table's header. This line keeps it from taking another version for the fix.
        ("Fixed in or unaffected from", listed(ends)),
        ("Weaknesses", listed(weaknesses)),
        ("Known to be exploited since", cve.get("cisaExploitAdd")),
    ]
    references = ((link(at(one, "url")), listed(each(one, "tags"))) for one in each(cve, "references"))
    sections = {
        "Description": prose(description),
        "Scores": table(("CVSS", "Base score", "Severity", "Scored by", "Vector"), scores),
        "Affected products": table(("Vendor", "Product", "Affected versions"), products),
        "Versions as reported": table(("Vendor", "Product", "Versions", "Status"), reported),
        "References": table(("URL", "Kind"), references),
    }
    title = ": ".join(filter(None, (name, line(cve.get("cisaVulnerabilityName")))))
    meta = known(advisory=name, severity=severity, withdrawn=cve.get("vulnStatus") == "Rejected")
    url = f"https://nvd.nist.gov/vuln/detail/{name}"
    return Result(url, title, description, day, meta, document(title, fields(facts), sections))


def _scores(cve: Any) -> list[tuple[str, ...]]:
    """The newest CVSS first, and within it the primary score."""
    return [
        (
            line(at(metric, "cvssData", "version")),
            f"{score:.1f}",
            line(at(metric, "cvssData", "baseSeverity") or at(metric, "baseSeverity")).capitalize(),
            line(at(metric, "source")),
            line(at(metric, "cvssData", "vectorString")),
        )
        for kind in _METRICS
        for metric in sorted(each(cve, "metrics", kind), key=lambda one: at(one, "type") != "Primary")
        if (score := number(at(metric, "cvssData", "baseScore"))) is not None
    ]


def _products(cve: Any) -> Iterator[tuple[str, ...]]:
    nodes = (node for configuration in each(cve, "configurations") for node in each(configuration, "nodes"))
    for match in (match for node in nodes if not at(node, "negate") for match in each(node, "cpeMatch")):
        parts = [part.replace("\\", "") for part in re.split(r"(?<!\\):", line(at(match, "criteria")))]
        # The others are only what the vulnerable product runs on.
        if at(match, "vulnerable") and len(parts) > 6:
            bounds = [f"{word} {line(match[name])}" for name, word in _BOUNDS.items() if line(match.get(name))]
            versions = " ".join([part for part in parts[5:7] if part not in ("*", "-")] + bounds)
            yield parts[3].replace("_", " "), parts[4].replace("_", " "), versions or "all" * (parts[5] == "*")


def _reported(cve: Any) -> Iterator[tuple[str, ...]]:
    """By whoever filed the CVE. Many records have only this."""
    for product in (product for source in each(cve, "affected") for product in each(source, "affectedData")):
        names = line(at(product, "vendor")), line(at(product, "product") or at(product, "packageName"))
        for versions in each(product, "versions"):
            first = line(at(versions, "version"))
            before, through = line(at(versions, "lessThan")), line(at(versions, "lessThanOrEqual"))
            span = first
            if before or through:
                start = "" if first in ("", "0", "unspecified", before) else f"from {first} "
                span = start + (f"before {before}" if before else f"through {through}")
            yield *names, span, line(at(versions, "status"))
            for change in each(versions, "changes"):
                yield *names, f"from {line(at(change, 'at'))}, in that range", line(at(change, "status"))
        if not each(product, "versions"):
            yield *names, "all", line(at(product, "defaultStatus"))
