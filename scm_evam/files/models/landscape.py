"""A table of genotypes with their fitness, as OncoSimulR, GraphFLA and people write it."""

import numpy as np

from scm_evam.files.genotype_cells import genotypes_of, is_spelled
from scm_evam.files.models.fitness import landscape_of
from scm_evam.files.options import Options
from scm_evam.files.supplement import GENES, Supplement
from scm_evam.files.tables.cells import as_state, folded
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.model.errors import InputError, Message
from scm_evam.model.genotypes import Bools, require_known
from scm_evam.model.scm import SCM

HEADINGS = ("Fitness", "Birth", "relative fitness")


def recognises(source: InputFile) -> bool:
    """Collections of landscapes have a 0/1 column for each locus, and then one called value."""
    if source.sheet.header_with_any(HEADINGS):
        return True
    header = source.sheet.header
    if len(header.filled) < 2 or folded(header.filled[-1]) != "value":
        return False
    rows = [row.filled for row in source.sheet.below(header)]
    loci = {cell for row in rows for cell in row[:-1]}
    return loci == {"0", "1"} and any(as_state(row[-1]) is None for row in rows)


def read(source: InputFile, options: Options) -> SCM:
    table = source.sheet.table(source.sheet.header_with_any(HEADINGS))
    if table.find("Death") is not None:
        if len(set(table.column("Death").numbers()[:, 0])) > 1:
            raise InputError("Death differs between genotypes; give one column, Fitness, instead")
        table = table.without("Death")
    value = table.find(*HEADINGS)
    if value is None:
        value = len(table.names) - 1
        source.remarks.append(f"fitness from {table.names[value]!r}")
    supplement = Supplement(source, options)
    genes, genotypes = genotypes_of(table, value, supplement)
    if options.gene_names and genes != options.gene_names:
        genes, genotypes = options.gene_names, _reordered(genes, genotypes, options.gene_names)
    # OncoSimulR, whose layouts name their genes, leaves a wild type of 1 out.
    wild_fitness = None if is_spelled(table) or options.wild_type else 1.0
    return landscape_of(source, options, genes, genotypes, table.columns([value]), wild_fitness)


def _reordered(genes: tuple[str, ...], genotypes: Bools, wanted: tuple[str, ...]) -> Bools:
    """The columns in the order of `genes=`, which may add genes that never occur."""
    with at(Message("beside ", GENES)):
        require_known(genes, wanted, "the file")
    present = np.zeros((len(genotypes), len(wanted)), dtype=bool)
    present[:, [wanted.index(gene) for gene in genes]] = genotypes
    return present
