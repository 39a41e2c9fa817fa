"""Exact draws of the noise, given the genotype that a tumour was observed with.

Paths are drawn backwards through the genotypes below the observed one, so a rare genotype costs
no more than a common one. The noise then follows from the path.
"""

import numpy as np

from scm_evam.engine.machine import require_memory
from scm_evam.engine.moves import first_genotype, start_row
from scm_evam.engine.processes import process_of
from scm_evam.engine.simulation.noise import Noise, Seed, generator_of, noise_width, prior_noise
from scm_evam.model.errors import InputError, TooLargeError, checked_count
from scm_evam.model.genotypes import Bools, Genotype, as_labels, as_rows
from scm_evam.model.scm import SCM, require_model

_LEAST_ACCEPTED = 1e-4


def posterior_noise(
    model: SCM, genotype: Genotype, n: int, seed: Seed = 0, start: Genotype | None = None
) -> Noise:
    """Draw the noise of tumours that were observed with a genotype.

    Parameters
    ----------
    model : SCM
        The model, which may be treated.
    genotype : str or collection of str
        The genotype that was observed.
    n : int
        The number of tumours.
    seed : int, numpy.random.Generator or None, default 0
        The source of random numbers. One seed gives one result.
    start : str or collection of str, optional
        The genotype at which the process begins. By default it is the wild type.

    Returns
    -------
    Noise
        Noise that the model, as it is treated, turns into that genotype.

    Raises
    ------
    InputError
        If the genotype has probability 0.
    TooLargeError
        If the noise does not fit in memory, or a schedule makes the genotype too hard to
        draw.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> noise = se.posterior_noise(model, "A", 2)
    >>> se.simulate(model, noise).present.tolist()
    [[True, False], [True, False]]
    """
    require_model(model)
    n = checked_count(n, "n")
    size = 24 * n * noise_width(model, model.clock.default_sampling())
    require_memory(size, f"the noise of {n:,} tumours", "draw fewer")
    return NoisePosterior(model, genotype, start_row(model, start)).draw(n, generator_of(seed))


class NoisePosterior:
    """The law of the noise, given the genotype that was observed."""

    def __init__(self, model: SCM, genotype: Genotype, start: Bools) -> None:
        self.model, self.sampling = model, model.clock.default_sampling()
        observed = as_rows([genotype], model.genes)
        process = process_of(model)
        runner = process.runner(model, start)
        self.parts = [
            process.explanation(runner, branch, origin, observed)
            for branch in model.branches
            if (origin := first_genotype(model, branch.phases[0], start)) is not None
        ]
        self.parts = [part for part in self.parts if part.mass > 0]
        if not self.parts:
            raise InputError(
                f"{as_labels(observed, model.genes)[0]!r} has probability 0 under this model, so "
                "it cannot have been observed"
            )

    def draw(self, n: int, rng: np.random.Generator) -> Noise:
        masses = np.array([part.branch.weight * part.mass for part in self.parts])
        kept: list[Noise] = []
        accepted = tried = 0
        while accepted < n:
            size = n if not tried else max(n, 10_000)
            noise = prior_noise(self.model, size, rng, self.sampling)
            which = rng.choice(len(masses), size, p=masses / masses.sum())
            good = np.ones(size, dtype=bool)
            for number, part in enumerate(self.parts):
                rows = np.flatnonzero(which == number)
                for i, entry in enumerate(self.model.interventions):
                    low, high = (0, entry.chance) if part.branch.applied[i] else (entry.chance, 1)
                    noise.coins[rows, i] = low + (high - low) * noise.coins[rows, i]
                if self.model.covariates and noise.strata is not None:
                    low, high = self.model.covariates.edges[part.branch.stratum :][:2]
                    noise.strata[rows] = low + (high - low) * noise.strata[rows]
                good[rows] = part.condition(noise, rows, rng)
            kept.append(noise if good.all() else noise[np.flatnonzero(good)])
            accepted, tried = accepted + len(kept[-1]), tried + size
            if accepted < _LEAST_ACCEPTED * (tried - 100_000):
                raise TooLargeError(
                    "under this schedule the genotype arises only by very unlikely timing, "
                    "too rarely to draw; observe it under a model with fewer phases"
                )
        return Noise.joined(kept)[:n]
