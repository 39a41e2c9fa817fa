"""Reading and writing models."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scm_evam.files.formats import MODEL, load
from scm_evam.files.options import Options
from scm_evam.files.tables.atomic import write_atomically
from scm_evam.files.tables.source import FilePath, at
from scm_evam.model.errors import InputError
from scm_evam.model.scm import SCM

if TYPE_CHECKING:
    import pandas as pd


def read(
    path: FilePath,
    *,
    format: str | None = None,
    cohort: "pd.DataFrame | FilePath | None" = None,
    genes: str | Iterable[str] | None = None,
    step_weights: Iterable[float] | None = None,
    family: str | None = None,
    order: int | None = None,
    wild_type: str | None = None,
    log_base: float | str | None = None,
    scale: float | None = None,
    sheet: str | None = None,
) -> SCM:
    """The model in a file of ours or of another tool. `info["source"]` says what was read.

    format: the file's format, where that cannot be told from the file.
    cohort: the cohort that the model was fitted to, for names and step weights that the file lacks.
    genes, step_weights: those names, in the file's order, and P(V=0), ..., P(V=L).
    family: which model to take from an evam() result that holds several.
    order: HyperTraPS's model type (1 or 2), where the files beside this one do not say.
    wild_type: the wild type of a landscape whose genotypes are strings of letters.
    log_base: a landscape's values are logarithms of fitness to this base, a number or "e".
    scale: the factor on a landscape's rates.
    sheet: which sheet to take from a workbook that has several.
    """
    options = Options(
        format=format,
        cohort=cohort,
        genes=genes,
        step_weights=step_weights,
        family=family,
        order=order,
        wild_type=wild_type,
        log_base=log_base,
        scale=scale,
        sheet=sheet,
    )
    return load(path, options, MODEL)


def read_model_or_cohort(path: FilePath, **options: Any) -> "SCM | pd.DataFrame":
    """Whichever the file holds. Takes the options of `read` and `read_cohort`."""
    return load(path, Options(**options), None)


def write(model: SCM, path: FilePath) -> None:
    """Save a model, with its interventions and its `info`, as JSON that `read` gives back.

    Raises InputError, and writes nothing, if the model has a mechanism of the user's own.
    """
    if not isinstance(model, SCM):
        raise InputError(f"write takes a model and then a path, not {type(model).__name__} first")
    with at(f"{path} was not written"):
        if Path(path).suffix.lower() != ".json":
            raise InputError("a model is saved as JSON, so end the name with .json")
        text = as_json(model)
    write_atomically(path, text)


def as_json(model: SCM) -> str:
    """The text that `write` saves."""
    from scm_evam.files.stored.document import as_document
    from scm_evam.files.stored.layout import laid_out

    return laid_out(as_document(model)) + "\n"
