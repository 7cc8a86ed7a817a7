"""Services, budgets and consent in the real window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox
from researcher import BIRDS
from window_driver import LEFT

from workbench.ui.budget_dialog import BudgetDialog
from workbench.ui.services_dialog import ServicesDialog


def test_a_service_is_picked_tested_and_searched_up_to_the_budget(app, birds, services):
    app.open().parts.actions["services"].trigger()
    dialog = app.shown(ServicesDialog)
    assert [name for name, item in dialog.items.items() if item.checkState() == Qt.CheckState.Checked] == ["tavily"]
    dialog.list.setCurrentItem(dialog.items["brave"])
    assert "storage rights" in dialog.terms.text()
    dialog.url.setText(f"{services.url}/brave")
    app.bot.mouseClick(dialog.test, LEFT)
    app.until(lambda: "needs a key" in dialog.verdict.text())
    app.bot.keyClicks(dialog.key, "pasted")
    app.bot.mouseClick(dialog.test, LEFT)
    app.until(lambda: "3 hits" in dialog.verdict.text())
    app.bot.mouseClick(dialog.save, LEFT)
    app.until(lambda: app.workspace.overview.services == ["Brave Search"])

    for limit, action in (("2", app.parts.actions["budget"].trigger), ("9", app.parts.code.raise_limit.click)):
        action()
        budget = app.shown(BudgetDialog)
        budget.fields["searches"].setText(limit)
        app.bot.mouseClick(budget.save, LEFT)
        app.until(lambda limit=limit: app.workspace.overview.budget.searches == int(limit))
        if limit == "2":
            app.run("show(search(list('abcde'), k=1))")
            assert (app.parts.code.raise_limit.isVisible(), app.parts.meter.text.text()) == (
                True,
                "2 of 2 web searches",
            )
    app.until(lambda: app.workspace.run.status == "ok")
    assert (app.parts.meter.text.text(), len(services.requests)) == ("5 of 9 web searches", 6)


def test_a_made_up_url_waits_for_the_users_word(app, workbench, site):
    workbench.library.add_paths("diary", [BIRDS])
    site.pages["/4"] = "<p>A page about the number four.</p>"
    app.open()
    for answer, kept in (("Don't fetch", 0), ("Fetch", 1)):
        app.run(f"show(fetch('{site.url}/' + str(len(documents()))))", wait=False)
        box = app.shown(QMessageBox)
        assert (f"{site.url}/4" in box.text(), site.requests) == (True, [])
        next(button for button in box.buttons() if button.text() == answer).click()
        app.settle()
        assert app.workspace.run.tally["kept"] == kept


def test_a_saved_copy_stands_in_for_a_page_that_cannot_be_fetched(app, birds, site):
    app.open().run(f"show(fetch('{site.url}/heron'))")
    app.click_cell("Address", f"{site.url}/heron")
    app.bot.mouseClick(app.parts.evidence.reader.supply, LEFT)
    dialog = app.shown(QFileDialog)
    dialog.findChild(object, "fileNameEdit").setText(str(BIRDS / "heron.html"))
    dialog.accept()
    app.until(lambda: app.column("Source") == ["Grey heron"] and app.workspace.run.tally["kept"] == 1)
