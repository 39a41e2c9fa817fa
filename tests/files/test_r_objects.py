"""R's .rds files. samples/r/make.R writes them."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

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
    first, second = model.info["posterior"]["draws"]
    assert first[:3] == [0, 1, 0] and second == first[::-1]


@pytest.mark.parametrize("name", ["hyperhmm.rds", "hypertraps_cubic.rds"])
def test_a_table_of_transitions(name):
    assert se.compile(se.read(R / name, genes="A, B")).hitting()["A"] == 0.75


def test_a_truncated_file_or_a_workspace_is_named(refusal):
    content = (R / "oncobn.rds").read_bytes()
    assert "truncated" in refusal(content[:-20], "x.rds")
    assert "truncated" in refusal(gzip.decompress(content)[:-20], "x.rds")
    assert "saveRDS" in refusal(b"RDX3\n" + gzip.decompress(content), "x.RData")
