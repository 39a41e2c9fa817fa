import numpy as np
import pytest
from scipy import integrate, stats

import scm_evam as se
from tests.support.models import names, random_model
from tests.support.reference import Reference, assert_matches, assert_sample_fits, shares


def line_of(rates):
    genes = names(len(rates))
    parents = {gene: genes[max(i - 1, 0) : i] for i, gene in enumerate(genes)}
    return se.cbn(parents, dict(zip(genes, rates, strict=True))), genes


@pytest.mark.parametrize("length", [5, 30, 150])
@pytest.mark.parametrize("mean", [1e-4, 1, 20, 45, 140, 400, 1e8])
def test_a_line_of_equal_rates_is_poisson(length, mean):
    model, genes = line_of([mean / 2] * length)
    frequencies = se.compile(model).frequencies(2)
    found = np.array([frequencies[genes[:count]] for count in range(length + 1)])
    expected = [*stats.poisson.pmf(range(length), mean), stats.poisson.sf(length - 1, mean)]
    assert found == pytest.approx(expected, rel=2e-10, abs=1e-300)
    assert found.min() >= 0


@pytest.mark.parametrize("time", [1e-9, 1e-4, 1, 1e5])
def test_stiff_independent_genes(time):
    rates = np.geomspace(1e-4, 1e8, 13)
    model = se.cbn({gene: [] for gene in names(13)}, dict(zip(names(13), rates, strict=True)))
    frequencies = se.compile(model).frequencies(time)
    assert np.allclose(frequencies.marginals(), -np.expm1(-rates * time), rtol=1e-10, atol=0)
    assert frequencies.to_series().min() >= 0


@pytest.mark.parametrize(
    "law",
    [
        stats.uniform(0, 5),
        stats.gamma(0.5),
        stats.lognorm(1.5),
        stats.expon(scale=2),
        stats.expon(1),
        stats.uniform(2, 0.01),
    ],
    ids=lambda law: law.dist.name,
)
@pytest.mark.parametrize("at", [0, 0.8])
def test_a_distribution_of_time_is_integrated(law, at):
    model = random_model("omhn", 3, seed=4).intervene(se.Kill("A"), se.Scale("B", 300), at=at)
    reference = Reference(model)
    expected, _ = integrate.quad_vec(
        lambda u: reference.at_time(law.ppf(u)), 0, 1, points=[law.cdf(at)], epsabs=1e-11, epsrel=0
    )
    assert_matches(se.compile(model).frequencies(law), reference.labelled(expected), 1e-9)
    assert_sample_fits(
        shares(se.sample(model, 10_000, time=law)), reference.labelled(expected), 10_000
    )


def test_a_discrete_distribution_of_steps():
    model = random_model("hyperhmm", 3, seed=0)
    expected = Reference(model).frequencies([1, 2, 3, 4])
    assert_matches(se.compile(model).frequencies(stats.randint(1, 5)), expected)


@pytest.mark.parametrize(
    ("family", "time", "reason"),
    [
        ("mhn", -1, "0 or more"),
        ("mhn", float("nan"), "finite"),
        ("mhn", [], "empty"),
        ("mhn", "late", "must be a number"),
        ("mhn", stats.norm(), "from 0 on"),
        ("mhn", stats.gamma, "freeze"),
        ("hyperhmm", 1.5, "whole numbers"),
        ("hyperhmm", stats.expon(), "whole numbers"),
        ("hyperhmm", 10**9, "limit"),
    ],
)
def test_bad_times_are_refused(family, time, reason):
    with pytest.raises(se.InputError, match=reason):
        se.compile(random_model(family, 2, 0)).frequencies(time)
