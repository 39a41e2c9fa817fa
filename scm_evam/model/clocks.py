"""Clocks: what a propensity is, when a tumour is sampled, and what has a meaning.

How each kind of clock is solved and simulated is in `engine/processes`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import ClassVar

import numpy as np

from scm_evam.model.errors import InputError, Parameter, checked_number
from scm_evam.model.interventions import OBSERVATION, Kill, Policy, Replace, Scale, Scheduled
from scm_evam.model.mechanisms import Mechanism, Restriction, written
from scm_evam.model.notation import LATEX, Notation
from scm_evam.model.refusals import check_untimed
from scm_evam.model.sampling_law import EXPONENTIAL, SamplingLaw
from scm_evam.model.sampling_times import AtRate, AtTimes, Sampling, Time, as_sampling, in_steps


class Clock(ABC):
    """What any code may ask of a clock, in place of testing its class."""

    name: ClassVar[str]
    # Whether events have an order, so that `time`, `at` and `start` have a meaning.
    has_time: ClassVar[bool] = True
    # Whether propensities are rates in continuous time.
    has_rates: ClassVar[bool] = False
    # Whether times are whole numbers of steps.
    counts_steps: ClassVar[bool] = False
    # Whether a gene's course depends on its ancestors alone. Steps are shared by all genes.
    genes_evolve_apart: ClassVar[bool] = True
    hitting_is_heuristic: ClassVar[bool] = False
    # Whether a gene, once gained, stays until an intervention takes it away.
    accumulates: ClassVar[bool] = True
    losses: Mapping[str, Mechanism] = MappingProxyType({})
    observation: Mechanism | None = None
    sampling_law: SamplingLaw | None = None
    step_weights: tuple[float, ...] | None = None

    @property
    def has_default_sampling(self) -> bool:
        """Whether there are frequencies without a `time`."""
        return True

    @property
    def used_weights(self) -> tuple[float, ...]:
        """The step weights without the last steps, which no tumour takes."""
        weights = self.step_weights or ()
        return weights[: max([2, *(steps + 1 for steps, weight in enumerate(weights) if weight)])]

    @abstractmethod
    def default_sampling(self) -> Sampling:
        """When tumours are sampled if no `time` is given."""

    def sampling(self, time: Time) -> Sampling:
        """What `time` means under this clock."""
        if time is None:
            return self.default_sampling()
        self.require_time("a sampling time")
        return in_steps(as_sampling(time)) if self.counts_steps else as_sampling(time)

    def require_time(self, what: str) -> None:
        """Refuse `what` if events have no order."""
        if not self.has_time:
            raise InputError(
                what,
                " has no meaning in an untimed model (OT, OncoBN), which describes only what is "
                "seen at sampling; use a timed or stepped model",
            )

    def require_accumulation(self, what: str) -> None:
        """Refuse `what` if genes can be lost."""
        if not self.accumulates:
            raise InputError(
                what,
                " is not offered for a reversible model, since it assumes that a gene once gained "
                "is never lost",
            )

    def check_entry(self, entry: Scheduled) -> None:
        """Refuse an intervention that has no meaning under this clock."""
        if entry.at or entry.until is not None:
            self.require_time("a time of intervention (at, until)")
        if isinstance(entry.operator, Kill) and entry.operator.when:
            self.require_time("a conditional kill, which depends on the order of events,")
        if isinstance(entry.operator, Policy):
            self.require_time("a policy, which depends on the order of events,")

    def check_mechanisms(  # noqa: B027 (most clocks take any)
        self, mechanisms: Mapping[str, Mechanism], changed: Iterable[str]
    ) -> None:
        """Refuse mechanisms that have no meaning under this clock. Only the `changed` are new."""

    @abstractmethod
    def equations(self, notation: Notation) -> list[str]:
        """The structural equation that all genes share, and the law of sampling."""

    def restriction_equation(self, gene: str, rule: Restriction, notation: Notation) -> str:
        """The equation of a gene with a restriction, in the form that the paper gives it."""
        return written(rule, gene, notation)


@dataclass(frozen=True)
class Timed(Clock):
    """The clock of continuous time, under which propensities are rates.

    Parameters
    ----------
    observation : Mechanism, optional
        The rate of being sampled in each genotype, as in an oMHN. By default that rate is 1.
    sampling_law : SamplingLaw, optional
        The distribution of the time of sampling, in place of Exp(1). A `time` replaces it.

    Raises
    ------
    InputError
        If both are given.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.SCM({"A": se.Restriction(3.0)}, se.Timed())
    >>> se.compile(model).frequencies()["A"]
    0.75
    """

    observation: Mechanism | None = None
    sampling_law: SamplingLaw | None = None

    name = "timed"
    has_rates = True

    def __post_init__(self) -> None:
        if not isinstance(self.sampling_law, SamplingLaw | None):
            raise InputError(f"a sampling law must be a SamplingLaw, not {self.sampling_law!r}")
        if self.sampling_law and self.observation is not None:
            raise InputError(
                "a clock takes an observation or a sampling law, not both: each of them says when "
                "tumours are sampled"
            )

    def default_sampling(self) -> AtRate:
        """By the sampling law, or else at the rate of the observation."""
        return AtRate(self.sampling_law, observed=False) if self.sampling_law else AtRate()

    def check_entry(self, entry: Scheduled) -> None:
        operator = entry.operator
        if self.sampling_law and isinstance(operator, Replace) and operator.variable == OBSERVATION:
            raise InputError(
                f"cannot replace the {OBSERVATION} of a model that is sampled by a sampling law; "
                "to sample it otherwise, give ",
                Parameter("time"),
            )

    def _course(self, notation: Notation) -> list[str]:
        if notation is LATEX:
            return [
                r"T_g = \inf\{t : \int_0^t q_g(X_s)\,ds \geq E_g\},\quad E_g \sim \mathrm{Exp}(1)",
                r"X_g(t) = \mathbf{1}[T_g \leq t],\ \text{observed at}\ t = S",
            ]
        return [
            "T_g = inf{t : ∫₀ᵗ q_g(X_s) ds ≥ E_g},  E_g ~ Exp(1)",
            "X_g(t) = 1[T_g ≤ t], observed at t = S",
        ]

    def equations(self, notation: Notation) -> list[str]:
        lines = self._course(notation)
        if self.observation is None:
            law = self.sampling_law or EXPONENTIAL
            return [*lines, f"S{notation.distributed}{law.formula(notation)}"]
        rate = written(self.observation, OBSERVATION, notation)
        return [*lines, f"S = {notation.of('T', OBSERVATION)},{notation.words('  ')}{rate}"]

    def restriction_equation(self, gene: str, rule: Restriction, notation: Notation) -> str:
        if not rule.is_monotone:
            return written(rule, gene, notation)
        times, noise = [notation.of("T", parent) for parent in rule.needs], notation.of("U", gene)
        if len(times) > 1:
            times = [notation.call("max" if rule.relation == "AND" else "min", times)]
        law = f"{noise}{notation.distributed}{notation.call('Exp', [notation.number(rule.value)])}"
        waited = " + ".join([*times, noise])
        return f"{notation.of('T', gene)} = {waited},{notation.words('  ')}{law}"


@dataclass(frozen=True)
class Reversible(Timed):
    """Continuous time in which genes are also lost. `losses` has the rate of losing each."""

    losses: Mapping[str, Mechanism] = field(default_factory=dict, hash=False)

    name = "reversible"
    accumulates = False

    def _course(self, notation: Notation) -> list[str]:
        if notation is LATEX:
            return [
                r"T_{g,k} = \inf\{t : \int_{T_{g,k-1}}^t c_g(X_s)\,ds \geq E_{g,k}\},\quad "
                r"E_{g,k} \sim \mathrm{Exp}(1),\quad T_{g,0} = 0",
                r"c_g(x) = (1 - x_g)\,q_g(x) + x_g\,r_g(x)",
                r"X_g(t)\ \text{changes at each}\ T_{g,k},\ \text{observed at}\ t = S",
            ]
        return [
            "T_(g,k) = inf{t : ∫ c_g(X_s) ds from T_(g,k-1) to t ≥ E_(g,k)},  "
            "E_(g,k) ~ Exp(1),  T_(g,0) = 0",
            "c_g(x) = (1 - x_g) q_g(x) + x_g r_g(x)",
            "X_g(t) changes at each T_(g,k), observed at t = S",
        ]

    def restriction_equation(self, gene: str, rule: Restriction, notation: Notation) -> str:
        """A parent may be gone again, so a gene's time is no longer its parents' plus a wait."""
        return written(rule, gene, notation)


@dataclass(frozen=True, init=False)
class Stepped(Clock):
    """The clock of whole steps, under which propensities are the chances of being attempted.

    Parameters
    ----------
    step_weights : iterable of float, optional
        P(V=0), P(V=1), ... for the number of steps before sampling. Without them a model has
        hitting probabilities, and frequencies only after a stated number of steps.

    Raises
    ------
    InputError
        If the weights are not numbers of 0 or more that sum to 1.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.SCM({"A": se.Restriction(0.5)}, se.Stepped([0.5, 0.5]))
    >>> se.compile(model).frequencies()["A"]
    0.25
    """

    step_weights: tuple[float, ...] | None

    name = "stepped"
    counts_steps = True
    genes_evolve_apart = False

    def __init__(self, step_weights: Iterable[float] | None = None) -> None:
        weights = None
        if step_weights is not None:
            if isinstance(step_weights, str | dict) or not isinstance(step_weights, Iterable):
                raise InputError("step weights must be a list: P(V=0), P(V=1), ...")
            weights = tuple(checked_number(weight, "a step weight") for weight in step_weights)
            total = math.fsum(weights)
            if abs(total - 1) > 0.01:
                raise InputError(f"step weights must sum to 1, not {total:g}")
            if abs(total - 1) > 1e-14:  # Typed with a few digits.
                weights = tuple(weight / total for weight in weights)
        object.__setattr__(self, "step_weights", weights)

    @property
    def has_default_sampling(self) -> bool:
        return self.step_weights is not None

    def default_sampling(self) -> Sampling:
        """A number of steps, drawn by the step weights."""
        if self.step_weights is None:
            raise InputError(
                "frequencies need the step weights P(V=v), which this model lacks: read it with ",
                Parameter("cohort"),
                " or ",
                Parameter("step_weights"),
                ", or give a number of steps as ",
                Parameter("time"),
                "; if HyperTraPS-CT fitted it to times, read it with ",
                Parameter("timed", True),
            )
        return AtTimes(np.arange(len(self.used_weights), dtype=float), np.array(self.used_weights))

    def check_entry(self, entry: Scheduled) -> None:
        if entry.at % 1 or (entry.until or 0) % 1:
            raise InputError("a stepped model counts time in steps: at and until must be whole")
        if isinstance(entry.operator, Scale) and entry.operator.factor > 1:
            raise InputError(
                f"cannot {entry.operator} in a stepped model: the factor is the chance that an "
                "attempt succeeds, so it is at most 1"
            )

    def equations(self, notation: Notation) -> list[str]:
        lines = [
            "G_v = argmin_g E_(v,g) / q_g(X_v),  E_(v,g) ~ Exp(1)",
            "X_(v+1) = X_v + G_v, observed at v = V; "
            "a failed attempt or weight left over stays at X_v",
        ]
        if notation is LATEX:
            lines = [
                r"G_v = \arg\min_g E_{v,g} / q_g(X_v),\quad E_{v,g} \sim \mathrm{Exp}(1)",
                r"X_{v+1} = X_v + G_v,\ \text{observed at}\ v = V;\ "
                r"\text{a failed attempt or weight left over stays at}\ X_v",
            ]
        if self.step_weights:
            weights = ", ".join(map(notation.number, self.step_weights))
            lines.append(f"P(V = 0, 1, ...) = ({weights})")
        return lines


@dataclass(frozen=True)
class Untimed(Clock):
    """The clock without time, under which propensities are probabilities of being in a sample.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.SCM({"A": se.Restriction(0.3)}, se.Untimed())
    >>> se.compile(model).frequencies()["A"]
    0.3
    """

    name = "untimed"
    has_time = False
    hitting_is_heuristic = True

    def default_sampling(self) -> Sampling:
        """A time is drawn as for any model, and plays no part."""
        return AtRate()

    def check_mechanisms(self, mechanisms: Mapping[str, Mechanism], changed: Iterable[str]) -> None:
        if changed := list(changed):
            check_untimed(mechanisms, changed)

    def equations(self, notation: Notation) -> list[str]:
        if notation is LATEX:
            return [r"X_g = \mathbf{1}[U_g < q_g(X)],\quad U_g \sim \mathrm{Uniform}(0, 1)"]
        return ["X_g = 1[U_g < q_g(X)],  U_g ~ Uniform(0, 1)"]

    def restriction_equation(self, gene: str, rule: Restriction, notation: Notation) -> str:
        below = f"{notation.of('U', gene)} < {notation.number(rule.value)}"
        factors = [*rule.indicators(notation, "X"), notation.indicator.format(below)]
        return f"{notation.of('X', gene)} = {notation.times.join(factors)}"
