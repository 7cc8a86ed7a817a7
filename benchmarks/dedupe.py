"""How the time to find twins grows with the sources, and what dedupe merges among real advisories.

Usage: dedupe.py FOLDER [SMALL], where FOLDER holds pages.warc.gz. The large size is ten times SMALL (10,000).
"""

import contextlib
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from workbench.app.research import Research
from workbench.app.workbench import Workbench
from workbench.evidence.page import Page
from workbench.evidence.run import Merged, Source
from workbench.evidence.source_twins import find_twins

TEMPLATE = (
    "A flaw was found in {}. A remote attacker who sends a crafted request can read memory that was freed, and so "
    "learn secrets or stop the service. All supported releases have the flaw, on every platform. We know of no way "
    "round it, and no attack has been seen so far. Install the update as soon as you can, restart the service, and "
    "change any keys that it held. Customers with a support contract get the update through their usual channel, "
    "while all others can fetch it from the download page. Check the signature before you install it. We thank the "
    "finder, who told us in private and waited until the fix was ready. Send questions to the security team, whose "
    "key is on the contact page."
)
VOCABULARY = sorted(set(TEMPLATE.lower().replace("{}", "").replace(",", "").replace(".", "").split()))
Made = tuple[str, str, dict[str, object]]  # Title, text and meta.


def name(number: int) -> str:
    return "".join(chr(ord("a") + int(digit)) for digit in str(number)).title()


def prose(seed: int, length: int) -> str:
    return " ".join(random.Random(seed).choices(VOCABULARY, k=length))


def exported_twice(n: int) -> Made:
    title, author = f"{prose(n // 2, 8)} in {name(n // 2)}", name(100 + n // 2 % 500)
    if n % 2:
        return f"{title.upper()}.", title, {"authors": [f"{author} J"], "year": 2020}
    return title, prose(n, 120), {"authors": [f"{author}, Jo"], "year": 2020, "doi": f"10.1234/{n}"}


# Each with the share of its sources that are twins of another.
CASES: dict[str, tuple[Callable[[int], Made], float]] = {
    "each work exported twice": (exported_twice, 0.5),
    "each text copied once": (lambda n: ("", prose(n // 2, 120) + " Reprinted." * (n % 2), {}), 0.5),
    "one template, numbers differ": (lambda n: ("Security update", TEMPLATE.format(f"build {n}"), {}), 0),
    "one template, names differ": (lambda n: ("Security update", TEMPLATE.format(name(n)), {}), 0),
    "one title, many authors": (
        lambda n: ("Nesting terns of the northern coast", prose(n, 120), {"authors": [name(n)], "year": 2020}),
        0,
    ),
}


def measure(make: Callable[[int], Made], numbers: range) -> tuple[float, int]:
    made = [make(n) for n in numbers]
    sources = [Source(f"https://a.example/{n}", t, "", meta=m) for n, (t, _, m) in zip(numbers, made, strict=True)]
    pages = [Page(text) for _, text, _ in made]
    started = time.process_time()
    found = find_twins(sources, lambda positions: [pages[p] for p in positions], by_title=True, by_text=True)
    return time.process_time() - started, len(found)


def growth(small: int) -> None:
    print(f"by='text', {small:,} and {10 * small:,} sources, in processor time:")
    for case, (make, share) in CASES.items():
        # The two lists share no source, so that the first warms no cache for the second.
        (few, _), (many, merged) = measure(make, range(small)), measure(make, range(10 * small, 20 * small))
        print(f"  {case}: {few:.2f} s, {many:.2f} s, {many / few:.1f}×; {merged:,} merged of {share * 10 * small:,.0f}")


def advisories(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home, contextlib.closing(Workbench(Path(home))) as workbench:
        workbench.library.add_paths("advisories", [folder / "pages.warc.gz"], public=True)
        research = Research(workbench, workbench.open_session(None).id)
        for by in (None, "text"):
            run = research.run(f"show(documents().dedupe(by={by!r}))")
            # Every page there is a document of its own, so every merge is a wrong one.
            wrong = [fate for fate in run.findings.source_fates if isinstance(fate, Merged)]
            print(f"by={by!r}: {len(wrong)} wrong merges in {len(run.findings.sources):,} pages, {run.seconds:.2f} s")


if __name__ == "__main__":
    advisories(Path(sys.argv[1]))
    growth(int(sys.argv[2]) if len(sys.argv) > 2 else 10_000)
