import json
import re
from pathlib import Path

import pytest
from researcher import WINGSPANS, Researcher

from workbench.agent.guide import guide
from workbench.store.collections import Document

WEB = [
    Document("https://example.org/a", "A", "Fixed in 2.4.59. See CVE-2024-3094.", "2024-03-29"),
    Document("https://docs.example.org/guide/b", "B", "In fixed order: 2.4.5, CVE-2023-3094.", "2023-12-31"),
    Document("https://notexample.org/c", "C", "Fixed in the café, with C++ and 東京都."),
]
TERMS = {
    "'fixing'": "ABC",
    "'fixed', site='example.org'": "AB",
    "'fixed', site=['https://docs.example.org/guide/', 'NotExample.org']": "BC",
    "'fixed', phrase='fixed in'": "AC",
    "'', phrase='fixing in'": "",
    "'fixed', after='2024-03-29'": "A",
    "'fixed', after=2023, before=2024": "B",
    "'CVE-2024-3094'": "A",
    "'2.4.5'": "B",
    "'cafe'": "C",
    "'c++'": "C",
    "'東京'": "C",
    "'\"order AND (title:* OR'": "B",
    "Query('fixed', site='notexample.org'), site='example.org'": "C",
    "'fixed', k=0": "",
    "[]": "",
}


@pytest.fixture
def web(workbench):
    workbench.library.add("web", WEB)
    return Researcher(workbench)


@pytest.mark.parametrize(("arguments", "titles"), TERMS.items())
def test_search_honours_its_terms(web, arguments, titles):
    assert web.printed(f"print(''.join(sorted(s.title for s in search({arguments}))))") == titles


def test_a_source_found_twice_is_one_source_with_two_finders(birds):
    printed = birds.printed("""
        hits = search([Query("owl", tags={"kind": "night"}), "hunts"])
        print([s.title for s in hits], [q.text for q in hits[0].queries], hits[0].tags, hits[0].url, hits[0].date)
    """)
    assert (
        printed == "['Barn owl', 'Grey heron'] ['owl', 'hunts'] {'kind': 'night'} file://birds/birds/owl.md 2021-11-20"
    )


def test_no_call_changes_its_input_and_ranking_is_recorded(birds):
    run = birds.run("""
        hits = documents("birds")
        best = hits.rerank("Which bird sleeps in flight?").passages("wingspan", n=1)
        print(best[0].title, hits[0].title, hits[0].score, 0 < best[0].score <= 1)
    """)
    assert run.stdout == "Common swift Grey heron None True\n"
    [ranking] = run.run.findings.steps[1].rankings
    assert ranking.before != ranking.after
    assert ranking.scores_after == sorted(ranking.scores_after, reverse=True)


def test_passages_narrow_the_text_but_quotes_are_found_in_the_whole(workbench):
    text = "\n\n".join(f"# Part {n}\n\n{'Filler words. ' * 30}" for n in range(9)) + "\n\n# Tides\n\nThe tide is 4 m."
    workbench.library.add("sea", [Document("https://sea.example/", "Sea", text)])
    run = Researcher(workbench).run("""
        near = search("tide").passages("tide", n=2)
        print(near[0].text)
        show(near.parse(lambda s: {"height": 4}))
    """)
    assert run.stdout == "# Tides\n\nThe tide is 4 m.\n"
    assert run.records[0]["evidence"][0]["quote"] == "The tide is 4 m."


def test_sources_and_records_behave_like_lists(birds):
    printed = birds.printed(
        WINGSPANS
        + """
import csv, io, json
hits = search("bird")
total = []
total += hits[:1]
print(len(hits + hits), len(sum([hits, hits], [])), hits[-1] in hits, len(total.top(5)), bool(hits[:0]))
owl = rows.filter(lambda r: "owl" in r["bird"])[0]
print(json.dumps(owl), owl.verified, owl.evidence[1].quote, owl.sources[0].title, owl.get("none"))
"""
    )
    assert printed == '8 8 True 1 False\n{"bird": "Barn owl", "span": 89} True Wingspan: 89 cm Barn owl None'


def test_merged_records_pool_their_evidence(birds):
    run = birds.run(
        "show(search('hunts').parse(lambda s: {'does': 'hunts', 'at': 'night' * ('owl' in s.url)}).dedupe('does'))"
    )
    [record] = run.records
    assert record["values"] == {"does": "hunts", "at": "night"}
    assert len({evidence["url"] for evidence in record["evidence"]}) == len(run.kept) == 2


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("search('x', domain='a.org')", "search() has no argument 'domain'. Did you mean 'site'?"),
        ("search('x', phrse='a')", "Did you mean 'phrase'?"),
        ("Query('x', tag={})", "Query() has no argument 'tag'. Did you mean 'tags'?"),
        ("search('bird').filter(lambda s: True, why='x')", "Did you mean 'reason'?"),
        ("search('bird').top()", "Call it as top(n)."),
        ("search('bird').rerenk('x')", "Sources has no 'rerenk'. Did you mean 'rerank'?"),
        ("search('bird').text", "loop over it"),
        ("search('bird')[0].content", "Did you mean 'text'?"),
        ("search('bird').filter('owl')", "must be a function"),
        ("search('bird', k='ten')", "k must be a whole number"),
        ("search('bird', after='last week')", "after must be a date such as"),
        ("search('bird', within='brids')", "There is no collection 'brids'. Did you mean 'birds'?"),
        ("list(search('bird')).top(1)", "Wrap a plain list first: Sources(a_list)"),
        ("Sources() + Records()", "cannot be added together"),
        ("serch('bird')", "Did you mean 'search'?"),
        ("import requests", "There is no module 'requests' in the sandbox"),
        ("re.compile('a')", "Add `import re` at the top."),
        ("open('notes.txt')", "The session has no file 'notes.txt'"),
        ("search('owl').parse(lambda s: s.title)", "must be a dict"),
        ("search('owl').parse(lambda s: {'a': 'owl'})[0]['b']", "Its fields are a."),
        ("search('owl').parse(lambda s: {'a': 'owl'})[0].update(a=1)", "read-only"),
        ("search('owl').parse(lambda s: {'bird': 'owl'}).verify('{brid}')", "Did you mean 'bird'?"),
        ("search('owl').extract({'a': 'b'})", "extract() needs a model. Choose one in Settings"),
        ("show(search('owl')", "SyntaxError: '(' was never closed"),
    ],
)
def test_a_mistake_names_its_line_its_cause_and_the_way_out(birds, code, message):
    run = birds.run(f"x = 1\n{code}")
    assert (run.status, run.run.error.line) == ("error", 2)
    assert message in run.error


def test_an_error_inside_a_callback_shows_the_pipelines_line_and_none_of_ours(birds):
    run = birds.run("def read(s):\n    return {'n': int(s.title)}\nsearch('owl').parse(read)")
    assert run.error.startswith("Line 2: ValueError: invalid literal")
    assert "owl.md" in run.error
    assert "sandbox_runner" not in run.error


def test_a_session_reaches_only_the_collections_that_it_was_given(birds, web):
    limited = Researcher(birds.workbench, collections=["web"])
    assert limited.printed("print(len(search('bird')), len(documents()))") == "0 3"
    assert "was not given the collection 'birds'" in limited.run("documents('birds')").error
    assert limited.run("show(fetch('file://birds/birds/owl.md'))").kept == []
    assert birds.printed("print(len(search(['bird', 'fixed'])))") == "7"


def test_llm_gives_values_of_the_schemas_type_in_input_order(birds, model):
    queries = {"value": [{"text": "owl", "site": None}]}
    model.replies = [
        lambda body: json.dumps(queries) if "response_format" in body else body["messages"][0]["content"] * 2
    ]
    assert birds.printed("print(llm(list('abcdefgh')), llm('ideas', schema=list[Query]))") == (
        f"{[letter * 2 for letter in 'abcdefgh']} [Query('owl')]"
    )


def test_one_unusable_reply_costs_only_its_own_prompt(birds, model):
    model.replies = [
        lambda body: 'Sure! ```json\n{"value": 3}\n```' if body["messages"][0]["content"][0] == "a" else "No."
    ]
    run = birds.run("print(llm(['a', 'b'], schema=int))")
    assert run.stdout == "[3, None]\n"
    assert "1 prompt failed" in run.json["notes"][0]["message"]


def test_what_a_model_extracts_is_checked_by_the_host(birds, model):
    quote = "hunts at night"
    rows = [
        {"bird": "barn owl", "span": 89, "nocturnal": True, "_quote": {"nocturnal": quote}},
        {"bird": "barn owl", "span": 98, "nocturnal": False, "_quote": {"nocturnal": "hunts by day"}},
    ]
    model.replies = [json.dumps({"records": rows})]
    run = birds.run("show(search('owl').extract({'bird': 'name', 'span': (int, 'cm'), 'nocturnal': (bool, 'is it')}))")
    right, invented = ([(e["basis"], e["ok"]) for e in record["evidence"]] for record in run.records)
    assert right == [("quoted", True), ("quoted", True), ("judged", True)]
    assert invented == [("quoted", True), ("quoted", False), ("judged", False)]
    assert [record["verified"] for record in run.records] == [True, False]


def test_extract_reads_a_long_page_to_its_end(workbench, model):
    text = "# Catalogue\n\n" + "\n\n".join(f"## Item K{n}\n\n{'Some words. ' * 50}" for n in range(60))
    workbench.library.add("long", [Document("https://long.example/", "Long", text)])
    model.replies = [
        lambda body: json.dumps([{"item": name} for name in re.findall(r"K\d+", body["messages"][0]["content"])])
    ]
    run = Researcher(workbench).run("show(documents().extract({'item': 'its code'}))")
    assert run.values == [{"item": f"K{n}"} for n in range(60)]
    assert max(len(request["messages"][0]["content"]) for request in model.requests) < 10_000


DOCS = Path(__file__).parents[1] / "docs"
EXAMPLES = re.findall(r"```python\n(.*?)```", guide() + (DOCS / "sdk.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("code", EXAMPLES)
def test_every_example_runs(birds, model, code):
    model.replies = ['{"records": []}']
    run = birds.run(code)
    assert run.status == "ok", run.error


def test_rerank_puts_the_page_with_the_identifier_first(workbench):
    workbench.library.add(
        "notes",
        [
            Document("https://a.example/1", "Kiln release fixed", "This Kiln release fixed K-2025-17, a release bug."),
            Document("https://a.example/2", "Notes", "## K-2025-99\n\nThe door sticks."),
        ],
    )
    code = "print(documents().rerank('Which Kiln release fixed K-2025-99?')[0].title)"
    assert Researcher(workbench).printed(code) == "Notes"
