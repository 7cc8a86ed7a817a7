"""One meaning for a query, whichever service answers it. The services are a stand-in on loopback."""

import itertools
import json
from collections import Counter

import pytest
from researcher import BIRDS, Researcher
from stand_in import hit

from workbench.providers import connection
from workbench.providers.accounts import Choice, service_named


@pytest.fixture
def web(workbench, services):
    services.choose("perplexity")
    return Researcher(workbench)


def notes(outcome):
    return " ".join(note["message"] for note in outcome.json["notes"])


def numbered(count, host="a.example"):
    return lambda service, query: [hit(f"https://{host}/{n}") for n in range(count)]


@pytest.mark.parametrize("name", ["perplexity", "tavily", "brave", "searxng"])
def test_one_pipeline_runs_on_any_service_and_reruns_for_free(workbench, services, name):
    services.choose(name)
    researcher, code = Researcher(workbench), "show(search(['owl', 'wren'], k=2))"
    first = researcher.run(code)
    assert [source["url"].partition(".example/")[2] for source in first.sources[:4]] == [
        "owl/0",
        "owl/1",
        "wren/0",
        "wren/1",
    ]
    assert (first.spent, researcher.rerun(code).spent, len(services.requests)) == ({"searches": 2}, {}, 2)
    assert researcher.rerun(code.replace("'wren'", "'wren', 'tern'")).spent == {"searches": 1}


def test_a_key_in_the_environment_is_not_a_choice(birds, services, monkeypatch):
    monkeypatch.setenv("PERPLEXITY_API_KEY", "secret-key")
    monkeypatch.setenv("WORKBENCH_PERPLEXITY_URL", f"{services.url}/perplexity")
    assert birds.run("show(search('owl'))").kept == ["owl.md"]
    assert "has not been chosen" in birds.run("search('owl', within='perplexity')").error
    assert "Choose one of perplexity" in birds.run("search('owl', within='people')").error
    assert services.requests == []
    monkeypatch.setenv("WORKBENCH_PROVIDERS", "perplexity")
    assert birds.run("show(search('owl'))").kept == ["0", "1", "2"]


def test_within_defaults_to_the_collections_given_and_else_to_the_services(web, services):
    web.workbench.library.add_paths("birds", [BIRDS])
    services.choose("openalex", "named")
    assert Researcher(web.workbench, collections=["birds"]).run("show(search('owl'))").kept == ["owl.md"]
    assert web.run("show(search('owl', within=['birds', 'web'], k=2))").kept == ["owl.md", "0"]
    assert [service for service, _ in services.requests] == ["perplexity"]
    web.run("search('an astronomer', within='people')")
    assert services.requests[-1][1]["search_type"] == "people"


def test_a_hit_that_breaks_the_terms_is_dropped_with_the_reason_and_made_up_for(workbench, services):
    services.choose("brave")
    wrong = [
        hit("https://notexample.org/a"), hit("https://example.org/blog/b"),
        hit("https://example.org/docs/old", date="2019-12-31"), hit("https://example.org/docs/new", date="2021-01-01"),
    ]  # fmt: skip
    services.hits = lambda *_: [*wrong, *(hit(f"https://www.example.org/docs/{n}") for n in range(3))]
    run = Researcher(workbench).run("show(search('x', site='example.org/docs', after=2020, before=2021, k=1))")
    assert run.kept == ["0"]
    assert [run.source(ending)[1] for ending in ("/a", "/b", "old", "new", "/1")] == [
        "not on example.org/docs", "not on example.org/docs", "dated before 2020-01-01", "not dated before 2021-01-01",
        "not in the top k=1",
    ]  # fmt: skip
    assert run.run.findings.queries[0].outcome == "7 (1 passed on)"


def test_a_phrase_and_a_date_are_checked_on_the_page_if_need_be(workbench, services, site):
    services.choose("searxng")
    page = "<html><meta name=date content={}><title>T</title><p>Some long words. It was {} 2.1.</p></html>"
    site.pages |= {
        "/has": page.format("2024-05-01", "fixed in"), "/lacks": page.format("2024-05-01", "found in"),
        "/early": page.format("2001-05-01", "fixed in"), "/undated": page.format("none", "fixed in"),
    }  # fmt: skip
    hits = [hit(f"{site.url}/{name}") for name in ("lacks", "gone", "early", "undated", "has")]
    hits += [hit(f"{site.url}/says", snippet="Fixed in 3", date="2024-02-02"), hit(f"{site.url}/spare")]
    services.hits = lambda *_: hits
    researcher, code = Researcher(workbench), "show(search('x', phrase='fixed in', after=2024, k=2){})"
    run = researcher.run(code.format(""))
    assert run.kept == ["has", "says"]
    assert [run.source(name)[1][:40] for name in ("lacks", "gone", "early", "undated")] == [
        "lacks the phrase “fixed in”", "could not be checked against the query's", "dated before 2024-01-01",
        "has no date, and the query asks for one",
    ]  # fmt: skip
    assert not {"/says", "/spare"} & set(site.requests)
    assert "filter by phrase or date" in notes(run)
    assert researcher.rerun(code.format(".top(1).fetch()")).spent == {}


def test_sites_beyond_what_one_request_takes_get_requests_of_their_own(workbench, services):
    services.choose("brave")
    services.hits = lambda _, query: [hit(f"https://{query.partition('site:')[2]}/{n}") for n in range(5)]
    printed = Researcher(workbench).printed("print(*(s.url for s in search('x', site=['a.org', 'b.org'], k=3)))")
    assert printed == "https://a.org/0 https://b.org/0 https://a.org/1"


def test_what_cannot_be_honoured_is_said_in_the_step_and_to_the_model(web, services, model):
    services.hits = numbered(500)
    model.replies = ["```python\nshow(search('x', k=100, semantic=1, raw=True))\n```", "So [1].", "```python\n1\n```"]
    run = web.ask("Anything?")
    assert len(run.kept) == 20
    for words in ("at most 20 hits a query, not k=100", "`semantic` had no effect", "has no query language"):
        assert words in notes(run)
    web.ask("And more?")
    assert "at most 20 hits" in model.last_prompt(2)
    assert "Search services, also for `within`: perplexity" in model.last_prompt(2)


def test_a_services_own_syntax_passes_unchanged_and_paging_goes_to_the_end(workbench, services):
    services.choose("openalex")
    services.hits = numbered(250, "openalex.org")
    researcher, query = Researcher(workbench), '("barn owl" OR tyto) AND NOT captive'
    some, every = (researcher.run(f"show(search({query!r}, raw=True, k={k}))") for k in (100, None))
    assert {sent["search"] for sent in services.asked("openalex")} == {query}
    assert [run.run.findings.queries[0].outcome for run in (some, every)] == ["100 of 250", "250 of 250"]
    assert (every.spent, every.json["queries"][0]["matches"]) == ({"searches": 2}, 250)


def test_several_services_are_fused_by_rank_and_each_source_knows_its_finders(web, services):
    services.choose("brave")
    lists = {"perplexity": "abc", "brave": "dce"}
    services.hits = lambda service, _: [hit(f"https://a.example/{letter}") for letter in lists[service]]
    run = web.run("""
        hits = search("x", k=4)
        print([(f.provider, f.query.text, f.rank) for f in hits[0].finders])
        show(hits)
    """)
    assert (run.kept, run.source("/e")[:2]) == (list("cadb"), ("dropped", "not in the top k=4"))
    assert run.stdout == "[('perplexity', 'x', 3), ('brave', 'x', 2)]\n"
    assert [[url[-1] for url in one["urls"]] for one in run.json["queries"][0]["providers"]] == [
        list("abc"),
        list("dce"),
    ]


def test_a_quote_that_rests_only_on_a_snippet_says_so_and_a_summary_is_no_quote(web, services, site):
    site.pages["/mast"] = "<html><title>The mast</title><p>The mast is 12 m tall, and red.</p></html>"
    services.hits = lambda *_: [hit(f"{site.url}/mast", "Mast", "The mast is 12 m tall")]
    services.choose("tavily", "named")
    code = "show(search('mast'%s.parse(lambda s: {'height': '12 m'}))"
    ways = (")", ").fetch()", ", within='tavily')", ", within='tavily').fetch()")
    [snippet], [page], [summary], [page_again] = (web.run(code % way).records[0]["evidence"] for way in ways)
    assert snippet["note"] == "found on the page; rests only on a search snippet"
    assert (page["snippet_only"], page["quote"]) == (False, "The mast is 12 m tall, and red.")
    assert (summary["ok"], ".fetch()" in summary["note"], page_again) == (False, True, page)


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ((500, '{"error": {"message": "no secret-key today"}}', {}), "HTTP 500: no [key] today"),
        ((400, '{"error": {"message": "too long"}}', {}), "HTTP 400: too long"),
        ((429, "", {}), "too many requests"),
        ((200, '{"results": [{"url": ', {}), "malformed"),
        ((200, '{"error": "slow down"}', {}), "malformed"),
        ((200, "", {}), "empty"),
        ((200, "{}", {"Content_Length": "50"}), "cut short"),
        ((200, "not gzip", {"Content_Encoding": "gzip"}), "damaged"),
    ],
)
def test_one_failed_query_costs_only_itself_and_does_not_look_like_no_results(web, services, trouble, reason):
    services.trouble = lambda _, query: trouble if query == "bad" else None
    services.hits = lambda _, query: [] if query == "rare" else [hit(f"https://a.example/{query}")]
    code = "show(search(['owl', 'bad', 'rare', 'wren']))"
    run = web.run(code)
    failed, empty = (note["message"] for note in run.json["notes"])
    assert (run.status, run.kept, empty) == ("ok", ["owl", "wren"], "1 query gave no sources.")
    assert failed.startswith("A query failed: Perplexity Search: ")
    assert reason in failed
    services.trouble = lambda *_: None
    again = web.rerun(code)
    assert (again.kept, again.spent) == (["owl", "bad", "wren"], {"searches": 1})


def test_a_slow_drip_is_that_querys_failure(web, services, monkeypatch):
    monkeypatch.setattr(connection, "SECONDS_A_REPLY", 0.5)
    monkeypatch.setattr(connection, "TRIES", 2)
    answer = services.answer

    def drip(request):
        if not services.requests:
            return answer(request)
        request.reply(200)
        while not services.released.wait(0.05):
            request.wfile.write(b" ")

    services.answer = drip
    run = web.run("show(search(['owl', 'wren']))")
    assert (len(run.kept), "no complete reply within" in notes(run)) == (3, True)


def test_failures_that_pass_change_nothing(web, services):
    code = "show(search([str(n) for n in range(60)]))"
    clean, tries = web.run(code), Counter()
    troubles = itertools.cycle([(429, "", {}), (500, "", {}), (200, "{", {}), (503, "", {"Retry_After": "0"})])

    def twice(_, query):
        tries[query] += 1
        return next(troubles) if int(query) % 3 == 1 and tries[query] < 3 else None

    services.trouble = twice
    assert web.rerun(code, refresh=True).sources == clean.sources
    assert sum(tries.values()) == 100


def test_retry_after_holds_back_every_query(web, services):
    throttles = [None, (429, "", {"Retry_After": "1"})]
    services.choose("perplexity", per_second=5)
    services.trouble = lambda *_: throttles.pop(0) if throttles else None
    assert len(web.run("show(search(list('abc')))").kept) == 9
    assert services.times[2] - services.times[1] >= 1


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ((401, '{"error": {"message": "bad secret-key"}}', {}), "refused the key (HTTP 401); enter a valid one"),
        ((402, "", {}), "no credit left"),
        ((429, "", {"Retry_After": "3600"}), "3,600 seconds"),
        ((301, "", {"Location": "/elsewhere"}), "redirects elsewhere"),
    ],
)
def test_a_wrong_key_or_an_empty_quota_is_sent_and_said_once(web, services, model, trouble, message):
    services.trouble = lambda *_: trouble
    model.replies = ["```python\nsearch([str(n) for n in range(1000)])\n```"]
    run = web.ask("Anything?")
    assert (run.error.count(message), notes(run).count(message)) == (1, 1)
    assert (len(services.requests), len(model.requests), run.usage["searches"]) == (1, 1, 0)
    assert "secret-key" not in json.dumps(run.json)


def test_a_fallback_takes_the_queries_that_failed_and_only_those(web, services):
    services.choose("brave", "fallback")
    services.choose("openalex", "fallback")
    services.trouble = lambda service, query: (
        (400, "", {}) if query == "both" or (service, query) == ("perplexity", "one") else None
    )
    run = web.run("show(search(['fine', 'one', 'both'], k=1))")
    assert sorted(sent["q"] for sent in services.asked("brave")) == ["both", "one"]
    assert (len(run.kept), services.asked("openalex")) == (2, [])
    assert [query["problem"] for query in run.json["queries"]] == [
        None, None, "Perplexity Search: HTTP 400; Brave Search: HTTP 400",
    ]  # fmt: skip
    assert "1 query went to brave instead" in notes(run)


def test_a_service_that_is_out_of_order_leaves_the_others_hits(web, services):
    services.choose("brave")
    services.trouble = lambda service, _: (402, "", {}) if service == "perplexity" else None
    run = web.run("show(search(['owl', 'wren']))")
    assert (run.status, len(run.kept), "2 queries failed: Perplexity" in notes(run)) == ("ok", 6, True)


def test_a_hit_cannot_name_a_file_or_carry_broken_text(web, services):
    services.hits = lambda *_: [hit("file://diary/a"), hit("javascript:alert(1)"), hit("https://a.example/", "A\ud800")]
    assert [(s["url"], s["title"][0]) for s in web.run("show(search('x'))").sources] == [("https://a.example/", "A")]


def test_a_service_that_goes_down_is_given_up_for_the_rest_of_the_run(web, services):
    services.choose("brave", "fallback")
    services.trouble = lambda service, query: (500, "", {}) if service == "perplexity" and query != "0" else None
    run = web.run("show(search([str(n) for n in range(60)], k=1))")
    assert (len(run.kept), "again and again" in notes(run)) == (60, True)


def test_look_ups_share_a_request_and_are_stored_one_by_one(workbench, services):
    services.choose("nvd")
    services.trouble = lambda *_: (200, '{"totalResults": 0, "vulnerabilities": []}', {})
    researcher, code = Researcher(workbench), "search([f'CVE-2024-{{1000 + n}}' for n in range({})])"
    assert [researcher.rerun(code.format(count)).spent for count in (40, 41)] == [{"searches": 40}, {"searches": 1}]
    assert [len((sent.get("cveIds") or sent["cveId"]).split(",")) for sent in services.asked("nvd")] == [40, 1]


def test_the_chat_endpoints_key_is_not_sent_to_another_vendor(workbench, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    keys = []
    for endpoint in ("", "https://models.example/v1"):
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint)
        keys.append(workbench.accounts.account(service_named("openai"), Choice()).key)
    assert keys == ["secret-key", ""]


def test_failures_in_a_loop_add_up(web, services):
    services.trouble = lambda *_: (400, "", {})
    assert notes(web.run("for n in range(5):\n    search(str(n))")) == "5 queries failed: Perplexity Search: HTTP 400"


def test_hits_that_cannot_be_checked_do_not_look_like_no_results(web, services, site):
    services.hits = lambda *_: [hit(f"{site.url}/{n}") for n in range(3)]
    told = notes(web.run(f"search('x', phrase='barn owl', site='{site.url}')"))
    assert (told.startswith("3 hits could not be checked"), "no sources" in told) == (True, False)


def test_an_empty_range_of_dates_is_not_paid_for(web, services):
    assert ("Swap" in notes(web.run("search('x', after=2030, before=2020)")), services.requests) == (True, [])
