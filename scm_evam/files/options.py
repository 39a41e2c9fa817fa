"""What a user can say about a file, beyond what it holds."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, cast

from scm_evam.files.tables.input_file import FilePath, at
from scm_evam.files.tables.name_lists import genes_in, groups_in
from scm_evam.model.errors import InputError, Message, Parameter, checked_choice
from scm_evam.model.genotypes import checked_names

if TYPE_CHECKING:
    import pandas as pd

    from scm_evam.data.pairs import Pairs
    from scm_evam.data.trees import Trees

Names = FilePath | Iterable[str]
Panels = Mapping[str, Names] | FilePath | Iterable[FilePath]
MISSING = ("keep", "drop_samples", "drop_genes", "zero")
_FILE_NAME = re.compile(r"\.(txt|csv|tsv|xlsx|gz)$", re.IGNORECASE)


@dataclass(frozen=True)
class Options:
    """The keywords of the public readers, which describe them. A default means not given."""

    format: str | None = None
    sheet: str | None = None
    genes: Names | None = None
    cohort: "pd.DataFrame | Trees | Pairs | FilePath | None" = None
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

    groups: Mapping[str, Names] | FilePath | None = None
    panels: Panels | None = None
    alterations: str | Iterable[str] | None = None
    by_kind: bool | None = False
    merge_neighbours: bool | None = None
    all_samples: bool | None = False

    timed: bool | None = None
    tree_weights: FilePath | None = None
    mutations: FilePath | None = None
    merge_repeats: bool | None = False
    losses: bool | None = False
    before: FilePath | None = None
    times: FilePath | None = None
    tips: FilePath | None = None
    drop_tips: bool | None = False
    time_scale: float | None = None
    min_time: float | None = None

    def __post_init__(self) -> None:
        if self.genes is not None:
            with at(Parameter("genes")):
                object.__setattr__(self, "genes", as_genes(self.genes))
        if self.groups is not None:
            with at(Parameter("groups")):
                object.__setattr__(self, "groups", _as_groups(self.groups))
        if self.missing is not None:
            missing = checked_choice(self.missing, Message(Parameter("missing")), MISSING)
            object.__setattr__(self, "missing", missing)

    @classmethod
    def among(cls, arguments: Mapping[str, Any], **others: Any) -> "Options":
        """From the arguments of a public reader, less its path."""
        return cls(
            **{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments} | others
        )

    @property
    def gene_names(self) -> tuple[str, ...]:
        return tuple(cast(Iterable[str], self.genes or ()))

    @property
    def gene_groups(self) -> Mapping[str, tuple[str, ...]]:
        return cast(Mapping[str, tuple[str, ...]], self.groups or {})

    @property
    def grouped_genes(self) -> set[str]:
        return set().union(*self.gene_groups.values())


class ListedGenes(tuple[str, ...]):
    """Genes from a file, which a cohort need not have all of."""


def as_genes(genes: Names) -> tuple[str, ...]:
    """From a list, a text with commas, or a file."""
    if isinstance(genes, ListedGenes):
        return genes
    if isinstance(genes, os.PathLike) or (isinstance(genes, str) and _is_file(genes)):
        return ListedGenes(checked_names(genes_in(genes)))
    return checked_names(as_names(genes))


def _is_file(text: str) -> bool:
    # Unlike pathlib's, this test does not fail on a long list of genes.
    return os.path.isfile(text) or bool(_FILE_NAME.search(text))  # noqa: PTH113


def _as_groups(groups: Mapping[str, Names] | FilePath) -> dict[str, tuple[str, ...]]:
    found = groups if isinstance(groups, Mapping) else groups_in(groups)
    return {name: as_genes(found[name]) for name in checked_names(found)}


def as_names(names: str | Iterable[str]) -> list[str]:
    """A list of names, which may be given as one text with commas."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    if not isinstance(names, Iterable):
        raise InputError(f"a list of names is needed, not {names!r}")
    return list(names)
