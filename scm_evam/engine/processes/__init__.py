"""A module for each kind of clock, with all that the engine does differently under it."""

from dataclasses import dataclass

from scm_evam.engine.exact.solver import Solver
from scm_evam.engine.processes.stepped import SteppedPaths, SteppedRunner, SteppedSolver
from scm_evam.engine.processes.timed import TimedPaths, TimedRunner, TimedSolver
from scm_evam.engine.processes.untimed import UntimedDraws, UntimedRunner, UntimedSolver
from scm_evam.engine.simulation.equations import Runner
from scm_evam.engine.simulation.paths import Explanation
from scm_evam.model.scm import SCM


@dataclass(frozen=True)
class Process:
    """Exact frequencies, the noise and its equations, and the noise given an observation."""

    solver: type[Solver]
    runner: type[Runner]
    explanation: type[Explanation]


_PROCESSES = {
    "timed": Process(TimedSolver, TimedRunner, TimedPaths),
    "stepped": Process(SteppedSolver, SteppedRunner, SteppedPaths),
    "untimed": Process(UntimedSolver, UntimedRunner, UntimedDraws),
}


def process_of(model: SCM) -> Process:
    return _PROCESSES[model.clock.name]
