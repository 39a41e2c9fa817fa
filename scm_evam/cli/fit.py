"""scm-evam fit"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.inputs import Source, fitted
from scm_evam.cli.output import Json, Output, Plot, output_option
from scm_evam.cli.question import Seed
from scm_evam.cli.terminal import note, say
from scm_evam.model.errors import InputError
from scm_evam.report.words import facts


def _option(help: str, metavar: str, panel: str = "Fitting a cohort") -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=panel)


Family = Annotated[
    str | None,
    typer.Option(
        "--method",
        "-m",
        help="What to fit: ot, oncobn, cbn, hesbcn, mhn, omhn, hyperhmm or hypertraps.",
        metavar="NAME",
    ),
]
Resamples = Annotated[int | None, _option("Refit N resamples of a cohort, for intervals.", "N")]


@dataclass(frozen=True)
class FitOptions:
    penalty: Annotated[
        float | None, _option("MHN's L1 penalty; by default cross-validated.", "X")
    ] = None
    option: Annotated[
        list[str] | None, _option("Any other option of the method.", "NAME=VALUE")
    ] = None

    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {} if self.penalty is None else {"penalty": self.penalty}
        for text in self.option or ():
            name, equals, value = (part.strip() for part in text.partition("="))
            if not equals or name in ("seed", "method", "cohort"):
                raise InputError(
                    f"--option takes NAME=VALUE for an option of the method, not {text!r}"
                )
            options[name.replace("-", "_")] = _typed(value)
        return options


def _typed(text: str) -> object:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


@dataclass(frozen=True)
class Workers:
    workers: Annotated[
        int | None, _option("Processes; by default one for each core.", "N", "Workers")
    ] = None
    scheduler: Annotated[
        str | None, _option("Use this Dask cluster instead.", "ADDRESS", "Workers")
    ] = None


def fit(
    source: Source,
    fitting: FitOptions,
    method: Family = None,
    seed: Seed = 0,
    json: Json = False,
    output: Annotated[Path | None, output_option("Save the model", suffixes=(".json",))] = None,
    plot: Plot = None,
) -> None:
    """Fit a model to a cohort."""
    import pandas as pd

    model = fitted(source.table("a fit"), method, seed, **fitting.options())
    record = model.info["fit"]
    if output:
        se.write(model, output)
        note(f"Wrote {output}.")

    def show() -> None:
        say("\n".join(facts(record["options"] | record)))
        if not output:
            say(f"\n{model.equations()}\n\nThe model is not saved; -o model.json saves it.")

    result = Output(json=json, plot=plot)
    result.deliver(pd.DataFrame([record]).set_index("method"), show)
    result.draw(lambda: se.plot_graph(model))
