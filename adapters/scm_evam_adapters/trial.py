"""A model with a 0/1 switch on each treatment and each Chance: what both libraries are given."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

import scm_evam as se
from scm_evam_adapters import names

Treatments = Mapping[str, se.Intervention | Sequence[se.Intervention]] | None
Floats = NDArray[np.float64]

FITNESS, OBSERVATION = "fitness", "observation"
MOST_JOINT_SWITCHES = 16
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Entry:
    """An intervention that applies where all its `switches` are 1. The last may be its `coin`."""

    operator: Any
    at: float
    until: float | None
    chance: float
    treatment: str | None
    coin: str | None
    targets: frozenset[str]

    @property
    def switches(self) -> tuple[str, ...]:
        return tuple(node for node in (self.treatment, self.coin) if node is not None)


Applied = frozenset[Entry]


@dataclass(frozen=True)
class Cases:
    """Some entries, and those of them that apply for each setting of their switches."""

    entries: tuple[Entry, ...] = ()

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "Cases":
        return cls(tuple(dict.fromkeys(entry for entry in entries if entry.switches)))

    @cached_property
    def switches(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node for entry in self.entries for node in entry.switches))

    def applied(self, setting: Iterable[object]) -> Applied:
        on = set(itertools.compress(self.switches, setting))
        return frozenset(entry for entry in self.entries if on.issuperset(entry.switches))

    @cached_property
    def all(self) -> list[Applied]:
        """In the order of a table with an axis for each switch."""
        if len(self.switches) > MOST_JOINT_SWITCHES:
            raise se.TooLargeError(
                f"{len(self.switches)} switches act on one node, which makes "
                f"{2 ** len(self.switches):,} cases; the limit is {MOST_JOINT_SWITCHES} switches"
            )
        return list(map(self.applied, itertools.product((0, 1), repeat=len(self.switches))))


@dataclass(frozen=True)
class Danger:
    """The switches and the genes that settle who goes extinct at one moment."""

    cases: Cases
    genes: tuple[str, ...]


class Trial:
    """`priors` holds each switch's chance of being 1; `moments`, the times at which phases begin.

    A question about one node looks only at the switches that reach it, so twenty treatments on
    twenty genes make forty cases and not a million.
    """

    def __init__(self, model: se.SCM, treatments: Treatments) -> None:
        if not isinstance(model, se.SCM):
            raise se.InputError(f"expected a model, not {type(model).__name__}; see scm_evam.read")
        self.model, self.genes = model, model.genes
        self.treatments = _checked_treatments(treatments, model)
        self.entries = [
            self._entry(scheduled, None, f"coin({place})")
            for place, scheduled in enumerate(model.interventions, 1)
        ]
        for name, interventions in self.treatments.items():
            for place, intervention in enumerate(interventions, 1):
                coin = f"coin({name}, {place})" if len(interventions) > 1 else f"coin({name})"
                scheduled = model.untreated.intervene(intervention).interventions[0]
                self.entries.append(self._entry(scheduled, name, coin))
        self.entries = [entry for entry in self.entries if entry.chance]
        self.priors = dict.fromkeys(self.treatments, 0.5)
        for entry in self.entries:
            if entry.coin:
                require_new(entry.coin, self.priors)
                self.priors[entry.coin] = entry.chance
        self.moments = sorted({0.0, *(t for e in self.entries for t in (e.at, e.until) if t)})
        self._models: dict[Applied, se.SCM] = {}
        self.under(frozenset(self.entries))  # Refuses treatments that contradict each other.
        if isinstance(model.clock, se.Untimed) and self.dangers:
            raise se.InputError(
                "a gene that is both held at 1 and killed ends the tumour, which the export of an "
                "untimed model has no node for; drop one of the two"
            )

    def _entry(self, scheduled: Any, treatment: str | None, coin: str) -> Entry:
        operator, chance = scheduled.operator, scheduled.chance
        # Among living populations, a change to the fitness of carriers alters only their gain.
        if isinstance(operator, se.ScaleFitness):
            targets = {operator.gene}
        else:
            change = operator.change(has_fitness=False)
            targets = {*change.replaced, *change.factors}
        return Entry(
            operator,
            scheduled.at,
            scheduled.until,
            chance,
            treatment,
            coin if chance < 1 else None,
            frozenset(targets.union(self.genes) if FITNESS in targets else targets),
        )

    def under(self, applied: Applied) -> se.SCM:
        """The model with these entries and those that have no switch. It has one branch."""
        if applied not in self._models:
            spans: dict[tuple[float, float | None], list[se.Intervention]] = {}
            for entry in self.entries:
                if entry in applied or not entry.switches:
                    spans.setdefault((entry.at, entry.until), []).append(entry.operator)
            model = self.model.untreated
            for (at, until), operators in spans.items():
                model = model.intervene(*operators, at=at, until=until)
            self._models[applied] = model
        return self._models[applied]

    def phase(self, applied: Applied, moment: float = 0) -> se.Phase:
        return next(p for p in self.under(applied).branches[0].phases if moment < p.ends)

    def moves(self, applied: Applied, moment: float) -> Mapping[str, int]:
        phase = self.phase(applied, moment)
        return phase.moves if phase.begins == moment else {}

    def threats(self, applied: Applied, moment: float) -> Sequence[se.Mechanism]:
        phase = self.phase(applied, moment)
        return phase.viability if phase.begins == moment else ()

    def on(self, *variables: str) -> Cases:
        """The switches that change the mechanisms of some variables."""
        return Cases.of(entry for entry in self.entries if not entry.targets.isdisjoint(variables))

    def _phases_of(self, variable: str) -> list[se.Phase]:
        return [self.phase(a, moment) for a in self.on(variable).all for moment in self.moments]

    @cached_property
    def acting(self) -> nx.DiGraph:
        """Which genes act on which, under any setting and at any time."""
        graph = nx.DiGraph()
        graph.add_nodes_from(self.genes)
        for gene in self.genes:
            mechanisms = (phase.mechanisms[gene] for phase in self._phases_of(gene))
            graph.add_edges_from((parent, gene) for parent in parents_of(mechanisms))
        return graph

    def causal_order(self) -> list[str]:
        if not nx.is_directed_acyclic_graph(self.acting):
            cycle = " -> ".join(gene for gene, _ in nx.find_cycle(self.acting))
            raise se.InputError(f"with and without the treatments, the genes form a cycle: {cycle}")
        return list(nx.lexicographical_topological_sort(self.acting, key=self.genes.index))

    @cached_property
    def samplers(self) -> list[se.Mechanism]:
        """The mechanisms of observation, where sampling has any."""
        return [p.observation for p in self._phases_of(OBSERVATION) if p.observation is not None]

    @cached_property
    def dangers(self) -> dict[float, Danger]:
        """For each moment at which a population can go extinct."""
        return {moment: danger for moment in self.moments if (danger := self._danger(moment))}

    def _danger(self, moment: float) -> Danger | None:
        if moment:
            stirred = {g for e in self.entries if moment in (e.at, e.until) for g in e.targets}
        else:
            stirred = {FITNESS} | {
                gene
                for gene in self.genes
                if any(self.moves(applied, 0).get(gene) for applied in self.on(gene).all)
            }
        entries = [e for e in self.entries if stirred & {*e.targets, *e.operator.genes}]
        kills = any(isinstance(entry.operator, se.Kill) for entry in entries)
        if not kills and FITNESS not in self.model.natural:
            return None
        cases = Cases.of(entries)
        threats = [
            threat
            for applied in cases.all
            for threat in self.threats(applied, moment)
            if moment or not self._spares_the_start(threat, applied)
        ]
        return Danger(cases, parents_of(threats)) if threats else None

    def _spares_the_start(self, threat: se.Mechanism, applied: Applied) -> bool:
        start = [[self.moves(applied, 0).get(gene, 0) for gene in threat.parents]]
        return bool(se.propensities(threat, np.array(start, dtype=bool), FITNESS)[0])

    @property
    def gene_nodes(self) -> dict[str, str]:
        """The node that holds each gene's state in the sample."""
        untimed = isinstance(self.model.clock, se.Untimed)
        return {gene: gene if untimed else names.observed(gene) for gene in self.genes}

    @property
    def step_weights(self) -> tuple[float, ...]:
        assert isinstance(self.model.clock, se.Stepped)
        if self.model.clock.step_weights is None:
            raise se.InputError(
                "an export needs the step weights P(V=v), which this model lacks: read it with "
                "cohort= or step_weights="
            )
        return self.model.clock.used_weights


def _checked_treatments(
    treatments: Treatments, model: se.SCM
) -> dict[str, tuple[se.Intervention, ...]]:
    if not isinstance(treatments, Mapping | None):
        raise se.InputError(
            f"treatments must name each intervention, as in {{'drug': Kill('A')}}, "
            f"not {treatments!r}"
        )
    checked = {}
    for name, given in (treatments or {}).items():
        require_new(name, model.genes)
        checked[name] = tuple(given) if isinstance(given, list | tuple) else (given,)
        try:
            model.intervene(*checked[name])
        except se.InputError as error:
            raise type(error)(f"treatment {name!r}: {error}") from None
    return checked


def require_new(name: object, taken: Collection[str]) -> None:
    if not isinstance(name, str) or not name:
        raise se.InputError(f"a variable's name must be text, not {name!r}")
    if name in taken:
        raise se.InputError(f"{name!r} already names a gene or a node of the export; rename it")


def parents_of(mechanisms: Iterable[se.Mechanism]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(parent for mechanism in mechanisms for parent in mechanism.parents))


def checked_probabilities(variable: str, values: Floats) -> Floats:
    wrong = values[~((values >= 0) & (values <= 1 + ROUNDING))]
    if wrong.size:
        raise se.InputError(f"the probability of {variable!r} would be {wrong[0]:g}, not 0 to 1")
    return np.minimum(values, 1)
