import gzip
import io
import os
import shutil

import pytest
from researcher import BIRDS, Researcher
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from workbench.app.workbench import Workbench
from workbench.errors import WrongCall
from workbench.library.readers import read_document

NOTE = "# Café notes\n\nThe crème brûlée was “très bon”, said the maître d’hôtel, and the soufflé too.\n"


def archive(pages, compressed=True):
    data = io.BytesIO()
    writer = WARCWriter(data, gzip=compressed)
    for url, status, kind, body in pages:
        headers = StatusAndHeaders(status, [("Content-Type", kind)], protocol="HTTP/1.1")
        writer.write_record(
            writer.create_warc_record(url, "response", io.BytesIO(body), len(body), http_headers=headers)
        )
    return data.getvalue()


PAGES = [
    ("https://a.example/one", "200 OK", "text/html", b"<title>One</title><p>First page</p>"),
    ("https://a.example/logo", "200 OK", "image/png", b"\x89PNG"),
    ("https://a.example/gone", "404 Not Found", "text/html", b"<p>Not here</p>"),
    ("https://a.example/two", "200 OK", "text/plain", os.urandom(3000).hex().encode()),
]


def urls(workbench):
    return Researcher(workbench).printed("for s in documents(): print(s.url)").split("\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    reading = read_document(NOTE.replace("\n", line_end).encode(encoding))
    assert (reading.text, reading.title) == (NOTE.strip(), "Café notes")


def test_a_saved_terminal_log_loses_its_colour_codes():
    assert read_document(b"\x1b[1;32mPASSED\x1b[0m in 2 s").text == "PASSED in 2 s"


def test_html_keeps_headings_lists_and_rows_and_loses_menus():
    reading = read_document(b"""<!DOCTYPE html><title>A &amp; B</title><meta name=date content="4 May 2023">
        <nav>Menu</nav><script>run()</script><h2>Fixes <a href="#f">#</a></h2>
        <p>One<br>two <b>thr</b>ee 10<sup>6</sup></p>
        <ul><li>first<ul><li>inner</li></ul></li></ul><dl><dt>Status</dt><dd>final</dd></dl>
        <table><tr><th>Id</th><th>Fix</th></tr><tr><td>K-1</td><td><p>1.10</p></td></tr></table>
        <pre># not a heading\n  kept</pre><footer>Legal</footer>""")
    assert (reading.title, reading.date) == ("A & B", "2023-05-04")
    assert reading.text.split("\n\n") == [
        "## Fixes",
        "One\ntwo three 10^6",
        "- first\n  - inner",
        "Status: final",
        "| Id | Fix |\n| K-1 | 1.10 |",
        "```\n# not a heading\n  kept\n```",
    ]


@pytest.mark.parametrize(
    "data", [archive(PAGES), archive(PAGES, False), gzip.compress(archive(PAGES, False))], ids=range(3)
)
def test_a_web_archives_pages_keep_their_urls(workbench, tmp_path, data):
    (tmp_path / "crawl.bin").write_bytes(data)
    added = workbench.library.add_paths("web", [tmp_path / "crawl.bin"])
    assert urls(workbench) == ["https://a.example/one", "https://a.example/two"]
    assert [(s.name, s.reason) for s in added.skipped] == [(PAGES[2][0], "it was saved as an error page (HTTP 404)")]


@pytest.mark.parametrize("compressed", [True, False])
def test_an_archive_that_is_cut_off_gives_its_whole_pages_and_says_so(workbench, tmp_path, compressed):
    (tmp_path / "cut.warc").write_bytes(archive(PAGES, compressed)[:-900])
    added = workbench.library.add_paths("web", [tmp_path / "cut.warc"])
    assert urls(workbench) == ["https://a.example/one"]
    assert "again" in added.skipped[-1].reason


def test_a_bad_file_costs_only_itself(workbench, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    for name, data in {
        "good #1.MD": NOTE.encode(),
        "empty.txt": b"",
        "scan.txt": b"%PDF-1.7",
        "x.md": bytes(range(256)),
    }.items():
        (folder / name).write_bytes(data)
    os.mkfifo(folder / "pipe.txt")
    (folder / "loop").symlink_to(folder)
    (folder / "self.txt").symlink_to(folder / "self.txt")
    added = workbench.library.add_paths("notes", [folder])
    assert urls(workbench) == ["file://notes/notes/good %231.MD"]
    causes = {
        "empty.txt": "no text", "loop": "link to a folder", "pipe.txt": "not a regular file", "scan.txt": "PDF",
        "self.txt": "in a loop", "x.md": "it is not",
    }  # fmt: skip
    reasons = {skipped.name.removeprefix("notes/"): skipped.reason for skipped in added.skipped}
    assert {name: causes[name] if causes[name] in reason else reason for name, reason in reasons.items()} == causes


def test_two_files_of_one_name_stay_two_documents(workbench, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "notes.txt").write_text(f"From {folder}")
        workbench.library.add_paths("c", [tmp_path / folder / "notes.txt"])
    assert urls(workbench) == ["file://c/notes.txt", "file://c/notes.txt~2"]


def test_wrong_paths_and_names_are_refused(workbench, tmp_path):
    with pytest.raises(WrongCall, match="There is no file or folder"):
        workbench.library.add_paths("c", [BIRDS, tmp_path / "absent"])
    with pytest.raises(WrongCall, match="cannot name a collection"):
        workbench.library.add_paths("../c", [BIRDS])
    assert workbench.store.collections.all() == []


@pytest.mark.parametrize("damage", [shutil.rmtree, lambda folder: (folder / "meta.json").write_text("{")])
def test_a_lost_or_damaged_index_is_made_again(birds, home, damage):
    damage(next((home / "indexes").iterdir()))
    reopened = Workbench(home, keep_spare=False)
    assert Researcher(reopened).run("show(search('owl'))").kept == ["owl.md"]
    reopened.close()
