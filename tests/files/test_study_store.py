"""A study's store outlives new measures and new settings."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

import scm_evam as se
from scm_evam.study import store
from scm_evam.study.settings import Settings
from scm_evam.study.tasks import Task

SETTINGS, TASK = Settings.of(truths="nk", methods="ot"), Task("nk", 1, 500)
ROW = {"method": "ot", "objective": "mutations", "tau": 0.5, "regret": None, "relative_regret": 0.0}
ROW |= {"converged": True, "error": ""}
VERSION1 = Path(__file__).parent / "samples" / "version1"


@dataclass(frozen=True)
class LaterSettings(Settings):
    novelty: float = 0.0


def test_a_new_setting_at_its_default_resumes_an_older_store(tmp_path):
    store.Store(tmp_path, SETTINGS).save(TASK, [ROW])
    assert store.Store(tmp_path, LaterSettings(**vars(SETTINGS))).load(TASK)[0]["tau"] == 0.5
    with pytest.raises(se.InputError, match=r"novelty was the default, and is 0\.5 now"):
        store.Store(tmp_path, LaterSettings(**vars(SETTINGS), novelty=0.5))


def test_a_new_measure_is_unknown_in_older_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MEASURES", (*store.MEASURES, "novel"))
    kept = store.Store(tmp_path, SETTINGS)
    kept.save(TASK, [ROW, ROW | {"novel": 0.9}])
    assert [row["novel"] for row in kept.load(TASK)] == [None, 0.9]


@pytest.mark.parametrize("change", [{"tau": "high"}, {"novel": "high"}, {"converged": None}])
def test_a_row_of_the_wrong_type_is_refused(tmp_path, change):
    kept = store.Store(tmp_path, SETTINGS)
    kept.save(TASK, [ROW | change])
    with pytest.raises(se.InputError, match=rf"{next(iter(change))}.*delete this file"):
        kept.load(TASK)


def test_truths_keep_the_digests_that_stores_of_version_1_have():
    expected = json.loads((VERSION1 / "digests.txt").read_text())
    truths = {name: se.read(VERSION1 / f"{name}.json").best for name in expected}
    settings = Settings(**vars(SETTINGS) | {"truths": truths})
    assert store.described(settings)["truths"] == expected


def test_a_truth_with_draws_is_its_best_model():
    posterior = se.read(VERSION1 / "posterior.json")
    assert Settings.of(truths={"mine": posterior}).truths == {"mine": posterior.best}
