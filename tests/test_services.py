"""What every service promises, and how each one's own errors are understood."""

import dataclasses
import json

import pytest
import service_replies as replies
from service_replies import KEY, REPLIES, TRIES

from workbench.errors import ServiceError
from workbench.providers.catalogue import services
from workbench.providers.service import Account, OutOfOrder, Passing, Throttled

every_service = pytest.mark.parametrize("name", REPLIES)


@pytest.fixture
def server(monkeypatch):
    with replies.standing_in(monkeypatch) as stand_in:
        yield stand_in


def query_for(name):
    return "PyPI/kiln" if name == "osv" else "swifts"


@every_service
def test_hits_are_plain_values_with_the_key_in_no_url_and_the_same_request_each_time(server, name):
    terms = {"phrases": ("sleep aloft",), "after": "2023-05-01", "before": "2023-06-01"}
    page = server.will_say(REPLIES[name](1, 2)).page(name, query_for(name), **terms)
    first = [(request.target, request.body) for request in server.requests]

    assert len({hit.url for hit in page.results}) == 2
    assert all(hit.url.startswith("http") and hit.title and hit.snippet for hit in page.results)
    assert json.loads(json.dumps(dataclasses.asdict(page))) == dataclasses.asdict(page)
    assert not any(KEY in target for target, _ in first)
    assert server.page(name, query_for(name), **terms) == page
    assert [(request.target, request.body) for request in server.requests] == first * 2


@every_service
def test_no_hits_is_an_empty_last_page(server, name):
    page = server.will_say(REPLIES[name]()).page(name, query_for(name))
    assert (page.results, page.next, page.notes, len(server.requests)) == ([], None, [], 1)


@every_service
def test_a_malformed_hit_costs_only_itself(server, name):
    page = server.will_say(REPLIES[name](1, None, 2)).page(name, query_for(name))
    assert (len(page.results), page.notes) == (2, ["1 of 3 hits could not be read, and was left out."])


@every_service
def test_only_malformed_hits_are_a_failure(server, name):
    error = server.will_say(REPLIES[name](None, None)).failure(name, query_for(name))
    assert "none of its hits could be read" in str(error)


@every_service
def test_a_reply_of_another_shape_is_tried_again_and_never_taken_for_no_hits(server, name):
    for body in ("", "<html><body>Sign in</body></html>", '{"results": [{"url"', "null", "[]", '{"results": null}'):
        server.will_say(body).requests.clear()
        assert isinstance(server.failure(name, query_for(name)), Passing), body
        assert len(server.requests) == TRIES


@every_service
def test_a_query_with_no_words_is_not_sent(server, name):
    assert server.failure(name, "  ").lasting
    assert server.requests == []


@every_service
def test_a_server_fault_passes(server, name):
    server.will_say((502, "<html>Bad Gateway</html>"), (429, ""), REPLIES[name](1))
    assert len(server.page(name, query_for(name)).results) == 1


@every_service
def test_abilities_agree_with_what_a_service_declares(name):
    service = services()[name]
    for account in (Account("", ""), Account("", KEY, "user@example.org")):
        for people in {False, service.has_people}:
            can = service.abilities(account, people=people)
            assert can.per_second > 0 and can.at_once > 0 and can.page_size <= (can.deepest or can.page_size)
            assert (can.batch > 1) == ("pages" in vars(type(service)))
    assert bool(service.key_variables) == bool(service.key_page) == (service.key != "none")


def _brave(code, **meta):
    return {"type": "ErrorResponse", "error": {"code": code, "detail": "Refused.", "meta": meta}}


def _rates(limit, remaining):
    return {"X-RateLimit-Limit": limit, "X-RateLimit-Remaining": remaining, "X-RateLimit-Reset": "0, 86400"}


def _keyless(seconds):
    return {"error": {"code": "daily_cap_reached", "message": "Pay at …", "retry_after_seconds": seconds}}


LASTING = "lasting"
ARXIV_ERROR = "<entry><id>http://arxiv.org/api/errors#bad</id><title>Error</title><summary>bad field</summary></entry>"
BUDGET = {"error": "Rate limit exceeded", "message": "Insufficient budget. Resets at midnight UTC"}
ERRORS = [
    ("tavily", (401, {"detail": {"error": f"Unauthorized: {KEY}"}}), OutOfOrder, "TAVILY_API_KEY"),
    ("tavily", (432, {"detail": {"error": "Over the plan."}}), OutOfOrder, "credit"),
    ("tavily", (433, {"detail": {"error": "Over the limit."}}), OutOfOrder, "pay-as-you-go"),
    ("tavily", (400, {"detail": {"error": "Query is too long."}}), LASTING, "too long"),
    ("perplexity", (401, {"error": {"type": "insufficient_quota", "code": 401}}), OutOfOrder, "credit is used up"),
    ("perplexity", (401, {"error": {"type": "invalid_api_key", "code": 401}}), OutOfOrder, "refused the key"),
    ("exa", (402, {"error": "No credit.", "tag": "NO_MORE_CREDITS"}), OutOfOrder, "no credit"),
    ("exa", (402, {"error": "Spent.", "tag": "TEAM_BUDGET_EXCEEDED"}), OutOfOrder, "budget"),
    ("exa", (403, {"error": "No.", "tag": "PROHIBITED_CONTENT"}), LASTING, "content filter"),
    ("exa", (403, {"error": "No.", "tag": "FEATURE_DISABLED"}), ServiceError, "plan"),
    ("brave", (422, _brave("SUBSCRIPTION_TOKEN_INVALID")), OutOfOrder, "BRAVE_SEARCH_API_KEY"),
    ("brave", (400, _brave("OPTION_NOT_IN_PLAN")), OutOfOrder, "plan has no web search"),
    ("brave", (429, _brave("QUOTA_LIMITED")), OutOfOrder, "month's quota"),
    ("brave", (429, _brave("RATE_LIMITED"), _rates("1, 2000", "0, 0")), OutOfOrder, "month's quota"),
    ("brave", (429, _brave("RATE_LIMITED"), _rates("50, 0", "0, 0")), Throttled, "too many"),
    ("brave", (422, _brave("VALIDATION", errors=[{"loc": ["query", "q"], "msg": "Too long"}])), LASTING, "Too long"),
    ("parallel", (401, {"code": 16, "message": "Invalid API key"}), OutOfOrder, "PARALLEL_API_KEY"),
    ("parallel", (422, {"type": "error", "error": {"message": f"Bad {KEY}."}}), ServiceError, "422: Bad [key]"),
    ("openai", (429, {"error": {"type": "insufficient_quota", "code": "insufficient_quota"}}), OutOfOrder, "quota"),
    ("openai", (429, {"error": {"code": "rate_limit_exceeded"}}), Throttled, "too many"),
    ("openai", (404, {"error": {"code": "model_not_found"}}), OutOfOrder, "WORKBENCH_OPENAI_SEARCH_MODEL"),
    ("openai", (200, {"status": "failed", "error": {"code": "rate_limit_exceeded"}}), Throttled, "too many"),
    ("openai", (200, {"status": "failed", "error": {"code": "server_error"}}), Passing, "server_error"),
    ("openai", (200, {"status": "completed", "output": []}), ServiceError, "did not search"),
    ("openai", (200, replies.openai() | {"status": "incomplete"}), ServiceError, "stopped before"),
    ("searxng", (403, "Forbidden"), OutOfOrder, "search.formats"),
    ("searxng", (404, "Not found"), OutOfOrder, "no instance"),
    ("searxng", (200, replies.searxng(failed=[["brave", "CAPTCHA"]])), Passing, "brave: CAPTCHA"),
    ("wikipedia", (200, {"error": {"code": "cirrussearch-too-busy-error"}}), Throttled, "busy"),
    ("wikipedia", (200, {"error": {"code": "cirrussearch-backend-error"}}), Passing, "for the moment"),
    ("wikipedia", (200, {"error": {"code": "cirrussearch-query-too-long", "info": "Too long."}}), LASTING, "Too long"),
    ("openalex", (429, BUDGET), OutOfOrder, "midnight UTC"),
    ("openalex", (429, {"reason": "daily_budget"}), OutOfOrder, "midnight UTC"),
    ("openalex", (429, {"error": "Rate limit exceeded", "message": "Slow down."}), Throttled, "too many"),
    ("openalex", (403, {"error": "Invalid query parameters error.", "message": "Unclosed."}), LASTING, "Unclosed"),
    ("crossref", (403, ""), OutOfOrder, "blocked"),
    ("crossref", (400, {"status": "failed", "message": [{"message": "Bad date"}]}), LASTING, "Bad date"),
    ("arxiv", (200, "Rate exceeded."), Throttled, "too many"),
    ("arxiv", (200, replies.arxiv_feed(ARXIV_ERROR, 1)), LASTING, "bad field"),
    ("arxiv", (400, replies.arxiv_feed(ARXIV_ERROR, 1)), LASTING, "bad field"),
    ("arxiv", (500, replies.arxiv_feed(ARXIV_ERROR, 1)), Passing, "HTTP 500"),
    ("arxiv", (200, replies.arxiv(total=40)), Passing, "empty page by mistake"),
    ("arxiv", (200, '<!DOCTYPE feed [<!ENTITY a "b">]><feed>&a;</feed>'), Passing, "malformed"),
    ("pubmed", (400, {"error": "API key invalid", "api-key": KEY}), OutOfOrder, "NCBI_API_KEY"),
    ("pubmed", (200, {"error": "API rate limit exceeded", "api-key": KEY}), Throttled, "too many"),
    ("pubmed", (200, '{"esearchresult": {"ERROR": "Search Backend failed:\nclosed"}}'), Passing, "failed: closed"),
    ("pubmed", (200, {"esearchresult": {"ERROR": "Invalid query"}}), LASTING, "Invalid query"),
    ("pubmed", (200, replies.pubmed_ids(total=40)), Passing, "empty page by mistake"),
    ("nvd", (403, "<html>Forbidden</html>"), Throttled, "HTTP 403"),
    ("nvd", (404, "", {"message": "Invalid apiKey."}), OutOfOrder, "NVD_API_KEY"),
    ("nvd", (404, "", {"message": "Invalid keywordSearch parameter."}), LASTING, "keywordSearch"),
    ("nvd", (200, replies.nvd_page([], total=40)), Passing, "malformed"),
    ("osv", (400, {"code": 3, "message": "Invalid ecosystem."}), LASTING, "Invalid ecosystem"),
    ("osv", (404, "<html>Not here</html>"), ServiceError, "HTTP 404"),
]


@pytest.mark.parametrize(("name", "reply", "kind", "words"), ERRORS, ids=[f"{row[0]}: {row[3]}" for row in ERRORS])
def test_a_services_own_error_is_understood_and_only_a_passing_one_is_tried_again(server, name, reply, kind, words):
    error = server.will_say(reply).failure(name, query_for(name))

    assert (LASTING if error.lasting else type(error)) == kind
    assert words in str(error) and KEY not in str(error)
    assert len(server.requests) == (TRIES if isinstance(error, Passing) else 1)


def test_without_a_key_a_short_wait_is_waited_and_a_spent_allowance_says_where_to_get_one(server):
    assert server.will_say((429, _keyless(0)), replies.tavily(1)).page("tavily", key="").results
    for name, reply in (("tavily", _keyless(824)), ("openalex", BUDGET)):
        error = server.will_say((429, reply)).failure(name, key="")
        assert isinstance(error, OutOfOrder) and services()[name].key_page in str(error)
