"""The acyclic graph of the structural equations, on which d-separation is right.

untimed                     noise(A) -> A
timed, acyclic, one phase   threshold(A) -> time(A) -> observed(A) <- sampling time
timed, any other            the thresholds of A's ancestors -> observed(A) <- sampling time
reversible                  the same; threshold(A) stands for all of A's thresholds, one a change
stepped                     noise(step 1) -> genotype(step 1) -> ... -> observed(A) <- sampling time

A sampling time with a mechanism of its own has a `sampling threshold`. A Chance adds `coin(1)`,
numbered by its place in `model.interventions`. Where populations can die, `extinct` is a parent of
all that is observed. A node's `kind` is "noise", "coin", "time", "sampling", "genotype", "extinct",
"covariate" or "observed", and those of one gene have `gene`. An edge's `kind` is that of its
source. A covariate enters wherever the thresholds of its genes do. Several have the noise `stratum`
as a common parent, since they need not be independent.
"""

from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np

from scm_evam.model.covariates import Covariates
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import FITNESS
from scm_evam.model.graph_treatment import changed_by, covariate_edges, in_force, is_held, phases_of
from scm_evam.model.interventions import OBSERVATION
from scm_evam.model.mechanisms import Mechanism, propensities
from scm_evam.model.schedule import Phase
from scm_evam.model.structure import Structure

SAMPLING = "sampling time"
EXTINCT = "extinct"


def structural_graph(model: Structure) -> nx.DiGraph:
    builder = _Builder(model)
    getattr(builder, model.clock.name)()
    return builder.graph


class _Builder:
    """It has a method for each kind of clock, under that clock's name."""

    def __init__(self, model: Structure) -> None:
        self.model = model
        self.graph = nx.DiGraph()
        self.phases = phases_of(model)
        self.changes = changed_by(model, FITNESS in model.natural)
        self.threats = [threat for phase in self.phases for threat in _threats(phase)]
        mechanisms = in_force(model)
        self.held = {gene for gene in model.genes if is_held(mechanisms[gene])}
        self.genes = nx.DiGraph()
        self.genes.add_nodes_from(model.genes)
        for gene in model.genes:
            self.genes.add_edges_from(
                (p, gene) for one in self.phases for p in one.parents_of(gene)
            )
        self.covariate_edges = list(covariate_edges(model))
        self.coins = {
            self.add(f"coin({place})", "coin", label=str(entry)): entry
            for place, entry in enumerate(model.interventions, 1)
            if 0 < entry.chance < 1
        }

    def add(self, node: str, kind: str, parents: Iterable[str] = (), **attributes: Any) -> str:
        if node in self.graph:
            raise InputError(f"{node!r} has the name of another node of this graph; rename it")
        self.graph.add_node(node, **{"kind": kind, "label": node, "replaced": False} | attributes)
        for parent in parents:
            self.graph.add_edge(parent, node, kind=self.graph.nodes[parent]["kind"])
        return node

    def of_gene(self, gene: str, kind: str, parents: Iterable[str], node: str = "") -> None:
        self.add(node or f"{kind}({gene})", kind, parents, gene=gene, replaced=gene in self.changes)

    def coins_on(self, *variables: str) -> list[str]:
        entries = [entry for variable in variables for entry in self.changes.get(variable, ())]
        return [coin for coin, entry in self.coins.items() if entry in entries]

    def own_noise(self, gene: str, symbol: str) -> list[str]:
        """The roots that enter the gene's own equation."""
        coins = self.coins_on(gene, FITNESS)
        covariates = [name for name, target, _ in self.covariate_edges if target == gene]
        return coins if gene in self.held else [*coins, *covariates, f"{symbol}({gene})"]

    def extinction(self, parents: Iterable[str]) -> list[str]:
        return [self.add(EXTINCT, "extinct", parents)] if self.threats else []

    def untimed(self) -> None:
        for gene in self.model.genes:
            self.add(f"noise({gene})", "noise", gene=gene)
        extinct = self.extinction(self.coins)
        for gene in nx.topological_sort(self.genes):
            parents = [*self.genes.pred[gene], *self.own_noise(gene, "noise"), *extinct]
            self.of_gene(gene, "observed", parents, node=gene)

    def stepped(self) -> None:
        clock = self.model.clock
        steps = len(clock.used_weights) - 1 if clock.step_weights else len(self.model.genes)
        genotypes = [self.add("genotype(step 0)", "genotype", self.coins)]
        for step in range(1, steps + 1):
            parents = [genotypes[-1], self.add(f"noise(step {step})", "noise"), *self.coins]
            genotypes.append(self.add(f"genotype(step {step})", "genotype", parents))
        seen = [*genotypes, self.add(SAMPLING, "sampling")]
        extinct = self.extinction(seen)
        for gene in self.model.genes:
            self.of_gene(gene, "observed", seen + extinct)

    def covariates(self, covariates: Covariates) -> None:
        linked = covariates.varying if len(covariates.varying) > 1 else []
        common = [self.add("stratum", "noise")] if linked else []
        for name in covariates.names:
            self.add(name, "covariate", common if name in linked else ())

    def timed(self) -> None:
        if self.model.covariates:
            self.covariates(self.model.covariates)
        for gene in self.model.genes:
            self.add(f"threshold({gene})", "noise", gene=gene)
        # One time for each gene tells its history only where no loss or later phase can undo it.
        has_times = nx.is_directed_acyclic_graph(self.genes) and not any(
            phase.begins or phase.losses for phase in self.phases
        )
        if has_times:
            for gene in nx.topological_sort(self.genes):
                times = [f"time({parent})" for parent in self.genes.pred[gene]]
                self.of_gene(gene, "time", times + self.own_noise(gene, "threshold"))
            for name, gene, edge in self.covariate_edges:
                self.graph.edges[name, f"time({gene})"].update(edge)

        def history(genes: Iterable[str]) -> list[str]:
            """The nodes that settle when the genes are present."""
            if has_times:
                return [f"time({gene})" for gene in genes]
            acting = {a for gene in genes for a in (gene, *nx.ancestors(self.genes, gene))}
            return [
                root for g in self.genes if g in acting for root in self.own_noise(g, "threshold")
            ]

        samplers = [phase.observation for phase in self.phases if phase.observation is not None]
        deadly = history(_parents(self.threats)) + self.coins_on(FITNESS) if self.threats else []
        causes = []
        if samplers:  # Extinction ends the wait for the observation too.
            causes = [*history(_parents(samplers)), *self.coins_on(OBSERVATION), *deadly]
            causes.append(self.add("sampling threshold", "noise"))
        replaced = OBSERVATION in self.changes and OBSERVATION not in self.genes
        self.add(SAMPLING, "sampling", causes, replaced=replaced)
        extinct = self.extinction([*deadly, SAMPLING])
        for gene in self.model.genes:
            self.of_gene(gene, "observed", [*history([gene]), SAMPLING, *extinct])

    reversible = timed


def _parents(mechanisms: Iterable[Mechanism]) -> list[str]:
    return list(dict.fromkeys(parent for mechanism in mechanisms for parent in mechanism.parents))


def _threats(phase: Phase) -> list[Mechanism]:
    """What can end a population as the phase begins. At time 0 its genotype is known."""

    def spares_the_start(threat: Mechanism) -> bool:
        start = np.array([[phase.moves.get(gene, 0) for gene in threat.parents]], dtype=bool)
        return bool(propensities(threat, start, FITNESS)[0])

    return [threat for threat in phase.viability if phase.begins or not spares_the_start(threat)]
