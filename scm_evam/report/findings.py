"""What the report says of a model: its rankings, and each target under do and conditioning."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from scm_evam.analysis.paths import likeliest_paths
from scm_evam.analysis.probabilities import predict
from scm_evam.analysis.ranking import rank_targets
from scm_evam.analysis.results import COMPARED, Comparison, Ranking
from scm_evam.analysis.ties import ranks
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.machine import progress
from scm_evam.model.genotypes import NO_TARGET, Genotype, names_in
from scm_evam.model.interventions import Kill
from scm_evam.model.scm import SCM
from scm_evam.workflow.analysing import Analysis

MOST_TARGETS = 24
# Past this many genotypes, in all the members together, the targets' views are simulated: each
# would take a second or more to be exact.
_MOST_EXACT_GENOTYPES, _DRAWS = 2**22, 10_000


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
    """`analysis` has the ranking by mutations or by survival."""

    analysis: Analysis
    focal: Genotype | None

    @property
    def model(self) -> SCM:
        return self.analysis.model

    @property
    def is_narrowed(self) -> bool:
        """Whether the model is of one kind of patient, and so need not match the whole cohort."""
        strata = self.model.covariates.strata if self.model.covariates else ()
        return any(len(set(values)) == 1 for values in zip(*strata, strict=True))

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """By objective: what was asked, mutations, wild type, and carrying the focal genes."""
        asked, first = replace(self.analysis.question, survival=None), self.analysis.ranking
        questions = [replace(asked, objective=name) for name in ("mutations", "wild_type")]
        if focal := self._usual_focal() if self.focal is None else self.focal:
            questions.append(replace(asked, objective="carries", focal=focal))
        return {asked.objective: first} | {
            one.objective: rank_targets(self.model, one, self.analysis.computation)
            for one in questions
            if one.objective != self.analysis.question.objective
        }

    @cached_property
    def targets(self) -> list[Target]:
        """The best, and of the rest those that do worst."""
        ranking = self.rankings["mutations"].table.drop(NO_TARGET)
        worst = ranking.index[ranking["worse"]][-MOST_TARGETS // 6 :]
        chosen = {*ranking.index.drop(worst)[: MOST_TARGETS - len(worst)], *worst}
        genes = [gene for gene in ranking.index if gene in chosen]
        return [self._target(gene) for gene in progress(genes, "targets")]

    @cached_property
    def untreated(self) -> Distribution:
        return self._predicted(self.model)

    @cached_property
    def conditioning(self) -> pd.DataFrame:
        """The mean number of mutations after each kill and given each absence, with both ranks."""
        seen = {t.gene: t.shares["conditioned"].sum(skipna=False) for t in self.targets}
        means = self.rankings["mutations"].table.loc[list(seen), ["value", "rank"]]
        means = means.set_axis(["killed", "rank if killed"], axis=1)
        means = means.assign(conditioned=list(seen.values())).dropna()
        return means.assign(**{"rank if conditioned": ranks(means["conditioned"])})

    @cached_property
    def most_misread(self) -> Comparison | None:
        """Each gene's frequency under the target for which conditioning is furthest off."""
        target = max(self.targets, key=lambda target: target.gap)
        if target.gene not in self.conditioning.index:
            return None
        shares = target.shares.set_axis(list(COMPARED), axis=1)
        treated = bool(self.model.interventions)
        return Comparison(shares.iloc[:0], shares, (target.gene,), treated, self.untreated.exact)

    def _usual_focal(self) -> Genotype:
        best, start = self.model.best, self.analysis.question.start
        model = best.untreated if best.branches[-1].is_scheduled else best
        had = names_in(start or ())
        steps = min(2, max(1, (len(model.genes) - len(had)) // 2))
        paths = likeliest_paths(model, model.branches[-1], start, steps, 1)
        return (*had, *(gene for path in paths for gene in path.genes))

    def _predicted(self, model: SCM) -> Distribution:
        asked, seed = self.analysis.question, self.analysis.computation.seed
        small = len(model.members) * 2 ** len(model.genes) <= _MOST_EXACT_GENOTYPES
        method = "auto" if small else "simulate"
        return predict(
            model, time=asked.time, start=asked.start, method=method, n=_DRAWS, seed=seed
        )

    def _target(self, gene: str) -> Target:
        killed, absent = self._predicted(self.model.intervene(Kill(gene))), {gene: 0}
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
