"""Collections in a real two-node cluster. WORKBENCH_TEST_OPENSEARCH names the prefix that holds OpenSearch."""

import contextlib
import json
import os
import uuid

import pytest
from clusters import TwoNodes
from researcher import BIRDS, WINGSPANS, Researcher
from test_meaning import NOTES
from test_sdk import TERMS, WEB

from workbench.errors import ServiceError, WrongCall
from workbench.store.collections import Cluster, Document

pytestmark = pytest.mark.xdist_group("opensearch")


@pytest.fixture(scope="module")
def cluster():
    if not (prefix := os.environ.get("WORKBENCH_TEST_OPENSEARCH")):
        pytest.skip("WORKBENCH_TEST_OPENSEARCH names no OpenSearch; docs/library.md says how to get one")
    with contextlib.closing(TwoNodes(prefix)) as nodes:
        nodes.wait_until_green()
        yield nodes


@pytest.fixture
def connect(workbench, cluster):
    def made(name, nodes=cluster.urls, index=None, **fields):
        return workbench.library.connect(name, Cluster(nodes, index or uuid.uuid4().hex, fields)).cluster.index

    return made


@pytest.fixture(scope="module")
def library_catalogue(cluster):
    """Someone else's index, which stems its text and cuts its links into words."""
    properties = {"body": {"type": "text", "analyzer": "english"}, "issued": {"type": "date"}}
    cluster.ask("PUT", "catalogue", json={"settings": {"number_of_shards": 2}, "mappings": {"properties": properties}})
    for number, stored in enumerate([
        {"body": "Fixed in May.", "head": {"name": "A"}, "link": "https://docs.example.org/a", "issued": "2024-03-29"},
        {"body": "Fixing in June.", "head": {"name": "B"}, "link": "https://notexample.org/b", "issued": 1577923200000},
        {"body": ["No link,", "but fixed."], "head": {"name": "C"}, "people": [{"name": "X"}, {"name": "Y"}]},
    ]):  # fmt: skip
        cluster.ask("PUT", f"catalogue/_doc/{number}?refresh=true", json=stored)
    return {"text": "body", "title": "head.name", "url": "link", "date": "issued", "authors": "people.name"}


def titles(workbench, calls):
    lines = [f"print(''.join(sorted(s.title for s in search({call}))) or '-')" for call in calls]
    return dict(zip(calls, Researcher(workbench).printed("\n".join(lines)).split(), strict=True))


def test_search_honours_the_same_terms_as_on_this_machine(workbench, connect):
    connect("web")
    workbench.library.add("web", WEB)
    assert titles(workbench, list(TERMS)) == {call: found or "-" for call, found in TERMS.items()}
    assert workbench.store.collections.sources(workbench.library.named("web")) == []


def test_the_same_pipeline_gives_the_same_records_on_either(workbench, connect):
    connect("far")
    code = WINGSPANS + "show(rows.verify('{bird} {span}'), fetch(documents()[0].url))"
    outcomes = []
    for name in ("near", "far"):
        workbench.library.add_paths(name, [BIRDS])
        researcher = Researcher(workbench, collections=[name])
        run = researcher.run(code)
        outcomes.append(sorted(json.dumps(item).replace(f"//{name}/", "//") for item in run.records + run.sources))
        assert run.records
        assert researcher.rerun(code).spent == {}
    assert outcomes[0] == outcomes[1]


def test_a_refresh_follows_the_files(workbench, connect, tmp_path):
    connect("notes")
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.txt").write_text("apples")
    (folder / "b.jsonl").write_text('{"id": "p", "text": "pears"}\n{"id": "q", "text": "quinces"}\n')
    workbench.library.add_paths("notes", [folder])
    (folder / "a.txt").unlink()
    (folder / "b.jsonl").write_text('{"id": "p", "text": "plums"}\n{"id": "r", "text": "raisins"}\n')
    assert workbench.library.refresh("notes").removed == 2
    assert Researcher(workbench).printed("print([s.text for s in documents()])") == "['plums', 'raisins']"


def test_an_index_that_is_already_there_is_read_through_its_mapped_fields(workbench, connect, library_catalogue):
    connect("books", index="catalogue", **library_catalogue)
    expected = {
        "'fixes'": "ABC", "'fix', phrase='fixed in'": "A", "'fix', site='example.org'": "A", "'fix', before=2021": "B",
        "'fix', phrase='fixing in', k=1": "B",
    }  # fmt: skip
    assert titles(workbench, list(expected)) == expected
    printed = Researcher(workbench).printed("""
        for s in fetch(["https://notexample.org/b", "opensearch://books/2"]):
            print(s.date, s.meta, repr(s.text))
    """)
    assert printed == "2020-01-02 {} 'Fixing in June.'\nNone {'authors': ['X', 'Y']} 'No link,\\n\\nbut fixed.'"
    with pytest.raises(WrongCall, match="only read"):
        workbench.library.add_paths("books", [BIRDS])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"index": "catalogue"}, "Say where its text is.*body"),
        ({"index": "catalogue", "text": "bdy"}, "no field 'bdy'.*body"),
        ({"index": "catalogue", "text": "body", "date": "link"}, "of type text, not date"),
        ({"index": "absent", "text": "body"}, "no index 'absent'"),
    ],
)
def test_a_wrong_mapping_is_refused_and_makes_no_collection(workbench, connect, library_catalogue, options, message):
    with pytest.raises(WrongCall, match=message):
        connect("books", **options)
    assert workbench.store.collections.all() == []


def test_candidates_are_rescored_by_meaning(workbench, connect, search_models):
    connect("notes")
    workbench.library.add(
        "notes", [*NOTES, Document("https://n.example/x", "Shop", "A dog toy, and dog food for a dog.")]
    )
    workbench.library.models.choose("embedding", str(search_models / "embedding"))
    first = "print(search('my dog is throwing up', semantic={})[0].title)"
    assert [Researcher(workbench).printed(first.format(share)) for share in (0, 0.9)] == ["Shop", "Vet"]


def test_an_index_that_has_gone_is_an_error_and_not_an_empty_result(workbench, connect, cluster):
    cluster.ask("DELETE", connect("web"))
    assert "no such index" in Researcher(workbench).run("search('fixed')").error
    with pytest.raises(ServiceError, match="no such index"):
        workbench.library.add("web", WEB)


def test_a_node_that_is_stopped_in_the_middle_of_a_run_loses_nothing(workbench, connect, cluster):
    """Last, because the node stays stopped."""
    index = connect("many", nodes=cluster.urls[::-1])
    workbench.library.add("many", [Document(f"https://a.example/{n}", f"Page {n}", f"item {n}") for n in range(3000)])
    cluster.wait_until_green()
    stats = cluster.ask("GET", f"_cat/shards/{index}?format=json").json()
    assert {shard["node"] for shard in stats} == {"manager", "worker"}
    searches_before_the_stop = []

    def stop_the_node_in_use(run):
        if run.usage.searches and not searches_before_the_stop:
            searches_before_the_stop.append(run.usage.searches)
            cluster.processes[1].kill()

    code = "hits = search([str(n) for n in range(3000)], k=1)\nshow(hits)\nprint(len(search('item', k=None)))"
    run = Researcher(workbench).research(on_run=stop_the_node_in_use).run(code)
    assert 0 < searches_before_the_stop[0] < 2900
    assert (run.status, run.stdout) == ("ok", "3000\n")
    assert [run.findings.sources[n].title for n in run.findings.shown_sources] == [f"Page {n}" for n in range(3000)]
    assert not [query.problem for query in run.findings.queries if query.problem]

    cluster.processes[0].kill()
    assert "does not answer" in Researcher(workbench).run("search('item')").error
