"""Which rows of a MAF are mutations: somatic calls that passed, in the classes that count."""

import re

import numpy as np

from scm_evam.files.cohorts.selection import Meaning
from scm_evam.files.cohorts.variant_classes import KNOWN, PROMOTER, class_counts, terms_in
from scm_evam.files.options import Options, as_names
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import folded, is_gap
from scm_evam.files.tables.input_file import InputFile
from scm_evam.model.errors import InputError, Message, Parameter, checked_choice, counted
from scm_evam.model.genotypes import Bools

GENE, SAMPLE = "Hugo_Symbol", "Tumor_Sample_Barcode"
CLASSES = ("Variant_Classification", "One_Consequence", "Consequence", "ExonicFunc.refGene")
FILTERS = STATUS, VALIDATION, FILTER = "Mutation_Status", "Validation_Status", "FILTER"

_NOT_SOMATIC = re.compile(
    r"none|loh|wildtype|uncalled|reference|nonsomatic|notsomatic|posttranscriptional.*|.*germline.*"
)
_SOMATIC = re.compile(
    r".*somatic.*|unknown|untested|(un)?verified|valid(ated)?|called|.?notavail.*"
)
# Besides PASS, TCGA's tags that describe the sample and not the call.
_PASSING = {"pass", "wga", "nativewgamix", "nonpreferredpair", "gapfiller", "contest", "badseq"}
_NO_GENE = ("", ".", "-", "na", "n/a", "unknown")
_CLASSES = Message(Parameter("classes"))


def counting_rows(source: InputFile, options: Options, table: CellTable) -> Bools:
    """A row of which we cannot tell is refused, unless it is left out for another reason."""
    genes = table.column(GENE)
    counts = genes.mapped(names_a_gene)
    causes, doubts = [], []
    for heading, meaning, doubt in _tests(source, options, table):
        cells = table.column(heading)
        meanings = {cell: meaning(cell) for cell in cells.distinct()}
        fails = _among(cells, {cell for cell, verdict in meanings.items() if verdict == 0})
        if heading in CLASSES and options.classes is None and "TERT" in table.words:
            promoters = {cell for cell in meanings if terms_in(cell) & PROMOTER}
            fails &= ~(_among(genes, {"TERT"}) & _among(cells, promoters))
        if left_out := np.count_nonzero(counts & fails):
            causes.append(f"{left_out:,} left out by {heading}")
        counts &= ~fails
        if unknown := {cell for cell, verdict in meanings.items() if verdict is None}:
            doubts.append((cells, unknown, doubt))
    for cells, unknown, doubt in doubts:
        wanted = _among(genes, {*(options.gene_names or genes.distinct()), *options.grouped_genes})
        cells.refuse(_among(cells, unknown) & counts & wanted, doubt)
    why = f" ({', '.join(causes)})" if causes else ""
    if not counts.any() and not options.gene_names:
        raise InputError(f"no variant counts as a mutation{why}; choose classes with ", _CLASSES)
    source.remarks.append(f"{counts.sum():,} of {counted(len(table), 'variant')} count{why}")
    return counts[:, 0]


def _among(cells: CellTable, words: set[str]) -> Bools:
    return np.fromiter(map(words.__contains__, cells.words), bool)[cells.codes]


def _tests(source: InputFile, options: Options, table: CellTable) -> list[tuple[str, Meaning, str]]:
    """Each column that can rule a row out, whether a cell counts, and what to say in doubt."""
    tests: list[tuple[str, Meaning, str]] = [
        (STATUS, _is_somatic, "is no status that we know; write Somatic or Germline"),
        (VALIDATION, lambda cell: folded(cell) not in ("wildtype", "redacted"), ""),
        (FILTER, lambda cell: is_gap(cell) or terms_in(cell) <= _PASSING, ""),
    ]
    heading = next((name for name in CLASSES if table.find(name) is not None), CLASSES[0])
    if options.classes is not None:
        chosen = _chosen_classes(as_names(options.classes), table.column(heading).distinct())
        tests.append((heading, lambda cell: bool(chosen & {folded(cell), *terms_in(cell)}), ""))
    elif table.find(heading) is not None and not table.column(heading).empty.all():
        advice = Message(
            "is no class that we know; list all the classes that count with ", _CLASSES
        )
        tests.append((heading, class_counts, advice))
    else:
        source.remarks.append(f"with no {heading}, silent variants cannot be left out")
    return [test for test in tests if table.find(test[0]) is not None]


def _chosen_classes(names: list[str], present: list[str]) -> set[str]:
    known = KNOWN.union(map(folded, present), *map(terms_in, present))
    for name in names:
        if folded(str(name)) not in known:
            checked_choice(name, _CLASSES, tuple(present))
    return {folded(name) for name in names}


def names_a_gene(cell: str) -> bool:
    return cell.casefold().strip("_") not in _NO_GENE


def _is_somatic(status: str) -> int | None:
    """A status that says nothing is somatic, since that is what a MAF is for."""
    if _NOT_SOMATIC.fullmatch(folded(status)):
        return 0
    return 1 if is_gap(status) or _SOMATIC.fullmatch(folded(status)) else None
