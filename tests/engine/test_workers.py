import signal
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import psutil
import pytest

import scm_evam as se
from scm_evam.engine import workers
from scm_evam.engine.workers import as_finished, in_order

BUSY = """
import time
from scm_evam.engine.workers import as_finished
for _ in as_finished(time.sleep, [0, 100, 100], "Sleeping", workers=2):
    print("begun", flush=True)
"""


def survivors(processes, seconds=20):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + seconds
    while (alive := list(filter(running, processes))) and time.monotonic() < deadline:
        time.sleep(0.1)
    for process in alive:
        process.kill()
    return alive


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_its_parent(how):
    command = [sys.executable, "-c", BUSY]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        assert parent.stdout.readline() == b"begun\n"
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(how)
    assert len(children) >= 2
    assert survivors(children) == []


def test_a_worker_can_write_to_a_large_array():
    arrays = [np.zeros(500_000), np.zeros(500_000)]
    done = as_finished(np.ndarray.sort, arrays, "Sorting", workers=2)
    assert sorted(done) == [(0, None), (1, None)]


def test_a_run_that_is_left_stops_its_workers_quietly():
    def own_process_after(seconds):
        time.sleep(seconds)
        return psutil.Process().pid

    results = as_finished(own_process_after, [0, 100, 100], "Sleeping", workers=2)
    worker = psutil.Process(next(results)[1])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results.close()
    assert (survivors([worker]), caught) == ([], [])


@pytest.fixture
def cluster(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "WORKER_WAIT", 2)
    monkeypatch.setattr(workers, "CONNECT_WAIT", 3)
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1"}
    with distributed.LocalCluster(
        n_workers=0, threads_per_worker=1, dashboard_address=None, **options
    ) as cluster:
        yield cluster


def test_a_cluster_with_no_worker_is_given_up_after_the_stated_wait(cluster, caplog):
    with pytest.raises(se.InputError, match="no worker for 2 seconds"):
        in_order(abs, [-1], "Testing", scheduler=cluster.scheduler_address)
    assert "has no worker; waiting up to 2 seconds" in caplog.text


def test_a_late_worker_is_waited_for_and_so_is_a_long_job(cluster):
    threading.Timer(1, cluster.scale, [1]).start()
    assert in_order(time.sleep, [3], "Testing", scheduler=cluster.scheduler_address) == [None]


@pytest.mark.parametrize("lost", ["no worker for", "scheduler at .* was lost"])
def test_what_a_run_loses_is_named(cluster, lost):
    cluster.scale(1)
    results = as_finished(time.sleep, [0.1] * 100, "Testing", scheduler=cluster.scheduler_address)
    next(results)
    if "scheduler" in lost:
        cluster.close()
    else:
        cluster.scale(0)
    with pytest.raises(se.InputError, match=lost):
        list(results)
