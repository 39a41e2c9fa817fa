"""A ranking for each kind of patient, where the members' best targets are known."""

import numpy as np
import pytest

import scm_evam as se


def member(rate_of_a, log_effect):
    smoker = se.Covariate("smoker", ("no", "yes"))
    covariates = se.Covariates((smoker,), (("no",), ("yes",)), (0.7, 0.3), {"A": (0, log_effect)})
    return se.SCM({"A": se.Restriction(rate_of_a), "B": se.Restriction(1)}, covariates=covariates)


def test_members_are_paired_across_the_strata():
    """The first two disagree on the best target, but each has the same one in both strata."""
    model = se.Ensemble([member(3, 0.1), member(0.3, 0.1), member(0.5, 2)], [0.4, 0.4, 0.2])
    assert se.rank_by(model, "smoker").p_best_differs == pytest.approx(0.2)


def test_a_tie_is_no_difference():
    assert se.rank_by(se.Ensemble([member(1, 1)] * 2), "smoker").p_best_differs == 0


def test_a_single_model_has_effects_and_no_chance():
    strata = se.rank_by(member(0.5, np.log(6)), "SMOKER", "score", weights={"A": 2})
    assert strata.effects.loc["A"].to_dict() == pytest.approx({"no": -2 / 3, "yes": -1.5})
    assert (strata.shares, strata.p_best_differs) == ({"no": 0.7, "yes": 0.3}, None)


def test_there_must_be_strata():
    with pytest.raises(se.InputError, match="no covariates"):
        se.rank_by(se.example("figure1"), "smoker")
    with pytest.raises(se.InputError, match="the same smoker"):
        se.rank_by(member(1, 1).given(smoker="no"), "smoker")
