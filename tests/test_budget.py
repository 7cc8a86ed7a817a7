"""Budgets, and what a session may send where."""

import asyncio

import pytest
from researcher import BIRDS, Outcome, Researcher
from stand_in import hit

from workbench.errors import WrongCall
from workbench.models.endpoint import Endpoint
from workbench.models.prices import dollars_for
from workbench.providers.pacing import Pace
from workbench.providers.service import Throttled
from workbench.runtime.budget import Budget, read_limit

TEN = "hits = search([str(n) for n in range(10)], k=1)\nshow(hits)"


def rerun(researcher, code, **limits):
    return Outcome(researcher.workbench, researcher.research(budget=Budget(**limits)).rerun(code))


@pytest.fixture
def web(workbench, services):
    services.choose("perplexity")
    return Researcher(workbench)


@pytest.mark.parametrize(
    ("limit", "words"), [({"searches": 4}, "4 web searches"), ({"dollars": 0.021}, "$0.021")], ids=["searches", "money"]
)
def test_at_the_limit_a_run_stops_with_what_it_has_and_goes_on_when_it_is_raised(web, services, limit, words):
    first = rerun(
        web, f"try:\n    search([str(n) for n in range(10)], k=1)\nexcept Exception:\n    pass\n{TEN}", **limit
    )
    assert (first.status, first.run.error.line, f"budget of {words} ran out" in first.error) == ("stopped", 2, True)
    assert [source["reason"] for source in first.sources] == ["the run ended first"] * 4
    assert (rerun(web, TEN, **limit).status, len(services.requests)) == ("stopped", 4)
    raised = rerun(web, TEN)
    assert (raised.status, len(raised.kept), len(services.requests)) == ("ok", 10, 10)
    assert raised.json["cost"] == {"web_searches": 6, "dollars": 0.03}
    assert rerun(web, TEN, searches=0, dollars=0, minutes=0).status == "ok"


def test_a_search_that_fails_is_not_charged(web, services):
    services.trouble = lambda _, query: (400, "", {}) if query in "12" else None
    run = rerun(web, TEN, searches=8)
    assert (run.status, len(run.kept)) == ("ok", 8)


def test_paging_goes_on_from_the_page_where_it_stopped(workbench, services):
    services.choose("brave")
    services.hits = lambda *_: [hit(f"https://a.example/{n}") for n in range(100)]
    researcher, code = Researcher(workbench), "show(search('x', k=None))"
    assert len(rerun(researcher, code, searches=2).sources) == 40
    assert len(rerun(researcher, code).kept) == 100
    assert [sent["offset"] for sent in services.asked("brave")] == list("01234")


def test_no_page_is_bought_that_could_not_be_checked(workbench, services, site):
    services.choose("brave")
    services.hits = lambda *_: [hit(f"{site.url}/{n}") for n in range(100)]
    run = rerun(Researcher(workbench), "search('x', phrase='barn owl', k=4)", fetches=2)
    assert (run.status, len(services.requests)) == ("stopped", 1)
    assert run.source("/19")[1] == "the budget of 2 fetches ran out first"


def test_the_time_limit_ends_a_wait(web, services):
    services.trouble = lambda _, query: query != "0" and services.released.wait(60) and None
    run = rerun(web, TEN, minutes=0.03)
    assert (run.status, len(run.sources), "0.03 minutes" in run.error) == ("stopped", 1, True)


def test_collections_cost_nothing(birds):
    assert rerun(birds, "show(search('owl').fetch())", searches=0, fetches=0, dollars=0, minutes=0).kept == ["owl.md"]


def test_fetches_stop_at_their_limit(birds, site):
    site.pages |= {f"/{n}": f"<p>Page {n} of the set.</p>" for n in range(5)}
    code = f"show(fetch([f'{site.url}/{{n}}' for n in range(5)]))"
    assert (rerun(birds, code, fetches=3).spent, rerun(birds, code).spent) == ({"fetches": 3}, {"fetches": 2})


def test_tokens_stop_at_their_limit(birds, model):
    code = "for n in range(5):\n    llm(str(n))"
    assert (rerun(birds, code, tokens=2 * model.TOKENS).status, len(model.requests)) == ("stopped", 2)
    assert (rerun(birds, code).status, len(model.requests)) == ("ok", 5)


def test_a_hosted_models_tokens_have_a_price():
    assert 0 < dollars_for("https://api.openai.com/v1", "gpt-4o-mini", 1000, 100) < 0.01
    assert dollars_for("https://models.example/v1", "unheard-of", 1000, 100) == 0


@pytest.mark.parametrize("written", ["searches", "searches=-1", "searches=1.5", "cents=3", "dollars=nan"])
def test_a_limit_that_is_none_is_refused(written):
    with pytest.raises(WrongCall, match="is not a limit"):
        read_limit(written)


def test_a_throttle_slows_the_pace_and_successes_restore_it(monkeypatch):
    monkeypatch.setattr("workbench.providers.pacing.FIRST_PAUSE", 0)
    pace, rates, throttles = Pace(1000, 1), [], [Throttled()] * 3

    async def request():
        rates.append(round(pace.per_second))
        if throttles:
            raise throttles.pop()

    async def many():
        for _ in range(40):
            await pace.attempt(request, 5)

    asyncio.run(many())
    assert (rates[:5], rates[-1]) == ([1000, 700, 490, 343, 363], 1000)


@pytest.fixture
def hosted(birds, model, monkeypatch):
    """The scripted model, taken for one on another machine."""
    monkeypatch.setattr(Endpoint, "is_local", False)
    monkeypatch.setattr("workbench.models.chat.offline", lambda: False)
    birds.workbench.library.add_paths("files", [BIRDS / "wren.txt"])
    birds.workbench.store.collections.keep_to_local_models(birds.workbench.library.named("files"), True)
    return model


@pytest.mark.parametrize(
    "reading", ["search('wren', within='files')", "documents('files')", "fetch('file://files/wren.txt')"]
)
def test_text_for_local_models_only_never_reaches_a_hosted_one(birds, hosted, reading):
    assert birds.printed("search('owl', within='birds')\nprint(llm('Hello'))") == "OK"
    hosted.replies = [f"```python\nraise ValueError({reading}[0].text)\n```"]
    assert "local models only" in birds.ask("What of the wren?").error
    assert "local models only" in birds.run("llm('Hello again')").error
    assert "local models only" in birds.ask("And the owl?", quick=True).json["answer_label"]
    assert len(hosted.requests) == 2


def test_a_local_model_may_read_it(birds, hosted, monkeypatch):
    monkeypatch.setattr(Endpoint, "is_local", True)
    assert birds.printed("print(llm(documents('files')[0].text))") == "OK"


def test_marking_a_collection_covers_the_sessions_that_may_have_read_it(workbench):
    for name in ("diary", "other"):
        workbench.library.add_paths(name, [BIRDS])
    sessions = [Researcher(workbench, collections=[name]) for name in ("diary", "other")]
    for researcher in sessions:
        researcher.run("search('owl')")
    workbench.store.collections.keep_to_local_models(workbench.library.named("diary"), True)
    assert [workbench.store.sessions.get(one.session).local_models_only for one in sessions] == [True, False]


def test_a_refusal_is_not_asked_about_again_in_that_run(workbench, site):
    workbench.library.add_paths("diary", [BIRDS])
    asked = []
    research = Researcher(workbench).research(may_fetch=lambda urls: asked.append(urls) or False)
    research.run(f"for s in documents():\n    fetch('{site.url}/' + s.title)")
    assert (len(asked), site.requests) == (1, [])
