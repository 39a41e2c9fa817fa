"""HyperHMM's transitions: the command line's file, or the R result or its table."""

import numpy as np

from scm_evam.files.models.r_objects import r_object
from scm_evam.files.models.transitions import COLUMNS, walk_of
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.input_file import InputFile
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, counted
from scm_evam.model.families import stepped_table
from scm_evam.model.genotypes import Ints
from scm_evam.model.scm import SCM


def recognises(source: InputFile) -> bool:
    """HyperTraPS writes the same three columns, but with Flux and without Bootstrap."""
    if source.kind == "r":
        return {"transitions", "stats"} <= set(r_object(source).names)
    has = source.sheet.header_with
    return bool(has(*COLUMNS, "Bootstrap") or (has(*COLUMNS) and not has(*COLUMNS, "Flux")))


def read(source: InputFile, options: Options) -> SCM:
    supplement = Supplement(source, options)
    names: tuple[str, ...] = ()
    if source.kind == "r":
        table = r_object(source)["transitions"].table()
        if stated := r_object(source).get("feature.names"):
            names = supplement.own_genes(stated.texts())
    else:
        table = source.sheet.table(source.sheet.header_with(*COLUMNS), (*COLUMNS, "Bootstrap"))
    fit = table.rows(_resample_of_each_row(table) == 0)
    if not len(fit):
        raise InputError("it has only resamples: the fit itself is Bootstrap 0")
    walk = walk_of(fit, supplement, names)
    best = walk.supported(supplement.samples(walk.genes)).model("hyperhmm", supplement)
    return with_resamples(best, table, supplement)


def with_resamples(best: SCM, table: CellTable, supplement: Supplement) -> SCM:
    """An ensemble of the table's fits to resampled cohorts, if it has any."""
    resample = _resample_of_each_row(table)
    numbers, lengths = np.unique(resample, return_counts=True)
    # Every fit in a table lists the same edges.
    whole = numbers[1:][lengths[1:] == lengths[0]]
    if incomplete := len(numbers) - 1 - len(whole):
        supplement.remark(f"{counted(incomplete, 'incomplete resample')} left out")
    if not len(whole):
        return best
    samples, members = supplement.samples(best.genes), []
    for number in whole[supplement.kept_draws(len(whole), "resample")]:
        walk = walk_of(table.rows(resample == number), supplement, best.genes).supported(samples)
        members.append(stepped_table("hyperhmm", *walk, best.clock.step_weights))
    return Ensemble(members, best=best, info={"uncertainty": "bootstrap"})


def _resample_of_each_row(table: CellTable) -> Ints:
    if table.find("Bootstrap") is None:
        return np.zeros(len(table), dtype=np.intp)
    return table.column("Bootstrap").whole_numbers()
