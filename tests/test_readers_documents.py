import csv
import gzip
import io
import json
import unicodedata
from email.message import EmailMessage
from pathlib import Path

import pytest
from reader_samples import docx, only, paragraph, pdf, read, run, text, xlsx, zipped
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from workbench.library.readers import Entry, read_file

SHARED = Path(__file__).parents[2] / "shared" / "data" / "documents"
PDF = pdf(text(50, 50, "Swifts sleep aloft."))


def test_a_word_file_keeps_its_structure_and_reads_as_if_changes_were_accepted():
    item = '<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr>'.format
    cell = "<w:tc><w:tcPr>{}</w:tcPr>{}</w:tc>".format
    body = [
        paragraph("Fixes", '<w:pStyle w:val="berschrift2"/>'),
        paragraph(
            run("Fixed in ")
            + f"<w:del><w:r><w:delText>1.9</w:delText></w:r></w:del><w:ins>{run('1.10')}</w:ins>"
            + '<w:r><w:footnoteReference w:id="2"/></w:r>'
            + f"<w:hyperlink>{run(', see the notes')}</w:hyperlink>{run('hidden', '<w:vanish/>')}"
        ),
        paragraph(run("10") + run("6", '<w:vertAlign w:val="superscript"/>')),
        paragraph("first", item(0)) + paragraph("inner", item(1)) + paragraph("second", item(0)),
        "<w:tbl><w:tr>" + cell('<w:vMerge w:val="restart"/>', paragraph("K-1")) + cell("", paragraph("1.10")),
        "</w:tr><w:tr>" + cell("<w:vMerge/>", "<w:p/>") + cell("", paragraph("2.1")) + "</w:tr></w:tbl>",
    ]
    data = docx(
        "".join(body),
        styles='<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>',
        numbering='<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/>'
        '<w:lvlText w:val="%1."/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
        footnotes=f'<w:footnote w:id="2">{paragraph("Since May.")}</w:footnote>',
        core="<title>Widget notes</title><creator>A. Swift</creator><created>2023-05-04T10:00:00Z</created>",
    )
    reading = only(data, "wrong.pdf")
    assert (reading.title, reading.date, reading.meta) == ("Widget notes", "2023-05-04", {"authors": ["A. Swift"]})
    assert reading.text.split("\n\n") == [
        "## Fixes",
        "Fixed in 1.10[^2], see the notes",
        "10^6",
        "1. first\n  - inner\n2. second",
        "| K-1 | 1.10 |\n| K-1 | 2.1 |",
        "[^2]: Since May.",
    ]


def message(subject, body):
    mail = EmailMessage()
    mail["Subject"], mail["From"], mail["Date"] = subject, "Zoë <z@a.example>", "Thu, 4 May 2023 10:00:00 +0200"
    mail.set_content(body, charset="latin-1", cte="base64")
    return mail


def test_a_mail_holds_what_it_forwards_and_its_attachments_are_sources():
    mail = message("Café count", "See the HTML.")
    mail.add_alternative("<h2>Count</h2><p>Twelve owls</p>", subtype="html")
    mail.add_attachment(message("Earlier", "Près du pont."))
    mail.add_attachment(PDF, maintype="application", subtype="octet-stream", filename="résumé.pdf")
    mail.add_attachment(PDF[:99], maintype="application", subtype="pdf", filename="cut.pdf")
    mail.add_attachment(b"GIF89a", maintype="image", subtype="gif", filename="logo.gif")
    readings, problems = read(bytes(mail))
    assert (list(readings), list(problems)) == (["", "résumé.pdf"], ["cut.pdf"])
    assert (readings[""].title, readings[""].date, readings[""].meta) == (
        "Café count",
        "2023-05-04",
        {"authors": ["Zoë"]},
    )
    assert "## Count\n\nTwelve owls\n\n## Earlier" in readings[""].text
    assert readings[""].text.endswith("Près du pont.")
    assert readings["résumé.pdf"].original == PDF


def test_a_mailbox_gives_each_message():
    box = b"".join(b"From z@a.example Thu May  4 10:00:00 2023\n" + bytes(message(name, "Hi")) + b"\n" for name in "AB")
    assert [reading.title for reading in read(box)[0].values()] == ["A", "B"]


def test_a_zip_gives_its_members_by_path_and_a_bad_one_costs_only_itself():
    members = {
        "sub/a.ris": "TY  - JOUR\nTI  - Owls\nID  - 12\nER  -\nTY  - JOUR\nER  -\n",
        "sub/inner.zip": zipped({"a.pdf": PDF, "b.xlsx": xlsx(Counts=[["owls", 12]])}),
        "note.txt.gz": gzip.compress(b"Twelve owls"),
        "cut.pdf": PDF[:99],
        "__MACOSX/sub/._a.ris": b"\0\5\26\7",
        "sub/.DS_Store": b"\0\0\0\1",
    }
    readings, problems = read(zipped(members))
    assert list(readings) == ["sub/a.ris#12", "sub/inner.zip#a.pdf", "sub/inner.zip#b.xlsx#Counts", "note.txt.gz"]
    assert list(problems) == ["sub/a.ris, line 5", "cut.pdf"]


def test_a_web_archive_in_a_zip_keeps_its_urls_and_its_pdfs(tmp_path):
    archive = io.BytesIO()
    writer = WARCWriter(archive)
    for name, kind, body in [
        ("a", "application/pdf", PDF),
        ("b", "image/png", b"\x89PNG"),
        ("c", "text/plain", b"Owls"),
    ]:
        headers = StatusAndHeaders("200 OK", [("Content-Type", kind)], protocol="HTTP/1.1")
        url = f"https://a.example/{name}"
        writer.write_record(
            writer.create_warc_record(url, "response", io.BytesIO(body), len(body), http_headers=headers)
        )
    (tmp_path / "crawl.zip").write_bytes(zipped({"crawl.warc.gz": archive.getvalue()}))
    assert [(entry.url, entry.reading.text, entry.reading.original) for entry in read_file(tmp_path / "crawl.zip")] == [
        ("https://a.example/a", "Swifts sleep aloft.\f", PDF),
        ("https://a.example/c", "Owls", None),
    ]


@pytest.mark.parametrize(
    ("written", "encoding"),
    [
        ("It’s fine.", "cp1252"),
        ("À bientôt, élève très âgé", "cp1252"),
        ("Müller wohnt in Köln und isst Käse.", "mac_roman"),
        ("Právě dnes jsem se dozvěděl, že večer přiletí rorýsi.", "cp1250"),
        ("Bugün hava çok güzel, yağmur yağmıyor.", "cp1254"),
        ("Стрижи спят прямо в полёте.", "koi8-r"),
        ("Стрижи спят прямо в полёте.", "utf-16-le"),
        ("これは日本語の文章です。", "euc_jp"),
        ("これは日本語の文章です。", "iso2022_jp"),
    ],
)
def test_a_short_text_is_read_in_the_encoding_that_it_does_not_name(written, encoding):
    assert only(written.encode(encoding)).text == written


def expectations():
    if not SHARED.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason="../shared/data/documents is not there"))]
    with (SHARED / "expected.csv").open(encoding="utf-8") as file:
        return [pytest.param(row, id=row["file"]) for row in csv.DictReader(file)]


def evened(written):
    return " ".join(unicodedata.normalize("NFKC", written).casefold().split())


@pytest.mark.parametrize("expected", expectations())
def test_real_files_are_read_or_skipped_as_expected(expected):
    outcomes = list(read_file(SHARED / "files" / expected["file"], ocr=False))
    if expected["outcome"] == "read":
        assert all(isinstance(outcome, Entry) and json.dumps(outcome.reading.meta) for outcome in outcomes)
        assert any(evened(expected["phrase"]) in evened(outcome.reading.text) for outcome in outcomes)
    else:
        [problem] = outcomes
        assert expected["file"].removesuffix(".pdf").split("-")[0] in problem.reason
