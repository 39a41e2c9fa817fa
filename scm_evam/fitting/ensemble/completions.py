"""The whole genotypes that a sample with gaps may have, and the start of a long history.

Where there are too many to list, some are drawn. The guide for that is a model in which each gene
is gained on its own, and weights make up for the guide's part, so that sums stay right on average.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from scm_evam.data.cohort import Cohort
from scm_evam.model.genotypes import Bools, Floats, Ints, all_genotypes, distinct

_TIMES = np.geomspace(1e-3, 40, 48)
_DRAWS = 24


@dataclass(frozen=True, eq=False)
class Completions:
    """The chance of the cohort's row `sample[k]` gains `weight[k]` times that of `genotypes[k]`."""

    sample: Ints
    genotypes: Bools
    weight: Floats


class Guide:
    """Genes that are gained on their own, at their frequencies, until an Exp(1) time."""

    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        half = 0.5 / (cohort.size + 1)
        frequencies = cohort.frequencies.clip(half, 1 - half)
        self.rates = frequencies / (1 - frequencies)
        exposure = np.outer(self.rates, _TIMES)
        self._gained, self._log_absent = -np.expm1(-exposure), -exposure
        self._log_times = np.log(_TIMES * np.log(_TIMES[1] / _TIMES[0])) - _TIMES
        seen = self._log_joint(cohort.genotypes, cohort.profiled)
        self._log_seen = logsumexp(seen, axis=1)
        self._times = np.exp(seen - self._log_seen[:, None])

    @property
    def expected(self) -> Floats:
        """Each cell of the cohort, or for a gap the chance that the gene is there."""
        return np.where(self.cohort.profiled, self.cohort.genotypes, self._times @ self._gained.T)

    def every_completion(self) -> Completions:
        cohort, samples, genotypes = self.cohort, [], []
        patterns, which = distinct(~cohort.profiled)
        for number, gaps in enumerate(patterns):
            fillings = all_genotypes(int(gaps.sum()))
            samples.append(np.repeat(np.flatnonzero(which == number), len(fillings)))
            genotypes.append(cohort.genotypes[samples[-1]])
            genotypes[-1][:, gaps] = np.tile(fillings, ((which == number).sum(), 1))
        sample = np.concatenate(samples)
        return Completions(sample, np.vstack(genotypes), np.ones(len(sample)))

    def some_completions(self, rng: np.random.Generator) -> Completions:
        """Each one that is drawn counts once, divided by its chance of being drawn at all."""
        cohort = self.cohort
        draws = np.where(cohort.profiled.all(axis=1), 1, _DRAWS)
        sample = np.repeat(np.arange(len(draws)), draws)
        chances = self._gained_by_sampling(self._times[sample], rng)
        gained = rng.random(chances.shape) < chances
        drawn = np.where(cohort.profiled[sample], cohort.genotypes[sample], gained)
        first = np.unique(distinct(drawn)[1] * len(draws) + sample, return_index=True)[1]
        sample, drawn = sample[first], drawn[first]
        chance = np.exp(self._log_chance(drawn) - self._log_seen[sample]).clip(max=1 - 1e-15)
        return Completions(sample, drawn, -1 / np.expm1(draws[sample] * np.log1p(-chance)))

    def orders(self, genotypes: Bools, rng: np.random.Generator) -> Ints:
        """For each gene of each genotype, how many were gained before it."""
        sampling = softmax(self._log_joint(genotypes, np.ones_like(genotypes)), axis=1)
        chances = self._gained_by_sampling(sampling, rng)
        times = -np.log1p(-chances * rng.random(chances.shape)) / self.rates
        return np.where(genotypes, times, np.inf).argsort(axis=1).argsort(axis=1)

    def cut(self, whole: Completions, orders: Ints, most: int) -> Completions:
        """The genotypes as they were on reaching `most` mutations.

        A chance of passing through there then stands for the chance of the whole genotype, and the
        guide gives their ratio. That matters only among the completions of one sample.
        """
        early = whole.genotypes & (orders < most)
        if self.cohort.gaps is None:
            return Completions(whole.sample, early, np.ones(len(early)))
        log_passing = self._log_chance(early) + np.log1p(~early @ self.rates)
        is_cut = early.sum(axis=1) == most
        logs = np.log(whole.weight) + is_cut * (self._log_chance(whole.genotypes) - log_passing)
        highest = np.full(len(self.cohort.counts), -np.inf)
        np.maximum.at(highest, whole.sample, logs)
        return Completions(whole.sample, early, np.exp(logs - highest[whole.sample]))

    def _gained_by_sampling(self, times: Floats, rng: np.random.Generator) -> Floats:
        """Each gene's chance of being there at a time that is drawn from each row of `times`."""
        passed = times.cumsum(axis=1)[:, :-1] < rng.random((len(times), 1))
        return self._gained.T[passed.sum(axis=1)]

    def _log_chance(self, genotypes: Bools) -> Floats:
        return logsumexp(self._log_joint(genotypes, np.ones_like(genotypes)), axis=1)

    def _log_joint(self, present: Bools, profiled: Bools) -> Floats:
        """Of each row together with each time."""
        absent = profiled & ~present
        return present @ np.log(self._gained) + absent @ self._log_absent + self._log_times
