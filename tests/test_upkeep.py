"""A collection follows its files, and a run's evidence does not."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from researcher import Researcher
from test_library import archive

from workbench.errors import WrongCall
from workbench.library import intake, reader_processes
from workbench.store.blobs import hash_of


class Cancelled(Exception):
    pass


@pytest.fixture
def folder(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    for name in ("apples", "pears", "plums"):
        (notes / f"{name}.txt").write_text(f"We sell {name}.")
    return notes


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that were handed to a reader."""
    names, start = [], reader_processes.ReaderProcesses.__init__
    monkeypatch.setattr(
        reader_processes.ReaderProcesses,
        "__init__",
        lambda self, paths: names.extend(path.name for path in paths) or start(self, paths),
    )
    return names


def for_sale(workbench):
    return Researcher(workbench).printed("print(*sorted(s.text[8:-1] for s in search('sell', k=None)))").split()


def write_lines(path, *names):
    path.write_text("".join(json.dumps({"id": name, "text": f"We sell {name}."}) + "\n" for name in names))


def is_stored(workbench, text):
    return bool(workbench.store.blobs.get([hash_of(text.encode())]))


def test_a_refresh_reads_only_what_changed_and_takes_out_what_has_gone(workbench, folder, opened):
    (folder / "empty.txt").touch()
    workbench.library.add_paths("c", [folder])
    opened.clear()
    (folder / "apples.txt").unlink()
    (folder / "pears.txt").write_text("We sell quinces.")
    (folder / "figs.txt").write_text("We sell figs.")
    assert str(workbench.library.refresh("c")) == "2 documents added to 'c', 1 unchanged, 1 removed, 1 skipped."
    assert (opened, for_sale(workbench)) == (["figs.txt", "pears.txt"], ["figs", "plums", "quinces"])


def test_adding_again_changes_nothing_and_keeps_what_has_gone(workbench, folder):
    workbench.library.add_paths("c", [folder])
    researcher = Researcher(workbench)
    researcher.run("search('sell')")
    (folder / "apples.txt").unlink()
    os.utime(folder / "pears.txt", (0, 0))
    assert str(workbench.library.add_paths("c", [folder])) == "0 documents added to 'c', 2 unchanged."
    assert (researcher.rerun("search('sell')").spent, for_sale(workbench)) == ({}, ["apples", "pears", "plums"])


def test_an_entry_that_left_its_file_leaves_the_collection(workbench, tmp_path):
    write_lines(path := tmp_path / "stock.jsonl", "figs", "limes")
    workbench.library.add_paths("c", [path])
    write_lines(path, "limes", "dates")
    workbench.library.add_paths("c", [path])
    assert for_sale(workbench) == ["dates", "limes"]
    path.write_bytes(b"%PDF-1.7 half")
    assert "earlier stays" in workbench.library.refresh("c").skipped[-1].reason
    assert for_sale(workbench) == ["dates", "limes"]
    path.write_bytes(b"")
    workbench.library.refresh("c")
    assert for_sale(workbench) == []


def test_a_file_that_became_a_folder_has_gone(workbench, folder):
    workbench.library.add_paths("c", [folder])
    (folder / "apples.txt").unlink()
    (folder / "apples.txt").mkdir()
    assert workbench.library.refresh("c").removed == 1


def test_a_namesake_does_not_take_the_place_of_a_file_on_an_unplugged_drive(workbench, folder, tmp_path):
    workbench.library.add_paths("c", [folder])
    unplugged = folder.rename(tmp_path / "unplugged")
    (other := tmp_path / "local" / "notes").mkdir(parents=True)
    (other / "apples.txt").write_text("We sell cider.")
    workbench.library.add_paths("c", [other])
    unplugged.rename(folder)
    workbench.library.refresh("c")
    assert for_sale(workbench) == ["apples", "cider", "pears", "plums"]


def test_two_adds_at_once_keep_their_namesakes_apart(workbench, folder, tmp_path):
    other = shutil.copytree(folder, tmp_path / "other" / "notes")
    waits = []

    def add_the_other_meanwhile(progress):
        if progress.phase == "reading" and not waits:
            command = [sys.executable, "-m", "workbench", "add", other, "--collection", "c"]
            waits.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            assert "Waiting for another" in waits[0].stderr.readline()

    workbench.library.add_paths("c", [folder], on_progress=add_the_other_meanwhile)
    waits[0].communicate()
    assert len(for_sale(workbench)) == 6


def test_a_page_that_two_archives_hold_outlasts_one_of_them(workbench, tmp_path):
    paths = [tmp_path / "january.warc", tmp_path / "february.warc"]
    for path, fruit in zip(paths, (b"figs", b"limes"), strict=True):
        path.write_bytes(archive([("https://a.example/", "200 OK", "text/plain", b"We sell %s." % fruit)]))
    workbench.library.add_paths("c", paths)
    assert for_sale(workbench) == ["limes"]
    workbench.library.remove_path("c", paths[1])
    assert for_sale(workbench) == ["figs"]


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_folder_that_is_not_connected_keeps_its_documents(workbench, folder, mount_point_stays):
    workbench.library.add_paths("c", [folder])
    shutil.rmtree(folder)
    if mount_point_stays:
        folder.mkdir()
    assert "not connected" in workbench.library.refresh("c").skipped[0].reason
    assert len(for_sale(workbench)) == 3
    workbench.library.remove_path("c", folder)
    assert for_sale(workbench) == []


def test_a_folder_that_has_moved_takes_its_old_place(workbench, folder, tmp_path):
    workbench.library.add_paths("c", [folder])
    (tmp_path / "new").mkdir()
    assert workbench.library.add_paths("c", [folder.rename(tmp_path / "new" / "notes")]).changed == 0
    workbench.library.remove_path("c", folder)
    assert len(for_sale(workbench)) == 3


def test_removing_a_path_leaves_what_was_also_added_by_itself(workbench, folder):
    workbench.library.add_paths("c", [folder, folder / "plums.txt"])
    with pytest.raises(WrongCall, match="was not added"):
        workbench.library.remove_path("c", folder / "pears.txt")
    workbench.library.remove_path("c", folder)
    assert for_sale(workbench) == ["plums"]


def test_cancelling_keeps_what_was_read_and_a_refresh_goes_on(workbench, folder, opened):
    def cancel(progress):
        if progress.phase == "reading" and progress.done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        workbench.library.add_paths("c", [folder], on_progress=cancel)
    assert (for_sale(workbench), workbench.store.files.unfinished()) == (["apples", "pears"], ["c"])
    for call in ("search('sell', semantic=0)", "documents()"):
        assert "not been read to its end" in Researcher(workbench).run(call).json["notes"][0]["message"]
    opened.clear()
    workbench.library.refresh("c")
    assert (opened, len(for_sale(workbench)), workbench.store.files.unfinished()) == (["plums.txt"], 3, [])


def test_a_killed_add_goes_on_without_doubling_anything(workbench, tmp_path):
    count = 5 * intake._BATCH_DOCUMENTS
    write_lines(path := tmp_path / "stock.jsonl", *map(str, range(count)))
    with subprocess.Popen([sys.executable, "-m", "workbench", "add", path, "--collection", "c"]) as adding:
        while not workbench.store.collections.sizes() and adding.poll() is None:
            time.sleep(0.005)
        adding.kill()
    assert 0 < workbench.library.refresh("c").changed < count
    assert Researcher(workbench).run("search('sell')").run.findings.queries[0].matches == count


def test_an_index_that_was_written_and_not_stamped_is_not_doubled(workbench, folder, home):
    workbench.library.add_paths("c", [folder])
    next(home.glob("indexes/*/revision")).write_text("0")
    (folder / "figs.txt").write_text("We sell figs.")
    workbench.library.refresh("c")
    assert Researcher(workbench).run("search('sell')").run.findings.queries[0].matches == 4


@pytest.mark.parametrize(
    ("fault", "reason"), [("os.abort()", "crashed"), ("os.kill(os.getpid(), {stop})", "no progress")]
)
def test_a_reader_that_crashes_or_hangs_costs_only_its_file(workbench, folder, monkeypatch, fault, reason):
    faulty = f"""
import os
from workbench.library import reader_processes as module
read = module.read_file
module.read_file = lambda path, **_: {fault.format(stop=int(signal.SIGSTOP))} if "app" in path.name else read(path)
module.serve()
"""
    with monkeypatch.context() as patched:
        patched.setattr(reader_processes, "_BOOT", faulty)
        patched.setattr(reader_processes, "SILENT_SECONDS", 5)
        [skipped] = workbench.library.add_paths("c", [folder]).skipped
    assert (skipped.name, reason in skipped.reason) == ("notes/apples.txt", True)
    assert for_sale(workbench) == ["pears", "plums"]
    assert workbench.library.refresh("c").changed == 1


def test_a_file_whose_name_is_not_unicode_is_followed_too(workbench, folder):
    (odd := Path(os.fsdecode(os.fsencode(folder) + b"/caf\xe9.txt"))).write_text("We sell coffee.")
    workbench.library.add_paths("c", [folder])
    assert (workbench.library.refresh("c").removed, "coffee" in for_sale(workbench)) == (0, True)
    odd.unlink()
    assert workbench.library.refresh("c").removed == 1


def test_removing_a_collection_deletes_its_texts_but_not_a_runs_evidence(workbench, folder, home, tmp_path):
    workbench.library.add_paths("c", [folder])
    workbench.library.add_paths("other", [folder / "plums.txt"])
    (attached := tmp_path / "attached.txt").write_text("We sell figs.")
    workbench.library.add_paths("c", [attached])
    researcher = Researcher(workbench, files=[attached], collections=["c"])
    run = researcher.run("show(search('apples').parse(lambda s: {'fruit': 'apples'}))").run
    shutil.rmtree(folder)
    workbench.library.remove("c")

    [evidence] = workbench.store.runs.load(run.id).findings.records[0].evidence
    assert workbench.store.blobs.get([evidence.text])[evidence.text].decode()[slice(*evidence.span)] == evidence.quote
    fruits = ("apples", "pears", "plums", "figs")
    assert [is_stored(workbench, f"We sell {fruit}.") for fruit in fruits] == [True, False, True, True]
    assert len(list((home / "indexes").iterdir())) == 1
    assert "nothing to search" in researcher.run("search('plums')").error


def test_texts_are_not_deleted_under_a_run(workbench, folder):
    workbench.library.add_paths("c", [folder])
    with workbench.store.sweeper.held_off():
        workbench.library.remove("c")
    assert is_stored(workbench, "We sell pears.")
    workbench.store.sweeper.sweep()
    assert not is_stored(workbench, "We sell pears.")
