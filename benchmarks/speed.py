"""Run to first pipeline line, and launch to a usable window, each beside its peer in the same run.

Usage: speed.py [REPEATS]. It uses the display if there is one, else Qt's offscreen platform.
"""

import compileall
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workbench import paths
from workbench.app.research import Research
from workbench.app.workbench import Workbench
from workbench.library import starter
from workbench.system_libraries import has_display

PROBE = str(Path(__file__).with_name("window_probe.py"))


def bare_python() -> float:
    began = time.monotonic()
    subprocess.run([sys.executable, "-c", "pass"], check=True)
    return time.monotonic() - began


def probe(mode: str) -> dict[str, float]:
    """Seconds from the start of the process to each moment that it reports, and the lengths that it measured."""
    began = time.monotonic()
    output = subprocess.run([sys.executable, "-P", PROBE, mode], check=True, capture_output=True, text=True).stdout
    moments, lengths = json.loads(output)
    return {name: moment - began for name, moment in moments.items()} | lengths


def report(name: str, times: list[float], peer_name: str, peer: list[float], target: float) -> None:
    ours, theirs = statistics.median(times), statistics.median(peer)
    verdict = "met" if ours <= target * theirs else "MISSED"
    print(f"{name}: {ours * 1000:.1f} ms = {ours / theirs:.2f}× {peer_name} ({theirs * 1000:.1f} ms);", end=" ")
    print(f"target {target:g}×, {verdict}")


def main(repeats: int) -> None:
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ.pop("WORKBENCH_MODEL", None)
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        with contextlib.closing(Workbench()) as workbench:
            research = Research(workbench, workbench.open_session(None).id)
            for question in starter.EXAMPLE_QUESTIONS:
                research.ask(question)
        compileall.compile_dir(Path(paths.__file__).parent, quiet=1)  # As an install does, and as the peer's is.
        probe("launch")  # Warms the disk cache.
        rounds = [(probe("empty"), probe("launch")) for _ in range(repeats)]
        runs = [(bare_python(), probe("run")["run"]) for _ in range(repeats)]
    empty = [peer["typing"] for peer, _ in rounds]
    report("Run to first pipeline line", [run for _, run in runs], "python -c pass", [bare for bare, _ in runs], 1)
    report("Launch to typing", [ours["typing"] for _, ours in rounds], "an empty window", empty, 2)
    report("Launch to last session", [ours["session"] for _, ours in rounds], "an empty window", empty, 4)
    stall = statistics.median(ours["stall"] for _, ours in rounds)
    print(f"Longest wait for a key between those two: {stall * 1000:.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 15)
