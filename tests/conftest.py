import asyncio
import contextlib
import os
import re
from pathlib import Path

import pytest
from researcher import BIRDS, Researcher
from servers import ScriptedModel, Site

from workbench.app.workbench import Workbench

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # Never the developer's own keyring.
for variable in (
    "WORKBENCH_MODEL",
    "WORKBENCH_ALLOW_HOSTS",
    "OPENAI_BASE_URL",
    "OPENAI_API_KEY",
    "OPENSEARCH_USERNAME",
):
    os.environ.pop(variable, None)
for variable in [name for name in os.environ if re.fullmatch(r"WORKBENCH_(PROVIDERS|\w+_URL)|\w+_API_KEY", name)]:
    del os.environ[variable]
os.environ["WORKBENCH_OFFLINE"] = "1"  # No test reaches past loopback.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def workbench(home):
    with contextlib.closing(Workbench(home, keep_spare=False)) as opened:
        yield opened


@pytest.fixture
def birds(workbench):
    workbench.library.add_paths("birds", [BIRDS], public=True)
    return Researcher(workbench)


@pytest.fixture
def model_server():
    with contextlib.closing(ScriptedModel()) as server:
        yield server


@pytest.fixture
def model(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model_server.url}/v1")
    monkeypatch.setenv("WORKBENCH_MODEL", "scripted")
    return model_server


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("WORKBENCH_ALLOW_HOSTS", "127.0.0.1")
    with contextlib.closing(Site()) as server:
        yield server


@pytest.fixture(scope="session")
def search_models():
    if not (folder := os.environ.get("WORKBENCH_TEST_MODELS")):
        pytest.skip("WORKBENCH_TEST_MODELS names no folder; tests/get_search_models.py fills one")
    return Path(folder)


@pytest.fixture
def app(qtbot, qapp):
    import qasync
    from window_driver import App

    loop = qasync.QEventLoop(qapp)
    asyncio.set_event_loop(loop)
    driver = App(qtbot, loop)
    yield driver
    driver.close()
    loop.close()
    asyncio.set_event_loop(None)


@pytest.fixture
def services(workbench, monkeypatch):
    from stand_in import StandIn

    monkeypatch.setattr("workbench.providers.pacing.FIRST_PAUSE", 0.002)
    with contextlib.closing(StandIn(workbench)) as server:
        yield server
