"""What goes into the structural equations, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.mechanisms import Constant
from scm_evam.model.scm import SCM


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


@dataclass(frozen=True, eq=False)
class Tumours:
    """Genotypes at sampling, with no gene where extinct.

    `time` is that of sampling or of extinction, under a timed clock. `ever` marks the genes that a
    tumour had at any time, and `hit` the tumours that met the watch.
    """

    present: Bools
    extinct: Bools
    time: Floats
    ever: Bools
    hit: Bools

    @classmethod
    def joined(cls, parts: Sequence["Tumours"]) -> "Tumours":
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, fields))


@dataclass(frozen=True, eq=False)
class Watch:
    """Run with no sampling, and note who is in the genotype `focal` at some time from `since`."""

    focal: Bools
    since: float
