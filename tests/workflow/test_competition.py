from dataclasses import replace

import numpy as np
import pytest

import scm_evam as se
from scm_evam.analysis.ranking import rank_targets
from scm_evam.model.mechanisms.epistasis import Epistasis, Fixation
from scm_evam.workflow import competition
from scm_evam.workflow.competition import under_competition

CHAIN = se.to_landscape(se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 3, "B": 3, "C": 0.5}), a=0.03)
# No sweep enters the valley at B, but a population tunnels through it to B, C.
VALLEY = se.landscape({"WT": 1, "A": 1.0005, "B": 0.999, "B, C": 1.3, "B, C, D": 1.5}, scale=2000)


@pytest.fixture(autouse=True)
def few_tumours(monkeypatch):
    monkeypatch.setattr(competition, "_MOST_IN_A_ROUND", 400)


def checked(model, ranked=None, **asked):
    question = se.Question(**asked)
    ranking = rank_targets(ranked or model, question, se.Computation())
    return under_competition(model, question, ranking)


def test_a_clear_best_target_stays_and_the_time_matches_the_mutations():
    found = checked(CHAIN)
    assert (found.stay_the_same, found.leaders, found.overtaking) == (True, ("A",), ())
    times = np.random.default_rng(0).exponential(found.generations, 300)
    grown = se.sample(CHAIN, 400, time=times, population=found.population)
    exact = se.predict(CHAIN).carriers().sum()
    assert grown.sum().sum() / 400 == pytest.approx(exact, rel=0.15)


def test_a_valley_changes_the_best_target():
    found = checked(VALLEY)
    assert (found.contenders, found.stay_the_same) == (("A",), False)
    assert "B" in found.overtaking


def test_a_tie_is_left_open():
    twins = se.to_landscape(se.cbn({"A": [], "B": []}, {"A": 1, "B": 1}), a=0.1)
    ranking = replace(rank_targets(twins, se.Question(), se.Computation()), contenders=("A",))
    found = under_competition(twins, se.Question(), ranking)
    assert (found.stay_the_same, set(found.leaders)) == (None, {"A", "B"})


def test_a_fitted_landscape_keeps_its_own_number_of_cells():
    fitness = Epistasis(["A", "B"], np.array([0.02, -0.03]), np.zeros((2, 2)))
    model = se.SCM({g: Fixation(g, fitness, 50, 0.005) for g in "AB"} | {"fitness": fitness})
    mixed = se.Ensemble([model, se.cbn({"A": [], "B": []}, {"A": 1, "B": 0.01})])
    found = checked(mixed, kind="inactivate", at=0.5)
    assert (found.population.size, found.leaders) == (200, ("A",))


def test_competition_is_not_blamed_for_what_the_landscapes_say_anyway():
    network = se.cbn({"C": [], "A": ["C"], "B": ["C"]}, {"A": 3, "B": 3, "C": 3})
    assert checked(se.Ensemble([CHAIN, network], [0.2, 0.8]), ranked=network) is None


def test_a_model_without_fitness_is_not_asked():
    assert checked(se.example("figure1")) is None
