"""The objectives "carries" and "score", against sums over predicted genotypes and closed forms."""

import numpy as np
import pandas as pd
import pytest

import scm_evam as se

CHAIN = se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 1.0, "B": 3.0, "C": 1.0})
NETWORK = se.mhn(pd.DataFrame(np.random.default_rng(0).normal(size=(4, 4)), [*"ABCD"], [*"ABCD"]))
WEIGHTS = {"A": -0.5, "B": 2, "C": 1}
ASKED = {
    "carries": ({"focal": "B, C"}, lambda genes: {"B", "C"} <= genes),
    "score": ({"weights": WEIGHTS}, lambda genes: sum(WEIGHTS.get(gene, 0) for gene in genes)),
}
OPTIONS = [
    {},
    {"size": 2, "direction": "max"},
    {"kind": "inactivate", "at": 0.5},
    {"at": 0.5, "time": 2},
    {"start": "A"},
]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("objective", ASKED)
@pytest.mark.parametrize("model", [NETWORK, se.Ensemble([NETWORK] * 2)])
def test_a_value_is_the_mean_over_the_treated_tumours(model, objective, options):
    arguments, score = ASKED[objective]
    exact = se.rank(model, objective, **arguments, **options)["value"]
    simulated = se.rank(model, objective, method="simulate", n=20_000, **arguments, **options)
    operator = se.Inactivate if "kind" in options else se.Kill
    for target, value in exact.drop("(none)").items():
        treated = NETWORK.intervene(*map(operator, target.split(", ")), at=options.get("at", 0))
        shares = se.predict(treated, time=options.get("time"), start=options.get("start"))
        expected = sum(p * score(set(g.split(", "))) for g, p in shares.to_series().items())
        assert value == pytest.approx(expected, abs=1e-9)
        assert simulated["value"][target] == pytest.approx(expected, abs=0.04)


def test_focal_genes_are_targets_only_when_they_are_named():
    values = se.rank(CHAIN, "carries", focal="B")["value"].to_dict()
    assert values == pytest.approx({"A": 0, "C": 3 / 8, "(none)": 3 / 8})
    assert se.rank(CHAIN, "carries", focal="B", targets="B, C").attrs["best_target"] == "B"


def test_a_hundred_genes_are_exact_where_few_of_them_matter():
    """G1 needs G0, and the other 98 genes all promote each other."""
    genes = [f"G{number}" for number in range(100)]
    theta = np.full((100, 100), 0.01) - 3 * np.eye(100)
    theta[:2] = 0
    theta[1, :2] = 60 + np.log(3), -60
    model, asked = se.mhn(pd.DataFrame(theta, genes, genes)), {"targets": "G0, G7"}
    for objective, more in (("carries", {"focal": "G1"}), ("score", {"weights": {"G1": 1}})):
        values = se.rank(model, objective, method="exact", **asked, **more)["value"]
        assert values.to_dict() == pytest.approx({"G0": 0, "G7": 3 / 8, "(none)": 3 / 8})


def test_a_best_policy_keeps_the_sign_of_its_value():
    best = se.best_policy(CHAIN, "score", weights={"B": 2, "C": -0.5})
    assert (best.value, best.fixed_value) == pytest.approx((-0.25, -0.25))
    assert se.best_policy(CHAIN, "carries", focal="B").value == 0


@pytest.mark.parametrize(
    ("objective", "arguments", "complaint"),
    [
        ("score", {}, "needs weights="),
        ("score", {"weights": {"a": 1}}, "did you mean 'A'"),
        ("score", {"weights": {"A": np.nan}}, "finite number"),
        ("score", {"weights": {"A": 0}}, "is not 0"),
        ("score", {"weights": [1, 2, 3]}, "must map"),
        ("mutations", {"weights": {"A": 1}}, "belongs to the objective 'score'"),
        ("carries", {"focal": "WT"}, "a gene or more"),
        ("survival", {"survival": "OS"}, "fit_survival"),
    ],
)
def test_a_bad_objective_is_refused(objective, arguments, complaint):
    with pytest.raises(se.InputError, match=complaint):
        se.rank(CHAIN, objective, **arguments)
