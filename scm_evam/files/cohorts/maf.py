"""A MAF: a row for each variant, so that a sample with none has no row."""

import numpy as np
import pandas as pd

from scm_evam.engine.machine import require_memory
from scm_evam.files.cohorts.selection import cohort_of, commonest, named_genes
from scm_evam.files.cohorts.sequencing import sequenced_samples, unprofiled
from scm_evam.files.options import Options, listed
from scm_evam.files.tables.cells import NOT_PROFILED, folded
from scm_evam.files.tables.source import Source, counted
from scm_evam.files.tables.table import Table
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.model.genotypes import Bools

GENE, SAMPLE = "Hugo_Symbol", "Tumor_Sample_Barcode"
CLASS, STATUS = "Variant_Classification", "Mutation_Status"
# What cBioPortal leaves out by default, but for TERT's promoter.
SILENT = ("Silent", "Intron", "IGR", "3'UTR", "5'UTR", "3'Flank", "5'Flank")
CODING = (
    *("Missense_Mutation", "Nonsense_Mutation", "Nonstop_Mutation", "Translation_Start_Site"),
    *("Frame_Shift_Del", "Frame_Shift_Ins", "In_Frame_Del", "In_Frame_Ins", "Splice_Site"),
)
NOT_SOMATIC = ("germline", "none", "loh", "wildtype")


def recognises(source: Source) -> bool:
    return source.sheet.header_with(GENE, SAMPLE) is not None


def read(source: Source, options: Options) -> pd.DataFrame:
    header = source.sheet.header_with(GENE, SAMPLE)
    table = source.sheet.table(header, only=(GENE, SAMPLE, CLASS, STATUS))
    barcodes = table.column(SAMPLE)
    barcodes.refuse(barcodes.empty, "names no sample")
    # Samples are collected before any row is left out.
    seen, sample_of = barcodes.factorised()
    samples = pd.Index(seen)
    if sequenced := sequenced_samples(source, options, seen):
        samples = pd.Index(sequenced + seen).unique()
        sample_of = samples.get_indexer(seen)[sample_of]
    names, gene_of = table.column(GENE).factorised()
    cells = (gene_of * len(samples) + sample_of)[_counting_rows(source, options, table)]
    cells.sort()  # A gene with two variants in one sample counts once.
    gene_of, sample_of = np.divmod(cells[np.diff(cells, prepend=-1) > 0], len(samples))
    carriers = np.bincount(gene_of, minlength=len(names))
    kept = np.array(named_genes(names, options), dtype=int)
    if not options.gene_names:
        kept = kept[carriers > 0]
        # Genes with gaps must go before the commonest are chosen.
        first = Options() if folded(options.missing or "") == "dropgenes" else options
        kept = kept[commonest(carriers[kept], [names[i] for i in kept], first)]
    if not len(kept):
        raise InputError("no variant counts as a mutation; choose the classes with classes=")
    genes = [names[i] for i in kept]
    require_memory(2 * len(samples) * len(kept), "this cohort", "choose genes with genes= or top=")
    column_of = np.full(len(names), -1)
    column_of[kept] = np.arange(len(kept))
    states = np.zeros((len(samples), len(kept)), dtype=np.int8)
    for rows, columns in unprofiled(source, samples, genes):
        states[np.ix_(rows, columns)] = NOT_PROFILED
    wanted = column_of[gene_of] >= 0
    states[sample_of[wanted], column_of[gene_of[wanted]]] = 1
    return cohort_of(source, options, states, genes, samples)


def _counting_rows(source: Source, options: Options, table: Table) -> Bools:
    """The somatic variants of a known gene, in the classes that count."""
    genes = table.column(GENE)
    counts = genes.mapped(lambda gene: gene.casefold() not in ("", ".", "na", "unknown"))
    if table.find(STATUS) is not None:
        counts &= table.column(STATUS).mapped(lambda status: folded(status) not in NOT_SOMATIC)
    if options.classes is not None:
        classes = table.column(CLASS)
        known = tuple(dict.fromkeys([*classes.distinct(), *SILENT, *CODING]))
        chosen = {
            folded(checked_choice(name, "classes=", known)) for name in listed(options.classes)
        }
        counts &= classes.mapped(lambda name: folded(name) in chosen)
    elif table.find(CLASS) is not None and (classes := table.column(CLASS)).distinct() != [""]:
        silent = set(map(folded, SILENT))
        promoter = genes.mapped("TERT".__eq__) & classes.mapped(lambda c: folded(c) == "5'flank")
        counts &= classes.mapped(lambda name: folded(name) not in silent) | promoter
    else:
        source.remarks.append(f"with no {CLASS}, silent variants cannot be left out")
    source.remarks.append(f"{counts.sum():,} of {counted(len(table), 'variant')} count")
    return counts[:, 0]
