"""Nodes that run the engine on the noise: for genes that act on each other, schedules and steps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

import scm_evam as se
from scm_evam_adapters.dowhy.covariates import covariates_of, rate_factors, replaced_genes
from scm_evam_adapters.dowhy.equations import rows_by_setting
from scm_evam_adapters.dowhy.mechanisms import Columns, Equation, Rows, rows_alike, stacked
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import Floats
from scm_evam_adapters.shared.switched_model import OBSERVATION, SwitchedModel, parents_of
from scm_evam_adapters.shared.switches import Applied, Switches


@dataclass(frozen=True, eq=False)
class SimulatedTumours:
    present: np.ndarray
    extinct: np.ndarray
    time: Floats


class Simulation:
    """Runs the engine for one export, and keeps the last run, which the next gene often shares."""

    def __init__(self, switched: SwitchedModel) -> None:
        self.switched, self.is_stepped = switched, switched.model.clock.counts_steps
        self.steps = range(len(switched.step_weights) - 1 if self.is_stepped else 0)
        self.renewals = [] if self.is_stepped else list(se.draw_noise(switched.model, 1).renewals)
        self._last: tuple[Columns, SimulatedTumours] | None = None

    def races(self) -> list[str]:
        contenders = (*self.switched.genes, node_names.NO_GENE)
        return [node_names.race(step, gene) for step in self.steps for gene in contenders]

    def successes(self) -> list[str]:
        return list(map(node_names.success, self.steps))

    def thresholds(self, gene: str) -> list[str]:
        moments = [0, *(moment for moment, renewed in self.renewals if renewed == gene)]
        return [node_names.threshold(gene, moment) for moment in moments]

    def causes(self, genes: Iterable[str], sampler: bool = False) -> tuple[list[str], Switches]:
        """The noise and the switches that settle whether the tumour lives and has the genes."""
        switched = self.switched
        if self.is_stepped:
            return self.races() + self.successes(), Switches.of(switched.interventions)
        risks = switched.risks.values()
        read = {*genes, *(gene for risk in risks for gene in risk.genes)}
        ancestry = read.union(*(nx.ancestors(switched.gene_graph, gene) for gene in read))
        variables = [*ancestry, OBSERVATION] if sampler else ancestry
        relevant = [switched.on(*variables), *(d.switches for d in risks)]
        noise = [node for gene in ancestry for node in self.thresholds(gene)]
        return noise + covariates_of(switched, ancestry), Switches.of(
            entry for switches in relevant for entry in switches.interventions
        )

    def run(self, switches: Switches, columns: Columns, count: int) -> SimulatedTumours:
        last = self._last
        if last and _same(last[0], columns):
            return last[1]
        noise, genes = self._noise(columns, count), len(self.switched.genes)
        outcome = SimulatedTumours(
            np.empty((count, genes), bool), np.empty(count, bool), np.empty(count)
        )
        factors = {
            gene: rate_factors(self.switched, gene, columns)
            for gene in self.switched.genes
            if node_names.threshold(gene) in columns and covariates_of(self.switched, [gene])
        }
        for applied, rows in rows_by_setting(switches, columns, count):
            for model, its_noise, some in self._cases(applied, noise, factors, rows):
                tumours = se.simulate(model, its_noise)
                for field, values in vars(outcome).items():
                    values[some] = getattr(tumours, field)
        self._last = {node: column.copy() for node, column in columns.items()}, outcome
        return outcome

    def _cases(
        self, applied: Applied, noise: se.Noise, factors: Columns, chosen: Rows | slice
    ) -> Iterator[tuple[se.SCM, se.Noise, Rows | slice]]:
        """A covariate's factor goes on the threshold, unless a Replace lifts it for a time."""
        model, replaced = self.switched.under(applied), replaced_genes(self.switched, applied)
        if not factors:
            yield model, noise[chosen], chosen
            return
        rows, phases = np.arange(len(noise))[chosen], model.branches[0].phases
        spans = [(g, p) for g in factors.keys() & replaced for p in phases if g not in p.replaced]
        for alike in rows_alike((factors[gene][rows] for gene, _ in spans), len(rows)):
            some, scaled = rows[alike], model
            for gene, phase in spans:
                until = phase.ends if phase.ends < np.inf else None
                scale = se.Scale(gene, factors[gene][some[0]])
                scaled = scaled.intervene(scale, at=phase.begins, until=until)
            own = noise[some]
            for gene in factors.keys() - replaced:
                own.genes[:, model.genes.index(gene)] /= factors[gene][some]
                for thresholds in (v for (_, g), v in own.renewals.items() if g == gene):
                    thresholds /= factors[gene][some]
            yield scaled, own, some

    def _noise(self, columns: Columns, count: int) -> se.Noise:
        never, no_coins = np.full(count, np.inf), np.empty((count, 0))

        def block(nodes: Sequence[str]) -> Floats:
            return stacked([columns[node] for node in nodes], count)

        fixed = node_names.SAMPLING in columns
        sampling = np.asarray(
            columns[node_names.SAMPLING if fixed else node_names.SAMPLING_THRESHOLD], float
        )
        if not (sampling >= 0).all():
            raise se.InputError("a sampling time must be 0 or more")
        if self.is_stepped:
            if (sampling % 1).any() or (sampling > len(self.steps)).any():
                raise se.InputError(f"sampling is after a whole 0 to {len(self.steps)} steps")
            races = block(self.races()).reshape(count, len(self.steps), -1)
            return se.Noise(races, sampling, no_coins, block(self.successes()))

        def threshold(gene: str, moment: float = 0) -> Floats:
            """A gene that is no ancestor has no say, so it is never gained."""
            return np.asarray(columns.get(node_names.threshold(gene, moment), never), float)

        renewals = {(moment, gene): threshold(gene, moment) for moment, gene in self.renewals}
        thresholds = stacked(list(map(threshold, self.switched.genes)), count)
        return se.Noise(thresholds, sampling, no_coins, renewals=renewals, fixed=fixed)


def _same(old: Columns, new: Columns) -> bool:
    return old.keys() == new.keys() and all(np.array_equal(old[node], new[node]) for node in old)


class SimulatedState(Equation):
    """`observed(A)` for a gene; without one, `extinct`."""

    is_binary = True

    def __init__(self, simulation: Simulation, gene: str | None = None) -> None:
        self.simulation, self.gene = simulation, gene
        noise, self.switches = simulation.causes([gene] if gene else [])
        super().__init__([*noise, *self.switches.nodes, node_names.SAMPLING])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        outcome = self.simulation.run(self.switches, columns, len(noise))
        if self.gene is None:
            return outcome.extinct.astype(int)
        return outcome.present[:, self.simulation.switched.genes.index(self.gene)].astype(int)


class SimulatedSampling(Equation):
    """When the observation uses up its threshold, or the tumour goes extinct before that."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        noise, self.switches = simulation.causes(
            parents_of(simulation.switched.observation_mechanisms), sampler=True
        )
        super().__init__([*noise, *self.switches.nodes, node_names.SAMPLING_THRESHOLD])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return self.simulation.run(self.switches, columns, len(noise)).time.copy()
