"""The one form of all interventions: weighted branches, each a list of phases."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from scm_evam.model.clocks import Clock
from scm_evam.model.covariates import Covariates
from scm_evam.model.genotypes import FITNESS
from scm_evam.model.interventions import OBSERVATION, Change, Kill, Replace, Scheduled
from scm_evam.model.mechanisms import (
    Constant,
    Factor,
    Mechanism,
    Scaled,
    Selection,
    Survival,
    SurvivalOfLoss,
    Table,
    threats_of,
)


@dataclass(frozen=True)
class Phase:
    """A span of time with one set of mechanisms.

    As it begins, the genes in `moves` are set. Then a population for which any mechanism in
    `viability` is 0 goes extinct.

    Parameters
    ----------
    begins : float
        The first moment.
    ends : float
        The first moment of the next phase, or infinity.
    mechanisms : mapping of str to Mechanism
        The mechanism of each variable.
    observation : Mechanism or None
        The rate of being sampled, if the model has its own.
    moves : mapping of str to int
        The genes that are set as the phase begins, with their states.
    viability : tuple of Mechanism
        What decides who survives the beginning.
    replaced : frozenset of str, optional
        The variables that an intervention has given a new mechanism.
    losses : mapping of str to Mechanism, optional
        The rate of losing each gene that can be lost in this phase.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> phase = model.do({"A": 0}, at=2).branches[0].phases[1]
    >>> phase.begins, phase.moves
    (2.0, {'A': 0})
    """

    begins: float
    ends: float
    mechanisms: Mapping[str, Mechanism]
    observation: Mechanism | None
    moves: Mapping[str, int]
    viability: tuple[Mechanism, ...]
    replaced: frozenset[str] = frozenset()
    losses: Mapping[str, Mechanism] = field(default_factory=dict)

    def parents_of(self, gene: str) -> tuple[str, ...]:
        """List the genes that act on one gene.

        Parameters
        ----------
        gene : str
            The gene's name.

        Returns
        -------
        tuple of str
            The parents of its gain, and then those of its loss.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> model.branches[0].phases[0].parents_of("B")
        ('A',)
        """
        of_loss = self.losses[gene].parents if gene in self.losses else ()
        return tuple(dict.fromkeys((*self.mechanisms[gene].parents, *of_loss)))


@dataclass(frozen=True)
class Branch:
    """The populations of one stratum for which the coins of all Chances fall one way.

    Parameters
    ----------
    weight : float
        Their share of all populations.
    applied : tuple of bool
        Whether each of the model's interventions reaches them.
    phases : tuple of Phase
        Their phases, in order of time.
    stratum : int, default 0
        Their position among the strata of the model's covariates.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> [branch.weight for branch in model.intervene(se.Chance(se.Kill("A"), 0.75)).branches]
    [0.25, 0.75]
    """

    weight: float
    applied: tuple[bool, ...]
    phases: tuple[Phase, ...]
    stratum: int = 0

    @property
    def is_scheduled(self) -> bool:
        """Whether anything begins or ends after time 0."""
        return len(self.phases) > 1


def branches_of(
    natural: Mapping[str, Mechanism],
    clock: Clock,
    schedule: Sequence[Scheduled],
    covariates: Covariates | None = None,
) -> tuple[Branch, ...]:
    """A branch for each fall of the coins and each stratum. All the coins reach the last."""
    shares, factors = (covariates.shares, covariates.factors) if covariates else ((1.0,), [{}])
    changes = [entry.operator.change(FITNESS in natural) for entry in schedule]
    falls = [
        [(side, p) for side, p in ((False, 1 - entry.chance), (True, entry.chance)) if p]
        for entry in schedule
    ]
    branches = []
    for fall in itertools.product(*falls):
        applied = tuple(side for side, _ in fall)
        entries = list(itertools.compress(zip(schedule, changes, strict=True), applied))
        entries.sort(key=_precedence)
        for stratum, share in enumerate(shares):
            if share:
                phases = _phases(natural, clock, entries, factors[stratum])
                weight = share * math.prod(p for _, p in fall)
                branches.append(Branch(weight, applied, phases, stratum))
    return tuple(branches)


def _precedence(pair: tuple[Scheduled, Change]) -> tuple[bool, float, bool]:
    """Of two that replace one mechanism, a kill wins, then the later, then a constant."""
    operator = pair[0].operator
    return isinstance(operator, Kill), pair[0].at, not isinstance(operator, Replace)


def _phases(
    natural: Mapping[str, Mechanism],
    clock: Clock,
    entries: Sequence[tuple[Scheduled, Change]],
    of_stratum: Mapping[str, float],
) -> tuple[Phase, ...]:
    moments = {moment for entry, _ in entries for moment in (entry.at, entry.ends)}
    phases, observation = [], clock.observation
    held_before: dict[str, int] = {}
    threats_before: tuple[Mechanism, ...] = ()
    for begins, ends in itertools.pairwise(sorted({0.0, math.inf, *moments})):
        changes = [change for entry, change in entries if entry.at <= begins < entry.ends]
        replaced = frozenset(variable for change in changes for variable in change.replaced)
        # A new mechanism is the whole equation, so it cuts the edges from the covariates too.
        own = {gene: Factor(value) for gene, value in of_stratum.items() if gene not in replaced}
        mechanisms = _rewritten(natural, [*changes, Change(factors=own)] if own else changes)
        sampler = (
            observation if OBSERVATION in natural else mechanisms.pop(OBSERVATION, observation)
        )
        held = _held(natural, changes)
        moves = {gene: state for gene, state in held.items() if held_before.get(gene) != state}
        threats: tuple[Mechanism, ...] = (
            threats_of(mechanisms[FITNESS])
            if FITNESS in mechanisms
            else tuple(Factor(0.0, change.lethal) for change in changes if change.lethal)
        )
        # An old threat has closed every way in, so only a move can bring it new victims.
        viability = tuple(
            threat
            for threat in threats
            if threat not in threats_before or not moves.keys().isdisjoint(threat.parents)
        )
        losses = {
            gene: _sparing(gene, loss, threats)
            for gene, loss in clock.losses.items()
            if not isinstance(mechanisms[gene], Constant)
        }
        phases.append(Phase(begins, ends, mechanisms, sampler, moves, viability, replaced, losses))
        held_before, threats_before = held, threats
    return tuple(phases)


def _sparing(gene: str, loss: Mechanism, threats: Sequence[Mechanism]) -> Mechanism:
    """The loss, closed where it would lead into a lethal genotype, as a gain is."""
    barriers = tuple(_barriers(gene, threats))
    return Scaled(loss, barriers) if barriers else loss


def _barriers(gene: str, threats: Sequence[Mechanism]) -> Iterator[Factor | Survival]:
    for threat in threats:
        if type(threat) is Factor:
            if (gene, 0) in threat.when:
                yield Factor(0.0, tuple(other for other in threat.when if other[0] != gene))
        elif gene in threat.parents:
            yield SurvivalOfLoss(gene, threat)


def _held(natural: Mapping[str, Mechanism], changes: Sequence[Change]) -> dict[str, int]:
    """The genes that are held at a state. A kill removes carriers, and moves nobody."""
    mechanisms = dict(natural)
    for change in changes:
        if not change.lethal:
            mechanisms |= change.replaced
    return {gene: kept.state for gene, kept in mechanisms.items() if type(kept) is Constant}


def _rewritten(natural: Mapping[str, Mechanism], changes: Sequence[Change]) -> dict[str, Mechanism]:
    mechanisms = dict(natural)
    factors: dict[str, list[Factor | Table | Survival]] = defaultdict(list)
    for change in changes:
        mechanisms |= change.replaced
        for variable, factor in change.factors.items():
            factors[variable].append(factor)
    if FITNESS in mechanisms:
        if FITNESS in factors:
            mechanisms[FITNESS] = Scaled(mechanisms[FITNESS], tuple(factors.pop(FITNESS)))
        for gene, mechanism in mechanisms.items():
            if isinstance(mechanism, Selection):
                if mechanism.fitness is not mechanisms[FITNESS]:
                    mechanisms[gene] = replace(mechanism, fitness=mechanisms[FITNESS])
            elif gene != FITNESS and gene in natural:
                for threat in threats_of(mechanisms[FITNESS]):
                    factors[gene].append(Survival(gene, threat))
    for gene, its_factors in factors.items():
        if not isinstance(mechanisms[gene], Constant):
            mechanisms[gene] = Scaled(mechanisms[gene], tuple(its_factors))
    return mechanisms
