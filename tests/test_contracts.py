"""The same search goes through a service's official SDK and through our adapter, to one loopback server."""

import os

import pytest
import service_replies as replies
from service_replies import KEY

from workbench.providers.service import OutOfOrder

TERMS = {"size": 7, "sites": ("birds.example", "bats.example"), "after": "2023-01-02", "before": "2024-03-01"}
SITES = list(TERMS["sites"])
_HEADERS = ("Authorization", "x-api-key", "X-Tavily-Access-Mode", "parallel-beta", "Content-Type")


@pytest.fixture
def server(monkeypatch):
    # An SDK would take a key or a proxy from the environment.
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(
            ("TAVILY_", "EXA_", "PERPLEXITY_", "PARALLEL_", "OPENAI_")
        ):
            monkeypatch.delenv(name)
    with replies.standing_in(monkeypatch) as stand_in:
        yield stand_in


def assert_same_requests(server):
    theirs, ours = (
        (request.method, request.target, {name: request.headers[name] for name in _HEADERS}, request.json)
        for request in server.requests
    )
    assert ours == theirs


def read(page):
    assert len(page.results) == 2
    return [(hit.url, hit.title, hit.snippet, hit.date) for hit in page.results]


@pytest.mark.parametrize(
    ("terms", "arguments"),
    [
        ({}, {"query": "swifts", "max_results": 10}),
        (
            TERMS,
            {"query": "swifts", "max_results": 7, "search_domain_filter": SITES,
             "search_after_date_filter": "01/02/2023", "search_before_date_filter": "02/29/2024"},
        ),
        ({"people": True, "size": 50}, {"query": "swifts", "max_results": 50, "search_type": "people"}),
    ],
    ids=["plain", "filters", "people"],
)  # fmt: skip
def test_perplexity(server, terms, arguments):
    from perplexity import Perplexity

    server.will_say(replies.perplexity(1, 2))
    with Perplexity(api_key=KEY, base_url=server.url, max_retries=0) as sdk:
        theirs = sdk.search.create(**arguments)
    ours = server.page("perplexity", **terms)

    assert_same_requests(server)
    assert read(ours) == [(hit.url, hit.title, hit.snippet, hit.date) for hit in theirs.results]


@pytest.mark.parametrize(
    ("terms", "arguments"),
    [
        ({}, {"query": "swifts", "num_results": 10}),
        (
            TERMS | {"phrases": ("sleep aloft",)},
            {"query": "swifts sleep aloft", "num_results": 7, "include_domains": SITES, "include_text": ["sleep aloft"],
             "start_published_date": "2023-01-02T00:00:00.000Z", "end_published_date": "2024-02-29T23:59:59.999Z"},
        ),
        ({"people": True, "after": "2023-01-02"}, {"query": "swifts", "num_results": 10, "category": "people"}),
    ],
    ids=["plain", "filters", "people"],
)  # fmt: skip
def test_exa(server, terms, arguments):
    from exa_py import Exa

    server.will_say(replies.exa(1, 2, people="people" in terms))
    theirs = Exa(api_key=KEY, base_url=server.url).search(**arguments, contents={"highlights": True})
    ours = server.page("exa", **terms)

    assert_same_requests(server)
    assert read(ours) == [(h.url, h.title, "\n\n".join(h.highlights), h.published_date[:10]) for h in theirs.results]
    assert ours.dollars == theirs.cost_dollars.total
    expected = {"authors": [theirs.results[0].author]}
    if "people" in terms:
        person = theirs.results[0].entities[0].properties
        positions = [f"{job.title}, {job.company.name}" for job in person.work_history]
        expected |= {"name": person.name, "location": person.location, "positions": positions}
    assert ours.results[0].meta == expected


@pytest.mark.parametrize("key", [KEY, ""], ids=["key", "keyless"])
@pytest.mark.parametrize(
    ("terms", "arguments"),
    [
        ({}, {"query": "swifts", "max_results": 10}),
        (
            TERMS | {"phrases": ("sleep aloft",)},
            {"query": 'swifts "sleep aloft"', "exact_match": True, "max_results": 7, "include_domains": SITES,
             "include_domains_mode": "restrict", "start_date": "2023-01-02", "end_date": "2024-02-29",
             "filter_by_published_date": True},
        ),
    ],
    ids=["plain", "filters"],
)  # fmt: skip
def test_tavily(server, key, terms, arguments):
    from tavily import TavilyClient

    server.will_say(replies.tavily(1, 2))
    sdk = TavilyClient(api_key=key or None, api_base_url=server.url)
    # The SDK has no names for the two `published_date` options, and passes them on unchecked.
    theirs = sdk.search(**arguments, search_depth="basic", include_published_date=True)
    ours = server.page("tavily", key=key, **terms)

    assert_same_requests(server)
    assert read(ours) == [(hit["url"], hit["title"], hit["content"], "2023-05-04") for hit in theirs["results"]]


def test_tavilys_keyless_limit(server):
    from tavily import TavilyClient, TavilyKeylessLimitError

    server.will_say((429, {"error": {"code": "daily_cap_reached", "window": "day", "retry_after_seconds": 824}}))
    with pytest.raises(TavilyKeylessLimitError):
        TavilyClient(api_base_url=server.url).search("swifts")
    assert isinstance(server.failure("tavily", key=""), OutOfOrder)


@pytest.mark.parametrize(
    ("terms", "settings"),
    [
        ({}, {"max_results": 10}),
        (TERMS, {"max_results": 7, "source_policy": {"include_domains": SITES, "after_date": "2023-01-02"}}),
    ],
    ids=["plain", "filters"],
)
def test_parallel(server, terms, settings):
    from parallel import Parallel

    server.will_say(replies.parallel(1, 2))
    with Parallel(api_key=KEY, base_url=server.url, max_retries=0, _strict_response_validation=True) as sdk:
        theirs = sdk.search(search_queries=["swifts"], objective="swifts", mode="advanced", advanced_settings=settings)
    ours = server.page("parallel", **terms)

    assert_same_requests(server)
    assert read(ours) == [(hit.url, hit.title, "\n\n".join(hit.excerpts), hit.publish_date) for hit in theirs.results]


def test_parallels_people(server):
    from parallel import Parallel

    server.will_say(replies.parallel_people(1, 2, 3, 4, 5))
    with Parallel(api_key=KEY, base_url=server.url, max_retries=0, _strict_response_validation=True) as sdk:
        theirs = sdk.beta.findall.entity_search(entity_type="people", objective="swifts", match_limit=5)
    ours = server.page("parallel", people=True, size=2)

    assert_same_requests(server)
    assert read(ours) == [(one.url, one.name, one.description, None) for one in theirs.entities[:2]]


@pytest.mark.parametrize("sites", [[], SITES], ids=["plain", "sites"])
def test_openai(server, sites):
    from openai import OpenAI

    ours = server.will_say(replies.openai(1, 2, cited=(1,), seen=(1, 2))).page("openai", sites=tuple(sites))
    with OpenAI(api_key=KEY, base_url=server.url, max_retries=0) as sdk:
        theirs = sdk.responses.create(
            model=server.last.json["model"],
            instructions=server.last.json["instructions"],
            input="swifts",
            tools=[{"type": "web_search"} | ({"filters": {"allowed_domains": sites}} if sites else {})],
            tool_choice="required",
            include=["web_search_call.results", "web_search_call.action.sources"],
            store=False,
        )

    assert_same_requests(server)
    [call] = [item for item in theirs.output if item.type == "web_search_call"]
    assert read(ours) == [(hit.url, hit.title, hit.snippet, None) for hit in call.results]
    assert ours.tokens == theirs.usage.total_tokens
