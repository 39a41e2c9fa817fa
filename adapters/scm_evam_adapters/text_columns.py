"""A test and a score for dowhy.gcm that can read genotypes, which its own cannot."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def independence_test(X: ArrayLike, Y: ArrayLike, Z: ArrayLike | None = None) -> float:
    """Test whether X and Y are independent given Z, reading each genotype as its genes.

    Give it to gcm's functions as `independence_test` and `conditional_independence_test`. gcm's
    own kernel test, which this one runs, takes a hundred genotypes for a hundred unrelated labels.
    It then misses changes, and finds dependence where there can be none.

    Parameters
    ----------
    X, Y : array-like
        One column or more each, of numbers or text, with a row for each patient.
    Z : array-like, optional
        The columns to condition on.

    Returns
    -------
    float
        The p-value. It is 1 if Z holds all that X or Y does.

    Examples
    --------
    >>> independence_test([1, 0, 1, 0], [1, 0, 0, 0], ["A, B", "WT", "A", "WT"])
    1.0
    """
    from dowhy import gcm

    given = [] if Z is None else _terms(Z)
    x, y = (
        [term for term in _terms(side) if not any(np.array_equal(term, z) for z in given)]
        for side in (X, Y)
    )
    if not (x and y):
        return 1.0
    return float(gcm.kernel_based(*(np.column_stack(terms) for terms in (x, y, given) if terms)))


def _terms(columns: ArrayLike) -> list[np.ndarray]:
    """Each column of numbers, and a 0/1 column for each gene or level in a column of text."""
    terms = []
    for _, column in pd.DataFrame(np.asarray(columns)).items():
        is_text = isinstance(column.iloc[0], str)
        numbers = column.str.get_dummies(", ") if is_text else _finite(column.astype(float))
        terms += list(np.reshape(numbers.to_numpy(float), (len(column), -1)).T)
    return terms


def _finite(numbers: pd.Series) -> pd.Series:
    """A time that never comes is merely the latest."""
    return numbers.rank() if np.isinf(numbers).any() else numbers


class Rarity:
    """A score for `gcm.anomaly_scores`, whose own cannot take text such as a genotype.

    It is minus the logarithm of the chance of a value that is as rare, or for a continuous variable
    as far from the middle. Give the class itself as `anomaly_scorer_factory`.

    Examples
    --------
    >>> rarity = Rarity()
    >>> rarity.fit(np.array(["WT"] * 90 + ["A"] * 9))
    >>> np.exp(-rarity.score(np.array(["WT", "A", "B"]))).round(2).tolist()
    [1.0, 0.1, 0.01]
    """

    def fit(self, X: np.ndarray) -> None:
        self._draws = pd.Series(np.ravel(X)).infer_objects()

    def score(self, X: np.ndarray) -> np.ndarray:
        draws, values = self._draws, np.ravel(X)
        if isinstance(values[0], str) or draws.isin((0, 1)).all():
            counts = draws.value_counts()
            as_rare = [counts[counts <= counts.get(value, 0)].sum() for value in values]
        else:
            as_rare = [2 * min((draws <= value).sum(), (draws >= value).sum()) for value in values]
        return np.log((len(draws) + 1) / (np.minimum(as_rare, len(draws)) + 1))
