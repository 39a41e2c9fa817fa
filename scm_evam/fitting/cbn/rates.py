"""The best rates and error rate for one structure, by BFGS inside a kernel.

A search fits thousands of structures, each in less time than a call to SciPy takes.

The parameters are angles: a rate is tan², and the odds of a misreading are sin² of their upper
limit. Rates of 0 and "at once" are common answers, which a logarithm would only creep towards; as
angles they are ordinary maxima, and so is the limit. A gene whose rule is met is then gained before
sampling with chance sin².
"""

import math
from typing import NamedTuple

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.fitting.cbn.kernels import Arrays, chain_of, evaluate, is_met
from scm_evam.fitting.cbn.lattice import Lattice
from scm_evam.model.genotypes import Floats

LEAST_VALUE = 1e-12
FASTEST_RATE = 1e6
MOST_ODDS = 0.999
MOST_EVALUATIONS = 1000
LONGEST_STEP = 0.3
# A fit is given up when this many times the gain that BFGS foresees would still be too little.
OPTIMISM = 3.0
FINAL_TOLERANCE = 1e-7
# A rate that would yield less than this many samples is what is left of 0.
RESIDUE = 1e-3


class RateFit(NamedTuple):
    """`expected` counts the samples that truly are at each of these `places` in the lattice."""

    log_likelihood: float
    converged: bool
    structure: Array
    angles: Floats
    inverse_curvature: Floats
    places: Array
    expected: Floats
    most_odds: float

    @property
    def rates(self) -> Floats:
        rates = values_of(self.angles, self.most_odds)[0][:-1]
        return np.where(rates * self.expected.sum() < RESIDUE, 0, rates)

    @property
    def error_rate(self) -> float:
        odds = float(values_of(self.angles, self.most_odds)[0][-1])
        return odds / (1 + odds)


@kernel
def values_of(angles: Array, most_odds: float) -> tuple[Array, Array]:
    """The rates and the odds, and the slope of each in its angle."""
    values, slopes = np.empty(len(angles)), np.empty(len(angles))
    for k in range(len(angles)):
        sine, cosine = math.sin(angles[k]), math.cos(angles[k])
        is_rate = k < len(angles) - 1
        divisor = cosine * cosine + 1 / FASTEST_RATE if is_rate else 1 / most_odds
        values[k] = (sine * sine + LEAST_VALUE) / divisor
        slopes[k] = 2 * sine * cosine * (1 + is_rate * values[k]) / divisor
    return values, slopes


@kernel
def _adjust(
    angles: Array,
    inverse: Array,
    structure: Array,
    old: Array,
    genotypes: Array,
    places: Array,
    expected: Array,
) -> None:
    """Turn the `old` structure's fit into a start. A gene with a new rule keeps its frequency."""
    for gene in range(structure.shape[1]):
        parents, relation = structure[0, gene], structure[1, gene]
        if parents == old[0, gene] and relation == old[1, gene]:
            continue
        gained, able = 0.5, 1.0
        for state in range(len(places)):
            genotype = genotypes[places[state]]
            gained += expected[state] * (genotype >> gene & 1)
            able += expected[state] * is_met(genotype, parents, relation)
        angles[gene] = math.asin(math.sqrt(min(gained / able, 0.95)))
        for other in range(len(angles)):
            inverse[gene, other] = inverse[other, gene] = 0
        inverse[gene, gene] = 0.5 / able
    for k in range(len(angles)):
        # At the ends the slope is 0, so an angle that started there could never leave.
        angles[k] = math.asin(min(max(abs(math.sin(angles[k])), 0.02), 0.999))


@kernel
def _learn(inverse: Array, step: Array, change: Array) -> None:
    """The BFGS update, from a step and the fall in the gradient along it."""
    size = len(step)
    moved = np.zeros(size)
    along = through = 0.0
    for i in range(size):
        for j in range(size):
            moved[i] += inverse[i, j] * change[j]
        along += step[i] * change[i]
        through += moved[i] * change[i]
    if along > 1e-14:
        for i in range(size):
            for j in range(size):
                outer = (1 + through / along) * step[i] * step[j]
                inverse[i, j] += (outer - moved[i] * step[j] - step[i] * moved[j]) / along


@kernel
def climb(
    lattice: Arrays,
    chain: Arrays,
    angles: Array,
    inverse: Array,
    most_odds: float,
    needed: float,
    tolerance: float,
) -> tuple[float, bool, Array]:
    """Raise the likelihood in place, until it gains no more or is unlikely to reach `needed`."""
    size = len(angles)
    gradient, new_gradient = np.zeros(size), np.zeros(size)
    step, change = np.zeros(size), np.zeros(size)
    trial, expected = angles.copy(), np.empty(len(chain[0]))
    best, rise = -np.inf, 0.0
    for _ in range(MOST_EVALUATIONS):
        values, slopes = values_of(trial, most_odds)
        reached = evaluate(lattice, chain, values, new_gradient, expected)
        if reached >= best:
            for k in range(size):
                change[k] = gradient[k] - new_gradient[k] * slopes[k]
                angles[k], gradient[k] = trial[k], new_gradient[k] * slopes[k]
            _learn(inverse, step, change)
            gain, best, rise, longest = reached - best, reached, 0.0, LONGEST_STEP
            for i in range(size):
                step[i] = 0
                for j in range(size):
                    step[i] += inverse[i, j] * gradient[j]
                rise += step[i] * gradient[i]
                longest = max(longest, abs(step[i]))
            if best + OPTIMISM * (rise / 2 + 0.3) < needed:
                break
            if rise < tolerance and gain < 10 * tolerance:
                return best, True, expected
            scale = LONGEST_STEP / longest
        else:
            if rise < tolerance:
                return best, True, expected
            scale = max(rise / (rise + best - reached) / 2, 0.1)
        rise *= scale
        for k in range(size):
            step[k] *= scale
            trial[k] = angles[k] + step[k]
    return best, False, expected


def fit_rates(
    lattice: Lattice, structure: Array, near: RateFit, tolerance: float, needed: float = -math.inf
) -> RateFit:
    """The fit of a structure, starting from that of one `near` it."""
    angles, inverse = near.angles.copy(), near.inverse_curvature.copy()
    _adjust(
        angles, inverse, structure, near.structure, lattice.genotypes, near.places, near.expected
    )
    chain = chain_of(structure, lattice.genotypes, lattice.gaining)
    reached, converged, expected = climb(
        tuple(lattice), chain, angles, inverse, near.most_odds, needed, tolerance
    )
    return RateFit(
        reached, converged, structure, angles, inverse, chain[0], expected, near.most_odds
    )


def first_guess(lattice: Lattice, most_odds: float, error_rate: float = 0.05) -> RateFit:
    """A start for any structure, which takes the samples at their word."""
    genes = lattice.genes
    share = min(error_rate / (1 - error_rate) / most_odds, 0.9)
    angles = np.full(genes + 1, math.asin(math.sqrt(share)))
    inverse = np.eye(genes + 1) / (lattice.counts.sum() * genes)
    inverse[-1, -1] = min(inverse[-1, -1] / most_odds, 1)
    unlike_any = np.full((2, genes), -1)
    seen = lattice.seen, lattice.counts
    return RateFit(-math.inf, False, unlike_any, angles, inverse, *seen, most_odds)


def final_fit(lattice: Lattice, structure: Array, near: RateFit) -> RateFit:
    """The rates and the error rate, fitted closely."""
    fit = fit_rates(lattice, structure, near, FINAL_TOLERANCE)
    # Where the cohort cannot tell errors from mutations, as with one gene, it is taken at its word.
    needed = fit.log_likelihood - RESIDUE
    no_errors = first_guess(lattice, near.most_odds, 0)
    trusting = fit_rates(lattice, structure, no_errors, FINAL_TOLERANCE, needed)
    return trusting if trusting.log_likelihood > needed else fit
