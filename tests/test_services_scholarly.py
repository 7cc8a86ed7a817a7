"""OpenAlex, Crossref, arXiv and PubMed."""

import pytest
import service_replies as replies

from workbench.providers.service import Passing, Result


@pytest.fixture
def server(monkeypatch):
    with replies.standing_in(monkeypatch) as stand_in:
        yield stand_in


QUESTION = 'Do "swifts" NOT sleep (at 3.5 km)? ti:COVID-19[au] -owl* OR'
YEAR = {"after": "2023-01-01", "before": "2024-01-01"}
FACTS = {"year": 2023, "doi": "10.5555/swift.1", "open_url": "https://open.example/swift.pdf", "retracted": True}


@pytest.mark.parametrize(
    ("name", "parameter", "sent"),
    [
        ("openalex", "search", "Do swifts not sleep at 3.5 km ti COVID-19 au owl or"),
        ("pubmed", "term", "Do swifts sleep at 3.5 km ti COVID-19 au owl"),
        (
            "arxiv",
            "search_query",
            'all:swifts AND all:sleep AND all:"3.5" AND all:km AND all:ti AND all:"covid-19" AND all:au AND all:owl',
        ),
    ],
)
def test_plain_text_holds_no_operator_and_raw_text_is_unchanged(server, name, parameter, sent):
    server.will_say(replies.REPLIES[name]()).page(name, QUESTION)
    server.page(name, "(swift OR martin) AND ti:sleep", raw=True)
    assert [request.params[parameter] for request in server.requests] == [sent, "(swift OR martin) AND ti:sleep"]
    assert server.failure(name, '"()" ?').lasting


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        (
            "openalex",
            {
                "search.exact": '(a OR b) AND "sleep aloft"',
                "filter": "from_publication_date:2023-01-01,to_publication_date:2023-12-31",
            },
        ),
        ("crossref", {"query": "a OR b sleep aloft", "filter": "from-pub-date:2023-01-01,until-pub-date:2023-12-31"}),
        ("arxiv", {"search_query": '(a OR b) AND all:"sleep aloft" AND submittedDate:[202301010000 TO 202312312359]'}),
        (
            "pubmed",
            {
                "term": '(a OR b) AND "sleep aloft"',
                "datetype": "pdat",
                "mindate": "2023/01/01",
                "maxdate": "2023/12/31",
            },
        ),
    ],
)
def test_phrases_and_dates_bind_the_whole_of_a_raw_query(server, name, sent):
    server.will_say(replies.REPLIES[name]()).page(name, "a OR b", raw=True, phrases=("sleep aloft",), **YEAR)
    assert server.last.params.items() >= sent.items()


def test_openalex_gives_the_abstract_in_order_and_the_facts_of_a_work(server):
    [work] = server.will_say(replies.openalex(1)).page("openalex").results
    facts = FACTS | {
        "authors": ["A. Author", "Swift Group"],
        "journal": "Journal of Tests",
        "pmid": "1",
        "citations": 12,
    }
    assert work == Result(
        "https://doi.org/10.5555/swift.1", "Sleep in Apus apus", "Swifts sleep and sleep aloft.", "2023-05-04", facts
    )
    assert server.last.headers["Authorization"] == f"Bearer {replies.KEY}"


def test_a_work_without_a_doi_is_at_its_landing_page_and_a_preprint_at_arxiv(server):
    bare = dict.fromkeys(replies.openalex_work(1)) | {"id": "https://openalex.org/W1"}
    hits = [
        bare,
        bare | {"primary_location": {"landing_page_url": "https://thesis.example/1", "source": None}},
        bare | {"doi": "https://doi.org/10.48550/arXiv.2305.00001"},
        bare | {"doi": "https://doi.org/10.5555/(SICI)1<2::a>3;2-#"},
    ]
    page = server.will_say({"meta": {"count": 4}, "results": hits}).page("openalex")
    assert [hit.url for hit in page.results] == [
        "https://openalex.org/W1",
        "https://thesis.example/1",
        "https://arxiv.org/abs/2305.00001",
        "https://doi.org/10.5555/(sici)1%3C2::a%3E3;2-%23",
    ]


@pytest.mark.parametrize(("key", "parameter", "sent"), [("a-key", "cursor", ["*", "abc"]), ("", "page", ["1", "2"])])
def test_openalex_is_paged_by_cursor_with_a_key_and_by_number_without(server, key, parameter, sent):
    server.will_say(replies.openalex(1, 2, total=3, cursor="abc"), replies.openalex(3, total=3, cursor="end"))
    assert [page.total for page in server.to_the_end("openalex", size=2, key=key)] == [3, 3]
    assert [request.params[parameter] for request in server.requests] == sent


@pytest.mark.parametrize("name", ["openalex", "crossref"])
def test_a_doi_is_looked_up_and_is_the_same_source_from_either_index(server, name):
    [work] = server.will_say(replies.REPLIES[name](1)).page(name, "https://doi.org/10.5555/Swift.1").results
    assert server.last.params["filter"] == "doi:10.5555/swift.1" and not server.last.params.keys() & {"search", "query"}
    assert work.url == "https://doi.org/10.5555/swift.1"


def test_crossref_gives_plain_text_and_the_facts_of_a_work(server):
    [work] = server.will_say(replies.crossref(1)).page("crossref", contact="user@example.org").results
    assert (work.title, work.snippet) == ("Sleep in Apus apus: a review", "Results\n\nCO2 fell (p<0.05).")
    assert work.date == "2023-05-01" and server.last.params["mailto"] == "user@example.org"
    more = {"authors": ["A. Author", "Swift Group"], "journal": "Journal of Tests & Trials", "citations": 12}
    assert work.meta == FACTS | more


def test_crossref_claims_no_open_copy_retraction_or_date_that_it_does_not_know(server):
    reply = replies.crossref(1)
    closed = {"license": [{"URL": "https://publisher.example/terms"}], "updated-by": [{"type": "correction"}]}
    reply["message"]["items"][0] |= closed | {"issued": {"date-parts": [[None]]}}
    [work] = server.will_say(reply).page("crossref").results
    assert work.date is None and not work.meta.keys() & {"open_url", "retracted", "year"}


@pytest.mark.parametrize(
    ("name", "offset", "size"), [("crossref", "offset", "rows"), ("arxiv", "start", "max_results")]
)
def test_offsets_run_to_the_total_and_never_past_the_deepest_hit(server, name, offset, size):
    reply = replies.REPLIES[name]
    pages = server.will_say(reply(1, None, total=3), reply(3, total=3)).to_the_end(name, size=2)
    assert ([page.total for page in pages], server.last.params[offset]) == ([3, 3], "2")

    assert server.will_say(reply(1, total=36_935)).page(name, size=3, cursor=9_999).next is None
    assert server.last.params[size] == "1"


def test_arxiv_gives_a_preprint_without_its_version(server):
    [work] = server.will_say(replies.arxiv(1)).page("arxiv").results
    facts = {
        "authors": ["A. Author"],
        "year": 2023,
        "doi": "10.5555/swift.1",
        "journal": "J. Tests 1 (2023)",
        "arxiv": "2305.00001",
        "open_url": "https://arxiv.org/pdf/2305.00001",
    }
    abstract = "We show that $n < 3$ swifts cannot flock."
    assert work == Result("https://arxiv.org/abs/2305.00001", "Flocks of swifts", abstract, "2023-05-04", facts)


def test_a_later_arxiv_page_that_is_empty_by_mistake_is_asked_for_again(server):
    assert server.will_say(replies.arxiv(), replies.arxiv(3, total=3)).page("arxiv", cursor=2).results


def test_arxiv_ids_share_one_request_and_each_gets_its_own_paper(server):
    server.will_say(lambda request: replies.arxiv(2, 1) if "id_list" in request.params else replies.arxiv(7))
    pages = server.pages("arxiv", "arXiv:2305.00001v1", "swifts", "hep-th/9901001", "https://arxiv.org/abs/2305.00002")

    found = [[hit.meta["arxiv"] for hit in page.results] for page in pages]
    assert found == [["2305.00001"], ["2305.00007"], [], ["2305.00002"]]
    assert {request.params.get("id_list") for request in server.requests} == {
        None,
        "2305.00001,2305.00002,hep-th/9901001",
    }


def test_pubmed_gives_records_in_the_order_of_its_search_with_their_own_doi(server):
    first, second = server.will_say(replies.pubmed(1, 2)).page("pubmed", contact="user@example.org").results

    facts = FACTS | {"authors": ["A Author", "Swift Group"], "journal": "Journal of Tests", "pmid": "1", "year": 2024}
    assert first == Result(
        "https://pubmed.ncbi.nlm.nih.gov/1/",
        "Sleep in Apus apus.",
        "AIM: To watch swifts.\n\nRESULTS: CO2 fell (p<0.05).",
        "2023-05-04",
        facts | {"open_url": "https://pmc.ncbi.nlm.nih.gov/articles/PMC1/"},
    )
    assert second.meta["pmid"] == "2"
    for request in server.requests:
        assert (request.params["api_key"], request.params["email"]) == (replies.KEY, "user@example.org")


def test_pubmeds_loose_dates_and_book_chapters_are_read(server):
    book = """<PubmedBookArticle><BookDocument><PMID>3</PMID><Book><BookTitle>Birds</BookTitle>
        <PubDate><Year>2010</Year></PubDate></Book><ArticleTitle>Swifts</ArticleTitle></BookDocument></PubmedBookArticle>"""
    records = replies.pubmed_set(
        replies.pubmed_article(1, "<MedlineDate>1998 Dec-1999 Jan</MedlineDate>", online=""),
        replies.pubmed_article(2, "<Year>2001</Year><Month>Mar</Month><Day>7</Day>", online=""),
        book,
    )
    page = server.will_say(replies.pubmed_ids(1, 2, 3), records).page("pubmed")
    assert [hit.date for hit in page.results] == ["1998-12-01", "2001-03-07", "2010-01-01"]
    assert (page.results[2].title, page.results[2].meta["journal"]) == ("Swifts", "Birds")


def test_pubmed_is_paged_and_says_which_terms_it_left_out(server):
    ids = replies.pubmed_ids(1, total=2, errorlist={"phrasesnotfound": ["swiftz"], "fieldsnotfound": []})
    records = replies.pubmed_set(replies.pubmed_article(1), replies.pubmed_article(2))
    pages = server.will_say(ids, records, replies.pubmed_ids(2, total=2), records).to_the_end("pubmed", size=1)

    assert [page.notes for page in pages] == [["It knows no such terms, and left them out: swiftz."], []]
    assert [request.params["retstart"] for request in server.requests[::2]] == ["0", "1"]


def test_pubmed_failing_to_send_the_records_is_a_failure(server):
    error = server.will_say(replies.pubmed_ids(1), "<eFetchResult><ERROR>Down</ERROR></eFetchResult>").failure("pubmed")
    assert isinstance(error, Passing) and "Down" in str(error)
