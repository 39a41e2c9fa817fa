"""Priors on a family's parameters, and the parameters that are likeliest under one."""

from dataclasses import dataclass

import numpy as np

from scm_evam.fitting.optimiser import Maximum, Smooth, maximise
from scm_evam.model.genotypes import Floats


@dataclass(frozen=True, eq=False)
class Prior:
    """Each parameter is normal about its `centre`, and is held there by an `sd` of 0.

    Where `sparsity` is above 0, the log density also falls by that much for each unit from the
    centre. Such a parameter stays exactly there unless the data need it.
    """

    centre: Floats
    sd: Floats
    sparsity: Floats

    @classmethod
    def of(cls, *blocks: tuple[Floats, Floats | float, Floats | float]) -> "Prior":
        """From the centres, sd and sparsity of each block of parameters."""
        columns = zip(*(np.broadcast_arrays(*block) for block in blocks), strict=True)
        return cls(*(np.concatenate(column, axis=None).astype(float) for column in columns))

    def redrawn(self, rng: np.random.Generator, spread: Floats | float = 1.0) -> "Prior":
        """The same prior, centred on a draw from itself.

        Where the data are silent, a fit then lands on that draw, and not always on the centre.
        Under a `spread` below 1, sparsity is drawn too. Where the data need one of two terms, a fit
        then takes either of them whole, and does not always split the difference.
        """
        offsets, sparse = rng.normal(0, self.sd), (self.sparsity > 0) & (self.sd > 0)
        offsets[sparse] = rng.laplace(0, np.minimum(1 / self.sparsity[sparse], self.sd[sparse]))
        shape = 1 / np.maximum(1 - spread, 1e-9)
        sparsity = self.sparsity * rng.gamma(shape, 1 / shape, len(offsets))
        return Prior(self.centre + spread * offsets, self.sd, sparsity)

    def mode(
        self, log_likelihood: Smooth, curvature: Floats, start: Floats, tolerance: float
    ) -> Maximum:
        """The mode of the posterior near `start`, given a guess at the likelihood's `curvature`."""
        is_free = self.sd > 0
        precision = np.divide(1, self.sd**2, out=np.zeros(len(start)), where=is_free)

        def log_posterior(offset: Floats) -> tuple[float, Floats]:
            value, gradient = log_likelihood(self.centre + offset)
            pull = precision * offset
            return value - float(pull @ offset) / 2, gradient - pull

        variance = is_free / (curvature + precision + self.sparsity + ~is_free)
        found = maximise(log_posterior, start - self.centre, self.sparsity, variance, tolerance)
        return found._replace(point=self.centre + found.point)
