"""CBN and H-ESBCN: restrictions, rates and one rate of misreading, on a shared likelihood."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.engine.exact.sweeps import Array
from scm_evam.fitting.cbn.lattice import Lattice, lattice_for_rates, lattice_for_search
from scm_evam.fitting.cbn.rates import final_fit
from scm_evam.fitting.cbn.search import TOLERANCE, Search
from scm_evam.fitting.dags import commonest_first, in_order_of, only_errors, require_genes
from scm_evam.model import families
from scm_evam.model.errors import InputError, checked_choice, checked_count
from scm_evam.model.families import Parents
from scm_evam.model.genotypes import names_in, require_known
from scm_evam.model.mechanisms import RELATIONS
from scm_evam.model.refusals import causal_order
from scm_evam.model.scm import SCM

MOST_GENES = 32
# Up to 9 genes there are 20 climbs for each relation by default, and fewer as they cost more.
CLIMBS_FOR_A_RELATION, FEWEST_CLIMBS = 20, 5


def fit_cbn(
    cohort: Cohort, seed: int, *, climbs: int | None = None, parents: Parents | None = None
) -> SCM:
    """The CBN of greatest likelihood that so many `climbs` find.

    With `parents`, there is no search, and only the rates and the error rate are fitted.
    """
    # An edge must gain more than the search can resolve, or a tie could decide it.
    found = _fit(cohort, "CBN", seed, climbs, parents, relations=1, edge_cost=2 * TOLERANCE)
    needs, rates, _, record = found
    options = {"climbs": climbs, "parents": None if parents is None else needs}
    return families.cbn(needs, rates).with_info(fit={"options": options, **record})


def fit_hesbcn(
    cohort: Cohort, seed: int, *, climbs: int | None = None, criterion: str = "bic"
) -> SCM:
    """The H-ESBCN of least "bic" or "aic" that so many `climbs` find."""
    criterion = checked_choice(criterion, "criterion", ("bic", "aic"))
    costs = {"bic": math.log(cohort.size), "aic": 2.0}
    edge_cost = max(costs[criterion] / 2, 2 * TOLERANCE)
    found = _fit(cohort, "H-ESBCN", seed, climbs, None, len(RELATIONS), edge_cost)
    needs, rates, relations, record = found
    parameters = sum(map(len, needs.values())) + len(rates) + 1
    for name, cost in costs.items():
        record[name] = cost * parameters - 2 * record["log_likelihood"]
    options = {"climbs": climbs, "criterion": criterion}
    return families.hesbcn(needs, rates, relations).with_info(fit={"options": options, **record})


def _fit(
    cohort: Cohort,
    method: str,
    seed: int,
    climbs: int | None,
    parents: Parents | None,
    relations: int,
    edge_cost: float,
) -> tuple[dict[str, list[str]], dict[str, float], dict[str, str], dict[str, Any]]:
    """Each gene's parents, rate and relation, and the record of the fit."""
    require_genes(cohort, MOST_GENES, method, ", or fit ot, oncobn or mhn")
    climbs = None if climbs is None else checked_count(climbs, "climbs")
    ordered = commonest_first(cohort)
    genes = ordered.genes
    if parents is None:
        searched = lattice_for_search(ordered, method)
        lattice = lattice_for_rates(ordered, method)
        near = Search(searched, relations, edge_cost, seed).best(
            climbs or _default_climbs(searched, relations)
        )
        structure = near.structure
    else:
        structure, near = _structure_of(parents, genes), None
        lattice = lattice_for_rates(ordered, method)
    rates, error_rate, fit = final_fit(lattice, structure, near)
    needs = {
        gene: [parent for bit, parent in enumerate(genes) if mask >> bit & 1]
        for gene, mask in zip(genes, structure[0].tolist(), strict=True)
    }
    record = {
        "log_likelihood": fit.log_likelihood,
        "converged": fit.converged,
        "exact_likelihood": len(lattice.genotypes) == 1 << len(genes),
        "error_rate": error_rate,
        "only_errors": only_errors(ordered, rates),
    }
    return (
        in_order_of(cohort, needs),
        dict(zip(genes, rates.tolist(), strict=True)),
        {gene: RELATIONS[code] for gene, code in zip(genes, structure[1], strict=True)},
        record,
    )


def _default_climbs(lattice: Lattice, relations: int) -> int:
    relative_cost = (lattice.genes / 9) ** 3 * len(lattice.genotypes) / 2**9
    climbs = round(relations * CLIMBS_FOR_A_RELATION / max(relative_cost, 1) ** 0.7)
    return max(climbs, FEWEST_CLIMBS)


def _structure_of(parents: Parents, genes: tuple[str, ...]) -> Array:
    """A gene that is not listed has no parents."""
    if not isinstance(parents, Mapping):
        raise InputError(f"give each gene's parents in a mapping, not {type(parents).__name__}")
    require_known(parents, genes, "parents")
    needs = {gene: names_in(parents.get(gene, ())) for gene in genes}
    structure = np.zeros((2, len(genes)), np.int64)
    for column, gene in enumerate(genes):
        require_known(needs[gene], genes, f"the parents of {gene!r}")
        structure[0, column] = sum(1 << genes.index(parent) for parent in needs[gene])
    causal_order(needs)
    return structure
