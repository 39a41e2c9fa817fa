"""What the fitters of OT, OncoBN, CBN and H-ESBCN share."""

from collections.abc import Mapping

from scm_evam.data.cohort import Cohort
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Floats


def commonest_first(cohort: Cohort) -> Cohort:
    """The genes by falling frequency and then by name, so that no fit depends on their order."""
    seen = cohort.counts @ cohort.genotypes
    order = sorted(range(len(seen)), key=lambda column: (-seen[column], cohort.genes[column]))
    return cohort.reordered(order)


def in_order_of(cohort: Cohort, parents: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The same DAG, with genes and parents in the order of the cohort's columns."""
    return {gene: sorted(parents[gene], key=cohort.genes.index) for gene in cohort.genes}


def only_errors(cohort: Cohort, values: Floats) -> list[str]:
    """The genes that were seen but have a rate or probability of 0, being taken for errors."""
    return [cohort.genes[k] for k in (cohort.genotypes.any(axis=0) & (values == 0)).nonzero()[0]]


def require_genes(cohort: Cohort, most: int, method: str, instead: str) -> None:
    if len(cohort.genes) > most:
        raise TooLargeError(
            f"{method} fits up to {most:,} genes, and the cohort has {len(cohort.genes):,}; "
            f"keep the genes that are mutated most often, by reading with top=12{instead}"
        )
