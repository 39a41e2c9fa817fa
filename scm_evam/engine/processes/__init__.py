"""A module for each kind of clock, with all that the engine does differently under it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scm_evam.engine.exact import storage
from scm_evam.engine.exact.solver import Solver
from scm_evam.engine.processes.reversible import ReversiblePaths, ReversibleRunner, ReversibleSolver
from scm_evam.engine.processes.stepped import SteppedPaths, SteppedRunner, SteppedSolver
from scm_evam.engine.processes.timed import TimedPaths, TimedRunner, TimedSolver
from scm_evam.engine.processes.untimed import UntimedDraws, UntimedRunner, UntimedSolver
from scm_evam.engine.reversible import flips
from scm_evam.engine.scope import Scope
from scm_evam.engine.simulation.equations import Runner
from scm_evam.engine.simulation.paths import Explanation
from scm_evam.model.genotypes import Bools
from scm_evam.model.schedule import Phase
from scm_evam.model.scm import SCM


@dataclass(frozen=True)
class Process:
    """Exact frequencies, the noise and its equations, and the noise given an observation.

    `space_for` stores the genotypes for the solver, and `listing` finds those that can occur.
    """

    solver: type[Solver]
    runner: type[Runner]
    explanation: type[Explanation]
    space_for: Callable[..., storage.Space] = storage.space_for
    listing: Callable[[Scope, Sequence[Phase]], list[Bools]] = storage.listing


_PROCESSES = {
    "timed": Process(TimedSolver, TimedRunner, TimedPaths),
    "stepped": Process(SteppedSolver, SteppedRunner, SteppedPaths),
    "untimed": Process(UntimedSolver, UntimedRunner, UntimedDraws),
    "reversible": Process(
        ReversibleSolver, ReversibleRunner, ReversiblePaths, flips.space_for, flips.listing
    ),
}


def process_of(model: SCM) -> Process:
    return _PROCESSES[model.clock.name]
