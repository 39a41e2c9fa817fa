"""What a model is made of. Equations and graphs read this, and the SCM adds the operations."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType

from scm_evam.model import modularity
from scm_evam.model.clocks import Clock
from scm_evam.model.covariates import Covariates
from scm_evam.model.interventions import Scheduled
from scm_evam.model.mechanisms import Mechanism
from scm_evam.model.schedule import Branch, branches_of


class Structure:
    """Genes, their mechanisms, a clock, and the interventions on them."""

    genes: tuple[str, ...]
    clock: Clock
    family: str
    covariates: Covariates | None
    interventions: tuple[Scheduled, ...]
    _natural: dict[str, Mechanism]

    @property
    def natural(self) -> Mapping[str, Mechanism]:
        """The mechanisms before any intervention."""
        return MappingProxyType(self._natural)

    @property
    def mechanisms(self) -> Mapping[str, Mechanism]:
        """The mechanisms in force at time 0, where every Chance has been applied."""
        return MappingProxyType(self.branches[-1].phases[0].mechanisms)

    @cached_property
    def branches(self) -> tuple[Branch, ...]:
        """The mechanisms in force at each time, for each fall of the coins."""
        return branches_of(self._natural, self.clock.observation, self.interventions)

    @property
    def title(self) -> str:
        """The family's name as the field writes it."""
        return modularity.TITLES.get(self.family, self.family)

    @property
    def modularity(self) -> str:
        """The paper's verdict on how far interventions on this family can be trusted."""
        return modularity.VERDICTS.get(self.family, modularity.UNKNOWN)
