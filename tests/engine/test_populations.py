"""Populations of cells, against closed forms, differential equations and the sweep."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import solve_ivp

import scm_evam as se
from scm_evam.engine.population import growth
from scm_evam.engine.population.growth import Clones, Growth
from scm_evam.engine.population.simulator import grown
from scm_evam.engine.simulation.variables import Watch
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import all_genotypes, as_labels, as_rows
from scm_evam.model.landscapes import landscape_table
from scm_evam.model.mechanisms import Factor, Scaled, Selection
from scm_evam.model.mechanisms.epistasis import Epistasis, Fixation

RIVALS = se.landscape({"WT": 1.0, "A": 1.2, "B": 1.1, "A, B": 1.35})


def tumours(model, population, n, time, start="WT", seed=0, watch=None):
    return grown(model, population, n, seed, time, as_rows([start], model.genes), watch)


def assert_share(seen, expected, allowed=0.0):
    """Within 3.5 standard errors, and any relative error that is `allowed`."""
    noise = 3.5 * math.sqrt(expected * (1 - expected) / len(seen))
    assert abs(np.mean(seen) - expected) < noise + allowed * expected


def final_sizes(model, population, n, time):
    start = as_rows(["WT"], model.genes)
    seeds = np.random.default_rng(0).integers(1 << 64, size=n, dtype=np.uint64)
    phase = Growth(model, model.branches[0].phases[0], population, start)
    clones, _, _ = phase.run(Clones.founders(n, start, population), seeds, 0.0, np.full(n, time))
    return np.bincount(clones.tumour, clones.cells, n)


@pytest.mark.parametrize(("start", "size"), [("WT", 20), ("A", 4)])
def test_exponential_growth_dies_out_as_kendall_says(start, size):
    grows = math.exp(0.2 * 15)
    of_one_cell = 15 / 16 if start == "WT" else (grows - 1) / (1.2 * grows - 1)
    seen = tumours(RIVALS, se.Population("exponential", size, 0), 3000, 15, start)
    assert_share(seen.extinct, of_one_cell**size)
    assert not seen.present[seen.extinct].any()
    assert (seen.time[seen.extinct] <= 15).all() and (seen.time[~seen.extinct] == 15).all()


@pytest.mark.parametrize(("size", "time"), [(500, 10.0), (10**6, 1000.0), (50, 10.0)])
def test_a_crowded_size_wavers_as_detailed_balance_says(size, time):
    cells = np.arange(max(size - 12 * int(size**0.5), 1), size + 12 * int(size**0.5))
    deaths = cells * np.log1p(cells * (math.e - 1) / size)
    logs = np.append(0, np.cumsum(np.log(cells[:-1] / deaths[1:])))
    law = np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()
    mean, sd = law @ cells, math.sqrt(law @ (cells - law @ cells) ** 2)
    # Doomed mutants keep the tumour from resting.
    doomed = se.landscape({"WT": 1.0, "A": 0.0})
    seen = final_sizes(doomed, se.Population(size=size, mutation_rate=3 / size), 1500, time)
    assert seen.mean() == pytest.approx(mean, abs=0.1 * sd)
    assert seen.std() == pytest.approx(sd, rel=0.07)


def test_the_time_to_a_size_is_the_chains_first_passage():
    wait = total = 0.0
    for cells in range(30, 130):
        wait = (1 + cells * math.log1p(cells * (math.e - 1) / 100) * wait) / cells
        total += wait * (cells >= 100)
    seen = tumours(RIVALS, se.Population(size=100, mutation_rate=0, detection_size=130), 2000, None)
    assert seen.time.mean() == pytest.approx(total, rel=0.1)


def test_a_valley_is_crossed_at_the_rate_of_tunnelling():
    valley = se.landscape({"WT": 1.0, "A": 0.99, "B": 0.99, "A, B": 1.5})
    # The chance that a lineage in the valley ever leaves a double mutant that lasts.
    lasts = max(np.roots([0.99, 0.01, -1e-5 * 0.99 / 3]))
    expected = -math.expm1(-2 * 0.1 * lasts * (4000 - 100 - 25))
    seen = tumours(valley, se.Population(size=10_000), 5000, 4000)
    assert_share(seen.present.all(axis=1), expected)


def assert_alike(present, frequencies):
    seen = [(present == row).all(axis=1).sum() for row in all_genotypes(2)]
    assert stats.chisquare(seen, len(present) * frequencies.at(all_genotypes(2))).pvalue > 0.001


def test_rare_mutations_fix_in_the_order_of_the_sweep():
    model = se.landscape({"WT": 1.0, "A": 1.02, "B": 1.04, "A, B": 1.05})
    rare = se.Population(size=1000, mutation_rate=1e-8)
    assert_alike(tumours(model, rare, 1000, 30 / 1e-5).present, se.predict(model, time=30))
    # The test can tell: with common mutations the fitter mutant nearly always wins.
    common = se.Population(size=10**6, mutation_rate=1e-4)
    assert tumours(model, common, 50, 230).present[:, 1].all()


def test_a_fitted_landscape_is_the_limit_of_a_population_of_one_over_its_drift():
    fitness = Epistasis(["A", "B"], np.array([-0.004, 0.01]), np.array([[0, 0.01], [0.01, 0]]))
    genes = {gene: Fixation(gene, fitness, scale, 0.005) for gene, scale in [("A", 150), ("B", 50)]}
    model, rare = se.SCM(genes | {"fitness": fitness}), se.Population(size=200, mutation_rate=1e-7)
    seen = tumours(model, rare, 700, 100 / (200 * 1e-7))
    assert_alike(seen.present, se.predict(model, time=1))


GENES, PRESENT = ("A", "B", "C"), all_genotypes(3)
A, B, C = PRESENT.T
ONES, SAME = np.ones((8, 3)), np.arange(8)
# What each does by hand: factors on birth, factors on mutation, and where each genotype is moved.
BY_HAND = {
    "kill": (se.Kill("A"), ~A, ONES, SAME),
    "kill when": (se.Kill("A", when={"B": 0}), ~A | B, ONES, SAME),
    "inactivate": (se.Inactivate("B"), 1, ONES * [1, 0, 1], SAME & 0b101),
    "activate": (se.Activate("C"), 1, ONES, SAME | 0b001),
    "scale fitness": (se.ScaleFitness("C", 0.6), np.where(C, 0.6, 1), ONES, SAME),
    "scale": (se.Scale("A", 4), 1, ONES * [4, 1, 1], SAME),
    "scale when": (se.Scale("B", 5, when={"A": 1}), 1, 1 + np.outer(A, [0, 4, 0]), SAME),
    "policy": (se.Policy.blocking({"WT": "C"}, GENES), 1, 1 - np.outer(SAME == 0, [0, 0, 1]), SAME),
}


def without_chance(fitness, population, name):
    """The cells at the time 30, with a treatment from 10 until 20."""
    cells = np.where(SAME == 0, float(population.size), 0)
    for phase, (begins, ends) in enumerate(pairwise([0, 10, 20, 30])):
        _, on_birth, on_mutation, moved = BY_HAND[name] if phase == 1 else (None, 1, ONES, SAME)
        births = fitness / fitness[0] * on_birth
        cells, matrix = np.bincount(moved, cells, 8) * (births > 0), np.diag(births)
        for parent, gene in zip(*np.nonzero(~PRESENT), strict=True):
            child = parent | 4 >> gene
            rate = population.mutation_rate * on_mutation[parent, gene]
            matrix[child, parent] = births[parent] * rate * (births[child] > 0)

        def slope(_, n, matrix=matrix):
            crowded = math.log1p(n.sum() * (math.e - 1) / population.size)
            return matrix @ n - (crowded if population.growth == "mcfarland" else 1) * n

        cells = solve_ivp(slope, (begins, ends), cells, rtol=1e-7).y[:, -1]
    return cells


def error_of_large_tumour(fitness, population, name):
    """The largest error in a clone's cells, as a share of all the cells."""
    model = landscape_table(GENES, PRESENT, fitness, 1).intervene(BY_HAND[name][0], at=10, until=20)
    history = se.clone_history(model, population, 30, points=1, least_share=0)
    seen = history.iloc[-1].reindex(as_labels(PRESENT, GENES), fill_value=0)
    expected = without_chance(fitness, population, name)
    return np.abs(seen - expected).max() / expected.sum()


@pytest.mark.parametrize("name", BY_HAND)
@settings(max_examples=4)
@given(st.sampled_from(["mcfarland", "exponential"]), st.integers(0, 1000))
def test_a_large_tumour_follows_its_differential_equation(name, kind, seed):
    fitness = 2 * np.append(1, np.random.default_rng(seed).uniform(0.9, 1.25, 7))
    assert error_of_large_tumour(fitness, se.Population(kind, 10**9, 0.01), name) < 0.003


def test_the_error_falls_as_the_square_of_the_step():
    fitness = np.array([1, 1.1, 1.05, 1.3, 0.98, 1.25, 1.1, 1.5])
    coarse, fine = (
        error_of_large_tumour(
            fitness, se.Population(size=10**11, mutation_rate=0.003, step=step), "scale"
        )
        for step in (0.5, 0.25)
    )
    assert 3 * fine < coarse < 0.01


def test_rare_mutants_are_scaled_and_each_gene_has_its_own_rate():
    rates = se.Population(size=300, mutation_rate={"A": 1e-5, "B": 4e-5})
    model = se.landscape({"WT": 1.0, "A": 1.5, "B": 1.5})
    treated = model.intervene(se.Scale("B", 0.25, when={"A": 0}))
    assert_share(tumours(model, rates, 500, 10**4).present[:, 0], 1 / 5)
    assert_share(tumours(treated, rates, 500, 10**4).present[:, 0], 1 / 2)


def test_a_late_kill_is_followed_by_relapse_or_by_extinction():
    cells = se.Population(size=10**5, mutation_rate=1e-4)
    treated = RIVALS.intervene(se.Kill("A"), at=50)
    after, before = (se.clone_history(model, cells, 100) for model in (treated, RIVALS))
    assert after.loc[:49, ["WT", "A"]].equals(before.loc[:49, ["WT", "A"]])
    assert after.loc[50].sum() < after.loc[49].sum() / 5
    assert after.loc[100].idxmax() == "B" and after.loc[100].sum() > 10**5
    assert not after.loc[50:, "A"].any()
    too_late = tumours(RIVALS.intervene(se.Kill("A"), at=400), cells, 20, [399, 400])
    assert 0 < too_late.extinct.sum() < 20
    assert (too_late.extinct == (too_late.time == 400)).all()


def test_a_sample_is_the_majority_or_one_cell():
    neutral = se.landscape({"WT": 1.0, "A": 1.0})
    cells = se.Population(size=10**8, mutation_rate=0.01)
    # A mutation adds a cell and leaves its parent, so wild cells are 1 / (1 + rate · time).
    assert not tumours(neutral, cells, 20, 97).present.any()
    assert tumours(neutral, cells, 20, 103).present.all()
    assert_share(tumours(neutral, replace(cells, biopsy="cell"), 1000, 25).present, 0.2)


def test_coins_and_strata_take_their_shares():
    smoker = se.Covariate("smoker", ("no", "yes"))
    covariates = se.Covariates((smoker,), (("no",), ("yes",)), (0.7, 0.3), {"A": (-50, 0)})
    model = se.SCM(se.landscape({"WT": 1.0, "A": 1.5}).natural, covariates=covariates)
    cells, treated = (
        se.Population(size=10**4, mutation_rate=1e-3),
        model.intervene(se.Chance(se.Kill("A"), 0.2)),
    )
    before, after = (tumours(one, cells, 1000, 30) for one in (model, treated))
    assert (before.present[:, 0] == before.stratum).all()
    assert (before.stratum == after.stratum).all()
    assert_share(after.present, 0.3 * 0.8)


def test_a_genotype_is_hit_once_it_is_the_largest_clone():
    chain = se.landscape({"WT": 1.0, "A": 1.3, "A, B": 1.5})
    cells, focal = se.Population(size=10**6, mutation_rate=1e-4), as_rows(["A"], chain.genes)
    early, late = (tumours(chain, cells, 10, 150, watch=Watch(focal, since)) for since in (0, 120))
    assert early.hit.all() and early.present.all() and not late.hit.any()


@dataclass(frozen=True)
class OwnFitness:
    parents: tuple
    gains: tuple

    def propensity(self, present):
        return np.exp(present @ np.array(self.gains))

    def equation(self, gene):
        return "W = exp(gains)"


def with_fitness(fitness):
    return se.SCM(
        {gene: Selection(gene, fitness) for gene in fitness.parents} | {"fitness": fitness}
    )


def test_a_fitness_of_ones_own_on_100_genes_grows_as_the_built_in_one(monkeypatch):
    genes, gains = tuple(f"g{k}" for k in range(100)), np.linspace(-0.1, 0.2, 100)
    own = with_fitness(OwnFitness(genes, tuple(gains))).intervene(se.Kill("g99"))
    built_in = with_fitness(Epistasis(genes, gains, np.zeros((100, 100)))).intervene(se.Kill("g99"))
    cells = se.Population(size=1000, detection_size=2000)
    seen = tumours(own, cells, 20, 150).present
    # A small table is outgrown again and again, which must change nothing.
    monkeypatch.setattr(growth, "_FEWEST_SLOTS", 16)
    assert (seen == tumours(built_in, cells, 20, 150).present).all()
    assert seen[:, 64:99].sum() > 30 > 10 * seen[:, :33].sum() and not seen[:, 99].any()


def test_an_error_in_a_fitness_of_ones_own_comes_through():
    with pytest.raises(se.InputError, match="gives nan"):
        tumours(
            with_fitness(OwnFitness(("A",), (0.0,))).intervene(
                se.Replace("fitness", OwnFitness(("A",), (math.nan,)))
            ),
            se.Population(),
            1,
            100,
        )


def test_the_fitness_can_be_replaced_and_a_natural_factor_acts_on_mutation():
    cells = se.Population(size=10**5, mutation_rate=1e-4)
    only_b = se.landscape({"WT": 1.0, "B": 1.3}, genes=["A", "B"]).natural["fitness"]
    replaced = RIVALS.intervene(se.Replace("fitness", only_b))
    closed = se.SCM(dict(RIVALS.natural) | {"A": Scaled(RIVALS.natural["A"], (Factor(0.0),))})
    for model in (replaced, closed):
        assert (tumours(model, cells, 5, 150).present == [False, True]).all()


def test_too_many_genotypes_are_refused(monkeypatch):
    monkeypatch.setattr(growth, "_MOST_SLOTS", growth._FEWEST_SLOTS)
    many = with_fitness(Epistasis([f"g{k}" for k in range(40)], np.zeros(40), np.zeros((40, 40))))
    with pytest.raises(TooLargeError, match="meets over 3,072 genotypes; lower time="):
        tumours(many, se.Population(size=10**9, mutation_rate=1e-3), 1, 100)


@pytest.mark.parametrize(
    ("model", "options", "time", "reason"),
    [
        (se.cbn({"A": []}, {"A": 1}), {}, 1, "this CBN has none"),
        (RIVALS.intervene(se.Replace("A", se.Restriction(1.0)), at=5), {}, 1, "rate of a whole"),
        (se.reversible(RIVALS, losses={"A": 1}), {}, 1, "reversible"),
        (RIVALS.intervene(se.Scale("B", 1e6)), {}, 1, "chance 10, which is above 1"),
        (RIVALS, {}, None, "give time= or detection_size="),
        (RIVALS, {}, "stationary", "no long run"),
        (RIVALS, {"detection_size": 10**6, "mutation_rate": 0}, None, "neither reach 1,000,000"),
        (RIVALS, {"mutation_rate": {"A": 1e-5}}, 1, "no rate for 'B'"),
        (RIVALS, {"mutation_rate": {"A": 0, "b": 0}}, 1, "did you mean 'B'"),
        (RIVALS, {"growth": "logistic"}, 1, "one of mcfarland, exponential"),
        (RIVALS, {"size": 0}, 1, "whole number of 1 or more"),
        (RIVALS, {"mutation_rate": 2}, 1, "from 0 to 0.1"),
        (RIVALS, {"detection_size": 2000}, 1, "of 2001 or more"),
        (RIVALS, {"step": 0}, 1, "0.001 or more"),
    ],
)
def test_what_has_no_meaning_is_refused(model, options, time, reason):
    with pytest.raises(se.InputError, match=reason):
        tumours(model, se.Population(**options), 2, time)
