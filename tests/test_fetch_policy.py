"""Where fetch may connect, and whom it trusts. Every server, name and authority here is the test's own."""

import shutil
import subprocess

import pytest
import small_web
from researcher import Researcher
from small_web import INSIDE, OUTSIDE, fetched

from workbench.providers.addresses import is_public
from workbench.store.collections import Document

web, user = small_web.web, small_web.user


def test_a_private_address_is_refused_however_it_is_come_to(web, user, monkeypatch):
    outer, inner, third = web.site("outer.test"), web.site("inner.test", INSIDE), web.site("third.test")
    inner.pages["*"] = "<p>Inside.</p>"
    outer.pages["/hop"] = (302, "", {"Location": f"{inner.url}/a"})
    outer.pages["/number"] = (307, "", {"Location": inner.url.replace("inner.test", INSIDE)})
    outer.pages["/refresh"] = f'<html><meta http-equiv="refresh" content="0; url={inner.url}/a">'
    third.pages["/robots.txt"] = (302, "", {"Location": f"{inner.url}/robots.txt"})
    web.names["both.test"] = [OUTSIDE, INSIDE]
    ways = [f"{outer.url}/{path}" for path in ("hop", "number", "refresh")]
    reasons = fetched(user, *ways, inner.url, third.url, outer.url.replace("outer", "both"))
    assert all("is a private address; add it to WORKBENCH_ALLOW_HOSTS" in reason for reason in reasons), reasons
    assert inner.requests == []
    monkeypatch.setenv("WORKBENCH_ALLOW_HOSTS", f"other.test, {inner.url.removeprefix('http://')}")
    assert fetched(user, ways[0], ways[2]) == ["Inside."] * 2


def test_a_name_that_changes_its_answer_cannot_lead_inside(web, user):
    site, answers = web.site("shifty.test"), iter([[OUTSIDE]])
    web.names["shifty.test"] = lambda: next(answers, [INSIDE])
    site.pages |= {"/a": (302, "", {"Location": "/b", "Connection": "close"}), "/b": "<p>Outside.</p>"}
    assert fetched(user, f"{site.url}/a") == ["Outside."]
    assert web.looked_up == ["shifty.test"]


def test_an_ipv6_address_is_judged_by_the_ipv4_address_that_it_holds():
    inside = ["::1", "::", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fec0::1", "100.64.0.1"]
    assert [address for address in [*inside, "64:ff9b::100:1"] if is_public(address)] == ["64:ff9b::100:1"]


def test_offline_looks_up_no_name(web, user, monkeypatch):
    site = web.site("outer.test")
    monkeypatch.setenv("WORKBENCH_OFFLINE", "1")
    assert (fetched(user, site.url), web.looked_up) == (["not fetched, because WORKBENCH_OFFLINE is set"], [])


def test_a_certificate_failure_is_named_and_an_authority_of_ones_own_mends_it(web, user, tmp_path):
    site, other = web.site("secure.test", certified_as="secure.test"), web.site("b.test", certified_as="secure.test")
    site.pages["/"] = other.pages["/"] = "<p>Secure.</p>"
    [reason] = fetched(user, site.url)
    assert reason.startswith("its certificate is not trusted (") and "SSL_CERT_FILE" in reason
    web.trust_authority(tmp_path)
    text, reason = fetched(user, site.url, other.url)
    assert (text, "mismatch" in reason, other.requests) == ("Secure.", True, [])


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl names the files in a folder of authorities")
def test_a_folder_of_authorities_is_trusted(web, user, tmp_path, monkeypatch):
    site = web.site("secure.test", certified_as="secure.test")
    site.pages["/"] = "<p>Secure.</p>"
    web.authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    subprocess.run(["openssl", "rehash", tmp_path], check=True)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    assert fetched(user, site.url) == ["Secure."]


@pytest.mark.parametrize("scheme", ["http://me:secret@", "", "socks5://"])
def test_pages_come_through_the_proxy_unless_no_proxy_names_them(web, user, tmp_path, monkeypatch, scheme):
    sites = web.site("plain.test"), web.site("secure.test", certified_as="secure.test"), web.site("near.by.test")
    for site in sites:
        site.pages["/"] = "<p>Here.</p>"
    del web.names["secure.test"]  # As on a network where only the proxy can look up outside names.
    web.trust_authority(tmp_path)
    for variable in ("ALL_PROXY",) if "socks" in scheme else ("HTTP_PROXY", "https_proxy"):
        monkeypatch.setenv(variable, scheme + web.proxy())
    monkeypatch.setenv("NO_PROXY", "localhost, .by.test")
    assert fetched(user, *(f"{site.url}/" for site in sites)) == ["Here."] * 3
    assert {name for name, _ in web.proxied} == {"plain.test", "secure.test"}
    assert all((b"Proxy-Authorization" in start) == ("secret" in scheme) for _, start in web.proxied)


def test_the_proxy_is_not_asked_for_a_private_address(web, user, monkeypatch):
    outer, inner = web.site("outer.test"), web.site("inner.test", INSIDE)
    outer.pages["/hop"] = (302, "", {"Location": inner.url})
    monkeypatch.setenv("ALL_PROXY", web.proxy())
    unknown_here = ["http://wiki/", "http://wiki.internal./", f"http://{INSIDE}./"]
    assert all("is a private address" in reason for reason in fetched(user, f"{outer.url}/hop", *unknown_here))
    assert {name for name, _ in web.proxied} == {"outer.test"}


def test_a_proxys_failure_is_named_without_its_password(web, user, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@{web.proxy()}")
    monkeypatch.setenv("HTTP_PROXY", "ftp://me:secret@proxy.test")
    refused, invalid = fetched(user, "https://barred.test/", "http://barred.test/")
    assert refused.startswith("the proxy refused it (403 Forbidden)")
    assert invalid.startswith("the proxy's address is not valid") and "secret" not in refused + invalid


@pytest.mark.parametrize("answer", [True, False])
def test_the_user_is_asked_once_about_the_urls_that_a_private_session_made_up(web, workbench, answer):
    site, asked = web.site("outer.test"), []
    site.pages["*"] = "<p>Page.</p>"
    workbench.library.add("diary", [Document("file://diary/a", "Diary", "one two")])
    code = f"show(fetch(['{site.url}/named'] + ['{site.url}/' + word for word in documents()[0].text.split()]))"
    Researcher(workbench).research(may_fetch=lambda urls: asked.append(urls) or answer).run(code)
    assert asked == [[f"{site.url}/one", f"{site.url}/two"]]
    assert sorted(site.asked) == ["/named", "/one", "/two"][: 3 if answer else 1]
