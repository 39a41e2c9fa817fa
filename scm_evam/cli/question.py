"""Options that say which tumours a question is about, and how it is computed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.parsing import sampling_time
from scm_evam.model.errors import InputError, counted
from scm_evam.model.modularity import TITLES
from scm_evam.report import words

if TYPE_CHECKING:
    from scm_evam.analysis.computation import Computation

PANEL = "Sampling and simulation"


def _option(help: str, metavar: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel=PANEL, **more)


def _of_cells(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Competing clones")


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _no_family(method: str) -> str:
    if method.replace("-", "").lower() in TITLES.keys() - {"auto"}:
        raise InputError(f"fit it first, and give this the model: fit -m {method} -o model.json")
    return method


Seed = Annotated[int, _option("For whatever is random.", "N")]
Start = Annotated[str | None, _option("One patient's tumour, such as 'TP53, KRAS'.", "GENOTYPE")]
Method = Annotated[
    str, _option("exact, simulate, or auto: exact where affordable.", "HOW", callback=_no_family)
]
Time = Annotated[
    str | None,
    _option(
        "When tumours are sampled: '2', '1, 2, 3', 'stationary' for the long run, or as in "
        "scipy.stats, 'uniform(0, 5)'.",
        "TIME",
        "--time",
    ),
]


@dataclass(frozen=True)
class TumourOptions:
    start: Start = None
    time: Time = None
    n: Annotated[int | None, _option("How many tumours to simulate, if any.", "N", "--n", "-n")] = (
        None
    )
    seed: Seed = 0
    population: Annotated[
        str | None,
        _of_cells("Let clones compete, by mcfarland or exponential growth.", "GROWTH"),
    ] = None
    cells: Annotated[int | None, _of_cells("Cells at time 0. By default 2,000.", "N")] = None
    mutation_rate: Annotated[
        float | None, _of_cells("For each gene and division. By default 1e-5.", "RATE")
    ] = None
    detection_size: Annotated[int | None, _of_cells("Sample at so many cells.", "N")] = None
    biopsy: Annotated[
        str | None, _of_cells("Sample the whole tumour, or one cell.", "whole|cell")
    ] = None

    def options(self) -> dict[str, Any]:
        """As the library's keywords."""
        given = {"start": self.start, "time": sampling_time(self.time), "n": self.n}
        return _given(given | {"seed": self.seed, "population": self.growth()})

    def growth(self) -> "se.Population | None":
        settings = {"size": self.cells, "mutation_rate": self.mutation_rate}
        given = _given(settings | {"detection_size": self.detection_size, "biopsy": self.biopsy})
        if self.population is None and given:
            raise InputError(
                "--cells, --mutation-rate, --detection-size and --biopsy need --population"
            )
        return None if self.population is None else se.Population(self.population, **given)

    def computation(self, mode: str = "auto") -> "Computation":
        from scm_evam.analysis.computation import Computation

        return Computation(mode, self.n, self.seed)

    def heading(self, model: "se.SCM") -> str:
        """A line on what a result is about."""
        start, population = self.start and f"from {self.start}", self.growth()
        when = words.when_sampled(model, sampling_time(self.time))
        time = when and (self.time or not population) and f"sampled {when}"
        title = f"{model.title}, {counted(len(model.genes), 'gene')}"
        return "; ".join(
            str(part)
            for part in (title, model.covariates, *model.interventions, start, population, time)
            if part
        )
