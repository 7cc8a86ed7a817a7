import gzip
import random
import subprocess
import sys
import time
import zipfile

import pytest
from reader_samples import docx, lines, paragraph, pdf, read, xlsx, zipped

from workbench.library.readers import Unreadable, read_document, read_file

FILLER = "a" * 2**20
LAUGHS = '<!DOCTYPE a [<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)) + "]>"


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)}) if depth else b"Owls"


def locked_zip():
    data = bytearray(zipped({"a.txt": "Owls"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


BAD = {
    "empty": (lambda: b"", "no text"),
    "blank": (lambda: b" \r\n\t", "no text"),
    "noise": (lambda: random.Random(1).randbytes(5000), "not text"),
    "picture": (lambda: b"\x89PNG\r\n", "picture"),
    "long text": (lambda: FILLER * 21, "larger than 20 MB"),
    "old Office": (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "old Office format"),
    "locked Office": (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    "slides": (lambda: zipped({"ppt/presentation.xml": "<a/>"}), "PowerPoint"),
    "locked zip": (locked_zip, "password"),
    "cut zip": (lambda: docx(paragraph("Owls"))[:-40], "cut off"),
    "cut gzip": (lambda: gzip.compress(random.Random(1).randbytes(900).hex().encode())[:-40], "cut off"),
    "zip bomb": (lambda: zipped({"a.txt": FILLER * 40}), "bomb"),
    "zip bomb of many": (lambda: zipped({f"{n}.txt": FILLER for n in range(60)}), "bomb"),
    "zip in zip in zip": (lambda: nested(9), "levels deep"),
    "bzip2 member": (lambda: zipped({"a.txt": "Owls"}, zipfile.ZIP_BZIP2), "other than deflate"),
    "gzip bomb": (lambda: gzip.compress(FILLER.encode()) * 2000, "bomb"),
    "bomb of lines": (lambda: gzip.compress(b'{"text": "a"}\n' * 80_000) * 1000, "bomb"),
    "Word bomb": (lambda: docx(paragraph(FILLER * 40)), "bomb"),
    "sheet bomb": (lambda: xlsx(A=[[FILLER * 40]]), "bomb"),
    "PDF bomb": (lambda: pdf(" " * 2**27), "bomb"),
    "shared text bomb": (
        lambda: xlsx(
            f"<si><t>{FILLER}</t></si>",
            A="".join(f'<row><c r="A{n + 1}" t="s"><v>0</v></c></row>' for n in range(9000)),
        ),
        "larger than",
    ),
    "far cell": (
        lambda: xlsx(A='<row><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'),
        "stray cell",
    ),
    "entities in Word": (lambda: docx(paragraph("&e9;"), prolog=LAUGHS), "entities"),
    "entities in EndNote": (lambda: LAUGHS + "<xml><records><record><titles><title>&e9;", "entities"),
    "deep JSON": (lambda: "[" * 200_000, "nested too deeply"),
    "deep Word": (lambda: docx("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "damaged"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_is_refused_quickly_with_its_cause(kind):
    build, cause = BAD[kind]
    data = build()
    started = time.process_time()
    readings, problems = read(data)
    assert time.process_time() - started < 5
    assert not readings
    [reason] = problems.values()
    assert cause in reason


def test_an_external_entity_reads_no_file(tmp_path):
    (tmp_path / "other.txt").write_text("Another file")
    prolog = f'<!DOCTYPE a [<!ENTITY other SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    with pytest.raises(Unreadable, match="entities"):
        read_document(docx(paragraph("&other;"), prolog=prolog))


@pytest.mark.parametrize(
    ("start", "cause"), [(b"%PDF-1.7\n", "256 MB"), (b"Owls\n" * 9000, "100 MB"), (b"", "not text")], ids=range(3)
)
def test_an_enormous_file_is_refused_without_being_read(tmp_path, start, cause):
    with (tmp_path / "large").open("wb") as file:
        file.write(start)
        file.truncate(2**33)
    [problem] = read_file(tmp_path / "large")
    assert cause in problem.reason


def test_a_far_cell_costs_only_its_sheet_and_an_empty_one_nothing():
    first = '<row><c r="A1"><v>1</v></c></row>'
    far, styled = (f'{first}<row><c r="XFD1048576"{rest}</row>' for rest in ("><v>1</v></c>", ' s="1"/>'))
    readings, problems = read(xlsx(Far=far, Styled=styled))
    assert (list(readings), list(problems)) == (["Styled"], ["Far"])


@pytest.mark.parametrize(
    "data",
    [
        pdf(lines(50, 50, "Owls hunt", "by ear.")),
        zipped({"a.docx": docx(paragraph("Owls")), "b.xlsx": xlsx(A=[["Owls", 1]])}, zipfile.ZIP_STORED),
        b'@misc{a, title = {Caf\\\'e}, year = 2020}\n@misc{b, title = "Owls" # jan}',
        b'Title,Authors\n"Owls, barn",Swift\nSwifts,Owl\n',
    ],
    ids=["pdf", "zip", "bibtex", "csv"],
)
def test_damage_anywhere_gives_sources_or_reasons_and_never_an_error(data):
    chance = random.Random(1)
    for _ in range(60):
        damaged = bytearray(data)
        start = chance.randrange(len(data))
        damaged[start : start + chance.randrange(9)] = chance.randbytes(chance.randrange(9))
        readings, problems = read(bytes(damaged))
        assert readings or problems


def test_a_missing_file_is_a_problem_too(tmp_path):
    [problem] = read_file(tmp_path / "gone.pdf")
    assert "cannot be opened" in problem.reason


def test_importing_the_readers_loads_no_parser():
    code = "import sys, workbench.library.readers as r; r.reader_version(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pypdfium2", "lxml", "python_calamine", "bibtexparser", "ftfy", "numpy", "warcio"} & set(loaded)
