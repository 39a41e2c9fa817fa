"""How alterations go with survival."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from scm_evam.model.genotypes import Floats


@dataclass(frozen=True, eq=False)
class SurvivalModel:
    """A Cox model, as `fit_survival` gives it, for the objective "survival" of `rank`.

    Parameters
    ----------
    genes : tuple of str
        The genes whose hazard ratios are known.
    log_ratios : numpy.ndarray
        The logarithm of each gene's hazard ratio, with the other genes and the covariates fixed.
    covariance : numpy.ndarray
        The uncertainty of `log_ratios`.
    summary : str, optional
        A line on what it was fitted to.

    Examples
    --------
    >>> SurvivalModel(("A",), np.log([2]), np.array([[0.01]])).to_frame().round(2).loc["A"].tolist()
    [2.0, 1.64, 2.43]
    """

    genes: tuple[str, ...]
    log_ratios: Floats
    covariance: Floats
    summary: str = ""

    def to_frame(self) -> pd.DataFrame:
        """Each gene's `hazard_ratio`, and the `low` and `high` ends of its 95% interval."""
        centre, margin = self.log_ratios, 1.96 * np.sqrt(np.diag(self.covariance))
        logs = {"hazard_ratio": centre, "low": centre - margin, "high": centre + margin}
        index = pd.Index(self.genes, name="gene")
        return pd.DataFrame({name: np.exp(log) for name, log in logs.items()}, index)

    def draw(self, number: int) -> Floats:
        """Plausible `log_ratios`. Draws come in mirrored pairs, so their mean is the estimate."""
        pair, is_mirrored = divmod(number, 2)
        step = self._root @ np.random.default_rng(pair).standard_normal(len(self.genes))
        return self.log_ratios - step if is_mirrored else self.log_ratios + step

    @cached_property
    def _root(self) -> Floats:
        variances, axes = np.linalg.eigh(self.covariance)
        return axes * np.sqrt(variances.clip(0)) @ axes.T
