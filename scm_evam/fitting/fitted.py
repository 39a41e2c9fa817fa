"""What every fitter returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scm_evam.fitting.refits import Refit
from scm_evam.model.scm import SCM


@dataclass(frozen=True)
class Fitted:
    """A model, with the `options` that were used and the `details` particular to its method.

    A fitter that has weighed priors gives so many `refits` under them, without weighing again.
    """

    model: SCM
    options: Mapping[str, Any]
    log_likelihood: float
    converged: bool = True
    details: Mapping[str, Any] = field(default_factory=dict)
    refits: Callable[[int], list[Refit]] | None = None
