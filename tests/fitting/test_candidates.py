"""The candidates of the ensemble: their gradients, and the models that they hand over."""

import numpy as np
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


@timings
@pytest.mark.parametrize("is_cut", [False, True])
def test_gradients_match_finite_differences(timing, is_cut, monkeypatch):
    if is_cut:
        monkeypatch.setattr(prepared, "USUAL_SUBSETS", 45)
    data, rng = prepared.Prepared.of(Cohort.from_frame(COHORT), 0), np.random.default_rng(0)
    assert (data.cut != UNCUT) == is_cut
    counts = data.cohort.reweighted(rng).counts
    for candidate in candidates_for(data, timing):
        prior = candidate._prior
        is_free = prior.sd > 0
        point = prior.centre + is_free * rng.normal(0, 0.2, len(is_free))
        gradient = candidate._evaluate(point, counts)[1][is_free]
        differences = [
            candidate._evaluate(point + step, counts)[0]
            - candidate._evaluate(point - step, counts)[0]
            for step in 1e-5 * np.eye(len(point))[is_free]
        ]
        expected = np.array(differences) / 2e-5
        assert gradient == pytest.approx(expected, rel=1e-4, abs=1e-4), candidate.name


@timings
def test_each_candidates_likelihood_is_the_engines_on_its_model(timing):
    data = prepared.Prepared.of(Cohort.from_frame(COHORT), 0)
    for candidate in candidates_for(data, timing):
        fitted = candidate.central
        engine = se.log_likelihood(fitted.model, COHORT).sum()
        assert fitted.log_likelihood == pytest.approx(engine, abs=1e-6), candidate.name


def test_a_cohort_that_is_followed_in_part_says_so_and_keeps_its_frequencies(monkeypatch):
    monkeypatch.setattr(prepared, "USUAL_SUBSETS", 60)
    model = se.fit(COHORT, members=10)
    assert 3 <= model.info["fit"]["mutations_followed"] < COHORT.sum(axis=1).max()
    predicted = se.predict(model).marginals()
    assert predicted.to_dict() == pytest.approx(COHORT.mean().to_dict(), abs=0.1)
