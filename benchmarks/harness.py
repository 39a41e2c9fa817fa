"""What every benchmark shares: CPU timing, the peers' recorded times, and the table of targets."""

import inspect
import io
import json
import os
import subprocess
import sys
import tarfile
import textwrap
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
# The revision that gains in speed are measured against.
RELEASE = "988337e"
# A peer is timed as often as we are, since the least of more runs is lower.
RUNS_BESIDE_A_PEER = 5


def cpu_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several runs. The first run may compile, so use two or more."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def shared(relative: str) -> Path:
    """A file of the reference data. The benchmark ends, with the reason, where that is absent."""
    if not SHARED.is_dir():
        print("skipped: the reference data in ../shared is absent")
        sys.exit()
    return SHARED / relative


@cache
def baselines() -> dict[str, Any]:
    return json.loads(shared("data/baselines.json").read_text())


@cache
def calibration() -> float:
    """What a recorded time is multiplied by, to stand for the same work on this machine."""
    results = baselines()["calibration"]["results"]
    recorded = next(result for result in results if result["numpy"].startswith("2"))
    here = cpu_time(lambda: np.sort(np.random.default_rng(0).random(10_000_000)), 4)
    return here / recorded["cpu_seconds"]


def with_mhn_package(script: str) -> Any:
    """Run a script beside the mhn package, and read the JSON on its last line of output.

    The script can call `cpu_time`. That package needs NumPy 1, so it gets an environment of its own
    on first use.
    """
    environment = ROOT / "build" / "mhn-environment"
    python = environment / "bin" / "python"
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "mhn==1.2.3"], check=True)
        (environment / "ready").touch()
    script = (
        f"from __future__ import annotations\nimport time\n{inspect.getsource(cpu_time)}{script}"
    )
    run = subprocess.run([python, "-c", script], check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(run.stdout.splitlines()[-1])


def report(
    what: str, figure: float, unit: str, least: float | None = None, most: float | None = None
) -> None:
    """One line: a figure beside its target."""
    met = (least is None or figure >= least) and (most is None or figure <= most)
    target = f">= {least:g}" if least is not None else "" if most is None else f"<= {most:g}"
    verdict = target and ("met" if met else "MISSED")
    print(f"{what:<72}{figure:>10.4g} {unit:<7}{target:<9}{verdict}", flush=True)


@cache
def release() -> Path:
    """A copy of the package as it was at `RELEASE`."""
    folder = ROOT / "build" / RELEASE
    if not folder.exists():
        command = ["git", "archive", RELEASE, "scm_evam"]
        archive = subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=ROOT).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


def in_fresh_process(script: str, cores: int | None = 1, folder: Path = ROOT) -> dict[str, float]:
    """Time the last line of a script, and take its peak memory and any `figure` that it sets.

    It imports the package that is in `folder`.
    """
    *setup, timed = textwrap.dedent(script).strip().splitlines()
    lines = [
        "import json, resource, time",
        "figure = None",
        *setup,
        "began = time.process_time(), time.perf_counter()",
        timed,
        "cpu, wall = time.process_time() - began[0], time.perf_counter() - began[1]",
        "peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20",
        "print(json.dumps({'cpu': cpu, 'wall': wall, 'GiB': peak, 'figure': figure}))",
    ]
    threads = {"NUMBA_NUM_THREADS": str(cores or os.cpu_count())}
    command = [sys.executable, "-c", "\n".join(lines)]
    run = subprocess.run(
        command, check=True, stdout=subprocess.PIPE, cwd=folder, env=os.environ | threads
    )
    return json.loads(run.stdout.splitlines()[-1])
