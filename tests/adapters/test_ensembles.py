"""An ensemble exports its best model, and says so."""

import logging

import networkx as nx
import pytest
from dowhy import gcm
from pgmpy.readwrite import XMLBIFReader

import scm_evam as se
from scm_evam_adapters import FORMATS, export, from_networkx, to_dowhy, to_pgmpy
from tests.adapters.support import ask, assert_sampled_from, setting

BEST = se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 3})
ENSEMBLE = se.Ensemble([se.cbn({"A": ["B"], "B": []}, {"A": 3, "B": 9}), BEST], [1, 2])
REMARK = "the best model (CBN) of an ensemble of 2"


@pytest.mark.parametrize("format", FORMATS)
def test_the_text_and_the_log_say_so(format, caplog):
    with caplog.at_level(logging.INFO, "scm_evam"):
        assert "ensemble" not in export(BEST, format) + caplog.text
        assert REMARK in export(ENSEMBLE, format)
    assert caplog.text.count(REMARK) == 1


def test_the_files_hold_the_best_model():
    assert from_networkx(nx.parse_graphml(export(ENSEMBLE, "graphml"))) == BEST
    network = XMLBIFReader(string=export(ENSEMBLE, "xmlbif")).get_model()
    assert ask(network, ["observed(B)"])[1] == pytest.approx(1 / 2 * 3 / 4)


def test_pgmpy_gets_the_best_model_as_it_was_treated():
    network = to_pgmpy(ENSEMBLE.intervene(se.Scale("A", 3)))
    assert REMARK in network.copy().graph["ensemble"]
    assert ask(network, ["observed(B)"])[1] == pytest.approx(3 / 4 * 3 / 4)


def test_dowhy_gets_the_best_model():
    study = to_dowhy(ENSEMBLE, {"drug": se.Scale("A", 3)})
    assert REMARK in study.graph.graph["ensemble"]
    samples = gcm.interventional_samples(study, setting({"drug": 1}), num_samples_to_draw=3000)
    assert_sampled_from(samples, BEST.intervene(se.Scale("A", 3)))
