"""CBN and H-ESBCN: restrictions, rates and one rate of misreading, on a shared likelihood."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.engine.exact.sweeps import Array
from scm_evam.fitting import dags
from scm_evam.fitting.cbn.lattice import Lattice, lattice_for_rates, lattice_for_search
from scm_evam.fitting.cbn.rates import MOST_ODDS, RateFit, final_fit, first_guess
from scm_evam.fitting.cbn.search import RANDOM_MOVES, TOLERANCE, Plan, Search
from scm_evam.fitting.fitted import Fitted
from scm_evam.model import families
from scm_evam.model.errors import InputError, checked_choice, checked_count
from scm_evam.model.families import Parents
from scm_evam.model.genotypes import names_in, require_known
from scm_evam.model.mechanisms import Restriction
from scm_evam.model.refusals import causal_order
from scm_evam.model.relations import RELATIONS
from scm_evam.model.scm import SCM

MOST_GENES = 32
# By default there are so many climbs for each relation, and fewer past a lattice of this size.
CLIMBS_FOR_A_RELATION, FEWEST_CLIMBS, CHEAP_LATTICE = 20, 6, 1 << 9
# A step of a climb fits as many changes as sum over so many genotypes, and a few for each gene.
GENOTYPES_IN_A_STEP, CHANGES_FOR_A_GENE = 1 << 18, 2
# An edge must gain more than the search can resolve, or a tie could decide it.
LEAST_EDGE_COST = 2 * TOLERANCE
# A fit outside the bound on errors is made again, with the odds of an error cut by each in turn.
ODDS_CUTS = (0.9, 0.8, 0.65, 0.5, 0.3, 0.1, 0.01, 1e-4)
LEAST_ODDS = 1e-9
# Such cuts cost about 1 in log-likelihood for each mutation out of bounds. A search fears more.
BOUND_PRICE = 3.0


def fit_cbn(
    cohort: Cohort,
    seed: int,
    *,
    climbs: int | None = None,
    parents: Parents | None = None,
    errors: str = "bounded",
) -> Fitted:
    """The CBN of greatest likelihood that so many `climbs` find.

    With `parents`, there is no search, and only the rates and the error rate are fitted.
    """
    climbs = None if climbs is None else checked_count(climbs, "climbs")
    problem = _Problem(cohort, "CBN", errors)
    if parents is None:
        fitted = problem.searched(seed, climbs, LEAST_EDGE_COST)
    else:
        fitted = problem.with_structure(_structure_of(parents, problem.ordered.genes))
        parents = {gene: list(rule.needs) for gene, rule in _rules(fitted.model).items()}
    return replace(fitted, options={"climbs": climbs, "parents": parents, "errors": errors})


def fit_hesbcn(
    cohort: Cohort,
    seed: int,
    *,
    climbs: int | None = None,
    criterion: str = "bic",
    errors: str = "bounded",
) -> Fitted:
    """The H-ESBCN of least "bic" or "aic" that so many `climbs` find."""
    climbs = None if climbs is None else checked_count(climbs, "climbs")
    criterion = checked_choice(criterion, "criterion", ("bic", "aic"))
    costs = {"bic": math.log(cohort.counts.sum()), "aic": 2.0}
    fitted = _Problem(cohort, "H-ESBCN", errors).searched(seed, climbs, costs[criterion] / 2)
    parameters = 1 + sum(1 + len(rule.needs) for rule in _rules(fitted.model).values())
    scores = {name: cost * parameters - 2 * fitted.log_likelihood for name, cost in costs.items()}
    options = {"climbs": climbs, "criterion": criterion, "errors": errors}
    return replace(fitted, options=options, details={**fitted.details, **scores})


def quick_hesbcn(
    cohort: Cohort, seed: int, start: SCM | None = None, climbs: int = 1, tries: float = math.inf
) -> Fitted:
    """A rough H-ESBCN by BIC, with bounded errors, for one member of an ensemble.

    The search begins at the restrictions of `start`, and tries at most `tries` other structures.
    The rates are those of the search, so past 12 genes the likelihood is only approximate.
    """
    problem = _Problem(cohort, "H-ESBCN", "bounded")
    lattice = lattice_for_search(problem.ordered, problem.method)
    edge_cost = math.log(cohort.counts.sum()) / 2
    rules = {} if start is None else _rules(start)
    genes = problem.ordered.genes
    structure = _structure_of({gene: rule.needs for gene, rule in rules.items()}, genes)
    for gene, rule in rules.items():
        structure[1, genes.index(gene)] = RELATIONS.index(rule.relation)
    fit = problem.search(lattice, structure, seed, edge_cost, Plan(climbs, tries=tries))
    return problem.fitted(fit, lattice)


class _Problem:
    """A cohort to be fitted by one of the two methods. Structures number the `ordered` genes."""

    def __init__(self, cohort: Cohort, method: str, errors: str) -> None:
        dags.require_genes(cohort, MOST_GENES, method, ", or fit ot, oncobn or mhn")
        self.cohort, self.ordered, self.method = cohort, dags.commonest_first(cohort), method
        self.relations = 1 if method == "CBN" else len(RELATIONS)
        self.bounded = dags.are_bounded(errors)
        self.most_odds = _most_odds(self.ordered) if self.bounded else MOST_ODDS

    def searched(self, seed: int, climbs: int | None, edge_cost: float) -> Fitted:
        small = lattice_for_search(self.ordered, self.method)
        full = lattice_for_rates(self.ordered, self.method)
        no_edges = np.zeros((2, small.genes), np.int64)
        near = self.search(small, no_edges, seed, edge_cost, self._plan(small, climbs))
        return self._closely(full, near.structure, near)

    def _plan(self, lattice: Lattice, climbs: int | None) -> Plan:
        size = len(lattice.genotypes)
        usual = self.relations * CLIMBS_FOR_A_RELATION * min(CHEAP_LATTICE / size, 1) ** (1 / 3)
        return Plan(
            climbs or max(round(usual), FEWEST_CLIMBS),
            shortlist=max(GENOTYPES_IN_A_STEP // size, CHANGES_FOR_A_GENE * lattice.genes),
            # The most promising changes soon undo a few random ones.
            random_moves=max(RANDOM_MOVES, lattice.genes // 2),
            bound_price=BOUND_PRICE * self.bounded,
        )

    def with_structure(self, structure: Array) -> Fitted:
        full = lattice_for_rates(self.ordered, self.method)
        return self._closely(full, structure, first_guess(full, self.most_odds))

    def search(
        self, lattice: Lattice, start: Array, seed: int, edge_cost: float, plan: Plan
    ) -> RateFit:
        def best(structure: Array, most_odds: float, plan: Plan) -> RateFit:
            search = Search(lattice, self.relations, max(edge_cost, LEAST_EDGE_COST), seed, plan)
            return search.best(structure, most_odds)

        # With fewer errors, an edge may have to go. One more climb finds that.
        first, one_more = best(start, self.most_odds, plan), plan._replace(climbs=1)
        return self._within_bound(first, lambda fit: best(fit.structure, fit.most_odds, one_more))

    def _closely(self, lattice: Lattice, structure: Array, near: RateFit) -> Fitted:
        first = final_fit(lattice, structure, near)
        fit = self._within_bound(first, lambda fit: final_fit(lattice, structure, fit))
        return self.fitted(fit, lattice)

    def _within_bound(self, first: RateFit, refit: Callable[[RateFit], RateFit]) -> RateFit:
        def attempts(fit: RateFit) -> Iterator[tuple[RateFit, float]]:
            for cut in ODDS_CUTS:
                yield fit, dags.overreach_of(self._model(fit, self.ordered), self.ordered)
                odds = cut * fit.error_rate / (1 - fit.error_rate)
                if odds < LEAST_ODDS:
                    return
                fit = refit(fit._replace(most_odds=odds))

        return dags.first_within_bound(attempts(first)) if self.bounded else first

    def fitted(self, fit: RateFit, lattice: Lattice) -> Fitted:
        details: dict[str, Any] = {
            "exact_likelihood": len(lattice.genotypes) == 1 << lattice.genes,
            "error_rate": fit.error_rate,
            "only_errors": dags.only_errors(self.ordered, fit.rates),
        }
        return Fitted(self._model(fit, self.cohort), {}, fit.log_likelihood, fit.converged, details)

    def _model(self, fit: RateFit, columns: Cohort) -> SCM:
        """The model, with its genes in the order of `columns`."""
        genes, (masks, codes) = self.ordered.genes, fit.structure.tolist()
        parents = {
            gene: [parent for bit, parent in enumerate(genes) if mask >> bit & 1]
            for gene, mask in zip(genes, masks, strict=True)
        }
        needs = dags.in_order_of(columns, parents)
        rates = dict(zip(genes, fit.rates.tolist(), strict=True))
        if self.relations == 1:
            return families.cbn(needs, rates)
        relations = {gene: RELATIONS[code] for gene, code in zip(genes, codes, strict=True)}
        return families.hesbcn(needs, rates, relations)


def _most_odds(cohort: Cohort) -> float:
    """The odds of an error at which a model that fits each gene's frequency meets the bound.

    Real models fit less well, so each fit is checked too. This limit spares most a second search.
    """
    seen, odds = dags.frequencies(cohort), np.geomspace(LEAST_ODDS, MOST_ODDS, 2000)[:, None]
    true = ((seen - odds * (1 - seen)) / (1 - odds)).clip(0, 1)
    inside = np.logical_and.accumulate(dags.overreach(true, seen) == 0)
    return float(odds[inside].max(initial=LEAST_ODDS))


def _rules(model: SCM) -> Mapping[str, Restriction]:
    return cast(Mapping[str, Restriction], model.natural)


def _structure_of(parents: Parents, genes: tuple[str, ...]) -> Array:
    """A gene that is not listed has no parents. Every relation is AND."""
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
