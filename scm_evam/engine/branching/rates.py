"""The rates at which a clone gives rise to others, and which models have such rates."""

from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.engine.simulation.equations import NEVER_SAMPLED
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.sampling_times import AtRate, LongRun, Sampling
from scm_evam.model.schedule import Phase
from scm_evam.model.scm import SCM


def require_branching(model: SCM) -> None:
    """Refuse a model that does not say how a tree of subclones grows."""
    if not model.clock.has_rates:
        raise InputError(
            f"a tree of subclones grows by rates, which a model that is {model.clock.name} lacks; "
            "use a timed model, such as an MHN"
        )
    model.clock.require_accumulation("a tree of subclones")
    if any(phase.moves for branch in model.arms for phase in branch.phases[1:]):
        raise InputError(
            "a late inactivation or activation has no meaning for a tree of subclones, since it "
            "would make some of them alike; kill the carriers, or begin at time 0"
        )


class BranchingRates:
    """A whole tree has one time of sampling, which cannot depend on each clone's genotype.

    So an oMHN's rates are divided by its rate of observation. That is the MHN which gives the same
    cohorts.
    """

    def __init__(self, scope: Scope, phase: Phase, sampling: Sampling) -> None:
        if isinstance(sampling, LongRun):
            raise InputError("a tree of subclones is sampled at a finite ", Parameter("time"))
        self._observed = isinstance(sampling, AtRate) and sampling.observed and phase.observation
        self._rates = Rates.of(scope, phase, self._observed or None)

    def at(self, present: Bools, complete: bool = False) -> Floats:
        """A row for each genotype and a column for each free gene."""
        values = self._rates.at(present, complete)
        if not self._observed:
            return values
        if not values[:, -1].all():
            raise InputError(NEVER_SAMPLED)
        return values[:, :-1] / values[:, -1:]
