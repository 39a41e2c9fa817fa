"""The numbers of the authors' R code, and of the mhn package."""

import json

import pandas as pd

import scm_evam as se
from tests.support.reference import assert_matches


def model_of(case):
    family, genes, given = case["family"], case["genes"], dict(case["model"])
    if family == "mhn":
        return se.mhn(pd.DataFrame(given["log_theta"], index=genes, columns=genes))
    if family in ("ot", "cbn"):
        del given["relations"]
    if family in ("hyperhmm", "landscape"):
        given["genes"] = genes
    return getattr(se, family)(**given)


def test_every_case_of_the_authors_code(shared):
    files = sorted((shared / "conformance").glob("*.json"))
    assert len(files) == 52
    for file in files:
        case = json.loads(file.read_text())
        model = model_of(case)
        for expected in case["expected"]:
            kills = [se.Kill(expected["kill"])] if expected["kill"] else []
            chain, sampling = se.compile(model.intervene(*kills)), expected["sampling"]
            time = None if isinstance(sampling, str) else next(iter(sampling.values()))
            assert_matches(chain.frequencies(time), expected["frequencies"])
            assert_matches(chain.hitting(), expected["hitting"] | {"WT": 1})


def test_the_frequencies_of_the_mhn_package(shared):
    files = sorted((shared / "data/models/mhn").glob("*.expected.json"))
    assert len(files) == 3
    for file in files:
        model = se.read(file.with_name(file.name.replace(".expected.json", ".csv")))
        frequencies = se.compile(model).frequencies()
        expected = json.loads(file.read_text())["frequencies"]
        assert list(frequencies.to_series(top=30).index) == list(expected)
        assert max(abs(frequencies[label] - p) for label, p in expected.items()) < 1e-14


def test_killing_egfr_does_worse_than_nothing(shared):
    ranking = se.rank(se.read(shared / "data/models/mhn/luad12_omhn.csv"))
    assert ranking.loc[["(none)", "EGFR"], "value"].round(3).tolist() == [1.728, 1.782]
    assert ranking.loc["EGFR", "worse"]
