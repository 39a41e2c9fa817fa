"""At fixed times every value is right in relative terms, however small it is."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import scm_evam as se
from scm_evam.engine.exact.storage import Budget
from scm_evam.model.sampling_times import AtTimes
from tests.support.models import names, random_model
from tests.support.schedules import seeds, treated_at_random

pytest.importorskip("mpmath")
from tests.support.precise import Precise


def close(expected, rel=5e-10):
    return pytest.approx(expected, rel=rel, abs=1e-300)


def apart(rates):
    genes = names(len(rates))
    log_theta = pd.DataFrame(np.diag(np.log(rates)), index=genes, columns=genes)
    return se.mhn(log_theta)


def stiff_model(seed, genes=3):
    rng, labels = np.random.default_rng(seed), names(genes)
    log_theta = rng.normal(size=(genes, genes)) * rng.choice([1, 4, 10])
    model = se.mhn(pd.DataFrame(log_theta, index=labels, columns=labels))
    model = model if seed % 3 else random_model("hesbcn", genes, seed)
    moment = 10 ** rng.uniform(-3, 2)
    for entry in treated_at_random(model, rng, seed % 4).interventions:
        until = entry.until and entry.until * moment
        model = model.intervene(entry.intervention, at=entry.at * moment, until=until)
    return model, moment


@settings(max_examples=40)
@given(
    seeds, st.lists(st.sampled_from([1e-30, 1e-3, 0.5, 1, 1.3, 7, 40, 1e4]), min_size=1, max_size=2)
)
def test_every_frequency_of_a_stiff_schedule(seed, factors):
    model, moment = stiff_model(seed)
    times = [moment * factor for factor in factors]
    found, expected = se.compile(model).frequencies(times), Precise(model).frequencies(times)
    assert {label: found[label] for label in expected} == close(expected)


@settings(max_examples=10)
@given(seeds)
def test_every_late_hitting_probability(seed):
    model, moment = stiff_model(seed, 2)
    found, expected = se.compile(model).hitting(5 * moment), Precise(model).hitting(5 * moment)
    del expected["(extinct)"]
    assert {label: found[label] for label in expected} == close(expected)


@pytest.mark.parametrize("time", [1e-310, 1e-200, 1e-12, 0.1, 3, 60, 1e9, 1.7e308])
@pytest.mark.parametrize("genes", [3, 7, 13])
def test_every_genotype_of_independent_genes(genes, time):
    rates = np.geomspace(1e-3, 1e4, genes)
    frequencies = se.compile(apart(rates)).frequencies(time)
    present = (np.arange(1 << genes)[:, None] >> np.arange(genes) & 1).astype(bool)
    exposure = np.array([rate * time for rate in rates.tolist()])
    expected = np.where(present, -np.expm1(-exposure), np.exp(-exposure)).prod(axis=1)
    np.testing.assert_allclose(
        frequencies.at(present), expected, rtol=5e-10, atol=1e-318 if time < 1e-300 else 1e-300
    )


@pytest.mark.parametrize("time", [15, 150, 230])
def test_conditioning_on_a_gene_that_has_all_but_surely_come(time):
    model = se.cbn({"A": [], "B": []}, {"A": 0.05, "B": 3})
    expected = -math.expm1(-0.05 * time)
    assert se.probability(model, {"A": 1}, given={"B": 0}, time=time) == close(expected)
    assert se.compare(model, "B", time=time).loc["A", "conditioned"] == close(expected)
    assert se.compile(model).frequencies(time).given({"B": 0})["A"] == close(expected)


def test_a_condition_past_the_smallest_float_is_refused():
    frequencies = se.compile(apart([0.05, 3])).frequencies(247)
    with pytest.raises(se.InputError, match="cannot condition on B = 0"):
        frequencies.given({"B": 0})


@pytest.mark.parametrize("time", [30, 120])
def test_no_kill_lowers_the_wild_type(time):
    rates = [1.5, 0.7, 0.7, 2.0, 1e-3]
    ranking = se.rank(apart(rates), "wild_type", time=time)
    assert ranking["rank"].to_dict() == {"D": 1, "A": 2, "B": 3, "C": 3, "E": 5, "(none)": 6}
    assert ranking.loc["D", "value"] == close(math.exp(-(sum(rates) - 2) * time))
    assert not ranking["worse"].any()


def test_the_few_survivors_of_a_late_kill_are_ranked():
    ranking = se.rank(apart([3, 2, 0.01]), "mutations", at=50, time=60)
    others = -math.expm1(-0.01 * 60) + 1
    assert ranking.loc[["A", "B"], "value"].tolist() == close(
        [math.exp(-150) * others, math.exp(-100) * others]
    )


@pytest.mark.parametrize(
    ("law", "rate", "survival"),
    [
        (stats.gamma(50), 100, 101.0**-50),
        (stats.gamma(2), 1e12, (1 + 1e12) ** -2),
        (stats.uniform(10, 5), 30, math.exp(-300) / 150),
        (stats.expon(4), 100, math.exp(-400) / 101),
        (stats.chi2(9), 1e6, (1 + 2e6) ** -4.5),
        (stats.poisson(300), 2, math.exp(300 * math.expm1(-2))),
        (stats.expon(scale=1e200), 1, 1e-200),
    ],
    ids=lambda value: getattr(getattr(value, "dist", None), "name", ""),
)
def test_a_small_probability_that_comes_from_the_earliest_samples(law, rate, survival):
    assert se.compile(apart([rate])).frequencies(law)["WT"] == close(survival, 1e-8)


@pytest.mark.parametrize(
    ("law", "later"), [(stats.gamma(2), special.gammaincc(2, 200)), (stats.geom(0.5), 0.5**199)]
)
def test_a_small_probability_that_comes_from_the_latest_samples(law, later):
    model = se.cbn({"A": []}, {"A": 0}).do({"A": 1}, at=200)
    assert se.compile(model).frequencies(law)["A"] == close(later, 1e-8)


def test_a_very_early_exponential_time_keeps_its_rare_genotypes():
    for scale in (1e-200, 1e-310):
        frequencies = se.compile(apart([2])).frequencies(stats.expon(scale=scale))
        assert frequencies["A"] / scale == close(2, 1e-6)


def test_a_tiny_blocked_weight_stays_in_place():
    model = se.hyperhmm([("WT", "A", 1e-20), ("WT", "B", 1.0), ("B", "A, B", 1.0)], None)
    assert se.compile(model.intervene(se.Kill("A"))).frequencies(3)["WT"] == close(1e-60)


def test_many_leaps_count_against_a_budget_unless_only_marginals_are_read():
    rates = np.linspace(1, 2, 13)
    chain = se.compile(apart(rates)).within(Budget(work=100 * 2**13))
    assert chain.for_marginals().frequencies(30).marginals().tolist() == close([1] * 13)
    with pytest.raises(se.TooLargeError, match="so late a time"):
        chain.frequencies(30)


def test_many_slow_gains_by_the_earlier_of_two_close_times():
    genes = names(24)
    line = se.cbn(
        {g: genes[max(i - 1, 0) : i] for i, g in enumerate(genes)}, dict.fromkeys(genes, 0.01)
    )
    times, weights = np.array([1.01, 2]), np.array([1, 1e-20])
    found = se.compile(line).sampled(AtTimes(times, weights))[genes]
    assert found == close(weights @ stats.poisson.sf(23, 0.01 * times))
