"""Nodes that run the engine on the noise: for genes that act on each other, schedules and steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

import scm_evam as se
from scm_evam_adapters import names
from scm_evam_adapters.dowhy_mechanisms import Columns, Equation, settings, stacked
from scm_evam_adapters.trial import OBSERVATION, Cases, Floats, Trial, parents_of


@dataclass(frozen=True, eq=False)
class Outcome:
    present: np.ndarray
    extinct: np.ndarray
    time: Floats


class Race:
    """Runs the engine for one export, and keeps the last run, which the next gene often shares."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.is_stepped = trial, isinstance(trial.model.clock, se.Stepped)
        self.steps = range(len(trial.step_weights) - 1 if self.is_stepped else 0)
        self.renewals = [] if self.is_stepped else list(se.draw_noise(trial.model, 1).renewals)
        self._last: tuple[Columns, Outcome] | None = None

    def races(self) -> list[str]:
        contenders = (*self.trial.genes, names.NO_GENE)
        return [names.race(step, gene) for step in self.steps for gene in contenders]

    def successes(self) -> list[str]:
        return list(map(names.success, self.steps))

    def thresholds(self, gene: str) -> list[str]:
        moments = [0, *(moment for moment, renewed in self.renewals if renewed == gene)]
        return [names.threshold(gene, moment) for moment in moments]

    def causes(self, genes: Iterable[str], sampler: bool = False) -> tuple[list[str], Cases]:
        """The noise and the switches that settle whether the tumour lives and has the genes."""
        trial = self.trial
        if self.is_stepped:
            return self.races() + self.successes(), Cases.of(trial.entries)
        dangers = trial.dangers.values()
        read = {*genes, *(gene for danger in dangers for gene in danger.genes)}
        acting = read.union(*(nx.ancestors(trial.acting, gene) for gene in read))
        switched = [trial.on(*acting, *[OBSERVATION] * sampler), *(d.cases for d in dangers)]
        noise = [node for gene in acting for node in self.thresholds(gene)]
        return noise, Cases.of(entry for cases in switched for entry in cases.entries)

    def run(self, cases: Cases, columns: Columns, count: int) -> Outcome:
        last = self._last
        if last and _same(last[0], columns):
            return last[1]
        noise, genes = self._noise(columns, count), len(self.trial.genes)
        outcome = Outcome(np.empty((count, genes), bool), np.empty(count, bool), np.empty(count))
        for applied, rows in settings(cases, columns):
            tumours = se.simulate(self.trial.under(applied), noise[rows])
            for field, values in vars(outcome).items():
                values[rows] = getattr(tumours, field)
        self._last = {node: column.copy() for node, column in columns.items()}, outcome
        return outcome

    def _noise(self, columns: Columns, count: int) -> se.Noise:
        never, no_coins = np.full(count, np.inf), np.empty((count, 0))

        def block(nodes: Sequence[str]) -> Floats:
            """A gene that is no ancestor has no say, so it is never gained."""
            return stacked([columns.get(node, never) for node in nodes], count)

        fixed = names.SAMPLING in columns
        sampling = np.asarray(columns[names.SAMPLING if fixed else names.SAMPLING_THRESHOLD], float)
        if not (sampling >= 0).all():
            raise se.InputError("a sampling time must be 0 or more")
        if self.is_stepped:
            if (sampling % 1).any() or (sampling > len(self.steps)).any():
                raise se.InputError(f"sampling is after a whole 0 to {len(self.steps)} steps")
            races = block(self.races()).reshape(count, len(self.steps), -1)
            return se.Noise(races, sampling, no_coins, block(self.successes()))
        renewals = {(t, gene): block([names.threshold(gene, t)])[:, 0] for t, gene in self.renewals}
        thresholds = block([names.threshold(gene) for gene in self.trial.genes])
        return se.Noise(thresholds, sampling, no_coins, renewals=renewals, fixed=fixed)


def _same(old: Columns, new: Columns) -> bool:
    return old.keys() == new.keys() and all(np.array_equal(old[node], new[node]) for node in old)


class Raced(Equation):
    """`observed(A)` for a gene; without one, `extinct`."""

    def __init__(self, race: Race, gene: str | None = None) -> None:
        self.race, self.gene = race, gene
        noise, self.cases = race.causes([gene] if gene else [])
        super().__init__([*noise, *self.cases.switches, names.SAMPLING])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        outcome = self.race.run(self.cases, columns, len(noise))
        if self.gene is None:
            return outcome.extinct.astype(int)
        return outcome.present[:, self.race.trial.genes.index(self.gene)].astype(int)


class RacedSampling(Equation):
    """When the observation uses up its threshold, or the tumour goes extinct before that."""

    def __init__(self, race: Race) -> None:
        self.race = race
        noise, self.cases = race.causes(parents_of(race.trial.samplers), sampler=True)
        super().__init__([*noise, *self.cases.switches, names.SAMPLING_THRESHOLD])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return self.race.run(self.cases, columns, len(noise)).time.copy()
