"""Ranking by survival, on cohorts whose true hazards are known."""

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.report.verdict import Ranking, verdict

# U is harmless, but the harmful H and K both need it. N is the commonest, and does nothing.
MODEL = se.cbn({"U": [], "H": ["U"], "K": ["U"], "N": []}, {"U": 1, "H": 3, "K": 1, "N": 9})
COHORT = se.sample(MODEL, 1500)


def followed_up(log_hazard):
    rng = np.random.default_rng(1)
    death, visit = rng.exponential(np.exp(-log_hazard)), rng.uniform(0, 3, len(log_hazard))
    return pd.DataFrame({"time": np.minimum(death, visit), "event": (death < visit) * 1})


SURVIVAL = followed_up(np.log(3) * COHORT["H"] + np.log(2) * COHORT["K"])


def test_the_gene_upstream_of_the_harmful_ones_wins():
    """H is in 3/8 of the tumours, K in 1/4, and both in 1/2 · (1 - 1/4 - 1/2 + 1/5)."""
    cox = se.fit_survival(COHORT, SURVIVAL)
    table = se.rank(MODEL, "survival", survival=cox)
    untreated = 1 + 2 * 3 / 8 + 1 / 4 + 2 * 0.225
    assert table.attrs["best_target"] == "U"
    for target, value in {"U": 1, "H": 1.25, "K": 1.75, "N": untreated}.items():
        assert table["low"][target] < value - untreated < table["high"][target]
    assert (table["high"] - table["low"]).max() < 1.3
    assert "association with survival as causal" in " ".join(verdict(Ranking.from_frame(table)))


@pytest.mark.parametrize("model", [MODEL, se.Ensemble([MODEL] * 3), se.Ensemble([MODEL] * 80)])
def test_the_intervals_are_those_of_the_coefficients(model):
    cox = se.SurvivalModel(("H",), np.log([3]), np.array([[0.1**2]]))
    row = se.rank(model, "survival", survival=cox).loc["H"]
    ends = 3 / 8 * (1 - 3 * np.exp([0.196, -0.196]))
    assert [row["low"], row["high"]] == pytest.approx(ends, abs=0.06)
    assert row["effect"] == pytest.approx(-0.75, abs=0.01)


def test_a_best_policy_takes_the_estimates():
    cox = se.SurvivalModel(("H",), np.log([3]), np.array([[1.0]]))
    best = se.best_policy(MODEL, "survival", survival=cox)
    assert (best.value, best.fixed["value"]["(none)"]) == pytest.approx((1, 1.75))


def test_a_confounder_is_adjusted_for():
    rng = np.random.default_rng(0)
    smokes = rng.random(2000) < 0.5
    cohort = pd.DataFrame(
        {"A": rng.random(2000) < 0.1 + 0.7 * smokes, "B": rng.random(2000) < 0.4}, dtype=int
    )
    survival = followed_up(1.5 * smokes + 0.5 * cohort["B"])
    clinical = pd.DataFrame({"smoker": np.where(smokes, "yes", "no"), "age": rng.random(2000)})
    model = se.cbn({"A": [], "B": []}, {"A": 0.8, "B": 0.7})
    crude = se.fit_survival(cohort, survival)
    adjusted = se.fit_survival(cohort, survival, clinical.iloc[::-1])
    assert se.rank(model, "survival", survival=crude).attrs["best_target"] == "A"
    assert se.rank(model, "survival", survival=adjusted).attrs["best_target"] == "B"
    assert adjusted.log_ratios == pytest.approx([0, 0.5], abs=0.12)


def test_gaps_cost_no_sample_and_a_missing_time_is_counted():
    cohort, survival = COHORT.astype("Int64"), SURVIVAL.copy()
    cohort.loc[:499, "H"] = pd.NA
    survival.loc[1490:, "time"] = np.nan
    cox = se.fit_survival(cohort, survival)
    assert cox.log_ratios == pytest.approx(np.log([1, 3, 2, 1]), abs=0.25)
    assert all(part in cox.summary for part in ("1,490 samples", "500 of them", "10 without"))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"time": -1}, "time -1"), ({"time": np.inf}, "time inf"), ({"event": 0}, "5 events")],
)
def test_impossible_survival_is_refused(change, complaint):
    with pytest.raises(se.InputError, match=complaint):
        se.fit_survival(COHORT, SURVIVAL.assign(**change))
