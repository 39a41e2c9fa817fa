"""R's .rds files. samples/r/make.R writes them."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

import scm_evam as se

R = Path(__file__).parent / "samples" / "r"
PARENTS = {"RB10": [], "8q+": [], "RB2": ["RB10", "8q+"]}
RATES = {"RB10": 3, "8q+": 2, "RB2": 0.5}
CHANCES = {"RB10": 0.6, "8q+": 0.3, "RB2": 0.5}
SORTED = ["8q+", "RB2", "RB10"]
FITS = {
    "ot": se.ot(PARENTS | {"RB2": ["RB10"]}, CHANCES),
    "oncobn": se.oncobn(PARENTS, CHANCES, {"RB2": "OR"}),
    "cbn": se.cbn(PARENTS, RATES),
    "hesbcn": se.hesbcn(PARENTS, RATES, {"RB2": "XOR"}),
    "mhn": se.mhn(pd.DataFrame([[-1, 0.5, 0], [2, -2, 0.25], [-0.75, 0, 0.1]], SORTED, SORTED)),
    "hypertraps": se.hypertraps(
        [
            *[("WT", "8q+", 0.25), ("WT", "RB10", 0.75), ("8q+", "8q+, RB10", 1)],
            *[("RB10", "8q+, RB10", 0.4), ("RB10", "RB2, RB10", 0.6)],
            *[("8q+, RB10", SORTED, 1), ("RB2, RB10", SORTED, 1)],
        ],
        [0.1, 0.2, 0.3, 0.4],
        list(PARENTS),
    ),
}


@pytest.mark.parametrize("family", FITS)
def test_each_model_of_an_evam_result(family):
    assert se.read(R / "evam.rds", family=family) == FITS[family]


def test_several_models_need_a_choice_and_one_does_not():
    with pytest.raises(
        se.InputError, match=r"ot, oncobn, cbn, hesbcn, mhn, hypertraps; .* family="
    ):
        se.read(R / "evam.rds")
    with pytest.raises(se.InputError, match="not 'mccbn'"):
        se.read(R / "evam.rds", family="mccbn")
    assert se.read(R / "evam_mccbn.rds") == FITS["cbn"]


def test_the_hyperhmm_wrapper_gives_its_step_weights_and_no_residue():
    model = se.read(R / "evam_hyperhmm.rds")
    assert model.genes == tuple(PARENTS) and model.clock == se.Stepped([0, 0.5, 0, 0.5])
    assert se.compile(model).hitting()["RB2, RB10"] == pytest.approx(0.6)
    assert se.compile(model.do({"RB10": 0})).hitting()["8q+"] == 0


def test_oncotree_and_oncobn():
    assert se.read(R / "oncotree.rds") == FITS["ot"]
    assert se.read(R / "oncobn.rds") == FITS["oncobn"]


def test_hypertraps_gives_its_best_vector_and_its_draws():
    model = se.read(R / "hypertraps.rds")
    assert se.compile(model).hitting()["RB2"] == pytest.approx(5 / 8)
    assert [se.compile(one).hitting()["RB2"] for one in model.members] == pytest.approx(
        [5 / 8, 1 / 8]
    )


@pytest.mark.parametrize("name", ["hyperhmm.rds", "hypertraps_cubic.rds"])
def test_a_table_of_transitions(name):
    assert se.compile(se.read(R / name, genes="A, B")).hitting()["A"] == 0.75


def test_a_truncated_file_or_a_workspace_is_named(refusal):
    content = (R / "oncobn.rds").read_bytes()
    assert "truncated" in refusal(content[:-20], "x.rds")
    assert "truncated" in refusal(gzip.decompress(content)[:-20], "x.rds")
    assert "saveRDS" in refusal(b"RDX3\n" + gzip.decompress(content), "x.RData")


class Labelled:
    """An array with R's attributes, such as its names."""

    def __init__(self, values, **attributes):
        self.values, self.attributes = values, attributes

    def in_r(self, converter):
        node = converter.convert_to_r_object(self.values.ravel(order="F"))
        node.attributes = converter.convert_to_r_attributes(self.attributes)
        node.info.attributes = True
        return node


@pytest.fixture
def in_r(tmp_path):
    """Save nested dictionaries as an R list, and read it."""

    def read(content, **options):
        constructors = {**rdata.conversion.to_r.DEFAULT_CLASS_MAP, Labelled: Labelled.in_r}
        rdata.write_rds(tmp_path / "fit.rds", content, constructor_dict=constructors)
        return se.read(tmp_path / "fit.rds", **options)

    return read


def first_steps(model):
    return [se.compile(one).hitting()[model.genes[0]] for one in (model.best, *model.members)]


def test_a_regularised_fit_is_the_result(in_r):
    fit = {"L": 2, "model": 1, "best": np.log([1, 1]), "regularisation": {"best": np.log([3, 1])}}
    model = in_r(fit | {"posterior.samples": np.log([[1, 4], [4, 1]])})
    assert first_steps(model) == pytest.approx([0.75, 0.2, 0.8])
    assert "the draws are not" in model.info["source"]


def test_parameters_may_be_data_frames(in_r):
    best, draws = (
        pd.DataFrame(np.log(x), columns=["V1", "V2"]) for x in ([[3, 1]], [[1, 4], [1, 1]])
    )
    model = in_r({"L": 2, "model": 1, "best": best, "posterior.samples": draws})
    assert first_steps(model) == pytest.approx([0.75, 0.2, 0.5])


def test_a_wrapper_names_the_genes_and_a_comma_becomes_a_slash(in_r):
    steps = pd.DataFrame({"From": [0.0, 10.0], "To": [10.0, 11.0], "Probability": [1.0, 1.0]})
    model = in_r({"stats": 0, "transitions": steps, "feature.names": np.array(["69 D,N", "B"])})
    assert model.genes == ("69 D/N", "B") and first_steps(model) == [1, 1]


def test_the_web_app_keeps_the_result_one_level_down(in_r):
    edges = pd.DataFrame({"From": ["Root", "A"], "To": ["A", "B"], "rerun_lambda": [2.0, 3.0]})
    model = in_r({"cpm_output": {"CBN_model": edges.astype({"From": object, "To": object})}})
    assert model == se.cbn({"A": [], "B": ["A"]}, {"A": 2, "B": 3})


@pytest.mark.parametrize(
    ("stated", "expected"),
    [({}, (0.25, 0.25, 0.5)), ({"HyperTraPS_used_prob.set": np.array([0, 1.0, 0])}, (0, 1, 0))],
)
def test_step_weights_are_otherwise_those_of_the_predictions(in_r, stated, expected):
    labels = np.array(["WT", "A", "A, B"])
    fit = {
        "HyperTraPS_trans_mat": Labelled(
            np.eye(3, k=1), dim=np.array([3, 3]), dimnames=[labels] * 2
        ),
        "HyperTraPS_predicted_genotype_freqs": Labelled(np.array([0.25, 0.25, 0.5]), names=labels),
    }
    assert in_r(fit | stated).clock == se.Stepped(expected)


def test_the_draws_and_the_resamples_inside_an_evam_result(in_r):
    labels, genes = np.array(["WT", "A", "B", "A, B"]), np.array(["B", "A"])
    steps = np.array([[0, 0.25, 0.75, 0], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]])
    matrix = Labelled(steps, dim=np.array([4, 4]), dimnames=[labels] * 2)
    resamples = {"Bootstrap": [0] * 4 + [1] * 4, "From": [0, 0, 1, 2] * 2, "To": [2, 1, 3, 3] * 2}
    resamples["Probability"] = [0.75, 0.25, 1, 1, 0.6, 0.4, 1, 1]
    output = {"model": 1, "featurenames": genes, "posterior.samples": np.log([[1, 4], [9, 1]])}
    fit = {
        **dict.fromkeys(["HyperTraPS_trans_mat", "HyperHMM_trans_mat"], matrix),
        "HyperTraPS_primary_output": output,
        "HyperHMM_rest_stuff": {"transitions": pd.DataFrame(resamples, dtype=float)},
        "HyperHMM_gene_names": genes,
    }
    assert first_steps(in_r(fit, family="hypertraps")) == pytest.approx([0.75, 0.2, 0.9])
    assert first_steps(in_r(fit, family="hyperhmm")) == pytest.approx([0.75, 0.6])
