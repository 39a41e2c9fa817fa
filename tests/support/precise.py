"""The dense twin in as many digits as it takes to get every entry right, however small."""

import math

import mpmath
import numpy as np

from tests.support.reference import Reference

_DIGITS = 40


class Precise(Reference):
    """Every sum here has positive terms only, and mpmath's numbers never underflow."""

    def carry(self, q, duration):
        if duration == math.inf:
            return super().carry(q, duration)
        size, fastest = len(q), -q.diagonal().min()
        if not (duration and fastest):
            return np.eye(size)
        halvings = max(math.ceil(math.log2(fastest) + math.log2(duration)) + 20, 0)
        with mpmath.workdps(_DIGITS + halvings // 3):
            step = mpmath.mpf(duration) / 2**halvings
            gains = np.vectorize(mpmath.mpf, otypes=[object])(q - np.diag(q.diagonal())) * step
            leaving = gains.sum(axis=1)
            shifted = gains + np.diag(leaving.max() - leaving)
            total = term = np.eye(size, dtype=object)
            for order in range(1, len(self.model.genes) + 8):
                term = _product(term, shifted) / order
                total = total + term
            # Each row is made to sum to 1, in place of the factor e^-max(leaving).
            total = total / total.sum(axis=1, keepdims=True)
            for _ in range(halvings):
                total = _product(total, total)
            return total.astype(float)


def _product(a, b):
    """Genotypes are in order of size, so both are upper triangular."""
    product = np.full(a.shape, mpmath.mpf(0), dtype=object)
    for i, j in zip(*np.triu_indices(len(a)), strict=True):
        product[i, j] = mpmath.fdot(a[i, i : j + 1], b[i : j + 1, j])
    return product
