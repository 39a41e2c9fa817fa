"""The queries under `population=`. The engine itself is tested beside the other engines."""

import math

import pytest

import scm_evam as se

# B is the better first step, but only with A is there a way on.
LANDSCAPE = se.landscape({"WT": 1, "A": 1.2, "B": 1.3, "A, C": 1.6})
CELLS = se.Population(size=1000, mutation_rate=1e-4)
NEUTRAL = se.landscape({"WT": 1, "A": 1})


def test_a_critical_population_dies_out_as_theory_says():
    # A line of cells that divide and die at the rate 1 is gone by time t with chance t / (1 + t).
    options = {"population": se.Population("exponential", 3, 0.0), "time": 4, "n": 4000}
    expected, error = 0.8**3, math.sqrt(0.25 / 4000)
    frequencies = se.predict(NEUTRAL, **options)
    assert frequencies.extinct == pytest.approx(expected, abs=4 * error)
    assert frequencies.standard_error("WT") == pytest.approx(error, rel=0.05)
    assert se.sample(NEUTRAL, **options)["extinct"].mean() == frequencies.extinct
    alive = se.probability(NEUTRAL, {"A": 0}, **options)
    assert (alive, alive.exact) == (pytest.approx(1 - frequencies.extinct), False)
    assert se.rank(NEUTRAL, "wild_type", **options).loc["(none)", "extinct"] == pytest.approx(
        expected, abs=4 * error
    )


def test_a_ranking_agrees_with_each_treated_population():
    options = {"population": CELLS, "time": 300, "n": 300}
    ranking = se.rank(LANDSCAPE, **options)
    assert not ranking.attrs["exact"]
    assert ranking.attrs["population"] == str(CELLS)
    assert ranking.loc["B", "worse"]
    for gene in "AB":
        counts = se.sample(LANDSCAPE.intervene(se.Kill(gene)), seed=1, **options).sum(axis=1)
        margin = 4 * math.hypot(counts.sem(), ranking.loc[gene, "value_error"]) + 0.01
        assert ranking.loc[gene, "value"] == pytest.approx(counts.mean(), abs=margin)


def test_a_genotype_is_hit_when_it_leads_before_sampling():
    early, late = (
        se.rank(LANDSCAPE, "genotype", focal="A", population=CELLS, time=time, n=100)["value"]
        for time in (1, 1000)
    )
    assert (early["B"], late["B"]) == (0, pytest.approx(1, abs=0.1))


def test_an_ensemble_grows_its_landscapes():
    network = se.cbn({"A": [], "B": [], "C": []}, dict.fromkeys("ABC", 1.0))
    options = {"population": CELLS, "time": 300, "n": 50}
    ranking = se.rank(se.Ensemble([network, LANDSCAPE, LANDSCAPE]), **options)
    assert (ranking.attrs["replicates"], list(ranking.attrs["support"])) == (2, [LANDSCAPE.title])
    with pytest.raises(se.InputError, match="only 5% of this ensemble"):
        se.predict(se.Ensemble([network, LANDSCAPE], [0.95, 0.05]), **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"time": 5, "method": "exact"}, "no exact answer"),
        ({"time": 5, "objective": "subclones"}, "do not compete"),
        ({}, "generations or of cells"),
    ],
)
def test_what_has_no_meaning_is_refused(options, cause):
    with pytest.raises(se.InputError, match=cause):
        se.rank(LANDSCAPE, population=CELLS, **options)


def test_a_population_far_larger_than_a_fitted_landscape_is_remarked_on(caplog):
    fitted = se.fit(se.sample(LANDSCAPE, 200, time=10), "landscape")
    size = round(1 / fitted.natural["A"].drift)
    se.sample(fitted, 2, time=1, population=se.Population(size=size))
    assert "fewer mutations" not in caplog.text
    se.sample(fitted, 2, time=1, population=se.Population(size=10 * size))
    assert f"a population of {size:,} cells" in caplog.text
