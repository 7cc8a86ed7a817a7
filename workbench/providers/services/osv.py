"""OSV's look-up of vulnerabilities in open source, by id or by package. It has no search by words."""

import asyncio
import contextlib
import json
import re
from collections.abc import Sequence
from typing import Any

from workbench.errors import ServiceError
from workbench.providers.service import Abilities, Account, Http, Page, Reply, Result, Search, Service
from workbench.providers.services import batches, refusals
from workbench.providers.services.hits import at, known, line, page_of

_ID = re.compile(r"(?:(?i:CVE|GHSA)|[A-Z][A-Za-z\d]*|openSUSE)-[\w.:-]+", re.ASCII)
_PACKAGE = re.compile(r"(?P<ecosystem>[^/@]+)/(?P<name>@?[^@\s]+)(?:@(?P<version>\S+))?")
# OSV knows an ecosystem only by its exact spelling.
_ECOSYSTEMS = {
    name.lower(): name
    for name in (
        "AlmaLinux", "Alpine", "Android", "Bioconductor", "Bitnami", "Chainguard", "CRAN", "crates.io", "Debian",
        "GHC", "GIT", "GitHub Actions", "Go", "Hackage", "Hex", "Julia", "Linux", "Mageia", "Maven", "npm", "NuGet",
        "openSUSE", "OSS-Fuzz", "Packagist", "Pub", "PyPI", "Red Hat", "Rocky Linux", "RubyGems", "SUSE", "SwiftURL",
        "Ubuntu", "Wolfi",
    )
}  # fmt: skip
_TAKES = (
    "it has no search by words; give an id (CVE-2021-44228, GHSA-jfh8-c2jp-5v3q), "
    "a package (PyPI/django, PyPI/django@4.2) or a purl (pkg:pypi/django@4.2)"
)
_ALIASES_FOLLOWED = 10
_FEWEST_TO_SIFT = 4


class _NoSuchRecord(ServiceError):
    def __init__(self, aliases: list[str]) -> None:
        super().__init__("it has no such record")
        self.aliases = aliases


class Osv(Service):
    name = "osv"
    title = "OSV"
    kind = "security"
    terms = "Free, with no limit on requests. Look-up by id or package only. Each database in it has its own licence."
    url = "https://api.osv.dev/v1"
    example = "GHSA-jfh8-c2jp-5v3q"

    def abilities(self, account: Account, *, people: bool = False) -> Abilities:
        # It sets no rate, so this one is ours. It also decides how long a page is.
        return Abilities(page_size=1000, deepest=None, per_second=25, at_once=16, batch=1000)

    async def page(self, search: Search, http: Http) -> Page:
        if name := _id_in(search.text):
            return await _by_id(name, http)
        if not (query := _package_in(search.text)):
            raise ServiceError(_TAKES, lasting=True)
        page = await _by_package(query, search.cursor, search, http)
        while page.next and not page.results and not page.notes:  # It sends just a token when its time runs out.
            page = await _by_package(query, page.next, search, http)
        return page

    def can_share(self, search: Search) -> bool:
        return bool(_package_in(search.text))

    async def pages(self, searches: Sequence[Search], http: Http) -> Sequence[Page | ServiceError]:
        clean = await _without_records(searches, http)
        rest = (self.page(search, http) for index, search in enumerate(searches) if index not in clean)
        answers = iter(await asyncio.gather(*map(batches.outcome, rest)))
        return [Page([], total=0) if index in clean else next(answers) for index in range(len(searches))]

    def problem(self, reply: Reply, account: Account) -> ServiceError | None:
        if reply.status == 404 and at(reply.json(), "code") == 5:
            aliases = self.message(reply).partition("aliases were:")[2].split()
            return _NoSuchRecord([alias for alias in aliases if _ID.fullmatch(alias)])
        if reply.status == 400:
            return ServiceError(f"{refusals.bad_query(self.message(reply))} as ECOSYSTEM/NAME@VERSION", lasting=True)
        return None


def _id_in(query: str) -> str:
    name = query.strip()
    prefix, _, rest = name.partition("-")
    if not _ID.fullmatch(name):
        return ""
    if prefix.upper() in ("CVE", "GHSA"):
        return f"{prefix.upper()}-{rest.lower()}"
    return name if re.search(r"\d", rest) else ""


def _package_in(query: str) -> dict[str, Any]:
    query = query.strip()
    if re.fullmatch(r"pkg:\S+/\S+", query):
        return {"package": {"purl": query}}
    if not (found := _PACKAGE.fullmatch(query)):
        return {}
    family, colon, release = found["ecosystem"].partition(":")
    # A single word that is not listed may be a new ecosystem, which OSV itself can judge.
    if family.lower() not in _ECOSYSTEMS and (not family.isalnum() or (colon and not release)):
        return {}
    ecosystem = _ECOSYSTEMS.get(family.lower(), family) + colon + release
    return known(package={"name": found["name"], "ecosystem": ecosystem}, version=found["version"])


async def _by_id(name: str, http: Http) -> Page:
    try:
        return Page([await http.request("GET", f"/vulns/{name}", lambda data: _result(json.loads(data)))], total=1)
    except _NoSuchRecord as unknown:
        aliases = unknown.aliases
    results = []
    for alias in aliases[:_ALIASES_FOLLOWED]:
        with contextlib.suppress(_NoSuchRecord):  # An alias need not have a record either.
            results.append(await http.request("GET", f"/vulns/{alias}", lambda data: _result(json.loads(data))))
    notes = [f"It has no record named {name}, and knows it as {', '.join(aliases)}."] if aliases else []
    if not aliases and not name.startswith(("CVE-", "GHSA-")):  # It may be a word such as COVID-19.
        notes = [f"It has no record named {name}, and no search by words."]
    return Page(results, total=len(results) if len(aliases) <= _ALIASES_FOLLOWED else None, notes=notes)


async def _by_package(query: dict[str, Any], token: str | None, search: Search, http: Http) -> Page:
    def read(data: bytes) -> Page:
        hits, following = _records(json.loads(data))
        newest_first = sorted(hits, key=lambda hit: (line(at(hit, "published")), line(at(hit, "id"))), reverse=True)
        total = None if search.cursor or following else len(hits)
        return page_of(newest_first, _result, search, total=total, next=following)

    return await http.request("POST", "/query", read, json=query | known(page_token=token))


async def _without_records(searches: Sequence[Search], http: Http) -> set[int]:
    """The batch call gives only ids, but most packages have none, and those need no request of their own."""
    queries = {index: _package_in(search.text) for index, search in enumerate(searches) if search.cursor is None}
    queries = {index: query for index, query in queries.items() if query}
    if len(queries) < _FEWEST_TO_SIFT:
        return set()

    def read(data: bytes) -> set[int]:
        answers = zip(queries, json.loads(data)["results"], strict=True)
        return {index for index, answer in answers if not any(_records(answer))}

    try:
        return await http.request("POST", "/querybatch", read, json={"queries": list(queries.values())})
    except ServiceError:  # One bad query fails it. Asked singly, each gets its own answer or reason.
        return set()


def _records(reply: Any) -> tuple[list[Any], str | None]:
    """No records is an empty object, so any other without them is a fault."""
    hits, token = reply.get("vulns", []), line(reply.get("next_page_token"))
    if not isinstance(hits, list) or (reply and not reply.keys() & {"vulns", "next_page_token"}):
        raise ValueError("the reply lists no records")
    return hits, token or None


def _result(record: Any) -> Result:
    from workbench.providers.services import osv_records  # It loads the file readers.

    return osv_records.result(record)
