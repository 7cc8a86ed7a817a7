import json
import os
import signal
import subprocess
import sys

import pytest
from researcher import BIRDS, WINGSPANS, Researcher
from stand_in import hit

COMMAND = [sys.executable, "-m", "workbench"]


@pytest.fixture
def command(tmp_path):
    def run(*arguments, **environment):
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=tmp_path,
            env={name: value for name, value in (os.environ | environment).items() if value},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    return run


def test_add_run_rerun_and_export(command, tmp_path):
    assert command("add", BIRDS, "--collection", "birds").stdout == "4 documents added to 'birds'.\n"
    (tmp_path / "least.txt").write_text("100")
    pipeline = tmp_path / "wings.py"
    pipeline.write_text(WINGSPANS + "show(rows.filter(lambda r: r['span'] > int(open('least.txt').read()), 'small'))")
    first = command("run", pipeline, "--in", "birds", "--session", "s", "--file", "least.txt", "--json")
    result = json.loads(first.stdout)
    assert (first.returncode, result["status"], result["error"], result["answer"]) == (0, "ok", None, None)
    assert result["usage"] == {"searches": 1, "fetches": 0, "model_calls": 0, "cached_calls": 0, "tokens": 0}
    url = "file://birds/birds/heron.html"
    assert result["sources"][0] == {
        "url": url, "title": "Grey heron", "fate": "kept", "reason": "gave a record that was shown", "line": 9,
    }  # fmt: skip
    [record] = result["records"]
    assert (record["values"], record["verified"]) == ({"bird": "Grey heron", "span": 185}, True)
    promised = {
        "field": "span",
        "basis": "quoted",
        "url": url,
        "quote": "Wingspan: 185 cm",
        "ok": True,
        "checks": ["quote"],
    }
    assert promised.items() <= record["evidence"][1].items()

    pipeline.write_text(pipeline.read_text().replace(">", "<"), encoding="utf-16", newline="\r\n")
    again = command("run", pipeline, "--session", "s")
    assert "2 records, 2 verified" in again.stdout
    assert "0 searches · 0 fetches · 0 model calls · 0 tokens" in again.stdout

    exported = command("export", result["run"], "-o", "report.HTML")
    assert "quotes 1 private document" in exported.stderr
    assert "Grey heron" in (tmp_path / "report.HTML").read_text()
    assert command("export", result["run"], "-o", "report.xyz").returncode == 2


def test_with_no_display_the_example_is_answered_and_reported(command, tmp_path):
    done = command(QT_QPA_PLATFORM="", DISPLAY="", WAYLAND_DISPLAY="")
    assert done.returncode == 0
    assert done.stdout.startswith("There is no display")
    assert "Quoted passages" in done.stdout
    [report] = tmp_path.glob("*.html")
    assert "function definition is executed" in report.read_text()


def test_ask_counts_all_of_the_models_tries(command, birds, model):
    model.replies = ["show(serch('owl'))", "show(search('owl'))", "By ear [1]."]
    done = command("ask", "How does the owl hunt?", "--json")
    result = json.loads(done.stdout)
    assert (result["answer"], result["usage"]["model_calls"], result["usage"]["tokens"]) == ("By ear [1].", 3, 150)
    assert "try 2 of 3" in done.stderr


def test_a_failed_run_exits_1_with_its_json(command, tmp_path):
    (tmp_path / "bad.py").write_text("print('so far')\n1 / 0")
    done = command("run", "bad.py", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["stdout"], result["error"]["line"]) == (1, "so far\n", 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", "owl?", "--in", "brids"], "There is no collection 'brids'. Did you mean 'birds'?"),
        (["ask", " "], "The question is empty"),
        (["ask", "owl?", "--file", "absent.csv"], "'absent.csv' cannot be read"),
        (["run", "absent.py"], "'absent.py' cannot be read"),
        (["export", "abc", "-o", "a.html"], "There is no run 'abc'"),
    ],
)
def test_a_wrong_call_exits_2_with_the_cause(command, birds, arguments, message):
    done = command(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert len(birds.workbench.store.sessions.names()) == 1


def test_ctrl_c_stops_the_run_and_still_prints_the_result(tmp_path):
    (tmp_path / "loop.py").write_text("while True: pass")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "run", tmp_path / "loop.py", "--json"], **pipes) as process:
        assert process.stderr.readline() == "Running\n"
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.read())["status"] == "stopped"
    assert process.returncode == 1


def test_a_page_cannot_drive_the_terminal(command, tmp_path):
    (tmp_path / "p.py").write_text("print('\\x1b]0;title\\x07')")
    assert command("run", "p.py").stdout.startswith("\ufffd]0;title\ufffd\n")


def test_doctor_checks_the_sandbox_and_the_model(command, model):
    healthy = command("doctor")
    assert healthy.returncode == 0
    assert [line.split()[0] for line in healthy.stdout.splitlines() if "Sandbox" in line or "Model" in line] == [
        "ok"
    ] * 4
    model.key = "right"
    sick = command("doctor")
    assert sick.returncode == 1
    assert "needs a key" in sick.stdout


def test_the_guide_has_the_sdks_own_signatures(command):
    assert "search(queries, *, site=None, phrase=None, after=None" in command("guide").stdout


def test_collections_are_listed_refreshed_and_removed(command, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "empty.txt").touch()
    nothing = command("add", folder, "--collection", "notes")
    assert (nothing.returncode, command("collections").stdout) == (1, "")
    (folder / "a.txt").write_text("apples")
    command("add", folder, "--collection", "notes")
    assert command("collections").stdout == "notes: 1 document; private; searched by words; 1 skipped\n"
    assert command("collections", "show", "notes").stdout.splitlines()[1:] == [
        f"Added {folder}",
        "Skipped notes/empty.txt: it has no text.",
    ]
    (folder / "a.txt").unlink()
    assert "1 removed" in command("collections", "refresh", "notes").stdout
    assert command("collections", "remove", "note").returncode == 2
    assert (command("collections", "remove", "notes").returncode, command("collections").stdout) == (0, "")


def test_choosing_a_model_makes_the_vectors_and_so_does_adding(command, search_models, tmp_path):
    command("add", BIRDS, "--collection", "birds")
    assert "embedding: none" in command("models").stdout
    assert command("models", "--embedding", search_models / "embedding").returncode == 0
    (tmp_path / "a.txt").write_text("apples")
    assert "by words is ready" in command("add", "a.txt", "--collection", "fruit").stderr
    assert command("collections").stdout.count("searched by words and meaning") == 2


def test_what_is_not_a_cluster_is_refused(command, site):
    for arguments, message in (
        ([site.url], "is not OpenSearch"),
        ([site.url.replace("//", "//me:secret@")], "cannot hold a login"),
        ([site.url.removeprefix("http://")], "not a node's address"),
        ([site.url, "--field", "body"], "names no role"),
        ([site.url, "--field", "body=text"], "not a role"),
    ):
        refused = command("collections", "connect", "far", *arguments)
        assert (message in refused.stderr, "secret" in refused.stderr, refused.returncode > 0) == (True, False, True)
    site.pages["/far/_mapping"] = (401, "", {})
    assert "OPENSEARCH_USERNAME" in command("collections", "connect", "far", site.url).stderr
    assert command("collections").stdout == ""


def test_a_service_is_chosen_tested_budgeted_and_dropped(command, services, tmp_path):
    use, key = ("providers", "use", "brave", "--url", f"{services.url}/brave"), {"BRAVE_API_KEY": "secret-key"}
    assert "workbench providers use tavily" in command("providers").stdout
    assert (command(*use).returncode, command("providers", "use", "bravo").returncode) == (2, 2)
    assert "storage rights" in command(*use, **key).stdout
    assert services.requests == []

    services.hits = lambda *_: [hit(f"https://{host}.example/") for host in "abcdefg"]
    checks = command("providers", "test", **key)
    verdicts = {what: verdict for verdict, _, what, *_ in map(str.split, checks.stdout.splitlines())}
    assert (checks.returncode, verdicts) == (1, {"search": "ok", "site": "problem", "dates": "ok", "paging": "ok"})
    assert "ok       Service: brave" in command("doctor", **key).stdout

    (tmp_path / "p.py").write_text("show(search(list('abc'), k=1))")
    runs = [command("run", "p.py", "--session", "s", "--json", "--budget", f"searches={n}", **key) for n in (2, 9)]
    assert [(run.returncode, json.loads(run.stdout)["cost"]["web_searches"]) for run in runs] == [(1, 2), (0, 1)]
    command("providers", "drop", "brave")
    assert "nothing to search" in command("run", "p.py", **key).stderr


def test_a_saved_copy_is_given_for_a_url(command, site, tmp_path):
    (tmp_path / "p.py").write_text(f"print(fetch('{site.url}/?a=b#part')[0].title)")
    assert command("run", "p.py", "--copy", f"{site.url}/?a=b={BIRDS / 'heron.html'}").stdout.startswith("Grey heron")


def test_making_a_collection_public_is_said_and_can_be_undone(command, workbench):
    command("add", BIRDS / "owl.md", "--collection", "c")
    assert "All of 'c' is public" in command("add", BIRDS / "wren.txt", "--collection", "c", "--public").stderr
    assert "private" in command("collections", "mark", "c", "--private").stdout
    assert [source.private for source in Researcher(workbench).run("search('*')").run.findings.sources] == [True] * 2
