"""What a user can say about a file, beyond what it holds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scm_evam.files.tables.input_file import FilePath, at
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.genotypes import checked_names

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Options:
    """The keywords of `read` and `read_cohort`, which describe them. None means not given."""

    format: str | None = None
    sheet: str | None = None
    genes: str | Iterable[str] | None = None
    cohort: "pd.DataFrame | FilePath | None" = None
    step_weights: Iterable[float] | None = None
    family: str | None = None
    order: int | None = None
    wild_type: str | None = None
    log_base: float | str | None = None
    scale: float | None = None
    top: int | None = None
    missing: str | None = None
    samples: FilePath | Iterable[str] | None = None
    classes: str | Iterable[str] | None = None

    def __post_init__(self) -> None:
        if self.genes is not None:
            with at(Parameter("genes")):
                object.__setattr__(self, "genes", checked_names(as_names(self.genes)))

    @property
    def gene_names(self) -> tuple[str, ...]:
        return tuple(self.genes or ())


def as_names(names: str | Iterable[str]) -> list[str]:
    """A list of names, which may be given as one text with commas."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    if not isinstance(names, Iterable):
        raise InputError(f"a list of names is needed, not {names!r}")
    return list(names)
