"""The noise that each simulated member of an ensemble meets, whatever the order of its genes."""

from dataclasses import dataclass

import numpy as np

from scm_evam.model.genotypes import Ints
from scm_evam.model.scm import SCM


@dataclass(frozen=True, eq=False)
class Stream:
    """A source of noise, and the column of it that each gene takes."""

    rng: np.random.Generator
    places: Ints | None = None


class MemberNoise:
    """Genes take the columns in order of their rates, and then of their names.

    A member that only renames the genes of the one before it gets the same numbers again, so genes
    that the cohort cannot tell apart get the same effect. `seed` changes with the numbers.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self.seed = rng, 0
        self._rates: tuple[tuple[float, ...], ...] = ()
        self._namings: list[tuple[str, ...]] = []

    def of(self, member: SCM) -> Stream:
        pairs = sorted((_end_rates(member, gene), gene) for gene in member.genes)
        rates, naming = zip(*pairs, strict=True)
        if rates != self._rates or naming in self._namings:
            self.seed, self._rates, self._namings = int(self._rng.integers(2**63)), rates, []
        self._namings.append(naming)
        places = np.array([naming.index(gene) for gene in member.genes])
        return Stream(np.random.default_rng(self.seed), places)


def _end_rates(member: SCM, gene: str) -> tuple[float, ...]:
    """With none and with all of the other genes, in fewer digits than rounding can reach."""
    mechanism = member.natural[gene]
    others = np.array([parent != gene for parent in mechanism.parents], dtype=bool)
    rates = mechanism.propensity(np.outer([False, True], others))
    return tuple(float(f"{rate:.6g}") for rate in rates)
