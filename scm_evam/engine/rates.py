"""The propensities of many variables at once, with their product form laid bare."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from scm_evam.engine.fixations import Fixations
from scm_evam.engine.lookups import Lookups, look_up
from scm_evam.engine.scope import Scope
from scm_evam.engine.shared_work import SharedWork
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, Ints, all_genotypes, as_numbers
from scm_evam.model.interventions import OBSERVATION
from scm_evam.model.mechanisms import (
    LOG_ZERO,
    Constant,
    Fixation,
    Formula,
    Hazards,
    Mechanism,
    propensities,
    terms_of,
)
from scm_evam.model.schedule import Phase

_MOST_TABULATED_PARENTS = 12
_MOST_KEPT_PARENTS = 20
_REFRESHED_WITHOUT_NUMBA = 5000
_NO_GENOTYPE = np.zeros((1, 0), dtype=bool)


class Rates:
    """q_k(x) = base[k] · Π_g effects[g, k]^x_g · Π opaque[k](x) · φ_k(x), over the free genes.

    The engine sees into hazards, constant factors, and the `fixations` that give φ. Any other term
    is opaque, and is called.
    """

    def __init__(
        self, scope: Scope, mechanisms: Sequence[tuple[str, Mechanism]], of_genes: bool = True
    ) -> None:
        """With `of_genes`, the first mechanisms are those of the free genes, in their order."""
        self.scope, self.names = scope, [name for name, _ in mechanisms]
        self.genes = len(scope.free) * of_genes
        self.opaque: dict[int, list[Mechanism]] = {}
        self.base = np.ones(len(mechanisms))
        spread = np.zeros((len(mechanisms), len(scope.genes)))
        fixations: dict[int, Fixation] = {}
        for k, (name, mechanism) in enumerate(mechanisms):
            terms = terms_of(mechanism)
            if type(own := terms[0]) is Fixation and own.gene == name and own.epistasis:
                first = next(iter(fixations.values()), own)
                if (own.epistasis, own.drift) == (first.epistasis, first.drift):
                    self.base[k], fixations[k] = own.scale * own.drift, own
                    terms = (*own.barriers, *terms[1:])
            for term in terms:
                if type(term) is Hazards:
                    self.base[k] *= math.exp(term.log_rate)
                    spread[k] = term.spread(scope.genes)
                elif type(term) is Constant:
                    self.base[k] *= term.state
                elif term.parents:
                    self.opaque.setdefault(k, []).append(term)
                else:
                    self.base[k] *= propensities(term, _NO_GENOTYPE, name)[0]
        if scope.held.any():
            self.base *= np.exp(spread @ scope.held)
        self.log_effects = np.ascontiguousarray(spread[:, scope.is_free].T)
        self.interacting = np.count_nonzero(self.log_effects, axis=0) > 0
        self.fixations = Fixations(scope, fixations, len(mechanisms)) if fixations else None
        self._tables: dict[int, Floats] = {}
        self._refreshed = 0

    @classmethod
    def of(cls, scope: Scope, phase: Phase, observation: Mechanism | None = None) -> "Rates":
        """The free genes, then the exits, then the observation if there is one."""
        if phase.losses:
            raise InputError(
                "this is not offered for a reversible model, since it assumes that a gene once "
                "gained is never lost"
            )
        mechanisms = [(gene, phase.mechanisms[gene]) for gene in (*scope.free, *scope.exits)]
        if observation is not None:
            mechanisms.append((OBSERVATION, observation))
        return cls(scope, mechanisms)

    @cached_property
    def effects(self) -> Floats:
        """What gaining each gene multiplies each rate by. Its own rate falls to 0."""
        effects = np.exp(self.log_effects)
        np.fill_diagonal(effects[:, : self.genes], 0)
        return effects

    @cached_property
    def opaque_parents(self) -> dict[int, list[int]]:
        """For each variable with opaque terms, the columns of the free genes that those read."""
        column = self.scope.column
        return {
            k: sorted({column[g] for term in terms for g in term.parents if g in column})
            for k, terms in self.opaque.items()
        }

    @cached_property
    def watches(self) -> Bools:
        """Whether gaining a gene (row) calls for a variable's opaque terms (column) again."""
        watches = np.zeros(self.log_effects.shape, dtype=bool)
        for k, columns in self.opaque_parents.items():
            watches[columns, k] = True
        return watches

    @cached_property
    def _is_entangled(self) -> bool:
        """Whether any gain changes nearly every rate, so that all may as well be made anew."""
        return bool(self.watches.sum() > 0.75 * self.watches.size)

    def never_closes(self, k: int) -> bool:
        """Whether a rate that is above 0 is known to stay so as other genes are gained."""
        return self.log_effects[:, k].min(initial=0) > LOG_ZERO and all(
            getattr(term, "is_monotone", False) for term in self.opaque.get(k, ())
        )

    def at(self, present: Bools, complete: bool = False) -> Floats:
        """A row for each genotype and a column for each variable; 0 for a gene that is present.

        `complete` says that the rows are all the genotypes of the free genes, in order of key.
        """
        values = self.products(present, complete)
        if self.fixations:
            values *= self.fixations.chances(present, complete)
        return values

    def products(self, present: Bools, complete: bool = False) -> Floats:
        """As `at`, but without φ, so that a gain only multiplies them by its `effects`."""
        if self.interacting.any():
            values = self.log_effects.T @ present.T.astype(float)
            np.exp(values, out=values)
            values *= self.base[:, None]
        else:
            values = np.repeat(self.base[:, None], len(present), axis=1)
        work = SharedWork(self.scope, present)
        for k, parents in self.opaque_parents.items():
            term, *others = self.opaque[k]
            alone = not (complete or others) and self.genes
            if alone and (shared := work.propensities(self.names[k], term)) is not None:
                values[k] *= shared
            elif complete:
                values[k].reshape((2,) * present.shape[1])[...] *= self._everywhere(k)
            else:
                values[k] *= self._opaque_at(k, present[:, parents])
        values[: self.genes] *= ~present.T[: self.genes]
        return values.T

    def refresh(self, values: Floats, present: Bools, rows: Ints, gained: Ints) -> None:
        """Bring `products` up to date where a gene that opaque terms read has just been gained."""
        if self._is_entangled:
            values[rows] = self.products(present[rows])
            return
        is_due = self.watches[np.flatnonzero(np.bincount(gained, minlength=1))].any(axis=0)
        self._refreshed += len(rows)
        if self._refreshed > _REFRESHED_WITHOUT_NUMBA and is_due.any():
            look_up(tuple(self._lookups), values, present, rows, gained)
            is_due &= ~self._lookups.covers
        for k in np.flatnonzero(is_due).tolist():
            stale = rows[self.watches[:, k][gained]]
            if k < self.genes:
                stale = stale[~present[stale, k]]
            parents = present[stale[:, None], self.opaque_parents[k]]
            fresh = self.base[k] * self._opaque_at(k, parents)
            if self.interacting[k]:
                fresh *= np.exp(present[stale] @ self.log_effects[:, k])
            values[stale, k] = fresh

    @cached_property
    def _lookups(self) -> Lookups:
        few = {
            k: self.base[k] * self.table(k)
            for k, parents in self.opaque_parents.items()
            if len(parents) <= _MOST_TABULATED_PARENTS and not self.interacting[k]
        }
        return Lookups.of(few, self.watches, self.genes)

    def table(self, k: int) -> Floats:
        """The opaque terms for every state of their parents, the first parent the highest bit."""
        if k not in self._tables:
            columns = self.opaque_parents[k]
            first, *others = self.opaque[k]
            if others or not isinstance(first, Formula) or not _is_worth_keeping(first, columns):
                self._tables[k] = self._called(k, all_genotypes(len(columns)))
            else:
                column, held = self.scope.column, self.scope.held_genes
                states = tuple(
                    slice(None) if g in column else int(g in held) for g in first.parents
                )
                axes = np.argsort([column[gene] for gene in first.parents if gene in column])
                self._tables[k] = first.tabulated[states].transpose(axes).ravel()
        return self._tables[k]

    def _everywhere(self, k: int) -> Floats:
        """The opaque terms, to be broadcast over an axis for each free gene."""
        parents = set(self.opaque_parents[k])
        return self.table(k).reshape([1 + (g in parents) for g in range(len(self.scope.free))])

    def _opaque_at(self, k: int, parents: Bools) -> Floats:
        count = parents.shape[1]
        if count > _MOST_TABULATED_PARENTS or (len(parents) < 1 << count and k not in self._tables):
            return self._called(k, parents)
        return self.table(k)[as_numbers(parents)]

    def _called(self, k: int, parents: Bools) -> Floats:
        scope, columns = self.scope, self.opaque_parents[k]
        present = np.zeros((len(parents), len(scope.free)), dtype=bool)
        present[:, columns] = parents
        product = np.ones(len(parents))
        for term in self.opaque[k]:
            product *= propensities(term, scope.columns(present, term.parents), self.names[k])
        return product


def _is_worth_keeping(mechanism: Mechanism, free_parents: Sequence[int]) -> bool:
    """Whether the table over all of a mechanism's parents is little more than what is asked for."""
    return len(mechanism.parents) <= min(len(free_parents) + 2, _MOST_KEPT_PARENTS)
