import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import scm_evam as se
from tests.support.models import random_model
from tests.support.reference import DEAD, assert_sample_fits
from tests.support.schedules import seeds, treated_at_random, treated_models


def some_genotype(model, seed):
    """A genotype that can be observed, with its probability; rare ones count as much as common."""
    series = se.compile(model).frequencies().to_series().drop(DEAD, errors="ignore")
    series = series[series > 1e-9]
    return next(iter(series.sample(1, random_state=seed).items())) if len(series) else (None, 0)


def shares_of(tumours, genes, rows=slice(None)):
    present, extinct = tumours.present[rows], tumours.extinct[rows]
    return dict(se.Distribution.counted(genes, present, extinct, True))


@settings(max_examples=150)
@given(treated_models(), seeds)
def test_with_no_intervention_the_observed_genotype_returns(model, seed):
    observed, _ = some_genotype(model, seed)
    if observed:
        assert se.counterfactual(model, observed, n=300, seed=seed)[observed] == 1


@settings(max_examples=120)
@given(treated_models(genes=(2, 3), most=3), seeds)
def test_posterior_draws_agree_with_rejection(model, seed):
    """Both sets of noise go through another treatment, which shows any difference between them."""
    observed, chance = some_genotype(model, seed)
    if chance < 0.02:
        return
    rng = np.random.default_rng(seed)
    other = treated_at_random(model.untreated if seed % 2 else model, rng, 2)
    prior = se.draw_noise(model, 100_000, seed).extended(other, rng)
    tumours = se.simulate(model, prior)
    wanted = [gene in observed.split(", ") for gene in model.genes]
    kept = prior[np.flatnonzero((tumours.present == wanted).all(axis=1) & ~tumours.extinct)]
    posterior = se.posterior_noise(model, observed, 20_000, seed).extended(other, rng)
    by_rejection, by_paths = (
        shares_of(se.simulate(other, x), model.genes) for x in (kept, posterior)
    )
    for label in {*by_rejection, *by_paths}:
        p = max(by_rejection.get(label, 0), by_paths.get(label, 0), 0.002)
        error = math.sqrt(p * (1 / len(kept) + 1 / len(posterior)))
        assert abs(by_rejection.get(label, 0) - by_paths.get(label, 0)) < 5 * error


@pytest.mark.parametrize("family", ["ot", "oncobn", "hesbcn", "omhn", "landscape", "hyperhmm"])
def test_averaged_over_what_is_observed_counterfactuals_give_the_do_distribution(family):
    model = random_model(family, 4, seed=5)
    treatment = se.Inactivate("B"), se.Chance(se.Scale("C", 0.3), 0.5)
    at = 0 if isinstance(model.clock, se.Untimed) else 1
    total = pd.Series(dtype=float)
    for observed, p in se.compile(model).frequencies().items():
        outcome = se.counterfactual(model, observed, *treatment, at=at, n=20_000).to_series()
        total = total.add(p * outcome, fill_value=0)
    expected = dict(se.compile(model.intervene(*treatment, at=at)).frequencies())
    assert_sample_fits(total.to_dict(), expected, 20_000)


def test_halving_a_rate_by_closed_form():
    """A has come, so E < S; it still comes if 2E < S. That is (1/3) / (1/2)."""
    outcome = se.counterfactual(se.cbn({"A": []}, {"A": 1.0}), "A", se.Scale("A", 0.5))
    assert outcome.standard_error("A") == pytest.approx(math.sqrt(2 / 9 / 100_000), rel=0.01)
    assert abs(outcome["A"] - 2 / 3) < 4 * outcome.standard_error("A")
    assert not outcome.exact
    assert list(outcome.to_frame()) == ["frequency", "standard_error"]


def test_a_genotype_of_probability_1e_9():
    """A rare gene that came did so at a uniform time: at half the rate, half still come."""
    model = se.cbn({"A": [], "B": [], "C": []}, dict.fromkeys("ABC", 5e-4))
    assert se.compile(model).frequencies()["A, B, C"] < 1e-9
    outcome = se.counterfactual(model, "A, B, C", se.Scale("A", 0.5))
    assert outcome["B, C"] == pytest.approx(0.5, abs=0.01)
    late = model.intervene(se.Scale("B", 2), at=1)
    assert se.counterfactual(late, "A, B, C", se.Scale("A", 0.5), n=20_000)[
        "B, C"
    ] == pytest.approx(0.5, abs=0.02)


def test_a_blocked_attempt_is_not_handed_to_another_gene():
    model = se.hyperhmm([("WT", "A", 0.5), ("WT", "B", 0.5)], [0, 1, 0])
    assert se.counterfactual(model, "A", se.Kill("A"), n=1000)["WT"] == 1
    assert se.counterfactual(model, "B", se.Kill("A"), n=1000)["B"] == 1


@pytest.mark.parametrize(
    "model", [se.example("figure1"), se.cbn({"A": [], "C": ["A"]}, {"A": 1, "C": 1})]
)
def test_an_impossible_genotype_is_refused(model):
    with pytest.raises(se.InputError, match="'C' has probability 0"):
        se.counterfactual(model, "C", se.Kill("A"))
