"""A model compiled to a Markov chain over genotypes."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from scm_evam.engine.distribution import HITTING, Distribution
from scm_evam.engine.exact.solver import Solver
from scm_evam.engine.exact.sparse import Steps
from scm_evam.engine.exact.storage import NO_BUDGET, Budget, Job
from scm_evam.engine.moves import can_go_extinct, first_genotype, start_row
from scm_evam.engine.processes import process_of
from scm_evam.engine.reversible.flips import FlipList, always_returns, flip_rates
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import InputError, Parameter, TooLargeError, checked_number
from scm_evam.model.genotypes import Bools, Floats, Genotype, as_labels, distinct, reading_order
from scm_evam.model.sampling_times import Sampling, Time
from scm_evam.model.schedule import Branch, Phase
from scm_evam.model.scm import SCM, require_model

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ScopeOf = Callable[[tuple[str, ...], Bools, Sequence[Phase]], Scope]

_MOST_SEPARATE_HITS = 5000


def compile(model: SCM, start: Genotype | None = None) -> "Chain":
    """Turn a model into a Markov chain over genotypes. The work is done on demand.

    Parameters
    ----------
    model : SCM
        The model, which may be treated.
    start : str or collection of str, optional
        The genotype at which the process begins. By default it is the wild type.

    Returns
    -------
    Chain
        The chain, which gives exact frequencies, hitting probabilities and matrices.

    Raises
    ------
    InputError
        If the start has no meaning for this model.

    Examples
    --------
    >>> import scm_evam as se
    >>> chain = se.compile(se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0}))
    >>> chain.frequencies()["A, B"], chain.genotypes
    (0.375, ['WT', 'A', 'A, B'])
    """
    require_model(model)
    return Chain(model, start_row(model, start))


class Chain:
    """Exact frequencies, hitting probabilities and transition matrices.

    `compile` makes one.

    Parameters
    ----------
    model : SCM
        The model, which may be treated.
    start : numpy.ndarray of bool
        The first genotype, as one row with a column for each gene.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> se.compile(model)
    <chain of <CBN of 2 genes: A, B> from WT>
    """

    def __init__(self, model: SCM, start: Bools) -> None:
        self.model, self._start = model, start
        self._scope_of: ScopeOf = Scope.of
        self._budget, self._marginals_only = NO_BUDGET, False
        self._solvers: dict[tuple[int, Job], Solver] = {}
        self._origins = [first_genotype(model, b.phases[0], start) for b in model.branches]

    @property
    def survives(self) -> tuple[bool, ...]:
        """For each branch, whether the start survives the interventions of time 0."""
        return tuple(origin is not None for origin in self._origins)

    @property
    def extinct_at_once(self) -> float:
        """The share that does not survive the interventions of time 0."""
        branches = zip(self.model.branches, self._origins, strict=True)
        return math.fsum(branch.weight for branch, origin in branches if origin is None)

    def within(self, budget: Budget) -> "Chain":
        """The same chain, which raises TooLargeError rather than go past the budget."""
        return self._changed(_budget=budget)

    def following(self, genes: Collection[str]) -> "Chain":
        """The chain of some genes, which must include all that acts on them."""
        return self._changed(_scope_of=partial(Scope.of, followed=genes))

    def below(self, focal: Bools) -> "Chain":
        """The chain of the genotypes that can lead to the row `focal`, right for that one."""
        return self._changed(_scope_of=partial(Scope.below, focal=focal))

    def for_marginals(self) -> "Chain":
        """The same chain, quicker at late times, but right in relative terms only for each gene."""
        return self._changed(_marginals_only=True)

    def _changed(self, **fields: object) -> "Chain":
        changed = object.__new__(Chain)
        vars(changed).update(vars(self), _solvers={}, **fields)
        return changed

    def frequencies(self, time: Time = None) -> Distribution:
        """Give the distribution of genotypes at sampling.

        Each value is right in relative terms, down to 1e-300. With losses, a value at a fixed time
        or under a schedule may be off by about 1e-10.

        Parameters
        ----------
        time : float, list of float, frozen scipy.stats distribution or "stationary", optional
            When tumours are sampled. A list is an equal-weight mixture, and "stationary" is the
            long run. By default the model's own sampling is used.

        Returns
        -------
        Distribution
            The frequency of each genotype, and the share that goes extinct.

        Raises
        ------
        InputError
            If the time has no meaning for this model.
        TooLargeError
            If the exact answer does not fit in memory.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> round(se.compile(model).frequencies(time=1)["WT"], 4)
        0.3679
        """
        return self.sampled(self.model.clock.sampling(time))

    def sampled(self, sampling: Sampling) -> Distribution:
        """The frequencies under a sampling that has already been checked."""
        extinct, pieces = self.extinct_at_once, []
        for weight, solver in self._weighted_solvers(sampling):
            seen, died = solver.frequencies(sampling)
            pieces.append((solver.space, _scaled(seen, weight)))
            extinct += weight * died
        mortal = can_go_extinct(self.model, self._start)
        return Distribution(self.model.genes, pieces, "frequency", min(extinct, 1.0), mortal)

    def hitting(self, since: float = 0) -> Distribution:
        """Give the probability of ever being in each genotype.

        It ignores sampling. For an untimed model it is the heuristic of App. C.6.

        Parameters
        ----------
        since : float, default 0
            Only stays that last until this time or later are counted.

        Returns
        -------
        Distribution
            The hitting probability of each genotype. These do not sum to 1.

        Raises
        ------
        InputError
            If `since` has no meaning for this model, or losses make every probability 1.
        TooLargeError
            If the exact answer does not fit in memory.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> round(se.compile(model).hitting(since=1)["WT"], 4)
        0.3679
        """
        since = _checked_since(self.model, since)
        self.require_uncertain_hits()
        pieces = [
            (solver.space, _scaled(solver.visits(since), weight))
            for weight, solver in self._weighted_solvers(None, since)
        ]
        genes, name = self.model.genes, HITTING
        if self._may_return(since):
            return FirstVisits(genes, pieces, name, hit=partial(self.hit, since=since))
        return Distribution(genes, pieces, name, heuristic=self.model.clock.hitting_is_heuristic)

    def require_uncertain_hits(self) -> None:
        """Refuse hitting probabilities that losses make all 1."""
        (arm, *others), origin = self.model.arms, self._origins[0]
        if others or arm.is_scheduled or origin is None:
            return
        if always_returns(self.model.genes, origin, arm.phases[0]):
            raise InputError(
                "every gene that is gained here can be lost again, so sooner or later a tumour has "
                "each genotype that it can have, and every hitting probability is 1; ask for "
                "frequencies, at a time or with ",
                Parameter("time", "stationary"),
            )

    def hit(self, focal: Bools, since: float) -> float:
        """The hitting probability of one row, from the genotypes below it alone."""
        returning, total = self._may_return(since), 0.0
        for weight, solver in self.below(focal)._weighted_solvers(
            None, since, needs_steps=returning
        ):
            scope = solver.space.scope
            position = int(solver.space.find(focal[:, scope.is_free])[0])
            if position >= 0 and scope.covers(focal)[0]:
                total += weight * (
                    solver.first_visit(position, since)
                    if returning
                    else solver.visits(since)[position]
                )
        return min(float(total), 1.0)

    @property
    def phases(self) -> list[tuple[float, float, float]]:
        """For each matrix: the share of the populations that it governs, from when, until when."""
        return [(b.weight, p.begins, p.ends) for b in self.model.branches for p in b.phases]

    @property
    def genotypes(self) -> list[str]:
        """The labels of the matrix's rows and columns: the genotypes that can occur."""
        union = self._listings[0]
        return as_labels(union.present[reading_order(union.present)], self.model.genes)

    def matrix(self) -> "csr_array | list[csr_array]":
        """Give the rates Q of a timed model, or the step probabilities R of a stepped one.

        Nothing leaves a genotype in a phase in which it cannot occur.

        Returns
        -------
        scipy.sparse.csr_array or list of them
            A row for each of `genotypes` that is stepped from. With a Chance, a schedule or
            covariates there is a matrix for each of `phases`.

        Raises
        ------
        InputError
            If the model is untimed.
        TooLargeError
            If the exact answer does not fit in memory.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> se.compile(model).matrix().toarray()[1].tolist()
        [0.0, -3.0, 3.0]
        """
        from scipy.sparse import csr_array

        self.model.clock.require_time("a transition matrix")
        union, of_phases = self._listings
        place = np.argsort(reading_order(union.present))
        matrices = []
        for phase, present in of_phases:
            values = np.zeros(union.present.shape)
            values[union.find(present)] = flip_rates(union.scope, phase, present)
            steps = Steps(union, values)
            stepped = self.model.clock.counts_steps
            diagonal = steps.staying(np.ones(union.size)) if stepped else -steps.leaving
            cells = np.append(place[steps.source], place), np.append(place[steps.target], place)
            matrices.append(csr_array((np.append(steps.rate, diagonal), cells), (union.size,) * 2))
            matrices[-1].eliminate_zeros()
        return matrices[0] if len(matrices) == 1 else matrices

    @cached_property
    def _listings(self) -> tuple[FlipList, list[tuple[Phase, Bools]]]:
        genes, of_phases = self.model.genes, []
        for branch, origin in zip(self.model.branches, self._origins, strict=True):
            found = [self._start[:0]] * len(branch.phases)
            if origin is not None:
                found = process_of(self.model).listing(Scope(genes, origin, genes), branch.phases)
            of_phases += list(zip(branch.phases, found, strict=True))
        union = distinct(np.vstack([present for _, present in of_phases]))[0]
        return FlipList(Scope.whole(genes), union), of_phases

    def _may_return(self, since: float) -> bool:
        phases = (phase for branch in self.model.branches for phase in branch.phases)
        return not self.model.clock.accumulates or any(
            phase.begins > since and 0 in phase.moves.values() for phase in phases
        )

    def _weighted_solvers(
        self, sampling: Sampling | None, since: float = 0, needs_steps: bool = False
    ) -> Iterator[tuple[float, Solver]]:
        branches = self.model.branches
        for number, (branch, origin) in enumerate(zip(branches, self._origins, strict=True)):
            if origin is not None:
                job = process_of(self.model).solver.job(len(branch.phases) + (since > 0), sampling)
                job = replace(
                    job,
                    sweeps=job.sweeps * len(branches),
                    vectors=job.vectors + len(branches) - 1 - number,
                    needs_steps=job.needs_steps or needs_steps,
                )
                if (number, job) not in self._solvers:
                    self._solvers[number, job] = self._solver(branch, origin, job)
                yield branch.weight, self._solvers[number, job]

    def _solver(self, branch: Branch, origin: Bools, job: Job) -> Solver:
        scope = self._scope_of(self.model.genes, origin, branch.phases)
        process = process_of(self.model)
        space = process.space_for(scope, branch.phases, job, self._budget)
        return process.solver(
            self.model, branch.phases, space, self._budget.work, self._marginals_only
        )

    def __repr__(self) -> str:
        return f"<chain of {self.model!r} from {as_labels(self._start, self.model.genes)[0]}>"


def _checked_since(model: SCM, since: float) -> float:
    since = checked_number(since, "since")
    if since:
        model.clock.require_time("a time to count hits from")
    if model.clock.counts_steps and since % 1:
        raise InputError("a stepped model counts time in steps: since must be whole")
    return since


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FirstVisits(Distribution):
    """After a loss or an inactivation visits can repeat, so each genotype needs a run."""

    hit: Callable[[Bools], float]

    def at(self, present: Bools) -> Floats:
        if len(present) > _MOST_SEPARATE_HITS:
            raise TooLargeError(
                f"after a loss or a late inactivation each of these {len(present):,} hitting "
                f"probabilities needs a run of its own, and the limit is {_MOST_SEPARATE_HITS:,}; "
                "give ",
                Parameter("top"),
                ", look genotypes up one by one, or count from an inactivation with ",
                Parameter("since"),
            )
        return np.array([self.hit(row[None]) for row in present])


def _scaled(values: Floats, weight: float) -> Floats:
    if weight != 1:
        values *= weight
    return values
