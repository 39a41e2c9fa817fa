"""How a population of cells grows, mutates and is sampled."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from scm_evam.model.errors import (
    InputError,
    Message,
    Parameter,
    checked_choice,
    checked_count,
    checked_number,
)

GROWTHS, BIOPSIES = ("mcfarland", "exponential"), ("whole", "cell")
# About a kilogram of tumour.
MOST_CELLS = 10**12
_MOST_AT_FIRST = MOST_CELLS // 10
_HIGHEST_MUTATION_RATE, _SHORTEST_STEP = 0.1, 0.001


@dataclass(frozen=True)
class Population:
    """A tumour as a population of cells, in which clones compete.

    A cell divides at the rate of its fitness, relative to the untreated wild type's. Time is
    therefore counted in generations of a wild-type cell, for sampling and for treatments alike.

    Parameters
    ----------
    growth : {"mcfarland", "exponential"}, default "mcfarland"
        Under "mcfarland", crowding raises the rate of death, so that the wild type stays near
        `size` cells and a fitter clone settles at a larger size. Under "exponential", cells die at
        the rate 1, so that a fitter clone grows without limit and the wild type can die out.
    size : int, default 2000
        The number of cells at time 0, up to 10¹¹.
    mutation_rate : float or mapping of str to float, default 1e-5
        The chance that a division gives a mutant of one gene. Where a model's genes have rates of
        their own, as in a fitted landscape, this is their mean. A mapping sets each gene's rate.
    detection_size : int, optional
        A tumour is sampled as soon as it has so many cells, even if its time has not come. No
        tumour grows past 10¹² cells, so that is the default.
    biopsy : {"whole", "cell"}, default "whole"
        A sample has the genes that half of the cells or more carry, or those of one random cell.
    step : float, default 0.5
        About the most by which the logarithm of a growing clone's size changes in one step
        of the simulation. A smaller step is slower and more accurate.

    Raises
    ------
    InputError
        If a name is unknown, or a number is out of range.

    Examples
    --------
    >>> print(Population("mcfarland", size=2000, mutation_rate=1e-5))
    McFarland growth from 2,000 cells, with the mutation rate 1e-05
    """

    growth: str = GROWTHS[0]
    size: int = 2000
    mutation_rate: float | Mapping[str, float] = 1e-5
    _: KW_ONLY
    detection_size: int | None = None
    biopsy: str = BIOPSIES[0]
    step: float = 0.5

    def __post_init__(self) -> None:
        rate = self.mutation_rate
        vars(self).update(
            growth=checked_choice(self.growth, "the growth of a population", GROWTHS),
            size=_checked_cells(self.size, "the size of a population", 1, _MOST_AT_FIRST),
            mutation_rate=(
                {gene: _checked_rate(own) for gene, own in rate.items()}
                if hasattr(rate, "items")
                else _checked_rate(rate)
            ),
            biopsy=checked_choice(self.biopsy, Message(Parameter("biopsy")), BIOPSIES),
            step=checked_number(self.step, "the step of a population", 1),
        )
        if self.step < _SHORTEST_STEP:
            raise InputError(f"the step of a population must be {_SHORTEST_STEP:g} or more")
        if self.detection_size is not None:
            what = Message(Parameter("detection_size"))
            vars(self)["detection_size"] = _checked_cells(
                self.detection_size, what, self.size + 1, MOST_CELLS
            )

    @property
    def capacity(self) -> float:
        """K in McFarland's rate of death, log(1 + cells / K). Exponential growth has no limit."""
        return self.size / (math.e - 1) if self.growth == "mcfarland" else math.inf

    def __hash__(self) -> int:
        return hash((self.growth, self.size, self.detection_size))

    def __str__(self) -> str:
        growth = "McFarland" if self.growth == "mcfarland" else self.growth
        rate = self.mutation_rate
        rates = (
            "a mutation rate for each gene"
            if isinstance(rate, Mapping)
            else f"the mutation rate {rate:g}"
        )
        detected = f", detected at {self.detection_size:,} cells" if self.detection_size else ""
        cell = ", sampling one cell" if self.biopsy == "cell" else ""
        return f"{growth} growth from {self.size:,} cells, with {rates}{detected}{cell}"


def _checked_cells(value: object, what: str, least: int, most: int) -> int:
    return checked_count(checked_number(value, what, most), what, least)


def _checked_rate(value: object) -> float:
    return checked_number(value, Message(Parameter("mutation_rate")), _HIGHEST_MUTATION_RATE)
