"""The noise of one branch, given the genotype that was observed, under any clock."""

from abc import ABC, abstractmethod

import numpy as np

from scm_evam.engine.exact.solver import Solver
from scm_evam.engine.exact.sparse import GenotypeList, Steps
from scm_evam.engine.exact.storage import NO_BUDGET, Job, space_for
from scm_evam.engine.scope import Scope
from scm_evam.engine.simulation.equations import Runner
from scm_evam.engine.simulation.variables import Noise
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.schedule import Branch, Phase


class Explanation(ABC):
    """How one branch can lead to the observed genotype. `mass` is the weight of its proposals."""

    mass = 0.0

    def __init__(self, runner: Runner, branch: Branch, origin: Bools, observed: Bools) -> None:
        self.runner, self.branch, self.genes = runner, branch, runner.model.genes

    @abstractmethod
    def condition(self, noise: Noise, rows: Ints, rng: np.random.Generator) -> Bools:
        """Turn these rows of prior noise into proposals, and say which of them are accepted."""


class Ways:
    """The ways into each genotype, to be drawn in proportion to their weights."""

    def __init__(self, into: Ints, weights: Floats) -> None:
        ways = np.flatnonzero(weights > 0)
        self.ways = ways[np.argsort(into[ways], kind="stable")]
        self.into, weights = into[self.ways], weights[self.ways]
        self.edges = np.append(0, np.cumsum(weights / np.bincount(self.into, weights)[self.into]))

    def draw(self, genotypes: Ints, rng: np.random.Generator) -> Ints:
        first = np.searchsorted(self.into, genotypes)
        last = np.searchsorted(self.into, genotypes, side="right") - 1
        drawn = np.searchsorted(self.edges, self.edges[first] + rng.random(len(first)), "right") - 1
        return self.ways[drawn.clip(first, last)]


class Paths(Explanation):
    """One branch, on the genotypes from which the observed one can be reached."""

    solver_type: type[Solver]
    space_for = staticmethod(space_for)

    def __init__(self, runner: Runner, branch: Branch, origin: Bools, observed: Bools) -> None:
        super().__init__(runner, branch, origin, observed)
        model = runner.model
        scope = Scope.below(model.genes, origin, branch.phases, observed)
        space = self.space_for(scope, branch.phases, Job(needs_steps=True), NO_BUDGET)
        assert isinstance(space, GenotypeList)
        self.space, self.solver = space, self.solver_type(model, branch.phases, space)
        self.present = scope.widened(space.present)
        self.end = int(space.find(observed[:, scope.is_free])[0])
        if self.end >= 0 and scope.covers(observed)[0]:
            self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Run forwards, and set `mass`."""

    def crossing(self, p: Floats, phase: Phase) -> tuple[Floats, Ways]:
        """`p` after the phase's moves, and where each genotype came from."""
        ways = Ways(self.space.destinations(phase.moves), self.solver.survivors(p, phase))
        return self.solver.arrive(p, phase)[0], ways

    def ways_in(self, steps: Steps, p: Floats, *staying: Floats) -> Ways:
        """Each step, and after them for each genotype each of the ways that take no step."""
        into = np.append(steps.target, np.tile(np.arange(self.space.size), len(staying)))
        return Ways(into, np.concatenate([steps.rate * p[steps.source], *staying]))

    def column(self, steps: Steps, ways: Ints) -> Ints:
        """The gene that each of these steps gains, among all the model's genes."""
        return np.flatnonzero(self.space.scope.is_free)[steps.gene[ways]]
