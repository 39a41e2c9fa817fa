"""Rates that a kernel reads from tables while tumours are simulated."""

import math

import pytest

import scm_evam as se
from scm_evam.engine import rates
from tests.support.models import random_model


@pytest.mark.parametrize("family", ["cbn", "hesbcn", "mhn"])
def test_the_kernel_gives_the_tumours_that_the_mechanisms_give(monkeypatch, family):
    model = random_model(family, 9, 3)
    first, *_, last = model.genes
    model = model.intervene(se.Scale(last, 5, when={first: 1}))
    samples = []
    for rows in (0, math.inf):
        monkeypatch.setattr(rates, "_REFRESHED_WITHOUT_NUMBA", rows)
        samples.append(se.sample(model, 500))
    assert samples[0].equals(samples[1])
