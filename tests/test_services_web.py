"""The web services and Wikipedia, beyond what the contract tests compare with an SDK."""

import pytest
import service_replies as replies

from workbench.providers.service import Result


@pytest.fixture
def server(monkeypatch):
    with replies.standing_in(monkeypatch) as stand_in:
        yield stand_in


OPERATORS = '-swifts OR "martins" site:else.example !g :fr C++'


def test_tavily_gets_two_different_dates_for_a_single_day(server):
    server.will_say(replies.tavily()).page("tavily", after="2023-05-04", before="2023-05-05")
    assert (server.last.json["start_date"], server.last.json["end_date"]) == ("2023-05-04", "2023-05-05")


def test_only_the_phrases_of_a_query_are_matched_exactly_by_tavily(server):
    server.will_say(replies.tavily()).page("tavily", 'the "common" swift', phrases=('a "devil" bird',))
    assert server.last.json["query"] == 'the common swift "a devil bird"'


def test_a_hit_must_have_a_web_address_but_needs_no_title_text_or_date(server):
    hits = [
        {"url": "file:///notes.txt"},
        "not a hit",
        {"url": "https://birds.example/1", "title": "Half \ud83d", "content": None, "published_date": "last week"},
        {"url": "https://birds.example/2", "title": 7, "published_date": "2023-02-30"},
    ]
    page = server.will_say({"results": hits}).page("tavily")
    assert page.results == [Result("https://birds.example/1", "Half ?"), Result("https://birds.example/2", "")]
    assert page.notes == ["2 of 4 hits could not be read, and were left out."]


def test_brave_gets_operators_only_for_the_querys_terms_and_gives_plain_text(server):
    terms = {"sites": ("birds.example",), "phrases": ("sleep aloft",), "after": "2023-01-01", "before": "2024-03-01"}
    page = server.will_say(replies.brave(1)).page("brave", OPERATORS, **terms)

    assert (server.last.method, server.last.path) == ("GET", "/res/v1/web/search")
    assert server.last.headers["X-Subscription-Token"] == replies.KEY
    assert server.last.params == {
        "q": 'swifts or martins site else.example g fr C++ "sleep aloft" site:birds.example',
        "count": "10",
        "offset": "0",
        "result_filter": "web",
        "text_decorations": "false",
        "spellcheck": "false",
        "freshness": "2023-01-01to2024-02-29",
    }
    assert page.results == [
        Result("https://birds.example/1", "Swifts & martins 1", "They sleep aloft, près du ciel (1).", "2023-05-04")
    ]


@pytest.mark.parametrize(
    ("dates", "sent"),
    [
        ({"after": "2023-01-01"}, "2023-01-01to2099-12-31"),
        ({"before": "2023-01-01"}, "1970-01-01to2022-12-31"),
        ({"before": "1950-01-01"}, "1949-12-31to1949-12-31"),
    ],
)
def test_an_open_range_gets_a_fixed_far_end(server, dates, sent):
    server.will_say(replies.brave()).page("brave", **dates)
    assert server.last.params["freshness"] == sent


def test_brave_is_paged_to_its_end_and_says_when_that_is_not_the_end_of_the_hits(server):
    assert len(server.will_say(replies.brave(1, more=True), replies.brave(2)).to_the_end("brave")) == 2

    server.will_say(replies.brave(1, more=True)).requests.clear()
    assert server.to_the_end("brave")[-1].notes == ["There are more hits, but it gives only 10 pages."]
    assert [request.params["offset"] for request in server.requests] == list("0123456789")


@pytest.mark.parametrize(("name", "parameter"), [("brave", "q"), ("searxng", "q"), ("wikipedia", "srsearch")])
def test_a_raw_query_goes_unchanged(server, name, parameter):
    server.will_say(replies.REPLIES[name]()).page(name, OPERATORS, raw=True)
    assert server.last.params[parameter] == OPERATORS


def test_a_phrase_too_long_for_exas_filter_is_only_part_of_the_query(server):
    server.will_say(replies.exa()).page("exa", phrases=("they sleep on the wing all night",))
    assert server.last.json["query"] == "swifts they sleep on the wing all night"
    assert "includeText" not in server.last.json


def test_parallels_warnings_and_the_price_of_a_long_list_are_passed_on(server):
    reply = replies.parallel(*range(12)) | {"warnings": [{"type": "warning", "message": "Results were capped."}]}
    page = server.will_say(reply).page("parallel", size=12)
    assert (page.notes, page.dollars) == (["It warns: Results were capped."], pytest.approx(0.007))


def test_openais_hits_are_what_its_searches_found_and_never_what_its_model_wrote(server, monkeypatch):
    monkeypatch.setenv("WORKBENCH_OPENAI_SEARCH_MODEL", "another")
    reply = replies.openai(1, cited=(2, 1), seen=(3, 2, 1), queries=("swifts", "swift sleep"))
    page = server.will_say(reply).page("openai", after="2023-01-01")

    assert page.results == [
        Result("https://birds.example/1", "Swifts & martins 1", "They sleep aloft, près du ciel (1)."),
        Result("https://birds.example/2", "Swifts & martins 2"),
        Result("https://birds.example/3", ""),
    ]
    assert (page.notes, page.dollars) == (["Its model searched for “swift sleep”."], 0.01)
    assert server.last.json["model"] == "another"
    assert server.last.json["instructions"].endswith("Prefer pages published on or after 2023-01-01.")


def test_openais_price_is_that_of_its_searches_and_its_tokens(server):
    page = server.will_say(replies.openai(1)).page("openai")
    assert page.tokens == 8200 and 0.01 < page.dollars < 0.02


def test_searxng_is_paged_until_it_has_no_more_and_names_the_engines_that_failed(server):
    failed = [["mojeek", "timeout"]]
    server.will_say(replies.searxng(1, failed=failed), replies.searxng(2), replies.searxng(failed=failed))
    pages = server.to_the_end("searxng", OPERATORS, sites=("birds.example",))

    query = "swifts or martins site else.example g fr C++ site:birds.example"
    assert [request.params for request in server.requests] == [
        {"q": query, "format": "json", "pageno": n} for n in "123"
    ]
    assert pages[0].notes == pages[2].notes == ["Some of its engines failed (mojeek: timeout)."]
    assert (pages[0].results[0].date, pages[0].results[0].meta) == ("2023-05-04", {"engines": ["brave", "mojeek"]})


def test_searxng_is_not_paged_for_ever_nor_sent_off_to_another_site(server):
    assert server.failure("searxng", "!!w swifts", raw=True).lasting and not server.requests
    assert "10 pages" in server.will_say(replies.searxng(1)).to_the_end("searxng")[-1].notes[0]


def test_wikipedia_is_paged_to_its_total_with_links_made_from_titles(server):
    server.will_say(replies.wikipedia(1, 2, total=3, following=2), replies.wikipedia(3, total=3))
    pages = server.to_the_end("wikipedia", 'intitle:swift* NOT "owl"~2 -nest why?', size=2, phrases=("sleep aloft",))

    assert server.last.params["srsearch"] == 'intitle swift not owl 2 nest why "sleep aloft"'
    assert [request.params["sroffset"] for request in server.requests] == ["0", "2"]
    assert [page.total for page in pages] == [3, 3]
    assert pages[0].results[0] == Result(
        f"{server.url}/wiki/Swift_(bird)%3F_1",
        "Swift (bird)? 1",
        'The swifts are "aerial": wing < 20 cm',
        meta={"updated": "2024-01-02"},
    )
