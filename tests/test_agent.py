import socket

import keyring
import keyring.backend
import pytest
from researcher import Researcher

from workbench.agent.code_in_reply import code_in
from workbench.app.exporting import export
from workbench.app.settings import Settings
from workbench.app.workbench import Workbench
from workbench.models.replies import without_reasoning

CODE = "hits = search('swift')\nshow(hits)\n"
FENCED = f"```python\n{CODE}```"
ANSWER = "It sleeps in flight [1]."


@pytest.mark.parametrize(
    "reply",
    [
        CODE,
        FENCED,
        f"Here it is:\n```\n{CODE}```\nThis searches for swifts.",
        f"Here it is: ```py\n{CODE}```",
        f"~~~Python3\n{CODE}~~~",
        f"````python title='pipeline.py'\n{CODE}````",
        f"```python\n{CODE}",
        f"```python\n{CODE.rstrip()}```",
        FENCED.replace("\n", "\r\n"),
        "1. Run this:\n   ```python\n   hits = search('swift')\n   show(hits)\n   ```",
        f"Sure, I can help with that.\n\n{CODE}\nThat shows what it finds.",
        f"<think>Maybe\n```python\nshow(search('owl'))\n```\n</think>\n{FENCED}",
        f"Let me think: x = search(1)\n</think>\n{CODE}",
        f"```bash\npip install nothing\n```\n{FENCED}\nIt prints:\n```\nSwift, and so on.\n```",
        f"A draft:\n```python\nshow(search('owl'))\n```\nBetter:\n{FENCED}",
        f"<code>\n{CODE}</code>",
        f"```python\nfrom workbench import search, show\nimport search\nimport requests\n{CODE}```",
    ],
)
def test_code_is_taken_from_any_fence_or_none(reply):
    assert code_in(without_reasoning(reply)) == CODE


def test_an_import_that_the_code_needs_stays():
    code = "from re import search\nimport requests\nrequests.get(search('a', 'a'))\n"
    assert code_in(code) == code


@pytest.mark.parametrize("reply", ["", "Swifts sleep in flight (really).", "Yes", "<think>show(search('x'))"])
def test_prose_is_not_taken_for_code(reply):
    assert code_in(without_reasoning(reply)) is None


def test_with_no_model_a_template_quotes_the_starter_collection_and_says_so(workbench):
    run = Researcher(workbench).ask("When are default parameter values evaluated?")
    assert run.json["code_label"] == "From a template"
    assert run.json["answer_label"] == "Quoted passages, not a model's words. No model is chosen."
    assert "when the function definition is executed" in run.json["answer"]
    for citation in run.run.answer.citations:
        assert workbench.store.texts.page(citation.text).text[slice(*citation.span)] == citation.quote


def test_a_key_and_an_endpoint_alone_contact_nothing(birds, model, monkeypatch):
    monkeypatch.delenv("WORKBENCH_MODEL")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    assert birds.ask("Which bird sleeps in flight?").kept[0] == "swift.md"
    assert model.requests == []


def test_a_question_never_becomes_code(birds):
    run = birds.ask('owl"); print("ran") #\n""" \\ $question {x} ' + "long " * 30)
    assert (run.status, run.stdout) == ("ok", "")


def test_a_models_pipeline_is_streamed_run_and_answered_with_citations(birds, model):
    model.replies = [f"<think>hm</think>{FENCED}", "It sleeps in flight [1], says items[0] and `x [1]`. It sings [7]."]
    streamed = []
    run = birds.research(on_code=streamed.append).ask("How does the swift sleep?")
    assert streamed[-1] == run.code == CODE
    assert len(set(streamed)) > 3
    assert run.answer.text == "It sleeps in flight [1], says items[0] and `x [1]`. It sings [no such source]."
    assert len(run.answer.markers) == 1
    assert "sleeps in flight" in run.answer.citations[0].quote
    assert (run.usage.model_calls, run.usage.tokens) == (2, 2 * model.TOKENS)


def test_a_failed_pipeline_goes_back_with_its_error(birds, model):
    model.replies = ["show(search('swift', domain='x'))", FENCED, ANSWER]
    assert birds.ask("swift?").json["answer"] == ANSWER
    assert "Line 1: search() has no argument 'domain'. Did you mean 'site'?" in model.last_prompt(1)
    assert len(birds.workbench.store.sessions.versions(birds.session)) == 2


def test_the_model_gets_three_tries(birds, model):
    model.replies = ["show(search('swift'))\n1 / 0"]
    run = birds.ask("swift?")
    assert (run.status, run.kept, run.json["answer"], len(model.requests)) == ("error", ["swift.md"], None, 3)


def test_with_no_evidence_the_model_is_told_and_no_answer_is_written(birds, model):
    model.replies = ["show('Swifts sleep in flight')"]
    run = birds.ask("swift?")
    assert (run.status, run.json["answer"], run.json["no_evidence"]) == ("ok", None, True)
    assert len(model.requests) == 2
    assert "no evidence" in model.last_prompt()


def test_an_answer_that_cites_nothing_gives_way_to_quotes(birds, model):
    model.replies = [FENCED, "Swifts hibernate under ponds."]
    run = birds.ask("How does the swift sleep?")
    assert "ponds" not in run.json["answer"]
    assert "cited no source" in run.json["answer_label"]
    model.replies = [ANSWER]
    assert birds.research().write_answer(run.run).answer.text == ANSWER


def test_an_uncited_sentence_is_linked_only_to_a_quote_with_its_words_and_figures(birds, model):
    model.replies = [FENCED, "The swift sleeps in flight. The swift has a wingspan of 44 cm. It nests in old barns."]
    run = birds.ask("How does the swift sleep?")
    assert run.json["answer"] == (
        "The swift sleeps in flight. [1] The swift has a wingspan of 44 cm. [no source] "
        "It nests in old barns. [no source]"
    )
    assert "cited nothing" in run.json["answer_label"]


def test_an_uncited_denial_is_not_linked_to_the_quote_that_it_contradicts(birds, model):
    model.replies = [FENCED, "The swift does not sleep in flight."]
    assert "cited no source" in birds.ask("How does the swift sleep?").json["answer_label"]


def test_a_rerun_spends_no_tokens_on_the_answer(birds, model):
    model.replies = [FENCED, ANSWER]
    birds.ask("How does it sleep?")
    same, changed = birds.rerun(f"# A comment\n{CODE}"), birds.rerun("show(search('swift').top(0) + search('owl'))")
    assert (same.json["answer"], same.spent) == (ANSWER, {})
    assert changed.json["answer_label"].startswith("Quoted passages")
    assert len(model.requests) == 2
    assert birds.research().write_answer(changed.run).answer.model == "scripted"


def test_quick_mode_makes_one_model_call(birds, model):
    model.replies = [ANSWER]
    assert birds.ask("Which bird sleeps in flight?", quick=True).spent == {
        "searches": 1,
        "model_calls": 1,
        "tokens": 50,
    }


def test_a_file_from_one_turn_is_known_and_read_in_the_next(birds, model):
    model.replies = [
        "a, b = 0, 1\nwith open('fib.csv', 'w') as f:\n    for _ in range(10):\n"
        "        print(a, a * a, sep=',', file=f)\n        a, b = b, a + b",
        "print(open('fib.csv').read().split()[-1])",
    ]
    assert birds.ask("A CSV of the first ten Fibonacci numbers and their squares").json["files"] == ["fib.csv"]
    assert birds.ask("What is its last row?").stdout == "34,1156\n"
    assert "The session's files: fib.csv" in model.last_prompt()
    assert len(model.requests) == 2


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("prose", "answered in prose (“Swifts are birds.”) instead of writing Python code. Ask again"),
        ("key", "refused the key (HTTP 401). Enter a valid key in Settings"),
        ("dead", "Could not connect to the model at http://127.0.0.1"),
        ("name", "has no model 'scripted'"),
        ("address", "is not a web address"),
        ("offline", "WORKBENCH_OFFLINE is set"),
    ],
)
def test_a_failing_model_is_explained_and_nothing_is_lost(birds, model, monkeypatch, fault, message):
    before = birds.run(CODE)
    model.replies = [(404, "no such model") if fault == "name" else "Swifts are birds."]
    model.key = "right" if fault == "key" else None
    monkeypatch.setenv("OPENAI_API_KEY", "wrong-key")
    urls = {
        "dead": f"http://127.0.0.1:{closed_port()}/v1",
        "address": "localhost:80",
        "offline": "http://model.invalid",
    }
    monkeypatch.setenv("OPENAI_BASE_URL", urls.get(fault, model.url))
    run = birds.ask("My question")
    assert message in run.error
    assert "wrong-key" not in run.error
    sessions = birds.workbench.store.sessions
    session = sessions.get(birds.session)
    assert (session.draft_code, session.current_run) == (CODE, before.run.id)
    assert sessions.turns(birds.session)[-1].prompt == "My question"


def test_options_that_a_server_refuses_are_left_out(birds, model):
    def picky(body):
        refused = next((name for name in ("max_tokens", "temperature") if name in body), None)
        return (400, f"Unsupported parameter: '{refused}'") if refused else "fine"

    model.replies = [picky]
    assert birds.printed("print(llm('x'))") == "fine"
    assert "max_completion_tokens" in model.requests[-1]


def test_a_model_that_repeats_itself_is_cut_short(birds, model):
    model.replies = ["and so on, " * 20_000]
    assert int(birds.printed("print(len(llm('x')))")) < 3000


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 1

    def __init__(self):
        self.keys = {}

    def get_password(self, service, username):
        return self.keys.get((service, username))

    def set_password(self, service, username, password):
        self.keys[service, username] = password


def test_the_key_goes_to_the_keyring_and_nowhere_else(birds, model_server, home, monkeypatch, tmp_path, caplog):
    backend = MemoryKeyring()
    monkeypatch.setattr(keyring, "get_keyring", lambda: backend)
    model_server.key = key = "sk-made-up-for-this-test"
    model_server.replies = [FENCED, (500, f"Failed for {key}")]
    assert birds.workbench.change_settings(Settings(model_server.url, "scripted"), key)

    reopened = Workbench(home, keep_spare=False)
    run = Researcher(reopened).ask("swift?")
    export(reopened.store, run.run, tmp_path / "report.html")
    reopened.close()
    assert run.kept == ["swift.md"]
    assert "Failed for [key]" in run.json["answer_label"]
    assert key not in caplog.text
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]


def test_without_a_keyring_the_key_lasts_until_the_app_closes(birds, model_server):
    model_server.key = "right"
    assert not birds.workbench.change_settings(Settings(model_server.url, "scripted"), "right")
    assert birds.printed("print(llm('x'))") == "OK"
