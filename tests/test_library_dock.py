"""The library and PDF pages in the real window."""

import json

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QInputDialog, QMessageBox
from reader_samples import lines, pdf
from researcher import BIRDS, Researcher
from window_driver import LEFT

from workbench.reports import html
from workbench.reports.report import Report
from workbench.ui.collection_dialog import CollectionDialog
from workbench.ui.models_dialog import ModelsDialog
from workbench.ui.pdf_viewer import PdfViewer

SPAN = "show(search('span').parse(lambda s: {'span': 89}))"


@pytest.fixture
def paper(workbench, tmp_path):
    pages = [lines(50, 200, "Herons wait by the water."), "", lines(50, 400, "The span of an owl is 89 cm.")]
    (path := tmp_path / "paper.pdf").write_bytes(pdf(*pages))
    workbench.library.add_paths("papers", [path])
    return path


def drop(app, path):
    data, dock = QMimeData(), app.window.docks["Library"]
    app.window.show_sidebar(True)
    app.until(lambda: app.parts.library.y() > 5)
    data.setUrls([QUrl.fromLocalFile(path)])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(5, 5), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(dock, event)
    app.shown(QInputDialog).accept()


def test_a_dropped_folder_is_added_and_can_be_looked_at_refreshed_and_removed(app, birds, tmp_path):
    (folder := tmp_path / "Field Notes").mkdir()
    (folder / "a.txt").write_text("apples")
    (folder / "<b>.pdf").write_bytes(b"%PDF-1.7 cut")
    drop(app.open(), folder)
    app.until(lambda: app.workspace.overview.skipped == {"field-notes": 1})
    app.parts.library.setCurrentRow(1)
    app.parts.actions["collection"].trigger()
    dialog = app.shown(CollectionDialog)
    assert "Field Notes/<b>.pdf" in dialog.skipped.toPlainText()
    (folder / "<b>.pdf").write_text("mended")
    app.bot.mouseClick(dialog.refresh, LEFT)
    app.until(lambda: dialog.facts.text().startswith("2 documents") and not dialog.skipped.toPlainText())
    app.parts.actions["remove_collection"].trigger()
    next(button for button in app.shown(QMessageBox).buttons() if button.text() == "Remove").click()
    app.until(lambda: list(app.workspace.overview.collections) == ["birds"])


def test_adding_shows_progress_and_can_be_cancelled_and_resumed(app, birds, tmp_path):
    (folder := tmp_path / "stock").mkdir()
    (folder / "a.jsonl").write_text("".join(json.dumps({"text": f"item {n}"}) + "\n" for n in range(40_000)))
    library, told = app.open().parts.library, []
    app.workspace.library_working.connect(lambda working: told.append(working.text))
    with birds.workbench.store.database.writing():  # Holds the adding up until the click has reached the engine.
        drop(app, folder)
        app.until(library.work.isVisible)
        app.bot.mouseClick(library.cancel, LEFT)
        app.until(app.parts.engine.call("library.models").done)
    app.until(lambda: "unfinished" in library.item(1).text() and not library.work.isVisible())
    assert app.workspace.overview.collections["stock"] == 0
    app.parts.library_commands.refresh("stock")
    app.until(lambda: app.workspace.overview.collections["stock"] == 40_000 and not app.workspace.overview.unfinished)
    assert any(text.startswith("Reading: 0 of 1 files") for text in told)


def test_a_model_is_downloaded_only_on_the_users_word(app, birds, site, search_models, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    app.open().window.show_sidebar(True)
    app.bot.mouseClick(app.parts.library.offer, LEFT)
    dialog = app.shown(ModelsDialog)
    for name in ("tokenizer.json", "onnx/model.onnx"):
        weights = (search_models / "embedding" / name).read_bytes()
        site.pages[f"/{dialog.names['embedding'].text()}/resolve/main/{name}"] = (200, weights, {})
    assert (site.url in dialog.consent.text(), dialog.save.text(), site.requests) == (True, "Download and use", [])
    app.bot.mouseClick(dialog.save, LEFT)
    library = birds.workbench.library
    app.until(lambda: (vectors := library.vectors()) and library.has_vectors(library.named("birds"), vectors))
    app.run("show(search('nocturnal predator', k=1))")
    assert app.until(lambda: app.column("Source")) == ["Barn owl"]
    assert not app.parts.library.offer.isVisible()


def test_a_quote_opens_at_its_page_and_stays_when_the_file_goes(app, paper):
    app.open().run(SPAN)
    app.click_cell("span", "89")
    reader = app.parts.evidence.reader
    assert reader.show_pdf.text() == "Show page 3"
    app.bot.mouseClick(reader.show_pdf, LEFT)
    viewer = app.shown(PdfViewer)
    page = app.until(lambda: viewer.shown)
    [(left, top, *_)] = page.marks
    assert (page.number, round(left / page.width * 60), round(top / page.height * 8)) == (3, 5, 4)

    paper.write_bytes(pdf(lines(50, 200, "Another paper.")))
    app.bot.mouseClick(viewer.earlier, LEFT)
    app.until(lambda: "has changed or gone" in viewer.picture.text())
    assert app.marked() == "The span of an owl is 89 cm."


def test_results_and_reports_name_the_page(workbench, paper):
    workbench.library.add_paths("birds", [BIRDS])
    researcher = Researcher(workbench, collections=["papers"])
    run = researcher.run(SPAN)
    assert run.records[0]["evidence"][0]["page"] == 3
    assert "(page 3)" in html.render(Report(run.run, "", None, ""))
    assert researcher.ask("What is the span of an owl?").json["citations"][0]["page"] == 3
