"""Search and ranking with real models, and how those get here."""

import shutil

import pytest
from researcher import Researcher

from workbench.errors import ServiceError, WrongCall
from workbench.library.progress import Progress
from workbench.store.collections import Document

NOTES = [
    Document("https://n.example/vet", "Vet", "If a puppy or dog vomits, withhold its meal for a day.", "2024-05-01"),
    Document("https://n.example/tax", "Tax", "Returns are due in April, and late payment costs interest."),
    Document(
        "https://m.example/car", "Garage", "The automobile would not start, as its battery was flat.", "2020-01-01"
    ),
    Document(
        "https://n.example/bus", "Depot", "A vehicle broke down, and its engine had to be repaired.", "2024-02-02"
    ),
    Document("https://n.example/toy", "Toys", "The price list has a wooden car, a doll and a puzzle."),
]
CAR = "my car has trouble in the morning and needs a mechanic"


class Cancelled(Exception):
    pass


@pytest.fixture
def notes(workbench, search_models):
    workbench.library.add("notes", NOTES)
    workbench.library.models.choose("embedding", str(search_models / "embedding"))
    workbench.library.make_vectors("notes")
    return Researcher(workbench)


def found(researcher, call):
    return researcher.printed(f"print(*(s.title for s in {call}))").split()


def notes_of(outcome):
    return " ".join(note["message"] for note in outcome.json["notes"])


def test_until_a_model_is_chosen_search_is_by_words_and_says_so(workbench):
    workbench.library.add("notes", NOTES)
    researcher = Researcher(workbench)
    for run in (researcher.run(f"show(search({CAR!r}))"), researcher.rerun(f"show(search({CAR!r}))")):
        assert run.kept == ["toy"]
        assert "words alone. No embedding model is chosen" in notes_of(run)
    assert notes_of(researcher.run("search('car', semantic=0)")) == ""
    assert "no search model" in notes_of(researcher.run("documents().rerank('car', semantic=1)"))


def test_semantic_blends_words_and_meaning_at_any_ratio(notes):
    assert found(notes, f"search({CAR!r}, semantic=0)") == ["Toys"]
    assert found(notes, f"search({CAR!r}, semantic=0.2)")[0] == "Toys"
    assert set(found(notes, f"search({CAR!r}, semantic=0.9)")[:2]) == {"Garage", "Depot"}
    assert set(found(notes, f"search({CAR!r})")) == {"Garage", "Depot", "Toys"}


def test_what_is_unrelated_is_no_hit_and_all_hits_means_those_with_a_word(notes):
    assert found(notes, "search('quantum chromodynamics')") == []
    assert found(notes, f"search({CAR!r}, k=None)") == ["Toys"]
    assert found(notes, f"search({CAR!r}, k=0)") == []


@pytest.mark.parametrize(
    ("option", "title"), [("site='m.example'", "Garage"), ("after=2024", "Depot"), ("phrase='was flat'", "Garage")]
)
def test_filters_hold_for_hits_by_meaning(notes, option, title):
    assert found(notes, f"search({CAR!r}, semantic=1, {option})") == [title]


def test_an_identifier_is_not_taken_for_its_lookalikes(notes):
    library = notes.workbench.library
    lookalikes = [
        Document(f"https://v.example/{n}", f"Bug{n}", f"CVE-2024-{n} is a backdoor in a compression library.")
        for n in range(3090, 3094)
    ]
    library.add("notes", [*lookalikes, Document("https://v.example/x", "Wanted", "Tickets: CVE-2024-3094, lunch.")])
    library.make_vectors("notes")
    assert found(notes, "search('CVE-2024-3094')") == ["Wanted"]
    assert found(notes, "search('CVE-2024-3094 backdoor in a compression library')")[0] == "Wanted"


def test_one_paragraph_of_a_long_text_is_found_by_meaning(notes):
    chapters = [f"# Chapter {n}\n\n{'The committee approved the minutes and the budget. ' * 10}" for n in range(12)]
    chapters[7] = "# Chapter 7\n\nA blaze destroyed the warehouse overnight."
    notes.workbench.library.add("notes", [Document("https://n.example/book", "Annals", "\n\n".join(chapters))])
    notes.workbench.library.make_vectors("notes")
    snippet, narrowed, by_words = notes.printed("""
        hits = search("building burned in a fire", k=1)
        print(hits[0].snippet)
        for semantic in (None, 0):
            print(repr(hits.passages("building burned in a fire", n=1, semantic=semantic)[0].text))
    """).split("\n")
    assert ["blaze" in text for text in (snippet, narrowed, by_words)] == [True, True, False]


def test_word_search_is_ready_before_the_vectors_which_go_on_where_they_stopped(notes):
    library = notes.workbench.library
    library.add("notes", [Document(f"https://f.example/{n}", "Filler", f"Shelf {n} is empty.") for n in range(120)])

    def cancel(progress):
        if progress.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        library.make_vectors("notes", cancel)
    early = notes.run(f"show(search({CAR!r}))")
    assert (early.kept, "vectors of 'notes' are not ready" in notes_of(early)) == (["toy"], True)
    told = []
    library.make_vectors("notes", told.append)
    assert (told[0], told[-1]) == (Progress("vectors", 48, 120), Progress("vectors", 120, 120))
    assert "car" in notes.rerun(f"show(search({CAR!r}))").kept


def test_a_rerun_needs_no_model(notes, search_models, monkeypatch):
    notes.workbench.library.models.choose("reranker", str(search_models / "reranker"))
    code = f"show(search({CAR!r}).rerank({CAR!r}).passages({CAR!r}))"
    first = notes.run(code)
    monkeypatch.setattr("workbench.models.search_models._load", None)
    again = notes.rerun(code)
    assert (again.status, again.spent, again.run.findings) == ("ok", {}, first.run.findings)


def test_the_cross_encoder_puts_the_answer_above_a_page_with_the_questions_words(workbench, search_models):
    workbench.library.add("c", [
        Document("https://c.example/a", "Forum", "People ask how many rooms to book when bands play live in Berlin."),
        Document("https://c.example/b", "Census", "Berlin has a population of 3.7 million inhabitants."),
    ])  # fmt: skip
    workbench.library.models.choose("reranker", str(search_models / "reranker"))
    researcher, call = Researcher(workbench), "documents().rerank('How many people live in Berlin?', semantic={})"
    assert found(researcher, call.format(0)) == ["Forum", "Census"]
    [ranking] = researcher.run(call.format(1)).run.findings.steps[1].rankings
    assert found(researcher, call.format(1)) == ["Census", "Forum"]
    assert ranking.scores_before == [None, None]
    assert 1 > ranking.scores_after[0] > ranking.scores_after[1] > 0


def test_a_model_whose_folder_has_gone_leaves_word_search(workbench, search_models, tmp_path):
    workbench.library.add("notes", NOTES)
    workbench.library.models.choose("embedding", str(shutil.copytree(search_models / "embedding", tmp_path / "m")))
    shutil.rmtree(tmp_path / "m")
    run = Researcher(workbench).run(f"show(search({CAR!r}).rerank('car').passages('car'))")
    assert (run.kept, "files are gone" in notes_of(run)) == (["toy"], True)


def test_a_model_of_the_wrong_kind_is_refused(workbench, search_models):
    for role, other, message in (
        ("embedding", "reranker", "a reranker"),
        ("reranker", "embedding", "no cross-encoder"),
    ):
        with pytest.raises(WrongCall, match=message):
            workbench.library.models.choose(role, str(search_models / other))
        assert workbench.library.models.get(role) is None


def test_a_model_is_downloaded_once_from_the_hub(workbench, search_models, site, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    for name in ("tokenizer.json", "onnx/model.onnx"):
        site.pages[f"/maker/small/resolve/main/{name}"] = (302, "", {"Location": f"/files/{name}"})
        site.pages[f"/files/{name}"] = (200, (search_models / "embedding" / name).read_bytes(), {})
    models = workbench.library.models
    models.choose("embedding", "maker/small")
    site.pages.clear()
    models.choose("embedding", "none")
    assert models.get("embedding") is None
    models.choose("embedding", "maker/small")
    assert models.get("embedding").embedder().size == 384


@pytest.mark.parametrize(
    ("weights", "error", "message"),
    [
        ((404, "", {}), WrongCall, "no ONNX weights"),
        ((503, "", {}), ServiceError, "HTTP 503"),
        ((200, "cut", {"Content_Length": "900"}), ServiceError, "could not be downloaded"),
        ((200, "<html>Sign in</html>", {}), WrongCall, "cannot be used"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(workbench, home, site, monkeypatch, weights, error, message):
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    site.pages |= {"/a/b/resolve/main/tokenizer.json": "{}", "/a/b/resolve/main/onnx/model.onnx": weights}
    with pytest.raises(error, match=message):
        workbench.library.models.choose("embedding", "a/b")
    assert (workbench.library.models.name("embedding"), list((home / "models").iterdir())) == ("", [])


def test_a_choice_that_is_no_model_is_refused(workbench, tmp_path):
    for choice, message in ((str(tmp_path), "holds no model"), ("../what?", "neither a folder nor")):
        with pytest.raises(WrongCall, match=message):
            workbench.library.models.choose("embedding", choice)
