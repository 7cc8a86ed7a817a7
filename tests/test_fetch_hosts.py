"""Manners towards a host, and what a slow, busy or dead one costs."""

import itertools
import threading

import pytest
import small_web
from small_web import fetched

from workbench.providers import fetching, hosts

web, user = small_web.web, small_web.user

PAGE = "<p>Page.</p>"


def test_robots_txt_is_read_once_a_run_and_holds_after_a_redirect(web, user):
    first, second = web.site("first.test"), web.site("second.test")
    first.pages |= {"*": PAGE, "/hop": (302, "", {"Location": f"{second.url}/b"})}
    first.pages["/robots.txt"] = "User-agent: *\nDisallow: /\n\nUser-agent: SearchWorkbench\nDisallow: /*.cgi$\n"
    second.pages |= {"/robots.txt": (301, "", {"Location": "/rules"}), "/rules": "\ufeffUser-agent: *\nDisallow: /b"}
    code = f"for path in ('a', 'a.cgi', 'hop'): show(fetch('{first.url}/' + path))"
    run = user.run(code)
    assert run.kept == ["a"]
    assert run.source("/a.cgi")[1].startswith("the robots.txt of first.test disallows it")
    assert run.source("/hop")[1].startswith("the robots.txt of second.test disallows it")
    assert user.rerun(code).spent == {}
    assert (first.requests, second.requests) == (["/robots.txt", "/a", "/hop"], ["/robots.txt", "/rules"])
    assert all(headers["User-Agent"].startswith("SearchWorkbench/") for headers in first.headers)


@pytest.mark.parametrize("robots", [(403, "", {}), (302, "", {"Location": "/robots.txt"}), b"\xff\x00<html>"])
def test_a_robots_txt_that_is_not_there_allows_everything(web, user, robots):
    site = web.site("site.test")
    site.pages |= {"/robots.txt": robots, "/a": PAGE}
    assert fetched(user, f"{site.url}/a") == ["Page."]


def test_a_robots_txt_that_fails_allows_nothing_until_it_is_back(web, user):
    site = web.site("site.test")
    site.pages |= {"/robots.txt": (500, "", {}), "*": PAGE}
    urls = [f"{site.url}/{number}" for number in range(20)]
    assert all("HTTP 500" in reason and "robots.txt" in reason for reason in fetched(user, *urls))
    assert site.requests == ["/robots.txt"] * 3
    site.pages["/robots.txt"] = ""
    assert fetched(user, *urls) == ["Page."] * 20


def test_a_crawl_delay_is_kept_within_reason(web, user, monkeypatch):
    monkeypatch.setattr(hosts, "LONGEST_CRAWL_DELAY", 0.2)
    site = web.site("site.test")
    site.pages |= {"/robots.txt": "User-agent: *\nCrawl-delay: 86400", "*": PAGE}
    assert fetched(user, *(f"{site.url}/{number}" for number in range(4))) == ["Page."] * 4
    assert site.moments[-1] - site.moments[0] >= 0.55


@pytest.mark.parametrize(("own", "at_once"), [("", 4), ("site.test", 16)])
def test_only_the_users_own_host_gets_many_requests_at_once(web, user, monkeypatch, own, at_once):
    monkeypatch.setenv("WORKBENCH_ALLOW_HOSTS", own)
    site, seen = web.site("site.test"), []
    together = threading.Barrier(at_once, lambda: seen.append(len(site.asked)), timeout=10)
    site.pages["*"] = lambda _: (together.wait(), PAGE)[1]
    assert fetched(user, *(f"{site.url}/{number}" for number in range(32))) == ["Page."] * 32
    assert seen == list(range(at_once, 33, at_once))


def test_retry_after_is_waited_out_and_passing_failures_are_tried_again(web, user):
    site, replies = web.site("site.test"), iter([(429, "", {"Retry-After": "0.4"}), None, PAGE])
    site.pages["/a"] = lambda _: next(replies)
    assert fetched(user, f"{site.url}/a") == ["Page."]
    assert site.moments[2] - site.moments[1] >= 0.4


def test_no_page_is_lost_to_a_throttle_that_lets_some_through(web, user):
    site, turns = web.site("site.test"), itertools.count()
    site.pages["*"] = lambda _: (429, "", {"Retry-After": "0"}) if next(turns) % 3 == 0 else PAGE
    assert fetched(user, *(f"{site.url}/{number}" for number in range(60))) == ["Page."] * 60


def test_a_host_that_asks_for_an_hours_rest_gets_it(web, user):
    site = web.site("site.test")
    site.pages["*"] = (429, "", {"Retry-After": "3600"})
    assert all("3,600 seconds" in reason for reason in fetched(user, *(f"{site.url}/{n}" for n in range(100))))
    assert len(site.asked) < 20


def test_a_slow_host_holds_up_no_other(web, user):
    slow, quick = web.site("slow.test"), web.site("quick.test")
    slow.pages["*"] = lambda _: PAGE if slow.released.wait(5) else (404, "", {})
    quick.pages["/last"] = lambda _: slow.released.set() or PAGE
    assert fetched(user, *(f"{slow.url}/{n}" for n in range(150)), f"{quick.url}/last") == ["Page."] * 151


@pytest.mark.parametrize(("silent", "most_requests"), [("/robots.txt", 2), ("*", 20)])
def test_a_host_that_has_stopped_answering_is_given_up(web, user, monkeypatch, silent, most_requests):
    monkeypatch.setattr(fetching, "SECONDS_A_PAGE", 0.2)
    monkeypatch.setattr(fetching, "SECONDS_FOR_ROBOTS", 0.2 if silent != "*" else 10)
    monkeypatch.setattr(hosts, "FAILING_SECONDS", 0.3)
    site = web.site("site.test")
    site.pages[silent] = site.stall
    assert all("no complete reply" in reason for reason in fetched(user, *(f"{site.url}/{n}" for n in range(300))))
    assert len(site.requests) <= most_requests


def test_stop_ends_a_fetch_and_keeps_the_pages_that_had_come(web, user):
    site, research = web.site("site.test"), user.research()
    site.pages |= {"/a": PAGE, "/b": lambda request: research.stop.press() or site.stall(request)}
    code = f"fetch('{site.url}/a'); fetch('{site.url}/b')"
    assert research.run(code).status == "stopped"
    site.pages["/b"] = PAGE
    assert user.rerun(code).spent == {"fetches": 1}
