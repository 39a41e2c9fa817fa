"""Random studies, and each engine's answer in one form."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from pgmpy.inference import VariableElimination
from scipy.stats import binom

import scm_evam as se
from tests.support.models import random_model
from tests.support.schedules import random_operator, seeds, treated_at_random

AWKWARD = ["+8q", "-8q", "TP53 (M)", 'say "<b>"&amp;', "a\\b:c", "β'"]


@dataclass(frozen=True)
class Saturating:
    """A user's own mechanism, which is no product of effects."""

    parents: tuple
    top: float

    def propensity(self, present):
        count = present @ np.arange(1, len(self.parents) + 1)
        return self.top * (1 + count) / (3 + count)

    def equation(self, gene):
        return f"q_{gene} saturates"


def own_model(kind):
    mechanisms = {
        "A": Saturating(("C", "B") if kind in ("cyclic", "stepped") else (), 0.3),
        "B": Saturating(("A",), 0.35),
        "C": Saturating(("B", "A"), 0.3),
    }
    clocks = {
        "stepped": se.Stepped([0.1, 0.2, 0.1, 0.3, 0.3]),
        "untimed": se.Untimed(),
        "observed": se.Timed(Saturating(("C", "A"), 1.0)),
    }
    return se.SCM(mechanisms, clocks.get(kind, se.Timed()))


OWN_KINDS = ["acyclic", "cyclic", "observed", "stepped", "untimed"]


SPECIAL = {
    "a combination": ("mhn", {"both": [se.Kill("A"), se.Chance(se.Scale("B", 3), 0.4)]}),
    "two on one gene": ("hyperhmm", {"a": se.Kill("A"), "b": se.Scale("A", 0.5)}),
    "a policy": ("mhn", {"a": se.Policy.blocking({"WT": "A", "B": "C"}, ["A", "B", "C"])}),
    "screening": ("cbn", {"a": se.Replace("observation", Saturating(("B",), 4.0))}),
    "a new fitness": ("landscape", {"a": se.Replace("fitness", Saturating(("B", "C"), 4.0))}),
    "deadly together": ("mhn", {"a": se.Activate("A"), "b": se.Kill("B", when={"A": 0})}),
    "death at once": ("mhn", {"a": [se.Activate("A"), se.Activate("B")], "b": se.Kill("C")}),
}


def special(case):
    family, treatments = SPECIAL[case]
    model = random_model(family, 3, 5)
    if case == "death at once":
        model = model.intervene(se.Chance(se.Replace("C", se.Constant(1)), 0.5))
    return model, treatments


def awkward_model(clock="timed"):
    parents = {gene: AWKWARD[:place][-1:] for place, gene in enumerate(AWKWARD)}
    return (se.cbn if clock == "timed" else se.ot)(parents, dict.fromkeys(AWKWARD, 0.9))


@st.composite
def studies(draw, family):
    """A model, perhaps treated already, and up to two treatments."""
    seed = draw(seeds)
    rng = np.random.default_rng(seed)
    model = random_model(family, int(rng.integers(2, 5)), seed)
    model = treated_at_random(model, rng, rng.integers(3))
    treatments = {}
    for name in ["drug", "Exposure"][: rng.integers(3)]:
        operator = random_operator(model, rng)
        try:
            model.intervene(*treatments.values(), operator)
        except se.InputError as error:
            assert "cannot both" in str(error)
        else:
            treatments[name] = operator
    return model, treatments


def arms(model, treatments):
    """Each setting of the treatments, with the model that it stands for."""
    for states in itertools.product((0, 1), repeat=len(treatments)):
        applied = itertools.compress(treatments.values(), states)
        flat = [one for given in applied for one in np.atleast_1d(given)]
        yield dict(zip(treatments, states, strict=True)), model.intervene(*flat)


def nodes_of(model):
    untimed = isinstance(model.clock, se.Untimed)
    return [gene if untimed else f"observed({gene})" for gene in model.genes]


def observed_nodes(model):
    return [f"observed({gene})" for gene in model.genes]


def exact(model, time=None):
    """The frequency of each genotype, with an axis for each gene, and the extinct share."""
    frequencies = se.compile(model).frequencies(time)
    states = list(itertools.product((0, 1), repeat=len(model.genes)))
    values = [frequencies[list(itertools.compress(model.genes, row))] for row in states]
    return np.reshape(values, (2,) * len(model.genes)), frequencies.extinct


def ask(network, variables, do=None, given=None):
    do = do or {}
    inference = VariableElimination(network.do(list(do)))
    return inference.query(variables, do | (given or {}), show_progress=False).values


def setting(do):
    """Values as the functions that gcm takes."""
    return {node: lambda _, value=value: value for node, value in do.items()}


def assert_sampled_from(samples, model, time=None):
    """Each genotype's count is within what the exact frequencies allow, at the level 1e-7."""
    frequencies, extinct = exact(model, time)
    nodes = observed_nodes(model) if "genotype" in samples else nodes_of(model)
    present = samples[nodes].to_numpy(dtype=int)
    dead = samples.get("extinct", pd.Series(0, samples.index)).to_numpy() == 1
    assert not present[dead].any()
    cells = np.ravel_multi_index(present[~dead].T, frequencies.shape)
    counts = np.append(np.bincount(cells, minlength=frequencies.size), dead.sum())
    low, high = binom.interval(1 - 1e-7, len(samples), np.append(frequencies, extinct).clip(0, 1))
    assert (low <= counts).all() and (counts <= high).all(), (counts, low, high)
