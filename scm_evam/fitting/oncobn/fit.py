"""OncoBN: the conjunctive or disjunctive network of greatest likelihood.

The likelihood is a product over genes, so each parent set is scored once, and dynamic programming
over subsets finds the order of the genes in which the best sets form no cycle.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.fitting import dags
from scm_evam.fitting.fitted import Fitted
from scm_evam.fitting.oncobn.kernels import best_order, undominated
from scm_evam.model import families
from scm_evam.model.errors import (
    InputError,
    Message,
    Parameter,
    checked_choice,
    checked_count,
    checked_number,
)
from scm_evam.model.genotypes import Floats, Ints
from scm_evam.model.scm import SCM

# The most genes for each limit on parents: about as many parent sets to score in each case.
MOST_GENES = {1: 1000, 2: 300, 3: 100}
MOST_EXACT = 22
WINDOW = 14
NO_PARENT = -1
# Of parent sets that fit equally well, this picks the smallest.
EDGE_COST = 1e-6
CELLS_AT_ONCE = 1 << 20
# The shares of its usual value that a bounded epsilon tries. Only its logarithm weighs on an edge.
EPSILON_SHARES = (1, 1 / 2, 1 / 4, 1 / 10, 1 / 30, 1e-2, 1e-3, 1e-5, 1e-10, 1e-30, 1e-200)


@dataclass(frozen=True)
class Choices:
    """A gene's parent sets, best first and ending with the empty one, padded with NO_PARENT."""

    parents: Ints
    scores: Floats
    probabilities: Floats


@dataclass(frozen=True)
class Network:
    relation: str
    parents: list[list[int]]
    probabilities: list[float]
    score: float

    def model(self, genes: tuple[str, ...], columns: Cohort) -> SCM:
        """Its own numbers refer to `genes`. The model has them in the order of `columns`."""
        parents = {
            gene: [genes[parent] for parent in own]
            for gene, own in zip(genes, self.parents, strict=True)
        }
        return families.oncobn(
            dags.in_order_of(columns, parents),
            dict(zip(genes, self.probabilities, strict=True)),
            dict.fromkeys(genes, self.relation),
        )


def fit_oncobn(
    cohort: Cohort,
    seed: int,
    *,
    relation: str = "auto",
    max_parents: int = 3,
    epsilon: float | None = None,
    errors: str = "bounded",
) -> Fitted:
    """An OncoBN whose relation is "AND", "OR", or ("auto") the likelier. Nothing is random.

    `epsilon` is the chance of a gene whose rule is not met: by default, half the frequency of the
    rarest gene that was seen, or less if the bound on errors requires it.
    """
    relation = checked_choice(relation, "relation", ("auto", "AND", "OR"))
    max_parents = checked_count(max_parents, "max_parents")
    bounded = dags.are_bounded(errors)
    limit = Parameter("max_parents", max_parents)
    if max_parents not in MOST_GENES:
        raise InputError(limit, " is too many; it must be 1, 2 or 3")
    fewer = Message(", lower ", Parameter("max_parents")) if max_parents > 1 else ""
    method, instead = Message("OncoBN with ", limit), Message(fewer, ", or fit ot")
    dags.require_genes(cohort, MOST_GENES[max_parents], method, instead)
    if epsilon is not None:
        epsilon = checked_number(epsilon, "epsilon")
        if not 0 < epsilon < 1:
            raise InputError(Parameter("epsilon", epsilon), " must be above 0 and below 1")
    ordered = dags.commonest_first(cohort)
    seen = dags.frequencies(ordered)
    usual = epsilon or float(seen.min(initial=1, where=seen > 0)) / 2
    relations = ("OR", "AND") if relation == "auto" else (relation,)

    def likeliest(chance: float) -> Network:
        networks = (
            _best_network(_choices(ordered, one, max_parents, chance), one) for one in relations
        )
        return max(networks, key=lambda network: network.score)

    def attempts() -> Iterator[tuple[tuple[Network, float], float]]:
        for share in EPSILON_SHARES:
            network = likeliest(usual * share)
            model = network.model(ordered.genes, ordered)
            yield (network, usual * share), dags.overreach_of(model, ordered)

    if bounded and epsilon is None:
        network, spontaneous = dags.first_within_bound(attempts())
    else:
        network, spontaneous = likeliest(usual), usual
    return Fitted(
        network.model(ordered.genes, cohort),
        {"relation": relation, "max_parents": max_parents, "epsilon": epsilon, "errors": errors},
        network.score + EDGE_COST * sum(map(len, network.parents)),
        details={
            "exact_search": len(cohort.genes) <= MOST_EXACT,
            "relation": network.relation,
            "epsilon": spontaneous,
        },
    )


def _parent_sets(genes: int, most: int) -> Ints:
    return np.array(
        [
            parents + (NO_PARENT,) * (most - size)
            for size in range(most + 1)
            for parents in itertools.combinations(range(genes), size)
        ]
    )


def _choices(cohort: Cohort, relation: str, most_parents: int, epsilon: float) -> list[Choices]:
    """For each gene, the parent sets that beat having no parent."""
    sets = _parent_sets(len(cohort.genes), most_parents)
    # The last row is read for NO_PARENT, and the last column counts all samples.
    states = np.vstack([cohort.genotypes.T, np.full(len(cohort.counts), relation == "AND")])
    weights = np.column_stack([cohort.genotypes * cohort.counts[:, None], cohort.counts])
    totals = weights.sum(axis=0)
    combine = np.logical_and if relation == "AND" else np.logical_or
    met = np.empty((len(sets), len(totals)))
    chunk = max(CELLS_AT_ONCE // len(cohort.counts), 64)
    for start in range(0, len(sets), chunk):
        rows = slice(start, start + chunk)
        met[rows] = combine.reduce(states[sets[rows].T]) @ weights
    met[0] = totals
    able, unable = met[:, -1], totals[-1] - met[:, -1]
    cost = EDGE_COST * (sets != NO_PARENT).sum(axis=1)
    choices = []
    for gene in range(len(cohort.genes)):
        gained = met[:, gene].copy()
        spontaneous = totals[gene] - gained
        scores = _x_log_x(gained) + _x_log_x(able - gained) - _x_log_x(able) - cost
        scores += spontaneous * math.log(epsilon) + (unable - spontaneous) * math.log1p(-epsilon)
        # Parents that made a gene rarer than epsilon does would fit exclusivity, and predict that
        # a gene which was seen never occurs.
        better = np.flatnonzero((scores > scores[0]) & (gained > epsilon * able))
        better = better[(sets[better] != gene).all(axis=1)]
        kept = np.append(better[np.argsort(-scores[better], kind="stable")], 0)
        probabilities = np.minimum(gained[kept] / able[kept], 1)
        choices.append(Choices(sets[kept], scores[kept], probabilities))
    return choices


def _x_log_x(x: Floats) -> Floats:
    return x * np.log(np.maximum(x, 1e-300))


def _best_network(choices: list[Choices], relation: str) -> Network:
    """Exact where one window holds all genes; otherwise no window's order can be improved."""
    genes = len(choices)
    order = np.arange(genes)
    width = genes if genes <= MOST_EXACT else WINDOW
    starts = [*range(0, genes - width, WINDOW // 2), genes - width]
    score = -math.inf
    while True:
        for start in starts:
            window = order[start : start + width]
            window[:] = _reordered(choices, order[:start], window)
        previous, network = score, _network_in(order, choices, relation)
        score = network.score
        if width == genes or score < previous + EDGE_COST:
            return network


def _reordered(choices: list[Choices], before: Ints, window: Ints) -> Ints:
    """The window's genes in their best order, with parents from it and from those before it."""
    too_late = 1 << len(window)
    bit = np.full(len(choices) + 1, too_late)
    bit[before] = bit[NO_PARENT] = 0
    bit[window] = 1 << np.arange(len(window))
    masks, scores = [], []
    for gene in window:
        own = np.bitwise_or.reduce(bit[choices[gene].parents.T])
        usable = np.flatnonzero(own < too_late)
        kept = usable[undominated(own[usable])]
        masks.append(own[kept])
        scores.append(choices[gene].scores[kept])
    first = np.cumsum([0, *map(len, masks[:-1])])
    return window[best_order(first, np.concatenate(masks), np.concatenate(scores))]


def _network_in(order: Ints, choices: list[Choices], relation: str) -> Network:
    """The network in which each gene has its best parents among those before it."""
    place = np.append(order.argsort(), -1)
    parents, probabilities, score = [], [], 0.0
    for gene, own in enumerate(choices):
        best = (place[own.parents.T] < place[gene]).all(axis=0).argmax()
        parents.append([parent for parent in own.parents[best].tolist() if parent != NO_PARENT])
        probabilities.append(float(own.probabilities[best]))
        score += float(own.scores[best])
    return Network(relation, parents, probabilities, score)
