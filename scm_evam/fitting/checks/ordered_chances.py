"""The log chance of trees and of pairs under any timed model."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from scm_evam.analysis.members import weighted
from scm_evam.data.histories import NO_TIME, Change, Clone, History
from scm_evam.engine.branching.rates import BranchingRates, require_branching
from scm_evam.engine.exact.chain import compile
from scm_evam.engine.moves import first_genotype, start_row
from scm_evam.engine.scope import Scope
from scm_evam.fitting.checks.chances import MOST_MUTATIONS
from scm_evam.fitting.likelihoods.forests import MOST_STATES
from scm_evam.fitting.likelihoods.ordered import (
    AfterTimes,
    Observations,
    UntilSampled,
    of_pairs,
    of_trees,
)
from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints, as_rows
from scm_evam.model.interventions import Kill
from scm_evam.model.sampling_times import AtRate
from scm_evam.model.schedule import Branch
from scm_evam.model.scm import SCM

_STATES_AT_ONCE = 500_000
# Under these, a chance has underflowed, or has lost more than six of its digits to rounding.
_LEAST_LOG, _LEAST_CLARITY = -650, 1e-6


def log_chances_of_histories(model: SCM, histories: Sequence[History]) -> Floats:
    """As a fit counts them: a patient's pairs together, or any of their trees if it is not bare."""
    logs = np.zeros(len(histories))
    if trees := [(k, *tree) for k, history in enumerate(histories) for tree in history.trees]:
        rows, weights, roots = zip(*trees, strict=True)
        *found, bare = log_chances_of_trees(model, [*roots, Clone((), ())])
        logs[list(rows)] = -np.inf
        np.logaddexp.at(logs, list(rows), np.log(weights) + found - np.log(-np.expm1(bare)))
    if pairs := [(k, pair) for k, history in enumerate(histories) for pair in history.pairs]:
        rows, changes = zip(*pairs, strict=True)
        np.add.at(logs, list(rows), log_chances_of_pairs(model, changes))
    return logs


def log_chances_of_trees(model: SCM, roots: Sequence[Clone]) -> Floats:
    """Exact up to MOST_STATES subtrees, unless a treatment begins or ends after time 0."""
    _require_observable(model)
    place = {root: k for k, root in enumerate(dict.fromkeys(roots))}

    @cache
    def below(trunk: frozenset[str]) -> _Trees:
        return _Trees(model.genes, trunk, list(place))

    logs = np.full(len(place), -np.inf)
    for share, member, branch in _branches(model):
        origin = first_genotype(member, branch.phases[0], start_row(member, None))
        if origin is not None:
            trees = below(frozenset(np.compress(origin[0], model.genes).tolist()))
            logs = np.logaddexp(logs, np.log(share) + trees.log_chances(member, branch, origin))
    return logs[[place[root] for root in roots]]


def log_chances_of_pairs(model: SCM, pairs: Sequence[Change]) -> Floats:
    """A treatment's times count from the first sample."""
    require_rates(model)
    gains = [len(pair.gained) for pair in pairs]
    if max(gains) > MOST_MUTATIONS:
        raise TooLargeError(
            f"a likelihood visits every subset of a pair's gains, so the limit is {MOST_MUTATIONS} "
            f"gains, and a pair here has {max(gains)}; leave out such pairs, or use fewer genes"
        )
    sizes = np.exp2(gains)
    is_timed = np.array([pair.time != NO_TIME for pair in pairs])
    gains_only = np.array([set(pair.before) <= set(pair.after) for pair in pairs])
    is_left = np.full(len(pairs), bool(model.interventions)) | (sizes > MOST_STATES)
    logs = np.full(len(pairs), -np.inf)
    for some in (is_timed, ~is_timed):
        for rows in _batches(np.flatnonzero(some & gains_only & ~is_left), sizes):
            kind = of_pairs(model.genes, [pairs[row] for row in rows], range(len(rows)))
            for share, member, branch in _branches(model):
                found = _log_chances(kind, member, branch, kind.states.genotypes)
                logs[rows] = np.logaddexp(logs[rows], np.log(share) + found)
                if isinstance(kind, AfterTimes):
                    is_left[rows] |= kind.clarity < _LEAST_CLARITY
    alone = cache(lambda pair: _by_the_engine(model, pair))
    logs[is_left] = [alone(pairs[row]) for row in np.flatnonzero(is_left).tolist()]
    return logs


def require_rates(model: SCM) -> None:
    for member in model.members:
        if not member.clock.has_rates:
            raise InputError(
                f"trees and pairs arise by rates, which a model that is {member.clock.name} lacks; "
                "use a timed model, such as an MHN"
            )
        member.clock.require_accumulation("this use of trees or pairs")


class _Trees:
    """Distinct trees, as they are below a `trunk` of genes that a treatment has activated."""

    def __init__(self, genes: tuple[str, ...], trunk: frozenset[str], roots: list[Clone]) -> None:
        self.trunk, self.count = trunk, len(roots)
        self.roots = {k: own for k, root in enumerate(roots) if (own := _below(trunk, root))}
        sizes = np.full(len(roots), np.inf)
        for k, root in self.roots.items():
            sizes[k] = min(root.subtrees * root.orders, 2 * MOST_STATES)
        self.batches = [
            (rows, of_trees(genes, [self.roots[row] for row in rows]))
            for rows in _batches(np.flatnonzero(sizes <= MOST_STATES), sizes)
        ]

    def log_chances(self, member: SCM, branch: Branch, origin: Bools) -> Floats:
        logs, is_done = np.full(self.count, -np.inf), np.zeros(self.count, dtype=bool)
        for rows, kind in [] if branch.is_scheduled else self.batches:
            logs[rows] = _log_chances(kind, member, branch, kind.states.genotypes | origin)
            is_done[rows] = logs[rows] > _LEAST_LOG
        if left := [k for k in self.roots if not is_done[k]]:
            from scm_evam.fitting.checks.tree_integrals import (
                integrated,  # SciPy's laws load slowly.
            )

            roots = [self.roots[k] for k in left]
            logs[left] = integrated(member.genes, branch, _sampling(member), self.trunk, roots)
        return logs


def _below(trunk: frozenset[str], root: Clone) -> Clone | None:
    """The tree without its trunk, if it has that one."""
    if not trunk:
        return root
    if len(root.children) != 1 or not trunk <= set((clone := root.children[0]).drivers):
        return None
    rest = clone._replace(drivers=tuple(gene for gene in clone.drivers if gene not in trunk))
    return Clone((), (rest,)) if rest.drivers else rest


def _require_observable(model: SCM) -> None:
    require_rates(model)
    require_branching(model)
    for entry in model.interventions:
        kill = entry.operator
        if entry.at and isinstance(kill, Kill) and not all(state for _, state in kill.when):
            raise InputError(
                f"the likelihood of a tree cannot allow for '{entry}', since a clone that dies may "
                "leave descendants that live; begin it at time 0"
            )


def _branches(model: SCM) -> Iterator[tuple[float, SCM, Branch]]:
    for weight, member in weighted(model):
        for branch in member.branches:
            yield weight * branch.weight, member, branch


def _batches(rows: Ints, sizes: Floats) -> list[Ints]:
    batch = sizes[rows].cumsum() // _STATES_AT_ONCE
    return [rows[batch == number] for number in np.unique(batch)]


def _sampling(member: SCM) -> AtRate:
    sampling = member.clock.default_sampling()
    assert isinstance(sampling, AtRate)
    return sampling


def _log_chances(kind: Observations, member: SCM, branch: Branch, genotypes: Bools) -> Floats:
    sampling = AtRate(observed=False) if kind.is_timed else _sampling(member)
    if isinstance(kind, UntilSampled):
        law = sampling.law
        kind.passes.sample_by(np.array(law.shares), np.array(law.means), law.stages)
    rates = BranchingRates(Scope.whole(member.genes), branch.phases[0], sampling).at(genotypes)
    kind(np.ascontiguousarray(rates), np.zeros(len(kind.patient)))
    return kind.logs


def _by_the_engine(model: SCM, pair: Change) -> float:
    after, time = as_rows([pair.after], model.genes), None if pair.time == NO_TIME else pair.time
    chance = sum(
        weight * compile(member, pair.before).below(after).frequencies(time).at(after)[0]
        for weight, member in weighted(model)
    )
    return float(np.log(chance)) if chance else -np.inf
