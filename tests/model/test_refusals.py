"""Bad input, and what has no meaning: each gets one line with its reason."""

import math

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from tests.support.models import names, random_mhn, random_model

TIMED, STEPPED, UNTIMED = (random_model(family, 3, 0) for family in ("mhn", "hyperhmm", "ot"))
SPARSE_STEPS = se.hyperhmm(
    [("WT", "A", 1.0), ("A", "A, B", 1.0), ("A, B", "A, B, C", 1.0)], [0.25] * 4
)
PEAK = se.landscape({"WT": 1, "A": 1.1, "A, B": 1.2})


def theta(rows, index="AB"):
    return pd.DataFrame(rows, index=list(index), columns=["A", "B"])


class Broken:
    parents = ("B",)

    def __init__(self, propensity):
        self.propensity = propensity

    def equation(self, gene):
        return ""


def with_broken(propensity):
    return se.SCM({"A": Broken(propensity), "B": se.Restriction(1.0)})


def never_sampled():
    return se.SCM({"A": se.Restriction(1.0)}, se.Timed(se.Hazards(0, ("A",), (-math.inf,))))


def wide_cbn():
    return se.cbn({g: [] if g == "G0" else ["G0"] for g in names(60)}, dict.fromkeys(names(60), 1))


CASES = [
    (lambda: se.cbn({"A": ["B"], "B": ["A"]}, {"A": 1, "B": 1}), "cycle: A -> B -> A"),
    (lambda: se.cbn({"A": ["A"]}, {"A": 1}), "cycle: A -> A"),
    (lambda: se.cbn({"TP53": [], "B": ["TP35"]}, {"TP53": 1, "B": 1}), "did you mean 'TP53'"),
    (lambda: se.cbn({"A": []}, {"A": -1}), "rate of 'A' must be finite and 0 or more, not -1"),
    (lambda: se.cbn({"A": []}, {"A": math.nan}), "rate of 'A' must be finite"),
    (lambda: se.cbn({"A": []}, {}), "'A' has no rate"),
    (lambda: se.cbn({}, {}), "at least one gene"),
    (lambda: se.cbn({"A,B": []}, {"A,B": 1}), "has a comma"),
    (lambda: se.cbn({"WT": []}, {"WT": 1}), "reserved"),
    (lambda: se.ot({"A": []}, {"A": 1.5}), "probability of 'A' must be from 0 to 1"),
    (lambda: se.ot({"A": [], "B": [], "C": ["A", "B"]}, dict.fromkeys("ABC", 1)), "a tree"),
    (lambda: se.oncobn({"A": []}, {"A": 1}, {"A": "XOR"}), "one of AND, OR"),
    (lambda: se.mhn(theta([[0, 0]], "A")), "must be square"),
    (lambda: se.mhn(theta([[0, 0], [0, None]])), "row 'B', column 'B' is nan"),
    (lambda: se.mhn(theta([[0, 1e3], [0, 0]])), "give logarithms"),
    (lambda: se.mhn(np.eye(2)), "DataFrame"),
    (lambda: se.hyperhmm([("WT", "A, B", 1.0)], None), "must gain one gene"),
    (lambda: se.hyperhmm([("WT", "A", 0.7), ("WT", "B", 0.7)], None), "sum to 1.4"),
    (lambda: se.hyperhmm([("WT", "A", 0.5)] * 2, None), "more than once"),
    (lambda: se.hyperhmm([("WT", "A", 1.0)], [1]), "need 2 step weights"),
    (lambda: se.hyperhmm([("WT", "A", 1.0)], [1, 1]), "sum to 1, not 2"),
    (lambda: se.landscape({"WT": 1, "A": -1}), "fitness of 'A'"),
    (lambda: se.landscape({"A, B": 1, "B, A": 2}), "more than once"),
    (lambda: se.to_landscape(TIMED), "dependencies are stochastic"),
    (lambda: se.to_landscape(UNTIMED), "untimed"),
    (lambda: se.Restriction(1.0, ("A", "B"), "NOR"), "one of AND, OR, XOR"),
    (lambda: se.Hazards(0.0, ("A",), ()), "one log effect for each parent"),
    (lambda: se.SCM({"A": object()}), "has no 'parents'"),
    (lambda: se.compile(with_broken(lambda x: -1.0 * x[:, 0])).hitting(), "'A' gives -1"),
    (lambda: se.sample(with_broken(lambda x: 1.0), 9), "one propensity for each"),
    (lambda: se.compile(never_sampled()).frequencies(), "never sampled"),
    (lambda: se.sample(never_sampled(), 99), "never sampled"),
    (lambda: TIMED.do({"a": 0}), "did you mean 'A'"),
    (lambda: TIMED.do({"A": 2}), "a gene is 0 or 1"),
    (lambda: TIMED.intervene("A"), "not an intervention"),
    (lambda: TIMED.intervene(se.Kill("A"), at=2, until=1), "must come after"),
    (lambda: TIMED.intervene(se.ScaleFitness("A", 2)), "no fitness variable"),
    (lambda: TIMED.intervene(se.Kill("A"), se.Activate("A")), "cannot both"),
    (lambda: TIMED.intervene(se.Kill("A"), at=1).do({"A": 0}, at=1), "cannot both"),
    (lambda: TIMED.intervene(*[se.Chance(se.Kill("A"), 0.5)] * 13), "limit is 12"),
    (lambda: se.Chance(se.Kill("A"), 2), "from 0 to 1"),
    (lambda: se.Kill("A", when={"A": 1}), "other genes"),
    (lambda: se.compile(UNTIMED).frequencies(time=1), "sampling time has no meaning"),
    (lambda: UNTIMED.intervene(se.Kill("A"), at=1), "no meaning in an untimed"),
    (lambda: se.compile(UNTIMED, start="A"), "a start has no meaning"),
    (lambda: se.compile(UNTIMED).matrix(), "matrix has no meaning"),
    (lambda: UNTIMED.intervene(se.Kill("A", when={"B": 1})), "conditional kill"),
    (
        lambda: se.example("figure1").intervene(se.Scale("C", 2)),
        "'C' would be 1.4, which is past 1",
    ),
    (lambda: se.example("figure1").intervene(se.Replace("A", se.Restriction(1, ("C",)))), "cycle"),
    (lambda: STEPPED.intervene(se.Scale("A", 2)), "at most 1"),
    (lambda: STEPPED.intervene(se.Kill("A"), at=0.5), "must be whole"),
    (lambda: se.compile(PEAK, start="B"), "its fitness is 0"),
    (lambda: se.compile(SPARSE_STEPS, start="B"), "start at 'B'.*no row"),
    (lambda: se.compile(SPARSE_STEPS.do({"C": 1})), "move a population to 'C'.*no row"),
    (lambda: se.compile(SPARSE_STEPS.do({"A": 0}, at=2)).frequencies(), "to 'B'.*no row"),
    (lambda: se.sample(SPARSE_STEPS.do({"A": 0}, at=2), 99), "to 'B'.*no row"),
    (lambda: se.compile(random_mhn(names(45), np.random.default_rng(0))).frequencies(), "needs"),
    (lambda: se.compile(wide_cbn()).matrix(), "too many"),
    (lambda: se.sample(TIMED, 10**13), "needs .* of memory"),
    (lambda: se.rank("model.json"), "expected a model"),
]


@pytest.mark.parametrize(("action", "reason"), CASES, ids=[reason for _, reason in CASES])
def test_refusal(action, reason):
    with pytest.raises(se.InputError, match=reason) as raised:
        action()
    assert isinstance(raised.value, ValueError)
    assert "\n" not in str(raised.value)
