"""The engine's own route for fitted landscapes, against Kimura's formula written out plainly."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import scm_evam as se
from scm_evam.engine.exact import cube
from scm_evam.engine.exact.storage import Budget
from scm_evam.engine.fixation_kernels import to_chances
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import all_genotypes, as_labels
from scm_evam.model.mechanisms import Epistasis, Fixation, Selection, columns_of

DRIFT = 0.004


def fitted(count, seed=0, residuals=200, unseen=("G2",), spread=2.0):
    rng = np.random.default_rng(seed)
    genes = [f"G{number}" for number in range(count)]
    seen = [gene for gene in genes if gene not in unseen]
    pairs = np.tril(rng.normal(0, spread * DRIFT, (len(seen),) * 2), -1)
    rows = np.unique(rng.random((residuals, len(seen))) < 0.3, axis=0)
    table = se.Table(seen, rows, rng.normal(0, 2 * DRIFT, len(rows))) if residuals else None
    fitness = Epistasis(seen, rng.normal(DRIFT, 2 * DRIFT, len(seen)), pairs + pairs.T, table)
    rules = {gene: Fixation(gene, fitness, rng.uniform(20, 80), DRIFT) for gene in genes}
    return se.SCM(rules | {"fitness": fitness}, family="landscape")


@dataclass(frozen=True)
class Kimura(Selection):
    """The engine cannot see into this, and it reads nothing but W."""

    def propensity(self, present):
        before, after = self._fitness(present, False), self._fitness(present, True)
        with np.errstate(all="ignore"):
            s = np.log(after / before)
            rate = np.where(s == 0, DRIFT, s / -np.expm1(-s / DRIFT))
        return np.where(before * after > 0, self.scale * rate, 0)


def twin(model):
    """The same model, with its fitness as a full table."""
    fitness, rows = model.natural["fitness"], all_genotypes(len(model.genes))
    values = fitness.propensity(columns_of(rows, model.genes, fitness.parents))
    table = se.Table(model.genes, rows, values)
    rules = {gene: Kimura(gene, table, model.natural[gene].scale) for gene in model.genes}
    return se.SCM(rules | {"fitness": table})


TREATMENTS = {
    "none": lambda m: m,
    "kill": lambda m: m.intervene(se.Kill("G1")),
    "late kill": lambda m: m.intervene(se.Kill("G1"), at=0.3, until=0.8),
    "conditional kill": lambda m: m.intervene(se.Kill("G0", {"G2": 1, "G4": 0})),
    "do": lambda m: m.do({"G0": 1, "G3": 0}),
    "late do": lambda m: m.intervene(se.Kill("G0", {"G3": 0})).do({"G3": 0}, at=0.5, until=1),
    "scale": lambda m: m.intervene(se.Scale("G1", 3), se.Scale("G4", 0.1, {"G0": 1})),
    "fitness": lambda m: m.intervene(se.ScaleFitness("G1", 0.99), se.ScaleFitness("G2", 1.01)),
    "steep": lambda m: m.intervene(se.ScaleFitness("G1", 1e-9), se.ScaleFitness("G3", 1e9)),
    "replace": lambda m: m.intervene(
        se.Replace("G1", se.Hazards(0.0, ("G0",), (1.0,))), se.Kill("G1", {"G4": 1})
    ),
    "new fitness": lambda m: m.intervene(
        se.Replace("fitness", se.Hazards(0.0, ("G0", "G1"), (0.01, -0.003)))
    ),
    "chance": lambda m: m.intervene(se.Chance(se.Kill("G3"), 0.4), at=0.2),
}


def assert_alike(ours, theirs, count):
    rows = all_genotypes(count)
    np.testing.assert_allclose(ours.at(rows), theirs.at(rows), rtol=1e-8, atol=1e-200)
    assert ours.extinct == pytest.approx(theirs.extinct)


def test_the_factor_of_fixation_is_right_from_tiny_to_huge_gains():
    sizes = np.geomspace(1e-12, 599, 300)
    z = np.concatenate([sizes, -sizes, [0, 1e6, -1e6]])
    expected = [*(z[:-3] / -np.expm1(-z[:-3])), 1, 1e6, 0]
    to_chances(z)
    np.testing.assert_allclose(z, expected, rtol=1e-11)


@pytest.mark.parametrize("name", TREATMENTS)
@pytest.mark.parametrize("count", [5, 8, 12])
def test_exact_answers_are_those_of_the_plain_formula(name, count):
    model = fitted(count, count)
    ours, theirs = (se.compile(TREATMENTS[name](m), "G4") for m in (model, twin(model)))
    assert_alike(ours.frequencies(), theirs.frequencies(), count)
    assert_alike(ours.frequencies(0.7), theirs.frequencies(0.7), count)
    focal = np.arange(count)[None] != 3
    assert ours.hit(focal, 0) == pytest.approx(theirs.hit(focal, 0), rel=1e-8, abs=1e-200)


@pytest.mark.parametrize("name", TREATMENTS)
@pytest.mark.parametrize("complete", [False, True])
def test_rates_are_the_mechanisms_own_propensities(name, complete):
    model = TREATMENTS[name](fitted(6))
    rows, phase = all_genotypes(6), model.branches[-1].phases[-1]
    values = Rates.of(Scope.whole(model.genes), phase).at(rows, complete)
    for k, gene in enumerate(model.genes):
        rule = phase.mechanisms[gene]
        plain = rule.propensity(columns_of(rows, model.genes, rule.parents))
        np.testing.assert_allclose(values[:, k], plain * ~rows[:, k], rtol=1e-11)


@pytest.mark.parametrize("name", TREATMENTS)
def test_the_same_noise_gives_the_same_tumours(name):
    model = fitted(7)
    ours, theirs = (se.sample(TREATMENTS[name](m), 500, seed=1) for m in (model, twin(model)))
    assert ours.equals(theirs)


@pytest.mark.parametrize(("residuals", "spread"), [(0, 2), (3000, 2), (300, 60)])
def test_threads_exits_and_genes_outside_the_fitness(monkeypatch, residuals, spread):
    monkeypatch.setattr(cube, "THREADED", 1 << 12)
    monkeypatch.setattr(cube, "_TILE_BITS", 2)
    model = fitted(14, 1, residuals, ("G2", "G11"), spread)
    ours, theirs = se.compile(model), se.compile(twin(model))
    rows, focal = all_genotypes(14), ~np.isin(np.arange(14), [0, 7])[None]
    expected = theirs.frequencies()
    np.testing.assert_allclose(ours.frequencies().at(rows), expected.at(rows), 1e-8, 1e-200)
    below = ours.below(focal).frequencies().at(focal)
    np.testing.assert_allclose(below, expected.at(focal), 1e-8, 1e-200)


def test_rankings_policies_and_counterfactuals():
    model = fitted(11)
    plain = twin(model)
    for method in ("exact", "simulate"):
        ours, theirs = (se.rank(m, method=method, n=500)["value"] for m in (model, plain))
        assert ours.to_dict() == pytest.approx(theirs.to_dict())
    assert se.best_policy(model).value == pytest.approx(se.best_policy(plain).value)
    ours, theirs = (se.counterfactual(m, "G0, G1", se.Kill("G0"), n=500) for m in (model, plain))
    assert repr(ours) == repr(theirs)


def test_a_race_of_many_genes_follows_the_residuals():
    model = fitted(70, residuals=0, spread=0)
    smooth = model.natural["fitness"]
    # Only G69 has a residual of its own, which makes it all but certain to come first.
    row = np.arange(69)[None] == 68
    table = se.Table(smooth.parents, row, [1e2])
    rugged = Epistasis(smooth.parents, smooth.additive, smooth.pairwise, table)
    drawn = se.sample(model.intervene(se.Replace("fitness", rugged)), 200, seed=0)
    assert as_labels(row, smooth.parents) == ["G69"]
    assert drawn["G69"].mean() > 0.98
    assert drawn.drop(columns=["G69", "G2"]).to_numpy().mean() < 0.01


def test_huge_factors_on_fitness_do_not_overflow():
    factors = [se.ScaleFitness(g, f) for g, f in [("G0", 1e300), ("G1", 1e300), ("G3", 1e-300)]]
    seen = se.compile(fitted(12).intervene(*factors, at=0.1)).frequencies()
    assert seen.extinct == 0
    assert seen.at(all_genotypes(12)).sum() == pytest.approx(1)


def test_a_budget_prices_the_sweep_above_that_of_an_mhn():
    chain = se.compile(fitted(16))
    chain.within(Budget(work=5 << 16, memory=4 << 20)).frequencies()
    with pytest.raises(TooLargeError):
        chain.within(Budget(work=2.4 * 2**16)).frequencies()


def sparse_pairs():
    pairs = np.array([[0, 0.01, -0.02], [0.01, 0, 0], [-0.02, 0, 0]])
    fitness = Epistasis("ABC", [0.0, 0.01, -0.01], pairs)
    rules = {gene: Fixation(gene, fitness, 10.0, 0.01) for gene in "ABCD"}
    return se.SCM(rules | {"fitness": fitness}, family="landscape")


def test_edges_stand_where_genes_interact_and_carry_the_effect():
    graph = sparse_pairs().graph()
    assert sorted(map("".join, graph.edges)) == ["AB", "AC", "BA", "CA"]
    assert graph.edges["B", "A"]["log_effect"] == pytest.approx(-math.log(1 - math.exp(-1)))
    assert graph.edges["C", "A"]["epistasis"] == -0.02
    assert graph.edges["C", "A"]["log_effect"] < 0


def test_equations_have_a_line_for_each_genes_pairs_and_explain_the_residual():
    assert (
        "W(x) = exp(0.01 · x_B - 0.01 · x_C\n    + x_B · (0.01 · x_A)\n    + x_C · (- 0.02 · x_A))"
    ) in sparse_pairs().equations()
    assert "the epistasis beyond pairs" in fitted(5).equations()
