"""No time: a gene is present if its uniform number is below its probability (App. C.6)."""

from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact.solver import Solver
from scm_evam.engine.exact.storage import Job
from scm_evam.engine.simulation.equations import Runner
from scm_evam.engine.simulation.paths import Explanation
from scm_evam.engine.simulation.variables import Noise, Tumours
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.mechanisms import Constant, Mechanism, propensities
from scm_evam.model.refusals import causal_order, require_probabilities
from scm_evam.model.sampling_times import Sampling
from scm_evam.model.schedule import Branch, Phase


class UntimedSolver(Solver):
    @staticmethod
    def job(phases: int, sampling: Sampling | None) -> Job:
        return Job()

    def frequencies(self, sampling: Sampling) -> tuple[Floats, float]:
        scope, p = self.space.scope, np.ones(self.space.size)
        for gene in (*scope.free, *scope.exits):
            self.space.weigh(p, _Likelihood(gene, self.phases[0].mechanisms[gene]), gene)
        return p, 0.0


@dataclass(frozen=True)
class _Likelihood:
    """The probability of an untimed gene's state, given its parents."""

    gene: str
    mechanism: Mechanism

    @property
    def parents(self) -> tuple[str, ...]:
        return (self.gene, *self.mechanism.parents)

    def propensity(self, present: Bools) -> Floats:
        chance = propensities(self.mechanism, present[:, 1:], self.gene)
        require_probabilities(self.gene, chance)
        return np.where(present[:, 0], chance, 1 - chance).clip(0, 1)

    def equation(self, gene: str) -> str:
        return self.mechanism.equation(gene)


class UntimedRunner(Runner):
    @staticmethod
    def prior(genes: int, times: Floats, sampling: Sampling, rng: np.random.Generator) -> Noise:
        return Noise(rng.random((len(times), genes)), times, np.empty((len(times), 0)))

    def thresholds(self, noise: Noise) -> Floats:
        return -np.log1p(-noise.genes)

    def advance(
        self, phase: Phase, tumours: Tumours, rows: Ints, noise: Noise, left: Floats, watching: bool
    ) -> Ints:
        if self.watch:  # The heuristic takes the probabilities for rates.
            return self.run_race(phase, tumours, rows, noise, left, watching)
        present, uniforms = tumours.present, noise.genes
        column = self.scope.column
        for gene in causal_order({g: m.parents for g, m in phase.mechanisms.items()}):
            mechanism = phase.mechanisms[gene]
            if not isinstance(mechanism, Constant):
                chance = propensities(
                    mechanism, self.scope.columns(present, mechanism.parents), gene
                )
                require_probabilities(gene, chance)
                present[:, column[gene]] = uniforms[:, column[gene]] < chance
        return rows


class UntimedDraws(Explanation):
    """One branch of an untimed model: each U_g is uniform on its side of the probability."""

    def __init__(self, runner: Runner, branch: Branch, origin: Bools, observed: Bools) -> None:
        super().__init__(runner, branch, origin, observed)
        self.observed = observed[0]
        mechanisms, scope = branch.phases[0].mechanisms, runner.scope
        self.decided = np.array([not isinstance(mechanisms[g], Constant) for g in scope.genes])
        self.chance = np.array(
            [
                mechanisms[gene].propensity(scope.columns(observed, mechanisms[gene].parents))[0]
                for gene in scope.genes
            ]
        )
        self.mass = float(np.where(self.observed, self.chance, 1 - self.chance).prod())

    def condition(self, noise: Noise, rows: Ints, rng: np.random.Generator) -> Bools:
        low = np.where(self.decided & ~self.observed, self.chance, 0)
        high = np.where(self.decided & self.observed, self.chance, 1)
        noise.genes[rows] = low + (high - low) * noise.genes[rows]
        return np.ones(len(rows), dtype=bool)
