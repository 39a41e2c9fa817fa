"""Progress, cancelling, and the limits of the machine."""

import time

import pytest

from scm_evam.engine import machine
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
