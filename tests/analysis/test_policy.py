import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from tests.support.models import TIMED, random_model, subsets
from tests.support.schedules import seeds

GOALS = [
    {"objective": "mutations"},
    {"objective": "mutations", "direction": "max"},
    {"objective": "wild_type"},
    {"objective": "genotype", "focal": "A"},
    {"objective": "genotype", "focal": "A", "direction": "max"},
]


def value_of(model, goal, start=None):
    chain = se.compile(model, start)
    if goal["objective"] == "genotype":
        return chain.hitting()[goal["focal"]]
    frequencies = chain.frequencies()
    return frequencies["WT"] if goal["objective"] == "wild_type" else frequencies.marginals().sum()


def best_of(goal):
    return max if goal.get("direction") == "max" or goal["objective"] == "wild_type" else min


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("family", ["hesbcn", "omhn"])
def test_the_policy_equals_brute_force_on_three_genes(family, goal):
    model = random_model(family, 3, seed=11)
    states = subsets(model.genes)[:-1]
    options = [
        [None, *(g for g in model.genes if g not in x and g != goal.get("focal"))] for x in states
    ]

    def blocked(choice):
        return model.intervene(
            *(
                se.Scale(gene, 0, when={g: int(g in x) for g in model.genes if g != gene})
                for x, gene in zip(states, choice, strict=True)
                if gene
            )
        )

    expected = best_of(goal)(value_of(blocked(c), goal) for c in itertools.product(*options))
    assert se.best_policy(model, **goal).value == pytest.approx(expected, abs=1e-12)


@given(st.sampled_from(TIMED), st.integers(2, 7), st.sampled_from(GOALS), seeds)
def test_the_policy_has_its_value_and_beats_every_fixed_target(family, genes, goal, seed):
    model = random_model(family, genes, seed)
    start = "B" if seed % 3 == 0 else None
    best = se.best_policy(model, start=start, **goal)
    treated = model.intervene(best.intervention)
    assert value_of(treated, goal, start) == pytest.approx(best.value, abs=1e-11)
    assert best_of(goal)(best.value, best.fixed_value) == pytest.approx(best.value, abs=1e-11)


def test_a_policy_on_a_cube_of_several_blocks():
    model = random_model("omhn", 13, seed=0)
    best = se.best_policy(model)
    treated = model.intervene(best.intervention)
    assert value_of(treated, GOALS[0]) == pytest.approx(best.value, abs=1e-11)
    assert se.sample(treated, 20_000).sum(axis=1).mean() == pytest.approx(best.value, abs=0.1)
    assert best.value < best.fixed_value


@pytest.mark.parametrize(
    ("genes", "goal"),
    [
        *((4, goal) for goal in GOALS[:5:2]),
        (11, GOALS[0]),
        (9, {"objective": "genotype", "focal": list("ABCDEFG"), "direction": "max"}),
    ],
)
def test_importance_is_what_one_lapse_costs(genes, goal):
    model = random_model("omhn", genes, seed=3)
    best = se.best_policy(model, **goal)
    table = best.table(5)
    assert table["importance"].is_monotonic_decreasing
    assert len(table)
    for genotype, row in table.iterrows():
        choices = best.intervention.to_dict()
        assert choices.pop(genotype) == row["block"]
        lapsed = model.intervene(se.Policy.blocking(choices, model.genes))
        assert abs(value_of(lapsed, goal) - best.value) == pytest.approx(row["importance"])


def test_stiff_rates_lose_no_digits():
    model = se.cbn({"A": [], "B": []}, {"A": 1e12, "B": 0.5})
    assert se.best_policy(model, "wild_type").value == pytest.approx(2 / 3, abs=1e-14)


def test_what_has_no_best_policy_is_refused():
    with pytest.raises(se.InputError, match="needs a timed model"):
        se.best_policy(se.example("figure1"))
    with pytest.raises(se.InputError, match="cannot have a schedule"):
        se.best_policy(random_model("mhn", 3, 0).intervene(se.Kill("A"), at=1))
