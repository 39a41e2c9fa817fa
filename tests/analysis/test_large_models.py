"""Shortcuts for many genes, against the plain route."""

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.analysis.question import Question
from scm_evam.analysis.ranking import rank_targets
from scm_evam.analysis.results import Ranking
from scm_evam.engine.exact import reachable
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from tests.support.models import names, random_model


def binary_tree(count):
    genes = names(count)
    parents = {gene: [genes[(i - 1) // 2]] if i else [] for i, gene in enumerate(genes)}
    return se.cbn(parents, dict.fromkeys(genes, 3.0))


def test_the_marginals_of_a_simulated_tree_are_exact():
    frequencies = se.predict(binary_tree(63), n=100)
    marginals = frequencies.marginals()
    assert (frequencies.exact, marginals.attrs["exact"]) == (False, True)
    depths = np.floor(np.log2(np.arange(1, 64))) + 1
    assert marginals.to_numpy() == pytest.approx(0.75**depths, rel=1e-12)
    assert not se.predict(binary_tree(63), n=100, method="simulate").marginals().attrs["exact"]


def test_the_number_of_genotypes_is_estimated_within_a_factor_of_two():
    # A full binary tree has 1 + (its half's genotypes)²: 2, 5, 26, 677, 458,330.
    model = binary_tree(31)
    rates = Rates.of(Scope.whole(model.genes), model.arms[0].phases[0])
    root = np.zeros((1, 31), dtype=bool)
    assert reachable._seem_over(rates, root, 458_330 / 2)
    assert not reachable._seem_over(rates, root, 458_330 * 2)


@pytest.mark.parametrize("family", ["cbn", "ot"])
@pytest.mark.parametrize("objective", ["mutations", "wild_type", "genotype"])
def test_many_targets_at_once_equal_a_few_at_a_time(family, objective):
    rng, genes = np.random.default_rng(0), names(70)
    parents = {gene: [genes[i - 1 - i % 2]] if i % 5 > 1 else [] for i, gene in enumerate(genes)}
    model = getattr(se, family)(parents, dict(zip(genes, rng.uniform(0.1, 0.9, 70), strict=True)))
    options = {"focal": "G0, G1, G2"} if objective == "genotype" else {}
    few = se.rank(model, objective, targets=genes[3:9], **options)["value"]
    every = se.rank(model, objective, **options)["value"]
    assert every[few.index].to_numpy() == pytest.approx(few.to_numpy(), rel=1e-9)


def test_kills_of_a_gene_that_the_tumour_has_are_set_apart():
    model = se.Ensemble([random_model("mhn", 4, seed) for seed in range(5)])
    ranking = rank_targets(model, Question(start="A, C"), se.Computation())
    assert ranking.foregone == ("A", "C")
    assert ranking.table.loc[["A", "C"], ["value", "extinct"]].to_numpy().tolist() == [[0, 1]] * 2
    alone = se.rank(model, start="A, C", targets="B, D")
    pd.testing.assert_frame_equal(ranking.of_the_rest.table, alone, check_like=True)
    treated = se.predict(model.intervene(se.Kill("B")), start="A, C").marginals()
    assert ranking.carriers.loc["B"].to_numpy() == pytest.approx(treated.to_numpy())
    assert (
        Ranking.from_frame(ranking.to_frame()).of_the_rest.contenders == alone.attrs["contenders"]
    )


def test_a_sure_tie_is_told_from_a_split_vote():
    first, second = (
        se.cbn({gene: [] for gene in "ABCD"}, dict(zip("ABCD", rates, strict=True)))
        for rates in ([3, 1, 2, 2], [1, 3, 2, 2])
    )
    assert se.rank(se.Ensemble([first, second])).attrs["ties"] == (("C", "D"),)
