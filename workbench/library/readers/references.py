"""One reference as a source, whichever export it came from."""

from collections.abc import Iterable
from typing import Any

from workbench.library.readers.fields import day_and_year, doi_in, names_in, roles_of
from workbench.library.readers.markdown import field, one_line
from workbench.library.readers.places import Places
from workbench.library.readers.reading import Entry, Outcomes, Problem, Reading

Fields = list[tuple[str, str]]  # Labels and values, in the export's order. A label may come many times.


def read_references(references: Iterable[tuple[int, Fields] | Problem], line: str = "line") -> Outcomes:
    """Takes each reference with the number of the line that it starts on."""
    places = Places()
    for number, reference in enumerate(references, 1):
        if isinstance(reference, Problem):
            yield reference
            continue
        start, fields = reference
        values = _gathered(fields)
        said = _by_role(values)
        if not values.keys() - {"Type", "Year", said.get("id")}:
            yield Problem(f"{line} {start}", "this entry has no title, authors or abstract; complete it or remove it")
            continue
        about = {role: values[label] for role, label in said.items()}
        day, meta = described({role: value if role == "authors" else value[:1] for role, value in about.items()})
        title = one_line(about["title"][0]) if "title" in about else ""
        key = one_line(about["id"][0]) if "id" in about else meta.get("pmid") or meta.get("doi")
        reading = Reading(_text(values, said), title, day, meta)
        yield Entry(places.claim(key or str(number)), reading)


def described(about: dict[str, list[str]]) -> tuple[str | None, dict[str, Any]]:
    """The date and meta that a source's fields give, by role."""
    first = {role: one_line(values[0]) for role, values in about.items() if values}
    day, year = day_and_year(first.get("date", ""), first.get("year", ""))
    authors, url = about.get("authors", []), first.get("url", "")
    meta = {
        "authors": names_in(first["authors"]) if len(authors) == 1 else [one_line(name) for name in authors],
        "year": year,
        "journal": first.get("journal"),
        "doi": doi_in(first.get("doi", "")) or (doi_in(url) if "doi.org/" in url else ""),
        "pmid": first.get("pmid"),
        "url": url.split()[0].rstrip(";,") if url.startswith(("http://", "https://")) else "",
    }
    return day, {name: value for name, value in meta.items() if value}


def _gathered(fields: Fields) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for label, value in fields:
        if value := value.strip():
            values.setdefault(label, []).append(value)
    return values


def _by_role(values: dict[str, list[str]]) -> dict[str, str]:
    labels = tuple(values)
    return {role: labels[positions[0]] for role, positions in roles_of(labels).items()}


def _text(values: dict[str, list[str]], said: dict[str, str]) -> str:
    rest = dict(values)
    blocks = []
    if "title" in said:
        title, *others = rest.pop(said["title"])
        blocks.append(f"# {one_line(title)}")
        if others := [other for other in others if other != title]:
            rest["Other title"] = [*rest.get("Other title", ()), *others]
    for role in ("abstract", "text"):
        for value in dict.fromkeys(rest.pop(said.get(role, ""), ())):
            blocks += [one_line(paragraph) for paragraph in value.split("\n") if paragraph.strip()]
    lines = [
        field(label, "; ".join(value if label == said.get("authors") else dict.fromkeys(value)))
        for label, value in rest.items()
    ]
    return "\n\n".join([*blocks, "\n".join(lines)]).rstrip()


def is_mostly_references(text: str, stray: list[str]) -> bool:
    """Exports have counters and banners between their references. Notes have sentences, which must not be lost."""
    lines = [line.strip() for line in stray if line.strip()]
    if any(line.startswith(("```", "~~~")) or len(line.split()) > 15 for line in lines):
        return False
    sentences = sum(len(line.split()) > 3 and line.endswith((".", ":", "?", "!")) for line in set(lines))
    return sentences <= len(text) // 1000 and sum(map(len, lines)) * 3 < len(text)
