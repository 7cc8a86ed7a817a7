"""Scores the text that is read from saved web pages, with trafilatura as the peer.

Usage: extraction.py ARTICLES ADVISORIES
ARTICLES holds pages/ and labels.json. ADVISORIES holds pages.warc.gz and truth.csv.
"""

import csv
import gzip
import json
import re
import sys
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

import lxml.html
import trafilatura
from warcio import ArchiveIterator

from workbench.evidence.twins import host_of
from workbench.library.readers import Unreadable, read_document

CVE = re.compile(r"CVE-\d{4}-\d+")
Runs = Counter[tuple[str, ...]]


def ours(data: bytes) -> str:
    try:
        return read_document(data, declared_html=True).text
    except Unreadable:
        return ""


READERS: dict[str, Callable[[bytes], str]] = {
    "workbench": ours,
    "trafilatura": lambda data: trafilatura.extract(data.decode(), include_comments=False) or "",
    "trafilatura, Markdown": lambda data: (
        trafilatura.extract(data.decode(), include_comments=False, output_format="markdown") or ""
    ),
}


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def runs(text: str) -> Runs:
    found = words(text)
    return Counter(tuple(found[i : i + 4]) for i in range(max(len(found) - 3, bool(found))))


def score(pairs: list[tuple[Runs, Runs]]) -> str:
    precision = fmean((wanted & got).total() / got.total() for wanted, got in pairs if got)
    recall = fmean((wanted & got).total() / wanted.total() for wanted, got in pairs if wanted)
    return f"F1 {2 * precision * recall / (precision + recall):.4f}, precision {precision:.4f}, recall {recall:.4f}"


def letters(text: str) -> str:
    return "".join(words(text))


def parsed(data: bytes) -> lxml.html.HtmlElement:
    return lxml.html.document_fromstring(data, parser=lxml.html.HTMLParser(encoding="utf-8"))


def structure(element: lxml.html.HtmlElement) -> Iterator[tuple[str, str]]:
    """Each heading and table row: the mark that its line starts with, and its letters."""
    for inner in element.iter("h1", "h2", "h3", "h4", "h5", "h6", "tr"):
        if text := letters(inner.text_content()):
            yield "|" if inner.tag == "tr" else "#" * int(inner.tag[1]), text


def structure_kept(wanted: list[set[tuple[str, str]]], texts: list[str]) -> str:
    kept, total = Counter[str](), Counter[str]()
    for lines, text in zip(wanted, texts, strict=True):
        found = {(mark, letters(rest)) for mark, rest in re.findall(r"(?m)^[- ]*(#+|\|) (.*)", text)}
        total.update(mark[0] for mark, _ in lines)
        kept.update(mark[0] for mark, _ in lines & found)
    return f"{kept['#']:,} of {total['#']:,} headings at their level, {kept['|']:,} of {total['|']:,} table rows"


def labelled_structure(data: bytes, label: str) -> set[tuple[str, str]]:
    """A heading is of the main text if it is a line of the label. A row's cells may be on several."""
    lines, whole = set(map(letters, label.splitlines())), letters(label)
    return {(mark, text) for mark, text in structure(parsed(data)) if text in (whole if mark == "|" else lines)}


def articles(folder: Path) -> None:
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
    pages = [gzip.decompress((folder / "pages" / name).read_bytes()) for name in labels]
    halves = [zlib.crc32(host_of(label["url"]).removeprefix("www.").encode()) % 2 for label in labels.values()]
    wanted = [labelled_structure(data, label["text"]) for data, label in zip(pages, labels.values(), strict=True)]
    print(f"{len(pages)} articles")
    for name, read in READERS.items():
        read(pages[0])
        started = time.process_time()
        texts = [read(data) for data in pages]
        speed = len(pages) / (time.process_time() - started)
        pairs = [(runs(label["text"]), runs(text)) for label, text in zip(labels.values(), texts, strict=True)]
        print(f"  {name}: {score(pairs)}; {speed:.0f} pages a second")
        for half, title in enumerate(("first", "second")):
            chosen = [pair for pair, its in zip(pairs, halves, strict=True) if its == half]
            print(f"    {title} half of the hosts, {len(chosen)} pages: {score(chosen)}")
        print(f"    {structure_kept(wanted, texts)}")


def has_version(text: str, version: str) -> bool:
    return bool(re.search(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)", text))


def advisories(folder: Path) -> None:
    with (folder / "pages.warc.gz").open("rb") as file:
        pages = {
            record.rec_headers.get_header("WARC-Target-URI"): record.content_stream().read()
            for record in ArchiveIterator(file)
            if record.rec_type == "response"
        }
    mains = {url: parsed(data).find(".//main") for url, data in pages.items()}
    contents = {url: " ".join(main.itertext()) for url, main in mains.items()}
    cves = {(url, cve) for url, content in contents.items() for cve in CVE.findall(content)}
    with (folder / "truth.csv").open(encoding="utf-8") as file:
        fixes = {
            (url, fix)
            for row in csv.DictReader(file)
            for url in row["urls"].split("|")
            for fix in row["fix_versions"].split("|")
            if has_version(contents[url], fix)
        }
    wanted = [set(structure(main)) for main in mains.values()]
    print(f"{len(pages):,} advisory pages")
    for name, read in READERS.items():
        texts = {url: read(data) for url, data in pages.items()}
        lost_cves = cves - {(url, cve) for url, text in texts.items() for cve in CVE.findall(text)}
        lost_fixes = sum(not has_version(texts[url], fix) for url, fix in fixes)
        print(f"  {name}: lost {len(lost_cves):,} of {len(cves):,} CVE ids, {lost_fixes:,} of {len(fixes):,} fixes")
        print(f"    {structure_kept(wanted, list(texts.values()))}")


if __name__ == "__main__":
    articles(Path(sys.argv[1]))
    advisories(Path(sys.argv[2]))
