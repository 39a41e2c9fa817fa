"""The model or the cohort that a piece of work begins with."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from scm_evam.files.cohorts.reading import read_cohort
from scm_evam.files.models.reading import read_model_or_cohort
from scm_evam.files.tables.input_file import FilePath, at
from scm_evam.model.errors import InputError, Message, Parameter
from scm_evam.model.scm import SCM

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Provenance:
    """What was read, and whose work it is. An example also names the gene that shows the most."""

    source: str | None
    credit: str | None
    telling_gene: str | None

    @classmethod
    def of(cls, content: "SCM | pd.DataFrame") -> Self:
        about: Mapping[Any, Any] = content.info if isinstance(content, SCM) else content.attrs
        return cls(about.get("source"), about.get("credit"), about.get("compare"))


def loaded(
    source: "FilePath | SCM | pd.DataFrame", reading: Mapping[str, Any]
) -> "SCM | pd.DataFrame":
    """What a file holds. A model or a cohort that is in memory already is passed on."""
    if isinstance(source, str | os.PathLike):
        content = read_model_or_cohort(source, **reading)
        logging.getLogger(__name__).info(Message("Read ", Provenance.of(content).source or ""))
        return content
    if not (isinstance(source, SCM) or hasattr(source, "columns")):
        raise InputError(f"expected a file, a model or a cohort, not {type(source).__name__}")
    if reading:
        raise InputError("the options of reading apply only to a file")
    return source


def cohort_in(reading: Mapping[str, Any]) -> "pd.DataFrame | None":
    """The cohort that the options of reading give for a model, if they give one."""
    cohort = reading.get("cohort")
    if not isinstance(cohort, str | os.PathLike):
        return cohort
    with at(Parameter("cohort")):
        return read_cohort(cohort, missing=reading.get("missing"))


def genes_of(content: "SCM | pd.DataFrame") -> tuple[str, ...]:
    return content.genes if isinstance(content, SCM) else tuple(map(str, content.columns))
