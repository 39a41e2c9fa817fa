"""The exogenous variables of the structural equations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scm_evam.engine.machine import require_memory
from scm_evam.engine.sampling import AtRate, AtTimes, Sampling, Time, sampling_of
from scm_evam.model.clocks import Stepped, Untimed
from scm_evam.model.errors import checked_count
from scm_evam.model.genotypes import Floats, Ints
from scm_evam.model.mechanisms import Constant
from scm_evam.model.scm import SCM

Seed = int | np.random.Generator | None

# A batch's rates should stay in the cache; the noise of all its steps need only fit in memory.
_RATES_AT_ONCE, _NOISE_AT_ONCE = 1 << 19, 1 << 24


@dataclass(frozen=True, eq=False)
class Noise:
    """All that is random in some tumours, a row for each.

    | field | timed | stepped | untimed |
    | `genes` | thresholds E_g; inf is never | E_(step, g), the last for weight left over | U_g |
    | `sampling` | the observation's threshold | V | unused |

    `coins` has a uniform for each of the model's interventions, which applies below its chance.
    `successes` has a uniform for each step's attempt. `renewals[time, gene]` is the new threshold
    of a gene that was inactivated then. With `fixed`, `sampling` holds the times themselves.
    """

    genes: Floats
    sampling: Floats
    coins: Floats
    successes: Floats | None = None
    renewals: Mapping[tuple[float, str], Floats] = field(default_factory=dict)
    fixed: bool = False

    def __len__(self) -> int:
        return len(self.genes)

    def __getitem__(self, rows: Ints | slice) -> "Noise":
        return Noise(
            self.genes[rows],
            self.sampling[rows],
            self.coins[rows],
            None if self.successes is None else self.successes[rows],
            {moment: thresholds[rows] for moment, thresholds in self.renewals.items()},
            self.fixed,
        )

    @classmethod
    def joined(cls, parts: Sequence["Noise"]) -> "Noise":
        def stacked(name: str) -> Floats:
            return np.concatenate([getattr(part, name) for part in parts])

        first = parts[0]
        if len(parts) == 1:
            return first
        successes = None if first.successes is None else stacked("successes")
        renewals = {k: np.concatenate([part.renewals[k] for part in parts]) for k in first.renewals}
        return cls(
            stacked("genes"),
            stacked("sampling"),
            stacked("coins"),
            successes,
            renewals,
            first.fixed,
        )

    def extended(self, model: SCM, rng: np.random.Generator) -> "Noise":
        """With fresh coins and renewals for the interventions that it has none for."""
        missing = max(len(model.interventions) - self.coins.shape[1], 0)
        coins = np.hstack([self.coins, rng.random((len(self), missing))])
        fresh = {moment: rng.standard_exponential(len(self)) for moment in renewed(model)}
        return replace(self, coins=coins, renewals=fresh | dict(self.renewals))


def renewed(model: SCM) -> list[tuple[float, str]]:
    """The late inactivations after which a gene can be gained again."""
    return sorted(
        {
            (phase.begins, gene)
            for branch in model.branches
            for number, phase in enumerate(branch.phases[1:], 1)
            for gene, state in phase.moves.items()
            if not state
            and not all(type(p.mechanisms[gene]) is Constant for p in branch.phases[number:])
        }
    )


def generator_of(seed: Seed) -> np.random.Generator:
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    checked_count(seed, "the seed", 0)
    return np.random.default_rng(int(seed))


def draw_noise(model: SCM, n: int, seed: Seed = 0, time: Time = None) -> Noise:
    """Noise for `n` tumours, from its prior."""
    sampling = sampling_of(model.clock, time)
    n = checked_count(n, "n")
    require_memory(
        8 * n * noise_width(model, sampling), f"the noise of {n:,} tumours", "draw fewer"
    )
    return prior_noise(model, n, generator_of(seed), sampling)


def prior_noise(model: SCM, n: int, rng: np.random.Generator, sampling: Sampling) -> Noise:
    genes, no_coins = len(model.genes), np.empty((n, 0))
    times = sampling.draw(rng, n)
    if isinstance(model.clock, Untimed):
        noise = Noise(rng.random((n, genes)), times, no_coins)
    elif isinstance(model.clock, Stepped):
        steps = _steps(sampling)
        races = rng.standard_exponential((n, steps, genes + 1))
        noise = Noise(races, times, no_coins, rng.random((n, steps)))
    else:
        fixed = not (isinstance(sampling, AtRate) and sampling.rate is None)
        noise = Noise(rng.standard_exponential((n, genes)), times, no_coins, fixed=fixed)
    return noise.extended(model, rng)


def batches(model: SCM, n: int, sampling: Sampling) -> list[int]:
    """How many tumours to simulate at a time, so that memory does not grow with `n`."""
    size = (
        min(_RATES_AT_ONCE // len(model.genes), _NOISE_AT_ONCE // noise_width(model, sampling)) + 1
    )
    return [min(size, n - first) for first in range(0, n, size)]


def _steps(sampling: Sampling) -> int:
    assert isinstance(sampling, AtTimes)
    return int(sampling.times.max())


def noise_width(model: SCM, sampling: Sampling) -> int:
    """How many numbers one tumour's noise has."""
    steps = _steps(sampling) if isinstance(model.clock, Stepped) else 1
    return (len(model.genes) + 1) * max(steps, 1)
