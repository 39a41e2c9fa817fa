"""Each operator against a closed form, and the paper's other procedures."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from tests.support.models import KINDS, names, random_dag, random_model
from tests.support.reference import DEAD, assert_matches
from tests.support.schedules import random_moment, random_operator, seeds

# A at rate 1 and then B at rate 2; C on its own at rate 3.
MODEL = se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 1.0, "B": 2.0, "C": 3.0})


def marginals(model, time=None, start=None):
    return se.compile(model, start).frequencies(time).marginals().tolist()


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        (se.Kill("A"), [0, 0, 3 / 4]),
        (se.Inactivate("B"), [1 / 2, 0, 3 / 4]),
        (se.Activate("A"), [1, 2 / 3, 3 / 4]),
        (se.Activate("B"), [1 / 2, 1, 3 / 4]),
        (se.Scale("A", 3), [3 / 4, 1 / 2, 3 / 4]),
        (se.Scale("A", 0, when={"C": 1}), [1 / 5, 2 / 15, 3 / 4]),
        (se.Kill("A", when={"C": 1}), [1 / 5, 2 / 15, 3 / 5]),
        (se.Replace("B", se.Restriction(1.0)), [1 / 2, 1 / 2, 3 / 4]),
        (se.Replace("observation", se.Restriction(3.0)), [1 / 4, 1 / 10, 1 / 2]),
        (se.Chance(se.Kill("A"), 0.4), [0.3, 0.2, 3 / 4]),
        (se.Chance(se.Chance(se.Kill("A"), 0.8), 0.5), [0.3, 0.2, 3 / 4]),
    ],
    ids=str,
)
def test_closed_forms_at_time_0(operator, expected):
    assert marginals(MODEL.intervene(operator)) == pytest.approx(expected, abs=1e-14)


def test_a_late_kill_takes_the_carriers_that_are_not_yet_sampled():
    frequencies = se.compile(MODEL.intervene(se.Kill("A"), at=0.5)).frequencies()
    assert frequencies.extinct == pytest.approx(math.exp(-0.5) * (1 - math.exp(-0.5)), abs=1e-13)
    assert frequencies.marginals()["A"] == pytest.approx((1 - math.exp(-0.5)) ** 2 / 2, abs=1e-13)


def test_until_gives_the_mechanism_back_and_not_the_gene():
    paused = MODEL.intervene(se.Inactivate("A"), at=1, until=2)
    found = [marginals(paused, time)[0] for time in (0.999999999999, 1, 2, 2.5)]
    assert found == pytest.approx([1 - math.exp(-1), 0, 0, 1 - math.exp(-0.5)], abs=1e-11)


def test_scaling_fitness_changes_only_the_rate_of_gaining_the_gene():
    treated = se.to_landscape(MODEL, a=0.01).intervene(se.ScaleFitness("A", 1.02))
    rate = (1.01 * 1.02 - 1) / 0.01
    assert marginals(treated) == pytest.approx(
        [rate / (rate + 1), rate / (rate + 1) * 2 / 3, 3 / 4]
    )


def test_kill_and_inactivate_differ_on_a_tumour_that_has_the_gene():
    def outcome(model, operator):
        return dict(se.compile(model.intervene(operator), start="A, B").frequencies())

    assert outcome(MODEL, se.Kill("A")) == {DEAD: 1}
    assert outcome(MODEL, se.Inactivate("A")) == {"B": 1 / 4, "B, C": 3 / 4}
    assert outcome(se.to_landscape(MODEL), se.Inactivate("A")) == {DEAD: 1}


def test_viability_is_judged_after_all_the_moves_of_a_moment():
    treated = se.to_landscape(MODEL).do({"A": 0, "B": 0})
    assert se.compile(treated, start="A, B").frequencies().extinct == 0


@given(st.sampled_from(KINDS), seeds)
def test_the_order_of_arguments_does_not_matter(family, seed):
    model, rng = random_model(family, 4, seed), np.random.default_rng(seed)
    operators, at = [random_operator(model, rng) for _ in range(3)], random_moment(model, rng)
    try:
        expected = dict(se.compile(model.intervene(*operators, at=at)).frequencies())
    except se.InputError as error:
        assert "cannot both" in str(error)
        return
    for order in itertools.permutations(operators):
        treated = model
        for operator in order:
            treated = treated.intervene(operator, at=at)
        assert_matches(se.compile(treated).frequencies(), expected)


@given(st.sampled_from(KINDS), seeds)
def test_kill_equals_inactivate_at_time_0(family, seed):
    model = random_model(family, 4, seed)
    killed = se.compile(model.intervene(se.Kill("A"), se.Kill("C")))
    inactivated = se.compile(model.do({"A": 0, "C": 0}))
    assert_matches(killed.frequencies(), dict(inactivated.frequencies()))
    assert_matches(killed.hitting(), dict(inactivated.hitting()))
    assert killed.frequencies().to_series().sum() == pytest.approx(1, abs=1e-14)


def test_blocked_weight_stays_in_the_self_transition():
    model = se.hyperhmm([("WT", "A", 0.2), ("WT", "B", 0.3), ("WT", "C", 0.5)], [0, 1, 0, 0])
    chain = se.compile(model.intervene(se.Kill("A"), se.Kill("B")))
    assert chain.genotypes == ["WT", "C"]
    assert chain.matrix().toarray().tolist() == [[0.5, 0.5], [0, 1]]


def assert_same_predictions(one, other):
    assert_matches(se.compile(one).frequencies(), dict(se.compile(other).frequencies()))
    assert_matches(se.compile(one).hitting(), dict(se.compile(other).hitting()))


@given(st.sampled_from(["ot", "oncobn", "cbn", "hesbcn"]), seeds)
def test_the_papers_procedures_on_dags_agree(family, seed):
    """The parameter set to 0, DAG_-g of App. C.1, and fitness 0."""
    rng, genes = np.random.default_rng(seed), names(6)
    parents = random_dag(genes, rng, 1 if family == "ot" else 3) | {"Z": []}
    values = {gene: rng.uniform(0.1, 0.9) for gene in parents}
    choices = {"oncobn": ["AND", "OR"], "hesbcn": ["AND", "OR", "XOR"]}.get(family)
    relations = {gene: str(rng.choice(choices)) for gene in parents} if choices else None

    def build(kept, values):
        edges = {g: [p for p in parents[g] if p in kept] for g in kept}
        more = [{g: relations[g] for g in kept}] if relations else []
        return getattr(se, family)(edges, {g: values[g] for g in kept}, *more)

    model = build(parents, values)
    killed = model.intervene(se.Kill("A"))
    assert_same_predictions(killed, build(parents, values | {"A": 0}))
    viable = [x.split(", ") for x in se.compile(model).hitting()]
    without = build([g for g in parents if any(g in x and "A" not in x for x in viable)], values)
    assert_matches(se.compile(killed).frequencies(), dict(se.compile(without).frequencies()))
    if family in ("cbn", "hesbcn"):
        assert_same_predictions(killed, se.to_landscape(model).intervene(se.Kill("A")))
        late = model.intervene(se.Kill("A"), se.Kill("B", when={"C": 1}), at=0.7)
        assert_same_predictions(late, se.to_landscape(late))


@given(seeds)
def test_the_papers_procedures_on_an_mhn_agree(seed):
    """θ_gg = -inf, Θ_-g, and Q_-g."""
    genes = names(6)
    log_theta = pd.DataFrame(np.random.default_rng(seed).normal(size=(6, 6)), genes, genes)
    model, closed = se.mhn(log_theta), log_theta.copy()
    closed.loc["C", "C"] = -np.inf
    killed = se.compile(model.intervene(se.Kill("C"))).frequencies()
    for other in (closed, log_theta.drop(index="C", columns="C")):
        assert_matches(killed, dict(se.compile(se.mhn(other)).frequencies()))
    chain = se.compile(model)
    q = pd.DataFrame(chain.matrix().toarray(), chain.genotypes, chain.genotypes)
    kept = [x for x in q if "C" not in x]
    steps = np.triu(q.loc[kept, kept], 1)
    resolvent = np.linalg.inv(np.diag(1 + steps.sum(axis=1)) - steps)
    assert_matches(killed, dict(zip(kept, resolvent[0], strict=True)))


class Burden:
    """A user's own mechanism: the rate grows with the number of parents that are present."""

    def __init__(self, *parents):
        self.parents = parents

    def propensity(self, present):
        return 1.0 + present.sum(axis=1)

    def equation(self, gene):
        return f"q_{gene} = 1 + burden"


def test_a_users_own_mechanism_works_throughout():
    """With one parent it is an MHN's effect of 2."""
    own = se.SCM({"A": Burden("B"), "B": Burden("A")})
    twin = se.mhn(pd.DataFrame(np.log([[1, 2], [2, 1]]), ["A", "B"], ["A", "B"]))
    treatment = se.Scale("A", 0.5), se.Chance(se.Inactivate("B"), 0.5)
    own, twin = (model.intervene(*treatment, at=0.3) for model in (own, twin))
    assert_same_predictions(own, twin)
    assert np.allclose(se.rank(own)["value"], se.rank(twin)["value"])
    assert se.sample(own, 500).equals(se.sample(twin, 500))
    assert "q_A = 1 + burden" in own.equations()
    assert set(own.graph().edges) == {("A", "B"), ("B", "A")}


def test_a_users_own_mechanism_with_many_parents():
    """With k of n genes present the next comes at the rate (n - k)(1 + k)."""
    genes = names(14)
    model = se.SCM({gene: Burden(*(g for g in genes if g != gene)) for gene in genes})
    rates = np.array([(14 - k) * (1 + k) for k in range(14)])
    expected = np.cumprod(rates / (rates + 1)).sum()
    assert sum(marginals(model)) == pytest.approx(expected)
    assert se.sample(model, 5000).sum(axis=1).mean() == pytest.approx(expected, abs=0.4)


def test_a_tumour_sampled_after_its_last_step_misses_a_later_treatment():
    model = se.hyperhmm([("WT", "A", 1.0)], [0, 1]).do({"A": 0}, at=5)
    assert se.sample(model, 20)["A"].all()


def test_a_fitness_that_is_higher_by_rounding_alone_is_no_step_uphill():
    assert se.compile(se.landscape({"WT": 0.3, "A": 0.1 + 0.2})).hitting()["A"] == 0
