"""HyperHMM's transitions: the command line's file, or the R result or its table."""

from scm_evam.files.models.naming import Supplement
from scm_evam.files.models.r_objects import r_object
from scm_evam.files.models.transitions import COLUMNS, walk_of
from scm_evam.files.options import Options
from scm_evam.files.tables.source import Source
from scm_evam.model.errors import InputError
from scm_evam.model.scm import SCM


def recognises(source: Source) -> bool:
    """HyperTraPS writes the same three columns, but with Flux and without Bootstrap."""
    if source.kind == "r":
        return {"transitions", "stats"} <= set(r_object(source).names)
    has = source.sheet.header_with
    return bool(has(*COLUMNS, "Bootstrap") or (has(*COLUMNS) and not has(*COLUMNS, "Flux")))


def read(source: Source, options: Options) -> SCM:
    if source.kind == "r":
        table = r_object(source)["transitions"].table()
    else:
        table = source.sheet.table(source.sheet.header_with(*COLUMNS), (*COLUMNS, "Bootstrap"))
    if table.find("Bootstrap") is not None:
        table = table.rows(table.column("Bootstrap").whole_numbers() == 0)
        if not len(table):
            raise InputError("it has only resamples: the fit itself is Bootstrap 0")
    supplement = Supplement(source, options)
    walk = walk_of(table, supplement)
    return walk.supported(supplement.samples(walk.genes)).model("hyperhmm", supplement)
