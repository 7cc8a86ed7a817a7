"""Small files of each format, built from their parts, and the two ways that tests read them."""

import io
import tempfile
import zipfile
import zlib
from pathlib import Path
from xml.sax.saxutils import escape

from workbench.library.readers import Entry, Problem, read_file


def read(data, name="file", **options):
    """Readings and reasons, each by place."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        outcomes = list(read_file(path, **{"ocr": False} | options))
    entries = [outcome for outcome in outcomes if isinstance(outcome, Entry)]
    assert len({entry.place for entry in entries}) == len(entries)
    problems = {outcome.place: outcome.reason for outcome in outcomes if isinstance(outcome, Problem)}
    return {entry.place: entry.reading for entry in entries}, problems


def only(data, name="file", **options):
    readings, problems = read(data, name, **options)
    assert not problems
    [reading] = readings.values()
    return reading


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def text(x, y, words, size=10, font="Plain"):
    """y counts from the top of the page."""
    escaped = words.replace("(", r"\(").replace(")", r"\)")
    return f"BT /{font} {size} Tf {x} {800 - y} Td ({escaped}) Tj ET\n"


def lines(x, y, *written, **style):
    return "".join(text(x, y + 12 * index, line, **style) for index, line in enumerate(written))


PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID C0> EI Q\n"


def pdf(*pages, info="", page_keys="", trailer="", outline=None):
    """Each page is its drawing commands. `outline` is the title of a bookmark to the first page."""
    faces = {"Plain": "Helvetica", "Bold": "Helvetica-Bold", "Code": "Courier"}
    encoding = "<</BaseEncoding/WinAnsiEncoding/Differences[1/fi]>>"
    fonts = "".join(f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{faces[name]}/Encoding{encoding}>>" for name in faces)
    kids = " ".join(f"{6 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{'/Outlines 4 0 R' if outline else ''}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]/Resources<</Font<<{fonts}>>>>>>",
        f"<<{info}>>",
        "<</First 5 0 R/Last 5 0 R>>",
        f"<</Title({outline})/Parent 4 0 R/Dest[6 0 R/Fit]>>",
    ]
    for index, page in enumerate(pages):
        packed = zlib.compress(page.encode("cp1252")).decode("latin-1")
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {7 + 2 * index} 0 R{page_keys}>>")
        objects.append(f"<</Length {len(packed)}/Filter/FlateDecode>>stream\n{packed}\nendstream")
    file, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{trailer}>>\nstartxref\n{len(file)}\n%%EOF\n"
    return (file + table + end).encode("latin-1")


def run(words, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{words}</w:t></w:r>"


def paragraph(content, style=""):
    return f"<w:p><w:pPr>{style}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def docx(body, *, prolog="", core="", **parts):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    parts["document"] = f"<w:body>{body}</w:body>"
    members = {f"word/{name}.xml": f"{prolog}<w:{name} {space}>{xml}</w:{name}>" for name, xml in parts.items()}
    return zipped(members | {"docProps/core.xml": f'<core xmlns="http://purl.org/dc/elements/1.1/">{core}</core>'})


def _cell(place, value):
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    if isinstance(value, tuple):
        return f'<c r="{place}" s="1"><v>{value[0]}</v></c>'
    return f'<c r="{place}"><v>{value}</v></c>'


def xlsx(shared="", **sheets):
    """A sheet is its rows, or its XML. A number in a tuple is shown as a date."""
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    members, listed, links = {}, "", ""
    for number, (name, rows) in enumerate(sheets.items(), 1):
        if not isinstance(rows, str):
            rows = "".join(
                f'<row r="{line}">{"".join(_cell(f"{chr(65 + at)}{line}", cell) for at, cell in enumerate(row))}</row>'
                for line, row in enumerate(rows, 1)
            )
        members[f"xl/worksheets/sheet{number}.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
        listed += f'<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>'
        links += f'<Relationship Id="r{number}" Type="{kinds}/worksheet" Target="worksheets/sheet{number}.xml"/>'
    main = f'<Relationship Id="r" Type="{kinds}/officeDocument" Target="xl/workbook.xml"/>'
    members["_rels/.rels"] = f"<Relationships>{main}</Relationships>"
    members["xl/workbook.xml"] = f'<workbook xmlns:r="{kinds}"><sheets>{listed}</sheets></workbook>'
    members["xl/_rels/workbook.xml.rels"] = f"<Relationships>{links}</Relationships>"
    members["xl/styles.xml"] = '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>'
    members["xl/sharedStrings.xml"] = f"<sst>{shared}</sst>"
    return zipped(members)
