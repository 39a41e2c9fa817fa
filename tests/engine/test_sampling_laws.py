"""Models whose time of sampling is a mixture of Erlang distributions."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import scm_evam as se
from tests.support.models import LAWS, random_model, sampled_by
from tests.support.precise import Precise
from tests.support.reference import Reference, assert_matches, assert_sample_fits, shares
from tests.support.schedules import seeds, treated_at_random

STEADY = se.SamplingLaw(stages=12)
CHAIN = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})


def test_one_gene_follows_the_laplace_transform():
    model = sampled_by(se.cbn({"A": []}, {"A": 2.0}), LAWS["stages"])
    expected = 0.3 * (1.5 / 3.5) ** 3 + 0.7 * (6 / 8) ** 3
    assert se.compile(model).frequencies()["WT"] == pytest.approx(expected, rel=1e-14)


def test_a_time_replaces_the_law():
    chain = se.compile(sampled_by(CHAIN, STEADY))
    assert chain.frequencies(1)["WT"] == pytest.approx(math.exp(-1))
    assert chain.frequencies(stats.expon(scale=2))["WT"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("stages", [2, 12, 100])
@pytest.mark.parametrize("at", [0.02, 0.5, 2.2, 1e200])
@pytest.mark.parametrize("rate", [1, 50])
def test_small_shares_keep_their_digits_under_a_schedule(stages, at, rate):
    """Once A is activated, the wild type is left to those that were sampled before."""
    model = sampled_by(se.cbn({"A": []}, {"A": rate}), se.SamplingLaw(stages=stages))
    model, leaving = model.do({"A": 1}, at=at), stages + rate
    expected = (stages / leaving) ** stages * special.gammainc(stages, leaving * at)
    assert se.compile(model).frequencies()["WT"] == pytest.approx(expected, rel=2e-10, abs=0)


@settings(max_examples=10)
@given(seeds, st.sampled_from([1e-3, 1, 8]))
def test_every_entry_of_a_schedule_is_right_in_relative_terms(seed, scale):
    law = se.SamplingLaw(means=[1 / scale], stages=3)
    model = sampled_by(random_model("mhn", 2, seed), law)
    model = treated_at_random(model, np.random.default_rng(seed), 3)
    found, expected = se.compile(model).frequencies(), Precise(model).frequencies()
    assert {label: found[label] for label in expected} == pytest.approx(expected, rel=5e-10, abs=0)


def test_twelve_stages_through_a_schedule_with_extinction():
    model = sampled_by(random_model("mhn", 3, 1), STEADY)
    model = model.intervene(se.Chance(se.Kill("A"), 0.6), at=0.7, until=1.1)
    expected = Reference(model).frequencies()
    assert_matches(se.compile(model).frequencies(), expected, 1e-10)
    assert_sample_fits(shares(se.sample(model, 20_000)), expected, 20_000)


@pytest.mark.parametrize("law", [STEADY, *LAWS.values()])
@pytest.mark.parametrize("at", [0, 0.6])
def test_posterior_noise_is_the_prior_noise_that_gives_the_genotype(law, at):
    model = sampled_by(CHAIN, law).intervene(se.Scale("B", 0.3), at=at)
    prior, drawn = se.draw_noise(model, 30_000), se.posterior_noise(model, "A", 5000, seed=1)
    kept = prior[np.flatnonzero((se.simulate(model, prior).present == [True, False]).all(axis=1))]
    assert (se.simulate(model, drawn).present == [True, False]).all()
    for one, other in zip(
        [kept.sampling, *kept.genes.T], [drawn.sampling, *drawn.genes.T], strict=True
    ):
        assert stats.ks_2samp(one, other).pvalue > 1e-4


def test_a_rare_genotype_tells_of_a_long_time():
    """A rate near 0 multiplies the density of the time by t, which adds one stage."""
    model = sampled_by(se.cbn({"A": []}, {"A": 1e-40}), STEADY)
    times = se.posterior_noise(model, "A", 5000).sampling
    assert stats.kstest(times, stats.gamma(13, scale=1 / 12).cdf).pvalue > 1e-4


def test_the_equations_and_the_landscape_keep_the_law():
    assert "S ~ 0.3 · Erlang(3, 1.5) + 0.7 · Erlang(3, 6)" in str(
        sampled_by(CHAIN, LAWS["stages"]).equations()
    )
    model = sampled_by(CHAIN, STEADY)
    assert_matches(se.compile(se.to_landscape(model)).frequencies(), Reference(model).frequencies())


def test_a_law_and_an_observation_exclude_each_other():
    with pytest.raises(se.InputError, match="not both"):
        se.Timed(se.Restriction(2.0), STEADY)
    with pytest.raises(se.InputError, match="cannot replace the observation"):
        sampled_by(CHAIN, STEADY).intervene(
            se.Chance(se.Replace("observation", se.Restriction(2.0)), 0.5)
        )
