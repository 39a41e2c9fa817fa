"""Several models of the same genes, each as plausible as its weight."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from scm_evam.model.covariates import Value
from scm_evam.model.errors import InputError, checked_number
from scm_evam.model.genotypes import FITNESS, Floats
from scm_evam.model.interventions import Intervention
from scm_evam.model.scm import SCM


class Ensemble(SCM):
    """Several models of the same genes, each as plausible as its weight.

    It is accepted wherever a model is. Numbers come from all the members. Equations, graphs,
    compiled chains, exports and policies come from `best`.

    Parameters
    ----------
    members : iterable of SCM
        Models with the same genes, covariates and interventions.
    weights : iterable of float, optional
        How plausible each member is; equal by default. They are scaled to sum to 1.
    best : SCM, optional
        The model whose structure is shown. By default it is the member of greatest weight.
    info : mapping, optional
        Plain data about where the ensemble came from.

    Raises
    ------
    InputError
        If there is no member, or the members differ in their genes, covariates or interventions.

    Examples
    --------
    >>> import scm_evam as se
    >>> a_first = se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 3})
    >>> b_first = se.cbn({"A": ["B"], "B": []}, {"A": 3, "B": 1})
    >>> Ensemble([a_first, b_first], [3, 1]).weights.tolist()
    [0.75, 0.25]
    """

    _members: tuple[SCM, ...]
    _weights: Floats
    _best: SCM

    def __init__(
        self,
        members: Iterable[SCM],
        weights: Iterable[float] | None = None,
        best: SCM | None = None,
        info: Mapping[str, Any] | None = None,
    ) -> None:
        given = list(members) if isinstance(members, Iterable) else []
        if not given:
            raise InputError("an ensemble needs a list of one model or more")
        for model in given if best is None else [*given, best]:
            _require_alike(model, given[0])
        shares = _checked_weights(weights, len(given))
        best = (given[int(shares.argmax())] if best is None else best).best
        # A member that is an ensemble itself passes its share on to its own members.
        shares = np.concatenate([s * model.weights for s, model in zip(shares, given, strict=True)])
        shares.flags.writeable = False
        super().__init__(best.natural, best.clock, best.family, info, best.covariates)
        vars(self).update(
            interventions=best.interventions,
            _members=tuple(
                in_gene_order(one, best.genes) for model in given for one in model.members
            ),
            _weights=shares,
            _best=best,
        )

    @property
    def members(self) -> tuple[SCM, ...]:
        """The models that numbers are averaged over."""
        return self._members

    @property
    def weights(self) -> Floats:
        """The weight of each member. They sum to 1."""
        return self._weights

    @property
    def best(self) -> SCM:
        """The model that equations, graphs and exports show."""
        return self._best

    @property
    def support(self) -> dict[str, float]:
        """The total weight of each family's members, by its title, greatest first."""
        totals: dict[str, float] = {}
        for member, weight in zip(self._members, self._weights.tolist(), strict=True):
            totals[member.title] = totals.get(member.title, 0) + weight
        return dict(sorted(totals.items(), key=lambda pair: -pair[1]))

    @property
    def title(self) -> str:
        """What the model is called in headings."""
        return "ensemble"

    @property
    def untreated(self) -> Self:
        """The ensemble without its interventions."""
        members = tuple(member.untreated for member in self._members)
        return self._with(interventions=(), _members=members, _best=self._best.untreated)

    def given(self, values: Mapping[str, Value] | None = None, /, **named: Value) -> Self:
        best, *members = (model.given(values, **named) for model in (self._best, *self._members))
        return self._with(covariates=best.covariates, _members=tuple(members), _best=best)

    def intervene(
        self, *interventions: Intervention, at: float = 0, until: float | None = None
    ) -> Self:
        best, *members = (
            model.intervene(*interventions, at=at, until=until)
            for model in (self._best, *self._members)
        )
        return self._with(interventions=best.interventions, _members=tuple(members), _best=best)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Ensemble)
            and (self._best, self._members) == (other._best, other._members)
            and np.array_equal(self._weights, other._weights)
        )

    __hash__ = SCM.__hash__


def _require_alike(model: object, first: SCM) -> None:
    if not isinstance(model, SCM):
        raise InputError(f"the members of an ensemble are models, not {type(model).__name__}")
    if odd := sorted(set(model.genes) ^ set(first.genes)):
        raise InputError(f"the members of an ensemble need the same genes; not all have {odd[0]!r}")
    if _covariates_of(model) != _covariates_of(first):
        raise InputError("the members of an ensemble need the same covariates, or none")
    if model.interventions != first.interventions:
        raise InputError(
            "the members of an ensemble need the same interventions; make it from the untreated "
            "models, and then intervene on it"
        )


def _covariates_of(model: SCM) -> list[tuple[str, tuple[str, ...]]]:
    variables = model.covariates.variables if model.covariates else ()
    return [(variable.name, variable.levels) for variable in variables]


def _checked_weights(weights: Iterable[float] | None, count: int) -> Floats:
    if weights is None:
        return np.full(count, 1 / count)
    listed = list(weights) if isinstance(weights, Iterable) else [weights]
    values = np.array([checked_number(weight, "a member's weight") for weight in listed])
    if len(values) != count:
        raise InputError(f"{count:,} members need {count:,} weights, not {len(values):,}")
    if not values.any():
        raise InputError("the weights of an ensemble cannot all be 0")
    # Weights that sum to 1 are kept to the last digit, so that a saved ensemble comes back equal.
    return values if abs(values.sum() - 1) < 1e-12 else values / values.sum()


def in_gene_order(member: SCM, genes: tuple[str, ...]) -> SCM:
    """The same model with its genes in this order, so that all members' arrays line up."""
    if member.genes == genes:
        return member
    natural = {name: member.natural[name] for name in (*genes, FITNESS) if name in member.natural}
    return member._with(genes=genes, _natural=natural)
