"""The real window, with its real engine process."""

from PySide6.QtCore import Qt
from researcher import WINGSPANS
from window_driver import LEFT

from workbench.store.collections import Document
from workbench.ui.file_viewer import FileViewer
from workbench.ui.settings_dialog import SettingsDialog

FILTERED = WINGSPANS.lstrip() + "rows = rows.filter(lambda r: r['span'] > 50, 'small')\nshow(rows)\n"


def test_first_launch_answers_an_example_and_a_citation_opens_its_quote(app):
    app.open()
    app.bot.mouseClick(app.parts.prompt.examples[0], LEFT)
    app.settle()
    assert app.parts.code.credit.text() == "From a template"
    assert "Quoted passages" in app.card.facts.text()
    app.card.answer.linkActivated.emit("1")
    app.until(lambda: app.workspace.source)
    assert "Default parameter values are evaluated" in app.marked()
    assert "background" in app.card.answer.text()
    app.until(lambda: app.table.view.currentIndex().isValid())


def test_a_models_code_streams_into_the_editor_and_is_undone_in_one_step(app, birds, model):
    model.replies = [f"```python\nhits = search('owl')\n{model.PAUSE}show(hits)\n```", "By ear [1]."]
    app.open().editor.replace_all("mine = 1")
    app.ask("How does the owl hunt?")
    app.until(lambda: app.editor.code().strip() == "hits = search('owl')")
    assert app.workspace.job
    model.released.set()
    app.settle()
    assert "By ear" in app.card.answer.text()
    assert "2 model calls · 100 tokens" in app.card.facts.text()
    assert app.parts.prompt.box.toPlainText() == ""
    app.editor.undo()
    assert app.editor.code() == "mine = 1"


def test_the_panes_share_one_selection(app, birds):
    app.open().run(FILTERED)
    assert {line: mark.text for line, mark in app.editor.marks.items()} == {7: "3", 8: "−1", 9: "2"}

    app.click_cell("span", "89")
    assert app.marked() == "Wingspan: 89 cm"

    app.table.tabs.setCurrentIndex(0)
    app.click_cell("Source", "Common swift")
    assert app.editor.lit_lines == {8}
    assert "search (birds #" in app.parts.evidence.reader.fate.text()

    graph = app.parts.evidence.graph
    app.bot.mouseClick(graph.viewport(), LEFT, pos=graph.loss_area(graph.graph.nodes[1]).center().toPoint())
    app.until(lambda: app.column("Reason") == ["gave no record"])
    assert app.editor.lit_lines == {7}

    app.editor.go_to_line(7)
    app.bot.keyClick(app.editor, Qt.Key.Key_Down)
    assert app.workspace.step.operation == "filter"


def test_the_table_sorts_filters_and_pages(app, workbench):
    workbench.library.add("many", [Document(f"https://a.example/{n}", f"Page {n}", "text") for n in range(700)])
    app.open().run("show(documents().top(5))")
    app.table.view.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
    app.until(lambda: app.column("Source") == [f"Page {n}" for n in reversed(range(700))])
    app.bot.mouseClick(app.parts.evidence.fates["kept"], LEFT)
    app.until(lambda: app.column("Fate") == ["✓ kept"] * 5)
    app.bot.keyClicks(app.table.words, "page 101")
    app.until(lambda: app.column("Source") == ["Page 101"])


def test_an_edit_reruns_for_free_and_exports(app, birds, tmp_path):
    app.open().run(FILTERED)
    app.editor.replace_all("# A new first line\n" + FILTERED.replace("50", "100"))
    assert (app.editor.marks_are_stale, app.editor.marks[9].text) == (True, "−1")
    app.run(app.editor.code())
    assert app.editor.marks[9].text == "−2"
    assert "0 searches · 0 fetches · 0 model calls · 0 tokens" in app.parts.code.cost.text()
    app.parts.actions["export"].trigger()
    app.save_as(tmp_path / "report.html")
    assert "Wingspan: " in (tmp_path / "report.html").read_text()


def test_the_graph_fills_in_as_the_run_goes_and_stop_keeps_it(app, birds):
    app.open().run("hits = search('bird').top(3)\nwhile True: pass", wait=False)
    app.until(lambda: len(app.parts.evidence.graph.graph.nodes) == 2)
    assert (app.workspace.run.status, app.workspace.run.tally["pending"]) == ("running", 3)
    app.bot.mouseClick(app.parts.code.stop_button, LEFT)
    app.settle()
    app.until(lambda: app.column("Reason").count("the run ended first") == 3)
    assert app.workspace.run.status == "stopped"


def test_an_error_shows_at_its_line_and_the_app_goes_on(app, birds):
    app.open().run("x = 1\nsearch('owl', domain='a')")
    assert app.editor.failed_line == 2
    assert "Did you mean 'site'?" in app.parts.code.problem.text()
    app.run("print('<b>fine</b>')")
    assert (app.editor.failed_line, app.parts.code.output.toPlainText()) == (None, "<b>fine</b>")


def test_a_syntax_error_leaves_the_evidence_and_the_answer_in_view(app, birds):
    app.open().ask("Which bird hunts at night?")
    app.settle()
    answer, tally = app.card.answer.text(), app.workspace.run.tally
    app.run("\n\n(" + app.editor.code())
    assert "SyntaxError" in app.parts.code.problem.text()
    assert app.editor.failed_line is not None
    assert (app.card.answer.text(), app.workspace.run.tally) == (answer, tally)
    app.click_cell("Source", "Barn owl")


def test_closed_and_opened_all_is_as_it_was(app, birds):
    app.open().ask("Which bird hunts at night?")
    app.settle()
    app.bot.keyClicks(app.parts.prompt.box, "half a thought")
    app.bot.keyClicks(app.editor, "# not yet run")
    app.parts.actions["dark"].trigger()
    code, run, answer = app.editor.code(), app.workspace.run, app.card.answer.text()
    app.close()
    app.open()
    assert (app.parts.prompt.box.toPlainText(), app.editor.code()) == ("half a thought", code)
    assert (app.workspace.run, app.card.answer.text(), app.window.theme.choice) == (run, answer, "dark")


def test_keys_typed_before_the_store_has_loaded_are_saved(app, birds):
    app.open(wait=False, typed_at_once="first keys")
    app.close()
    app.bot.keyClicks(app.open(wait=False).parts.prompt.box, ", more")
    assert app.until(lambda: app.workspace.session and app.parts.prompt.box.toPlainText()) == "first keys, more"


def test_sessions_keep_their_own_drafts(app, birds):
    app.open().run("show(search('owl'))")
    app.bot.keyClicks(app.parts.prompt.box, "draft")
    app.parts.actions["new"].trigger()
    sessions = app.parts.sessions
    app.until(lambda: sessions.count() == 2 and app.workspace.run is None)
    assert (app.editor.code(), app.parts.prompt.box.toPlainText()) == ("", "")
    app.bot.mouseClick(sessions.viewport(), LEFT, pos=sessions.visualItemRect(sessions.item(1)).center())
    app.until(lambda: app.workspace.run)
    assert (app.editor.code(), app.parts.prompt.box.toPlainText()) == ("show(search('owl'))", "draft")


def test_a_written_file_can_be_viewed_and_saved(app, birds, tmp_path):
    app.open().run("open('squares.csv', 'w').write('n,square\\n5,25\\n')")
    files = app.parts.files
    app.bot.mouseClick(files.viewport(), LEFT, pos=files.visualItemRect(files.item(0)).center())
    viewer = app.until(lambda: app.window.findChild(FileViewer))
    assert viewer.content.item(0, 1).text() == "25"
    app.bot.mouseClick(viewer.findChild(object, "primary"), LEFT)
    app.save_as(tmp_path / "saved.csv")
    assert (tmp_path / "saved.csv").read_text() == "n,square\n5,25\n"


def test_settings_test_the_key_and_choose_the_model(app, birds, model_server):
    model_server.key = "right"
    app.open().parts.actions["settings"].trigger()
    dialog = app.until(lambda: app.window.findChild(SettingsDialog))
    dialog.endpoint.setText(model_server.url)
    dialog.model.setText("scripted")
    for key, verdict in (("wrong", "refused the key"), ("right", "answered in")):
        dialog.key.setText(key)
        app.bot.mouseClick(dialog.test, LEFT)
        app.until(lambda verdict=verdict: verdict in dialog.verdict.text())
    app.bot.mouseClick(dialog.save, LEFT)
    app.until(lambda: app.workspace.overview.model == "scripted")
    assert "No keyring" in app.parts.message.text()
    app.run("print(llm('x'))")
    assert app.parts.code.output.toPlainText() == "OK"


def test_markup_and_wide_characters_in_a_page_stay_text(app, workbench):
    text = "# First\n\n😀😀 one.\n\n# Next\n\nThe <img src=x> zebra & <b>more</b>."
    workbench.library.add("c", [Document("https://a.example/", "<h1>Title</h1>", text)])
    app.open().ask("zebra")
    app.settle()
    assert "&lt;img src=x&gt;" in app.card.answer.text()
    assert "<h1>" not in app.card.citations.text()
    app.card.citations.linkActivated.emit("1")
    app.until(lambda: app.workspace.source)
    assert app.marked() == "# Next\u2029\u2029The <img src=x> zebra & <b>more</b>."


def test_the_window_outlives_its_engine(app, birds):
    app.open().run("while True: pass", wait=False)
    app.link.process.kill()
    app.until(lambda: "engine ended unexpectedly" in app.parts.message.text() and not app.workspace.job)
    assert app.editor.code() == "while True: pass"
    app.run("show(search('owl'))")
    assert app.workspace.run.tally["kept"] == 1
