"""Several files of data on the same genes, such as a cohort and trees, read for one fit."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import pandas as pd

from scm_evam.data.pairs import Pairs
from scm_evam.data.trees import Trees
from scm_evam.files.cohorts.selection import CHOOSE_GENES
from scm_evam.files.formats import MODEL, Format, load, refuse_idle_options
from scm_evam.files.options import Options
from scm_evam.files.order.choice import chosen_genes
from scm_evam.files.tables.input_file import FilePath
from scm_evam.model.errors import InputError, Message, counted

Part: TypeAlias = pd.DataFrame | Trees | Pairs


def load_together(paths: Sequence[FilePath], options: Options) -> tuple[Part, ...]:
    """The data over the genes that all have.

    Each file takes the options that apply to it. `format`, `before` and `times` are about the
    first.
    """
    formats: list[Format] = []
    parts, whole = [], replace(options, top=sys.maxsize)
    for path in paths:
        parts.append(load(path, whole, None, formats))
        if formats[-1].gives == MODEL:
            raise InputError(f"{path}: this is a model, and only data can be read together")
        whole = replace(whole, format=None, before=None, times=None)
    refuse_idle_options(formats, options, "format", "sheet")
    carriers = [_carriers(part) for part in parts]
    totals = {gene: sum(some.get(gene, 0) for some in carriers) for gene in carriers[0]}
    shared = {gene: n for gene, n in totals.items() if all(gene in some for some in carriers)}
    if not shared:
        first, last = (", ".join(list(some)[:3]) for some in (carriers[0], carriers[-1]))
        raise InputError(f"no gene is in all the files: one has {first}, another {last}")
    genes = chosen_genes(shared, Options(top=options.top), [])
    remark = Message(
        f"; {counted(len(genes), 'gene')} kept of those that all files name (", CHOOSE_GENES, ")"
    )
    return tuple(_of_genes(part, genes, remark) for part in parts)


def _of_genes(part: Part, genes: tuple[str, ...], remark: Message) -> Part:
    if isinstance(part, pd.DataFrame):
        kept = part[list(genes)]
        if len(genes) < part.shape[1]:
            kept.attrs["source"] = Message(part.attrs["source"], remark)
        return kept
    source = Message(part.source or "", remark) if len(genes) < len(part.genes) else part.source
    return replace(part.of_genes(genes), source=source)


def _carriers(part: Part) -> dict[str, float]:
    if isinstance(part, pd.DataFrame):
        return dict(zip(part.columns, part.sum().tolist(), strict=True))
    totals = part.weights @ part.present if isinstance(part, Trees) else part.after.sum(axis=0)
    return dict(zip(part.genes, totals.tolist(), strict=True))
