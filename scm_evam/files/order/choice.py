"""Which genes of trees or pairs to keep."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from scm_evam.files.cohorts.selection import (
    MOST_WHOLE,
    commonest,
    limit,
    on_absent_genes,
    on_the_commonest,
)
from scm_evam.files.options import ListedGenes, Options
from scm_evam.files.supplement import GENES
from scm_evam.model.errors import InputError, Message
from scm_evam.model.genotypes import checked_names, require_known


def chosen_genes(
    carriers: Mapping[str, float], options: Options, remarks: list[str]
) -> tuple[str, ...]:
    """Apply `genes=` and `top=`, given how many patients carry each gene that the file names."""
    genes = list(options.gene_names or carriers)
    if not genes:
        raise InputError("it names no gene")
    unseen = [gene for gene in genes if gene not in carriers]
    # Trees and labels cannot name a gene that nobody gained, so such a gene may be asked for.
    spellings = defaultdict(list)
    for gene in carriers:
        spellings[_plain(gene)].append(gene)
    slips = [gene for gene in unseen if _plain(gene) in spellings or unseen == genes]
    require_known(slips, carriers, Message(GENES))
    if unseen and isinstance(options.genes, ListedGenes):
        genes = [gene for gene in genes if gene in carriers]
        remarks += on_absent_genes(options, len(genes))
    elif unseen:
        remarks.append(f"never seen: {', '.join(unseen)}")
    if (top := limit(options, len(genes))) and top < len(genes):
        if len(genes) > MOST_WHOLE:
            remarks.append(on_the_commonest(len(genes)))
        order = commonest(np.array([carriers.get(gene, 0) for gene in genes]), genes)
        genes = [genes[k] for k in sorted(order[:top])]
    for gene in genes:
        if len(alike := spellings[_plain(gene)]) > 1 and not {*alike} <= {*options.gene_names}:
            raise InputError(f"{alike[0]!r} and {alike[1]!r} seem to be one gene; spell them alike")
    return checked_names(genes)


def _plain(gene: str) -> str:
    return unicodedata.normalize("NFKC", gene).casefold().rstrip(".")
