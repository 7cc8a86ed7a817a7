import json

from researcher import BIRDS, WINGSPANS, Researcher

from workbench.app.workbench import Workbench
from workbench.runtime.limits import Limits
from workbench.store.collections import Document


def test_editing_a_filter_costs_nothing(birds, model, site):
    model.replies = [json.dumps({"records": [{"word": "bird"}]})]
    site.pages["/a"] = "<p>Another bird.</p>"
    code = f"pages = search('bird') + fetch('{site.url}/a')\nshow(pages.extract({{'word': 'w'}}).filter(lambda r: %s))"
    assert birds.run(code % "True").spent == {"searches": 1, "fetches": 1, "model_calls": 5, "tokens": 5 * model.TOKENS}
    again = birds.rerun(code % "'owl' in r.sources[0].url")
    assert (again.spent, again.usage["cached_calls"], again.kept) == ({}, 7, ["owl.md"])
    assert (len(model.requests), site.requests) == (5, ["/robots.txt", "/a"])


def test_one_more_query_costs_one_search(birds):
    assert birds.run("search([f'bird {n}' for n in range(300)])").spent == {"searches": 300}
    assert birds.rerun("search([Query(f'bird {n}', tags={'n': n}) for n in range(301)])").spent == {"searches": 1}


def test_stored_calls_belong_to_the_session_and_refresh_asks_again(birds):
    birds.run("search('owl')")
    assert Researcher(birds.workbench).run("search('owl')").spent == {"searches": 1}
    assert birds.rerun("search('owl'); search('owl')", refresh=True).spent == {"searches": 1}


def test_a_changed_collection_is_searched_again_and_the_old_run_stays_whole(birds):
    first = birds.run("show(search('owl'))")
    birds.workbench.library.add_paths("birds", [BIRDS])
    assert birds.rerun("show(search('owl'))").spent == {}
    birds.workbench.library.add("birds", [Document("file://birds/birds/owl.md", "Owl", "The owl has moved.")])
    assert birds.rerun("print(search('owl')[0].text)").stdout == "The owl has moved.\n"
    store = birds.workbench.store
    assert "hunts at night" in store.texts.page(store.runs.load(first.run.id).findings.sources[0].text).text


def test_a_passing_failure_is_tried_again_and_a_lasting_one_is_not(birds, site):
    site.pages["/busy"] = (503, "", {})
    code = f"show(fetch(['{site.url}/busy', '{site.url}/gone']))"
    first = birds.run(code)
    assert first.source("/busy") == ("dropped", "HTTP 503 Service Unavailable", 1)
    assert len(first.run.calls) == 2
    site.pages["/busy"] = "<p>Back again.</p>"
    second = birds.rerun(code)
    assert (second.kept, second.source("/gone")[1]) == (["busy"], "HTTP 404 Not Found")
    assert site.requests.count("/gone") == 1


def test_a_run_that_reaches_its_limit_goes_on_without_paying_twice(home, model):
    workbench = Workbench(home, limits=Limits(new_model_calls=3), keep_spare=False)
    researcher, code = Researcher(workbench), "try: print(len(llm(list('abcde'))))\nexcept Exception: pass"
    assert "limit of 3 new model calls" in researcher.run(code).error
    assert (researcher.rerun(code).stdout, len(model.requests)) == ("5\n", 5)
    workbench.close()


def test_the_same_code_gives_the_same_result(birds):
    code = WINGSPANS + "import random\nprint(random.random(), {s.url for s in search('bird')}, hash('x'))\nshow(rows)"
    first, second = birds.run(code), birds.rerun(code)
    assert (first.stdout, first.run.findings) == (second.stdout, second.run.findings)


def test_an_unchanged_rerun_stores_no_new_blob(birds):
    def blobs():
        with birds.workbench.store.database.reading() as connection:
            return connection.exec_driver_sql("SELECT count(*) FROM blobs").scalar()

    birds.run(WINGSPANS + "show(rows)")
    before = blobs()
    birds.rerun(WINGSPANS + "show(rows)")
    assert blobs() == before


def test_the_childs_date_is_the_runs_start(birds, monkeypatch):
    monkeypatch.setattr("workbench.app.running.time", type("Clock", (), {"time": lambda: 1_000_000_000.0}))
    assert birds.printed("from datetime import *; print(date.today().year, datetime.now().year)") == "2001 2001"


def test_files_last_from_turn_to_turn_and_a_rerun_starts_from_the_turns_own(birds):
    append = "log = open('log.txt', 'a')\nlog.write('x')"
    birds.run(append)
    birds.run(append)
    birds.rerun(append)
    assert birds.printed("print(open('log.txt').read())") == "xx"


def test_rerunning_an_earlier_turn_keeps_the_files_of_later_ones(birds):
    first = birds.run("open('one', 'w').close()")
    birds.run("open('two', 'w').close()")
    birds.workbench.store.sessions.change(birds.session, current_run=first.run.id)
    assert birds.rerun("import os; print(os.listdir())").stdout == "[]\n"
    assert birds.printed("import os; print(sorted(os.listdir()))") == "['one', 'two']"


def test_a_failed_run_does_not_spoil_a_file(birds, tmp_path):
    (tmp_path / "data.txt").write_text("precious")
    birds.workbench.attach(birds.session, [tmp_path / "data.txt"])
    birds.run("open('data.txt', 'w').close()\nopen('new.txt', 'w').close()\n1 / 0")
    assert birds.printed("import os; print(sorted(os.listdir()), open('data.txt').read())") == (
        "['data.txt', 'new.txt'] precious"
    )
