"""No shortcut of a query may ignore the losses of a reversible model."""

import math

import pytest

import scm_evam as se
from tests.support.models import names

ONE_WAY = se.cbn({"A": [], "B": []}, {"A": 1.0, "B": 1.0})
BOTH_WAYS = se.reversible(ONE_WAY, {"A": 2.0})


def test_a_marginal_follows_the_genes_that_act_on_a_loss():
    genes = names(14)
    free = se.cbn({gene: [] for gene in genes}, dict.fromkeys(genes, 1.0))
    model = se.reversible(free, {"G0": se.Restriction(3.0, ("G13",))})
    # In the long run G13 is there, so G0 is gained at the rate 1 and lost at the rate 3.
    assert se.probability(model, {"G0": 1}, time="stationary") == pytest.approx(1 / 4)
    values = se.rank(model, "carries", focal="G0", time="stationary")["value"]
    assert values[["G13", "G1"]].tolist() == pytest.approx([1, 1 / 4])


def test_members_with_losses_are_ranked_with_them():
    # At an Exp(1) time a gene is there with the chance gain / (gain + loss + 1).
    ranking = se.rank(se.Ensemble([BOTH_WAYS, ONE_WAY]))
    assert ranking.loc["B", "value"] == pytest.approx((1 / 4 + 1 / 2) / 2)


def test_hitting_in_a_mixed_ensemble_counts_first_visits():
    # With losses, A alone is reached only if it comes before B, however often it comes again.
    assert se.hitting(se.Ensemble([BOTH_WAYS, ONE_WAY]))["A, B"] == pytest.approx(1)
    assert se.hitting(se.Ensemble([BOTH_WAYS, ONE_WAY]))["A"] == pytest.approx(1 / 2)


def test_pairs_can_lose_a_gene():
    pairs = se.sample_pairs(BOTH_WAYS, 4000, time=0.5)
    lost = ~pairs.after[pairs.before[:, 0], 0]
    assert lost.mean() == pytest.approx(2 / 3 * (1 - math.exp(-1.5)), abs=0.05)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: se.rank(BOTH_WAYS, "subclones"), "reversible"),
        (lambda: se.next_mutations(BOTH_WAYS, "A"), "reversible"),
        (lambda: se.rank(BOTH_WAYS, "wild_type", targets="A", time=40), "too small"),
        (lambda: se.best_policy(BOTH_WAYS), "reversible"),
        (lambda: se.rank(se.reversible(ONE_WAY, {"A": 1, "B": 1}), "genotype", focal="A"), "1"),
        (lambda: se.rank(ONE_WAY, "subclones", time="stationary", method="simulate"), "finite"),
        (lambda: se.sample_pairs(ONE_WAY, 5, time="stationary"), "finite"),
    ],
)
def test_what_has_no_meaning_is_refused(call, cause):
    with pytest.raises(se.InputError, match=cause):
        call()


def test_a_model_without_losses_is_not_passed_on_pairs_that_lose_a_gene():
    pairs = se.Pairs(("A", "B"), [[0, 0], [1, 0]], [[1, 0], [0, 1]], [1, 1], ["first", "second"])
    with pytest.raises(se.InputError, match="patient 'second': the pair loses 'A'"):
        se.check(ONE_WAY, pairs)
