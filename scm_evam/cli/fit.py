"""scm-evam fit"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.inputs import InputOptions
from scm_evam.cli.output import Json, Output, Plot, output_option
from scm_evam.cli.parsing import typed
from scm_evam.cli.question import Seed
from scm_evam.cli.terminal import note, say, show_table
from scm_evam.model.errors import InputError
from scm_evam.report import words

if TYPE_CHECKING:
    from scm_evam.workflow.modelling import Fitting

WITHOUT_LOSSES = "landscape, ot, oncobn, cbn, hesbcn, mhn, omhn, hyperhmm, hypertraps"
FAMILIES = f"{WITHOUT_LOSSES} or reversible"


def _option(help: str, metavar: str, panel: str = "Fitting a cohort") -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=panel)


Family = Annotated[
    str | None,
    typer.Option(
        "--method",
        "-m",
        help=f"What to fit: auto (the default, an ensemble of families), {FAMILIES}.",
        metavar="NAME",
    ),
]


@dataclass(frozen=True)
class Workers:
    workers: Annotated[
        int | None, _option("Processes; by default one for each core.", "N", "Workers")
    ] = None
    scheduler: Annotated[
        str | None, _option("Use this Dask cluster instead.", "ADDRESS", "Workers")
    ] = None


@dataclass(frozen=True)
class FitOptions(Workers):
    penalty: Annotated[
        float | None, _option("Fit an MHN with this L1 penalty, not a cross-validated one.", "X")
    ] = None
    option: Annotated[
        list[str] | None,
        _option("Any other option of the method, which is mhn unless named.", "NAME=VALUE"),
    ] = None
    bootstrap: Annotated[
        int | None, _option("The number of refits of a cohort that give the intervals.", "N")
    ] = None

    def fitting(self, method: str | None, seed: int) -> "Fitting":
        from scm_evam.workflow.modelling import Fitting

        return Fitting(method, self.options(), self.bootstrap, seed, self.workers, self.scheduler)

    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {} if self.penalty is None else {"penalty": self.penalty}
        for text in self.option or ():
            name, equals, value = (part.strip() for part in text.partition("="))
            if not equals or name in ("seed", "method", "cohort"):
                raise InputError(
                    f"--option takes NAME=VALUE for an option of the method, not {text!r}"
                )
            options[name.replace("-", "_")] = typed(value)
        return options


def fit(
    source: InputOptions,
    fit_options: FitOptions,
    method: Family = None,
    seed: Seed = 0,
    json: Json = False,
    output: Annotated[Path | None, output_option("Save the model", suffixes=(".json",))] = None,
    plot: Plot = None,
) -> None:
    """Fit a model to a cohort, trees or pairs."""
    import pandas as pd

    from scm_evam.workflow.modelling import modelled

    fitting = fit_options.fitting(method, seed)
    cohort = source.read_cohort(output, plot)
    model = modelled(cohort, fitting, (), source.patients(cohort))
    record = model.fit
    assert record is not None
    if output:
        se.write(model, output)
        note(f"Wrote {output}.")

    def show() -> None:
        say("\n".join(words.facts(record)))
        if candidates := record.details.get("candidates"):
            say("\nThe candidates, with their weights and held-out log-likelihoods\n")
            show_table(pd.DataFrame(candidates).set_index("name").rename_axis("candidate"))
        if not output:
            say(f"\n{model.equations()}\n")
            for caveat in words.from_best(model, "These equations"):
                say(caveat)
            say("The model is not saved; -o model.json saves it.")

    result = Output(json=json, plot=plot)
    result.deliver(pd.DataFrame([record.as_info()]).set_index("method"), show, *words.doubts(model))
    result.draw(lambda: se.plot_graph(model))
