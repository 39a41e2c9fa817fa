"""The mechanisms of a fitted landscape: fitness with epistasis, and Kimura's rate of fixation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.mechanisms.base import Formula, Mechanism, columns_of
from scm_evam.model.mechanisms.factors import Factor, terms_of
from scm_evam.model.mechanisms.fitness import Selection
from scm_evam.model.mechanisms.tables import Table
from scm_evam.model.notation import Notation

# A step that loses this many times the drift has the rate 0, since exp leaves no room below that.
STEEPEST_FALL = 600.0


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
        values = () if residual is None else residual.values
        if not all(np.isfinite(part).all() for part in (self.additive, self.pairwise, values)):
            raise InputError("the effects on a fitness must be finite numbers")

    @cached_property
    def positions(self) -> dict[str, int]:
        return {gene: position for position, gene in enumerate(self.parents)}

    @cached_property
    def partners(self) -> dict[str, tuple[str, ...]]:
        """For each gene, those on which its gain depends. A residual involves them all."""
        acts = ~np.eye(len(self.parents), dtype=bool) if self.residual else self.pairwise != 0
        return {
            gene: tuple(compress(self.parents, row))
            for gene, row in zip(self.parents, acts.tolist(), strict=True)
        }

    def gain(self, gene: str, present: Bools) -> Floats:
        """log(W(x + gene) / W(x)), from a column for each of the gene's partners."""
        own, partners = self.positions[gene], [self.positions[g] for g in self.partners[gene]]
        gain = self.additive[own] + present @ self.pairwise[own, partners]
        if self.residual:
            before, after = (np.insert(present, own, state, axis=1) for state in (False, True))
            gain += self.residual.propensity(after) - self.residual.propensity(before)
        return gain

    def propensity(self, present: Bools) -> Floats:
        states = present.astype(float)
        logs = np.einsum("xg,xg->x", states @ self.pairwise / 2 + self.additive, states)
        return np.exp(logs if self.residual is None else logs + self.residual.propensity(present))

    def formula(self, notation: Notation) -> str:
        """A line for the additive effects, and one for each gene's pairs with those before it."""

        def terms(effects: Floats) -> str:
            written = (
                f"{'-' if effect < 0 else '+'} {notation.number(abs(effect))}"
                f"{notation.times}{notation.of('x', gene)}"
                for gene, effect in zip(self.parents, effects, strict=False)
                if effect
            )
            return " ".join(written).removeprefix("+ ")

        lines = [terms(self.additive) or "0"]
        for position, gene in enumerate(self.parents):
            if pairs := terms(self.pairwise[position, :position]):
                lines.append(f"+ {notation.of('x', gene)}{notation.times}({pairs})")
        if self.residual:
            lines.append("+ r(x)")
        return notation.call("exp", ["\n".join(lines)])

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

    @cached_property
    def epistasis(self) -> Epistasis | None:
        """The fitness before interventions, if they have only killed, or scaled a gene's carriers.

        The rate is then scale · drift · φ((gain + boost) / drift), times the `barriers`.
        """
        first, *factors = terms_of(self.fitness)
        simple = all(type(f) is Factor and (len(f.when) < 2 or not f.factor) for f in factors)
        return first if simple and type(first) is Epistasis else None

    @cached_property
    def _factors(self) -> list[Factor]:
        """The factors on fitness that gaining the gene switches on or off."""
        factors = terms_of(self.fitness)[1:]
        return [term for term in factors if type(term) is Factor and self.gene in term.parents]

    @property
    def boost(self) -> float:
        """What interventions add to the gene's gain in log fitness."""
        return sum(math.log(f.factor) * (2 * f.when[0][1] - 1) for f in self._factors if f.factor)

    @cached_property
    def barriers(self) -> tuple[Factor, ...]:
        """0 where the gain would be lethal. No tumour is in a lethal genotype to step out of it."""
        return tuple(
            Factor(0.0, tuple(other for other in factor.when if other[0] != self.gene))
            for factor in self._factors
            if not factor.factor and (self.gene, 1) in factor.when
        )

    @property
    def is_closed(self) -> bool:
        """Whether the gene can never be gained."""
        return not self.scale or Factor(0.0) in self.barriers

    @cached_property
    def parents(self) -> tuple[str, ...]:
        if self.is_closed:
            return ()
        if not self.epistasis:
            return tuple(parent for parent in self.fitness.parents if parent != self.gene)
        conditions = (gene for barrier in self.barriers for gene in barrier.parents)
        return tuple(dict.fromkeys([*self.epistasis.partners.get(self.gene, ()), *conditions]))

    def propensity(self, present: Bools) -> Floats:
        if self.is_closed:
            return np.zeros(len(present))
        if not self.epistasis:
            before, after = self._fitness(present, False), self._fitness(present, True)
            viable = (before > 0) & (after > 0)
            gain = np.log(np.where(viable, after, 1)) - np.log(np.where(viable, before, 1))
            return viable * self._rate(gain)
        gain = np.full(len(present), float(self.boost))
        if (partners := self.epistasis.partners.get(self.gene)) is not None:
            gain += self.epistasis.gain(self.gene, present[:, : len(partners)])
        rate = self._rate(gain)
        for barrier in self.barriers:
            rate *= barrier.propensity(columns_of(present, self.parents, barrier.parents))
        return rate

    def _rate(self, gain: Floats) -> Floats:
        z = np.maximum(gain / self.drift, -STEEPEST_FALL)
        chance = np.divide(z, -np.expm1(-z), out=np.ones(len(z)), where=z != 0)
        return self.scale * self.drift * chance * (z > -STEEPEST_FALL)

    def pairwise_effects(self) -> dict[str, tuple[float, float]]:
        """For each gene that has one, its pairwise effect on log fitness, and the logarithm of the
        factor by which that multiplies this gene's rate in the wild type.
        """
        fitness = self.epistasis
        if not fitness or self.gene not in fitness.positions:
            return {}
        own = fitness.positions[self.gene]
        effects = fitness.pairwise[own]
        z = (fitness.additive[own] + self.boost + np.append(effects, 0)) / self.drift
        size = np.maximum(abs(z), 1e-100)
        logs = np.log(size / -np.expm1(-size)) + np.minimum(z, 0)
        return {
            fitness.parents[g]: (float(effects[g]), float(logs[g] - logs[-1]))
            for g in np.flatnonzero(effects)
        }

    def formula(self, notation: Notation) -> str:
        gain = notation.call("log", [f"W(x + {notation.words(self.gene)}) / W(x)"])
        loss = notation.call("exp", [f"-s / {notation.number(self.drift)}"])
        rate = f"{notation.number(self.scale)}{notation.times}s / (1 - {loss})"
        return f"{rate},{notation.words('  ')}s = {gain}"


def threats_of(fitness: Mechanism) -> tuple[Mechanism, ...]:
    """Mechanisms of which one is 0 where the fitness is. An Epistasis itself never is."""
    first, *factors = terms_of(fitness)
    if type(first) is not Epistasis:
        return (fitness,)
    return tuple(term for term in factors if type(term) is not Factor or not term.factor)
