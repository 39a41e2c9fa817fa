"""What a model is made of. Equations and graphs read this, and the SCM adds the operations."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType

from scm_evam.model import modularity
from scm_evam.model.clocks import Clock
from scm_evam.model.covariates import Covariates
from scm_evam.model.errors import InputError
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
        """The mechanisms in force at time 0, with every Chance and without the covariates."""
        return MappingProxyType(self.arms[-1].phases[0].mechanisms)

    @property
    def losses(self) -> Mapping[str, Mechanism]:
        """The rate of losing each gene, before any intervention. See `reversible`."""
        return MappingProxyType(self.clock.losses)

    @cached_property
    def arms(self) -> tuple[Branch, ...]:
        """The mechanisms at each time, for each fall of the coins, without the covariates."""
        return branches_of(self._natural, self.clock, self.interventions)

    @cached_property
    def branches(self) -> tuple[Branch, ...]:
        """The mechanisms in force at each time, for each fall of the coins and each stratum."""
        if self.covariates is None:
            return self.arms
        return branches_of(self._natural, self.clock, self.interventions, self.covariates)

    @property
    def is_stratified(self) -> bool:
        """Whether the model is an average over patients with different covariates."""
        return self.covariates is not None and len(self.covariates.strata) > 1

    def require_one_stratum(self, what: str) -> None:
        """Refuse something that has a meaning only for one kind of patient.

        Parameters
        ----------
        what : str
            What the message calls it, as in "a policy".

        Raises
        ------
        InputError
            If the model is an average over strata. The message advises `given`.
        """
        if self.covariates and self.is_stratified:
            first = dict(zip(self.covariates.names, self.covariates.strata[0], strict=True))
            raise InputError(
                f"{what} is for one kind of patient, and this model is {self.covariates}; choose "
                f"one, as in model.given({first})"
            )

    @property
    def title(self) -> str:
        """The family's name as the field writes it."""
        title = modularity.TITLES.get(self.family, self.family)
        return title if self.clock.accumulates else f"reversible {title}"

    @property
    def modularity(self) -> str:
        """The paper's verdict on how far interventions on this family can be trusted."""
        if not self.clock.accumulates:
            return modularity.REVERSIBLE
        return modularity.VERDICTS.get(self.family, modularity.UNKNOWN)
