"""Interventions: small values that say how mechanisms change, whatever the family."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from scm_evam.model.errors import InputError, checked_number
from scm_evam.model.genotypes import (
    FITNESS,
    Condition,
    Genotype,
    as_condition,
    as_labels,
    as_rows,
    require_known,
)
from scm_evam.model.mechanisms import Constant, Factor, Mechanism, Table

OBSERVATION = "observation"


@dataclass(frozen=True)
class Change:
    """What an operator does: mechanisms to put in, factors on them, and who cannot live."""

    replaced: Mapping[str, Mechanism] = field(default_factory=dict)
    factors: Mapping[str, Factor | Table] = field(default_factory=dict)
    lethal: Condition = ()


@dataclass(frozen=True)
class _OnGene:
    gene: str

    def __post_init__(self) -> None:
        if not isinstance(self.gene, str):
            name = type(self).__name__
            raise InputError(f"{name} takes one gene's name, not {self.gene!r}; use one for each")

    @property
    def genes(self) -> tuple[str, ...]:
        """Every gene that the operator names."""
        return (self.gene,)

    def _keep_condition(self, when: Mapping[str, int] | Condition | None) -> None:
        condition = as_condition(when, "when")
        if self.gene in dict(condition):
            raise InputError(f"the condition on {self.gene!r} must be about other genes")
        object.__setattr__(self, "when", condition)


def _while(condition: Condition) -> str:
    states = " and ".join(f"{gene} = {state}" for gene, state in condition)
    return states and f" when {states}"


@dataclass(frozen=True, init=False)
class Kill(_OnGene):
    """Make the genotypes that have a gene lethal.

    A population that already has the gene goes extinct.

    Parameters
    ----------
    gene : str
        The gene's name.
    when : mapping of str to int, optional
        States of other genes, as in {"B": 1}. The intervention acts only while they hold.

    Raises
    ------
    InputError
        If the gene is not one name, or the condition is about the gene itself.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> model.intervene(se.Kill("A", when={"B": 1}))
    <CBN of 2 genes: A, B; kill A when B = 1>
    """

    when: Condition = ()

    def __init__(self, gene: str, when: Mapping[str, int] | Condition | None = None) -> None:
        super().__init__(gene)
        self._keep_condition(when)

    @property
    def genes(self) -> tuple[str, ...]:
        return (self.gene, *dict(self.when))

    def change(self, has_fitness: bool) -> Change:
        lethal = tuple(sorted(((self.gene, 1), *self.when)))
        if has_fitness:
            return Change(factors={FITNESS: Factor(0.0, lethal)})
        if not self.when:
            return Change(replaced={self.gene: Constant(0)}, lethal=lethal)
        ways_in = {
            gene: Factor(0.0, tuple(other for other in lethal if other[0] != gene))
            for gene, state in lethal
            if state
        }
        return Change(factors=ways_in, lethal=lethal)

    def __str__(self) -> str:
        return f"kill {self.gene}{_while(self.when)}"


@dataclass(frozen=True)
class Inactivate(_OnGene):
    """Hold a gene at 0, as do(gene = 0).

    A population that has the gene goes on without it.

    Parameters
    ----------
    gene : str
        The gene's name.

    Raises
    ------
    InputError
        If the gene is not one name.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> model.intervene(se.Inactivate("A"))
    <CBN of 2 genes: A, B; inactivate A>
    """

    def change(self, has_fitness: bool) -> Change:
        return Change(replaced={self.gene: Constant(0)})

    def __str__(self) -> str:
        return f"inactivate {self.gene}"


@dataclass(frozen=True)
class Activate(_OnGene):
    """Hold a gene at 1, as do(gene = 1), whatever the gene's restrictions.

    Parameters
    ----------
    gene : str
        The gene's name.

    Raises
    ------
    InputError
        If the gene is not one name.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> model.intervene(se.Activate("B"))
    <CBN of 2 genes: A, B; activate B>
    """

    def change(self, has_fitness: bool) -> Change:
        return Change(replaced={self.gene: Constant(1)})

    def __str__(self) -> str:
        return f"activate {self.gene}"


@dataclass(frozen=True, init=False)
class Scale(_OnGene):
    """Multiply a gene's propensity by a factor.

    Parameters
    ----------
    gene : str
        The gene's name.
    factor : float
        A number of 0 or more. In a stepped model it is at most 1.
    when : mapping of str to int, optional
        States of other genes, as in {"B": 1}. The intervention acts only while they hold.

    Raises
    ------
    InputError
        If the factor is not a number of 0 or more, or the condition is about the gene itself.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> model.intervene(se.Scale("A", 0.2))
    <CBN of 2 genes: A, B; scale A by 0.2>
    """

    factor: float
    when: Condition = ()

    def __init__(
        self, gene: str, factor: float, when: Mapping[str, int] | Condition | None = None
    ) -> None:
        super().__init__(gene)
        object.__setattr__(self, "factor", checked_number(factor, f"the factor on {gene!r}"))
        self._keep_condition(when)

    @property
    def genes(self) -> tuple[str, ...]:
        return (self.gene, *dict(self.when))

    def change(self, has_fitness: bool) -> Change:
        return Change(factors={self.gene: Factor(self.factor, self.when)})

    def __str__(self) -> str:
        return f"scale {self.gene} by {self.factor:g}{_while(self.when)}"


@dataclass(frozen=True)
class ScaleFitness(_OnGene):
    """Multiply the fitness of a gene's carriers by a factor.

    The model must have a fitness variable.

    Parameters
    ----------
    gene : str
        The gene's name.
    factor : float
        A number of 0 or more.

    Raises
    ------
    InputError
        If the factor is not a number of 0 or more.

    Examples
    --------
    >>> import scm_evam as se
    >>> print(se.ScaleFitness("A", 0.9))
    scale the fitness of A carriers by 0.9
    """

    factor: float

    def __post_init__(self) -> None:
        super().__post_init__()
        factor = checked_number(self.factor, f"the factor on {self.gene!r}")
        object.__setattr__(self, "factor", factor)

    def change(self, has_fitness: bool) -> Change:
        if not has_fitness:
            raise InputError(
                f"cannot {self}: this model has no fitness variable; use Scale, "
                "or to_landscape on a CBN or H-ESBCN"
            )
        return Change(factors={FITNESS: Factor(self.factor, ((self.gene, 1),))})

    def __str__(self) -> str:
        return f"scale the fitness of {self.gene} carriers by {self.factor:g}"


@dataclass(frozen=True)
class Replace:
    """Give a variable a new mechanism.

    Parameters
    ----------
    variable : str
        A gene, "fitness", or the "observation" of a timed model.
    mechanism : Mechanism
        The new mechanism.

    Raises
    ------
    InputError
        If the mechanism lacks a member, or has the variable among its parents.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> model.intervene(se.Replace("B", se.Restriction(2.0)))
    <CBN of 2 genes: A, B; replace the mechanism of B>
    """

    variable: str
    mechanism: Mechanism

    def __post_init__(self) -> None:
        require_mechanism(self.variable, self.mechanism)

    @property
    def genes(self) -> tuple[str, ...]:
        return tuple(self.mechanism.parents)

    def change(self, has_fitness: bool) -> Change:
        return Change(replaced={self.variable: self.mechanism})

    def __str__(self) -> str:
        return f"replace the mechanism of {self.variable}"


@dataclass(frozen=True)
class Policy:
    """An adaptive treatment: in each listed genotype, one gene cannot be gained.

    `Policy.blocking` makes one from names.

    Parameters
    ----------
    choices : Table
        For each genotype, the position of the blocked gene among the table's parents.

    Examples
    --------
    >>> import scm_evam as se
    >>> se.Policy.blocking({"WT": "A", "B": "C"}, ["A", "B", "C"]).to_dict()
    {'WT': 'A', 'B': 'C'}
    """

    choices: Table

    @classmethod
    def blocking(cls, blocked: Mapping[Genotype, str], genes: Sequence[str]) -> "Policy":
        """Make a policy from the gene to block in each genotype.

        Parameters
        ----------
        blocked : mapping of genotype to str
            The gene to block in each genotype. In the others nothing is blocked.
        genes : sequence of str
            All the genes of the model.

        Returns
        -------
        Policy
            The policy.

        Raises
        ------
        InputError
            If a gene is unknown, or a genotype is listed twice.

        Examples
        --------
        >>> import scm_evam as se
        >>> se.Policy.blocking({"WT": "A", "B": "C"}, ["A", "B", "C"]).to_dict()
        {'WT': 'A', 'B': 'C'}
        """
        require_known(blocked.values(), genes)
        positions = np.array([genes.index(gene) for gene in blocked.values()], dtype=float)
        return cls(Table(genes, as_rows(blocked, genes), positions, default=-1.0))

    @property
    def genes(self) -> tuple[str, ...]:
        return self.choices.parents

    def to_dict(self) -> dict[str, str]:
        """Give the gene that is blocked in each genotype.

        Returns
        -------
        dict of str to str
            The gene, by the label of the genotype.

        Examples
        --------
        >>> import scm_evam as se
        >>> se.Policy.blocking({"WT": "A", "B": "C"}, ["A", "B", "C"]).to_dict()
        {'WT': 'A', 'B': 'C'}
        """
        labels = as_labels(self.choices.genotypes, self.genes)
        return {
            label: self.genes[int(position)]
            for label, position in zip(labels, self.choices.values, strict=True)
        }

    def change(self, has_fitness: bool) -> Change:
        factors: dict[str, Factor | Table] = {}
        for position, gene in enumerate(self.genes):
            rows = self.choices.genotypes[self.choices.values == position]
            rows = np.delete(rows[~rows[:, position]], position, axis=1)
            if len(rows):
                others = self.genes[:position] + self.genes[position + 1 :]
                factors[gene] = Table(others, rows, np.zeros(len(rows)), default=1.0)
        return Change(factors=factors)

    def __str__(self) -> str:
        return f"block a chosen gene in each of {len(self.choices.values):,} genotypes"


Operator = Kill | Inactivate | Activate | Scale | ScaleFitness | Replace | Policy


@dataclass(frozen=True)
class Chance:
    """Apply an intervention to a share of the populations, by a coin that is thrown once.

    Parameters
    ----------
    intervention : Intervention
        What is applied.
    p : float
        The share that it reaches, from 0 to 1.

    Raises
    ------
    InputError
        If `intervention` is not one, or `p` is out of range.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> model.intervene(se.Chance(se.Kill("A"), 0.8))
    <CBN of 2 genes: A, B; kill A with chance 0.8>
    """

    intervention: "Intervention"
    p: float

    def __post_init__(self) -> None:
        require_intervention(self.intervention)
        object.__setattr__(self, "p", checked_number(self.p, "the probability of a Chance", 1))

    def __str__(self) -> str:
        return f"{self.intervention} with chance {self.p:g}"


Intervention = Operator | Chance


@dataclass(frozen=True)
class Scheduled:
    """An intervention, in force from `at` up to `until`."""

    intervention: Intervention
    at: float = 0.0
    until: float | None = None

    @property
    def operator(self) -> Operator:
        """The intervention without its coins."""
        return self._unwrapped()[0]

    @property
    def chance(self) -> float:
        """The share of the populations that it reaches."""
        return self._unwrapped()[1]

    @property
    def ends(self) -> float:
        return math.inf if self.until is None else self.until

    def _unwrapped(self) -> tuple[Operator, float]:
        intervention, chance = self.intervention, 1.0
        while isinstance(intervention, Chance):
            chance *= intervention.p
            intervention = intervention.intervention
        return intervention, chance

    def __str__(self) -> str:
        begins = f" at {self.at:g}" if self.at else ""
        ends = "" if self.until is None else f" until {self.until:g}"
        return f"{self.intervention}{begins}{ends}"


def require_intervention(value: object) -> None:
    if not isinstance(value, Intervention):
        raise InputError(f"{value!r} is not an intervention such as Kill('A') or Scale('A', 0.5)")


def require_mechanism(variable: str, value: object) -> None:
    for member in ("parents", "propensity", "equation"):
        if not hasattr(value, member):
            raise InputError(f"the mechanism of {variable!r} has no {member!r}")
    parents = getattr(value, "parents", ())
    if not isinstance(parents, tuple | list) or len(set(parents)) < len(parents):
        raise InputError(f"the parents of {variable!r} must be a tuple of distinct names")
    if variable in parents:
        raise InputError(f"{variable!r} cannot be its own parent")
