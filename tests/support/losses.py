"""Random models with losses, and the dense twin extended to them."""

import math

import numpy as np
from hypothesis import strategies as st
from scipy.linalg import expm

import scm_evam as se
from tests.support.models import TIMED, random_model
from tests.support.reference import Reference, Regime, value_of
from tests.support.schedules import seeds, treated_at_random


def with_random_losses(model, rng):
    """Some genes are lost at a constant rate, some at one that another gene changes or allows."""
    losses = {}
    for gene in rng.choice(model.genes, rng.integers(1, len(model.genes) + 1), replace=False):
        other = str(rng.choice([one for one in model.genes if one != gene]))
        kinds = (
            rng.uniform(0.1, 2),
            se.Hazards(rng.normal(), (other,), (rng.normal(),)),
            se.Restriction(rng.uniform(0.1, 2), (other,)),
        )
        losses[str(gene)] = kinds[rng.integers(3)]
    return se.reversible(model, losses)


@st.composite
def treated_reversible_models(draw, most=3):
    seed = draw(seeds)
    rng = np.random.default_rng(seed)
    model = random_model(draw(st.sampled_from(TIMED)), draw(st.integers(2, 4)), seed)
    return treated_at_random(with_random_losses(model, rng), rng, draw(st.integers(0, most)))


class LosingReference(Reference):
    def matrices(self, operators):
        move, q = super().matrices(operators)
        regime = Regime(self.model, operators)
        for i, x in enumerate(self.states[:-1]):
            for gene in x & set(self.model.losses):
                is_held = isinstance(regime.setter(gene), se.Activate | se.Inactivate)
                if not is_held and regime.fitness(x - {gene}):
                    rate = value_of(self.model.losses[gene], x)
                    q[i, self.index[x - {gene}]] += rate
                    q[i, i] -= rate
        return move, q

    def carry(self, q, duration):
        return settled(q) if duration == math.inf else expm(q * duration)

    def frequencies(self, time=None):
        if isinstance(time, str):
            return self.labelled(self.at_time(math.inf))
        return super().frequencies(time)


def settled(q):
    """The limit of exp(qt), by squaring a lazy chain."""
    step = np.eye(len(q)) + q / (1 - 2 * q.diagonal().min())
    for _ in range(70):
        step = step @ step
        step /= step.sum(axis=1, keepdims=True)
    return step
