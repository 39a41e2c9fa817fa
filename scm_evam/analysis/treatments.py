"""One model under each of several treatments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scm_evam.engine.moves import first_genotype
from scm_evam.model.genotypes import Bools
from scm_evam.model.interventions import Inactivate, Kill
from scm_evam.model.scm import SCM


@dataclass(frozen=True, eq=False)
class Treatments:
    """The `operator` is applied at the time `at` to the genes of each row of `targets` in turn.

    The first row is empty: no intervention. Every population begins at the row `start`.
    """

    model: SCM
    targets: Bools
    start: Bools
    operator: Callable[[str], Kill | Inactivate] = Kill
    at: float = 0.0
    _treated: dict[int, SCM] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.targets)

    def genes(self, row: int) -> list[str]:
        return [self.model.genes[column] for column in np.flatnonzero(self.targets[row]).tolist()]

    def treated(self, row: int) -> SCM:
        """The model under one treatment. It is made on demand, since shortcuts need none."""
        if row and row not in self._treated:
            operators = [self.operator(gene) for gene in self.genes(row)]
            self._treated[row] = self.model.intervene(*operators, at=self.at)
        return self._treated.get(row, self.model)

    @property
    def models(self) -> Sequence[SCM]:
        return [self.treated(row) for row in range(len(self))]

    @cached_property
    def origin(self) -> Bools | None:
        """The start after the model's own moves of time 0, or None if it does not survive them."""
        return first_genotype(self.model, self.model.arms[0].phases[0], self.start)

    @cached_property
    def only_block(self) -> bool:
        """Whether each treatment does nothing but set the rates of its genes to 0 throughout.

        That is so when it comes before any tumour has the target, in a model with no schedule. The
        untreated rates then serve for all the treatments.
        """
        branch, *others = self.model.arms
        if self.at or others or branch.is_scheduled or not self.model.clock.accumulates:
            return False
        return self.origin is not None and not (self.targets & (self.origin | self.start)).any()

    @property
    def only_fail_attempts(self) -> bool:
        """Whether the treatments only block, in a stepped model that has no other treatment."""
        return self.model.clock.counts_steps and not self.model.interventions and self.only_block
