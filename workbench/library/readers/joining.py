"""Makes one text of all that stands behind one URL."""

from workbench.library.readers.limits import MAX_DOCUMENT_BYTES, too_large
from workbench.library.readers.reading import Entry, Outcomes, Problem, Reading

_MAX_PROBLEMS = 100


def join(outcomes: Outcomes) -> tuple[Reading | None, list[Problem]]:
    entries: list[Entry] = []
    problems: list[Problem] = []
    length = 0
    for outcome in outcomes:
        if isinstance(outcome, Entry):
            entries.append(outcome)
            length += len(outcome.reading.text)
            if length > MAX_DOCUMENT_BYTES:
                raise too_large(MAX_DOCUMENT_BYTES)
        elif len(problems) < _MAX_PROBLEMS:
            problems.append(outcome)
    if len(entries) < 2:
        return entries[0].reading if entries else None, problems
    # A message with attachments is still that message.
    about = Reading("") if entries[0].place else entries[0].reading
    text, links = "\n\n".join(map(_section, entries)), [link for entry in entries for link in entry.reading.links]
    return Reading(text, about.title, about.date, about.meta, links=links), problems


def _section(entry: Entry) -> str:
    # A form feed would pass for a page of the whole.
    text = entry.reading.text.replace("\f", "").strip("\n")
    heading = f"# {entry.reading.title or entry.url or entry.place or 'Document'}"
    return text if text.partition("\n")[0] == heading else f"{heading}\n\n{text}"
