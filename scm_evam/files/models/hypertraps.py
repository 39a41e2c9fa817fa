"""HyperTraPS's parameters: LABEL-best.txt, or LABEL-posterior.txt with a draw on each line."""

import math
import re

import numpy as np

from scm_evam.files.models.naming import Supplement
from scm_evam.files.models.transitions import Walk
from scm_evam.files.options import Options
from scm_evam.files.tables.cells import is_number
from scm_evam.files.tables.lines import lines_of
from scm_evam.files.tables.source import Source, counted, opened
from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.model.genotypes import Floats, all_genotypes
from scm_evam.model.scm import SCM
from scm_evam.model.walks import hypertraps_from_parameters

# The model types whose parameters have a known layout: base rates, and pairwise effects.
ORDERS = (1, 2)
MOST_AVERAGED_GENES = 16
_NAME = re.compile(r"(.*?)-?(best|posterior)(?!.*(best|posterior)).*", re.IGNORECASE)


def recognises(source: Source) -> bool:
    """By the name, since HyperHMM's summaries are also bare rows of numbers."""
    words = source.start.split(b"\n")[0].decode(errors="replace").split()[:4]
    return (
        bool(_NAME.fullmatch(source.path.name)) and all(map(is_number, words)) and "." in words[0]
    )


def read(source: Source, options: Options) -> SCM:
    supplement, rows = Supplement(source, options), _vectors(source)
    label = found[1] if (found := _NAME.fullmatch(source.path.name)) else source.path.stem
    count, order = _shape(source, label, rows.shape[1], supplement)
    genes, draws = supplement.genes(count), rows
    if len(rows) == 1:
        posterior = source.path.with_name(f"{label}-posterior.txt")
        if posterior.is_file():
            with opened(posterior) as beside:
                draws = _vectors(beside)
            source.remarks.append(f"{counted(len(draws), 'draw')} from {posterior.name}")
        steps = supplement.step_weights(genes)
        return hypertraps_from_parameters(
            genes, rows[0], order, steps, draws if draws is not rows else None
        )
    info = hypertraps_from_parameters(genes, rows[0], order, None, draws).info
    source.remarks.append(f"transitions are the mean over {len(draws):,} draws")
    walk = Walk(genes, *_mean_transitions(draws, count, order))
    return walk.model("hypertraps", supplement).with_info(**info)


def _vectors(source: Source) -> Floats:
    lines = lines_of(source)
    rows = [line.numbers() for line in lines]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != len(rows[0]):
            raise line.fault(f"{len(row)} numbers, not {len(rows[0])}; is the file truncated?")
    return np.array(rows)


def _shape(source: Source, label: str, size: int, supplement: Supplement) -> tuple[int, int]:
    """The number of genes and the model type, which the number of parameters does not tell."""
    order, count = supplement.options.order, len(supplement.given_genes)
    trace = source.path.with_name(f"{label}-lik.csv")
    if order is None and trace.is_file():
        with opened(trace) as beside:
            table = beside.sheet.table()
            count = int(table.column("L").whole_numbers()[0])
            order = table.column("model").numbers()[0, 0].item()
    if order is None and not count:
        raise InputError(
            f"{size:,} parameters fit several model types; keep {trace.name} beside the file, or "
            "give genes=, cohort= or order= (2 for the usual pairwise model)"
        )
    if order is None:
        order = next((k for k in (1, 2, 3, 4) if count**k == size), 2)
        order = -1 if size == count * 2**count else order
    if order not in ORDERS:
        raise InputError(
            f"the parameters of model types 1 and 2 can be read, not {order!r}; read "
            f"{label}-trans.csv instead"
        )
    count = count or (size if order == 1 else math.isqrt(size))
    if count**order != size:
        raise InputError(
            f"line 1 has {size:,} numbers, but model type {order:g} of {counted(count, 'gene')} "
            f"has {count**order:,.0f}; is the file truncated, or are the genes wrong?"
        )
    return count, int(order)


def _mean_transitions(draws: Floats, count: int, order: int) -> tuple[np.ndarray, Floats]:
    """The posterior mean of each transition probability, as in HyperTraPS's own `edges`."""
    if count > MOST_AVERAGED_GENES:
        raise TooLargeError(
            f"a posterior is averaged for up to {MOST_AVERAGED_GENES} genes, not {count}; read the "
            "-best.txt beside it, which brings the draws along"
        )
    genotypes = all_genotypes(count)[:-1]
    present = np.ascontiguousarray(genotypes.T, dtype=float)
    closed, total = np.where(present, -np.inf, 0.0), np.zeros(present.shape)
    for draw, repeats in zip(*np.unique(draws, axis=0, return_counts=True), strict=True):
        effects = np.diag(draw) if order == 1 else draw.reshape(count, count)
        logs = effects.T @ present + closed + effects.diagonal()[:, None]
        rates = np.exp(logs - logs.max(axis=0))
        total += rates * (repeats / rates.sum(axis=0))
    return genotypes, total.T / len(draws)
