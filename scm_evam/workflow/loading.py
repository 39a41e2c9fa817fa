"""The model or the data that a piece of work begins with."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from scm_evam.data.pairs import Pairs
from scm_evam.data.trees import Trees
from scm_evam.files.formats import OF_A_MODELS_DATA, data_for_model
from scm_evam.files.models.reading import read_model_or_cohort
from scm_evam.files.options import Options
from scm_evam.files.tables.input_file import FilePath
from scm_evam.model.errors import InputError, Message, counted
from scm_evam.model.scm import SCM

if TYPE_CHECKING:
    import pandas as pd

Part: TypeAlias = "pd.DataFrame | Trees | Pairs"
Data: TypeAlias = "Part | tuple[Part, ...]"
Content: TypeAlias = "SCM | Data"
Source: TypeAlias = "FilePath | Sequence[FilePath] | Content | Sequence[Part]"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Provenance:
    """What was read, and whose work it is. An example also names the gene that shows the most."""

    source: str | None
    credit: str | None = None
    telling_gene: str | None = None

    @classmethod
    def of(cls, content: Content) -> Self:
        if isinstance(content, tuple):
            lines = [line for part in content if (line := cls.of(part).source)]
            return cls(Message(*lines[:1], *(Message(". ", line) for line in lines[1:])) or None)
        if isinstance(content, Trees | Pairs):
            return cls(content.source)
        about: Mapping[Any, Any] = content.info if isinstance(content, SCM) else content.attrs
        return cls(about.get("source"), about.get("credit"), about.get("compare"))


def loaded(source: Source, reading: Mapping[str, Any]) -> Content:
    """What a file holds, or several together. What is in memory already is passed on.

    Pairs may lose genes here, since it is the method of the fit that allows or refuses that.
    """
    given: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    if given and all(isinstance(one, str | os.PathLike) for one in given):
        return _read(given, {"losses": True, **reading})
    kinds = (Trees, Pairs, SCM) if len(given) == 1 else (Trees, Pairs)
    for one in given or [source]:
        if not (isinstance(one, kinds) or hasattr(one, "columns")):
            raise InputError(
                "expected a model, or files, cohorts, trees or pairs, and no mixture of files and "
                f"data; not {type(one).__name__}"
            )
    if reading:
        raise InputError("the options of reading apply only to a file")
    return given[0] if len(given) == 1 else tuple(given)


def _read(paths: Sequence[FilePath], reading: Mapping[str, Any]) -> Content:
    content: Content
    if len(paths) == 1:
        content = read_model_or_cohort(paths[0], **reading)
    else:
        from scm_evam.files.order.together import load_together

        content = load_together(paths, Options(**reading))
    for part in parts_in(content):
        _log.info(Message("Read ", Provenance.of(part).source or ""))
    return content


def cohort_in(reading: Mapping[str, Any]) -> "Part | None":
    """The data that the options of reading give for a model, if they give any."""
    known = {name: reading.get(name) for name in ("cohort", *OF_A_MODELS_DATA)}
    return data_for_model(Options(**known))


def parts_in(content: "Content | None", kind: Any = object) -> list[Any]:
    """The model, or each set of data; or only those of one `kind`."""
    parts = content if isinstance(content, tuple) else [content]
    return [part for part in parts if isinstance(part, kind)]


def cohort_among(content: "Content | None") -> "pd.DataFrame | None":
    """The table of samples, if the content is one or has one."""
    return next((part for part in parts_in(content) if hasattr(part, "columns")), None)


def extent_of(data: Data) -> str:
    """How much there is, as in "500 samples and 120 trees"."""
    nouns = {Trees: "tree", Pairs: "pair"}
    return " and ".join(counted(len(p), nouns.get(type(p), "sample")) for p in parts_in(data))


def genes_of(content: Content) -> tuple[str, ...]:
    first = parts_in(content)[0]
    return first.genes if isinstance(first, SCM | Trees | Pairs) else tuple(map(str, first.columns))
