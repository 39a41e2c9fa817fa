"""Fit a model of any family to a cohort, to trees or to pairs."""

import importlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from scm_evam.data.cohort import Cohort, Data, parts_of
from scm_evam.data.histories import Histories
from scm_evam.data.hypermutation import rows_left_out
from scm_evam.data.pairs import Pairs
from scm_evam.data.trees import Trees
from scm_evam.engine.simulation.noise import Seed
from scm_evam.engine.workers import one_blas_thread
from scm_evam.fitting.checks.doubt import doubt_about
from scm_evam.fitting.fitted import Fitted
from scm_evam.model.errors import InputError, checked_choice, checked_count, counted
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.scm import SCM

if TYPE_CHECKING:
    import pandas as pd

# The module of each method. Its fitter there is fit_<method>(cohort, seed, **options).
_MODULES = {
    "auto": "ensemble.fit",
    "landscape": "ensemble.fit",
    "ot": "ot",
    "oncobn": "oncobn.fit",
    "cbn": "cbn.fit",
    "hesbcn": "cbn.fit",
    "mhn": "mhn.fit",
    "omhn": "mhn.fit",
    "hyperhmm": "hyperhmm",
    "hypertraps": "hypertraps",
}
METHODS = tuple(_MODULES)
# It fits pairs alone, with losses, and keeps its own record.
REVERSIBLE = "reversible"
DEFAULT_METHOD = "auto"
# The methods that sum over gaps, and take covariates, trees and pairs.
GENERAL_METHODS = ("auto", "landscape", "mhn", "omhn")
_WHY_NOT = {
    **dict.fromkeys(("ot", "oncobn"), "its models have no order of events"),
    **dict.fromkeys(("cbn", "hesbcn"), "it allows for errors in single samples only"),
    **dict.fromkeys(("hyperhmm", "hypertraps"), "its models have steps, and no rates"),
}
# The methods that fit one family of models.
FAMILIES = tuple(method for method in METHODS if method != DEFAULT_METHOD)


def fit(
    cohort: Data,
    method: str = DEFAULT_METHOD,
    seed: Seed = 0,
    *,
    covariates: "pd.DataFrame | pd.Series | None" = None,
    weights: "pd.Series | None" = None,
    **options: Any,
) -> SCM:
    """Fit a model to a cohort, to mutation trees or to pairs of samples.

    Parameters
    ----------
    cohort : pandas.DataFrame, Trees, Pairs, or a list of them
        A cohort has a row for each sample and a 0/1 column for each gene. Missing cells, trees and
        pairs are taken by "auto", "landscape", "mhn" and "omhn", and refused by the other methods.
        The parts of a list need the same genes. Trees without a mutation are left out.
    method : str, default "auto"
        "auto" averages over the models that the data allow. The others fit one family:
        "landscape", "mhn", "omhn", "cbn", "hesbcn", "ot", "oncobn", "hyperhmm" or "hypertraps".
        "reversible" fits pairs or a phylogeny in which genes can be lost.
    seed : int, numpy.random.Generator or None, default 0
        One seed gives one model, whatever the order of the rows and columns.
    covariates : pandas.DataFrame, optional
        Differences between patients that act on the rates, indexed by sample or by patient: text or
        numbers, with gaps. The same four methods take them.
    weights : pandas.Series, optional
        The number of patients that each row or patient stands for, which need not be whole.
    **options
        A few samples with far more mutations than all the others are left out, unless
        ``hypermutated="keep"``. The other options are the method's own. "auto" takes `members`,
        `workers` and `scheduler`; MHN and oMHN take `penalty`, `folds` and `starts`; HyperTraPS
        takes `order`, `draws` and `prior_sd`. The manual's page on single families lists the rest.

    Returns
    -------
    SCM
        An Ensemble for "auto", and for HyperTraPS with draws. ``info["fit"]`` records the method,
        seed, options, log-likelihood and convergence, and any `doubt` about the fit. Rates are in
        the unit of time of any timed pairs, and the clock then has a mean time of sampling in it.

    Raises
    ------
    InputError
        If a cell is not 0, 1 or missing, a pair loses a gene, or the method cannot take the data,
        a covariate or an option.
    TooLargeError
        At once, if the cohort is too large for the method.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = fit(se.sample(se.example("figure1"), 200), "mhn", penalty=0.01)
    >>> model, model.info["fit"]["converged"]
    (<MHN of 4 genes: A, B, C, D>, True)
    >>> fit(se.sample_trees(model, 100), "mhn", penalty=0.01)
    <MHN of 4 genes: A, B, C, D>
    """
    model = fit_cohort(Cohort.of(cohort, covariates, weights), method, seed, options)
    sources = [
        part.source if isinstance(part, Trees | Pairs) else part.attrs.get("source")
        for part in parts_of(cohort)
    ]
    return model.with_info(source="; ".join(map(str, sources))) if all(sources) else model


def fit_cohort(
    cohort: Cohort,
    method: str,
    seed: Seed,
    options: Mapping[str, Any],
    draws: bool = True,
    checked: bool = True,
) -> SCM:
    """As `fit`. A caller that needs no posterior `draws`, or no doubt `checked`, saves time."""
    method, number = checked_method(method), checked_seed(seed)
    usual, own = without_hypermutated(cohort, options)
    if method == REVERSIBLE:
        return _with_losses(cohort, number, own)
    fitted = run_fitter(usual, method, number, own, draws)
    return recorded(fitted, cohort, usual, method, number, checked)


def recorded(
    fitted: Fitted, cohort: Cohort, usual: Cohort, method: str, seed: int, checked: bool = True
) -> SCM:
    """The model with the record of its fit to the `usual` part of the cohort."""
    if left_out := cohort.size - usual.size:
        fitted = replace(fitted, details={**fitted.details, "hypermutated": left_out})
    cohort, seen = usual, _own_values(usual.of_rows(usual.is_sample))
    if cohort.histories:
        fitted = replace(
            fitted, details={**fitted.details, **_about_order(cohort, cohort.histories)}
        )
    outcome = fitted.options, fitted.log_likelihood, fitted.converged
    with one_blas_thread:
        doubt = doubt_about(fitted.model, cohort) if checked else None
    record = FitRecord(method, seed, cohort.size, *outcome, seen, doubt, fitted.details)
    return fitted.model.with_info(fit=record.as_info())


def _with_losses(cohort: Cohort, seed: int, options: Mapping[str, Any]) -> SCM:
    require_options(REVERSIBLE, options)
    sources = cohort.histories.sources if cohort.histories else ()
    if len(sources) != 1 or not isinstance(sources[0], Pairs) or cohort.is_sample.any():
        raise InputError(
            "a cohort cannot identify gains and losses, since many rates give the same frequencies"
            "; the method reversible fits one set of timed pairs or one phylogeny"
        )
    if cohort.clinical or cohort.counts.sum() != len(set(sources[0].patients)):
        raise InputError("the method reversible takes no covariates or weights")
    return _fitter(REVERSIBLE)(sources[0], seed, **options)


def _own_values(samples: Cohort) -> dict[str, float] | None:
    """What plain samples give for each objective."""
    if not len(samples.counts):
        return None
    seen = {"mutations": float(samples.frequencies.sum())}
    if samples.gaps is None:
        seen["wild_type"] = float(samples.step_weights[0])
    return seen


def _about_order(cohort: Cohort, histories: Histories) -> dict[str, Any]:
    """The `data` in words, whether the rates are those of a `lineage`, and what was inferred."""
    samples, trees, paired = (
        round(cohort.counts[rows].sum())
        for rows in (cohort.is_sample, histories.has_trees, histories.has_pairs)
    )
    phylogenies = [p for source in histories.sources if (p := getattr(source, "phylogeny", None))]
    branches = sum(len(phylogeny.parents) - 1 for phylogeny in phylogenies)
    phrases = {
        counted(samples, "sample"): samples,
        f"the mutation trees of {counted(trees, 'patient')}": trees,
        f"pairs of samples from {counted(paired - branches, 'patient')}": paired - branches,
        **{f"a phylogeny of {counted(len(p.tips), 'sample')}": 1 for p in phylogenies},
    }
    return {
        "data": " and ".join(phrase for phrase, count in phrases.items() if count > 0),
        "lineage": bool(trees or phylogenies),
        "inferred_ancestors": bool(phylogenies),
    }


def without_hypermutated(
    cohort: Cohort, options: Mapping[str, Any]
) -> tuple[Cohort, dict[str, Any]]:
    """The samples that are fitted, and the options that are the method's own."""
    own = dict(options)
    apart = rows_left_out(cohort, own.pop("hypermutated", "leave_out"))
    return cohort.of_rows(~apart).merged() if apart.any() else cohort, own


def run_fitter(
    cohort: Cohort, method: str, seed: int, options: Mapping[str, Any], draws: bool
) -> Fitted:
    require_options(method, options)
    if cohort.histories:
        cohort.histories.require_fittable()
        if not cohort.genotypes.any():
            raise InputError("no gene is gained in any pair, so there is nothing to fit")
    if method not in GENERAL_METHODS:
        instead = f"fit {', '.join(GENERAL_METHODS[:-1])} or {GENERAL_METHODS[-1]}"
        if cohort.histories:
            raise InputError(
                f"the method {method} takes no trees or pairs: {_WHY_NOT[method]}; {instead}"
            )
        cohort.require_complete(f"the method {method}", f"{instead}, or ")
        if cohort.clinical:
            raise InputError(f"the method {method} takes no covariates; {instead}")
    if not draws and "draws" in options_of(method):
        options = {**options, "draws": 0}
    with one_blas_thread:
        return _fitter(method)(cohort, seed, **options)


def checked_method(method: object) -> str:
    """The method's name, which may be typed as the field writes it: "H-ESBCN", "oMHN"."""
    plain = method.replace("-", "").casefold() if isinstance(method, str) else None
    return checked_choice(
        plain if plain in METHODS else method, "the method", (*METHODS, REVERSIBLE)
    )


def checked_seed(seed: Any) -> int:
    """A number that the record of the fit can hold, and that repeats it."""
    if seed is None or isinstance(seed, np.random.Generator):
        return int(np.random.default_rng(seed).integers(2**31))
    checked_count(seed, "seed", 0)
    return int(seed)  # Not through a float, which would merge large seeds.


def checked_options(options: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"fit_options must be a mapping, as {{'penalty': 0.01}}, not {options!r}")
    return dict(options or {})


@cache
def options_of(method: str) -> tuple[str, ...]:
    """The names of the options that a method takes."""
    return tuple(inspect.signature(_fitter(method)).parameters)[2:]


def options_by_method(
    methods: Iterable[str], options: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """Each of some methods, with those of the options that it takes."""
    names = list(dict.fromkeys(map(checked_method, methods)))
    if not names:
        raise InputError(f"name at least one method out of {', '.join(METHODS)}")
    taken = {method: (*options_of(method), "hypermutated") for method in names}
    for option in options:
        if not any(option in taken[method] for method in names):
            raise InputError(f"none of the methods {', '.join(names)} has the option {option!r}")
    return {
        method: {name: value for name, value in options.items() if name in taken[method]}
        for method in names
    }


def require_options(method: str, options: Mapping[str, Any]) -> None:
    known = options_of(method)
    for name in options:
        if name not in known:
            takes = f"its options are {', '.join(known)}" if known else "it takes none"
            raise InputError(f"the method {method} has no option {name!r}; {takes}")


def _fitter(method: str) -> Callable[..., Any]:
    module = _MODULES.get(method, f"{REVERSIBLE}.fit")
    return getattr(importlib.import_module(f"scm_evam.fitting.{module}"), f"fit_{method}")
