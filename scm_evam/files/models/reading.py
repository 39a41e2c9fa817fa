"""Reading and writing models."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scm_evam.files.formats import MODEL, load
from scm_evam.files.options import Options
from scm_evam.files.tables.atomic import write_atomically
from scm_evam.files.tables.input_file import FilePath, at
from scm_evam.model.errors import InputError
from scm_evam.model.scm import SCM

if TYPE_CHECKING:
    import pandas as pd

    from scm_evam.data.pairs import Pairs
    from scm_evam.data.trees import Trees


def read(
    path: FilePath,
    *,
    format: str | None = None,
    cohort: "pd.DataFrame | Trees | Pairs | FilePath | None" = None,
    genes: str | Iterable[str] | None = None,
    step_weights: Iterable[float] | None = None,
    family: str | None = None,
    order: int | None = None,
    timed: bool | None = None,
    wild_type: str | None = None,
    log_base: float | str | None = None,
    scale: float | None = None,
    sheet: str | None = None,
) -> SCM:
    """Read a model from our JSON, from another tool's output, or from a table of fitness.

    Parameters
    ----------
    path : str or path
        The file. It may be gzipped.
    format : str, optional
        The file's format, where that cannot be told from the file.
    cohort : DataFrame, Trees, Pairs, str or path, optional
        The cohort that the model was fitted to. It gives the gene names and the step weights that
        the file lacks.
    genes : str or iterable of str, optional
        The names of the genes, in the file's order.
    step_weights : iterable of float, optional
        For HyperHMM and HyperTraPS, the chance that a tumour is sampled after 0, 1, ... steps.
    family : str, optional
        Which model to take from an evam() result that holds several.
    order : int, optional
        HyperTraPS's model type (1 to 4, or -1), where the files beside this one do not say.
    timed : bool, optional
        Whether HyperTraPS-CT was given times, which its files do not say. If so, the parameters are
        rates, and the model is timed. By default it is stepped.
    wild_type : str, optional
        The wild type of a landscape whose genotypes are strings of letters.
    log_base : float or "e", optional
        Says that a landscape's values are logarithms of fitness, to this base.
    scale : float, optional
        A factor on all the rates of a landscape.
    sheet : str, optional
        Which sheet to take from a workbook that has several.

    Returns
    -------
    SCM
        The model, whose `info["source"]` says what was read. It is an `Ensemble` if the file holds
        one, or holds posterior draws or fits to resamples.

    Raises
    ------
    InputError
        If the file is damaged or ambiguous, or an option does not apply to it.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "edges.csv")
    ...     _ = path.write_text("From,To,lambda\\nRoot,A,2\\nA,B,0.5\\n")
    ...     read(path)
    <CBN of 2 genes: A, B>
    """
    return load(path, Options.among(locals()), MODEL)


def read_model_or_cohort(path: FilePath, **options: Any) -> "SCM | pd.DataFrame | Trees | Pairs":
    """Whichever the file holds. Takes the options of all the public readers."""
    return load(path, Options(**options), None)


def write(model: SCM, path: FilePath) -> None:
    """Save a model or an ensemble, with its interventions and its `info`, as JSON.

    Parameters
    ----------
    model : SCM
        What to save. `read` gives an equal model back.
    path : str or path
        A name that ends with ".json". The file is written whole or not at all.

    Raises
    ------
    InputError
        If the model has a mechanism of your own, since code cannot be saved, or if the file cannot
        be written.

    Examples
    --------
    >>> import scm_evam as se
    >>> from tempfile import TemporaryDirectory
    >>> model = se.example("figure1")
    >>> with TemporaryDirectory() as folder:
    ...     write(model, f"{folder}/model.json")
    ...     read(f"{folder}/model.json") == model
    True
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

    return laid_out(as_document(model))
