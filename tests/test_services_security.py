"""NVD and OSV."""

import datetime

import pytest
import service_replies as replies

from workbench.errors import ServiceError
from workbench.evidence.checks import make_record
from workbench.evidence.claims import Claim, check_claim
from workbench.evidence.page import Page
from workbench.evidence.run import Source
from workbench.providers.service import OutOfOrder


@pytest.fixture
def server(monkeypatch):
    with replies.standing_in(monkeypatch) as stand_in:
        yield stand_in


def confirms(hit, claim, **row):
    source, page = Source(hit.url, hit.title, "hash"), Page(hit.text)
    return check_claim(make_record(row, 0, source, page), Claim.parse(claim), lambda _: (source, page)).verified


def names(page):
    return [hit.meta["advisory"] for hit in page.results]


def nvd_holding(days):
    """A database with a CVE for each of `days`, which keeps NVD's rules for ranges and paging."""
    records = [replies.nvd_record(number, day) for number, day in enumerate(days)]

    def reply(request):
        params, found = request.params, records
        if params.keys() & {"pubStartDate", "pubEndDate"}:
            start, end = params["pubStartDate"], params["pubEndDate"]
            span = datetime.datetime.fromisoformat(end) - datetime.datetime.fromisoformat(start)
            if not datetime.timedelta(0) < span <= datetime.timedelta(120):
                return 404, "", {"message": "Date range cannot exceed 120 days."}
            found = [record for record in records if start <= record["published"] <= end]
        offset = int(params.get("startIndex", 0))
        return replies.nvd_page(found[offset : offset + int(params["resultsPerPage"])], len(found))

    return reply


def every_other_day(first, count):
    return [str(datetime.date.fromisoformat(first) + datetime.timedelta(2 * number)) for number in range(count)]


def test_an_nvd_record_is_its_own_text(server):
    [hit] = server.will_say(replies.nvd(1)).page("nvd", " cve-2023-0001").results

    assert (server.last.target, server.last.headers["apiKey"]) == ("/cves/2.0?cveId=CVE-2023-0001", replies.KEY)
    assert (hit.url, hit.date) == ("https://nvd.nist.gov/vuln/detail/CVE-2023-0001", "2023-05-04")
    assert hit.text.split("\n\n") == [
        "# CVE-2023-0001",
        "Published: 2023-05-04\nUpdated: 2024-01-02\nStatus: Analyzed\nSeverity: Critical\nBase score: 9.8\n"
        "Fixed in or unaffected from: kiln 1.5, Kiln 1.5\nWeaknesses: CWE-400",
        "## Description",
        "Kiln overheats.",
        "## Scores",
        "| CVSS | Base score | Severity | Scored by | Vector |\n| 3.1 | 9.8 | Critical | nvd | CVSS:3.1/AV:N/AC:L |\n"
        "| 3.1 | 7.5 | High | vendor | CVSS:3.1/AV:N/AC:L |\n| 2.0 | 5.0 | Medium |  |  |",
        "## Affected products",
        "| Vendor | Product | Affected versions |\n| clay works | kiln | from 1.0 before 1.5 |\n"
        "| clay works | kiln | from 2.0 through 2.3 |\n| clay works | kiln:pro | 3.0 rc1 |",
        "## Versions as reported",
        "| Vendor | Product | Versions | Status |\n| Clay Works | Kiln | before 1.5 | affected |",
        "## References",
        "| URL | Kind |\n| https://clay.example/advisory | Patch, Vendor Advisory |",
    ]


@pytest.mark.parametrize(("name", "query", "severity"), [("nvd", "kiln", "Critical"), ("osv", "PyPI/kiln", "High")])
def test_a_record_confirms_its_fix_and_its_severity_and_no_affected_version_as_the_fix(server, name, query, severity):
    [hit] = server.will_say(replies.REPLIES[name](1)).page(name, query).results
    cve = {"cve": "CVE-2023-0001", "product": "kiln"}

    fixes = [
        fix
        for fix in ("0.1", "1.0", "1.5", "2.0", "2.3", "3.0", "9.8")
        if confirms(hit, "{cve} is fixed in {product} {fix}", **cve, fix=fix)
    ]
    assert fixes == ["1.5"]
    assert confirms(hit, "{cve} is rated {severity}", **cve, severity=severity)


@pytest.mark.parametrize(
    ("text", "phrases", "sent"),
    [
        ("C++ heap & stack", (), "keywordSearch=C%2B%2B%20heap%20%26%20stack&"),
        ("", ("heap overflow",), "keywordSearch=heap%20overflow&keywordExactMatch&"),
        ("kiln", ("heap overflow",), "keywordSearch=kiln%20heap%20overflow&"),
        ("cpe:2.3:a:clay_works:kiln", (), "virtualMatchString=cpe:2.3:a:clay_works:kiln&"),
    ],
)
def test_nvd_is_asked_by_words_by_a_lone_phrase_or_by_product(server, text, phrases, sent):
    server.will_say(replies.nvd()).page("nvd", text, phrases=phrases)
    assert server.last.target == f"/cves/2.0?{sent}resultsPerPage=10&startIndex=0"


@pytest.mark.parametrize(
    ("after", "before"),
    [
        (None, None),
        ("2022-03-02", "2022-06-30"),
        ("2021-01-01", "2023-01-02"),
        ("2022-06-01", None),
        (None, "2022-09-02"),
    ],
)
def test_nvds_windows_give_every_cve_of_a_range_once(server, after, before):
    days = every_other_day("2022-01-01", 210)
    pages = server.will_say(nvd_holding(days)).to_the_end("nvd", size=50, after=after, before=before)

    assert sorted(hit.date for page in pages for hit in page.results) == [
        day for day in days if (after or "") <= day < (before or "9")
    ]
    assert all(page.results for page in pages[:-1])
    assert max(request.params.get("pubStartDate", "") for request in server.requests) < "2024-06-02"  # Its today.


def test_a_query_with_few_cves_takes_one_request_for_any_range(server):
    page = server.will_say(nvd_holding(["2001-01-01", "2015-06-30", "2020-01-01"])).page("nvd", before="2020-01-01")
    assert (names(page), page.total, page.next, len(server.requests)) == (
        ["CVE-2023-0000", "CVE-2023-0001"],
        2,
        None,
        1,
    )


def test_cve_ids_share_one_request_among_other_searches(server):
    server.will_say(lambda request: replies.nvd(2, 1) if "cveIds" in request.params else replies.nvd(7))
    *pages, wordless = server.pages(
        "nvd", "CVE-2023-0001", "kiln", "CVE-2023-0404", "CVE-2023-0002", "cve-2023-0001", ""
    )

    assert list(map(names, pages)) == [["CVE-2023-0001"], ["CVE-2023-0007"], [], ["CVE-2023-0002"], ["CVE-2023-0001"]]
    assert wordless.lasting and len(server.requests) == 2


def test_an_id_that_nvd_refuses_fails_alone_and_a_wrong_key_is_sent_once(server):
    def reply(request):
        return (404, "", {"message": "Invalid cveId."}) if "CVE-0000" in request.target else replies.nvd(1, 2, 3)

    ids = ("CVE-0000-0000", "CVE-2023-0001", "CVE-2023-0002", "CVE-2023-0003")
    refused, *pages = server.will_say(reply).pages("nvd", *ids)
    assert refused.lasting and list(map(names, pages)) == [[name] for name in ids[1:]]

    server.will_say((404, "", {"message": "Invalid apiKey."})).requests.clear()
    assert all(isinstance(outcome, OutOfOrder) for outcome in server.pages("nvd", *ids, "kiln"))
    assert len(server.requests) == 1


def test_an_unreadable_record_is_not_taken_for_a_cve_that_does_not_exist(server):
    found, lost = server.will_say(replies.nvd(1, None)).pages("nvd", "CVE-2023-0001", "CVE-2023-0002")
    assert names(found) == ["CVE-2023-0001"] and isinstance(lost, ServiceError)


def test_an_osv_record_is_its_own_text(server):
    [hit] = server.will_say(replies.osv_record(1)).page("osv", "ghsa-TEST-test-0001").results

    assert server.last.target == "/vulns/GHSA-test-test-0001"
    assert (hit.url, hit.date) == ("https://osv.dev/vulnerability/GHSA-test-test-0001", "2023-05-04")
    assert hit.text.split("\n\n") == [
        "# GHSA-test-test-0001 (CVE-2023-0001): Kiln overheats",
        "Aliases: CVE-2023-0001, PYSEC-2023-1\nPublished: 2023-05-04\nUpdated: 2024-01-02\nSeverity: High\n"
        "CVSS V3: CVSS:3.1/AV:N/AC:L\nFixed in: kiln 1.5\nWeaknesses: CWE-400",
        "## Affected packages",
        "| Ecosystem | Package | Affected versions | Fixed in |\n| PyPI | kiln | before 1.5 | 1.5 |\n"
        "| PyPI | kiln | from 2.0 through 2.3 |  |\n| PyPI | kiln | from 3.0 |  |\n| npm | glaze | 0.1, 0.2 |  |",
        "## Details",
        " ### Impact\nThe door melts.\n ```\n # not a heading\n ```",
        "## References",
        "| URL | Kind |\n| https://clay.example/advisory | Advisory |",
    ]


@pytest.mark.parametrize(
    ("text", "package", "version"),
    [
        ("pypi/django", {"ecosystem": "PyPI", "name": "django"}, None),
        ("PyPI/django@4.2", {"ecosystem": "PyPI", "name": "django"}, "4.2"),
        ("npm/@scope/name@1.0.0", {"ecosystem": "npm", "name": "@scope/name"}, "1.0.0"),
        ("Go/example.org/x/net", {"ecosystem": "Go", "name": "example.org/x/net"}, None),
        ("Maven/org.example:core@2.1", {"ecosystem": "Maven", "name": "org.example:core"}, "2.1"),
        ("debian:12/curl@1:7.88-1", {"ecosystem": "Debian:12", "name": "curl"}, "1:7.88-1"),
        ("GitHub Actions/owner/action", {"ecosystem": "GitHub Actions", "name": "owner/action"}, None),
        ("pkg:pypi/django@4.2", {"purl": "pkg:pypi/django@4.2"}, None),
    ],
)
def test_osv_takes_a_package_in_any_of_its_forms(server, text, package, version):
    server.will_say({}).page("osv", text)
    assert (server.last.path, server.last.json) == (
        "/query",
        {"package": package} | ({"version": version} if version else {}),
    )


@pytest.mark.parametrize(
    "text", ["django", "sql injection in django", "Cross-site", "https://example.org/a", "bugs in a/b", "CVE-1/../x y"]
)
def test_anything_else_is_told_what_osv_takes(server, text):
    error = server.failure("osv", text)
    assert error.lasting and "PyPI/django@4.2" in str(error) and server.requests == []


def test_an_id_without_a_record_leads_to_its_aliases_or_to_nothing(server):
    unknown = (404, {"code": 5, "message": "Vulnerability not found"})
    aliased = (404, {"code": 5, "message": "Vulnerability not found, but the following aliases were: GO-1 GHSA-a-b-c"})
    page = server.will_say(aliased, unknown, replies.osv_record(1)).page("osv", "CVE-2023-0001")
    assert names(page) == ["GHSA-test-test-0001"]
    assert page.notes == ["It has no record named CVE-2023-0001, and knows it as GO-1, GHSA-a-b-c."]

    page = server.will_say(unknown).page("osv", "CVE-2023-0404")
    assert (page.results, page.total, page.notes) == ([], 0, [])
    assert server.page("osv", "COVID-19").notes == ["It has no record named COVID-19, and no search by words."]


def test_osv_is_paged_past_an_empty_page_and_gives_the_newest_first(server):
    first = {"vulns": [replies.osv_record(1, "2020-01-01"), replies.osv_record(2)], "next_page_token": "a"}
    pages = server.will_say(first, {"next_page_token": "b"}, replies.osv(3)).to_the_end("osv", "PyPI/kiln")

    assert [[name[-1] for name in names(page)] for page in pages] == [["2", "1"], ["3"]]
    assert [request.json.get("page_token") for request in server.requests] == [None, "a", "b"]


def osv_holding_only_kiln(request):
    if request.method == "GET":
        return replies.osv_record(9)
    packages = [query["package"] for query in request.json.get("queries", [request.json])]
    if any(package["ecosystem"] == "Nowhere" for package in packages):
        return 400, {"code": 3, "message": "Invalid ecosystem."}
    found = [replies.osv(1) if package["name"] == "kiln" else {} for package in packages]
    brief = [one and {"vulns": [{"id": one["vulns"][0]["id"], "modified": "2024-01-02T03:04:05Z"}]} for one in found]
    return {"results": brief} if request.path == "/querybatch" else found[0]


def test_packages_with_no_records_cost_one_request_between_them(server):
    clean = [f"PyPI/clean{number}@1.0" for number in range(300)]
    words, kiln, by_id, *pages = server.will_say(osv_holding_only_kiln).pages(
        "osv", "words", "PyPI/kiln", "GO-9", *clean
    )

    assert words.lasting and (names(kiln), names(by_id)) == (["GHSA-test-test-0001"], ["GHSA-test-test-0009"])
    assert [(page.results, page.total) for page in pages] == [([], 0)] * 300
    assert sorted(request.path for request in server.requests) == ["/query", "/querybatch", "/vulns/GO-9"]


def test_a_package_that_osv_refuses_fails_alone(server):
    refused, *pages = server.will_say(osv_holding_only_kiln).pages("osv", "Nowhere/a", "PyPI/kiln", "PyPI/b", "PyPI/c")
    assert refused.lasting and list(map(names, pages)) == [["GHSA-test-test-0001"], [], []]
