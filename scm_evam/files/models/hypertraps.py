"""HyperTraPS's parameters: LABEL-best.txt, LABEL-regularised.txt or LABEL-posterior.txt."""

import itertools
import re

import numpy as np

from scm_evam.data.pairs import Pairs
from scm_evam.files.models.hypertraps_timed import timed_model
from scm_evam.files.models.transitions import Walk
from scm_evam.files.options import Options
from scm_evam.files.supplement import COHORT, GENES, Supplement
from scm_evam.files.tables.cells import is_number
from scm_evam.files.tables.input_file import InputFile, opened
from scm_evam.files.tables.lines import lines_of
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, Parameter, counted
from scm_evam.model.genotypes import Floats, all_genotypes
from scm_evam.model.scm import SCM
from scm_evam.model.walks import (
    EVERY_EDGE,
    hypertraps_from_parameters,
    mean_shares,
    with_draws,
)

MODEL_TYPES = (1, 2, 3, 4, EVERY_EDGE)
MOST_AVERAGED_GENES = 16
NOT_REGULARISED = "the best model is regularised, and the draws are not"
_TIMED, _UNTIMED = Parameter("timed", True), Parameter("timed", False)
_NAME = re.compile(r"(.*)(best|regularised|posterior).*", re.IGNORECASE)


def recognises(source: InputFile) -> bool:
    """By the name, since HyperHMM's summaries are also bare rows of numbers."""
    words = source.start.split(b"\n")[0].decode(errors="replace").split()
    is_named = _NAME.fullmatch(source.path.name) is not None
    return is_named and all(map(is_number, words[:4])) and any("." in word for word in words)


def read(source: InputFile, options: Options) -> SCM:
    supplement, rows = Supplement(source, options), _vectors(source)
    found = _NAME.fullmatch(source.path.name)
    label = found[1].removesuffix("-") if found else source.path.stem
    count, order = _shape(label, rows.shape[1], supplement)
    say_whether_timed(supplement)
    genes = supplement.genes(count)
    if len(rows) > 1:
        return with_posterior(_mean(genes, rows, order, supplement), rows, order, supplement)
    best = of_parameters(genes, rows[0], order, supplement)
    posterior = source.path.with_name(f"{label}-posterior.txt")
    if not posterior.is_file():
        return best
    if found and found[2].lower() == "regularised":
        supplement.remark(NOT_REGULARISED)
    supplement.remark(f"with {posterior.name}")
    with opened(posterior) as beside:
        return with_posterior(best, _vectors(beside), order, supplement)


def say_whether_timed(supplement: Supplement) -> None:
    """The file does not tell. Untimed is the default, unless timed pairs come with it."""
    options = supplement.options
    if options.timed:
        if options.step_weights is not None:
            raise InputError("a timed model takes no ", Parameter("step_weights"))
        supplement.remark("timed, in the unit of the fit's own times")
    elif options.timed is None:
        if isinstance(options.cohort, Pairs) and np.isfinite(options.cohort.times).any():
            raise InputError(
                "the pairs have times; if the fit used them give ", _TIMED, ", or else ", _UNTIMED
            )
        supplement.remark("taken as untimed: if the fit had times, give ", _TIMED)


def of_parameters(genes: tuple[str, ...], row: Floats, order: int, supplement: Supplement) -> SCM:
    (parameters,) = _in_our_layout(row[None], len(genes), order)
    if not supplement.options.timed:
        return hypertraps_from_parameters(genes, parameters, order, supplement.step_weights(genes))
    return timed_model(genes, parameters, order)


def with_posterior(best: SCM, draws: Floats, order: int, supplement: Supplement) -> SCM:
    """An ensemble of the draws, which are rows of parameters as the tool lays them out."""
    kept = draws[supplement.kept_draws(len(draws), "draw")]
    rows = _in_our_layout(kept, len(best.genes), order)
    if not supplement.options.timed:
        return with_draws(best, rows, order)
    members = [timed_model(best.genes, row, order) for row in rows]
    return Ensemble(members, best=best, info={**best.info, "uncertainty": "posterior"})


def _size(count: int, order: int) -> int:
    return count * 2**count if order == EVERY_EDGE else count**order


def _in_our_layout(rows: Floats, count: int, order: int) -> Floats:
    """Types 3 and 4 have a cell for every tuple of acting genes, and use the descending ones.

    Tuples with the same genes, such as (B, B, A) and (B, A, A), act together, so they are added.
    """
    if rows.shape[1] != _size(count, order):
        raise InputError(
            f"there are {rows.shape[1]:,} parameters, but model type {order} of "
            f"{counted(count, 'gene')} has {_size(count, order):,}; is the file truncated, or are "
            "the genes wrong?"
        )
    if order < 3:
        return rows
    cells = np.moveaxis(rows.reshape(len(rows), *[count] * order), 0, -2)
    sets = (itertools.combinations(range(count), size) for size in range(1, order))
    effects = {acting: np.zeros((len(rows), count)) for acting in itertools.chain(*sets)}
    for acting in itertools.combinations_with_replacement(range(count), order - 1):
        effects[tuple(dict.fromkeys(acting))] += cells[*reversed(acting)]
    return np.hstack(list(effects.values()))


def _vectors(source: InputFile) -> Floats:
    lines = lines_of(source)
    rows = [line.numbers() for line in lines]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != len(rows[0]):
            raise line.fault(f"{len(row)} numbers, not {len(rows[0])}; is the file truncated?")
    return np.array(rows)


def _shape(label: str, size: int, supplement: Supplement) -> tuple[int, int]:
    """The number of genes and the model type, which the number of parameters does not tell."""
    order, count = supplement.options.order, len(supplement.given_genes)
    trace = supplement.source.path.with_name(f"{label}-lik.csv")
    if order is None and trace.is_file():
        with opened(trace) as beside:
            table = beside.sheet.table()
            count = int(table.column("L").whole_numbers()[0])
            order = table.column("model").numbers()[0, 0].item()
    if order is None:
        fitting = [k for k in MODEL_TYPES if _size(count, k) == size]
        if not count or (len(fitting) > 1 and count > 1):
            raise InputError(
                f"{size:,} parameters fit several model types; keep {trace.name} beside the file, "
                "or give ",
                *(() if count else (GENES, ", ", COHORT, " or ")),
                Parameter("order"),
                " (2 for the usual pairwise model)",
            )
        order = fitting[0] if fitting else 2
    if order not in MODEL_TYPES:
        raise InputError(
            f"the parameters of model types 1 to 4 and -1 can be read, not {order!r}; read "
            f"{label}-trans.csv instead"
        )
    order = int(order)
    return count or next(n for n in itertools.count(1) if _size(n, order) >= size), order


def _mean(genes: tuple[str, ...], draws: Floats, order: int, supplement: Supplement) -> SCM:
    """The posterior mean of each transition probability, as in HyperTraPS's own `edges`."""
    if len(genes) > MOST_AVERAGED_GENES or supplement.options.timed:
        supplement.remark("the best model has the mean parameters of the draws")
        return of_parameters(genes, draws.mean(axis=0), order, supplement)
    supplement.remark("the best model has the mean transitions of the draws")
    shares = mean_shares(len(genes), order, _in_our_layout(draws, len(genes), order))
    return Walk(genes, all_genotypes(len(genes)), shares.T).model("hypertraps", supplement)
