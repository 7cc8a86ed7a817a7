import io

import pytest
import small_web
from reader_samples import pdf, text, zipped
from researcher import ADVISORIES, Researcher
from warcio import ArchiveIterator, WARCWriter

from workbench.app.workbench import Workbench
from workbench.runtime.limits import Limits
from workbench.runtime.saved_copies import supply_copy
from workbench.store.collections import Document

web, user = small_web.web, small_web.user

INDEX = """<html><nav><a href="/about">About</a></nav><main><h1>Reports</h1><a href="#top">Top</a>
<a href="r/2#summary">Two</a> <a href=" r/1\n">One</a> <a href="r/2">Two again</a> <a href="r/gone">Gone</a>
<a href="mailto:a@site.test">Mail</a> <a href="file://notes/a.md">File</a> <a href="javascript:go()">Go</a>
<a href="http://[broken">Broken</a> <a hidden href="r/trap">Trap</a> <a href="./">Here</a></main>"""


@pytest.fixture
def reports(web):
    site = web.site("site.test")
    site.pages |= {"/all": (301, "", {"Location": "/list/"}), "/list/": INDEX, "/about": "<p>About us.</p>"}
    site.pages |= {"/list/r/1": "<p>First.</p>", "/list/r/2": "<p>Second. <a href=/about>About</a></p>"}
    return site


def notes(run):
    return [note["message"] for note in run.json["notes"]]


def test_an_index_is_followed_to_the_pages_that_it_lists(reports, user):
    code = (
        f"index = fetch('{reports.url}/all')\npages = index.links(r'/r/')\nprint([s.text for s in pages])\nshow(pages)"
    )
    run = user.run(code)
    assert run.stdout == "['Second. About', 'First.']\n"
    assert (run.kept, len(run.sources)) == (["2", "1"], 4)
    assert run.source("/all") == ("dropped", "followed for its links", 2)
    assert run.source("/gone") == ("dropped", "HTTP 404 Not Found", 2)
    [step] = [step for step in run.run.findings.steps if step.operation == "links"]
    assert (step.taken, step.passed, len(step.lost), step.notes) == (4, 2, 2, ["1 page could not be fetched."])
    assert user.rerun(code.replace("/r/", "/r/|about")).spent == {"fetches": 1}


def test_with_no_pattern_the_main_texts_links_come_first(reports, user):
    assert user.run(f"show(fetch('{reports.url}/all').links())").kept == ["2", "1", "about"]


def test_each_index_page_has_its_own_reason(reports, user):
    run = user.run(f"import re; show(fetch('{reports.url}/all').links().links(re.compile('NOTHING', re.I)))")
    assert (run.source("/r/2")[1], run.source("/r/1")[1]) == ("has no link that matches", "has no links")
    assert f"The pattern matches none of 1 link, such as {reports.url}/about" in notes(run)


@pytest.mark.parametrize(("pattern", "message"), [("'*.pdf'", "not a regular expression: nothing"), ("3", "must be")])
def test_a_bad_pattern_is_explained(birds, pattern, message):
    assert message in birds.run(f"documents().links({pattern})").error


def test_a_pattern_that_never_ends_meets_the_pipelines_time_limit(home):
    workbench = Workbench(home, limits=Limits(seconds=1), keep_spare=False)
    workbench.library.add("notes", [Document("file://notes/a", "A", f"See https://site.test/{'a' * 60}/b")])
    run = Researcher(workbench).run("documents().links('(a+)+$')")
    workbench.close()
    assert (run.status, "1 second" in run.error) == ("error", True)


def test_the_child_cannot_pass_off_a_url_of_its_own_as_a_link(reports, user):
    run = user.run(f"""
        from sandbox_runner import messages
        index = fetch('{reports.url}/all')
        index._from_host(messages.Links(*index._request('links'), ['{reports.url}/?secret']))
    """)
    assert ("a link that no page has" in run.error, reports.asked) == (True, ["/all", "/list/"])


def test_a_collections_files_link_to_each_other_and_to_the_web(reports, user, workbench, tmp_path):
    link = f"/Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({reports.url}/list/r/1)>>>>]"
    files = {
        "index.html": '<html><a href="sub/a%20b.md?v=1">A</a> <a href="../../etc/passwd">B</a> <a href="/sub/">C</a>',
        "sub/index.html": '<html><a href="../paper.pdf">Paper</a>',
        "sub/a b.md": f"![map](map.png) [Up](../index.html#top), or see {reports.url}/about.",
        "paper.pdf": pdf(text(72, 100, "A paper."), page_keys=link),
        "all.zip": zipped({"x/in.html": '<html><a href="next.txt">Next</a>', "x/next.txt": "The next."}),
    }
    (tmp_path / "site" / "sub").mkdir(parents=True)
    for name, content in files.items():
        (tmp_path / "site" / name).write_bytes(content.encode() if isinstance(content, str) else content)
    workbench.library.add_paths("my notes", [tmp_path / "site"])
    run = user.run("""
        for name in ('index.html', 'sub/index.html', 'sub/a b.md', 'paper.pdf', 'all.zip#x/in.html'):
            print(*(s.url.split('/', 3)[3] for s in fetch('file://my notes/site/' + name).links()), sep=', ')
    """)
    assert run.stdout.splitlines() == [
        "site/sub/a b.md, site/sub/index.html",
        "site/paper.pdf",
        "site/index.html, about",
        "list/r/1",
        "site/all.zip#x/next.txt",
    ]
    assert run.source("passwd")[1].startswith("not in this session's collections")


def test_a_web_archives_pages_are_followed_without_the_web(web, user, workbench, tmp_path):
    pages = {"/": '<html><base href="/new/"><a href="café 1">One</a>', "/new/caf%C3%A9%201": "<html>The first."}
    with (tmp_path / "saved.warc").open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for path, page in pages.items():
            record = io.BytesIO(page.encode())
            writer.write_record(
                writer.create_warc_record(f"https://site.test{path}", "resource", record, warc_content_type="text/html")
            )
    workbench.library.add_paths("saved", [tmp_path / "saved.warc"])
    assert user.printed("print(fetch('https://site.test/').links()[0].text)") == "The first."
    assert web.looked_up == []


def test_a_saved_copys_links_are_not_made_up(reports, user, workbench):
    supply_copy(workbench.store, user.session, f"{reports.url}/list/", INDEX.encode())
    assert user.run(f"show(fetch('{reports.url}/list/').links(r'\\d$'))").kept == ["2", "1"]


@pytest.mark.skipif(not ADVISORIES.exists(), reason="the shared advisories are absent")
def test_real_index_pages_lead_to_all_of_a_vendors_advisories(web, user, workbench, tmp_path):
    with (ADVISORIES / "pages.warc.gz").open("rb") as whole, (tmp_path / "one.warc").open("wb") as part:
        for record in ArchiveIterator(whole):
            if "//curl.se/" in record.rec_headers.get_header("WARC-Target-URI", ""):
                WARCWriter(part, gzip=False).write_record(record)
    workbench.library.add_paths("advisories", [tmp_path / "one.warc"], public=True)
    run = user.run("show(documents().filter(lambda s: 'CVE-' not in s.url, 'no index').links(r'/CVE-[\\d-]+.html'))")
    assert len(run.kept) == 60
