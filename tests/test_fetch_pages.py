"""What comes of one page: its bytes, its reader, and the copies that can stand in for it."""

import gzip
import hashlib
import json
import signal
import time
import zlib

import pytest
import small_web
from reader_samples import pdf, text
from researcher import Researcher
from small_web import fetched

from workbench.errors import WrongCall
from workbench.evidence.run import Source
from workbench.library import page_readers
from workbench.providers import fetching
from workbench.providers.accounts import Choice
from workbench.providers.open_copies import best_copy
from workbench.runtime.saved_copies import supply_copy
from workbench.runtime.stopping import in_background

web, user = small_web.web, small_web.user

PAGE = b"<p>The page.</p>"
PAPER = (200, pdf(text(72, 100, "The whole paper.")), {"Content-Type": "application/pdf"})
LOGIN = "<html><title>Sign in</title><form><input name=user><input type=password></form>"


def packed(body, encoding):
    return 200, body, {"Content-Encoding": encoding}


def test_every_kind_of_reply_gives_its_text_or_its_own_reason(web, user, monkeypatch):
    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while not site.released.wait(0.05):
            request.wfile.write(b"a")

    def with_cookie(request):
        return PAGE if request.headers["Cookie"] == "seen=1" else (302, "", {"Location": "", "Set-Cookie": "seen=1"})

    site = web.site("site.test")
    cases = [
        (packed(zlib.compress(PAGE), "deflate"), "The page."),
        (packed(zlib.compress(PAGE, wbits=-15), "Deflate"), "The page."),
        (packed(gzip.compress(PAGE[:9]) + gzip.compress(PAGE[9:]), "gzip"), "The page."),
        (packed(PAGE, "identity"), "The page."),
        (packed(PAGE, "br"), "an encoding that was not asked for (br)"),
        (packed(gzip.compress(gzip.compress(PAGE)), "gzip, gzip"), "not asked for"),
        (packed(gzip.compress(PAGE)[:-12], "gzip"), "cut short"),
        (packed(b"\x1f\x8b" + PAGE, "gzip"), "damaged"),
        (packed(zlib.compress(bytes(30 * 2**20)), "deflate"), "larger than 20 MB"),
        ((200, "", {"Content-Type": "application/pdf", "Content-Length": 2**30}), "larger than 64 MB"),
        ((200, PAGE, {"Content-Length": 99, "Connection": "close"}), "cut short"),
        ((200, "film", {"Content-Type": "video/mp4"}), "no document, but video/mp4"),
        ((302, "", {"Location": "http://[broken"}), "not a valid web address"),
        ((302, "", {"Location": "http://site.test:99999/"}), "not a valid web address"),
        ((302, "", {"Location": "http://nowhere.test/"}), "nowhere.test could not be found"),
        ((403, "<p>No.</p>", {}), "HTTP 403 Forbidden; open it in your browser, and supply a saved copy"),
        ((204, "", {}), "it has no text"),
        (PAPER, "The whole paper."),
        (with_cookie, "The page."),
        ("<html><META HTTP-EQUIV=Refresh CONTENT='1;URL=0'><p>It has moved.", "The page."),
        ("<html><meta http-equiv=refresh content='900; url=/logout'><p>It stays.", "It stays."),
        ("<html><meta http-equiv=refresh content='0; url=#top'><p>It stays.", "It stays."),
    ]
    site.pages |= {f"/{number}": page for number, (page, _) in enumerate(cases)} | {"/drip": drip}
    outcomes = fetched(user, *(f"{site.url}/{number}" for number in range(len(cases))))
    assert [(got, wanted) for got, (_, wanted) in zip(outcomes, cases, strict=True) if wanted not in got] == []
    monkeypatch.setattr(fetching, "SECONDS_A_PAGE", 0.3)
    assert fetched(user, f"{site.url}/drip") == ["no complete reply within 0.3 seconds"]


def test_the_original_bytes_final_url_time_and_hash_are_stored(web, user, workbench):
    site, began = web.site("site.test"), time.time()
    site.pages |= {"/old": (301, "", {"Location": "/new"}), "/new": packed(gzip.compress(PAGE), "gzip")}
    [source] = user.run(f"show(fetch('{site.url}/old'))").run.findings.sources
    assert source.meta == {"final_url": f"{site.url}/new", "sha256": hashlib.sha256(PAGE).hexdigest()}
    assert (workbench.library.original(source), source.retrieved_at > began) == (PAGE, True)


@pytest.mark.parametrize(
    ("fault", "reason"), [("os._exit(1)", "crashed"), (f"os.kill(os.getpid(), {signal.SIGSTOP:d})", "took over 3")]
)
def test_a_reader_that_crashes_or_hangs_costs_only_its_page(web, user, monkeypatch, fault, reason):
    faulty = f"""
import os
from workbench.library import page_readers as module
read = module.read_web_page
module.read_web_page = lambda data, **how: {fault} if b"poison" in data else read(data, **how)
module.serve()
"""
    site, pool = web.site("site.test"), page_readers._Pool()
    site.pages |= {"*": PAGE, "/0": "<p>poison</p>"}
    changes = {"_BOOT": faulty, "SECONDS_A_PAGE": 3, "IDLE_SECONDS": 1, "read": pool.read, "expect": pool.expect}
    with monkeypatch.context() as patched:
        for name, value in changes.items():
            patched.setattr(page_readers, name, value)
        first, *others = fetched(user, *(f"{site.url}/{number}" for number in range(9)))
    assert (f"its reader {reason}" in first, others) == (True, ["The page."] * 8)
    assert fetched(user, f"{site.url}/0") == ["poison"]


def test_a_saved_copy_stands_in_for_a_walled_page_in_its_session_alone(web, user, workbench):
    site = web.site("site.test")
    site.pages["/a"], url = LOGIN, f"{site.url}/a"
    assert "supply a saved copy" in fetched(user, url)[0]
    supply_copy(workbench.store, user.session, url, b"<html><title>Mine</title>" + PAGE)
    assert fetched(user, url) == fetched(user, url, refresh=True) == ["The page."]
    run = user.run(f"show(fetch('{url}'))").run
    [source] = run.findings.sources
    assert (source.title, source.private, source.meta["saved_copy"], len(run.calls)) == ("Mine", True, True, 1)
    assert (site.asked, workbench.store.sessions.get(user.session).holds_private_text) == (["/a"], True)
    assert "login wall" in fetched(Researcher(workbench), url)[0]


@pytest.mark.parametrize(
    ("url", "data", "message"),
    [("https://a.test/", b"\x89PNG", "it is a picture"), ("https://a.test/", b"", "no text"), ("a.test", PAGE, "URL")],
)
def test_a_copy_that_cannot_serve_is_refused(user, workbench, url, data, message):
    with pytest.raises(WrongCall, match=message):
        supply_copy(workbench.store, user.session, url, data)


def copy_of(url, look_up=None, **meta):
    async def find():
        fetcher = fetching.Fetcher()
        try:
            return await best_copy(fetcher, Source(url, "", "", meta=meta), look_up)
        finally:
            await fetcher.hang_up()

    return in_background(find()).result()


def test_a_doi_leads_to_the_pdf_that_its_landing_page_names(web, user, monkeypatch):
    resolver, press = web.site("doi.org"), web.site("press.test")
    monkeypatch.setenv("HTTP_PROXY", web.proxy())
    landing = "<html><title>On swifts</title><meta name=citation_pdf_url content=%s><p>The abstract.</p>"
    resolver.pages["*"] = lambda request: (302, "", {"Location": f"http://press.test/{request.path[9:]}"})
    press.pages |= {"/open": landing % "a.pdf", "/a.pdf": PAPER, "/shut": landing % "b.pdf", "/b.pdf": LOGIN}
    code = "for s in fetch(['http://doi.org/10.1234/open', 'http://doi.org/10.1234/shut']):"
    assert user.printed(f"{code} print(s.url, s.title, s.text.strip(), s.meta['final_url'])").splitlines() == [
        "http://doi.org/10.1234/open On swifts The whole paper. http://press.test/a.pdf",
        "http://doi.org/10.1234/shut On swifts The abstract. http://press.test/shut",
    ]


def test_an_open_copy_comes_from_the_search_or_else_from_a_look_up_when_the_page_fails(web):
    press, archive, asked = web.site("press.test"), web.site("archive.test"), []
    press.pages |= {"/walled": LOGIN, "/free": PAGE}
    archive.pages |= {"/a.pdf": PAPER, "/a": "<html><meta name=citation_pdf_url content=a.pdf><p>The abstract."}

    async def look_up(doi):
        asked.append(doi)
        return f"{archive.url}/a"

    assert copy_of(f"{press.url}/walled", look_up, open_url=f"{archive.url}/a.pdf").final_url.endswith("a.pdf")
    assert (press.requests, asked) == ([], [])
    free = copy_of(f"{press.url}/free", look_up, doi="10.1234/a", open_url=f"{archive.url}/gone")
    assert (free.reading.text, asked) == ("The page.", [])
    for path in ("walled", "gone"):
        copy = copy_of(f"{press.url}/{path}", look_up, doi="10.1234/a")
        assert (copy.final_url, copy.reading.meta["doi"]) == (f"{archive.url}/a.pdf", "10.1234/a")
    assert asked == ["10.1234/a"] * 2
    with pytest.raises(fetching.ServiceError, match="login wall"):
        copy_of(f"{press.url}/walled", None, doi="10.1234/a")


def test_openalex_is_asked_for_an_open_copy_only_once_it_is_chosen(web, user, workbench):
    press, openalex = web.site("press.test"), web.site("openalex.test")
    press.pages |= {"/doi/10.1234/a": LOGIN, "/a.pdf": PAPER}
    openalex.pages["*"] = json.dumps({"best_oa_location": {"pdf_url": f"{press.url}/a.pdf"}})
    url = f"{press.url}/doi/10.1234/a"
    assert "login wall" in fetched(user, url)[0]
    workbench.accounts.choose("openalex", Choice("named", openalex.url))
    assert fetched(user, url, refresh=True)[0].startswith("The whole paper.")
    assert [path.partition("?")[0] for path in openalex.requests] == ["/works/doi:10.1234/a"]
