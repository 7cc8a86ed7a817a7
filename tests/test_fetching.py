import gzip

import pytest
from researcher import Researcher

from workbench.errors import ServiceError
from workbench.evidence.run import Source
from workbench.providers.provider import Hits
from workbench.store.collections import Document


class SnippetProvider:
    """Stands in for a web search, which gives snippets and not pages."""

    name = "stand-in"

    def __init__(self, workbench, url):
        [text] = workbench.store.texts.put(["The mast is 12 m tall"])
        self._hit = Source(url, "Mast", text, "The mast is 12 m tall", snippet_only=True, retrieved_at=1)

    def revision(self, terms):
        return self.name

    def shortfalls(self, terms):
        return []

    async def search(self, terms):
        if terms.text == "fail":
            raise ServiceError("HTTP 503")
        return Hits([self._hit])


@pytest.fixture
def web(workbench, site):
    site.pages["/mast"] = "<html><title>The mast</title><p>The mast is 12 m tall, and red.</p></html>"
    workbench.providers.append(SnippetProvider(workbench, f"{site.url}/mast"))
    return Researcher(workbench)


def test_a_quote_that_rests_only_on_a_snippet_says_so(web):
    code = "show(search('mast')%s.parse(lambda s: {'height': '12 m'}))"
    [unfetched], [fetched] = (web.run(code % step).records[0]["evidence"] for step in ("", ".fetch()"))
    assert unfetched["snippet_only"]
    assert unfetched["note"] == "found on the page; rests only on a search snippet"
    assert (fetched["snippet_only"], fetched["quote"]) == (False, "The mast is 12 m tall, and red.")


def test_a_failed_query_does_not_look_like_no_results(web):
    run = web.run("show(search(['fail', 'mast']))")
    assert run.kept == ["mast"]
    assert run.json["notes"][0]["message"] == "A query failed: HTTP 503"


def test_fetch_follows_redirects_and_reads_compression_and_charsets(birds, site):
    site.pages["/old"] = (301, "", {"Location": "/new"})
    headers = {"Content_Encoding": "gzip", "Content_Type": "text/html; charset=koi8-r"}
    site.pages["/new"] = (200, gzip.compress("<p>Привет</p>".encode("koi8-r")), headers)
    assert (
        birds.printed(f"[s] = fetch('{site.url}/old'); print(s.text, s.meta['final_url'])") == f"Привет {site.url}/new"
    )


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ((302, "", {"Location": "/page"}), "redirects in a loop"),
        ((302, "", {"Location": "file:///notes.txt"}), "only http and https"),
        ((200, gzip.compress(bytes(30 * 2**20)), {"Content_Encoding": "gzip"}), "larger than 20 MB"),
        ((200, "<p>cut", {"Content_Length": "99"}), "the connection failed"),
        ((200, "", {}), "it has no text"),
    ],
    ids=["loop", "file", "bomb", "cut", "empty"],
)
def test_a_bad_page_is_dropped_with_its_reason(birds, site, page, reason):
    site.pages["/page"] = page
    assert reason in birds.run(f"show(fetch('{site.url}/page'))").source("/page")[1]


def test_a_private_address_is_refused_unless_allowed_also_after_a_redirect(birds, site, monkeypatch):
    by_name = site.url.replace("127.0.0.1", "localhost")
    site.pages["/hop"] = (302, "", {"Location": f"{by_name}/inner"})
    assert "localhost is a private address" in birds.run(f"fetch('{site.url}/hop')").source("/hop")[1]
    monkeypatch.delenv("WORKBENCH_ALLOW_HOSTS")
    assert "WORKBENCH_ALLOW_HOSTS" in birds.run(f"fetch('{site.url}/direct')").source("/direct")[1]
    assert site.requests == ["/hop"]


def test_the_broker_opens_no_path_that_a_pipeline_names(birds, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    run = birds.run(
        f"show(fetch(['file://{tmp_path}/notes.txt', '{tmp_path}/notes.txt', 'file://birds/birds/owl.md']))"
    )
    assert run.kept == ["owl.md"]


def test_a_collections_copy_is_read_before_the_web(workbench, site):
    workbench.library.add("saved", [Document(f"{site.url}/a", "Saved", "The saved copy.")])
    assert Researcher(workbench).printed(f"print(fetch('{site.url}/a')[0].text)") == "The saved copy."
    assert site.requests == []


def test_private_text_cannot_leave_in_a_url_that_the_pipeline_made_up(workbench, site):
    workbench.library.add("diary", [Document("file://diary/a", "Diary", "hunter2")])
    site.pages["/named"] = "<p>Named by the user.</p>"
    researcher = Researcher(workbench)
    researcher.run("open('kept.txt', 'w').write(documents()[0].text)")
    run = researcher.run(f"show(fetch(['{site.url}/named', '{site.url}/?q=' + open('kept.txt').read()]))")
    assert "the pipeline made up this URL" in run.source("hunter2")[1]
    assert site.requests == ["/named"]
