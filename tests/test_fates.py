import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from researcher import BIRDS, WINGSPANS, Researcher

from workbench.app.workbench import Workbench
from workbench.store.collections import Document


def test_a_filter_drops_with_its_reason_at_its_own_line_of_a_chain(birds):
    run = birds.run("""
        show(search("bird")
             .dedupe()
             .filter(lambda s: "hunts" in s.text, "no hunter"))
    """)
    assert run.source("swift.md") == ("dropped", "no hunter", 3)
    assert sorted(run.kept) == ["heron.html", "owl.md"]


def test_a_source_lost_in_a_comprehension_names_that_line(birds):
    run = birds.run("hits = search('bird')\nbest = [s for s in hits if 'swift' not in s.url]\nshow(best)")
    assert run.source("swift.md") == ("dropped", "left out by plain Python", 2)


def test_the_first_loop_over_the_last_holder_decides(birds):
    run = birds.run("""
        hits = search("bird")
        for s in hits: pass
        hunters = hits.filter(lambda s: "hunts" in s.text, "no hunter")
        first = hunters[0]
        owls = [s for s in hunters if "owl" in s.url]
        titles = [s.title for s in hunters]
        show(Sources(owls))
    """)
    assert run.source("heron.html")[2] == 5
    assert run.source("wren.txt")[2] == 3


def test_sources_that_nothing_looked_at_are_dropped_where_they_were_made(birds):
    run = birds.run("hits = search('bird')\nbest = hits.rerank('owl')\nshow(len(best))")
    assert run.source("owl.md") == ("dropped", "never passed to show()", 2)
    assert run.json["no_evidence"]


def test_dropped_on_one_branch_and_shown_on_another_is_kept(birds):
    run = birds.run("hits = search('bird')\nhits.filter(lambda s: False, 'no')\nshow({'all': [hits]})")
    assert len(run.kept) == 4
    assert list(run.run.findings.steps[1].lost) == ["no"]


def test_a_side_branch_that_is_only_counted_does_not_hide_a_filters_reason(birds):
    run = birds.run("""
        hits = search("bird")
        owls = hits.filter(lambda s: "owl" in s.url, "no owl")
        print(len(hits.rerank("swift")))
        show(owls)
    """)
    assert run.source("swift.md") == ("dropped", "no owl", 2)


def test_a_slice_is_a_step_and_a_loop_adds_up_in_one(birds):
    run = birds.run("for word in ('owl', 'swift', 'bird'):\n    show(search(word)[:1])")
    assert [(step.operation, step.calls) for step in run.run.findings.steps] == [
        ("search", 3),
        ("slice", 3),
        ("show", 3),
    ]
    assert {source["reason"] for source in run.sources} == {"shown", "outside the slice [:1]"}


def test_a_source_follows_its_records(birds):
    run = birds.run(WINGSPANS + "rows = rows.filter(lambda r: r['span'] > 50, 'small')\nshow(rows)")
    assert run.source("wren.txt") == ("dropped", "gave no record", 7)
    assert run.source("swift.md") == ("dropped", "small", 8)
    assert run.source("owl.md")[0] == "kept"
    assert sorted(fate.reason for fate in run.run.findings.record_fates) == ["shown", "shown", "small"]


def test_a_twin_is_merged_into_a_named_source(workbench):
    story = "The lighthouse keeper counted the ships that passed in the night, all through one long winter. " * 3
    workbench.library.add(
        "web",
        [
            Document("https://a.example/story", "Story", story),
            Document("http://www.a.example/story/?utm_source=x", "Story", "Another rendering."),
            Document("https://b.example/copy", "Copy", story + "Reprinted."),
            Document("https://c.example/other", "Same template", story + "In 1921."),
        ],
    )
    run = Researcher(workbench).run("show(documents('web')[::-1].prefer('a.example').dedupe(by='text'))")
    twins = {source["url"]: source.get("twin") for source in run.sources}
    assert twins == {
        "https://a.example/story": None,
        "https://c.example/other": None,
        "http://www.a.example/story/?utm_source=x": "https://a.example/story",
        "https://b.example/copy": "https://a.example/story",
    }


def test_a_failed_run_keeps_its_evidence_and_drops_the_rest(birds):
    run = birds.run("hits = search('bird').filter(lambda s: 'wren' not in s.url, 'tiny')\nshow(hits[0])\n1 / 0")
    assert run.source("wren.txt") == ("dropped", "tiny", 1)
    assert sorted(source["reason"] for source in run.sources) == ["shown", *["the run ended first"] * 2, "tiny"]


def test_rejected_queries_are_listed(birds):
    run = birds.run("show(search(Queries(['owl', 'cat']).filter(lambda q: q.text != 'cat', 'no bird')))")
    assert [(q.text, q.outcome) for q in run.run.findings.queries] == [("cat", "rejected: no bird"), ("owl", "1 of 1")]


@pytest.fixture(scope="module")
def lasting_birds(tmp_path_factory):
    with contextlib.closing(Workbench(tmp_path_factory.mktemp("home"))) as workbench:
        workbench.library.add_paths("birds", [BIRDS], public=True)
        twin = Document("https://birds.example/wren", "Wren", (BIRDS / "wren.txt").read_text())
        workbench.library.add("birds", [twin])
        yield Researcher(workbench)


# The pipeline keeps its own account, on standard output, of what it retrieved and what it showed.
PRELUDE = """\
def got(found): print(*("got:" + s.url for s in found._items)); return found
def told(x): print(*("kept:" + s.url for i in getattr(x, "_items", x) for s in getattr(i, "sources", [i])))
a = got(search("bird")); b = got(search("hunts")); r = q = b.parse(lambda s: [{"w": w} for w in s.text.split()[:3]])
"""
STATEMENTS = (
    "{s} = got(search(['owl', 'swift', 'wren'][:{n}], k={n}))",
    "{s} = got(documents())",
    "{s} = {t}.filter(lambda s: len(s.url) % 3 != {n}, 'length')",
    "{s} = {t}.top({n})",
    "{s} = {t}[{n}:]",
    "{s} = {t}.dedupe(by='text')",
    "{s} = {t}.rerank('night').prefer('birds.example').passages('hunts', {n}).fetch()",
    "{s} = {s} + {t}",
    "{s} = Sources([s for s in {t} if len(s.title) % 2])",
    "{s} = fetch([s.url for s in {t}][:{n}] + ['ftp://nowhere']); print('got:ftp://nowhere')",
    "{r} = {t}.parse(lambda s: [dict(w=w) for w in s.text.split()[: len(s.url) % 3]])",
    "{r} = {p}.verify('{{w}}').filter(lambda r: len(r['w']) > {n}, 'short')",
    "{r} = ({r} + {p}).dedupe(by='w')[:{n} + 1]",
    "{r} = Records(list({p})[{n}:])",
    "for x in {t}: Sources([x]).top({n})",
    "show({t}); told({t})",
    "show({p}); told({p})",
    "x = list({t})[:{n}]; show(dict(k=[x])); told(x)",
    "show({t}[{n}]); told([{t}[{n}]])",
    "assert {n}",
)
sources, records = st.sampled_from("ab"), st.sampled_from("rq")
statements = st.builds(
    str.format, st.sampled_from(STATEMENTS), s=sources, t=sources, r=records, p=records, n=st.integers(0, 3)
)


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.lists(statements, max_size=12))
def test_whatever_the_pipeline_retrieved_is_kept_plus_dropped_plus_merged(lasting_birds, lines):
    run = lasting_birds.run(PRELUDE + "\n".join(lines))
    assert run.status == "ok" or run.run.error.message.startswith(("AssertionError", "IndexError"))
    account = [word.partition(":") for word in run.stdout.split()]
    retrieved = {url for what, _, url in account if what == "got"}
    by_fate = {fate: [s for s in run.sources if s["fate"] == fate] for fate in ("kept", "dropped", "merged")}

    assert sorted(s["url"] for some in by_fate.values() for s in some) == sorted(retrieved)
    assert {s["url"] for s in by_fate["kept"]} == {url for what, _, url in account if what == "kept"}
    assert all(s["reason"] and 3 <= s["line"] <= 3 + len(lines) for s in run.sources)
    assert all(s["twin"] in retrieved - {s["url"]} for s in by_fate["merged"])
    assert lasting_birds.workbench.store.runs.load(run.run.id) == run.run
