"""The three objectives of §4."""

from dataclasses import dataclass

import numpy as np

from scm_evam.model.errors import InputError, checked_choice
from scm_evam.model.genotypes import Bools, Genotype, as_labels, as_rows, names_in
from scm_evam.model.scm import SCM

OBJECTIVES = ("mutations", "wild_type", "genotype")


@dataclass(frozen=True, eq=False)
class Objective:
    """`focal` is the row of the genotype to be hit, or of the wild type."""

    name: str
    direction: str
    focal: Bools
    genes: tuple[str, ...]

    @classmethod
    def of(
        cls, model: SCM, name: str, focal: Genotype | None, direction: str | None
    ) -> "Objective":
        name = checked_choice(name, "the objective", OBJECTIVES)
        if name == "genotype" and focal is None:
            raise InputError("the objective 'genotype' needs the genotype to steer by, as focal=")
        if name != "genotype" and focal is not None:
            raise InputError(f"focal= belongs to the objective 'genotype', not to {name!r}")
        usual = "max" if name == "wild_type" else "min"
        direction = checked_choice(direction or usual, "the direction", ("min", "max"))
        return cls(
            name, direction, as_rows([() if focal is None else focal], model.genes), model.genes
        )

    @property
    def sign(self) -> int:
        """Lower is better once a value is multiplied by this."""
        return 1 if self.direction == "min" else -1

    @property
    def focal_label(self) -> str | None:
        return as_labels(self.focal, self.genes)[0] if self.name == "genotype" else None

    @property
    def description(self) -> str:
        return {
            "mutations": "mean number of mutations",
            "wild_type": "frequency of the wild type",
            "genotype": f"probability of hitting {self.focal_label}",
        }[self.name]

    def targets(self, chosen: Genotype | None) -> list[str]:
        """In the model's order. Genes of the focal genotype are no targets (App. B.1)."""
        wanted = as_rows([self.genes if chosen is None else names_in(chosen)], self.genes)
        return [self.genes[column] for column in np.flatnonzero(wanted & ~self.focal).tolist()]
