"""Three routes to one answer: the compiled chain, the dense twin, and the structural equations."""

import numpy as np
import pytest
from hypothesis import given, settings

import scm_evam as se
from scm_evam.engine.exact import cube, storage
from tests.support.models import KINDS, STEPPED, TIMED, random_model
from tests.support.reference import Reference, assert_matches, assert_sample_fits, shares
from tests.support.schedules import random_moment, seeds, treated_at_random, treated_models


@settings(max_examples=250)
@given(treated_models())
def test_frequencies_match_the_dense_twin(model):
    frequencies = se.compile(model).frequencies()
    assert_matches(frequencies, Reference(model).frequencies())
    assert frequencies.to_series().sum() == pytest.approx(1, abs=1e-12)
    assert frequencies.to_series().min() >= 0


@settings(max_examples=100)
@given(treated_models(TIMED + STEPPED), seeds)
def test_fixed_times_match_the_dense_twin(model, seed):
    rng = np.random.default_rng(seed)
    times = [random_moment(model, rng), random_moment(model, rng), 3]
    assert_matches(se.compile(model).frequencies(times), Reference(model).frequencies(times))


@settings(max_examples=150)
@given(treated_models(), seeds)
def test_hitting_matches_the_dense_twin(model, seed):
    since = random_moment(model, np.random.default_rng(seed))
    assert_matches(se.compile(model).hitting(since), Reference(model).hitting(since), 1e-11)


@settings(max_examples=100)
@given(treated_models(["cbn", "hesbcn", "mhn", "omhn", "landscape", "hyperhmm"]), seeds)
def test_a_start_is_acted_on_at_time_0(model, seed):
    start = [gene for i, gene in enumerate(model.genes) if seed >> i & 1]
    chain, reference = se.compile(model, start=start), Reference(model, start)
    assert_matches(chain.frequencies(), reference.frequencies())
    assert_matches(chain.hitting(), reference.hitting(), 1e-11)
    sample = se.sample(model, 5000, seed=seed, start=start)
    assert_sample_fits(shares(sample), reference.frequencies(), 5000)


@settings(max_examples=200)
@given(treated_models(), seeds)
def test_samples_match_the_compiled_chain(model, seed):
    expected = dict(se.compile(model).frequencies())
    assert_sample_fits(shares(se.sample(model, 20_000, seed=seed)), expected, 20_000)


@given(treated_models(TIMED + STEPPED), seeds)
def test_samples_at_fixed_times_match_the_compiled_chain(model, seed):
    times = [random_moment(model, np.random.default_rng(seed)), 2]
    expected = dict(se.compile(model).frequencies(times))
    assert_sample_fits(shares(se.sample(model, 20_000, seed=seed, time=times)), expected, 20_000)


@pytest.mark.parametrize("kind", ["cube", "threaded cube", "explored list"])
@pytest.mark.parametrize("family", KINDS)
def test_the_storages_of_large_models_match_the_dense_twin(family, kind, monkeypatch):
    """Small models are sent down the paths that large ones take."""
    monkeypatch.setattr(storage, "FEW_GENES", 3)
    monkeypatch.setattr(cube, "LOW_BITS", 3)
    monkeypatch.setattr(storage, "_is_unrestricted", lambda _: "cube" in kind)
    monkeypatch.setattr(storage, "_table_bytes", lambda *_: 0 if "cube" in kind else 1e9)
    if kind == "threaded cube":
        monkeypatch.setattr(cube, "THREADED", 32)
        monkeypatch.setattr(cube, "_TILE_BITS", 2)
    for seed in range(4):
        model = treated_at_random(random_model(family, 6, seed), np.random.default_rng(seed), seed)
        chain, reference = se.compile(model), Reference(model)
        assert_matches(chain.frequencies(), reference.frequencies())
        if seed < 3:
            assert_matches(chain.hitting(), reference.hitting(), 1e-11)


@given(treated_models(TIMED + STEPPED))
def test_matrices_match_the_dense_twin(model):
    chain, reference = se.compile(model), Reference(model)
    matrices = chain.matrix() if len(chain.phases) > 1 else [chain.matrix()]
    place = [reference.index[frozenset(x.split(", ")) - {"WT"}] for x in chain.genotypes]
    expected = []
    for _, phases in reference.branches():
        occurs = reference.start > 0
        for *_, move, q in phases:
            occurs = occurs @ move > 0
            for _ in model.genes:
                occurs |= occurs @ (q > 0)
            expected.append((q * occurs[:, None])[np.ix_(place, place)])
            assert set(np.flatnonzero(occurs[:-1])) <= set(place)
    assert len(matrices) == len(expected)
    for matrix in matrices:
        found = matrix.toarray() - reference.stepped * np.eye(len(place))
        matching = [number for number, q in enumerate(expected) if np.allclose(found, q)]
        assert matching
        del expected[matching[0]]


@pytest.mark.parametrize("count", [15, 70])
def test_a_sparse_table_of_many_genes_against_a_walk_by_hand(count):
    rng, genes = np.random.default_rng(count), [f"G{number}" for number in range(count)]
    table, level = {}, [frozenset()]
    for _ in range(4):
        for x in level:
            chosen = rng.choice([g for g in genes if g not in x], 4, replace=False).tolist()
            table[x] = dict(zip(chosen, rng.dirichlet(np.ones(4)), strict=True))
        level = list(dict.fromkeys(x | {gene} for x in level for gene in table[x]))
    killed, p = next(iter(table[frozenset()])), {frozenset(): 1.0}
    for _ in range(4):
        p, before = {}, p
        for x, share in before.items():
            for gene, weight in table[x].items():
                y = x if gene == killed else x | {gene}
                p[y] = p.get(y, 0) + share * weight
    transitions = [(x, x | {g}, w) for x, row in table.items() for g, w in row.items()]
    model = se.hyperhmm(transitions, np.eye(count + 1)[4], genes).intervene(se.Kill(killed))
    for method, error in (("exact", 1e-12), ("simulate", 0.005)):
        frequencies = se.predict(model, method=method)
        assert [frequencies[x] for x in p] == pytest.approx(list(p.values()), abs=error)
