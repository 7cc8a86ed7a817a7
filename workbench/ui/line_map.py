"""Where the lines of a run's code are in the editor, after the edits made since."""

import difflib

_MOST_LINES_COMPARED = 400


def line_map(ran: str, now: str) -> dict[int, int]:
    """Lines count from 1. One that was deleted is left out."""
    before, after = ran.split("\n"), now.split("\n")
    shortest = min(len(before), len(after))
    head = next((n for n in range(shortest) if before[n] != after[n]), shortest)
    tail = next((n for n in range(shortest - head) if before[-1 - n] != after[-1 - n]), shortest - head)
    lines = {n + 1: n + 1 for n in range(head)} | {len(before) - n: len(after) - n for n in range(tail)}
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    if max(len(old), len(new)) <= _MOST_LINES_COMPARED:
        for _, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
            pairs = zip(range(old_start, old_end), range(new_start, new_end), strict=False)
            lines |= {head + was + 1: head + is_now + 1 for was, is_now in pairs}
    return lines
