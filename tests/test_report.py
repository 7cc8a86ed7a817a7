import lxml.html
import pytest
from researcher import WINGSPANS, Researcher

from workbench.app.exporting import export
from workbench.errors import WorkbenchError
from workbench.store.collections import Document


def exported(researcher, run, folder, **options):
    export(researcher.workbench.store, run.run, folder / "report.html", **options)
    return lxml.html.fromstring((folder / "report.html").read_bytes())


def text_of(page, section):
    return " ".join(page.get_element_by_id(section).text_content().split())


def test_the_report_has_the_question_answer_records_quotes_fates_and_code(birds, tmp_path):
    birds.ask("How wide are their wings?")
    run = birds.rerun(WINGSPANS + "show(rows.filter(lambda r: r['span'] > 50, 'too small'))")
    page = exported(birds, run, tmp_path)
    assert page.findtext(".//h1") == "How wide are their wings?"
    assert "Barn owl, 89 [" in text_of(page, "answer")
    assert "span Wingspan: 89 cm found on the page" in text_of(page, "records")
    assert "Grey heron" in text_of(page, "kept")
    assert "1 dropped at line 8: too small Common swift" in text_of(page, "dropped")
    assert page.find_class("code")[0].text_content().rstrip() == run.run.code
    targets = {f"#{name}" for name in page.xpath("//@id")}
    assert set(page.xpath("//@href")) <= targets
    assert str(tmp_path) not in page.text_content()


def test_hostile_text_stays_text_and_nothing_is_loaded(workbench, tmp_path):
    markup = '</title></pre><script>alert(1)</script><img src="http://a.example/x">'
    workbench.library.add("c", [Document("javascript:alert(1)", markup, f"word {markup}")])
    researcher = Researcher(workbench)
    researcher.ask(f"word {markup}")
    run = researcher.rerun(f"m = {markup!r}\nprint(m)\nshow(documents().parse(lambda s: {{m: m}}), m, search(m))")
    page = exported(researcher, run, tmp_path)
    assert page.xpath("//script | //img | //link | //@src") == []
    assert all(link.startswith("#") for link in page.xpath("//@href"))
    assert all(markup in text_of(page, section) for section in ("answer", "records", "kept", "output", "method"))


def test_quotes_from_private_documents_can_be_left_out(workbench, tmp_path):
    workbench.library.add("c", [Document("file://c/a", "Minutes", "The merger with Quill is confidential.")])
    researcher = Researcher(workbench)
    researcher.ask("merger")
    run = researcher.rerun("d = documents()\nprint(d[0].text)\nshow(d, d[0].text, d.parse(lambda s: {'who': 'Quill'}))")
    assert "confidential" in exported(researcher, run, tmp_path).text_content()
    without = exported(researcher, run, tmp_path, without_private=True).text_content()
    assert "confidential" not in without
    assert "Minutes" in without


def test_a_failed_write_leaves_nothing_behind(birds, tmp_path):
    (tmp_path / "out" / "report.html").mkdir(parents=True)
    with pytest.raises(WorkbenchError, match="cannot be written"):
        exported(birds, birds.run("pass"), tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["report.html"]
