import contextlib
import sqlite3
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from researcher import WINGSPANS, Researcher

from workbench.app.research import Research
from workbench.app.workbench import Workbench
from workbench.errors import WorkbenchError
from workbench.store import tables
from workbench.store.store import Store


def test_the_migrations_make_the_schema_that_the_code_uses(workbench):
    with workbench.store.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == tables.REVISION


def test_a_run_opens_whole_from_another_connection(birds, home):
    birds.ask("Which bird hunts at night?")
    run = birds.rerun(WINGSPANS + "show(rows.verify('{bird} {span}').top(2), 3**200, {'x': float('nan')})").run
    assert run.answer
    assert Store(home).runs.load(run.id) == run


@pytest.mark.parametrize("dump", sorted(Path(__file__).with_name("stored").glob("*.sql")), ids=lambda path: path.stem)
def test_a_database_of_each_revision_opens_whole_and_reruns_for_free(home, dump):
    home.mkdir()
    with contextlib.closing(sqlite3.connect(home / "workbench.sqlite")) as connection:
        connection.executescript(dump.read_text())
    with contextlib.closing(Workbench(home, keep_spare=False)) as workbench:
        session = workbench.store.sessions.find("How wide is the barn owl?")
        stored = workbench.store.runs.load(session.current_run)
        assert (session.draft_prompt, list(session.files), workbench.settings.time_limit) == ("unsent", ["n.txt"], 45)
        assert stored.findings.tally() == {"kept": 1, "dropped": 1, "merged": 1}
        assert stored.answer.citations[0].quote == "Barn owl"
        again = Research(workbench, session.id).rerun(stored.code)
        assert (again.findings.records, again.usage.searches) == (stored.findings.records, 0)
        assert Researcher(workbench).run("show(search('swift'))").kept == ["swift"]


def test_every_version_of_the_code_is_kept_once(birds):
    for code in ("x = 1", "x = 2", "x = 1", "x = ("):
        birds.rerun(code)
    assert [v.code for v in birds.workbench.store.sessions.versions(birds.session)] == ["x = 1", "x = 2", "x = ("]


def test_a_newer_database_is_refused_untouched(workbench, home):
    with contextlib.closing(sqlite3.connect(home / "workbench.sqlite")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(WorkbenchError, match="made by a newer Search Workbench"):
        Store(home)


def test_a_damaged_database_is_named_and_left_as_it_is(home):
    home.mkdir()
    (home / "workbench.sqlite").write_text("not a database, " * 100)
    with pytest.raises(WorkbenchError, match=r"not a database\. Restore it"):
        Store(home)
    assert (home / "workbench.sqlite").read_text() == "not a database, " * 100


def test_a_collection_from_before_folders_were_kept_can_be_refreshed(home, tmp_path):
    (folder := tmp_path / "notes" / "sub").mkdir(parents=True)
    (folder / "new.txt").write_text("A new bird.")
    home.mkdir()
    with contextlib.closing(sqlite3.connect(home / "workbench.sqlite")) as connection, connection:
        connection.executescript((Path(__file__).with_name("stored") / "0001.sql").read_text())
        moved = ("file://birds/notes/sub/gone.txt", str(folder / "gone.txt"))
        connection.execute("UPDATE documents SET url = ?, origin = ? WHERE title = 'Swift'", moved)
    with contextlib.closing(Workbench(home, keep_spare=False)) as workbench:
        assert str(workbench.library.refresh("birds")) == "1 document added to 'birds', 1 removed."
        assert Researcher(workbench).printed("print(search('new')[0].url)") == "file://birds/notes/sub/new.txt"
