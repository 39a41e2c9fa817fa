"""The other tools' real files, against the numbers that those tools gave."""

import json

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.model.genotypes import as_rows

TWO = ["ovarian_cgh", "breast_cgh"]


@pytest.fixture
def fit(shared):
    """A file's model and its expected values."""

    def read(tool, name, stem, **options):
        folder = shared / "data" / "models" / tool
        expected = json.loads((folder / f"{stem}.expected.json").read_text())
        if tool in ("hcbn", "hesbcn", "hyperhmm", "hypertraps") and not options:
            options = {"genes": expected["genes"]}
        return se.read(folder / name.format(stem), **options), expected

    return read


def assert_close(found, expected, tolerance):
    assert {x: found[x] for x in expected} == pytest.approx(expected, abs=tolerance)


def with_errors(model, observed, epsilon):
    """The probability of each observed row, where each gene is misread with that chance."""
    frequencies = se.compile(model).frequencies().to_series()
    true = as_rows(frequencies.index, model.genes).astype(int)
    wrong = observed @ (1 - true).T + (1 - observed) @ true.T
    return epsilon**wrong * (1 - epsilon) ** (len(model.genes) - wrong) @ frequencies.to_numpy()


@pytest.mark.parametrize(
    ("tool", "name", "stem"),
    [("mhn", "{}.csv", stem) for stem in ("luad12_cmhn", "luad12_omhn", "glioblastoma_cmhn")]
    + [
        (tool, name, stem + kind)
        for tool, kind in (("oncotree", ""), ("oncobn", "_cbn"), ("oncobn", "_dbn"))
        for name in ("{}.rds", "{}.edges.csv")
        for stem in TWO
    ],
)
def test_frequencies(fit, tool, name, stem):
    model, expected = fit(tool, name, stem)
    assert list(model.genes) == expected["genes"]
    assert_close(se.compile(model).frequencies(), expected["frequencies"], 1e-13)


@pytest.mark.parametrize("stem", TWO)
def test_hcbn_likelihood(fit, shared, stem):
    cohort = se.read_cohort(shared / "data" / "cohorts" / f"{stem}.csv")
    model, expected = fit("hcbn", "{}.poset", stem, cohort=cohort)
    likelihood = np.log(with_errors(model, cohort.to_numpy(), expected["epsilon"])).sum()
    assert likelihood == pytest.approx(expected["loglik"], abs=0.006)
    noisy = expected["frequencies_with_errors"]
    found = with_errors(model, as_rows(noisy, model.genes).astype(int), expected["epsilon"])
    assert found == pytest.approx(list(noisy.values()), abs=1e-6)


@pytest.mark.parametrize("stem", [*TWO, "ovarian_cgh_aic", "renal_cgh", "tb_isolates"])
def test_hesbcn_likelihood(fit, shared, stem):
    model, expected = fit("hesbcn", "{}.txt", stem)
    cohort = pd.read_csv(shared / "data" / "cohorts" / expected["cohort"]).to_numpy()
    likelihood = np.log(with_errors(model, cohort, expected["epsilon"])).sum()
    assert likelihood == pytest.approx(expected["loglik_with_errors_recomputed"], abs=1e-8)


@pytest.mark.parametrize("has_cohort", [False, True])
@pytest.mark.parametrize(
    ("name", "stem", "cohort"),
    [
        *(("transitions_{}.txt", stem, stem) for stem in TWO),
        ("transitions_{}.txt", "tb_pairs", "tb_pairs_descendant"),
        ("{}_r.transitions.csv", "ovarian_cgh", "ovarian_cgh"),
    ],
)
def test_hyperhmm(fit, shared, name, stem, cohort, has_cohort):
    options = {"cohort": shared / "data" / "cohorts" / f"{cohort}.csv"} if has_cohort else {}
    model, expected = fit("hyperhmm", name, stem, **options)
    hitting = se.compile(model).hitting()
    assert_close(hitting, expected["first_step"], 2e-6)
    visits = hitting.to_series()
    present = as_rows(visits.index, model.genes)
    sizes = np.arange(len(model.genes) + 1)[:, None]
    gained_by_step = ((present.sum(axis=1) == sizes) * visits.to_numpy()) @ present
    order = [expected["order_probabilities"][gene] for gene in model.genes]
    assert pytest.approx(np.array(order), abs=0.02) == np.diff(gained_by_step, axis=0).T


@pytest.mark.parametrize(
    ("name", "stem", "tolerance"),
    [
        (name, stem, 1e-13 if stem.endswith("_r") else 2e-6)
        for name in ("{}-best.txt", "{}-trans.csv")
        for stem in ("ovarian_cgh", "ovarian_cgh_r", "tb_pairs")
    ]
    + [("{}.rds", "ovarian_cgh_r", 1e-13)],
)
def test_hypertraps(fit, name, stem, tolerance):
    model, expected = fit("hypertraps", name, stem)
    assert_close(se.compile(model).hitting(), expected["visit_probabilities"], tolerance)


def test_hypertraps_posterior(fit):
    model, expected = fit("hypertraps", "{}-posterior.txt", "ovarian_cgh_r")
    assert_close(se.compile(model).hitting(), expected["posterior_mean_first_step"], 1e-13)


def test_cohorts(shared):
    paths = [*shared.glob("data/cohorts/*.csv"), *shared.glob("data/models/evamtools/*.csv")]
    assert paths and all(se.read_cohort(path).equals(pd.read_csv(path)) for path in paths)


def test_landscapes(shared):
    folder = shared / "data" / "landscapes"
    for name in ("khan.json", "weinreich.json"):
        data = json.loads((folder / name).read_text())["data"]
        genotypes = [tuple(np.compress([*map(int, x)], [*"ABCDE"])) for x in data["genotypes"]]
        fitness = dict(zip(genotypes, data["phenotypes"], strict=True))
        assert se.read(folder / name, genes=[*"ABCDE"]) == se.landscape(fitness, genes="ABCDE")
    with pytest.raises(se.InputError, match="ratio scale"):
        se.read(folder / "Lozovsky2009Jiang2013_Lozovsky2009.csv")
    with pytest.raises(se.InputError, match="ratio scale"):
        se.read(folder / "Mira2015_TEM_CTX.csv", wild_type="MEGN")


def test_no_summary_or_log_is_taken_for_a_model(shared):
    patterns = ["mean_*", "*-states.csv", "*-lik.csv", "*-bubbles.csv", "*.prY", "*.pat", "*.json"]
    for path in (path for pattern in patterns for path in shared.glob(f"data/models/*/{pattern}")):
        with pytest.raises(se.InputError):
            se.read(path)
