"""What the report says of a model: its rankings, and each target under do and conditioning."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from scm_evam.analysis.paths import likeliest_paths
from scm_evam.analysis.probabilities import predict
from scm_evam.analysis.ranking import rank
from scm_evam.analysis.ties import ranks
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.machine import progress
from scm_evam.engine.sampling import Time
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import NO_TARGET, Genotype, names_in
from scm_evam.model.interventions import Kill
from scm_evam.model.scm import SCM

MOST_TARGETS = 24
# Past this, the targets' views are simulated: each would take a second or more to be exact.
_MOST_EXACT_GENES, _DRAWS = 22, 10_000


@dataclass(frozen=True, eq=False)
class Target:
    """`shares` has each gene's frequency: `untreated`, `killed`, and `conditioned` if possible."""

    gene: str
    shares: pd.DataFrame
    genotypes: pd.Series

    @property
    def most_changed(self) -> pd.DataFrame:
        change = (self.shares["killed"] - self.shares["untreated"]).abs().round(12)
        return self.shares.loc[change.nlargest(8).index]

    @property
    def gap(self) -> float:
        """By how much conditioning is off, over all the genes."""
        return float((self.shares["conditioned"] - self.shares["killed"]).abs().sum())


@dataclass(frozen=True, eq=False)
class Findings:
    model: SCM
    start: Genotype | None
    focal: Genotype | None
    time: Time
    seed: int
    given_ranking: pd.DataFrame | None

    @cached_property
    def rankings(self) -> list[pd.DataFrame]:
        """By mutations, wild type and a genotype: by default, the end of the likeliest path."""
        first, given = self._ranked("mutations"), self.given_ranking
        if given is not None:
            values = getattr(given, "attrs", ()) and given["value"].reindex(first.index)
            slack = 1e-9 + 8 * first.get("value_error", 0)
            if not (len(values) and ((values - first["value"]).abs() <= slack).all()):
                raise InputError("ranking= must be this model's, by mutations, from the same start")
            first = given
        focal = self._usual_focal() if self.focal is None else self.focal
        return [first, self._ranked("wild_type"), self._ranked("genotype", focal)]

    @cached_property
    def targets(self) -> list[Target]:
        """The best, and of the rest those that do worst."""
        ranking = self.rankings[0].drop(NO_TARGET)
        worst = ranking.index[ranking["worse"]][-MOST_TARGETS // 6 :]
        chosen = {*ranking.index.drop(worst)[: MOST_TARGETS - len(worst)], *worst}
        return [self._target(gene) for gene in progress(ranking.index, "targets") if gene in chosen]

    @property
    def options(self) -> dict[str, Any]:
        """For `predict` and `compare`."""
        method = "auto" if len(self.model.genes) <= _MOST_EXACT_GENES else "simulate"
        return {"method": method, "n": _DRAWS, **self._question}

    @property
    def _question(self) -> dict[str, Any]:
        return {"start": self.start, "time": self.time, "seed": self.seed}

    @cached_property
    def untreated(self) -> Distribution:
        return predict(self.model, **self.options)

    @cached_property
    def conditioning(self) -> pd.DataFrame:
        """The mean number of mutations after each kill and given each absence, with both ranks."""
        seen = {t.gene: t.shares["conditioned"].sum(skipna=False) for t in self.targets}
        means = self.rankings[0].loc[list(seen), ["value", "rank"]]
        means = means.set_axis(["killed", "rank if killed"], axis=1)
        means = means.assign(conditioned=list(seen.values())).dropna()
        return means.assign(**{"rank if conditioned": ranks(means["conditioned"])})

    def _ranked(self, objective: str, focal: Genotype | None = None) -> pd.DataFrame:
        return rank(self.model, objective, focal=focal, **self._question)

    def _usual_focal(self) -> Genotype:
        model = self.model.untreated if self.model.branches[-1].is_scheduled else self.model
        had = names_in(self.start or ())
        steps = min(3, max(1, (len(model.genes) - len(had)) // 2))
        paths = likeliest_paths(model, model.branches[-1], self.start, steps, 1)
        return (*had, *(gene for path in paths for gene in path.genes))

    def _target(self, gene: str) -> Target:
        killed, absent = predict(self.model.intervene(Kill(gene)), **self.options), {gene: 0}
        possible = self.untreated.probability(absent) > 0
        shares = {
            "untreated": self._marginals,
            "killed": killed.marginals(),
            "conditioned": self.untreated.given(absent).marginals() if possible else math.nan,
        }
        return Target(gene, pd.DataFrame(shares), killed.to_series(4))

    @cached_property
    def _marginals(self) -> pd.Series:
        return self.untreated.marginals()
