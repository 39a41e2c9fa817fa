"""How sure a ranking is: intervals, chances of being best, contenders and disagreements.

A cost is an effect with its sign turned so that lower is better. The first column is always that
of no intervention.
"""

import math
from statistics import NormalDist

import numpy as np

from scm_evam.analysis.results import Disagreement
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.refusals import ROUNDING

_TAIL = 0.025
_CONTENDERS_CHANCE = 0.9
_NEAR_TIE = 0.02
_WELL_SUPPORTED = 0.1
_LEADING_EFFECTS = 3
# A family's effect has no clear sign below this share of the largest effect.
_SLIGHT = 0.05
_PARTS_OF_A_CHAIN, _SHORTEST_PART = 2, 8


def tied(a: Floats, b: Floats) -> Bools:
    return np.abs(a - b) <= ROUNDING * np.maximum(np.abs(a), np.abs(b))


def effects_of(values: Floats) -> Floats:
    """Each value less the first of its row; 0 where they differ by rounding alone."""
    return np.where(tied(values, values[..., :1]), 0, values - values[..., :1])


def beaten_beyond_noise(costs: Floats, errors: Floats) -> Bools:
    """Whether a target (row) does worse than another (column), whatever the simulation's noise.

    The threshold holds the chance of any false separation, over all pairs, to 5%.
    """
    threshold = -NormalDist().inv_cdf(_TAIL / max(math.comb(len(costs), 2), 1))
    return np.subtract.outer(costs, costs) > threshold * errors


def noisy_ranks(costs: Floats, beaten: Bools) -> Ints:
    """A rank is 1 plus the number of targets that are better beyond doubt."""
    ranked, worst_first = 1 + beaten.sum(axis=1), np.argsort(costs, kind="stable")[::-1]
    # A target never ranks below one whose estimate is worse.
    ranked[worst_first] = np.minimum.accumulate(ranked[worst_first])
    return ranked


def denoised(effects: Floats, noise: Floats, weights: Floats) -> Floats:
    """Simulated effects, drawn towards their mean until they spread as the true effects do."""
    mean = weights @ effects
    between = (weights @ (effects - mean) ** 2 - (weights * (1 - weights)) @ noise).clip(0)
    kept = np.divide(between, between + noise, out=np.ones(noise.shape), where=noise > 0)
    return np.where(noise > 0, mean + np.sqrt(kept) * (effects - mean), effects)


def interval(effects: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The central 95% of each column. It holds a further member 95% of the time."""
    return _low_end(effects, weights), -_low_end(-effects, weights)


def _low_end(values: Floats, weights: Floats) -> Floats:
    """With m equal weights, the k-th lowest value is the quantile k / (m + 1).

    With unequal weights, the way from one value to the next takes only the lesser of their weights,
    so that an outlier of next to no weight does not stretch the interval.
    """
    order, columns = np.argsort(values, axis=0, kind="stable"), np.arange(values.shape[1])
    level, reached = _TAIL * (1 + weights.min()), weights[order].cumsum(axis=0)
    above = (reached < level).sum(axis=0)
    below = np.maximum(above - 1, 0)
    lower, upper = order[below, columns], order[above, columns]
    way = (level - reached[below, columns]) / np.minimum(weights[lower], weights[upper])
    low, high = values[lower, columns], values[upper, columns]
    return low + np.minimum(way, 1) * (high - low)


def chances_of_being_best(costs: Floats, weights: Floats) -> Floats:
    """`costs` are values, with a row for each member. Tied targets share a member."""
    best = tied(costs, costs.min(axis=1, keepdims=True))
    chances = weights @ (best / best.sum(axis=1, keepdims=True))
    return chances / chances.sum()


def near_best(costs: Floats) -> Bools:
    """The contenders of a single model: those within 2% of the best effect."""
    return costs <= (1 - _NEAR_TIE) * costs.min()


def likeliest_best(chances: Floats) -> Bools:
    """The fewest targets that have 90% of the chance of being best, and those that tie."""
    falling = np.sort(chances)[::-1]
    last = falling[np.searchsorted(np.cumsum(falling), _CONTENDERS_CHANCE - ROUNDING)]
    return chances >= last * (1 - ROUNDING)


def in_doubt(contenders: Bools, costs: Floats) -> Bools:
    """A doubtful fit rules out no target that helps, and never leaves one contender alone."""
    contenders = contenders | (costs < 0)
    contenders[0] |= np.count_nonzero(costs < 0) < 2
    if contenders.sum() == 1 and len(costs) > 1:
        contenders |= tied(costs, costs[1:].min())
    return contenders


def family_means(
    effects: Floats, noise: Floats, weights: Floats, families: np.ndarray
) -> dict[str, tuple[float, Floats, Floats]]:
    """Each family's weight, mean effects and their standard errors; the heaviest family first."""
    means = {}
    for family in dict.fromkeys(families):
        rows = families == family
        shares = weights[rows] / weights[rows].sum()
        mean = shares @ effects[rows]
        variance = np.maximum(shares**2 @ (effects[rows] - mean) ** 2, shares**2 @ noise[rows])
        means[family] = float(weights[rows].sum()), mean, np.sqrt(variance)
    return dict(sorted(means.items(), key=lambda pair: -pair[1][0]))


def disagreements(
    means: dict[str, tuple[float, Floats, Floats]], sign: int, contenders: Bools, labels: list[str]
) -> list[Disagreement]:
    """The leading targets that help by one well-supported family, and harm by another."""
    supported = {
        family: (sign * mean, error)
        for family, (weight, mean, error) in means.items()
        if weight >= _WELL_SUPPORTED - ROUNDING
    }
    leading, largest = contenders.copy(), 0.0
    for costs, _ in supported.values():
        leading[np.argsort(-np.abs(costs), kind="stable")[:_LEADING_EFFECTS]] = True
        largest = max(largest, np.abs(costs).max())
    found = []
    for column in np.flatnonzero(leading).tolist():
        clear = {
            family: costs[column]
            for family, (costs, errors) in supported.items()
            if abs(costs[column]) > max(_SLIGHT * largest, 2 * errors[column])
        }
        helps = tuple(family for family, cost in clear.items() if cost < 0)
        harms = tuple(family for family, cost in clear.items() if cost > 0)
        if helps and harms:
            found.append(Disagreement(labels[column], helps, harms))
    return found


def largest_r_hat(effects: Floats) -> float | None:
    """The largest split R̂ of any target's effect, over draws in the order of their chains."""
    length = len(effects) // _PARTS_OF_A_CHAIN
    if length < _SHORTEST_PART:
        return None
    from arviz_stats.base import array_stats  # It is slow to import.

    effects = effects[: length * _PARTS_OF_A_CHAIN].round(9)  # Rounding is no disagreement.
    varying = effects[:, np.ptp(effects, axis=0) > 0]
    if not varying.size:
        return 1.0
    with np.errstate(divide="ignore"):
        chains = varying.T.reshape(-1, _PARTS_OF_A_CHAIN, length)
        return float(np.max(array_stats.rhat(chains, method="split")))
