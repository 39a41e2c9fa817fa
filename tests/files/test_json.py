"""Our own JSON. The files in samples/version* are frozen: every later release must open them."""

import json
import math
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.mechanisms import Epistasis, Factor, Fixation, Scaled
from scm_evam.model.sampling_law import SamplingLaw
from scm_evam.model.walks import hypertraps_from_parameters
from tests.support.models import FAMILIES, STEPPED, UNTIMED, random_model

VERSION1 = Path(__file__).parent / "samples" / "version1"
VERSION2 = VERSION1.with_name("version2")
AB, JOIN = ["A", "B"], {"A": [], "B": [], "C": ["A", "B"]}
FROZEN = {
    "ot": se.ot({"A": [], "B": ["A"]}, {"A": 0.5, "B": 0.7}),
    "oncobn": se.oncobn(JOIN, {"A": 0.5, "B": 0.7, "C": 0.1}, {"C": "OR"}),
    "cbn": se.cbn({"A": [], "B": ["A"]}, {"A": 2, "B": 3}),
    "mhn": se.mhn(pd.DataFrame([[-1, -math.inf], [0, 0.5]], AB, AB)),
    "omhn": se.mhn(pd.DataFrame([[-1, 2], [0, 0.5]], AB, AB), {"B": 0.25}),
    "hyperhmm": se.hyperhmm(
        [("WT", "A", 0.75), ("WT", "B", 0.25), ("A", "A, B", 1)], [0.25, 0.25, 0.5]
    ),
    "hypertraps": hypertraps_from_parameters(AB, [1, 0.5, 0, -1], 2, None),
    "landscape": se.landscape({"WT": 1, "A": 1.1, "A, B": 1.3}, 10).intervene(
        se.ScaleFitness("B", 0.9)
    ),
    "treated": se.hesbcn(JOIN, {"A": 2, "B": 3, "C": 0.5}, {"C": "XOR"})
    .intervene(se.Kill("A", {"B": 1}))
    .do({"B": 0}, at=1, until=2)
    .do({"C": 1}, at=3)
    .intervene(se.Chance(se.Scale("A", 0.5), 0.25))
    .intervene(se.Replace("B", se.Hazards(-1.0)), at=4)
    .intervene(se.Policy.blocking({"WT": "A", "B": "C"}, ["A", "B", "C"]), at=5),
    "custom": se.SCM(
        {
            "A": se.Restriction(2.0, ("D",), "OR", (("B", ("C",)),)),
            "B": se.Table(["A"], np.array([[True]]), [3.0], 0.5),
            "C": Scaled(se.Restriction(1.0), (Factor(0.5, (("A", 0),)),)),
            "D": se.Constant(1),
        },
        se.Timed(se.Hazards(0.0, ("A",), (1.0,))),
    ),
}


@pytest.fixture(scope="module")
def again(tmp_path_factory):
    path = tmp_path_factory.mktemp("json") / "model.json"

    def written_and_read(model):
        path.unlink(missing_ok=True)
        with mock.patch("os.fsync"):  # Waiting for the disk would take most of the time.
            se.write(model, path)
        json.loads(path.read_text("utf-8"), parse_constant=pytest.fail)
        return se.read(path)

    return written_and_read


@pytest.mark.parametrize("name", FROZEN)
def test_a_version_1_file_opens(name, again):
    assert se.read(VERSION1 / f"{name}.json") == FROZEN[name] == again(FROZEN[name])


@pytest.mark.parametrize("family", FAMILIES)
@given(count=st.integers(1, 5), seed=st.integers(0, 10**6), data=st.data())
def test_a_treated_model_comes_back(again, family, count, seed, data):
    model = random_model(family, count, seed)
    gene, share = st.sampled_from(model.genes), st.floats(0, 1)
    kinds = [st.builds(kind, gene) for kind in (se.Kill, se.Inactivate, se.Activate)]
    kinds += [st.builds(se.Scale, gene, share)]
    kinds += [st.builds(se.Replace, gene, st.builds(se.Restriction, share))]
    if family == "landscape":
        kinds += [st.builds(se.ScaleFitness, gene, share)]
    one = st.one_of(*kinds, st.builds(se.Chance, st.one_of(kinds), share))
    times = [0] if family in UNTIMED else [0, 1] if family in STEPPED else [0, 0.1, 1]
    for call in data.draw(st.lists(st.lists(one, max_size=2), max_size=3)):
        at = data.draw(st.sampled_from(times))
        try:
            model = model.intervene(*call, at=at, until=at + 1 if at else None)
        except se.InputError:
            break
    assert again(model) == model


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_is_written_as_its_arguments(tmp_path, family):
    se.write(random_model(family, 4, 0), tmp_path / "m.json")
    document = json.loads((tmp_path / "m.json").read_text())
    assert document["family"] == family and "mechanisms" not in document


@pytest.mark.parametrize("family", FAMILIES)
def test_mechanisms_under_another_name_come_back(again, family):
    model = random_model(family, 3, 1).intervene(se.Scale("A", 0.5))
    for name in ("mine", family, "mhn", "hypertraps", "landscape"):
        rebuilt = se.SCM(dict(model.mechanisms), model.clock, name)
        assert again(rebuilt) == rebuilt


def test_the_best_policy_and_parameters_under_another_name_come_back(again):
    model = random_model("mhn", 3, 0)
    treated = model.intervene(se.Policy.blocking({"WT": "B", "A, C": "B"}, model.genes))
    assert again(treated) == treated
    shares = se.SCM(dict(FROZEN["hypertraps"].natural), se.Stepped([0.5, 0.5]))
    assert again(shares) == shares


def test_names_and_info_come_back(again):
    model = se.cbn({'é "x"': [], "=1+1": ['é "x"']}, {'é "x"': 1, "=1+1": 2})
    found = again(model.with_info(fit={"path": np.arange(2), "score": math.nan}, source="a.csv"))
    assert found == model
    assert found.info["fit"] == {"path": [0, 1], "score": None}
    assert found.info["original_source"] == "a.csv"
    assert found.info["source"] == "model.json: CBN of 2 genes, from scm-evam's JSON"


class Own(se.Restriction):
    pass


@pytest.mark.parametrize(
    "model",
    [
        se.SCM({"A": Own(1.0)}, family="cbn"),
        se.SCM({"A": se.Restriction(1.0)}, se.Timed(Own(1.0))),
        FROZEN["cbn"].intervene(se.Chance(se.Replace("A", Own(1.0)), 0.5)),
    ],
)
def test_a_mechanism_of_ones_own_is_refused_and_nothing_is_written(saved, model):
    path = saved("old", "model.json")
    with pytest.raises(se.InputError, match="Own is a mechanism of your own"):
        se.write(model, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_json_is_not_written_under_another_suffix(tmp_path):
    with pytest.raises(se.InputError, match=r"end the name with \.json"):
        se.write(FROZEN["cbn"], tmp_path / "model.csv")


def test_a_person_may_leave_out_the_version_and_write_freely(saved):
    text = '\ufeff{"family": "H-ESBCN", "parents": {"A": [], "B": "A"}, "rates": {"B": 3, "A": 2}}'
    assert se.read(saved(text, "model.txt")) == se.hesbcn({"A": [], "B": "A"}, {"A": 2, "B": 3})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 3, "new": 0', "version 3 of the format"),
        ('"rates"', '"rate"', "unknown key 'rate'; did you mean 'rates'?"),
        ('"family"', '"famly"', "'family' is missing; is it misspelt?"),
        ('"A": 2.0', '"A": 2.0, "A": 1', "'A' is given more than once"),
        ('"A": 2.0', '"A": NaN', "rate of 'A' must be finite"),
        ('"A": 2.0', '"A": -2', "rate of 'A' must be finite and 0 or more"),
        ('"A": 2.0', '"A": "2"', "rates: 'A': Expected `float`, got `str`"),
        ('"A": []', '"A": ["C"]', "cycle"),
        (
            '"until"',
            '"untill"',
            "interventions: item 2: unknown key 'untill'; did you mean 'until'",
        ),
        ('"type": "kill"', '"type": "kil"', "item 1: the type must be one of kill"),
        ('"gene": "C"', '"gene": "c"', "unknown gene 'c'; did you mean 'C'?"),
        ('"XOR"},', '"XOR"}', "line 7, column 3"),
        ("}}\n}", "}}", "truncated"),
        ('"A": 2.0', '"A": true', "rates: 'A': Expected `float`, got `bool`"),
        ('"at": 3.0', '"at": NaN', "interventions: item 3: at: Expected `float`"),
        ('"p": 0.25', '"p": "1"', "interventions: item 4: p: Expected `float`"),
        ("-1.0}", '"inf"}', "interventions: item 5: mechanism: log_rate: "),
        ("-1.0}", "NaN}", "interventions: item 5: mechanism: a rate must be a number"),
        ("-1.0}", '0, "log_effects": {"A": []}}', "mechanism: log_effects: 'A': Expected"),
        ("-1.0}", '0, "effects": {}}', "mechanism: unknown key 'effects'; did you mean"),
        ('"gene": "B", "at"', '"at"', "item 2: Object missing required field `gene`"),
        ('["A", "B"]', '["A", "A"]', "parents: 'C': gene 'A' is listed more than once"),
        ('{"B": 1}', '{"B": 2}', "item 1: when sets 'B' to 2"),
        ('{"seed": 0}', "[" * 500_000, "nested too deeply"),
    ],
    ids=range(24),
)
def test_a_fault_is_named(refusal, old, new, cause):
    text = (VERSION1 / "treated.json").read_text()
    assert cause in refusal(text.replace(old, new, 1), "model.json")


def test_the_draws_of_a_version_1_file_become_members(again):
    found = se.read(VERSION1 / "posterior.json")
    rows = ([1, 0.5, 0, -1], [0, 0, 0, 2], [0, 0, 0, 2], [-1, 0.25, 3, 0])
    best, *members = (
        hypertraps_from_parameters(AB, row, 2, [0.25, 0.25, 0.5]).do({"B": 0}, at=1) for row in rows
    )
    assert found == Ensemble(members, best=best) == again(found)
    assert found.info["fit"] == {"seed": 7} and "posterior" not in found.info


@pytest.mark.parametrize("info", [{"posterior": "flat"}, {"posterior": {"draws": 5}}, {"self": 1}])
def test_a_users_own_info_stays_as_it_is(saved, info):
    document = json.loads((VERSION1 / "hypertraps.json").read_text()) | {"info": info}
    found = se.read(saved(json.dumps(document), "model.json"))
    assert found == FROZEN["hypertraps"] and info.items() <= found.info.items()


def test_a_version_2_file_opens():
    members = [FROZEN["cbn"].with_info(note="first"), FROZEN["omhn"], FROZEN["mhn"]]
    expected = Ensemble(members, [2, 1, 1], FROZEN["mhn"]).intervene(se.Kill("B"), at=1)
    found = se.read(VERSION2 / "ensemble.json")
    assert found == expected
    assert found.members[0].info == {"note": "first"} and found.info["fit"] == {"seed": 0}


@given(
    families=st.lists(st.sampled_from(FAMILIES), min_size=1, max_size=4),
    seed=st.integers(0, 10**6),
)
def test_an_ensemble_comes_back(again, families, seed):
    rng = np.random.default_rng(seed)
    members = [random_model(family, 3, seed + k) for k, family in enumerate(families)]
    backwards = se.mhn(pd.DataFrame(rng.normal(size=(3, 3)), [*"CBA"], [*"CBA"]))
    best = random_model("cbn", 3, seed).with_info(note="central")
    ensemble = Ensemble([*members, backwards], rng.random(len(members) + 1), best, {"n": 1})
    treated = ensemble.intervene(se.Scale("A", 0.5)).do({"B": 0})
    found = again(treated)
    assert found == treated
    assert (found.info["n"], found.best.info) == (1, {"note": "central"})


def test_an_ensemble_takes_a_line_for_each_member_and_states_its_treatment_once(tmp_path):
    members = [random_model("mhn", 6, seed) for seed in range(30)]
    se.write(Ensemble(members).intervene(se.Kill("A")), tmp_path / "m.json")
    text = (tmp_path / "m.json").read_text()
    assert text.count("kill") == 1 and len(text.splitlines()) < 50


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"B": 0.25', '"B": "x"', "members: item 2: observation: 'B': "),
        ("[0.5, 0.25, 0.25]", "[0.5, 0.5]", "3 members need 3 weights"),
        ("[0.5, 0.25, 0.25]", "[0.5, -1, 1]", "weights: item 2: "),
        ('"weights"', '"weight"', "did you mean 'weights'?"),
        ('"family": "cbn"', '"interventions": [], "family": "cbn"', "item 1: unknown key"),
    ],
)
def test_a_fault_in_an_ensemble_is_named(refusal, old, new, cause):
    text = (VERSION2 / "ensemble.json").read_text()
    assert cause in refusal(text.replace(old, new, 1), "model.json")


@pytest.mark.parametrize("empty", ["[]", "{}"])
def test_an_mhn_of_no_genes_is_refused(refusal, empty):
    assert "log_theta" in refusal(f'{{"family": "mhn", "log_theta": {empty}}}', "model.json")


def test_a_source_whose_name_is_not_utf8_can_be_saved(again):
    assert again(FROZEN["cbn"].with_info(source="\udce9.csv")).info["original_source"] == "?.csv"


def rugged(family="landscape"):
    residual = se.Table(AB, np.array([[True, False], [True, True]]), [0.5, -0.25])
    fitness = Epistasis(AB, [0.01, -0.02], [[0, 0.03], [0.03, 0]], residual)
    rules = {g: Fixation(g, fitness, s, 0.004) for g, s in {"A": 2.0, "N": 0.0, "B": 3.0}.items()}
    return se.SCM(rules | {"fitness": fitness}, family=family)


def with_law(model):
    law = SamplingLaw([0.75, 0.25], [0.5, 2.5], 2)
    return se.SCM(model.natural, se.Timed(sampling_law=law), model.family)


@pytest.mark.parametrize("model", [FROZEN["cbn"], FROZEN["mhn"], rugged(), rugged("custom")])
def test_a_law_of_sampling_is_saved_beside_the_familys_own_form(model, tmp_path):
    for saved in (with_law(model), Ensemble([with_law(model), model]).intervene(se.Kill("A"))):
        se.write(saved, path := tmp_path / "model.json")
        assert se.read(path) == saved
        assert ("mechanisms" in path.read_text()) == (model.family == "custom")


def test_the_frozen_fitted_landscape_opens():
    assert se.read(VERSION2 / "fitted_landscape.json") == with_law(rugged())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"gMA="', '"gA=="', "residual: each genotype takes 1 bytes"),
        ('"gMA="', '"gIA="', "listed more than once"),
        ('"gMA="', '"g"', "residual: genotypes: Invalid base64"),
        ("[0.03]", "[]", "pairwise: each gene needs a row"),
        ('"drift": 0.004', '"drift": 0', "drift of a fixation must be above 0"),
        ('"stages": 2', '"stage": 2', "sampling_law: unknown key 'stage'"),
        ("[0.75, 0.25]", "[0.75, 0.5]", "sampling_law: the shares of the tumours must sum to 1"),
    ],
)
def test_a_damaged_fitted_landscape_is_refused_with_the_place(old, new, message, tmp_path):
    text = (VERSION2 / "fitted_landscape.json").read_text()
    (path := tmp_path / "model.json").write_text(text.replace(old, new))
    with pytest.raises(se.InputError, match=message):
        se.read(path)
