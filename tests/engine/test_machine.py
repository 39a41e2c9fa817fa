"""Progress, cancelling, and the limits of the machine."""

import os
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from scm_evam.engine import limits, machine
from scm_evam.engine.machine import Cancelled, in_threads, progress, watched


def test_a_watcher_hears_of_each_item_and_only_while_it_watches():
    heard = []
    with watched(lambda *news: heard.append(news)):
        assert list(progress("ab", "letters")) == ["a", "b"]
    list(progress("cd", "letters"))
    assert heard == [("letters", 0, 2), ("letters", 1, 2), ("letters", 2, 2)]


@pytest.mark.parametrize("stopped", ["outer", "inner"])
def test_cancelling_stops_the_threads(monkeypatch, stopped):
    monkeypatch.setattr(machine, "cores", lambda: 2)
    begun = []

    def work(item):
        begun.append(item)
        time.sleep(0.01)
        return list(progress([item], "inner"))

    def cancel(what, done, total):
        if what == stopped and done:
            raise Cancelled

    with watched(cancel), pytest.raises(Cancelled) as held:
        list(progress(in_threads(work, range(500)), "outer", 500))
    count = len(begun)
    time.sleep(0.05)
    assert held.value and len(begun) == count < 100


GIB = 1 << 30


@pytest.fixture
def unlimited(monkeypatch, tmp_path):
    """A host with 64 GiB free and 32 cores, whose control groups are in `tmp_path`."""
    for variable in list(os.environ):
        if variable.startswith(("SLURM_", "NUMBA_NUM")):
            monkeypatch.delenv(variable)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GIB))
    monkeypatch.setattr(limits, "_cores_of_host", lambda: 32)
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)


@pytest.mark.parametrize(
    ("own", "files", "free"),
    [
        ("0::/job/step", {"job/step/memory.max": "max"}, 64),
        ("0::/", {"memory.max": 4 * GIB, "memory.current": GIB}, 3),
        (
            "0::/job/step",
            {
                "job/step/memory.max": 9 * GIB,
                "job/memory.max": 4 * GIB,
                "job/memory.current": 3 * GIB,
                "job/memory.stat": f"anon 5\ninactive_file {GIB}",
            },
            2,
        ),
        (
            "5:cpu:/other\n4:memory:/docker/unseen",
            {"memory/memory.limit_in_bytes": 8 * GIB, "memory/memory.usage_in_bytes": 3 * GIB},
            5,
        ),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 9223372036854771712}, 64),
    ],
)
def test_the_limits_of_control_groups_are_seen(unlimited, tmp_path, own, files, free):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert machine.free_memory() == free * GIB


@pytest.mark.parametrize(("variable", "megabytes"), [("NODE", "9216"), ("CPU", "3072")])
def test_the_limits_of_a_slurm_job_are_seen(unlimited, monkeypatch, variable, megabytes):
    assert machine.cores() == 32
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "3")
    monkeypatch.setenv(f"SLURM_MEM_PER_{variable}", megabytes)
    assert machine.cores() == 3
    assert machine.free_memory() + psutil.Process().memory_info().rss == pytest.approx(
        9 * GIB, 0.01
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these")
@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_ulimit_and_affinity_are_seen(kind):
    program = f"""
import os, resource
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
resource.setrlimit(resource.{kind}, ({GIB}, {GIB}))
from scm_evam.engine import machine
assert machine.cores() == 1
machine.require_memory({GIB}, "this", "do less")
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "TooLargeError: this needs 1 GiB" in run.stderr
