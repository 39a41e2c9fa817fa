"""Frequencies, and the probability of an event under intervention and observation."""

import math
from collections.abc import Mapping

from scm_evam.analysis.ancestry import Ancestry
from scm_evam.analysis.methods import DRAWS, by_method
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.exact.chain import Chain, require_model
from scm_evam.engine.exact.storage import Budget
from scm_evam.engine.moves import can_go_extinct, start_row
from scm_evam.engine.sampling import Time, sampling_of
from scm_evam.engine.simulation.noise import Seed
from scm_evam.engine.simulation.simulator import drawn
from scm_evam.model.errors import InputError, checked_count
from scm_evam.model.genotypes import Bools, Genotype, as_condition, as_rows, require_known
from scm_evam.model.scm import SCM


class Probability(float):
    """A float that says whether it is `exact`, and otherwise its `standard_error`."""

    exact: bool = True
    standard_error: float = 0.0

    def __repr__(self) -> str:
        return str(self) if self.exact else f"{self:.4g} ± {self.standard_error:.2g} (simulated)"

    def __str__(self) -> str:
        return str(float(self))


def predict(
    model: SCM,
    *,
    time: Time = None,
    start: Genotype | None = None,
    method: str = "auto",
    n: int = DRAWS,
    seed: Seed = 0,
) -> Distribution:
    """The frequencies of genotypes: exact, or from `n` simulated tumours for a model too large."""
    require_model(model)
    row = start_row(model, start)
    return by_method(
        method,
        lambda budget: Chain(model, row).within(budget).frequencies(time),
        lambda: simulated(model, n, seed, time, row),
    )


def probability(
    model: SCM,
    event: Mapping[str, int],
    do: Mapping[str, int] | None = None,
    given: Mapping[str, int] | None = None,
    *,
    time: Time = None,
    start: Genotype | None = None,
    method: str = "auto",
    n: int = DRAWS,
    seed: Seed = 0,
) -> Probability:
    """P(event | do, given), where `given` is observed after the do.

    An extinct population matches no event and no `given`. Raises InputError if `given` has
    probability 0.

    >>> import scm_evam as se
    >>> round(probability(se.example("figure1"), {"A": 1}, do={"C": 0}), 3)
    0.5
    >>> round(probability(se.example("figure1"), {"A": 1}, given={"C": 0}), 3)
    0.231
    """
    require_model(model)
    states, seen = dict(as_condition(event, "the event")), dict(as_condition(given, "given"))
    require_known([*states, *seen], model.genes)
    treated = model.do(do) if do is not None else model
    row, sampling = start_row(treated, start), sampling_of(model.clock, time)

    def exactly(budget: Budget) -> Distribution:
        chain = Chain(treated, row).within(budget)
        if len(states) == len(model.genes) and not seen:
            genotype = as_rows([[gene for gene in states if states[gene]]], model.genes)
            return chain.below(genotype).sampled(sampling)
        needed = Ancestry(treated, sampling).needed_for([*states, *seen])
        return chain.following(needed).sampled(sampling)

    frequencies = by_method(method, exactly, lambda: simulated(treated, n, seed, time, row))
    condition = condition_share(frequencies, seen) if seen else 1.0
    compatible = all(seen.get(gene, state) == state for gene, state in states.items())
    result = Probability(min(compatible * frequencies.probability(states | seen) / condition, 1))
    if frequencies.draws:
        matching = frequencies.draws * condition
        smoothed = (result * matching + 1) / (matching + 2)  # No count is ever free of error.
        result.exact, result.standard_error = False, math.sqrt(smoothed * (1 - smoothed) / matching)
    return result


def simulated(model: SCM, n: int, seed: Seed, time: Time, start: Bools) -> Distribution:
    """The frequencies among `n` simulated tumours."""
    tumours = drawn(model, checked_count(n, "n"), seed, time, start)
    mortal = can_go_extinct(model, start)
    return Distribution.counted(model.genes, tumours.present, tumours.extinct, mortal)


def condition_share(frequencies: Distribution, given: Mapping[str, int]) -> float:
    """The probability of a condition, which must not be 0."""
    share = frequencies.probability(given)
    if share > 0:
        return share
    condition = ", ".join(f"{gene} = {state}" for gene, state in given.items())
    if frequencies.draws:
        raise InputError(
            f"cannot condition on {condition}: none of {frequencies.draws:,} simulated tumours "
            "matches it; raise n="
        )
    raise InputError(f"cannot condition on {condition}: it has probability 0")
