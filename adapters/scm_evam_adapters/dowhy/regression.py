"""How an added variable depends on its parents, as fitted to a table."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression, LogisticRegression

import scm_evam as se
from scm_evam_adapters.shared.checks import Floats

_MOST_STATES = 10
_FEWEST_EVENTS, _EVENTS_OF_A_SPAN, _MOST_SPANS = 5, 75, 5
# Of a log hazard ratio. It only keeps a gene whose few carriers all lived from a hazard of 0.
_PRIOR_SD = 2.0


class Design:
    """A centred column for each level of text, and for each number in standard deviations."""

    def __init__(self, parents: pd.DataFrame) -> None:
        terms = pd.get_dummies(parents, dtype=float)
        self.centre, self.scale = terms.mean(), terms.std().where(terms.nunique() > 2, 1)

    def __call__(self, parents: pd.DataFrame) -> Floats:
        terms = pd.get_dummies(parents, dtype=float)
        if len(unseen := terms.columns.difference(self.centre.index)):
            raise se.InputError(
                f"the data that it was fitted to has no row with {unseen[0]}; merge rare levels"
            )
        terms = terms.reindex(columns=self.centre.index, fill_value=0)
        return (terms.to_numpy(float) - self.centre.to_numpy()) / self.scale.to_numpy()


class FittedMean:
    """The means in the data, where it has every combination of a few states; else a regression.

    That is logistic, unless the `shape` of a normal variable's mean is given. It is then linear in
    the parents and in that shape.
    """

    def __init__(
        self,
        parents: pd.DataFrame,
        outcome: np.ndarray,
        shape: Callable[[pd.DataFrame], Floats] | None = None,
    ) -> None:
        self.labels, self.shape, states = list(parents), shape, parents.nunique()
        self.means = pd.Series(outcome).groupby([parents[label] for label in parents]).mean()
        self.constant = outcome[0] if (outcome == outcome[0]).all() else None
        self.is_complete = states.max() <= _MOST_STATES and len(self.means) == math.prod(states)
        if self.constant is None:
            self.design = Design(parents)
            self.regression = LinearRegression() if shape else LogisticRegression(C=1e3)
            self.regression.fit(self._terms(parents), outcome)

    def __call__(self, parents: pd.DataFrame) -> Floats | float:
        if self.constant is not None:
            return self.constant
        means = np.full(len(parents), np.nan)
        if self.is_complete:
            means[:] = parents.join(self.means.rename(None).to_frame(), on=self.labels)[0]
        if (unseen := np.isnan(means)).any():
            terms = self._terms(parents[unseen])
            fit = self.regression
            means[unseen] = fit.predict(terms) if self.shape else fit.predict_proba(terms)[:, 1]
        return means

    def _terms(self, parents: pd.DataFrame) -> Floats:
        terms = self.design(parents)
        return np.column_stack([terms, self.shape(parents)]) if self.shape else terms


class ProportionalHazards:
    """The law of a time to an event, fitted to times of which some are censored.

    The baseline is Weibull's, times a level for each of a few spans with equally many events. So
    it follows the data as far as they go, and past the last of them it keeps its trend.
    """

    def __init__(self, parents: pd.DataFrame, times: Floats, events: np.ndarray) -> None:
        if len(np.unique(times[events & (times > 0)])) < _FEWEST_EVENTS:
            raise se.InputError(f"a time of survival needs {_FEWEST_EVENTS} events or more")
        self.design, self.unit = Design(parents), np.median(times[times > 0])
        terms = self.design(parents)
        times = np.maximum(times, times[times > 0].min() / 2) / self.unit
        spans = min(max(events.sum() // _EVENTS_OF_A_SPAN, 1), _MOST_SPANS)
        self.starts = np.unique([0, *np.quantile(times[events], np.arange(1, spans) / spans)])
        self.starts = self.starts[self.starts < times[events].max()]
        deaths = np.bincount(np.searchsorted(self.starts, times[events]) - 1)

        def levels(power: float, effects: Floats) -> Floats:
            return deaths / (np.exp(terms @ effects) @ self._exposures(times, power))

        def cost(guess: Floats, is_weibull: bool) -> float:
            """Less the log likelihood for each event, with the best levels put in."""
            power, effects = math.exp(guess[0]) if is_weibull else self.power, guess[1:]
            logs = (terms[events] @ effects + (power - 1) * np.log(times[events])).mean()
            at_risk = np.exp(terms @ effects) @ self._exposures(times, power)
            baseline = (
                np.log(at_risk.sum()) if is_weibull else deaths @ np.log(at_risk) / sum(deaths)
            )
            penalty = effects @ effects / (2 * _PRIOR_SD**2 * sum(deaths))
            return baseline - logs - math.log(power) + penalty

        weibull = minimize(cost, np.zeros(1 + terms.shape[1]), args=(True,)).x
        self.power = math.exp(weibull[0])
        self.effects = minimize(cost, weibull, args=(False,)).x[1:]
        self.levels = levels(self.power, self.effects)

    def _exposures(self, times: Floats, power: float) -> Floats:
        """How much of each span each time has passed, on Weibull's scale."""
        starts = self.starts**power
        return np.clip(times[:, None] ** power - starts, 0, np.diff(starts, append=np.inf))

    def hazards(self, parents: pd.DataFrame, times: Floats) -> Floats:
        """The cumulative hazard at each time."""
        baseline = self._exposures(times / self.unit, self.power) @ self.levels
        return baseline * np.exp(self.design(parents) @ self.effects)

    def times(self, parents: pd.DataFrame, hazards: Floats) -> Floats:
        """When each cumulative hazard is reached."""
        baseline = hazards / np.exp(self.design(parents) @ self.effects)
        reached = self._exposures(self.starts, self.power) @ self.levels
        span = np.searchsorted(reached, baseline, side="right") - 1
        scaled = self.starts[span] ** self.power + (baseline - reached[span]) / self.levels[span]
        return self.unit * scaled ** (1 / self.power)
