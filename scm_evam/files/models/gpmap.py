"""The JSON of a genotype-phenotype map: a wild type, and parallel lists under "data"."""

from msgspec import Struct

from scm_evam.files.genotype_cells import spelled
from scm_evam.files.models.fitness import landscape_of
from scm_evam.files.models.json import document_in
from scm_evam.files.options import Options
from scm_evam.files.stored.json_values import Number, converted
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.model.scm import SCM


class _Data(Struct):
    genotypes: list[str]
    phenotypes: list[Number]


class _Map(Struct):
    wildtype: str
    data: _Data


def recognises(source: InputFile) -> bool:
    document = document_in(source)
    return isinstance(document, dict) and {"wildtype", "data"} <= document.keys()


def read(source: InputFile, options: Options) -> SCM:
    stated = converted(document_in(source), _Map)
    values = [repr(value) for value in stated.data.phenotypes]
    with at("data"):
        table = CellTable.of_columns({"genotypes": stated.data.genotypes, "phenotypes": values})
        genotypes = spelled(table.column("genotypes"), stated.wildtype)
    genes = Supplement(source, options).genes(genotypes.shape[1])
    return landscape_of(source, options, genes, genotypes, table.column("phenotypes"))
