"""Options that say which tumours a question is about, and how it is computed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.parsing import sampling_time
from scm_evam.model.errors import InputError, counted
from scm_evam.model.modularity import TITLES

if TYPE_CHECKING:
    from scm_evam.analysis.computation import Computation

PANEL = "Sampling and simulation"


def _option(help: str, metavar: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel=PANEL, **more)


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
        "When tumours are sampled: '2', '1, 2, 3', or as in scipy.stats, 'uniform(0, 5)'.",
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

    def options(self) -> dict[str, Any]:
        """As the library's keywords."""
        given = vars(self) | {"time": sampling_time(self.time)}
        return {name: value for name, value in given.items() if value is not None}

    def computation(self, mode: str = "auto") -> "Computation":
        from scm_evam.analysis.computation import Computation

        return Computation(mode, self.n, self.seed)

    def heading(self, model: "se.SCM") -> str:
        """A line on what a result is about."""
        start, time = self.start and f"from {self.start}", self.time and f"sampled at {self.time}"
        title = f"{model.title}, {counted(len(model.genes), 'gene')}"
        return "; ".join(
            str(part)
            for part in (title, model.covariates, *model.interventions, start, time)
            if part
        )
