"""The mechanisms of a fitted landscape: fitness with epistasis, and Kimura's rate of fixation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.mechanisms.base import Formula
from scm_evam.model.mechanisms.fitness import Selection
from scm_evam.model.mechanisms.tables import Table
from scm_evam.model.notation import Notation


class Epistasis(Formula):
    """log W(x) = Σ additive_g x_g + Σ pairwise_gh x_g x_h + residual(x), over the pairs g < h.

    `pairwise` is symmetric with a diagonal of 0. `residual` is a table over the same parents.
    """

    def __init__(
        self,
        parents: Sequence[str],
        additive: Floats,
        pairwise: Floats,
        residual: Table | None = None,
    ) -> None:
        self.parents, self.residual = tuple(parents), residual
        self.additive, self.pairwise = np.array(additive, float), np.array(pairwise, float)
        self.additive.flags.writeable = self.pairwise.flags.writeable = False
        count = len(self.parents)
        if self.additive.shape != (count,) or self.pairwise.shape != (count, count):
            raise InputError("a fitness needs an effect for each gene and for each pair of genes")
        if (self.pairwise != self.pairwise.T).any() or self.pairwise.diagonal().any():
            raise InputError("pairwise effects on fitness must be symmetric, with a diagonal of 0")
        if residual is not None and residual.parents != self.parents:
            raise InputError("the residual of a fitness must be over the same genes")

    def propensity(self, present: Bools) -> Floats:
        states = present.astype(float)
        logs = np.einsum("xg,xg->x", states @ self.pairwise / 2 + self.additive, states)
        return np.exp(logs if self.residual is None else logs + self.residual.propensity(present))

    def formula(self, notation: Notation) -> str:
        def term(effect: float, *columns: int) -> str:
            states = (notation.of("x", self.parents[column]) for column in columns)
            product = notation.times.join([notation.number(abs(effect)), *states])
            return f"{'-' if effect < 0 else '+'} {product}"

        terms = [term(effect, g) for g, effect in enumerate(self.additive)]
        terms += [term(self.pairwise[g, h], g, h) for g, h in np.argwhere(np.triu(self.pairwise))]
        if self.residual is not None:
            terms.append(f"+ {self.residual.formula(notation)}")
        return notation.call("exp", [" ".join(terms).removeprefix("+ ")])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Epistasis)
            and (self.parents, self.residual) == (other.parents, other.residual)
            and np.array_equal(self.additive, other.additive)
            and np.array_equal(self.pairwise, other.pairwise)
        )

    def __hash__(self) -> int:
        return hash(self.parents)

    def __repr__(self) -> str:
        return f"Epistasis({len(self.parents)} genes)"


@dataclass(frozen=True)
class Fixation(Selection):
    """scale · s / (1 − exp(−s / drift)), where s = log(W(x + gene) / W(x)).

    As `drift` falls this tends to the rate of Selection. Above 0, even a step downhill can happen.
    """

    drift: float = 0.002

    def __post_init__(self) -> None:
        if not 0 < self.drift < math.inf:
            raise InputError(f"the drift of a fixation must be above 0, not {self.drift:g}")

    def propensity(self, present: Bools) -> Floats:
        before, after = self._fitness(present, False), self._fitness(present, True)
        viable = (before > 0) & (after > 0)
        z = np.log(np.divide(after, before, out=np.ones(len(after)), where=viable)) / self.drift
        with np.errstate(over="ignore"):
            chance = np.divide(z, -np.expm1(-z), out=np.ones(len(z)), where=z != 0)
        return viable * self.scale * self.drift * chance

    def formula(self, notation: Notation) -> str:
        gain = notation.call("log", [f"W(x + {notation.words(self.gene)}) / W(x)"])
        loss = notation.call("exp", [f"-s / {notation.number(self.drift)}"])
        rate = f"{notation.number(self.scale)}{notation.times}s / (1 - {loss})"
        return f"{rate},{notation.words('  ')}s = {gain}"
