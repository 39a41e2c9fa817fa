"""The structural causal model: the only representation of a model."""

import copy
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from scm_evam.model import refusals
from scm_evam.model.clocks import Clock, Timed
from scm_evam.model.covariates import Covariates, Value
from scm_evam.model.equations import Equations, equations_of, for_notebook, lines_of
from scm_evam.model.errors import InputError, Parameter, checked_number, counted
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.genotypes import FITNESS, Floats, as_condition, checked_names, require_known
from scm_evam.model.interventions import (
    OBSERVATION,
    Activate,
    Inactivate,
    Intervention,
    Scheduled,
    require_intervention,
    require_mechanism,
)
from scm_evam.model.mechanisms import Mechanism, Scaled
from scm_evam.model.notation import LATEX
from scm_evam.model.structure import Structure

if TYPE_CHECKING:
    import networkx as nx


class SCM(Structure):
    """A structural causal model: genes, a mechanism for each, and a clock.

    It is an immutable value, so `do` and `intervene` return a new model.

    Parameters
    ----------
    mechanisms : mapping of str to Mechanism
        The mechanism of each gene. The key "fitness" gives the model a fitness variable.
    clock : Timed, Stepped or Untimed, default Timed()
        What a propensity is, and when tumours are sampled.
    family : str, default "custom"
        The name of the family, which reports show.
    info : mapping, optional
        Plain data about where the model came from, such as the record of a fit.
    covariates : Covariates, optional
        Differences between patients that multiply the rates of a timed model, as `fit` gives them.

    Raises
    ------
    InputError
        If a name is not allowed, a parent is unknown, or a mechanism does not suit the clock.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.SCM({"A": se.Restriction(2.0), "B": se.Restriction(1.0, ("A",))})
    >>> model.do({"A": 0})
    <custom model of 2 genes: A, B; inactivate A>
    """

    _info: dict[str, Any]

    def __init__(
        self,
        mechanisms: Mapping[str, Mechanism],
        clock: Clock = Timed(),  # noqa: B008 (a clock is immutable)
        family: str = "custom",
        info: Mapping[str, Any] | None = None,
        covariates: Covariates | None = None,
    ) -> None:
        if not isinstance(clock, Clock):
            raise InputError(f"the clock must be Timed(), Stepped(...) or Untimed(), not {clock!r}")
        genes = checked_names(variable for variable in mechanisms if variable != FITNESS)
        variables = list(mechanisms.items())
        if clock.observation is not None:
            variables.append((f"the {OBSERVATION}", clock.observation))
        known = dict.fromkeys(genes)
        require_known(clock.losses, known, "the losses")
        variables += clock.losses.items()
        for variable, mechanism in variables:
            require_mechanism(variable, mechanism)
            require_known(mechanism.parents, known, f"the parents of {variable!r}")
        if FITNESS in mechanisms:
            clock.require_time("a fitness variable")
        clock.check_mechanisms(mechanisms, genes)
        if covariates is not None:
            if not isinstance(covariates, Covariates):
                raise InputError(f"covariates must be Covariates, not {type(covariates).__name__}")
            if not clock.has_rates:
                raise InputError(f"covariates act on rates, and {clock.name} models have none")
            covariates.check(genes)
        vars(self).update(
            genes=genes,
            clock=clock,
            family=family,
            covariates=covariates,
            interventions=(),
            _natural=dict(mechanisms),
            _info=copy.deepcopy(dict(info or {})),
        )

    @property
    def untreated(self) -> "SCM":
        """The model without its interventions."""
        return self._with(interventions=()) if self.interventions else self

    @property
    def info(self) -> Mapping[str, Any]:
        """Plain data about where the model came from. Editing it changes no other model."""
        return MappingProxyType(self._own_info)

    @cached_property
    def _own_info(self) -> dict[str, Any]:
        """Models share `_info`, which is never handed out, and copy it only when asked."""
        return copy.deepcopy(self._info)

    @property
    def members(self) -> "tuple[SCM, ...]":
        """The models that numbers are averaged over: this one alone, unless it is an Ensemble."""
        return (self,)

    @property
    def weights(self) -> Floats:
        """The weight of each member. They sum to 1."""
        return np.ones(1)

    @property
    def best(self) -> "SCM":
        """The model that equations, graphs and exports show."""
        return self

    @property
    def fit(self) -> FitRecord | None:
        """How the model was fitted, if it was."""
        return FitRecord.from_info(copy.deepcopy(self._info.get("fit")))

    def with_info(self, **info: Any) -> Self:
        """Add plain data about where the model came from.

        Parameters
        ----------
        **info
            The entries to add to `info`, or to replace in it.

        Returns
        -------
        SCM
            A new model. This one is unchanged.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> model.with_info(source="by hand").info["source"]
        'by hand'
        """
        return self._with(_info=self._info | copy.deepcopy(info))

    def given(self, values: Mapping[str, Value] | None = None, /, **named: Value) -> Self:
        """Narrow a model with covariates to one kind of patient.

        The covariates that are left out stay as they are among the patients with these values, or
        with the nearest values.

        Parameters
        ----------
        values : mapping of str to str or float, optional
            The value of each covariate, for names such as "FAB class" that are no keywords.
        **named : str or float
            The value of each covariate: a level in any letter case, or any number.

        Returns
        -------
        SCM
            A new model. This one is unchanged.

        Raises
        ------
        InputError
            If the model has no such covariate, or a value does not suit it.

        Examples
        --------
        >>> import scm_evam as se
        >>> smoker = se.Covariate("smoker", ("no", "yes"))
        >>> covariates = se.Covariates((smoker,), (("no",), ("yes",)), (0.7, 0.3), {"A": (0, 1)})
        >>> se.SCM({"A": se.Restriction(1.0)}, covariates=covariates).given(smoker="Yes")
        <custom model of 1 gene: A; given smoker = yes>
        """
        if values is not None and not hasattr(values, "items"):
            raise InputError(f"given takes names with values, as in smoker='yes', not {values!r}")
        wanted = {**({} if values is None else values), **named}
        if not wanted:
            return self
        if self.covariates is None:
            raise InputError(
                f"unknown covariate {next(iter(wanted))!r}: this model has none; fit it with ",
                Parameter("covariates"),
            )
        return self._with(covariates=self.covariates.given(wanted))

    def do(self, states: Mapping[str, int], at: float = 0, until: float | None = None) -> "SCM":
        """Hold genes at 0 (Inactivate) or 1 (Activate).

        Parameters
        ----------
        states : mapping of str to int
            The state of each gene to hold, as in {"A": 0}.
        at : float, default 0
            When the interventions begin. A stepped model counts steps.
        until : float, optional
            When the old mechanisms come back. By default they never do.

        Returns
        -------
        SCM
            A new model. This one is unchanged.

        Raises
        ------
        InputError
            If a gene is unknown, or an intervention has no meaning for this model.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> model.do({"A": 0}, at=1)
        <CBN of 2 genes: A, B; inactivate A at 1>
        """
        held = (
            Activate(gene) if state else Inactivate(gene)
            for gene, state in as_condition(states, "do")
        )
        return self.intervene(*held, at=at, until=until)

    def intervene(
        self, *interventions: Intervention, at: float = 0, until: float | None = None
    ) -> "SCM":
        """Apply interventions. Several calls make a schedule.

        Parameters
        ----------
        *interventions : Intervention
            What to apply. Their order does not matter.
        at : float, default 0
            When the interventions begin. A stepped model counts steps.
        until : float, optional
            When the old mechanisms come back. By default they never do.

        Returns
        -------
        SCM
            A new model. This one is unchanged.

        Raises
        ------
        InputError
            If a gene is unknown, or an intervention has no meaning for this model.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> model.intervene(se.Kill("A"), until=2)
        <CBN of 2 genes: A, B; kill A until 2>
        """
        at = checked_number(at, "at")
        until = None if until is None else checked_number(until, "until")
        for intervention in interventions:
            require_intervention(intervention)
        added = [Scheduled(one, at, until) for one in sorted(interventions, key=str)]
        for entry in added:
            refusals.check_entry(entry, self._natural, self.clock.has_rates)
            self.clock.check_entry(entry)
        schedule = (*self.interventions, *added)
        refusals.check_schedule(schedule)
        treated = self._with(interventions=schedule)
        for branch in treated.arms:
            mechanisms = branch.phases[0].mechanisms
            self.clock.check_mechanisms(mechanisms, self._changed_in(mechanisms))
        return treated

    def equations(self) -> Equations:
        """Write out the structural equations.

        Returns
        -------
        str
            A line for each equation. A notebook shows them as LaTeX.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> model.equations().splitlines()[-1]
        'T_B = T_A + U_B,  U_B ~ Exp(3)'
        """
        return equations_of(self)

    def graph(self, view: str = "genes") -> "nx.DiGraph":
        """Make a causal graph of the model.

        Parameters
        ----------
        view : {"genes", "structural", "individual"}, default "genes"
            "genes" shows who acts on whom, and may have cycles. "structural" adds the noise and
            the time of sampling, and is the one on which d-separation is right. "individual"
            shows a parent cell and its offspring.

        Returns
        -------
        networkx.DiGraph
            A new graph, which the caller may change.

        Raises
        ------
        InputError
            If the view is unknown, or is "individual" for a model without a fitness mapping.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> list(model.graph().edges)
        [('A', 'B')]
        """
        from scm_evam.model.graphs import graph_of  # networkx is slow to import.

        return graph_of(self, view)

    def _changed_in(self, mechanisms: Mapping[str, Mechanism]) -> Iterator[str]:
        """The genes whose new mechanisms could make a cycle or too high a probability."""
        for gene, mechanism in mechanisms.items():
            is_new = mechanism is not self._natural[gene]
            if is_new and (mechanism.parents or isinstance(mechanism, Scaled)):
                yield gene

    def _with(self, **fields: Any) -> Self:
        changed = object.__new__(type(self))
        vars(changed).update(vars(self) | fields)
        for cached in ("arms", "branches", "_own_info"):
            vars(changed).pop(cached, None)
        return changed

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model is immutable; do and intervene return a new one")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            getattr(self, name) == getattr(other, name)
            for name in ("genes", "clock", "family", "covariates", "interventions", "_natural")
        )

    def __hash__(self) -> int:
        return hash((self.genes, self.family, len(self.interventions)))

    def __repr__(self) -> str:
        count = len(self.genes)
        genes = ", ".join(self.genes[:8]) + (", ..." if count > 8 else "")
        treatment = "".join(f"; {entry}" for entry in self.interventions[:4])
        more = "; ..." if len(self.interventions) > 4 else ""
        patients = f"; {self.covariates}" if self.covariates else ""
        return f"<{self.title} of {counted(count, 'gene')}: {genes}{patients}{treatment}{more}>"

    def _repr_latex_(self) -> str:
        return for_notebook(chain([LATEX.words(repr(self)[1:-1])], lines_of(self, LATEX)))


def require_model(model: object) -> None:
    if not isinstance(model, SCM):
        raise InputError(f"expected a model, not {type(model).__name__}; see read, fit or cbn")


def treated_alike(model: SCM, example: SCM) -> SCM:
    """The model with the interventions of another."""
    for entry in example.interventions:
        model = model.intervene(entry.intervention, at=entry.at, until=entry.until)
    return model
