import pytest
from researcher import ADVISORIES, Researcher

from workbench.evidence import same_work
from workbench.evidence.page import Page
from workbench.evidence.run import Source, unpack
from workbench.evidence.source_twins import find_twins
from workbench.store.collections import Document

EXPORTS = ADVISORIES.with_name("documents") / "files"
TITLE = "Nesting success of Arctic terns on a shingle spit"
NOTICE = (
    "A flaw was found in {}. A remote attacker who sends a crafted request can read memory that was freed, and so "
    "learn secrets or stop the service. All supported releases have the flaw, on every platform. We know of no way "
    "round it, and no attack has been seen so far. Install the update as soon as you can, restart the service, and "
    "change any keys that it held. Customers with a support contract get the update through their usual channel, "
    "while all others can fetch it from the download page. Check the signature before you install it. We thank the "
    "finder, who told us in private and waited until the fix was ready. Send questions to the security team, whose "
    "key is on the contact page, and expect an answer within a week."
)


def page(url, /, title="", text="", date=None, **meta):
    return Source(url, title, text, date=date, meta=meta)


def entry(file, title=TITLE, text="", **meta):
    return page(f"file://c/{file}", title, text, **({"authors": ["Müller, Jo"], "year": 2020} | meta))


def reasons(*sources, by_text=False, read=lambda positions: None):
    def pages(positions):
        read(positions)
        return [Page(sources[position].text) for position in positions]

    return {p: twin.reason for p, twin in find_twins(sources, pages, by_title=True, by_text=by_text).items()}


def copies(*texts, titles=None):
    titled = zip(titles or [""] * len(texts), texts, strict=True)
    return reasons(*(page(f"https://a.example/{n}", *pair) for n, pair in enumerate(titled)), by_text=True)


@pytest.mark.parametrize(
    "twin",
    [
        page("http://WWW.a.example:80/caf%C3%A9/index.html?utm_source=x#top"),
        page("https://a.example/amp/1", canonical_url="/café/"),
        page("file://c/saved.html", canonical_url="https://a.example/café"),
    ],
)
def test_one_address_has_many_spellings(twin):
    assert reasons(page("https://a.example/café"), twin) == {1: "same address as https://a.example/café"}


@pytest.mark.parametrize(
    ("place", "declared", "titles"),
    [
        ("https://a.example/", "https://a.example/", ["One", "Two"]),
        ("https://a.example/", "https://a.example/notices", ["One", "Two", "Three"]),
        ("https://a.example/", "https://a.example/notices", ["CVE-2024-1111", "CVE-2024-2222"]),
        ("file://c/rows.csv#", "https://a.example/notices", ["rows, 0", "rows, 1"]),
        ("https://a.example/", "http://[", ["One", "One"]),
    ],
)
def test_a_canonical_address_that_different_things_declare_is_not_believed(place, declared, titles):
    assert reasons(*(page(f"{place}{n}", title, canonical_url=declared) for n, title in enumerate(titles))) == {}


@pytest.mark.parametrize(
    "twin",
    [
        page("file://c/b", doi="DOI: 10.1234/AB_C(20)."),
        page("file://c/b", doi="(https://dx.doi.org/10.1234%2Fab_c%2820%29);"),
        page("file://c/b", doi="{10.1234/ab\\_c(20)} [doi]"),
        page("file://c/b", url="https://doi.org/10.1234/ab_c(20)"),
        page("https://doi.org/10.1234/ab_c(20)?via=x"),
        page("https://journal.example/doi/full/10.1234/AB_C(20)"),
    ],
)
def test_one_doi_has_many_spellings(twin):
    assert reasons(page("file://c/a", doi="10.1234/ab_c(20)"), twin) == {1: "same DOI as file://c/a"}


def test_a_later_source_can_show_that_two_earlier_ones_are_twins():
    sources = page("https://a.example/x"), page("file://c/b", doi="10.1234/x")
    assert reasons(*sources, page("https://a.example/x/", doi="10.1234/x")) == {
        1: "same DOI as https://a.example/x/, a twin of https://a.example/x",
        2: "same address as https://a.example/x",
    }


@pytest.mark.parametrize(
    ("twin", "why"),
    [
        (entry("b#1", f"[{TITLE.upper()}]. [Review] [12 refs]", authors=["Muller JA"]), "title, first author and year"),
        (
            entry("a#2", TITLE.replace("Arctic ", "<i>{A}rctic</i>-"), authors=["Jo Müller"]),
            "title, first author and year",
        ),
        (entry("b#1", doi="10.1234/x", journal="J Avian Biol"), "title, first author and year"),
        (entry("b#1", year=2021), "title and first author"),
        (entry("b#1", authors=[]), "title and year"),
        (page("file://c/paper.pdf", TITLE, authors=["J. Müller"]), "title and first author"),
    ],
)
def test_one_work_from_two_databases_is_merged_by_its_title(twin, why):
    assert reasons(entry("a#1", journal="Journal of Avian Biology"), twin) == {1: f"same {why} as file://c/a#1"}


def test_an_article_that_another_site_reprints_is_merged():
    sources = [page(f"https://{host}.example/x", TITLE, date="2020-05-04", authors=["Jo Müller"]) for host in "ab"]
    assert reasons(*sources) == {1: "same title, first author and date as https://a.example/x"}


DIFFERENT = {
    "DOIs": [entry("a#1", doi="10.1234/a"), entry("b#1", doi="10.1234/b")],
    "one that fits two DOIs": [entry("a#1"), entry("b#1", doi="10.1234/a"), entry("c#1", doi="10.1234/b")],
    "PubMed ids": [entry("a#1", pmid="1"), entry("b#1", pmid="2")],
    "authors": [entry("a#1"), entry("b#1", authors=["Okafor, Jo"])],
    "years": [entry("a#1"), entry("b#1", year=2015)],
    "a series": [entry(f"a#{year}", year=year) for year in (2019, 2020, 2021)],
    "annual reports": [entry(f"a#{year}", f"{TITLE}: annual report", year=year) for year in (2019, 2020)],
    "journals": [entry("a#1", journal="Ibis"), entry("b#1", journal="Conference on Seabirds")],
    "an erratum": [entry("a#1"), entry("b#1", f"Erratum: {TITLE}"), entry("c#1", f"{TITLE} [Erratum]")],
    "parts": [entry("a#1", f"{TITLE}. Part I"), entry("b#1", f"{TITLE}. Part II"), entry("c#1")],
    "versions": [entry("a#1", f"{TITLE} 1.12"), entry("b#1", f"{TITLE} 11.2")],
    "editorials": [entry("a#1", "Editorial"), entry("b#1", "Editorial")],
    "letters": [entry("a#1", "Letter to the editor"), entry("b#1", "Letter to the editor")],
    "security updates": [entry("a#1", "Security update"), entry("b#1", "Security update")],
    "file names": [entry(f"{folder}/tern counts.pdf", "tern counts") for folder in "ab"],
    "rows of one table": [entry("a#1", authors=[]), entry("a#2", authors=[])],
    "notices": [entry("a#1", text="CVE-2024-1111"), entry("b#1", text="CVE-2024-2222")],
    "drafts": [page(f"file://c/{n}.docx", TITLE, date="2020-05-04", authors=["Jo Müller"]) for n in "ab"],
    "titles alone": [page(f"https://{host}.example/x", TITLE, date="2020-05-04") for host in "ab"],
    "a vendor and an aggregator": [
        page(f"https://{host}.example/x", TITLE, "CVE-2024-1111", "2024-05-04", authors=["Vendor"]) for host in "ab"
    ],
}


@pytest.mark.parametrize("sources", DIFFERENT.values(), ids=DIFFERENT)
def test_a_shared_title_does_not_merge_different_things(sources):
    assert reasons(*sources) == {}


@pytest.mark.parametrize(
    "change", [str.upper, lambda text: f"{text} Reprinted by leave.", lambda text: text.replace("fetch", "take")]
)
def test_a_near_copy_is_merged_by_its_text(change):
    text = NOTICE.format("Tern Server 2")
    assert copies(text, change(text), titles=["Story", "Copy"]) == {1: "same text as https://a.example/0"}


@pytest.mark.parametrize(
    "blanks",
    [
        ["CVE-2024-1111", "CVE-2024-1112"],
        ["1.1.1k", "1.1.1l"],
        ["1.2 but fixed in 1.3", "1.3 but fixed in 1.2"],
        ["Tern Server", "Gull Server"],
        ["tern 1.2.3", "gull 1.2.3"],
        ["tern", "gull", "skua", "auk"],
        ["tern but not gull", "gull but not tern"],
        ["tern, which is affected", "tern, which is not affected"],
    ],
)
def test_notices_from_one_template_stay_apart(blanks):
    assert copies(*map(NOTICE.format, blanks)) == {}


@pytest.mark.parametrize("titles", [["CVE-2024-1111", "CVE-2024-1112"], ["Update for Tern", "Update for Gull"]])
def test_notices_that_differ_only_in_their_titles_stay_apart(titles):
    assert copies(*[NOTICE.format("the product")] * 2, titles=titles) == {}


def test_short_texts_snippets_and_works_with_two_dois_are_not_merged_by_text():
    assert copies("Access denied", "Access denied", titles=["Terns", "Gulls"]) == {}
    snippets = [Source(f"https://a.example/{n}", "", NOTICE, snippet_only=True) for n in range(2)]
    works = [page(f"file://c/{n}", text=NOTICE, doi=f"10.1234/{n}") for n in range(2)]
    assert reasons(*snippets, *works, by_text=True) == {}


def test_the_comparisons_grow_in_step_with_sources_of_one_template_and_title(monkeypatch):
    work = []
    contradict = same_work._contradict
    monkeypatch.setattr(same_work, "_contradict", lambda *arguments: work.append(1) or contradict(*arguments))
    names = [f"{n:04}".translate(str.maketrans("0123456789", "abcdefghij")).title() for n in range(2000)]
    sources = [entry(f"a#{name}", text=NOTICE.format(name), authors=[name]) for name in names]
    assert reasons(*sources, by_text=True, read=work.extend) == {}
    assert len(work) < 10 * len(sources)


@pytest.fixture
def exports(workbench):
    meta = {"authors": ["Müller, Jo"], "year": 2020}
    documents = [("one", TITLE), ("two", f"{TITLE}."), ("three", "Arctic terns of another coast")]
    workbench.library.add("c", [Document(f"https://a.example/{n}", t, f"Terns: {n}", meta=meta) for n, t in documents])
    return Researcher(workbench)


@pytest.mark.parametrize(("by", "kept"), [(None, 2), ("title", 2), ("text", 2), ("url", 3), (["url", "doi"], 3)])
def test_titles_count_unless_only_addresses_and_dois_are_asked_for(exports, by, kept):
    assert len(exports.run(f"show(documents().dedupe(by={by!r}))").kept) == kept


def test_a_merge_names_its_twin_and_the_step_records_ranks_and_scores(exports):
    run = exports.run("""
        hits = Sources(sorted(search("terns"), key=lambda s: len(s.text)))
        show(hits.dedupe())
    """)
    [merged] = [source for source in run.sources if source["fate"] == "merged"]
    assert merged["reason"] == f"same title, first author and year as {merged['twin']}"
    found = run.run.findings
    [[ranking]] = [step.rankings for step in found.steps if step.operation == "dedupe"]
    before, after = list(unpack(ranking.before)), list(unpack(ranking.after))
    assert after == [before[0], before[2]]
    assert ranking.scores_before == ranking.scores_after == [found.sources[n].score for n in after]
    assert None not in ranking.scores_after


@pytest.mark.skipif(not ADVISORIES.is_dir(), reason="the advisories data set is not beside the checkout")
def test_no_two_real_advisories_are_merged(workbench):
    workbench.library.add_paths("advisories", [ADVISORIES / "pages.warc.gz"])
    assert Researcher(workbench).printed("print(len(documents().dedupe(by='text')))") == "1755"


@pytest.mark.skipif(not EXPORTS.is_dir(), reason="the documents data set is not beside the checkout")
def test_four_real_exports_of_ten_records_give_ten(workbench):
    names = ("eppi-reviewer.xlsx", "embase.csv", "zotero.ris", "excel-semicolon.csv")
    workbench.library.add_paths("exports", [EXPORTS / name for name in names])
    assert Researcher(workbench).printed("print(len(documents()), len(documents().dedupe()))") == "40 10"
