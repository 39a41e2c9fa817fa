"""Results as the R tools really save them, against the predictions that they hold."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import rdata

import scm_evam as se
from scm_evam.model.genotypes import all_genotypes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:rdata")
OVARIAN = ("8q+", "3q+", "5q-", "4q-", "8p-")
parsed = cache(rdata.parser.parse_file)


@pytest.fixture
def folder(shared):
    return shared / "data" / "models" / "saved_in_r"


def element(path, *names):
    """A part of an R list, by rdata's own conversion."""
    node = parsed(path).object
    for name in names:
        attributes = rdata.conversion.convert_attrs(node, rdata.conversion.convert)
        node = node.value[list(attributes["names"]).index(name)]
    return node


def values(path, *names):
    return np.asarray(element(path, *names).value)


def visits(model):
    return se.compile(model).hitting().at(all_genotypes(len(model.genes)))


@pytest.mark.parametrize(
    ("name", "method", "members"),
    [
        *[("evam_5methods", method, 1) for method in ("MHN", "HESBCN")],
        *[(name, "HyperTraPS", 7) for name in ("evam_5methods", "evam_ht_uniform")],
        *[("evam_webapp_download", "HyperTraPS", 7), ("evam_like_hyperhmm", "HyperHMM", 1)],
        *[("evam_cbn", "CBN", 1), ("random_evam_MHN", "MHN", 1)],
    ],
)
def test_an_evam_result_gives_its_own_frequencies(folder, name, method, members):
    path, inside = folder / f"{name}.rds", ["cpm_output"] if "webapp" in name else []
    node = element(path, *inside, f"{method}_predicted_genotype_freqs")
    labels = rdata.conversion.convert_attrs(node, rdata.conversion.convert)["names"]
    model = se.read(path, family=method)
    found = se.compile(model).frequencies()
    assert [found[str(label)] for label in labels] == pytest.approx(node.value, abs=1e-5)
    assert len(model.members) == members
    assert {member.clock for member in model.members} == {model.clock}


@pytest.mark.parametrize(
    ("name", "family"),
    [("evam_5methods", "ot"), ("evam_5methods", "oncobn"), ("evam_ot_allslots", "ot")],
)
def test_the_untimed_models_of_an_evam_result(folder, name, family):
    path = folder / f"{name}.rds"
    table, column = {"ot": ("OT_model", "OT_edgeWeight"), "oncobn": ("OncoBN_model", "theta")}[
        family
    ]
    model = se.read(path, family=family)
    assert model.genes == OVARIAN
    assert {rule.value for rule in model.natural.values()} == {*values(path, table, column)}


@pytest.mark.parametrize(
    "name", ["model-1", "model1", "model2", "model3", "model4", "regularised", "readHyperinf"]
)
def test_hypertraps_gives_its_own_dynamics(folder, name):
    path = folder / f"ht_{name}.rds"
    model = se.read(path)
    states, expected = (values(path, "dynamics", "states", key) for key in ("State", "Probability"))
    assert visits(model)[states.astype(int)] == pytest.approx(expected, abs=1e-5)
    assert len(model.members) == 7
    assert model.genes[0] == ("G1" if name == "readHyperinf" else "8q+")


@pytest.mark.parametrize("order", [-1, 1, 2, 3, 4])
def test_the_best_vector_as_text_gives_the_same_dynamics(folder, saved, order):
    path = folder / f"ht_model{order}.rds"
    text = " ".join(map(str, values(path, "best")))
    assert visits(se.read(saved(text, "x-best.txt"), genes=OVARIAN)) == pytest.approx(
        visits(se.read(path)), abs=1e-12
    )


def test_the_draws_of_an_evam_result_give_its_mean_first_steps(folder):
    path = folder / "evam_5methods.rds"
    edges = (
        values(path, "HyperTraPS_primary_output", "edges", key)
        for key in ("From", "To", "Probability")
    )
    first = pd.DataFrame(dict(zip("abp", edges, strict=True))).query("a == 0").head(5)
    mean = np.mean([visits(member) for member in se.read(path, family="hypertraps").members], 0)
    assert mean[first["b"].astype(int)] == pytest.approx(first["p"].to_numpy())


@pytest.mark.parametrize("name", ["hyperhmm_boot2", "hyperinf_style"])
def test_hyperhmm_gives_the_flux_of_its_fit_and_of_each_resample(folder, name):
    path = folder / f"{name}.rds"
    model = se.read(path, **({"cohort": folder / "ov5.csv"} if "boot" in name else {}))
    table = pd.DataFrame(
        {key: values(path, "transitions", key) for key in ("Bootstrap", "To", "Flux")}
    )
    inflow = table.groupby(["Bootstrap", "To"])["Flux"].sum().unstack().to_numpy()
    found = np.array([visits(one)[1:] for one in (model.best, *model.members)])
    assert model.genes == OVARIAN and found == pytest.approx(inflow, abs=1e-5)


def test_the_other_files(folder):
    assert se.read(folder / "oncotree_noerr.rds").genes == OVARIAN
    hiv = se.read(folder / "hiv.poset")
    assert hiv.natural["69 D/N"] == se.Restriction(0.275417, ("70 R",))
    regularised = se.read(folder / "ht_cli-regularised.txt", cohort=folder / "ov5.csv")
    assert se.compile(regularised).hitting()["8p-"] == pytest.approx(
        1 / (1 + 4 * np.exp(0.5674761))
    )
