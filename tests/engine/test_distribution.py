import numpy as np
import pytest

import scm_evam as se
from tests.support.models import names, random_model


def test_a_genotype_is_a_label_in_any_order_or_a_collection():
    frequencies = se.compile(se.example("figure1")).frequencies()
    for genotype in ("A, C", "C,A", ["C", "A"], {"A", "C"}):
        assert frequencies[genotype] == pytest.approx(0.196)
    assert frequencies["WT"] == frequencies[()] == pytest.approx(0.35)
    assert frequencies["C"] == 0
    assert list(frequencies.to_series().index[:4]) == ["WT", "A", "B", "A, B"]


def test_names_are_opaque_and_labels_keep_the_models_order():
    genes = ["RB10", "RB1", "W", "+8q", "TP53 (M)", "CDKN2A/B", "observation"]
    model = se.cbn({gene: [] for gene in genes}, dict.fromkeys(genes, 1.0))
    assert se.compile(model).frequencies().to_series().index[-1] == ", ".join(genes)
    assert se.probability(model, {"RB1": 1}, do={"RB10": 0}) == pytest.approx(0.5)


def test_genotypes_are_not_limited_to_64_genes():
    genes = names(100)
    parents = {gene: genes[max(i - 1, 0) : i] for i, gene in enumerate(genes)}
    chain = se.compile(se.cbn(parents, dict.fromkeys(genes, 99.0)))
    assert chain.frequencies()[genes[:80]] == pytest.approx(0.99**80 / 100)
    assert chain.matrix().shape == (101, 101)


def test_the_top_genotypes_are_found_across_branches():
    model = random_model("mhn", 8, 0).intervene(
        se.Chance(se.Kill("A"), 0.5), se.Chance(se.Activate("B"), 0.3)
    )
    frequencies = se.compile(model).frequencies()
    assert frequencies.to_series(top=7).equals(frequencies.to_series().nlargest(7))


def test_a_distribution_shows_itself_briefly():
    assert len(repr(se.compile(random_model("mhn", 16, 0)).frequencies()).splitlines()) == 11
    assert "heuristic" in repr(se.compile(se.example("figure1")).hitting())
    assert "&lt;b&gt;" in se.compile(se.cbn({"<b>": []}, {"<b>": 1})).frequencies()._repr_html_()


def test_the_plainest_models_just_work():
    assert dict(se.compile(se.cbn({"A": []}, {"A": 3})).frequencies()) == {"WT": 0.25, "A": 0.75}
    never = se.cbn({"A": [], "B": ["A"]}, {"A": 0, "B": 1})
    assert dict(se.compile(never).hitting()) == {"WT": 1}
    assert se.rank(never)["rank"].tolist() == [1, 1, 1]
    assert se.rank(se.cbn({"A": []}, {"A": 3}), "genotype", focal="A").index.tolist() == ["(none)"]
    assert se.sample(never, 0).shape == (0, 2)


def test_one_seed_gives_one_sample():
    model = random_model("omhn", 5, 0)
    assert se.sample(model, 100, seed=3).equals(se.sample(model, 100, seed=3))
    assert not se.sample(model, 100, seed=3).equals(se.sample(model, 100, seed=4))


def test_an_infinite_threshold_is_do_0():
    model = random_model("omhn", 4, 0)
    noise = se.draw_noise(model, 1000)
    expected = se.simulate(model.do({"B": 0}), noise).present
    noise.genes[:, 1] = np.inf
    assert np.array_equal(se.simulate(model, noise).present, expected)


@pytest.mark.parametrize(
    "ask", [lambda d: d.marginals(), lambda d: d.probability({"A": 1}), lambda d: d.given({"A": 1})]
)
@pytest.mark.parametrize("at", [0, 1])
def test_hitting_probabilities_are_not_added_up(ask, at):
    hitting = se.compile(random_model("cbn", 3, 0).do({"B": 0}, at=at)).hitting()
    with pytest.raises(se.InputError, match="no meaning for hitting"):
        ask(hitting)


@pytest.mark.parametrize(
    ("method", "reason"), [("exact", "probability 0"), ("simulate", "none of")]
)
def test_an_impossible_condition_is_refused(method, reason):
    frequencies = se.predict(se.example("figure1"), method=method, n=100)
    with pytest.raises(se.InputError, match=reason):
        frequencies.given({"A": 0, "C": 1})
