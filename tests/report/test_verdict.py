from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.analysis.results import Ranking
from scm_evam.analysis.verdict import largest_r_hat
from scm_evam.model.fit_record import FitRecord
from scm_evam.report.verdict import beside, cautions, verdict, verdict_by_stratum
from scm_evam.report.words import for_people
from tests.support.verdicts import DOUBT, apart, disagreeing, doubted


def said(model, **options):
    return " ".join(verdict(Ranking.from_frame(se.rank(model, **options))))


def test_one_model_is_taken_as_true():
    text = said(apart(A=3, B=1))
    assert text.startswith("Best target: A. Killing it lowers the mean number of mutations")
    assert "from 1.25 to 0.5." in text
    assert "takes the model as true" in text


@pytest.mark.parametrize(("rate", "words"), [(1, "A and B tie."), (0.99, "are nearly tied.")])
def test_ties_and_near_ties_are_named_together(rate, words):
    text = said(apart(A=1, B=rate, C=0.1))
    assert text.startswith("A and B") and words in text
    assert "best" not in text.lower()


def test_a_target_without_rivals_is_not_called_best():
    assert said(apart(A=3, B=1), targets="B").startswith("Killing B lowers")


def test_an_ensemble_gives_each_contender_its_chance_and_interval():
    members = [apart(A=3, B=1, C=0.1)] * 32 + [apart(A=1, B=3, C=0.1)] * 8
    text = said(se.Ensemble(members))
    assert "The contenders are A and B." in text
    assert "A: 80% chance of being best, effect -0.7 (95% interval -0.75 to -0.5)." in text
    assert "B: 20% chance of being best" in text
    assert "all 40 members" in text and "CBN (100%)" in text
    assert "Best target" not in text and "C:" not in text


@given(st.integers(1, 99).filter(lambda share: share not in (10, 90)))
def test_a_best_target_needs_nine_chances_in_ten(share):
    text = said(se.Ensemble([apart(A=3, B=1), apart(A=1, B=3)], [share, 100 - share]))
    assert ("Best target: A." in text, "Best target: B." in text) == (share > 90, share < 10)


@pytest.mark.parametrize(("share", "words"), [(0.5, "Perhaps worse than"), (0.99, "Worse than")])
def test_harm_is_certain_only_if_the_interval_says_so(share, words):
    # B competes with A to come first, unless it needs A.
    after = se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 1})
    ensemble = se.Ensemble([apart(A=1, B=1), after], [share, 1 - share])
    assert f"{words} no intervention: B." in said(ensemble, objective="genotype", focal="A")


def test_families_that_disagree_are_named():
    text = said(disagreeing())
    assert "disagree on A: targeting it helps under CBN, and harms under MHN." in text
    assert "CBN (50%)" in text and "MHN (50%)" in text


@pytest.mark.parametrize("model", [apart(A=3, B=1), se.Ensemble([apart(A=3, B=1)] * 3)])
def test_with_doubt_the_reason_is_given_and_no_target(model):
    text = said(doubted(model))
    assert DOUBT in text
    assert "best" not in text.lower() and "Killing" not in text


def test_a_table_without_its_contenders_names_no_winner():
    table = se.rank(apart(A=3, B=1, C=0.1)).drop("A")
    assert "Best target" not in " ".join(verdict(Ranking.from_frame(table)))


def test_a_fit_that_cut_samples_short_says_so():
    record = FitRecord("auto", 0, 100, {}, -1.0, True, details={"mutations_followed": 14})
    model = se.example("figure1").with_info(fit=record.as_info())
    assert "more than 14 mutations were followed only" in cautions(se.analyse(model).ranking)[0]


def test_a_sure_tie_is_not_a_toss_of_a_coin():
    text = said(se.Ensemble([apart(A=rate, B=rate, C=0.1) for rate in (1, 2, 3)]))
    assert text.startswith("A and B tie.") and "always tied, best in every member" in text
    assert "50%" not in text
    toss = said(se.Ensemble([apart(A=3, B=1), apart(A=1, B=3)]))
    assert "A: 50% chance" in toss and "tie" not in toss


def test_targets_that_always_tie_have_one_chance_between_them():
    ensemble = se.Ensemble([apart(A=3, B=3, C=1), apart(A=1, B=1, C=3)], [3, 1])
    assert "A and B: always tied, 75% chance of being best" in said(ensemble)
    shown = for_people(se.analyse(ensemble).ranking)["p_best"]
    assert shown.to_dict() == pytest.approx({"A": 0.75, "B": 0.75, "C": 0.25, "(none)": 0})


def test_a_long_list_of_harmful_targets_begins_with_the_worst():
    # Each gene keeps the focal gene out, the more so the later its letter.
    log_theta = pd.DataFrame(0.0, list("ZABCDEFGH"), list("ZABCDEFGH"))
    log_theta.loc["Z"] = -np.arange(9.0)
    text = said(se.mhn(log_theta), objective="carries", focal="Z")
    assert "Worse than no intervention: H, G, F, E, D and 3 more." in text


def test_where_no_target_changes_anything_none_is_given_a_chance():
    text = said(se.Ensemble([apart(A=1, B=1)] * 2), objective="wild_type", start="A")
    assert text.startswith("No target does better than none") and "chance" not in text


def test_strata_that_share_a_contender_are_not_said_to_need_different_targets():
    def member(sign):
        smoker = se.Covariate("smoker", ("no", "yes"))
        covariates = se.Covariates((smoker,), (("no",), ("yes",)), (0.5, 0.5), {"A": (-sign, sign)})
        return se.SCM({"A": se.Restriction(1), "B": se.Restriction(1)}, covariates=covariates)

    unsure, sure = ([member(1), member(sign)] for sign in (-1, 2))
    assert "do not show where" in verdict_by_stratum(se.rank_by(se.Ensemble(unsure), "smoker"))[-1]
    assert "But" not in verdict_by_stratum(se.rank_by(se.Ensemble(sure), "smoker"))[-1]


def test_a_few_independent_draws_are_seldom_said_not_to_have_converged():
    ranking = replace(se.analyse(apart(A=1, B=2)).ranking, uncertainty="posterior", replicates=40)
    runs = np.random.default_rng(0).normal(size=(100, 40, 10))
    assert sum(bool(cautions(replace(ranking, r_hat=largest_r_hat(run)))) for run in runs) <= 3
    assert cautions(replace(ranking, r_hat=largest_r_hat(runs[0].cumsum(axis=0))))


def test_a_contender_that_may_do_harm_is_not_said_to_serve_both_aims():
    # Killing A is best in the CBN, but on average it lets in more than it keeps out.
    ensemble = se.Ensemble(disagreeing().members, [1, 4])
    main, other = (
        se.analyse(ensemble, se.Question(aim)).ranking for aim in ("mutations", "wild_type")
    )
    assert "A" in main.contenders and main.table["worse"]["A"]
    assert beside(other, main).endswith("A comes first. So the choice depends on the aim.")


def test_a_slice_of_one_patients_table_never_recommends_a_gene_that_it_has():
    table = se.rank(apart(A=1, B=3, C=1), start="A").head(2)
    assert not verdict(Ranking.from_frame(table))[0].startswith("Best gene to block: A")
