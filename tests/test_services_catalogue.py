"""The catalogue, in a fresh interpreter that finds a real distribution of plug-ins on its path."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from service_replies import REPLIES

PLUG_INS = """
from workbench.providers.service import Abilities, Page, Service

class Birds(Service):
    name, title, kind, terms, url = "birds", "Birds", "reference", "Free.", "https://birds.example"

    def abilities(self, account, *, people=False):
        return Abilities(page_size=10, deepest=10, per_second=1, at_once=1)

    async def page(self, search, http):
        return Page([])

class Impostor(Birds):
    name = "tavily"

class People(Birds):
    name = "people"

class Shouting(Birds):
    name = "BIRDS!"

class Untitled(Birds):
    name, title = "untitled", None

class Unfinished(Service):
    pass
"""
BROKEN = {
    "impostor": ("bird_search:Impostor", "its name 'tavily' is taken"),
    "people": ("bird_search:People", "its name 'people' is taken"),
    "shouting": ("bird_search:Shouting", "small letters"),
    "untitled": ("bird_search:Untitled", "it declares no title"),
    "unfinished": ("bird_search:Unfinished", "it failed to load (TypeError"),
    "stranger": ("bird_search:Page", "is not a subclass of Service"),
    "missing": ("no_such_module:Birds", "it failed to load (ModuleNotFoundError"),
    "quitter": ("quitter:Birds", "it failed to load (SystemExit"),
}
REPORT = """
import json, sys
from workbench.providers.catalogue import broken_plugins, services
titles = {name: service.title for name, service in services().items()}
print(json.dumps([titles, broken_plugins(), services() is services(), list(sys.modules)]))
"""


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "bird_search.py").write_text(PLUG_INS)
    (site / "quitter.py").write_text("raise SystemExit(1)")
    (about := site / "bird_search-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: bird-search\nVersion: 1.0\n")
    entries = ["birds = bird_search:Birds", *(f"{name} = {value}" for name, (value, _) in BROKEN.items())]
    (about / "entry_points.txt").write_text("\n".join(["[search_workbench.providers]", *entries]))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), str(Path(__file__).parents[1])])}
    return json.loads(subprocess.check_output([sys.executable, "-c", REPORT], env=environment))


def test_another_packages_service_comes_after_ours_with_tavily_first(loaded):
    titles, _, is_cached, _ = loaded
    assert list(titles) == [*REPLIES, "birds"]
    assert next(iter(titles.items())) == ("tavily", "Tavily") and is_cached


def test_a_broken_plug_in_is_left_out_with_its_reason_and_its_package(loaded):
    broken = loaded[1]
    assert broken.keys() == BROKEN.keys()
    for name, (_, reason) in BROKEN.items():
        assert reason in broken[name] and broken[name].endswith("update or uninstall bird-search")


def test_the_catalogue_loads_nothing_heavy(loaded):
    assert not {"httpx", "lxml", "openai", "sqlalchemy", "workbench.library"} & set(loaded[3])
