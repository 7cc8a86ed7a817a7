"""The whole path with a real small model. `.ci/run` provides llama-server and the weights."""

import os
import shutil
import socket
import subprocess
import time

import httpx
import pytest

WEIGHTS = os.environ.get("WORKBENCH_TEST_GGUF")

pytestmark = pytest.mark.skipif(
    not (WEIGHTS and shutil.which("llama-server")), reason="needs llama-server on PATH and WORKBENCH_TEST_GGUF"
)


@pytest.fixture
def real_model(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c 4096 --parallel 1 -n 100 --log-disable"
    with subprocess.Popen(["llama-server", "--model", WEIGHTS, *options.split()]) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, "llama-server ended"
                try:
                    if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                except httpx.TransportError:
                    pass
                time.sleep(0.2)
            monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
            monkeypatch.setenv("WORKBENCH_MODEL", "small")
            yield
        finally:
            server.kill()


def test_a_real_model_writes_a_pipeline_that_runs_and_keeps_the_right_source(birds, real_model):
    run = birds.ask("When does the barn owl hunt?")
    assert run.status == "ok", f"{run.error}\n{run.run.code}"
    assert run.json["code_label"] == "Written by small"
    assert "owl.md" in run.kept
    assert run.json["citations"]
    assert run.usage["tokens"] > 1000
    assert birds.rerun(f"# Edited\n{run.run.code}").spent == {}
