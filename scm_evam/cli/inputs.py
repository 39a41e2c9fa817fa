"""The file that a command works on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.output import require_inputs_kept
from scm_evam.cli.parsing import numbers
from scm_evam.cli.terminal import note
from scm_evam.model.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from scm_evam.workflow.modelling import Fitting


def _option(help: str, metavar: str, **more: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Reading the file", **more)


@dataclass(frozen=True)
class InputOptions:
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A model or a cohort. Without one, the built-in example.", show_default=False
        ),
    ] = None
    example: Annotated[
        str | None, _option("With no file: glioblastoma (the default) or figure1.", "NAME")
    ] = None
    format: Annotated[str | None, _option("Its format, where the file does not tell.", "NAME")] = (
        None
    )
    genes: Annotated[
        str | None,
        _option("The genes to keep of a cohort, or the names that a model lacks.", "A,B,..."),
    ] = None
    top: Annotated[int | None, _option("Keep a cohort's N most frequent genes.", "N", min=1)] = None
    missing: Annotated[
        str | None, _option("For cells not profiled: drop_samples, drop_genes or zero.", "HOW")
    ] = None
    samples: Annotated[Path | None, _option("A MAF's full list of samples.", "FILE")] = None
    classes: Annotated[str | None, _option("A MAF's variant classes that count.", "A,B,...")] = None
    sheet: Annotated[str | None, _option("The sheet of a workbook.", "NAME")] = None
    cohort: Annotated[
        Path | None,
        _option("A model's cohort: checks it, and gives names or step weights.", "FILE"),
    ] = None
    step_weights: Annotated[
        str | None, _option("P(V=0), P(V=1), ... of a stepped model.", "P,P,...")
    ] = None
    family: Annotated[str | None, _option("The model to take from an evam() result.", "NAME")] = (
        None
    )
    order: Annotated[int | None, _option("HyperTraPS's model type: 1 to 4, or -1.", "N")] = None
    wild_type: Annotated[
        str | None, _option("The wild type of a landscape in letters.", "TEXT")
    ] = None
    log_base: Annotated[
        str | None, _option("A landscape holds logarithms to this base.", "BASE")
    ] = None
    rate_scale: Annotated[float | None, _option("The factor on a landscape's rates.", "X")] = None

    @cached_property
    def given_cohort(self) -> "pd.DataFrame | None":
        """The cohort that comes with a model."""
        from scm_evam.workflow.loading import cohort_in

        return cohort_in(vars(self))

    def read(self, *outputs: Path | None) -> "se.SCM | pd.DataFrame":
        """The model or the cohort, after a line on what was read. No output may be among that."""
        from scm_evam.workflow.loading import Provenance, loaded

        require_inputs_kept(*outputs)
        cohort = self.given_cohort
        if self.file is None:
            content = se.example(self.example) if self.example else se.example()
            note(f"No file given: this is {Provenance.of(content).source}.")
        elif self.example:
            raise InputError("give a file or --example, not both")
        else:
            options: dict[str, Any] = vars(self) | {
                "cohort": cohort,
                "scale": self.rate_scale,
                "step_weights": self.step_weights and numbers(self.step_weights, "--step-weights"),
            }
            del options["file"], options["example"], options["rate_scale"], options["given_cohort"]
            content = loaded(self.file, options)
        require_inputs_kept(*outputs)
        return content

    def read_cohort(self, *outputs: Path | None) -> "pd.DataFrame":
        content = self.read(*outputs)
        if not isinstance(content, se.SCM):
            return content
        if self.file is not None:
            raise InputError(f"{self.file}: this is a model, and a fit needs a cohort")
        note("The cohort is 1,000 tumours simulated from it.")
        return se.sample(content, 1000)

    def read_for(self, fitting: "Fitting", *outputs: Path | None) -> "se.SCM | pd.DataFrame":
        return self.read_cohort(*outputs) if fitting.needs_cohort else self.read(*outputs)
