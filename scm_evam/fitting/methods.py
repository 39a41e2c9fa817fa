"""Fit a model of any family to a cohort."""

import importlib
import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from scm_evam.data.cohort import Cohort
from scm_evam.engine.workers import one_blas_thread
from scm_evam.fitting.fitted import Fitted
from scm_evam.model.errors import InputError, checked_choice, checked_count
from scm_evam.model.scm import SCM

if TYPE_CHECKING:
    import pandas as pd

# The module of each method. Its fitter there is fit_<method>(cohort, seed, **options).
_MODULES = {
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
DEFAULT_METHOD = "mhn"


def fit(cohort: "pd.DataFrame", method: str = DEFAULT_METHOD, seed: int = 0, **options: Any) -> SCM:
    """A model of the cohort, which has a row for each sample and a 0/1 column for each gene.

    The methods are ot, oncobn, cbn, hesbcn, mhn, omhn, hyperhmm and hypertraps. MHN and oMHN take
    `penalty`, by default cross-validated; HyperTraPS takes `order`, `draws` and `prior_sd`.
    `info["fit"]` of the result records the method, options, log-likelihood and convergence.

    Raises TooLargeError at once for a cohort that is too large for the method.

    >>> import scm_evam as se
    >>> model = fit(se.sample(se.example("figure1"), 200), "mhn", penalty=0.01)
    >>> model, model.info["fit"]["converged"]
    (<MHN of 4 genes: A, B, C, D>, True)
    """
    return fit_cohort(Cohort.from_frame(cohort), method, seed, options)


def fit_cohort(
    cohort: Cohort, method: str, seed: int, options: Mapping[str, Any], draws: bool = True
) -> SCM:
    """As `fit`. A caller that needs no posterior `draws` is spared their cost."""
    method, seed = checked_method(method), checked_seed(seed)
    require_options(method, options)
    if not draws and "draws" in options_of(method):
        options = {**options, "draws": 0}
    fitter = _fitter(method)
    with one_blas_thread:
        model = fitter(cohort, seed, **options)
    if isinstance(model, Fitted):
        outcome = {"log_likelihood": model.log_likelihood, "converged": model.converged}
        model = model.model.with_info(fit={"options": model.options, **outcome, **model.details})
    record = {"method": method, "seed": seed, "samples": cohort.size}
    shares = cohort.step_weights
    seen = {"mutations": float(shares @ range(len(shares))), "wild_type": float(shares[0])}
    return model.with_info(fit=record | model.info["fit"] | {"cohort": seen})


def checked_method(method: object) -> str:
    """The method's name, which may be typed as the field writes it: "H-ESBCN", "oMHN"."""
    plain = method.replace("-", "").casefold() if isinstance(method, str) else None
    return checked_choice(plain if plain in METHODS else method, "the method", METHODS)


def checked_seed(seed: Any) -> int:
    checked_count(seed, "seed", 0)
    return int(seed)  # Not through a float, which would merge large seeds.


def checked_options(options: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"fit_options must be a mapping, as {{'penalty': 0.01}}, not {options!r}")
    return dict(options or {})


def rank_options_in(options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `rank`, whose `method` and `n` go by other names beside those of a fit."""
    from scm_evam.analysis.ranking import rank

    renamed = {"rank_method": "method", "rank_n": "n"}
    taken = ("model", "objective", "seed", *renamed.values())
    known = [name for name in (*inspect.signature(rank).parameters, *renamed) if name not in taken]
    for name in options:
        if name not in known:
            raise InputError(
                f"a ranking has no option {name!r}, only {', '.join(known)}; options of the fit "
                "go in fit_options"
            )
    return {renamed.get(name, name): value for name, value in options.items()}


@cache
def options_of(method: str) -> tuple[str, ...]:
    """The names of the options that a method takes."""
    return tuple(inspect.signature(_fitter(method)).parameters)[2:]


def require_options(method: str, options: Mapping[str, Any]) -> None:
    known = options_of(method)
    for name in options:
        if name not in known:
            takes = f"its options are {', '.join(known)}" if known else "it takes none"
            raise InputError(f"the method {method} has no option {name!r}; {takes}")


def _fitter(method: str) -> Callable[..., SCM | Fitted]:
    return getattr(importlib.import_module(f"scm_evam.fitting.{_MODULES[method]}"), f"fit_{method}")
