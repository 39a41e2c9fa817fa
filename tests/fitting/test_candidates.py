"""The candidates of the ensemble: their gradients, and the models that they hand over."""

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.ensemble import catalogue, prepared
from scm_evam.fitting.ensemble.candidates import Smooth
from scm_evam.fitting.likelihoods.passes import UNCUT
from tests.support.models import random_model

COHORT = se.sample(random_model("mhn", 6, 1), 150)
timings = pytest.mark.parametrize(
    "timing",
    [catalogue.EXPONENTIAL, *catalogue.OTHER_TIMINGS],
    ids=lambda timing: timing.name or "exponential",
)


def candidates_for(data, timing):
    """The oMHNs come first, since the MHNs share their arrays and must not inherit from them."""
    shapes = catalogue.networks(data, catalogue.NETWORKS) + catalogue.landscapes(data)
    shapes.sort(key=lambda shape: shape.family != "omhn")
    return [
        Smooth(data, shape, catalogue.EXPONENTIAL if shape.family == "omhn" else timing)
        for shape in shapes
    ]


def allow_subsets(monkeypatch, most):
    monkeypatch.setattr(prepared, "FEW_SUBSETS", most)
    monkeypatch.setattr(prepared, "USUAL_SUBSETS", most)


def messy():
    """The cohort with gaps, and with two covariates that have gaps too."""
    rng = np.random.default_rng(0)
    kinds = rng.choice(np.array(["x", "y", None]), len(COHORT))
    doses = rng.choice([0, 1, 5, np.nan], len(COHORT))
    return COHORT.mask(rng.random(COHORT.shape) < 0.2), pd.DataFrame({"kind": kinds, "dose": doses})


@timings
@pytest.mark.parametrize("is_cut", [False, True])
@pytest.mark.parametrize("is_messy", [False, True])
def test_gradients_match_finite_differences(timing, is_cut, is_messy, monkeypatch):
    if is_cut:
        allow_subsets(monkeypatch, 45)
    cohort = Cohort.from_frame(*messy()) if is_messy else Cohort.from_frame(COHORT)
    data, rng = prepared.Prepared.of(cohort, 0), np.random.default_rng(0)
    assert (data.cut != UNCUT) == is_cut
    counts = data.cohort.reweighted(rng).counts
    for candidate in candidates_for(data, timing):
        likelihood = candidate.likelihood
        point = likelihood.prior.centre + rng.normal(0, 0.2, len(likelihood.prior.sd))
        directions = rng.normal(size=(4, len(point)))
        differences = [
            likelihood(point + step, counts)[0] - likelihood(point - step, counts)[0]
            for step in 1e-6 * directions
        ]
        slopes = directions @ likelihood(point, counts)[1]
        assert slopes == pytest.approx(np.array(differences) / 2e-6, abs=1e-4), candidate.name


@timings
def test_each_candidates_likelihood_is_the_engines_on_its_model(timing):
    data = prepared.Prepared.of(Cohort.from_frame(COHORT), 0)
    for candidate in candidates_for(data, timing):
        fitted = candidate.central
        engine = se.log_likelihood(fitted.model, COHORT).sum()
        assert fitted.log_likelihood == pytest.approx(engine, abs=1e-6), candidate.name


def test_gaps_and_covariates_give_the_likelihood_of_the_engine():
    cohort, covariates = messy()
    covariates = covariates.fillna({"kind": "z", "dose": 2})
    data = prepared.Prepared.of(Cohort.from_frame(cohort, covariates), 0)
    for candidate in candidates_for(data, catalogue.OTHER_TIMINGS[0])[::3]:
        fitted = candidate.central
        engine = se.log_likelihood(fitted.model, cohort, covariates).sum()
        assert fitted.log_likelihood == pytest.approx(engine, abs=1e-6), candidate.name


@pytest.mark.parametrize("terrain", ["landscape with triples", "rough landscape"])
def test_held_out_samples_have_no_part_in_the_fit_that_predicts_them(terrain):
    sparse = COHORT[COHORT.sum(axis=1) <= 3]
    heavy = pd.DataFrame([[1, 1, 1, 1, 1, 0], [0, 1, 1, 1, 1, 1]], columns=COHORT.columns)
    chances = []
    # The second heavy sample is held out, or else is not there at all.
    for count in (2, 1):
        cohort = Cohort.from_frame(pd.concat([sparse, heavy[:count]]))
        held = cohort.counts * (cohort.genotypes.sum(axis=1) == 5)
        data = prepared.Prepared.of(cohort, 0)
        (shape,) = (shape for shape in catalogue.landscapes(data) if shape.name == terrain)
        logs = Smooth(data, shape, catalogue.EXPONENTIAL).held_out(held)
        chances.append(logs[cohort.genotypes.sum(axis=1) <= 3] @ cohort.counts[held == 0])
        assert not shape.likelihood.residual[data.sets.depth > 3].any()
    assert chances[0] == pytest.approx(chances[1], abs=1)


def test_a_cohort_that_is_followed_in_part_says_so_and_keeps_its_frequencies(monkeypatch):
    allow_subsets(monkeypatch, 60)
    model = se.fit(COHORT, members=10)
    assert 4 <= model.info["fit"]["mutations_followed"] < COHORT.sum(axis=1).max()
    predicted = se.predict(model).marginals()
    assert predicted.to_dict() == pytest.approx(COHORT.mean().to_dict(), abs=0.1)
