"""The log-likelihood of each sample, tree or pair under any model."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from scm_evam.analysis.members import weighted
from scm_evam.data.cohort import Cohort, Data, by_sample, genes_of, parts_of, with_text_index
from scm_evam.data.histories import Change, Clone, require_few_drivers
from scm_evam.data.pairs import Pairs
from scm_evam.data.phylogeny import Phylogeny
from scm_evam.data.trees import Trees
from scm_evam.fitting.checks.chances import chances_of
from scm_evam.fitting.checks.misreading import with_errors
from scm_evam.fitting.checks.ordered_chances import log_chances_of_pairs, log_chances_of_trees
from scm_evam.model.covariates import Value
from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints, distinct
from scm_evam.model.scm import SCM, require_model

# The covariates that are known of a sample, each with its value.
Patient = tuple[tuple[str, Value], ...]
Observed = TypeVar("Observed")

_MOST_COMPLETIONS, MOST_DRIVERS = 1 << 22, 14


def log_likelihood(
    model: SCM,
    data: Data,
    covariates: pd.DataFrame | pd.Series | None = None,
    *,
    errors: bool = True,
) -> pd.Series:
    """Give the log of the model's exact probability of each sample, tree or pair.

    Parameters
    ----------
    model : SCM
        The model, treated or not. An ensemble gives the log of the weighted mean over its members.
    data : pandas.DataFrame, Trees, Pairs, Phylogeny, or a list of them
        A cohort has a row for each sample and a 0/1 column for each of the model's genes, in any
        order, and its missing cells are summed over. Trees and pairs need a timed model, and lack
        any of its genes that they do not list. A Phylogeny is summed over its ancestors.
    covariates : pandas.DataFrame, optional
        The model's covariates, indexed by sample or by patient. The probability is then that among
        patients with those values. Where they are not known, it is averaged over the strata.
    errors : bool, default True
        Whether to allow for the error rates in the record of an OT, OncoBN, CBN or H-ESBCN fit,
        as the fit did. Other models, and treated ones, have none.

    Returns
    -------
    pandas.Series
        A value for each sample, tree or pair, which is -inf for an impossible one. It is indexed
        as the cohort, by the trees' names, or by the pairs' patients. A tree is summed over the
        orders of its clones' drivers, and is not conditioned on having a mutation. It is
        integrated numerically past 65,536 subtrees, or if a treatment begins or ends late.

    Raises
    ------
    InputError
        If the cohort's genes are not the model's, a cell is not 0, 1 or missing, or a covariate is
        not the model's.
    TooLargeError
        At once, if a sample has more than 22 mutations and the model is timed or stepped. Its
        gaps count as mutations. Also if all the gaps can be filled in over 4 million ways, a
        clone has more than 14 drivers, or a pair gains more than 22 genes.

    Examples
    --------
    >>> import pandas as pd
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> log_likelihood(model, pd.DataFrame({"B": [0, 1], "A": [0, 0]})).round(3).tolist()
    [-0.693, -inf]
    >>> tree = se.Tree("P1", "T1", (-1, 0), (("A",), ("B",)))
    >>> log_likelihood(model, se.Trees(("A", "B"), [tree])).round(3).to_dict()
    {'T1': -0.981}
    """
    require_model(model)
    parts = [data] if isinstance(data, Phylogeny) else parts_of(data)
    return pd.concat([_of_part(model, part, covariates, errors) for part in parts])


def _of_part(
    model: SCM,
    part: pd.DataFrame | Trees | Pairs | Phylogeny,
    covariates: pd.DataFrame | pd.Series | None,
    errors: bool,
) -> pd.Series:
    has_losses = not all(member.clock.accumulates for member in model.members)
    if isinstance(part, Phylogeny) or (has_losses and isinstance(part, Pairs)):
        from scm_evam.fitting.reversible.likelihood import log_likelihoods

        return log_likelihoods(model, part)
    part = _of_genes(model, part, may_have_more=False)
    if isinstance(part, Trees | Pairs):
        covariates = with_text_index(covariates)
    if isinstance(part, Trees):
        require_few_drivers(part, MOST_DRIVERS, "a likelihood")
        index = pd.Index([tree.name for tree in part], name="tree")
        patients = _patients(covariates, pd.Index([tree.patient for tree in part]))
        logs = as_patients(model, log_chances_of_trees, list(map(Clone.root_of, part)), patients)
    elif isinstance(part, Pairs):
        index = pd.Index(part.patients, name="patient")
        patients = _patients(covariates, index)
        logs = as_patients(model, log_chances_of_pairs, Change.each_of(part), patients)
    else:
        Cohort.from_frame(part)
        index, gaps = part.index, part.isna().to_numpy()
        present = part.to_numpy(dtype=float, na_value=np.nan) == 1
        logs = log_chances_of_samples(model, present, gaps, _patients(covariates, index), errors)
    return pd.Series(logs, index, name="log_likelihood")


def _patients(covariates: pd.DataFrame | pd.Series | None, names: pd.Index) -> list[Patient]:
    if covariates is None:
        return [()] * len(names)
    table = by_sample(covariates, names, "the covariates")
    return [
        tuple((str(name), value) for name, value in row if not pd.isna(value))
        for row in (zip(table, values, strict=True) for values in table.to_numpy(dtype=object))
    ]


def as_patients(
    model: SCM,
    log_chances_of: Callable[[SCM, list[Observed]], Floats],
    observed: Sequence[Observed],
    patients: Sequence[Patient],
) -> Floats:
    """The log chance of each observation, under the model that is narrowed to its patient."""
    groups: dict[Patient, list[int]] = {}
    for row, patient in enumerate(patients):
        groups.setdefault(patient, []).append(row)
    logs = np.empty(len(patients))
    for patient, rows in groups.items():
        logs[rows] = log_chances_of(model.given(dict(patient)), [observed[row] for row in rows])
    return logs


def log_chances_of_samples(
    model: SCM, present: Bools, gaps: Bools, patients: Sequence[Patient], errors: bool = True
) -> Floats:
    """As `log_likelihood`, for rows over the model's genes."""

    def of_rows(narrowed: SCM, rows: list[int]) -> Floats:
        cells, which = distinct(np.hstack([present[rows], gaps[rows]]))
        completions, sample = _completions(*np.hsplit(cells, 2))
        genotypes, place = distinct(completions)
        found = log_chances(narrowed, genotypes, errors)[place]
        return np.logaddexp.reduceat(found, np.searchsorted(sample, range(len(cells))))[which]

    return as_patients(model, of_rows, range(len(present)), patients)


def _completions(present: Bools, gaps: Bools) -> tuple[Bools, Ints]:
    """Every way to fill the gaps, and the row that each comes from, in rising order."""
    counts = gaps.sum(axis=1)
    if counts.any() and np.exp2(counts.clip(max=64)).sum() > _MOST_COMPLETIONS:
        raise TooLargeError(
            f"an exact likelihood fills the gaps in every way, and the limit is "
            f"{_MOST_COMPLETIONS:,} ways, but samples here have up to {counts.max()} gaps; keep "
            "fewer of the genes that were not profiled everywhere"
        )
    sample = np.repeat(np.arange(len(present)), 1 << counts)
    filled, numbers = present[sample], np.arange(len(sample)) - np.searchsorted(sample, sample)
    for column in np.flatnonzero(gaps.any(axis=0)):
        rows = np.flatnonzero(gaps[sample, column])
        numbers[rows], filled[rows, column] = np.divmod(numbers[rows], 2)
    return filled, sample


def cohort_for(
    model: SCM, data: Data, may_have_more: bool = False, weights: pd.Series | None = None
) -> Cohort:
    """The samples, trees and pairs, with their genes in the model's order."""
    require_model(model)
    parts = [_of_genes(model, part, may_have_more) for part in parts_of(data)]
    return Cohort.of(parts, weights=weights)


def _of_genes(
    model: SCM, part: pd.DataFrame | Trees | Pairs, may_have_more: bool
) -> pd.DataFrame | Trees | Pairs:
    if isinstance(part, Trees | Pairs):
        shown = part.present if isinstance(part, Trees) else part.before | part.after
        genes = np.compress(shown.any(axis=0), part.genes).tolist()
        advice = "of_genes(model.genes)"
    else:
        genes, advice = genes_of(part), "cohort[list(model.genes)]"
        if missing := [gene for gene in model.genes if gene not in genes]:
            raise InputError(f"the cohort has no column for the model's gene {missing[0]!r}")
    extra = [gene for gene in genes if gene not in model.genes]
    if extra and not may_have_more:
        raise InputError(f"the model has no gene {extra[0]!r}; keep only its genes, with {advice}")
    if isinstance(part, Trees | Pairs):
        return part if part.genes == model.genes else part.of_genes(model.genes)
    return part.rename(columns=str)[list(model.genes)]


def log_chances(model: SCM, genotypes: Bools, errors: bool = True) -> Floats:
    """For whole genotypes, averaged over the strata."""
    shared = with_errors(model.fit)
    has_errors = shared or any(with_errors(member.fit) for member in model.members)
    with np.errstate(divide="ignore"):
        if not errors or model.interventions or not has_errors:
            return np.log(chances_of(model, genotypes))
        logs = [
            np.log(weight) + (with_errors(member.fit) or shared or log_chances)(member, genotypes)
            for weight, member in weighted(model)
        ]
    return np.logaddexp.reduce(logs)
