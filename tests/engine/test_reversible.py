"""Models with losses, against a dense exponential, closed forms and simulation."""

from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.model.genotypes import all_genotypes
from tests.support.losses import LosingReference, treated_reversible_models, with_random_losses
from tests.support.models import TIMED, names, random_model
from tests.support.reference import assert_matches, assert_sample_fits, shares

TIMES = [None, 0.3, [0.1, 0.4, 2.5], 3000.0, "stationary"]


def independent(gains, losses):
    genes = names(len(gains))
    model = se.cbn({gene: [] for gene in genes}, dict(zip(genes, gains, strict=True)))
    return se.reversible(model, {g: rate for g, rate in zip(genes, losses, strict=True) if rate})


def hazards(genes, logs):
    return {
        gene: se.Hazards(logs[i, i], (*genes[:i], *genes[i + 1 :]), tuple(np.delete(logs[i], i)))
        for i, gene in enumerate(genes)
    }


@settings(max_examples=40)
@given(treated_reversible_models(), st.sampled_from(TIMES))
def test_a_dense_exponential_and_simulation_agree(model, time):
    expected = LosingReference(model).frequencies(time)
    assert_matches(se.compile(model).frequencies(time), expected, 1e-9)
    if time != 3000:
        assert_sample_fits(shares(se.sample(model, 4000, time=time)), expected, 4000)


@settings(max_examples=10)
@given(treated_reversible_models(), st.sampled_from([0, 0.5]))
def test_hitting_probabilities_match_the_dense_twin(model, since):
    expected = LosingReference(model).hitting(since)
    try:
        assert_matches(se.hitting(model, since=since), expected, 1e-9)
    except se.InputError as error:
        assert "every hitting probability is 1" in str(error)
        assert set(np.round(list(expected.values()), 9)) == {0, 1}


@settings(max_examples=10)
@given(treated_reversible_models())
def test_posterior_noise_gives_the_observed_genotype(model):
    frequencies = se.compile(model).frequencies()
    for label in [label for label in frequencies if label != "(extinct)"][-2:]:
        tumours = se.simulate(model, se.posterior_noise(model, label, 100))
        assert not tumours.extinct.any()
        assert (tumours.present == [gene in label.split(", ") for gene in model.genes]).all()


def test_counterfactuals_average_to_the_treated_frequencies():
    model = se.reversible(random_model("mhn", 2, 1), {"A": 2.0, "B": 1.0})
    model = model.intervene(se.Scale("A", 3), at=0.3)
    treatment = se.Scale("B", 4, when={"A": 0})
    expected, mixed = LosingReference(model.intervene(treatment)).frequencies(), {}
    for seed, (observed, share) in enumerate(se.predict(model).items()):
        for label, value in se.counterfactual(
            model, observed, treatment, n=4000, seed=seed
        ).items():
            mixed[label] = mixed.get(label, 0) + share * value
    assert_sample_fits(mixed, expected, 8000)


@pytest.mark.parametrize("time", [1e-3, 0.7, "stationary"])
def test_independent_genes_with_rates_over_ten_orders_of_magnitude(time):
    gains = np.geomspace(1e-4, 1e6, 10)
    losses = gains * [2, 0.5, 0, 1, 3, 0.1, 0, 1, 2, 0.7]
    settled = -np.expm1(-(gains + losses) * (np.inf if time == "stationary" else time))
    carriers, present = gains / (gains + losses) * settled, all_genotypes(10)
    found = se.predict(independent(gains, losses), time=time).at(present)
    assert found == pytest.approx(np.where(present, carriers, 1 - carriers).prod(axis=1), abs=1e-10)


def test_default_sampling_keeps_rare_genotypes_accurate():
    gains, losses = np.geomspace(1e-30, 1e6, 10), np.geomspace(1e-3, 1e6, 10)
    carriers = se.predict(independent(gains, losses)).carriers()
    assert carriers == pytest.approx(gains / (gains + losses + 1), rel=1e-9, abs=0)


def test_the_long_run_of_deep_wells_is_their_boltzmann_distribution():
    genes, rng, present = names(11), np.random.default_rng(0), all_genotypes(11)
    pairs = np.triu(rng.normal(0, 4, (11, 11)), 1)
    logs = pairs + pairs.T + np.diag(rng.normal(size=11) - (pairs + pairs.T).sum(axis=1) / 2)
    model = se.reversible(se.SCM(hazards(genes, logs / 2)), hazards(genes, -logs / 2))
    weights = np.exp((present @ np.triu(logs) * present).sum(axis=1))
    found = se.predict(model, time="stationary").at(present)
    assert found == pytest.approx(weights / weights.sum(), rel=1e-8, abs=0)


def test_each_closed_class_keeps_what_enters_it():
    """A and B shut each other out for good, and A makes the other genes come four times as fast."""
    rivals = {
        "A": se.Hazards(0, ("B",), (-np.inf,)),
        "B": se.Hazards(np.log(3), ("A",), (-np.inf,)),
    }
    others = {gene: se.Hazards(0, ("A",), (np.log(4),)) for gene in names(10)[2:]}
    model = se.reversible(se.SCM(rivals | others), dict.fromkeys(others, 1))
    found = se.predict(model, time="stationary")
    assert found["A"] == pytest.approx(0.25 * 0.2**8, rel=1e-9)
    assert found["B, C"] == pytest.approx(0.75 * 0.5**8, rel=1e-9)
    assert found["WT"] == found["A, B"] == 0


def test_a_distribution_of_time_is_integrated():
    model, law = independent([2.0], [1.0]), scipy.stats.gamma(2.5)
    assert se.predict(model, time=law)["A"] == pytest.approx(2 / 3 * (1 - 4**-2.5), abs=1e-9)


@pytest.mark.parametrize("kind", TIMED)
def test_without_losses_the_long_run_is_where_the_gains_end(kind):
    model = random_model(kind, 3, 2).intervene(se.Kill("A"), at=0.4)
    expected = LosingReference(model).frequencies("stationary")
    assert_matches(se.predict(model, time="stationary"), expected, 1e-9)
    assert_sample_fits(shares(se.sample(model, 1000, time="stationary")), expected, 1000)


@pytest.mark.parametrize("is_fitted", [False, True])
def test_a_loss_on_a_landscape_never_leads_to_a_lethal_genotype(is_fitted):
    model = se.to_landscape(se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 1, "B": 2, "C": 3}))
    if is_fitted:
        model = se.read(Path(__file__).parents[1] / "files/samples/version2/fitted_landscape.json")
    first, *_, last = model.genes
    model = se.reversible(model.untreated, dict.fromkeys(model.genes, 1.5))
    model = model.intervene(se.Kill(first, when={last: 0}), at=0.5)
    expected = LosingReference(model).frequencies(2)
    assert_matches(se.predict(model, time=2), expected, 1e-9)
    assert_sample_fits(shares(se.sample(model, 4000, time=2)), expected, 4000)


def test_the_matrix_has_the_losses():
    chain = se.compile(se.reversible(se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 3}), {"A": 0.5}))
    assert chain.genotypes == ["WT", "A", "B", "A, B"]
    expected = [[-1, 1, 0, 0], [0.5, -3.5, 0, 3], [0, 0, -1, 1], [0, 0, 0.5, -0.5]]
    assert chain.matrix().toarray().tolist() == expected


@pytest.mark.parametrize(
    ("objective", "options"),
    [
        ("mutations", {}),
        ("wild_type", {"at": 0.4, "kind": "inactivate"}),
        ("carries", {"focal": "B", "time": "stationary"}),
        ("genotype", {"focal": "A, B"}),
    ],
)
def test_an_ensemble_is_ranked_with_its_losses(objective, options):
    members = [se.reversible(random_model("mhn", 3, seed), {"A": 2, "B": 1}) for seed in (0, 1)]
    table = se.rank(se.Ensemble(members), objective, **options)
    operator = (se.Inactivate if "kind" in options else se.Kill)("C")
    values = []
    for member in members:
        twin = LosingReference(member.intervene(operator, at=options.get("at", 0)))
        seen = twin.frequencies(options.get("time"))
        of_objectives = {
            "mutations": sum(p * len(set(label) & set("ABC")) for label, p in seen.items()),
            "wild_type": seen["WT"],
            "carries": sum(p for label, p in seen.items() if "B" in label),
            "genotype": twin.hitting()["A, B"],
        }
        values.append(of_objectives[objective])
    assert table["value"]["C"] == pytest.approx(np.mean(values), abs=1e-9)


def test_the_parents_of_a_loss_count_among_the_ancestors():
    losses = {"G0": se.Restriction(5.0, ("G39",))}
    large = se.reversible(independent(np.ones(40), np.zeros(40)), losses)
    small = se.reversible(independent([1, 1], [0, 0]), {"A": se.Restriction(5.0, ("B",))})
    expected = LosingReference(small).frequencies()
    found = se.probability(large, {"G0": 1})
    assert found.exact and found == pytest.approx(expected["A"] + expected["A, B"])


def test_a_simulated_ranking_agrees_with_the_exact_one():
    model = with_random_losses(random_model("mhn", 4, 3), np.random.default_rng(3))
    exact, drawn = (se.rank(model, method=how, n=5000) for how in ("exact", "simulate"))
    assert (abs(drawn["value"] - exact["value"]) < 0.08).all()


@pytest.mark.parametrize("time", [0.5, "stationary"])
def test_many_genes_are_simulated(time):
    genes, gains = names(30), np.append(0.05, np.ones(29))
    model = se.SCM(
        {gene: se.Hazards(np.log(rate)) for gene, rate in zip(genes, gains, strict=True)}
    )
    model = se.reversible(model, dict.fromkeys(genes[1:], 0.1))
    losses = np.append(0, np.full(29, 0.1))
    settled = -np.expm1(-(gains + losses) * (np.inf if time == "stationary" else time))
    found = se.sample(model, 1000, time=time).mean().to_numpy()
    assert found == pytest.approx(gains / (gains + losses) * settled, abs=0.06)


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (se.hitting, "every hitting probability is 1"),
        (lambda model: se.rank(model, "genotype", focal="A"), "every hitting probability is 1"),
        (lambda model: se.rank(model, "subclones"), "reversible"),
        (lambda model: se.next_mutations(model, "A"), "reversible"),
        (se.best_policy, "reversible"),
        (se.to_landscape, "no fitness landscape"),
        (lambda model: se.sample(model, 10, time=1e9), "too often to simulate"),
        (lambda model: se.predict(model, time="steady"), "a number or 'stationary'"),
    ],
)
def test_what_is_not_offered_is_refused(query, reason):
    with pytest.raises(se.InputError, match=reason):
        query(independent([1, 2], [1, 1]))


def test_hits_are_never_simulated():
    with pytest.raises(se.InputError, match="cannot be simulated"):
        se.rank(independent([1, 2], [1, 0]), "genotype", focal="A", method="simulate")
