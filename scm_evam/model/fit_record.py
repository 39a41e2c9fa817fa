"""How a model was fitted. It is stored, and shown to users, as the plain data `info["fit"]`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

_REQUIRED = ("method", "seed", "samples", "options", "log_likelihood", "converged")
_OPTIONAL = ("cohort", "doubt")


@dataclass(frozen=True)
class FitRecord:
    """`cohort` has the samples' own value of each objective, by name.

    `doubt`, if there is one, is a sentence on why this fit cannot name a best target. `details`
    holds what only some methods record, such as error rates.
    """

    method: str
    seed: int
    samples: int
    options: Mapping[str, Any]
    log_likelihood: float
    converged: bool
    cohort: Mapping[str, float] | None = None
    doubt: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_info(cls, data: object) -> Self | None:
        """None for anything but a record, since users may keep what they like in `info`."""
        if not isinstance(data, Mapping) or not data.keys() >= set(_REQUIRED):
            return None
        details = dict(data)
        known = {name: details.pop(name, None) for name in (*_REQUIRED, *_OPTIONAL)}
        return cls(**known, details=details)

    def as_info(self) -> dict[str, Any]:
        required = {name: getattr(self, name) for name in _REQUIRED}
        optional = {name: getattr(self, name) for name in _OPTIONAL if getattr(self, name)}
        return required | dict(self.details) | optional
