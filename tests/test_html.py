import csv
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from warcio import ArchiveIterator

from workbench.library.readers import read_document
from workbench.library.readers.html import read_html
from workbench.library.readers.reading import Unreadable

DATA = Path(__file__).parents[2] / "shared" / "data"
ARTICLE = '<meta property="og:type" content="article"><link rel="canonical" href="https://news.example/2024/terns">'
SENTENCES = [
    f"On the {day} day the wardens walked the whole length of the spit and counted every nest that they could find."
    for day in ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
]
PROSE = "".join(f"<p>{sentence}</p>" for sentence in SENTENCES)
REMARK = "I have watched these birds for many years, and in all that time I never saw so many of them at once."
LINKS = "".join(f'<li><a href="/story/{n}">Another story, the {n}</a></li>' for n in ("first", "second", "third"))


def blocks(body, head="", **options):
    markup = f"<!DOCTYPE html><head><title>Terns return | Coast News</title>{head}</head><body>{body}</body>"
    return read_html(markup, **options).text.split("\n\n")


def test_a_story_loses_all_that_stands_around_it():
    page = f"""
        <div><h1><a href="/">Coast News</a></h1><ul>{LINKS}</ul></div>
        <div class="cookie-banner"><p>{REMARK}</p></div>
        <div><div><h1>Terns return</h1><div class="byline">By a warden</div>
          <div>{PROSE}<div>Advertisement</div><h2>Next year</h2><ul><li>Fences</li><li>Signs</li></ul>
            <figure><figcaption>A tern. Photo: a warden</figcaption></figure>
            <figure><figcaption>Figure 1: Nests by year</figcaption></figure>
            <p><a href="https://wardens.example/count">The full count</a></p>
            <h3>Read on</h3><ul>{LINKS}</ul></div></div>
          <div><a href="/gulls">Gulls</a><p>{REMARK}</p></div></div>
        <div id="comments"><h2>Comments</h2>{f'<div class="comment"><p>{REMARK}</p></div>' * 30}</div>
        <div class="siteFooter">All rights reserved</div>"""
    assert blocks(page, ARTICLE) == [
        "# Terns return", *SENTENCES, "## Next year", "- Fences\n- Signs", "Figure 1: Nests by year", "The full count",
    ]  # fmt: skip


def test_a_story_keeps_its_lead_and_its_short_sections():
    page = f"""<div><h1>Terns return</h1><p>{REMARK}</p></div>
        <div><div class="a"><h2>Count</h2>{PROSE}</div><div class="b"><h2>Losses</h2><p>None.</p></div></div>"""
    assert blocks(page, ARTICLE) == ["# Terns return", REMARK, "## Count", *SENTENCES, "## Losses", "None."]


def test_a_short_story_beats_the_longer_ones_below_it():
    page = f"<article><h1>Terns return</h1>{PROSE}</article><div>{f'<p>{REMARK}</p>' * 40}</div>"
    assert blocks(page, ARTICLE) == ["# Terns return", *SENTENCES]


@pytest.mark.parametrize("head", ["", ARTICLE])
def test_an_advisory_keeps_the_facts_beside_its_prose(head):
    page = f"""<h1>Terns return</h1><div class="meta"><div>Severity</div><div>High</div></div><div>{PROSE}</div>
        <div><table><tr><th>Line</th><th>Fix</th></tr><tr><td class="menu">2</td><td class="comment">2.1</td></table>
        </div><div class="sidebar"><div>CVE-2024-1234</div></div><div class="share">Share</div>"""
    assert blocks(page, head) == [
        "# Terns return", "Severity", "High", *SENTENCES, "| Line | Fix |\n| 2 | 2.1 |", "CVE-2024-1234",
    ]  # fmt: skip


@pytest.mark.parametrize("head", ["", ARTICLE])
def test_an_index_keeps_its_list(head):
    found = blocks(f"<div><h1>Terns return</h1><div>{PROSE}</div></div><div><ul>{LINKS * 50}</ul></div>", head)
    assert found[-1].count("- Another story") == 150


def test_a_listing_keeps_its_entries_whatever_they_are_called():
    entries = "".join(f'<div class="promo"><a href="/{n}">Report {n}</a></div>' for n in range(9))
    assert blocks(f"<h1>Reports</h1><div>{entries}</div>") == ["# Reports", *(f"Report {n}" for n in range(9))]


def test_a_page_that_is_only_a_menu_is_read_as_one():
    assert blocks(f"<nav><ul>{LINKS}</ul></nav>")[0].startswith("- Another story, the first")


def test_a_manual_may_be_about_cookies_and_comments():
    page = f"""<ul>{LINKS}</ul><h1>Terns return</h1>{PROSE}
        <section id="cookies"><h2>Cookies</h2><p>Open the <span class="menu">File</span> menu.</p></section>
        <section id="comments"><h2>Comments</h2><pre><span class="comment"># so</span></pre></section>
        <h2><button>Folded</button></h2><div role="tabpanel" hidden>On Linux</div><div hidden>Never shown</div>
        <h2>See also<button>Copy</button></h2><ul>{LINKS}</ul>"""
    found = blocks(page)
    assert found[:-1] == [
        "# Terns return", *SENTENCES, "## Cookies", "Open the File menu.", "## Comments", "```\n# so\n```",
        "## Folded", "On Linux", "## See also",
    ]  # fmt: skip
    assert found[-1].count("Another story") == 3


@pytest.mark.parametrize(
    ("head", "opening", "kind"),
    [
        ("", "", "comment"),
        (ARTICLE, "", "comment"),
        (ARTICLE, f'<div class="post first">{PROSE}</div>', "post"),
        ('<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>', PROSE, "comment"),
    ],
)
def test_a_thread_keeps_its_replies(head, opening, kind):
    replies = f'<div class="{kind}"><p>{REMARK}</p></div>' * 2
    assert blocks(f"<h1>Terns return</h1><div>{opening}{replies}</div>", head).count(REMARK) == 2


def test_the_text_stays_when_its_wrapper_has_a_name_of_clutter():
    page = f'<h1>Terns return</h1><div class="sidebar-layout">{PROSE}</div><div class="sidebar">{REMARK}</div>'
    assert blocks(page) == ["# Terns return", *SENTENCES]


def test_a_short_notice_loses_a_longer_cookie_banner():
    page = f'<h1>Closed</h1><p>The spit is closed until the terns leave.</p><div id="consent">{REMARK}</div>'
    assert blocks(page) == ["# Closed", "The spit is closed until the terns leave."]


def test_a_mails_body_is_read_whole():
    body = '<style>p {}</style><main>Hello</main><div class="share">The slides</div><footer>Regards</footer>'
    assert blocks(body, whole=True) == ["Hello", "The slides", "Regards"]


def test_text_after_the_end_of_the_page_and_in_a_frame_of_one_cell_is_read():
    markup = "<html><body><table><tr><td><p>One</p><p>Two</p></td></tr></table></body></html><p>Three</p>"
    assert read_html(markup).text == "One\n\nTwo\n\nThree"


def tags(**values):
    return "".join(f'<meta name="{name.replace("__", ".")}" content="{value}">' for name, value in values.items())


LINKED_DATA = {
    "@graph": [
        {"@type": "Person", "@id": "#a", "name": "Warden, A."},
        {
            "@type": ["ScholarlyArticle"],
            "headline": "Terns &amp; tides",
            "datePublished": "2021-01-01T08:00:00Z",
            "author": {"@id": "#a"},
            "sameAs": ["https://journal.example/", "https://doi.org/10.1234/terns"],
        },
    ]
}


@pytest.mark.parametrize(
    "head",
    [
        "<title>Journal</title>"
        + tags(citation_title="Terns & tides", citation_author="Warden, A.", citation_date="2021/1/1")
        + tags(citation_doi="doi:10.1234/terns"),
        tags(DC__title="Terns & tides", DC__creator="Warden, A.", DCTERMS__issued="2021")
        + tags(DC__identifier="ISSN 1234")
        + tags(DC__identifier="info:doi/10.1234/terns"),
        '<script type="application/ld+json">{broken</script>'
        f'<script type="application/ld+json">{json.dumps(LINKED_DATA)}</script>',
    ],
    ids=["citation tags", "Dublin Core", "JSON-LD"],
)
def test_a_page_says_what_it_is(head):
    reading = read_html(f'{head}<link rel="Canonical" href="https://journal.example/terns"><p>Text</p>')
    assert (reading.title, reading.date) == ("Terns & tides", "2021-01-01")
    assert reading.meta == {
        "authors": ["Warden, A."], "doi": "10.1234/terns", "canonical_url": "https://journal.example/terns",
    }  # fmt: skip


@pytest.mark.parametrize(
    "data",
    ["[" * 100_000, "null", '{"@type": {}, "@graph": 1}', '{"@type": "Article", "author": [1, {}, ["x"], "\\ud800"]}'],
    ids=range(4),
)
def test_odd_linked_data_is_passed_over(data):
    reading = read_html(f'<script type="application/ld+json">{data}</script><p>Text</p>')
    assert (reading.text, reading.meta) == ("Text", {})


def test_tags_that_are_never_closed_cost_neither_text_nor_tables():
    text = read_html("<div>line" * 200 + "<table><tr><td>a<td>b</table>").text
    assert text.split("\n\n") == [*["line"] * 200, "| a | b |"]


def test_rows_within_rows_are_read_once():
    assert read_html("<table>" + "<tr><td><div>" * 20 + "once").text.count("once") == 1


@pytest.mark.parametrize(
    ("markup", "reason"),
    [
        ("<div>" * 100_000 + "text", "nested too deeply"),
        ("<div>" * 2000 + "</b>" * 1_000_000, "nested too deeply"),
        ("<p>a" * 600_000, "more than 500,000 HTML elements"),
        ("<p " + " ".join(f"a{n}" for n in range(100_000)) + ">text", "thousands of attributes"),
    ],
    ids=["deep", "stray ends", "wide", "attributes"],
)
def test_hostile_markup_is_refused_with_its_reason(markup, reason):
    with pytest.raises(Unreadable, match=reason):
        read_html(markup)


TAGS = ("div", "p", "h1", "h2", "ul", "li", "dl", "dt", "dd", "table", "tr", "td", "pre", "main", "article", "b", "nav")
PIECES = [
    *(f"<{tag}>" for tag in TAGS), *(f"</{tag}>" for tag in TAGS), '<a href="/x">', "</a>", '<div class="comment">',
    '<span class="ad">', '<a href="http://[">', "<br>", "<button>", "word", REMARK, PROSE,
]  # fmt: skip


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40), st.sampled_from(["", ARTICLE]))
def test_any_tag_soup_gives_text_and_repeats_none(pieces, head):
    markup = "".join(pieces)
    assert " ".join(blocks(markup, head)).count(REMARK) <= markup.count(REMARK)


@pytest.mark.skipif(not (DATA / "advisories").is_dir(), reason="the advisories data set is not beside the checkout")
def test_no_real_advisory_loses_an_identifier_or_a_version():
    wanted = re.compile(r"CVE-\d{4}-\d+|\d+(?:\.\d+)+")
    with (DATA / "advisories" / "pages.warc.gz").open("rb") as file:
        pages = [record.content_stream().read() for record in ArchiveIterator(file) if record.rec_type == "response"]
    assert len(pages) == 1755
    for data in pages:
        content = re.sub(r"<[^>]*>", " ", data.decode().partition("<main>")[2].partition("</main>")[0])
        text = read_document(data, declared_html=True).text
        assert [value for value in wanted.findall(content) if value not in text] == []


@pytest.mark.skipif(not (DATA / "documents").is_dir(), reason="the documents data set is not beside the checkout")
def test_real_manual_pages_keep_their_phrases():
    with (DATA / "documents" / "expected.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["file"].endswith(".html")]
    assert len(rows) == 4
    for row in rows:
        assert row["phrase"] in read_document((DATA / "documents" / "files" / row["file"]).read_bytes()).text
