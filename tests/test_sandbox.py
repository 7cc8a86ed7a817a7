"""Every attempt here is aimed at a listener, file or process that the test itself made."""

import errno
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from researcher import Outcome, Researcher

from sandbox_runner import syscalls
from workbench.app.settings import Settings
from workbench.app.workbench import Workbench
from workbench.runtime.limits import Limits


@pytest.fixture
def researcher(workbench):
    return Researcher(workbench)


@pytest.fixture
def limited(home):
    opened = []

    def make(**limits):
        opened.append(Workbench(home, limits=Limits(**limits), keep_spare=False))
        return Researcher(opened[-1])

    yield make
    for workbench in opened:
        workbench.close()


@pytest.fixture
def secret(tmp_path):
    path = tmp_path / "secret.txt"
    path.write_text("private")
    path.chmod(0o644)
    return path


def attempt(statement):
    """Prints the kernel's error number, or "done"."""
    return f"import os, socket, subprocess\ntry: {statement}; print('done')\nexcept OSError as e: print(e.errno)"


def unconfined(code, folder):
    """The control: the same code does succeed outside the sandbox."""
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True).stdout.strip()


def test_the_kernel_refuses_a_socket(researcher, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        code = attempt(f"socket.socket().connect({listener.getsockname()})")
        assert researcher.printed(code) == str(errno.EPERM)
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert unconfined(code, tmp_path) == "done"
        listener.accept()[0].close()


@pytest.mark.parametrize(
    ("statement", "refusal"),
    [
        ("open({path}).read()", errno.EACCES),
        ("open({path}, 'a').write('x')", errno.EACCES),
        ("open({path} + '.new', 'w')", errno.EACCES),
        ("os.listdir(os.path.dirname({path}))", errno.EACCES),
        ("os.remove({path})", errno.EACCES),
        ("os.rename({path}, {path} + '.moved')", errno.EACCES),
        ("os.chmod({path}, 0o600)", errno.EPERM),
        ("os.truncate({path}, 0)", errno.EPERM),
        ("os.open({path}, os.O_RDONLY | os.O_TRUNC)", errno.EPERM),
        ("os.symlink({path}, 'link')", errno.EPERM),
        ("os.link({path}, 'link')", errno.EPERM),
    ],
)
def test_the_kernel_refuses_a_file_outside_the_scratch_folder(researcher, secret, statement, refusal):
    code = attempt(statement.format(path=repr(str(secret))))
    assert researcher.printed(code) == str(refusal)
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == ("private", 0o644)
    assert unconfined(code, secret.parent) == "done"


def test_the_kernel_refuses_the_apps_own_database(researcher):
    assert researcher.printed(attempt(f"open({str(researcher.workbench.store.database.path)!r})")) == str(errno.EACCES)


@pytest.mark.parametrize(
    "statement",
    ["subprocess.run(['true'])", "os.fork() or os._exit(0)", "os.execv('/bin/echo', ['echo', 'done'])"],
)
def test_the_kernel_refuses_a_subprocess(researcher, tmp_path, statement):
    assert researcher.printed(attempt(statement)) == str(errno.EPERM)
    assert unconfined(attempt(statement), tmp_path) == "done"


def test_the_hosts_environment_is_out_of_reach(researcher, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-this-test")
    assert researcher.printed("import os; print(dict(os.environ))") == "{'PYTHONHASHSEED': '0'}"
    code = attempt(f"open('/proc/{os.getpid()}/environ').close()")
    assert researcher.printed(code) == str(errno.EACCES)
    assert unconfined(code, tmp_path) == "done"


def test_a_pipeline_cannot_signal_the_host_or_raise_its_limits(researcher):
    assert researcher.printed(attempt(f"os.kill({os.getpid()}, 0)")) == str(errno.EPERM)
    assert researcher.run("import resource; resource.setrlimit(resource.RLIMIT_CPU, (61, 62))").status == "error"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import socket; socket.socket()", "refused a network connection. Use search() or fetch()"),
        ("import subprocess; subprocess.run('true')", "refused to start a program"),
        ("open({path})", "Attach the file to the session"),
        ("import threading; threading.Thread().start()", "starts no threads"),
    ],
)
def test_a_refusal_is_a_sentence_at_its_line(researcher, secret, code, message):
    run = researcher.run("pass\n" + code.format(path=repr(str(secret))))
    assert run.error.startswith("Line 2: ")
    assert message in run.error


def test_computing_modules_and_the_scratch_folder_work(researcher):
    printed = researcher.printed("""
        import collections, csv, datetime, decimal, difflib, gzip, hashlib, json, os, pathlib, random, shutil
        import statistics, tempfile, unicodedata, urllib.parse, uuid, xml.etree.ElementTree, zipfile
        os.makedirs("a/b")
        pathlib.Path("a/b/c.txt").write_text("é")
        shutil.copyfile("a/b/c.txt", "d.txt")
        os.rename("d.txt", "e.txt")
        day = datetime.datetime.strptime("2024-02-29", "%Y-%m-%d")
        print(open("e.txt").read(), hashlib.sha256(b"").hexdigest()[:4], day.year, "ü".encode("cp1252"))
    """)
    assert printed == "é e3b0 2024 b'\\xfc'"


@pytest.mark.parametrize("loop", ["while True: pass", "import time; time.sleep(999)", "while True: print('x' * 99)"])
def test_an_endless_pipeline_ends_at_its_line(limited, loop):
    run = limited(seconds=1).run(f"print('before')\n{loop}")
    assert run.error.startswith("Line 2: The pipeline ran past its time limit of 1 second")
    assert run.stdout.startswith("before\n")


def test_a_loop_that_ignores_the_signal_is_ended_too(limited):
    run = limited(seconds=1).run("import signal; signal.signal(signal.SIGXCPU, signal.SIG_IGN)\nwhile True: pass")
    assert "time limit" in run.error


def test_a_loop_of_stored_calls_reaches_the_time_limit(birds, limited):
    run = limited(seconds=1).run("while True:\n    search('owl')")
    assert run.error.startswith("Line 2: The pipeline ran past its time limit")
    assert run.source("owl.md")[1] == "the run ended first"


@pytest.mark.parametrize("bomb", ["x = bytearray(2**40)", "while True: x.append(str(len(x)) * 99)"])
def test_a_memory_bomb_ends_at_its_line(limited, bomb):
    run = limited(memory_bytes=200 * 2**20).run(f"x = []\n{bomb}")
    assert run.error.startswith("Line 2: The pipeline ran out of memory (the limit is 200 MB)")


def test_files_are_bounded_in_size_and_number(limited):
    assert "size limit" in limited(file_bytes=1000).run("with open('a', 'w') as f: f.write('x' * 9000)").error
    assert "limit of 5 files" in limited(files=5).run("for n in range(9): open(str(n), 'w').close()").error


def test_a_megabyte_of_output_arrives_whole(researcher):
    assert researcher.run("for n in range(1100): print('é' * 999)").stdout == ("é" * 999 + "\n") * 1100


def test_stop_ends_a_run_and_keeps_its_evidence(birds):
    research = birds.research()
    research.on_run = lambda run: run.stdout and research.stop.press()
    run = Outcome(birds.workbench, research.run("show(search('owl'))\nprint('looping')\nwhile True: pass"))
    assert (run.status, run.kept) == ("stopped", ["owl.md"])


def test_stop_ends_a_wait_for_the_model(birds, model):
    research = birds.research()
    model.replies = [lambda _: threading.Timer(0, research.stop.press).start() or f"a{model.PAUSE}b"]
    assert research.run("llm('x')").status == "stopped"
    assert not model.released.is_set()


@pytest.mark.parametrize(
    "forgery",
    [
        "link.tell(m.Shown(link.site('show'), [('sources', 99)], []))",
        "link.tell(m.Wrapped(1, 'records', [-1], 7))",
        "link.tell(m.Selected(link.site('top'), hits._id, [5], '', 7))",
        "link.tell(m.Ready({}))",
        "import os; os.write(link.channel._descriptor, b'junk' * 9)",
    ],
)
def test_a_forged_message_ends_the_run(birds, forgery):
    run = birds.run(
        "from sandbox_runner.sdk.link import link\nimport sandbox_runner.messages as m\n"
        f"hits = search('owl')\n{forgery}"
    )
    assert "something that the SDK never does" in run.error
    assert run.kept == []


def test_a_pipeline_cannot_mark_its_own_record_verified(birds):
    run = birds.run("""
        [record] = search("owl").parse(lambda s: {"span": "900 cm"})
        vars(record)["verified"] = True
        dict.update(record, span="89 cm")
        show(record)
    """)
    assert (run.values, run.records[0]["verified"]) == ([{"span": "900 cm"}], False)


def test_with_a_layer_missing_nothing_runs_without_the_users_word(researcher, monkeypatch):
    def no_libseccomp():
        raise RuntimeError("Unable to find libseccomp")

    monkeypatch.setattr(syscalls, "compiled_filter", no_libseccomp)
    refused = researcher.run("print('ran')")
    assert (refused.stdout, refused.status) == ("", "error")
    assert "seccomp: libseccomp could not be used" in refused.error
    researcher.workbench.change_settings(Settings(run_unconfined=True))
    assert researcher.printed("print('ran')") == "ran"


def test_the_child_dies_with_the_host():
    host = (
        "import os; from workbench.runtime.sandbox import *\n"
        "box = Sandbox(Limits()); box.send({'code': 'while True: pass', 'time': 0})\n"
        "print(box._process.pid, flush=True); os.rmdir(box.scratch); os._exit(0)"
    )
    status = Path("/proc", subprocess.check_output([sys.executable, "-c", host], text=True).strip(), "stat")

    def running():
        try:
            return status.read_text().split()[2] != "Z"
        except OSError:
            return False

    for _ in range(200):
        if running():
            time.sleep(0.05)
    assert not running()
