"""The file that a command works on."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.parsing import numbers
from scm_evam.cli.terminal import note
from scm_evam.model.errors import InputError
from scm_evam.model.modularity import TITLES

if TYPE_CHECKING:
    import pandas as pd


def _option(help: str, metavar: str, **more: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Reading the file", **more)


@dataclass(frozen=True)
class Source:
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
        Path | None, _option("The cohort of a model that lacks names or step weights.", "FILE")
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

    def read(self) -> "se.SCM | pd.DataFrame":
        """The model or the cohort, after a line that says what was read."""
        from scm_evam.files.models.reading import read_model_or_cohort

        if self.file is None:
            model = se.example(self.example) if self.example else se.example()
            note(f"No file given: this is {model.info['source']}.")
            return model
        if self.example:
            raise InputError("give a file or --example, not both")
        options: dict[str, Any] = vars(self) | {
            "scale": self.rate_scale,
            "step_weights": self.step_weights and numbers(self.step_weights, "--step-weights"),
        }
        del options["file"], options["example"], options["rate_scale"]
        found = read_model_or_cohort(self.file, **options)
        about = found.info if isinstance(found, se.SCM) else found.attrs
        logging.getLogger(__name__).info("Read %s", about["source"])
        return found

    def model(self, seed: int = 0) -> "se.SCM":
        """A cohort is fitted by the default method."""
        found = self.read()
        return found if isinstance(found, se.SCM) else fitted(found, None, seed)

    def table(self, purpose: str) -> "pd.DataFrame":
        found = self.read()
        if not isinstance(found, se.SCM):
            return found
        if self.file is not None:
            raise InputError(f"{self.file}: this is a model, and {purpose} needs a cohort")
        note("The cohort is 1,000 tumours simulated from it.")
        return se.sample(found, 1000)


def fitted(cohort: "pd.DataFrame", method: str | None, seed: int, **options: Any) -> "se.SCM":
    from scm_evam.fitting.methods import DEFAULT_METHOD

    model = se.fit(cohort, method or DEFAULT_METHOD, seed=seed, **options)
    note_fit(model.info["fit"])
    return model.with_info(source=cohort.attrs["source"]) if "source" in cohort.attrs else model


def note_fit(record: dict[str, Any]) -> None:
    unfinished = "" if record["converged"] else "; it did NOT converge"
    title = TITLES[record["method"]]
    note(f"Fitted {title}: log-likelihood {record['log_likelihood']:,.1f}{unfinished}.")
