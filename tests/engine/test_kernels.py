"""Compiled code is kept only while it is right, and a bad cache stops nothing."""

import errno
import importlib
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import caching

CALLER = """
import other
from other import STEP, doubled
from scm_evam.engine.jit import kernel

@kernel
def total(x):
    return doubled(x) + STEP + other.OFFSET
"""
OTHER = """
from scm_evam.engine.jit import kernel
STEP, OFFSET = {}, {}

@kernel
def doubled(x):
    return {} * x
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Calls the kernel as a new process would, and says whether it came from the cache."""
    from scm_evam.engine import kernel_cache

    monkeypatch.setattr(kernel_cache.numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "caller.py").write_text(CALLER)

    def call(*numbers):
        (tmp_path / "other.py").write_text(OTHER.format(*numbers))
        kernel_cache._source.cache_clear()
        for module in ("caller", "other"):
            monkeypatch.delitem(sys.modules, module, raising=False)
        total = importlib.import_module("caller").total
        return total(1), bool(total._compiled.stats.cache_hits)

    return call


def test_a_change_in_another_file_is_compiled_in(run):
    assert run(10, 100, 2) == (112, False)
    assert run(10, 100, 2) == (112, True)
    assert [run(10, 100, 3)[0], run(20, 100, 3)[0], run(20, 200, 3)[0]] == [113, 123, 223]


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_replaced(run, tmp_path, damaged):
    run(10, 100, 2)
    for file in tmp_path.rglob(damaged):
        file.write_bytes(file.read_bytes()[:40])
    assert [run(10, 100, 2), run(10, 100, 2)] == [(112, False), (112, True)]


def test_a_full_disk_stops_nothing(run, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert run(10, 100, 2) == (112, False)


def test_small_models_are_ranked_without_numba():
    program = """
import sys, scm_evam as se
se.rank(se.example("figure1")), se.rank(se.read("examples/data/lung_mhn.csv"))
sys.exit("numba" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])
