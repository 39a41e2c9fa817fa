"""MHNs and oMHNs as candidates: their priors, and the model that a point makes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scm_evam.fitting.ensemble.prepared import Prepared
from scm_evam.fitting.likelihoods.pairwise import Pairwise
from scm_evam.fitting.mhn.problem import Problem
from scm_evam.fitting.priors import Prior
from scm_evam.model.clocks import Timed
from scm_evam.model.genotypes import Floats
from scm_evam.model.mechanisms import Hazards, Mechanism
from scm_evam.model.sampling_law import SamplingLaw

_WIDE = 3.0


@dataclass(frozen=True)
class Network:
    """A prior on log effects: their sd and their sparsity. An oMHN has some on `observation`."""

    name: str
    effects: float = _WIDE
    sparsity: float = 0.0
    observation: float = 0.0
    observation_sparsity: float = 0.0
    spread: float = 1.0
    log_prior: float = 0.0


class Networks:
    """The networks of one prior, for one cohort."""

    tolerance = 0.015
    has_many_optima = True

    def __init__(self, data: Prepared, likelihood: Pairwise, network: Network) -> None:
        self.likelihood, self.name = likelihood, network.name
        self.family = "omhn" if network.observation else "mhn"
        self.spread, self.log_prior = network.spread, network.log_prior
        self._problem = problem = Problem(
            likelihood, data.expected, data.cohort.counts, bool(network.observation)
        )
        self.curvature = problem.curvature
        self.log_rates = np.flatnonzero(problem.penalised == 0)
        sd = problem.laid_out(network.effects, 2.0, network.observation)
        sparsity = problem.laid_out(network.sparsity, 0.0, network.observation_sparsity)
        self.prior = Prior.of((problem.independence, sd, sparsity))

    def learn_from(self, counts: Floats) -> None:
        """No parameter belongs to a genotype."""

    def __call__(self, point: Floats, counts: Floats) -> tuple[float, Floats]:
        return self._problem.evaluate(point, counts)

    def mechanisms(
        self, point: Floats, genes: tuple[str, ...], unseen: Mapping[str, float]
    ) -> dict[str, Mechanism]:
        """`unseen` are the rates of further genes, which act on nothing."""
        logs = self._problem.logs(point)
        bases = logs.diagonal().tolist()
        np.fill_diagonal(logs, 0)
        seen = {gene: _hazards(bases[k], genes, logs[:, k]) for k, gene in enumerate(genes)}
        alone = {gene: Hazards(math.log(r) if r else -math.inf) for gene, r in unseen.items()}
        return {**seen, **alone}

    def clock(self, point: Floats, genes: tuple[str, ...], law: SamplingLaw | None) -> Timed:
        if self.family == "mhn":
            return Timed(sampling_law=law)
        log_rate = -math.log(law.mean) if law else 0.0
        return Timed(_hazards(log_rate, genes, self._problem.logs(point)[:, -1]))


def _hazards(log_rate: float, genes: tuple[str, ...], log_effects: Floats) -> Hazards:
    acting = np.flatnonzero(log_effects)
    return Hazards(log_rate, tuple(genes[k] for k in acting), tuple(log_effects[acting].tolist()))
