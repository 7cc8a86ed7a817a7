"""A loopback stand-in for any search service, and replies in the shapes that the real ones give.

The shapes follow the services' SDKs, documentation and published recordings. What they say is made up.
"""

import asyncio
import contextlib
import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pytest
from servers import Server

from workbench.errors import ServiceError
from workbench.providers import connection, pacing
from workbench.providers.catalogue import services
from workbench.providers.service import Account, Search

KEY = "test-key-1234"
TRIES = 3


@dataclass
class Request:
    method: str
    target: str
    headers: Any
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def params(self):
        """Those of the URL, or of a posted form."""
        return dict(parse_qsl(urlsplit(self.target).query or self.body.decode(), keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


class StandIn(Server):
    """Gives `replies` in turn, the last one from then on.

    A reply is a body, a tuple of a status, a body and perhaps headers, or a function from the request to one of those.
    """

    def __init__(self):
        super().__init__()
        self.replies = []

    def answer(self, handler):
        sent = handler.rfile.read(int(handler.headers["Content-Length"] or 0))
        self.requests.append(request := Request(handler.command, handler.path, handler.headers, sent))
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(request) if callable(reply) else reply
        status, body, *headers = reply if isinstance(reply, tuple) else (200, reply)
        body = body if isinstance(body, str) else json.dumps(body)
        handler.reply(status, body, Content_Type="application/json", **(headers[0] if headers else {}))

    @property
    def last(self):
        return self.requests[-1]

    def will_say(self, *replies):
        self.replies = list(replies)
        return self

    def call(self, name, work, *, key=KEY, contact=""):
        """Runs `work(service, http)` over the real connection."""
        service = services()[name]
        account = Account(self.url, "" if service.key == "none" else key, contact)

        async def run():
            http = connection.Connection(service, account, pacing.Pace(1000, 8))
            try:
                return await work(service, http)
            finally:
                await http.close()

        return asyncio.run(run())

    def page(self, name, text="swifts", *, key=KEY, contact="", **terms):
        search = Search(text, **terms)
        return self.call(name, lambda service, http: service.page(search, http), key=key, contact=contact)

    def pages(self, name, *texts):
        return self.call(name, lambda service, http: service.pages([Search(text) for text in texts], http))

    def to_the_end(self, name, text="swifts", **terms):
        pages = [self.page(name, text, **terms)]
        while pages[-1].next is not None:
            pages.append(self.page(name, text, **terms, cursor=json.loads(json.dumps(pages[-1].next))))
        return pages

    def failure(self, name, text="swifts", **terms):
        with pytest.raises(ServiceError) as caught:
            self.page(name, text, **terms)
        return caught.value


@contextlib.contextmanager
def standing_in(monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(connection, "TRIES", TRIES)
    with contextlib.closing(StandIn()) as server:
        yield server


# In what follows, a hit is given by its number, and None is a hit that has lost what identifies it.


def _web(number):
    return None if number is None else f"https://birds.example/{number}"


def _words(number):
    return f"Swifts & martins {number}", f"They sleep aloft, près du ciel ({number})."


def tavily(*numbers):
    hits = [
        {"url": _web(n), "title": _words(n)[0], "content": _words(n)[1], "score": 0.8, "raw_content": None,
         "published_date": "Thu, 04 May 2023 09:00:00 GMT"}
        for n in numbers
    ]  # fmt: skip
    return {"query": "swifts", "answer": None, "images": [], "results": hits, "response_time": 0.7, "request_id": "r"}


def perplexity(*numbers):
    hits = [
        {"url": _web(n), "title": _words(n)[0], "snippet": _words(n)[1], "date": "2023-05-04",
         "last_updated": "2024-01-02"}
        for n in numbers
    ]  # fmt: skip
    return {"id": "r", "results": hits, "server_time": None}


def exa(*numbers, people=False):
    job = {"title": "Ringer", "dates": {"from": "2020-01-01", "to": None}, "company": {"id": "c", "name": "Bird Trust"}}
    person = {"name": "Test Person", "location": "Oxford", "workHistory": [job]}
    entities = [{"id": "p", "type": "person", "version": 1, "properties": person}] * people
    hits = [
        {"id": _web(n), "url": _web(n), "title": _words(n)[0], "highlights": [_words(n)[1], "They drink in flight."],
         "publishedDate": "2023-05-04T00:00:00.000Z", "author": "The Editors", "entities": entities}
        for n in numbers
    ]  # fmt: skip
    return {"requestId": "r", "results": hits, "costDollars": {"total": 0.009, "search": {"neural": 0.009}}}


def brave(*numbers, more=False):
    hits = [
        {"type": "search_result", "url": _web(n), "title": f"Swifts &amp; martins {n}",
         "description": f"They <strong>sleep</strong> aloft, pr&#xe8;s du ciel ({n}).", "age": "May 4, 2023",
         "page_age": "2023-05-04T09:00:00"}
        for n in numbers
    ]  # fmt: skip
    reply = {"type": "search", "query": {"original": "swifts", "more_results_available": more}}
    return reply | ({"web": {"type": "search", "results": hits}} if hits else {})


def parallel(*numbers):
    hits = [
        {"url": _web(n), "title": _words(n)[0], "publish_date": "2023-05-04",
         "excerpts": [_words(n)[1], "They drink in flight."]}
        for n in numbers
    ]  # fmt: skip
    return {"search_id": "s", "session_id": "t", "results": hits, "warnings": None, "usage": None}


def parallel_people(*numbers):
    people = [{"name": f"Test Person {n}", "url": _web(n), "description": "Rings swifts."} for n in numbers]
    return {"entity_set_id": "e", "entities": people}


def openai(*numbers, cited=(), seen=(), queries=("swifts",)):
    hits = [{"type": "text_result", "url": _web(n), "title": _words(n)[0], "snippet": _words(n)[1]} for n in numbers]
    sources = [{"type": "url", "url": _web(n)} for n in seen]
    marks = [
        {"type": "url_citation", "url": f"{_web(n)}?utm_source=openai", "title": _words(n)[0], "start_index": 0,
         "end_index": 4}
        for n in cited
    ]  # fmt: skip
    action = {"type": "search", "queries": list(queries), "sources": sources}
    words = {"type": "output_text", "text": "See https://made-up.example/ too.", "annotations": marks}
    output = [
        {"type": "reasoning", "id": "rs", "summary": []},
        {"type": "web_search_call", "id": "ws", "status": "completed", "action": action, "results": hits},
        {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [words]},
    ]
    usage = {"input_tokens": 8000, "output_tokens": 200, "total_tokens": 8200}
    return {"id": "r", "object": "response", "status": "completed", "error": None, "output": output, "usage": usage}


def searxng(*numbers, failed=()):
    hits = [
        {"url": _web(n), "title": _words(n)[0], "content": _words(n)[1], "engines": ["mojeek", "brave"], "score": 2.0,
         "publishedDate": "2023-05-04T00:00:00"}
        for n in numbers
    ]  # fmt: skip
    return {"query": "swifts", "results": hits, "answers": [], "unresponsive_engines": list(failed)}


def wikipedia(*numbers, total=None, following=None):
    hits = [
        {"ns": 0, "title": None if n is None else f"Swift (bird)? {n}", "pageid": n,
         "timestamp": "2024-01-02T03:04:05Z",
         "snippet": 'The <span class="searchmatch">swifts</span> are &quot;aerial&quot;: wing &lt; 20 cm'}
        for n in numbers
    ]  # fmt: skip
    reply = {"batchcomplete": True, "query": {"searchinfo": {"totalhits": total or len(hits)}, "search": hits}}
    return reply | ({"continue": {"sroffset": following, "continue": "-||"}} if following else {})


def openalex_work(n):
    return {
        "id": None if n is None else f"https://openalex.org/W{n}",
        "doi": None if n is None else f"https://doi.org/10.5555/swift.{n}",
        "ids": {"pmid": f"https://pubmed.ncbi.nlm.nih.gov/{n}"},
        "title": "Sleep in <i>Apus apus</i>",
        "publication_date": "2023-05-04",
        "authorships": [{"author": {"display_name": "A. Author"}}, {"author": {}, "raw_author_name": "Swift Group"}],
        "primary_location": {"landing_page_url": None, "source": {"display_name": "Journal of Tests"}},
        "best_oa_location": {"pdf_url": "https://open.example/swift.pdf", "landing_page_url": "https://open.example/"},
        "is_retracted": True,
        "cited_by_count": 12,
        "abstract_inverted_index": {"Swifts": [0], "and": [2], "sleep": [1, 3], "aloft.": [4]},
    }


def openalex(*numbers, total=None, cursor=None):
    meta = {"count": total or len(numbers), "per_page": 10, "next_cursor": cursor}
    return {"meta": meta, "results": list(map(openalex_work, numbers)), "group_by": []}


def crossref_work(n):
    return {
        "DOI": None if n is None else f"10.5555/SWIFT.{n}",
        "title": ["Sleep in <i>Apus apus</i>"],
        "subtitle": ["a review"],
        "author": [{"given": "A.", "family": "Author", "sequence": "first"}, {"name": "Swift Group"}],
        "container-title": ["Journal of Tests &amp; Trials"],
        "issued": {"date-parts": [[2023, 5]]},
        "abstract": "<jats:title>Abstract</jats:title>\n<jats:sec><jats:title>Results</jats:title><jats:p>CO"
        "<jats:sub>2</jats:sub> &lt;em&gt;fell&lt;/em&gt; (p&lt;0.05).</jats:p></jats:sec>",
        "license": [{"URL": "https://creativecommons.org/licenses/by/4.0/", "delay-in-days": 0}],
        "link": [{"URL": "https://open.example/swift.pdf", "content-type": "application/pdf"}],
        "updated-by": [{"DOI": "10.5555/notice", "type": "retraction", "source": "publisher"}],
        "is-referenced-by-count": 12,
    }


def crossref(*numbers, total=None):
    found = {"facets": {}, "total-results": total or len(numbers), "items": list(map(crossref_work, numbers))}
    return {"status": "ok", "message-type": "work-list", "message": found}


def arxiv_feed(entries, total):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"
      xmlns:arxiv="http://arxiv.org/schemas/atom">
  <title>arXiv Query</title>
  <opensearch:totalResults>{total}</opensearch:totalResults>{entries}
</feed>"""


def arxiv(*numbers, total=None):
    entries = "".join(
        f"""
  <entry>
    <id>{"" if n is None else f"http://arxiv.org/abs/2305.{n:05}v2"}</id>
    <title>Flocks of
      swifts</title>
    <updated>2024-01-02T03:04:05Z</updated>
    <published>2023-05-04T17:59:00Z</published>
    <summary>  We show that $n &lt; 3$
swifts cannot flock.
</summary>
    <author><name>A. Author</name><arxiv:affiliation>Nowhere</arxiv:affiliation></author>
    <arxiv:doi>10.5555/SWIFT.{n}</arxiv:doi>
    <arxiv:journal_ref>J. Tests 1 (2023)</arxiv:journal_ref>
    <arxiv:primary_category term="q-bio.PE"/>
  </entry>"""
        for n in numbers
    )
    return arxiv_feed(entries, len(numbers) if total is None else total)


def pubmed_ids(*ids, total=None, **more):
    found = {"count": str(total or len(ids)), "retmax": str(len(ids)), "retstart": "0", "idlist": list(map(str, ids))}
    return {"header": {"type": "esearch", "version": "0.3"}, "esearchresult": found | more}


def pubmed_article(
    n, issued="<Year>2024</Year><Month>Jan</Month>", online="<Year>2023</Year><Month>05</Month><Day>04</Day>"
):
    return f"""<PubmedArticle><MedlineCitation Status="MEDLINE" Owner="NLM"><PMID Version="1">{n}</PMID>
  <Article PubModel="Print-Electronic">
    <Journal><JournalIssue CitedMedium="Internet"><PubDate>{issued}</PubDate></JournalIssue>
      <Title>Journal of Tests</Title></Journal>
    <ArticleTitle>Sleep in <i>Apus apus</i>.</ArticleTitle>
    <Abstract><AbstractText Label="AIM">To watch swifts.</AbstractText>
      <AbstractText Label="RESULTS">CO<sub>2</sub> fell (p&lt;0.05).</AbstractText></Abstract>
    <AuthorList><Author><LastName>Author</LastName><ForeName>A</ForeName></Author>
      <Author><CollectiveName>Swift Group</CollectiveName></Author></AuthorList>
    <PublicationTypeList><PublicationType UI="D016441">Retracted Publication</PublicationType></PublicationTypeList>
    {online and f'<ArticleDate DateType="Electronic">{online}</ArticleDate>'}
  </Article></MedlineCitation>
  <PubmedData><ArticleIdList><ArticleId IdType="doi">10.5555/SWIFT.{n}</ArticleId>
    <ArticleId IdType="pmc">PMC{n}</ArticleId></ArticleIdList>
    <ReferenceList><Reference><Citation>Another work</Citation>
      <ArticleIdList><ArticleId IdType="doi">10.5555/cited</ArticleId></ArticleIdList></Reference></ReferenceList>
  </PubmedData></PubmedArticle>"""


def pubmed_set(*records):
    return f"""<?xml version="1.0" ?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle, 1st January 2025//EN" "pubmed_250101.dtd">
<PubmedArticleSet>{"".join(records)}</PubmedArticleSet>"""


def pubmed(*numbers):
    """Answers both of its requests, with the records out of order."""
    ids = pubmed_ids(*(n or 999 for n in numbers))
    records = pubmed_set(*(pubmed_article(n) for n in reversed(numbers) if n))
    return lambda request: ids if request.path.endswith("esearch.fcgi") else records


def nvd_record(n, published="2023-05-04"):
    def scored(source, kind, score, severity):
        data = {"version": "3.1", "vectorString": "CVSS:3.1/AV:N/AC:L", "baseScore": score, "baseSeverity": severity}
        return {"source": source, "type": kind, "cvssData": data}

    kiln = {"vulnerable": True, "criteria": "cpe:2.3:a:clay_works:kiln:*:*:*:*:*:*:*:*"}
    matches = [
        kiln | {"versionStartIncluding": "1.0", "versionEndExcluding": "1.5"},
        kiln | {"versionStartIncluding": "2.0", "versionEndIncluding": "2.3"},
        {"vulnerable": True, "criteria": "cpe:2.3:a:clay_works:kiln\\:pro:3.0:rc1:*:*:*:*:*:*"},
        {"vulnerable": False, "criteria": "cpe:2.3:o:other:platform:-:*:*:*:*:*:*:*"},
    ]
    versions = [{"version": "0", "lessThan": "1.5", "status": "affected", "versionType": "semver"}]
    return {
        "id": None if n is None else f"CVE-2023-{n:04}",
        "published": f"{published}T15:15:24.327",
        "lastModified": "2024-01-02T03:04:05.000",
        "vulnStatus": "Analyzed",
        "descriptions": [{"lang": "es", "value": "El horno."}, {"lang": "en", "value": "Kiln overheats."}],
        "metrics": {
            "cvssMetricV2": [
                {"type": "Primary", "cvssData": {"version": "2.0", "baseScore": 5}, "baseSeverity": "MEDIUM"}
            ],
            "cvssMetricV31": [scored("vendor", "Secondary", 7.5, "HIGH"), scored("nvd", "Primary", 9.8, "CRITICAL")],
        },
        "weaknesses": [{"description": [{"lang": "en", "value": "CWE-400"}]}],
        "configurations": [{"nodes": [{"operator": "OR", "negate": False, "cpeMatch": matches}]}],
        "affected": [{"affectedData": [{"vendor": "Clay Works", "product": "Kiln", "versions": versions}]}],
        "references": [{"url": "https://clay.example/advisory", "tags": ["Patch", "Vendor Advisory"]}],
    }


def nvd_page(records, total=None):
    return {
        "resultsPerPage": len(records), "startIndex": 0, "totalResults": len(records) if total is None else total,
        "format": "NVD_CVE", "version": "2.0", "timestamp": "2024-06-01T12:00:00.000",
        "vulnerabilities": [{"cve": record} for record in records],
    }  # fmt: skip


def nvd(*numbers):
    return nvd_page(list(map(nvd_record, numbers)))


def osv_record(n, published="2023-05-04"):
    events = [
        {"introduced": "0"},
        {"fixed": "1.5"},
        {"introduced": "2.0"},
        {"last_affected": "2.3"},
        {"introduced": "3.0"},
    ]
    package = {"name": "kiln", "ecosystem": "PyPI"}
    return {
        "id": None if n is None else f"GHSA-test-test-{n:04}",
        "summary": "Kiln overheats",
        "details": "### Impact\r\nThe door melts.\r\n```\r\n# not a heading\r\n```",
        "aliases": ["CVE-2023-0001", "PYSEC-2023-1"],
        "published": f"{published}T15:15:24Z",
        "modified": "2024-01-02T03:04:05.123456Z",
        "database_specific": {"severity": "HIGH", "cwe_ids": ["CWE-400"]},
        "severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L"}],
        "affected": [
            {"package": package, "ranges": [{"type": "ECOSYSTEM", "events": events}], "versions": ["1.0", "1.1"]},
            {"package": {"name": "glaze", "ecosystem": "npm"}, "versions": ["0.1", "0.2"]},
        ],
        "references": [{"type": "ADVISORY", "url": "https://clay.example/advisory"}],
    }


def osv(*numbers):
    return {"vulns": list(map(osv_record, numbers))} if numbers else {}


REPLIES = {
    reply.__name__: reply
    for reply in (
        tavily, perplexity, exa, brave, parallel, openai, searxng,
        wikipedia, openalex, crossref, arxiv, pubmed, nvd, osv,
    )
}  # fmt: skip
