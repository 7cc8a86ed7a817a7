"""Security advisories in CSAF 2: a section for each vulnerability, with products by name and not by id."""

from collections.abc import Iterator
from typing import Any

from workbench.library.readers.json_text import inline
from workbench.library.readers.markdown import field, one_line
from workbench.library.readers.reading import Entry, Outcomes, Problem, Reading, iso_date

Json = dict[str, Any]

_STATUSES = {
    "fixed": "Fixed in", "first_fixed": "First fixed in", "recommended": "Recommended", "known_affected": "Affected",
    "first_affected": "First affected", "last_affected": "Last affected", "known_not_affected": "Not affected",
    "under_investigation": "Under investigation",
}  # fmt: skip
_PRODUCTS_NAMED = 20  # A distribution repeats thousands of packages for each score and remedy.


def is_csaf(value: Any) -> bool:
    return isinstance(value, dict) and "csaf_version" in _object(value, "document")


def read_csaf(advisory: Json) -> Outcomes:
    document = advisory["document"]
    tracking = _object(document, "tracking")
    name, title = inline(tracking.get("id")), inline(document.get("title"))
    publisher = inline(_object(document, "publisher").get("name"))
    severity = inline(_object(document, "aggregate_severity").get("text"))
    released = iso_date(inline(tracking.get("initial_release_date")))
    facts = [
        ("Advisory", name),
        ("Publisher", publisher),
        ("Severity", severity),
        ("Released", released),
        ("Updated", iso_date(inline(tracking.get("current_release_date")))),
        ("Status", tracking.get("status")),
    ]
    products = _Products(_object(advisory, "product_tree"))
    blocks = [f"# {one_line(title or name)}", _lines(facts), *_notes(document), _lines(_references(document))]
    vulnerabilities = advisory.get("vulnerabilities")
    for number, vulnerability in enumerate(vulnerabilities if isinstance(vulnerabilities, list) else [], 1):
        if isinstance(vulnerability, dict):
            blocks += _vulnerability(vulnerability, number, products)
        else:
            yield Problem(f"vulnerability {number}", "it is not a JSON object; download the advisory again")
    if not vulnerabilities:
        blocks.append(_lines([("Product", product) for product in products.names.values()]))
    own = [inline(link.get("url")) for link in _objects(document, "references") if link.get("category") == "self"]
    meta = {
        "advisory": name,
        "authors": [publisher] if publisher else [],
        "severity": severity,
        # An advisory links to itself both as data and as a page, and people cite the page.
        "canonical_url": min(own, key=lambda url: url.endswith((".json", ".txt")), default=""),
    }
    yield Entry("", Reading("\n\n".join(filter(None, blocks)), title or name, released, meta))


class _Products:
    def __init__(self, tree: Json) -> None:
        self.names: dict[str, str] = {}
        self._add_branches(tree, [])
        related = [_object(each, "full_product_name") for each in _objects(tree, "relationships")]
        for product in _objects(tree, "full_product_names") + related:
            self.names[inline(product.get("product_id"))] = inline(product.get("name"))
        self._groups = {
            inline(group.get("group_id")): _strings(group, "product_ids") for group in _objects(tree, "product_groups")
        }

    def _add_branches(self, parent: Json, path: list[str]) -> None:
        for branch in _objects(parent, "branches"):
            category, label = inline(branch.get("category")), inline(branch.get("name"))
            is_named_by = category in ("product_name", "product_version", "product_version_range")
            here = [*path, label] if is_named_by else path
            if product := _object(branch, "product"):
                name = inline(product.get("name"))
                # Some vendors give the version, or the product, only in the branches that lead here.
                if category.startswith("product_version") and not any(map(str.isdigit, name)):
                    name = f"{name} {label}"
                elif path and name == label and path[-1].lower() not in name.lower():
                    name = f"{path[-1]} {name}"
                self.names[inline(product.get("product_id"))] = name or " ".join(here)
            self._add_branches(branch, here)

    def named(self, ids: list[str]) -> list[str]:
        return list(dict.fromkeys((self.names.get(product) or product)[:300] for product in ids))

    def meant_by(self, statement: Json) -> str:
        grouped = [product for group in _strings(statement, "group_ids") for product in self._groups.get(group, ())]
        names = self.named(_strings(statement, "product_ids") + _strings(statement, "products") + grouped)
        more = f" and {len(names) - _PRODUCTS_NAMED} more" if len(names) > _PRODUCTS_NAMED else ""
        return f" (for {', '.join(names[:_PRODUCTS_NAMED])}{more})" if names else ""


def _vulnerability(about: Json, number: int, products: _Products) -> Iterator[str]:
    ids = [inline(about.get("cve")), *(inline(each.get("text")) for each in _objects(about, "ids"))]
    name, *other_ids = [each for each in ids if each] or [""]
    title = inline(about.get("title"))
    heading = title if name in title else f"{name}: {title}" if title else name
    yield f"## {one_line(heading) or f'Vulnerability {number}'}"
    yield from _notes(about)
    facts: list[tuple[str, Any]] = [("Other ids", other_ids)]
    for weakness in (_object(about, "cwe"), *_objects(about, "cwes")):
        facts.append(("Weakness", f"{inline(weakness.get('id'))} {inline(weakness.get('name'))}".strip()))
    facts.append(("Disclosed", iso_date(inline(about.get("release_date") or about.get("disclosure_date")))))
    scores = _objects(about, "scores") + [each | _object(each, "content") for each in _objects(about, "metrics")]
    for score in scores:
        scope = products.meant_by(score) if len(scores) > 1 else ""
        for cvss in filter(None, (_object(score, f"cvss_v{version}") for version in (4, 3, 2))):
            facts += [
                (label, inline(cvss[key]) + scope)
                for label, key in (
                    ("Severity", "baseSeverity"),
                    ("CVSS score", "baseScore"),
                    ("CVSS vector", "vectorString"),
                )
                if key in cvss
            ]
    for status, label in _STATUSES.items():
        facts += [(label, product) for product in products.named(_strings(_object(about, "product_status"), status))]
    facts += [(inline(each.get("category")) or "Threat", each.get("details")) for each in _objects(about, "threats")]
    for flag in _objects(about, "flags"):
        facts.append(("Justification", inline(flag.get("label")).replace("_", " ") + products.meant_by(flag)))
    for remedy in _objects(about, "remediations"):
        kind = inline(remedy.get("category")).replace("_", " ")
        said = f"{inline(remedy.get('details'))}{products.meant_by(remedy)} {inline(remedy.get('url'))}"
        facts.append(("Remediation", f"{kind}: {said}" if kind else said))
    yield _lines(facts + _references(about))


def _notes(parent: Json) -> Iterator[str]:
    for note in _objects(parent, "notes"):
        if text := inline(note.get("text")):
            # On one line, a note's own Markdown headings cannot end its vulnerability's section.
            yield field(inline(note.get("title") or note.get("category")) or "Note", text)


def _references(parent: Json) -> list[tuple[str, Any]]:
    links = _objects(parent, "references")
    return [
        ("Reference", " ".join(dict.fromkeys(inline(link.get(key)) for key in ("summary", "url")))) for link in links
    ]


def _lines(facts: list[tuple[str, Any]]) -> str:
    return "\n".join(dict.fromkeys(field(label, inline(value)) for label, value in facts if value))


def _object(parent: Json, name: str) -> Json:
    return value if isinstance(value := parent.get(name), dict) else {}


def _objects(parent: Json, name: str) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value := parent.get(name), list) else []


def _strings(parent: Json, name: str) -> list[str]:
    return list(map(inline, value)) if isinstance(value := parent.get(name), list) else []
