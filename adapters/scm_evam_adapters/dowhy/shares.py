"""Variables that take the values of a table in its shares: treatments, covariates and strata."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from dowhy.gcm.causal_mechanisms import ClassifierFCM, StochasticModel

from scm_evam_adapters.dowhy.mechanisms import (
    UNIFORM,
    Columns,
    Equation,
    Mechanism,
    Rows,
    rows_alike,
    typed,
    uniform_between,
)
from scm_evam_adapters.shared.checks import Floats, bits
from scm_evam_adapters.shared.observed import nearest

_MOST_STATES, _GROUPS_OF_A_NUMBER = 10, 4


def quantiles(law: pd.Series, uniform: Floats) -> np.ndarray:
    """The values of a law, which is a Series of chances, at numbers from 0 to 1."""
    sums = np.cumsum(law.to_numpy())
    return law.index.to_numpy()[np.searchsorted(sums[:-1], uniform * sums[-1], side="right")]


class Choice(Mechanism, StochasticModel):
    """A root that takes some values with their chances."""

    def __init__(self, law: pd.Series) -> None:
        self.law = law

    def draw_samples(self, num_samples: int) -> np.ndarray:
        return self.for_gcm(quantiles(self.law, UNIFORM.draw_samples(num_samples)))

    def refit(self, X: np.ndarray, Y: Any) -> None:
        self.law = pd.Series(typed(np.ravel(X))).value_counts(normalize=True).sort_index()


class Coin(Mechanism, StochasticModel):
    """A 0/1 root."""

    is_binary = True

    def __init__(self, chance: float) -> None:
        self.chance = chance

    def draw_samples(self, num_samples: int) -> np.ndarray:
        return self.for_gcm((UNIFORM.draw_samples(num_samples) < self.chance).astype(int))

    def refit(self, X: np.ndarray, Y: Any) -> None:
        self.chance = float(bits("the data of a 0/1 variable", X).mean())


class Shares:
    """The law of a column among the rows whose parents are alike, or else among all the rows."""

    def __init__(self, parents: Columns, values: np.ndarray, weights: Sequence[float]) -> None:
        self.centres = {n: _centres(c) for n, c in parents.items() if c.dtype.kind in "iuf"}
        weighted = pd.Series(weights, values, dtype=float)
        self.overall = _law(weighted)
        cells = self._cells(parents, len(values))
        self.of_cell = {cell: _law(weighted.iloc[rows]) for cell, rows in cells}

    def laws(self, parents: Columns, count: int) -> Iterator[tuple[pd.Series, Rows]]:
        for cell, rows in self._cells(parents, count):
            yield self.of_cell.get(cell, self.overall), rows

    def _cells(self, parents: Columns, count: int) -> Iterator[tuple[tuple[Any, ...], Rows]]:
        columns = [
            nearest(parents[node], self.centres[node]) if node in self.centres else parents[node]
            for node in sorted(parents)
        ]
        for rows in rows_alike(columns, count):
            yield tuple(column[rows[0]] for column in columns), rows


def _centres(numbers: np.ndarray) -> Floats:
    if len(distinct := np.unique(numbers)) <= _MOST_STATES:
        return distinct
    return np.unique(
        [part.mean() for part in np.array_split(np.sort(numbers), _GROUPS_OF_A_NUMBER)]
    )


def _law(weighted: pd.Series) -> pd.Series:
    return weighted.groupby(level=0).sum() / (weighted.sum() or 1)


class Resampled(Equation):
    """A variable that is drawn from its shares among patients with the same parents."""

    noise: StochasticModel = UNIFORM

    def __init__(self, name: str, parents: Sequence[str], shares: Shares) -> None:
        super().__init__(parents)
        self.name, self.shares = name, shares

    def laws(self, columns: Columns, count: int) -> Iterator[tuple[pd.Series, Rows]]:
        return self.shares.laws(columns, count)

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        values = np.empty(len(noise), dtype=object if isinstance(self, Text) else float)
        for law, rows in self.laws(columns, len(noise)):
            values[rows] = quantiles(law, noise[rows])
        return values

    def explain(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        high, chances = np.empty((2, len(values)))
        for law, rows in self.laws(columns, len(values)):
            high[rows] = law.cumsum().reindex(values[rows])
            chances[rows] = law.reindex(values[rows])
        return uniform_between(high - chances, high, f"until gcm.fit sees it, {self.name}", values)

    def refit(self, X: np.ndarray, Y: Any) -> None:
        self.shares = Shares(self.columns(X), typed(np.ravel(Y)), [1] * len(Y))


class Text(Equation, ClassifierFCM):
    """A variable of text, which gcm can evaluate only if it looks like a classifier."""

    @property
    @abstractmethod
    def classes(self) -> list[str]: ...

    @abstractmethod
    def laws(self, columns: Columns, count: int) -> Iterator[tuple[pd.Series, Rows]]: ...

    @property
    def classifier_model(self) -> Self:
        return self

    def get_class_names(self, class_indices: np.ndarray) -> list[str]:
        return np.take(self.classes, class_indices).tolist()

    def estimate_probabilities(self, parent_samples: np.ndarray) -> Floats:
        classes = pd.Index(self.classes)
        chances = np.empty((len(parent_samples), len(classes)))
        for law, rows in self.laws(self.columns(parent_samples), len(chances)):
            chances[rows] = law.reindex(classes, fill_value=0)
        # As with Unanimous, a divergence of exactly 0 would stop arrow_strength too soon.
        return chances * (1 + 1e-7 * UNIFORM.draw_samples(len(classes)).T)

    def predict(self, parent_samples: np.ndarray) -> np.ndarray:
        likeliest = np.empty(len(parent_samples), dtype=object)
        for law, rows in self.laws(self.columns(parent_samples), len(likeliest)):
            likeliest[rows] = law.idxmax()
        return likeliest

    def __repr__(self) -> str:
        return f"{type(self).__name__} given {self.parents}"


class Levels(Resampled, Text):
    @property
    def classes(self) -> list[str]:
        return self.shares.overall.index.tolist()
