"""The JSON of a genotype-phenotype map: a wild type, and parallel lists under "data"."""

from scm_evam.files.models.fitness import landscape_of
from scm_evam.files.models.naming import Supplement
from scm_evam.files.options import Options
from scm_evam.files.stored.json_values import anything, fields, list_of, number, parsed, text
from scm_evam.files.tables.genotype_cells import spelled
from scm_evam.files.tables.source import Source, at
from scm_evam.files.tables.table import Table
from scm_evam.model.scm import SCM


def recognises(source: Source) -> bool:
    return b'"wildtype"' in source.data and {"wildtype", "data"} <= set(parsed(source.text))


def read(source: Source, options: Options) -> SCM:
    lists = {"genotypes": list_of(text), "phenotypes": list_of(number)}
    document = fields(parsed(source.text), {"wildtype": text, "data": anything}, {}, strict=False)
    with at("data"):
        data = fields(document["data"], lists, {}, strict=False)
        table = Table.of_columns({name: [*map(str, data[name])] for name in lists})
        genotypes = spelled(table.column("genotypes"), document["wildtype"])
    genes = Supplement(source, options).genes(genotypes.shape[1])
    return landscape_of(source, options, genes, genotypes, table.column("phenotypes"))
