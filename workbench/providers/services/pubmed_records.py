"""Reads PubMed's records of articles and of book chapters."""

from xml.etree.ElementTree import Element

from workbench.library.readers.fields import day_and_year
from workbench.providers.service import Passing, Result
from workbench.providers.services import works
from workbench.providers.services.xml_replies import parse, words

_RETRACTED = "D016441"  # The publication type "Retracted Publication".


def by_id(data: bytes) -> dict[str, Element]:
    root = parse(data)
    if root.tag != "PubmedArticleSet":
        raise Passing(f"it failed to send the records ({words(root, './/ERROR')[:200] or 'it gave no reason'})")
    return {words(record, "*/PMID"): record for record in root}


def result(record: Element | None) -> Result:
    if record is None:
        raise LookupError("the search named a record that was not sent")
    work = record.find("MedlineCitation/Article" if record.tag == "PubmedArticle" else "BookDocument")
    if work is None:
        raise ValueError("the record describes no work")
    pmid = words(record, "*/PMID")
    issued, year = _dated(work.find(".//PubDate"))
    day = _dated(work.find("ArticleDate"))[0] or issued  # Online first, and often the only date with a day.
    # The record's references have ids too, further down.
    ids = {name.get("IdType"): words(name) for name in record.iterfind("*/ArticleIdList/ArticleId")}
    meta = works.facts(
        (
            words(author, "CollectiveName") or f"{words(author, 'ForeName')} {words(author, 'LastName')}"
            for author in work.iterfind("AuthorList/Author")
        ),
        day,
        year=year,
        doi=works.doi_of(ids.get("doi") or words(work, "ELocationID[@EIdType='doi']")),
        journal=words(work, "Journal/Title") or words(work, "Book/BookTitle"),
        pmid=pmid,
        open_url=ids.get("pmc") and f"https://pmc.ncbi.nlm.nih.gov/articles/{ids['pmc']}/",
        retracted=work.find(f".//PublicationType[@UI='{_RETRACTED}']") is not None
        or record.find(".//CommentsCorrections[@RefType='RetractionIn']") is not None,
    )
    parts = [(part.get("Label"), words(part)) for part in work.iterfind("Abstract/AbstractText")]
    abstract = "\n\n".join(f"{label}: {part}" if label else part for label, part in parts if part)
    title = words(work, "ArticleTitle") or words(work, "VernacularTitle") or words(work, "Book/BookTitle")
    return Result(f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/", title, abstract, day, meta)


def _dated(date: Element | None) -> tuple[str | None, int | None]:
    parts = [words(date, name) for name in ("Year", "Month", "Day")]
    return day_and_year(words(date, "MedlineDate") or ("-" if parts[1].isdecimal() else " ").join(filter(None, parts)))
