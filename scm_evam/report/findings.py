"""What the report says of a model: its rankings, and each target under do and conditioning."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from scm_evam.analysis.competing_clones import able_to_grow
from scm_evam.analysis.paths import likeliest_paths
from scm_evam.analysis.probabilities import predict
from scm_evam.analysis.ranking import rank_targets
from scm_evam.analysis.results import COMPARED, Comparison, Ranking
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.simulation.noise import generator_of
from scm_evam.model.genotypes import FITNESS, NO_TARGET, Genotype, names_in
from scm_evam.model.scm import SCM
from scm_evam.report import verdict, words
from scm_evam.report.patient import Patient
from scm_evam.workflow.analysing import Analysis
from scm_evam.workflow.competition import Competition, under_competition

_MOST_TARGETS, _MOST_ROWS = 24, 14
# Past this many genotypes, in all the members together, conditioning is simulated.
_MOST_EXACT_GENOTYPES = 2**22


@dataclass(frozen=True, eq=False)
class Target:
    """`shares` has each gene's frequency at `baseline`, after the `do`, and `conditioned`.

    The last is NaN if no tumour lacks the target.
    """

    name: str
    shares: pd.DataFrame

    @property
    def means(self) -> pd.Series:
        """The mean number of mutations."""
        return self.shares.sum(skipna=False)

    @property
    def changes(self) -> pd.Series:
        """What each gene adds to the effect on the number of mutations, the largest first."""
        change = (self.shares["do"] - self.shares["baseline"]).round(12)
        return change.sort_values(key=abs, ascending=False, kind="stable")

    @property
    def rows(self) -> int:
        """How many genes get a row of their own. The rest share one."""
        return len(self.shares) if len(self.shares) <= _MOST_ROWS else _MOST_ROWS - 2


@dataclass(frozen=True, eq=False)
class Findings:
    """`focal` are the genes of the ranking by what tumours carry, if the user chose them."""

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
    def patient(self) -> Patient | None:
        return Patient.of(self.analysis)

    @cached_property
    def main(self) -> Ranking:
        """The ranking that was asked for, which the page leads with."""
        return words.of_rivals(self.analysis.ranking)

    @cached_property
    def others(self) -> dict[str, Ranking]:
        """By objective: mutations, wild type and carrying the focal genes, if not asked for."""
        focals: dict[str, Genotype | None] = {"mutations": None, "wild_type": None}
        if focal := self._usual_focal() if self.focal is None else self.focal:
            focals["carries"] = focal
        focals.pop(str(self.main.objective), None)
        rankings = {name: self._ranked(name, focal) for name, focal in focals.items()}
        # No target brings a tumour back to the wild type, unless its mutations can be undone.
        return {name: one for name, one in rankings.items() if one.table["value"].any()}

    @property
    def reconciled(self) -> list[str]:
        """What the other aims make of the verdict. Focal genes that nobody chose have no say."""
        return [
            verdict.beside(ranking, self.main)
            for name, ranking in self.others.items()
            if (name != "carries" or self.focal is not None) and not ranking.doubt
        ]

    @property
    def cautions(self) -> list[str]:
        r_hat = max(ranking.r_hat or 0 for ranking in (self.main, *self.others.values()))
        sentences = self.patient.cautions if self.patient else []
        sentences += verdict.cautions(replace(self.main, r_hat=r_hat))
        if self.competition and self.competition.stay_the_same is False:
            sentences.append(verdict.when_clones_compete(self.competition, self.main))
        return list(dict.fromkeys([*sentences, *verdict.too_early(self.by_mutations)]))

    @cached_property
    def competition(self) -> Competition | None:
        """Only if the best model is a landscape: of others, the cells would test the family."""
        analysis = self.analysis
        if self.main.doubt or FITNESS not in self.model.best.natural:
            return None
        seed = int(generator_of(analysis.computation.seed).integers(2**31))
        return under_competition(self.model, analysis.question, analysis.ranking, seed)

    @cached_property
    def by_mutations(self) -> Ranking:
        """With each gene's frequency under each target, which a ranking from a table lacks."""
        ranking = self.others.get("mutations", self.main)
        return self._ranked("mutations") if ranking.carriers is None else ranking

    @property
    def span(self) -> float:
        """The largest effect on the number of mutations, which sets the decimals of the views."""
        return float(self.by_mutations.table["effect"].abs().max())

    @cached_property
    def targets(self) -> list[Target]:
        """The first in the main ranking, and of the rest those that do worst."""
        table = self.main.table.drop(NO_TARGET)
        worst = table.index[table["worse"]][-_MOST_TARGETS // 6 :]
        chosen = {*table.index.drop(worst)[: _MOST_TARGETS - len(worst)], *worst}
        return [self._target(name) for name in table.index if name in chosen]

    @cached_property
    def leader(self) -> Target | None:
        """The target that the verdict names first, or else the first in the table."""
        by_name = {target.name: target for target in self.targets}
        named = [] if self.main.doubt else verdict.likeliest_first(self.main)
        return next((by_name[name] for name in (*named, *by_name) if name in by_name), None)

    @cached_property
    def untreated(self) -> Distribution:
        asked, computation = self.analysis.question, self.analysis.computation
        small = len(self.model.members) * 2 ** len(self.model.genes) <= _MOST_EXACT_GENOTYPES
        method = "auto" if small else "simulate"
        tumours: dict[str, Any] = {
            "time": asked.time,
            "start": asked.start,
            "population": asked.population,
        }
        model = able_to_grow(self.model, asked.population)
        return predict(model, **tumours, method=method, n=computation.n, seed=computation.seed)

    @cached_property
    def conditioning(self) -> pd.DataFrame:
        """The mean number of mutations with each target hit, and among the tumours that lack it."""
        means = pd.DataFrame({target.name: target.means for target in self.targets}, COMPARED)
        return means.T.dropna().rename_axis("target")

    @property
    def first_if_conditioned(self) -> str | None:
        """Of targets that conditioning cannot tell apart, it is a contender if one is."""
        seen, draws = self.conditioning["conditioned"], self.untreated.draws
        rightly = seen[seen.index.isin(self.by_mutations.contenders)]
        if rightly.empty or self.main.doubt:
            return None
        # Three standard errors, if a tumour's number of mutations spreads as much as its mean.
        noise = 3 * (1 + seen.min()) / math.sqrt(draws) if draws else 1e-9
        return str((seen if rightly.min() > seen.min() + noise else rightly).idxmin())

    @property
    def comparison(self) -> Comparison | None:
        if self.leader is None or self.leader.name not in self.conditioning.index:
            return None
        shares, genes = self.leader.shares, names_in(self.leader.name)
        exact = self.untreated.exact and self.by_mutations.exact
        return Comparison(shares.iloc[:0], shares, genes, self.main.treated, exact)

    def _ranked(self, objective: str, focal: Genotype | None = None) -> Ranking:
        asked = replace(self.analysis.question, direction=None, weights=None, survival=None)
        question = replace(asked, objective=objective, focal=focal)
        return words.of_rivals(rank_targets(self.model, question, self.analysis.computation))

    def _usual_focal(self) -> Genotype:
        """The likeliest first steps. A mere example is not worth a simulation."""
        asked, best = self.analysis.question, self.model.best
        spare = len(best.genes) - len(self.patient.genes if self.patient else ()) - asked.size
        if spare < 1 or asked.targets is not None or best.losses or not self.main.exact:
            return ()
        if self.patient and self.patient.next is not None:
            return tuple(self.patient.next.index[:1])
        model = best.untreated if best.branches[-1].is_scheduled else best
        paths = likeliest_paths(model, model.branches[-1], asked.start, 1 + (spare > 2), 1)
        return tuple(gene for path in paths for gene in path.genes)

    def _target(self, name: str) -> Target:
        carriers, absent = self.by_mutations.carriers, dict.fromkeys(names_in(name), 0)
        assert carriers is not None
        possible = self.untreated.probability(absent) > 0
        conditioned = self.untreated.given(absent).carriers() if possible else math.nan
        columns = carriers.loc[NO_TARGET], carriers.loc[name], conditioned
        return Target(name, pd.DataFrame(dict(zip(COMPARED, columns, strict=True))))
