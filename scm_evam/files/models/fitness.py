"""From the genotypes and values of any landscape file to a model."""

import math
from collections.abc import Sequence

import numpy as np

from scm_evam.files.genotype_cells import repeats
from scm_evam.files.options import Options
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import as_number
from scm_evam.files.tables.input_file import InputFile
from scm_evam.model.errors import InputError, Message, Parameter
from scm_evam.model.genotypes import Bools, Floats, as_keys
from scm_evam.model.landscapes import landscape_table
from scm_evam.model.scm import SCM

_LOG_BASE = Parameter("log_base")
_SCALE = Message(
    "selection needs fitness on a ratio scale, 0 or more and above 0 for the wild type; if these "
    "are logarithms, give their base with ",
    _LOG_BASE,
    ", and otherwise rescale them",
)


def landscape_of(
    source: InputFile,
    options: Options,
    genes: Sequence[str],
    genotypes: Bools,
    cells: CellTable,
    wild_fitness: float | None = None,
) -> SCM:
    """`wild_fitness` is what the format gives a wild type that is not listed, if anything."""
    values = _fitness(cells, options.log_base)
    cells.refuse(repeats(as_keys(genotypes)), "is a second fitness for its genotype")
    is_wild = ~genotypes.any(axis=1)
    cells.refuse(values < 0, Message("is negative: ", _SCALE))
    cells.refuse(is_wild & (values == 0), Message("is the fitness of the wild type: ", _SCALE))
    if not is_wild.any():
        if wild_fitness is None:
            raise InputError("the wild type is not listed, and every path starts from its fitness")
        source.remarks.append(f"the wild type is not listed, and has fitness {wild_fitness:g}")
        genotypes = np.vstack([genotypes, np.zeros(len(genes), dtype=bool)])
        values = np.append(values, wild_fitness)
    if len(values) < 2 ** len(genes):
        source.remarks.append(f"{len(values):,} genotypes are listed, and the rest have fitness 0")
    return landscape_table(
        genes, genotypes, values, 1.0 if options.scale is None else options.scale
    )


def _fitness(cells: CellTable, log_base: float | str | None) -> Floats:
    values = cells.numbers()[:, 0]
    if log_base is not None:
        base = math.e if log_base == "e" else as_number(str(log_base))
        if not 1 < base < math.inf:
            raise InputError(_LOG_BASE, f" must be e or a number above 1, not {log_base!r}")
        with np.errstate(over="ignore"):
            values = base**values
    cells.refuse(~np.isfinite(values), "is too large for a fitness")
    return values
