"""The default fit and the fitted landscape, through the public names."""

import itertools

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.model.genotypes import FITNESS, all_genotypes
from tests.support.models import names, random_model

USUAL = se.sample(random_model("mhn", 4, 2), 200)


def ranked(cohort, members=20, **options):
    return se.rank(se.fit(cohort, members=members, **options))


def holds(ranking, truth, slack=0.0):
    effects = se.rank(truth)["effect"][ranking.index]
    return effects.between(ranking["low"] - slack, ranking["high"] + slack)


def network(bases, effects):
    """An MHN, from the base rates and the factor of each cause on the rate of a gene."""
    log_theta = pd.DataFrame(np.diag(np.log(list(bases.values()))), list(bases), list(bases))
    for (cause, gene), factor in effects.items():
        log_theta.loc[gene, cause] = np.log(factor)
    return se.mhn(log_theta)


@pytest.fixture(scope="module")
def usual():
    return se.fit(USUAL, members=20)


def test_the_record_lists_the_candidates_and_has_the_best_models_likelihood(usual):
    record = usual.info["fit"]
    weights = [candidate["weight"] for candidate in record["candidates"]]
    assert weights == sorted(weights, reverse=True) and sum(weights) == pytest.approx(1, abs=0.02)
    assert isinstance(usual, se.Ensemble) and len(usual.members) == 20
    assert record["log_likelihood"] == pytest.approx(se.log_likelihood(usual.best, USUAL).sum())


def test_every_member_is_a_fit_of_the_cohort(usual):
    best = usual.info["fit"]["log_likelihood"]
    for member in usual.members:
        assert se.log_likelihood(member, USUAL).sum() > best - 30


@pytest.mark.parametrize(
    "question", [{}, {"objective": "wild_type"}, {"objective": "genotype", "focal": "A, B"}]
)
def test_an_effect_lies_inside_its_own_interval(usual, question):
    ranking = se.rank(usual, **question)
    assert ranking["effect"].between(ranking["low"], ranking["high"]).all()
    assert (ranking["low"] < ranking["high"]).drop("(none)").all()


def test_one_seed_gives_one_answer_whatever_the_order_and_the_workers(usual):
    expected = se.rank(usual)
    shuffled = USUAL.sample(frac=1, random_state=0)[list("CADB")]
    pd.testing.assert_frame_equal(ranked(shuffled), expected, rtol=1e-9)
    assert se.fit(USUAL, members=20, workers=2) == usual
    assert not np.allclose(ranked(USUAL, seed=1)["low"][expected.index], expected["low"])


def test_a_landscape_is_recovered_with_selection_of_the_usual_size():
    genes, present = names(4), all_genotypes(4)
    a, b, c, d = present.T.astype(float)
    fitness = 1 + 0.015 * a + 0.01 * b + 0.001 * c + 0.008 * d + 0.014 * a * c - 0.007 * b * d
    labels = [", ".join(itertools.compress(genes, row)) or "WT" for row in present]
    truth = se.landscape(dict(zip(labels, fitness, strict=True)), scale=60)
    cohort = se.sample(truth, 20_000)
    model = se.fit(cohort, "landscape")
    assert model.family == "landscape" and not isinstance(model, se.Ensemble)
    effects = se.rank(model)["effect"].to_dict()
    assert effects == pytest.approx(se.rank(truth)["effect"].to_dict(), abs=0.04)
    assert model.info["fit"]["log_likelihood"] == pytest.approx(
        se.log_likelihood(model, cohort).sum()
    )

    mechanism = model.natural[FITNESS]
    columns = [genes.index(gene) for gene in mechanism.parents]

    def log_fitness(genotypes):
        return np.log(mechanism.propensity(genotypes[:, columns]))

    gains = [
        log_fitness(present[~present[:, g]] | step) - log_fitness(present[~present[:, g]])
        for g, step in enumerate(np.eye(4, dtype=bool))
    ]
    assert np.abs(gains).mean() == pytest.approx(0.01)


@pytest.mark.parametrize("copies", [["E"], ["E", "F"]])
def test_identical_columns_get_the_same_effect(copies):
    ranking = ranked(USUAL.assign(**dict.fromkeys(copies, USUAL["B"])), 12)
    columns = ["effect", "low", "high", "p_best", "rank"]
    for copy in copies:
        assert ranking.loc[copy, columns].tolist() == pytest.approx(
            ranking.loc["B", columns].tolist()
        )
    assert ranking.attrs["best_target"] not in ("B", *copies)


def test_a_gene_that_is_never_mutated_is_rare_and_changes_nothing_else(usual):
    model = se.fit(USUAL.assign(E=0), members=20)
    ranking, without = se.rank(model), se.rank(usual)
    assert ranking.loc["E", "p_best"] == 0
    assert -0.05 < ranking.loc["E", "low"] < 0 and ranking.loc["E", "high"] == pytest.approx(0)
    assert ranking["effect"].drop("E").to_dict() == pytest.approx(
        without["effect"].to_dict(), abs=0.01
    )


def test_a_gene_that_is_always_mutated_is_predicted_so_and_its_effect_is_unsure():
    model = se.fit(USUAL.assign(E=1), members=30)
    assert se.probability(model, {"E": 1}) > 0.9
    ranking = se.rank(model)
    # No sample shows what the other genes do without it.
    assert (ranking["high"] - ranking["low"]).idxmax() == "E"


@pytest.mark.parametrize("method", ["auto", "landscape"])
@pytest.mark.parametrize(
    "cohort",
    [
        pd.DataFrame({"A": [1], "B": [0]}),
        pd.DataFrame({"A": [1, 1, 1, 1, 0], "B": [0, 0, 1, 0, 0]}),
        pd.DataFrame({"A": [1] * 200, "B": 0, "C": 0}),
        pd.DataFrame({"A": [1, 0] * 100}),
    ],
    ids=["one sample", "five samples", "constant", "one gene"],
)
def test_too_little_data_never_gets_a_winner(cohort, method):
    options = {"members": 10} if method == "auto" else {}
    attrs = se.rank(se.fit(cohort, method, **options)).attrs
    assert attrs["best_target"] is None and attrs["doubt"] and len(attrs["contenders"]) > 1


def test_a_fast_minority_is_found_and_does_not_make_genes_promote_each_other():
    rng = np.random.default_rng(0)
    times = rng.exponential(np.where(rng.random(3000) < 0.15, 10, 1))
    gained = rng.exponential(1 / np.linspace(0.05, 0.2, 8), (3000, 8)) < times[:, None]
    cohort = pd.DataFrame(gained.astype(int), columns=names(8))
    model = se.fit(cohort, members=20)
    assert "two speeds" in model.info["fit"]["candidates"][0]["name"]
    assert min(model.best.clock.sampling_law.shares) == pytest.approx(0.15, abs=0.08)
    # The genes are independent, so a kill leaves the rest alone. An MHN is misled.
    assert se.rank(se.fit(cohort, "mhn"))["rest"].min() < -0.1
    assert se.rank(model)["rest"].abs().max() < 0.05


def test_a_direction_that_cannot_be_told_leaves_both_genes_as_contenders():
    truth = network({"A": 0.5, "B": 0.4}, {("A", "B"): 6})
    ranking = ranked(se.sample(truth, 2000), 100)
    assert sorted(ranking.attrs["contenders"]) == ["A", "B"]
    assert ranking.attrs["best_target"] is None and holds(ranking, truth).all()


def test_a_clear_winner_is_named():
    truth = se.cbn({"A": [], "B": ["A"], "C": ["B"], "D": []}, {"A": 2, "B": 2, "C": 2, "D": 0.3})
    ranking = ranked(se.sample(truth, 1000), 40)
    assert ranking.attrs["best_target"] == "A"
    assert holds(ranking, truth, 0.02).all()
    # Even if B and C were the causes of A, a kill would remove A from two thirds of the tumours.
    assert ranking.loc["A", "high"] < -0.6


# D brings A, and A blocks D. The two effects hide each other, and every prior prefers neither.
STILL_MISLEADS = pytest.mark.xfail(strict=True, reason="the ensemble names A alone")


@pytest.mark.parametrize(
    ("name", "best"),
    [("direction", "A"), pytest.param("wrong_best_6genes", "D", marks=STILL_MISLEADS)],
)
def test_cohorts_that_mislead_one_mhn_keep_the_true_best_as_a_contender(shared, name, best):
    folder = shared / "faults/22-direction"
    ranking = se.rank(se.fit(se.read_cohort(folder / f"{name}.csv")))
    assert best in ranking.attrs["contenders"]
    assert holds(ranking, se.read(folder / f"{name}_truth.json"))[["A", best]].all()


def test_one_sample_with_very_many_mutations_does_not_stop_the_fit():
    rng = np.random.default_rng(0)
    present = rng.random((200, 30)) < 0.04
    present[0] = True
    model = se.fit(pd.DataFrame(present, columns=names(30)), "landscape")
    assert se.sample(model, 5000).sum(axis=1).mean() == pytest.approx(1.3, abs=0.25)


def test_the_reference_cohort_with_a_hypermutated_sample_is_fitted(shared):
    cohort = se.read_cohort(shared / "faults/24-hypermutator/hyper60.csv")
    model = se.fit(cohort, members=4, workers=1)
    predicted = se.sample(model, 5000).sum(axis=1).mean()
    assert predicted == pytest.approx(cohort.sum(axis=1).mean(), rel=0.2)
