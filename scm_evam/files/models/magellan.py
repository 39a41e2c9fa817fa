"""MAGELLAN's landscape: a line with each locus's number of alleles, then alleles and fitness."""

import re

from scm_evam.files.genotype_cells import as_bits, repeats
from scm_evam.files.models.fitness import landscape_of
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.lines import lines_of
from scm_evam.model.errors import counted
from scm_evam.model.genotypes import as_keys
from scm_evam.model.scm import SCM


def recognises(source: InputFile) -> bool:
    starts_with_alleles = re.match(rb"(#.*\s+)*2([ \t]+2)+[ \t]*[\r\n]", source.start)
    return source.path.suffix.lower() == ".fl" or bool(starts_with_alleles)


def read(source: InputFile, options: Options) -> SCM:
    first, *lines = lines_of(source)
    count = len(first.numbers())
    if set(first.numbers()) != {2}:
        raise first.fault("each locus must have 2 alleles, since a gene is either mutated or not")
    if not lines:
        raise first.fault("no genotypes follow; is the file truncated?")
    alleles, values = [], []
    for line in lines:
        words = line.text.split()
        alleles.append("".join(words[:count]))
        if len(words) <= count or len(alleles[-1]) != count or alleles[-1].strip("01"):
            raise line.fault(f"{count} alleles, 0 or 1, and a fitness are needed; is it truncated?")
        values.append(words[count])
    genotypes = as_bits(alleles, count)
    cells = CellTable.of_columns({"fitness": values}, [line.number for line in lines])
    last = ~repeats(as_keys(genotypes)[::-1])[::-1]
    if not last.all():
        repeated = counted((~last).sum(), "repeated genotype")
        source.remarks.append(f"{repeated}: the last value counts, as in MAGELLAN")
    genes = Supplement(source, options).genes(count)
    return landscape_of(source, options, genes, genotypes[last], cells.rows(last))
