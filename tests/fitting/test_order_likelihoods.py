"""The likelihoods of trees and pairs, against slow twins, simulation and other tools' values."""

import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.data.histories import Clone
from scm_evam.fitting.checks import ordered_chances
from scm_evam.fitting.likelihoods.forests import Forest, beginning
from scm_evam.fitting.likelihoods.ordered import UntilSampled
from scm_evam.fitting.likelihoods.states import States
from tests.support.order import pair_chances, tree_chance, trees_of

GENES = tuple("ABCD")
TREES = trees_of(
    GENES,
    [],
    [(-1, "A"), (0, "B"), (1, "C")],
    [(-1, "A"), (-1, "B"), (0, "C"), (1, "C"), (0, "D")],
    [(-1, "AB"), (0, "CD")],
    [(-1, "A"), (-1, "ABC"), (0, "BD"), (0, "BC")],
)


def network(seed, genes=GENES, mean=-0.5, observation=None):
    logs = np.random.default_rng(seed).normal(0, 0.8, (len(genes),) * 2) + mean * np.eye(len(genes))
    return se.mhn(pd.DataFrame(logs, genes, genes), observation)


class Crowded:
    """A user's own mechanism."""

    parents = ("A", "B")

    def propensity(self, present):
        return 2 / (1 + present.sum(axis=1))

    def equation(self, gene):
        return "2 / (1 + A + B)"


MODELS = {
    "mhn": network(0),
    "cbn": se.cbn({"A": [], "B": [], "C": ["A"], "D": ["A"]}, dict.fromkeys(GENES, 1.5)),
    "own": se.SCM({**network(1).natural, "C": Crowded()}),
    "treated": network(2).intervene(se.Scale("B", 0.2), se.Kill("D", when={"C": 1})),
}


def some_pairs(model):
    pairs = se.sample_pairs(model, 40, seed=1, time=[0.3, 2.0])
    return replace(pairs, times=np.where(np.arange(40) % 2, pairs.times, np.nan))


@pytest.mark.parametrize("name", MODELS)
def test_trees_and_pairs_match_the_slow_twins(name):
    model, pairs = MODELS[name], some_pairs(MODELS["treated"])
    expected = [tree_chance(model, tree) for tree in TREES]
    assert np.exp(se.log_likelihood(model, TREES).tolist()) == pytest.approx(expected, 1e-11, 0)
    found = np.exp(se.log_likelihood(model, pairs).to_numpy())
    assert found == pytest.approx(pair_chances(model, pairs), rel=1e-9, abs=1e-15)


@settings(max_examples=12)
@given(st.integers(0, 10_000))
def test_random_trees_match_the_slow_twin(seed):
    model = network(seed, mean=-1)
    small = [tree for tree in se.sample_trees(model, 6, seed) if len(tree.parents) < 8]
    trees = se.Trees(GENES, [*small, TREES[3]])
    expected = [math.log(tree_chance(model, tree)) for tree in trees]
    assert se.log_likelihood(model, trees).tolist() == pytest.approx(expected, abs=1e-11)


def test_an_ensemble_and_a_list_keep_their_labels():
    first, second = network(0), network(1)
    logs = se.log_likelihood(se.Ensemble([first, second], [3, 1]), [TREES, some_pairs(first)])
    expected = [0.75 * tree_chance(first, t) + 0.25 * tree_chance(second, t) for t in TREES]
    assert np.exp(logs.iloc[:5].tolist()) == pytest.approx(expected)
    assert list(logs.index) == [*"01234", *some_pairs(first).patients]


SMALL = network(3, tuple("ABC"), mean=-0.7)
SIMULATED = {
    "omhn": network(3, tuple("ABC"), observation={"A": 0.8, "B": -0.4, "C": 0.0}),
    "law": se.SCM(SMALL.natural, se.Timed(sampling_law=se.SamplingLaw([0.7, 0.3], [0.5, 2], 3))),
    "trunk": SMALL.do({"A": 1}),
    "chance": SMALL.intervene(se.Chance(se.Kill("A"), 0.5)),
    "late scale": SMALL.intervene(se.Scale("A", 5), at=0.5),
    "brief kill": SMALL.intervene(se.Scale("A", 4)).intervene(se.Kill("A"), at=0.4, until=0.9),
}


@pytest.mark.parametrize("name", SIMULATED)
def test_the_commonest_simulated_trees_come_as_often_as_their_likelihood_says(name):
    model, n = SIMULATED[name], 4000
    drawn = se.sample_trees(model, n, seed=5)
    roots = list(map(Clone.root_of, drawn))
    commonest = Counter(roots).most_common(4)
    trees = se.Trees(model.genes, [drawn[roots.index(root)] for root, _ in commonest])
    expected = n * np.exp(se.log_likelihood(model, trees).to_numpy())
    assert (abs([count for _, count in commonest] - expected) < 3.5 * np.sqrt(expected)).all()


@pytest.mark.parametrize("name", ["omhn", "law"])
def test_pairs_agree_with_the_engine(name):
    model = SIMULATED[name]
    pairs = some_pairs(model)
    table = pairs.to_frame().head(8)
    expected = [
        se.compile(model, first).frequencies(None if np.isnan(time) else time)[second]
        for first, second, time in table[["from", "to", "time"]].to_numpy()
    ]
    assert np.exp(se.log_likelihood(model, pairs).tolist()[:8]) == pytest.approx(expected, 1e-9)


def test_a_timed_pair_keeps_its_digits_after_a_long_decay_and_under_stiff_rates():
    def of_pair(rates, after, time):
        model = se.cbn({"A": [], "B": ["A"], "C": []}, dict(zip("ABC", rates, strict=True)))
        pairs = se.Pairs(tuple("ABC"), [[0, 0, 0]], [after], [time], ("P",))
        return se.log_likelihood(model, pairs).iloc[0]

    assert of_pair([2, 0, 3], [1, 0, 0], 400) == pytest.approx(-1200, abs=1e-9)
    assert of_pair([1e8, 1, 0], [1, 0, 0], 1) == pytest.approx(-1 + 1e-8, abs=1e-10)
    # B alone would be left slowly, but cannot occur.
    model = se.SCM(
        {"A": se.Hazards(0, ("B",), (-9,)), "B": se.Restriction(1, ("A",)), "C": Apart()}
    )
    pairs = se.Pairs(tuple("ABC"), [[0, 0, 0]], [[1, 1, 0]], [1], ("P",))
    assert se.log_likelihood(model, pairs).iloc[0] == pytest.approx(math.log(1 - 2 / math.e) - 60)


class Apart(Crowded):
    def propensity(self, present):
        return 60.0 * (present[:, 0] | ~present[:, 1])


def test_integration_agrees_with_the_exact_sum(monkeypatch):
    model = se.SCM(network(0).natural, SIMULATED["law"].clock)
    exact = se.log_likelihood(model, TREES).tolist()
    few = se.Trees(GENES, TREES.trees[:2])
    idle = model.intervene(se.Scale("A", 1), at=0.7)
    assert se.log_likelihood(idle, few).tolist() == pytest.approx(exact[:2], abs=1e-5)
    monkeypatch.setattr(ordered_chances, "MOST_STATES", 1)
    assert se.log_likelihood(model, TREES).tolist() == pytest.approx(exact, abs=1e-6)


def test_a_star_of_a_billion_subtrees_has_its_closed_form():
    """Each of k children with the rate 1 is there with the chance 1 − exp(−T), and is a leaf."""
    genes = tuple(f"G{k}" for k in range(30))
    alone = {g: se.Hazards(0, tuple(h for h in genes if h != g), (-math.inf,) * 29) for g in genes}
    star = trees_of(genes, [(-1, [gene]) for gene in genes])
    assert se.log_likelihood(se.SCM(alone), star).iloc[0] == pytest.approx(-math.log(31), abs=1e-6)


def test_the_beginnings_of_all_trees_are_a_distribution():
    """With the same turns, the distinct beginnings part the trees, so a fit to them is unbiased."""
    model = network(0, tuple("ABC"), mean=1.5)
    roots = {Clone.root_of(tree) for tree in se.sample_trees(network(0, tuple("ABC"), 0), 1500)}
    parts = {
        beginning(root, model.genes, 2, np.random.default_rng(0)) if root.subtrees > 2 else root
        for root in roots
    }
    forest = Forest(model.genes)
    for observation, part in enumerate(parts):
        forest.add_tree(observation, 1.0, part, math.inf, np.random.default_rng(0))
    kind = UntilSampled(States.of_trees(forest), forest, range(len(parts)))
    logs = ordered_chances._log_chances(kind, model, model.branches[0], kind.states.genotypes)
    assert len(parts) < len(roots) / 10
    assert np.exp(logs).sum() == pytest.approx(1, abs=1e-12)


def test_what_has_no_likelihood_is_refused_or_impossible():
    model, lost = network(0), se.Pairs(("A", "B"), [[1, 0]], [[0, 1]], [1], ("P",))
    assert se.log_likelihood(model, lost).tolist() == [-math.inf]
    many = tuple(f"G{k}" for k in range(23))
    long = se.Pairs(many, [[0] * 23], [[1] * 23], [1], ("P",))
    for odd, data, words in [
        (se.ot({"A": []}, {"A": 0.5}), trees_of("A", [(-1, "A")]), "use a timed model"),
        (model.do({"A": 0}, at=1), TREES, "late inactivation"),
        (model.intervene(se.Kill("A", when={"B": 0}), at=1), TREES, "descendants that live"),
        (SMALL, TREES, "no gene 'D'"),
        (network(0, many), trees_of(many, [(-1, many[:15])]), "'0': a clone has 15 drivers"),
        (network(0, many), long, "limit is 22 gains"),
    ]:
        with pytest.raises(se.InputError, match=words):
            se.log_likelihood(odd, data)


@pytest.fixture
def order(shared):
    return shared / "data" / "order"


@pytest.mark.parametrize("name", ["aml", "breast", "nsclc"])
def test_the_published_matrices_on_their_trees(name, order):
    model = se.mhn(pd.read_csv(order / f"treemhn/{name}_published_theta.csv", index_col=0))
    found = se.log_likelihood(model, se.read_trees(order / f"trees/{name}_trees.csv"))
    expected = pd.read_csv(order / f"treemhn/{name}_published_loglik.csv")["exact_log_probability"]
    assert found.tolist() == pytest.approx(expected.tolist(), abs=1e-10)


def test_the_cases_of_treemhn(order):
    for case in json.loads((order / "treemhn/cases.json").read_text()):
        genes, shapes = case["genes"], []
        for tree in case["trees"]:
            nodes = zip(tree["parent_id"][1:], tree["mutation_id"][1:], strict=True)
            shapes.append([(parent - 2, [genes[gene - 1]]) for parent, gene in nodes])
        law = se.SamplingLaw(means=[1 / case["sampling_rate"]])
        rates = se.mhn(pd.DataFrame(case["log_theta"], genes, genes)).natural
        found = se.log_likelihood(se.SCM(rates, se.Timed(None, law)), trees_of(genes, *shapes))
        assert found.tolist() == pytest.approx(case["exact_log_probabilities"], abs=1e-10)


def test_the_cases_of_hypertraps_ct(order):
    listed = json.loads((order / "hypertraps_ct/cases.json").read_text())
    genes = ("A", "B", "C")
    model = se.mhn(pd.DataFrame(listed["w"], genes, genes).T)
    for case in listed["cases"]:
        before, after = ([bit == "1" for bit in case[key]] for key in ("before", "after"))
        start, end = case["start"], float(case["end"])
        pairs = se.Pairs(genes, [before], [after], [start or 1], ("P",))
        found = se.log_likelihood(model, pairs).iloc[0]
        if start != end:  # A window is a visit after its start, with nothing gained after its end.
            stops = [se.Scale(gene, 0) for gene in genes if end < math.inf]
            first, second = pairs.to_frame().loc[0, ["from", "to"]]
            chain = se.compile(model.intervene(*stops, at=min(end, 99)), first)
            found = math.log(chain.hitting(start)[second])
        assert found == pytest.approx(case["exact_log_probability"], abs=1e-9)


def test_the_tuberculosis_pairs(order):
    files = order / "phylogeny/tb_pruned.nwk", order / "phylogeny/tb_tips.csv"
    pairs = se.read_phylogeny(*files, time_scale=1000)
    recorded = json.loads((order / "baselines.json").read_text())["hypertraps_ct"]
    best = np.loadtxt(order / "hypertraps_ct/tb_timed-best.txt").reshape(10, 10).T
    for logs, expected in [
        (best, recorded["exact_loglik_of_best"]),
        (np.eye(10), recorded["identity_matrix"]["exact_loglik"]),
    ]:
        model = se.mhn(pd.DataFrame(logs, pairs.genes, pairs.genes))
        assert se.log_likelihood(model, pairs).sum() == pytest.approx(expected, abs=1e-8)
