"""What every fitter returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scm_evam.model.scm import SCM


@dataclass(frozen=True)
class Fitted:
    """A model, with the `options` that were used and the `details` particular to its method."""

    model: SCM
    options: Mapping[str, Any]
    log_likelihood: float
    converged: bool = True
    details: Mapping[str, Any] = field(default_factory=dict)
