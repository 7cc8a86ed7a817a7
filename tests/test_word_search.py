import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from researcher import Researcher

from sandbox_runner.messages import QueryTerms
from workbench.store.collections import Document


def chapters(**special):
    filler = "The committee approved the minutes and the budget of the year. " * 9
    return "\n\n".join(f"# Chapter {n}\n\n{special.get(f'c{n}', '')} {filler}" for n in range(200))


@pytest.fixture
def shelf(workbench):
    book = chapters(c3="Red deer were counted.", c150="The otter returned to the estuary in spring.")
    leaflets = [
        Document(f"https://a.example/{n}", "Leaflet", f"Walks by the {place}. {'Bring boots and a map. ' * 30}")
        for n, place in enumerate(["estuary", "otter pool", "hills", "committee room", "sea", "moor"])
    ]
    workbench.library.add("c", [Document("https://b.example/book", "Annals", book, "2020-05-05"), *leaflets])
    return Researcher(workbench)


def test_one_paragraph_of_a_book_beats_short_pages_with_half_the_words(shelf):
    printed = shelf.printed("hit = search('otter estuary')[0]\nprint(hit.title, hit.snippet, len(hit.text) > 100_000)")
    assert printed.startswith("Annals")
    assert "The otter returned to the estuary" in printed
    assert printed.endswith("True")


def test_a_book_is_one_hit_however_many_of_its_parts_match(shelf):
    run = shelf.run("print(len(search('committee', k=2)), len(search('committee otter', k=1)), len(search('*', k=5)))")
    assert run.stdout == "2 1 5\n"
    assert [query.matches for query in run.run.findings.queries] == [2, 3, 7]


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ("'budget', phrase=['red deer', 'otter returned']", 1),
        ("'', phrase=['red deer', 'otter returned']", 1),
        ("'otter', phrase='red deer', after=2020, site='b.example'", 1),
        ("'otter', phrase=['red deer', 'bring boots']", 0),
        ("'otter', phrase='deer red'", 0),
        ("'walks', phrase='red deer'", 0),
    ],
)
def test_filters_hold_for_the_whole_of_a_long_document(shelf, arguments, count):
    assert shelf.printed(f"print(len(search({arguments})))") == str(count)


def test_the_snippet_of_a_phrase_search_shows_the_phrase(shelf):
    assert "otter returned" in shelf.printed("print(search('', phrase='otter returned')[0].snippet)")


@pytest.mark.parametrize(
    ("query", "text", "lookalike"),
    [
        ("東京", "私は東京都に住む", "京都の東"),
        ("程序设计", "通用型计算机程序设计语言", "计程车的序号"),
        ("아파치", "아파치가 내부적으로", "치아가 파랗다"),
        ("Penalver", "by Peñalver", "by Penal"),
        ("Pen\u0303alver", "by Peñalver", "by Pen"),
        ("РЕДАКТОР", "мощный редактор", "мощный реактор"),
        ("C++", "written in C++17", "written in C"),
        ("2.4.59", "Apache/2.4.59.", "2.4.5 and 9"),
        ("cve-2024-3094", "(CVE‑2024‑3094)", "CVE-2024-30941 and CVE-2023-3094"),
    ],
)
def test_any_script_and_identifiers_are_found_and_not_their_lookalikes(workbench, query, text, lookalike):
    workbench.library.add(
        "c", [Document("https://a.example/", "", text), Document("https://b.example/", "", lookalike)]
    )
    assert Researcher(workbench).printed(f"print([s.host for s in search({query!r})])") == "['a.example']"


SYNTAX = st.text(
    st.sampled_from(list("\"'()[]{}*?~^:+-/\\|&!<>=. a1é東\0")) | st.characters(codec="utf-8"), max_size=30
)


@given(SYNTAX, SYNTAX, SYNTAX)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, max_examples=300)
def test_no_text_is_a_syntax_error(shelf, text, phrase, site):
    library = shelf.workbench.library
    asked = [
        QueryTerms(f"moor {text}", [], [], None, None, [], 10, None, {}),
        QueryTerms(text, [site], [phrase], None, None, [], 10, None, {}),
    ]
    found, _ = library.search(library.named("c"), asked, None, lambda: None)
    assert "https://a.example/5" in [source.url for source in found.sources]
