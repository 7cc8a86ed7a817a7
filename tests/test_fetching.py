import gzip

import pytest
from researcher import Researcher

from workbench.store.collections import Document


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
    assert site.requests == ["/robots.txt", "/hop"]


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
    assert site.requests == ["/robots.txt", "/named"]
