"""Taking the clones of some tumours through one phase."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.moves import moved
from scm_evam.engine.population import kernels
from scm_evam.engine.population.genotypes import GENOTYPE, RECORDS, TUMOURS, NoRoom, Store, rows_of
from scm_evam.engine.population.rules import OwnFitness, rules_of
from scm_evam.engine.population.settings import MOST_CELLS, Population
from scm_evam.model.errors import InputError, Parameter, TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.schedule import Phase
from scm_evam.model.scm import SCM

_FEWEST_SLOTS, _MOST_SLOTS = 1 << 12, 1 << 22
# Python takes a hundred times as long over each genotype, so it gives up sooner.
_MOST_SLOTS_OF_OWN_FITNESS = 1 << 18


@dataclass(frozen=True, eq=False)
class Clones:
    """A row for each clone, in order of `tumour`. One with no `cells` was once the largest."""

    tumour: Ints
    present: Bools
    cells: Floats

    def __getitem__(self, rows: Bools) -> "Clones":
        return Clones(self.tumour[rows], self.present[rows], self.cells[rows])

    @classmethod
    def founders(cls, count: int, start: Bools, population: Population) -> "Clones":
        cells = np.full(count, float(population.size))
        return cls(np.arange(count), np.repeat(start, count, axis=0), cells)

    @classmethod
    def joined(cls, parts: Sequence["Clones"]) -> "Clones":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class Growth:
    """A phase, made ready for any tumours."""

    def __init__(self, model: SCM, phase: Phase, population: Population, start: Bools) -> None:
        self.genes, self.phase, self.population = model.genes, phase, population
        self.rules, self._slots = rules_of(model, phase, population, start), _FEWEST_SLOTS

    def run(
        self, clones: Clones, seeds: Array, begins: float, ends: Floats
    ) -> tuple[Clones, Floats, Bools]:
        """The clones at the end, the time at which each tumour stopped, and whether by its size.

        `seeds` and `ends` have an entry for each tumour, even for one with no clones.
        """
        genes, population = self.genes, self.population
        moves = self.phase.moves if begins == self.phase.begins else {}
        bounds = np.searchsorted(clones.tumour, np.arange(len(seeds) + 1))
        before = bounds, moved(clones.present, genes, moves), clones.cells
        times, detected = np.full(len(seeds), begins), np.zeros(len(seeds), dtype=bool)
        laws = population.capacity, float(population.detection_size or MOST_CELLS), population.step
        own, parts, done = OwnFitness(genes, self.phase), [], 0
        most = _MOST_SLOTS_OF_OWN_FITNESS if own.terms else _MOST_SLOTS
        while done < len(seeds):
            slots, counts = self._slots, np.array([0, 0, done])
            table, records = np.zeros(slots, GENOTYPE), np.empty(slots, kernels.RECORD)
            store = Store(table, self.rules, own.callback, own.present, counts)
            room = np.zeros(slots, np.intp)
            try:
                kernels.grow(*before, seeds, times, ends, detected, *laws, store, room, records)
            except NoRoom:
                # The unfinished tumour is grown again from its seed, in an empty table.
                if counts[TUMOURS] - done < 8 and slots < most:
                    self._slots = 4 * slots
                elif counts[TUMOURS] == done:
                    raise _too_large(f"meets over {3 * slots // 4:,} genotypes") from None
            except kernels.TooManySteps:
                raise _too_large(f"needs over {kernels.MOST_STEPS:,} steps") from None
            except OverflowError:
                raise own.error or InputError("a fitness is too large to work with") from None
            done, records = counts[TUMOURS], records[: counts[RECORDS]]
            records = records[records["tumour"] < done]
            present = rows_of(table, records["slot"], len(genes))
            parts.append(Clones(records["tumour"], present, records["cells"]))
        return Clones.joined(parts), times, detected


def _too_large(what: str) -> TooLargeError:
    return TooLargeError(
        f"one tumour {what}; lower ",
        Parameter("time"),
        ", ",
        Parameter("mutation_rate"),
        " or ",
        Parameter("detection_size"),
    )
