"""Time and memory of `workbench add` for 100,000 and for 1,000,000 passages, until word search is ready.

Usage: indexing.py FOLDER, which holds judged sets in BEIR's layout. Memory is the sum of the peak resident sizes of the
command and its reader, mapped files included. The small run is made before and after the large one, and averaged.
"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import judged_sets

SIZES = (100_000, 1_000_000, 100_000)


def _peaks(process: int) -> dict[int, int]:
    peaks = {}
    with contextlib.suppress(OSError, TypeError):  # It has just ended.
        peaks[process] = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[1]) * 1024
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in children.read_text().split():
                peaks |= _peaks(int(child))
    return peaks


def measure(data: Path, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        passages = judged_sets.write_passages(data, size, Path(folder, "passages.jsonl"))
        command = [sys.executable, "-m", "workbench", "add", passages, "--collection", "c"]
        environment = os.environ | {"WORKBENCH_HOME": f"{folder}/home"}
        os.sync()
        began, peaks = time.perf_counter(), {}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as adding:
            while adding.poll() is None:
                peaks |= _peaks(adding.pid)
                time.sleep(0.05)
            seconds = time.perf_counter() - began
            assert adding.stdout.read().decode().startswith(f"{size:,} documents added")
        disk = sum(path.stat().st_size for path in Path(folder, "home").rglob("*"))
    memory = sum(peaks.values())
    print(
        f"{size:>9,} passages: {seconds:6.1f} s, {memory / 1e6:,.0f} MB of memory, {disk / 1e6:,.0f} MB on disk",
        flush=True,
    )
    return seconds


if __name__ == "__main__":
    before, large, after = (measure(Path(sys.argv[1]), size) for size in SIZES)
    print(f"Ten times the passages took {2 * large / (before + after):.1f} times as long")
