"""A model with a 0/1 switch on each treatment and each Chance: what both libraries are given."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import networkx as nx
import numpy as np

import scm_evam as se
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import LOG, bits, require_new
from scm_evam_adapters.shared.switches import Applied, SwitchedIntervention, Switches

Treatments = Mapping[str, se.Intervention | Sequence[se.Intervention]] | None
# A value for each covariate, or no value at all.
Patient = tuple[str | float, ...]

FITNESS, OBSERVATION = "fitness", "observation"
VIEWS = FULL, OBSERVED = "full", "observed"


@dataclass(frozen=True)
class ExtinctionRisk:
    """The switches and the genes that settle who goes extinct at one moment."""

    switches: Switches
    genes: tuple[str, ...]


class SwitchedModel:
    """A model and its treatments. Of an ensemble it takes the best model, and `remarks` says so.

    `switch_chances` has each switch's chance of being 1. `moments` are the times when phases begin.
    `covariates` is None for one kind of patient, whose factors are simply part of the rates.

    A question about one node looks only at the switches that reach it, so twenty treatments on
    twenty genes make forty cases and not a million.
    """

    def __init__(self, model: se.SCM, treatments: Treatments, view: str = FULL) -> None:
        if not isinstance(model, se.SCM):
            raise se.InputError(f"expected a model, not {type(model).__name__}; see scm_evam.read")
        if str(view).casefold() not in VIEWS:
            raise se.InputError(f"the view must be {FULL} or {OBSERVED}, not {view!r}")
        self.is_observed = view.casefold() == OBSERVED
        self.remarks = _remarks_on(model)
        self.model = model = model.best
        self.genes = model.genes
        self.covariates = model.covariates if model.is_stratified else None
        self.variables = self.covariates.variables if self.covariates else ()
        self.treatments = _checked_treatments(treatments, model)
        self.interventions = [
            self._switched(scheduled, None, f"coin({place})")
            for place, scheduled in enumerate(model.interventions, 1)
        ]
        for name, interventions in self.treatments.items():
            for place, intervention in enumerate(interventions, 1):
                coin = f"coin({name}, {place})" if len(interventions) > 1 else f"coin({name})"
                scheduled = model.untreated.intervene(intervention).interventions[0]
                self.interventions.append(self._switched(scheduled, name, coin))
        self.interventions = [one for one in self.interventions if one.chance]
        self.switch_chances = dict.fromkeys(self.treatments, 0.5)
        for one in self.interventions:
            if one.coin:
                require_new(one.coin, self.switch_chances)
                self.switch_chances[one.coin] = one.chance
        self.moments = sorted({0.0, *(t for e in self.interventions for t in (e.at, e.until) if t)})
        self._models: dict[tuple[Applied, Patient], se.SCM] = {}
        self.under(frozenset(self.interventions))  # Refuses treatments that contradict each other.
        if not (model.clock.has_time or self.is_observed) and self.risks:
            raise se.InputError(
                "a gene that is both held at 1 and killed ends the tumour, which the export of an "
                "untimed model has no node for; drop one of the two"
            )

    def _switched(self, scheduled: Any, treatment: str | None, coin: str) -> SwitchedIntervention:
        operator, chance = scheduled.operator, scheduled.chance
        # Among living populations, a change to the fitness of carriers alters only their gain.
        if isinstance(operator, se.ScaleFitness):
            targets = {operator.gene}
        else:
            change = operator.change(has_fitness=False)
            targets = {*change.replaced, *change.factors}
        return SwitchedIntervention(
            operator,
            scheduled.at,
            scheduled.until,
            chance,
            treatment,
            coin if chance < 1 else None,
            frozenset(targets.union(self.genes) if FITNESS in targets else targets),
        )

    def under(self, applied: Applied, patient: Patient = ()) -> se.SCM:
        """The model with these interventions and those that have no switch. It has one branch.

        Without a `patient`, the covariates have no effect in it.
        """
        if (applied, patient) not in self._models:
            spans: dict[tuple[float, float | None], list[se.Intervention]] = {}
            for one in self.interventions:
                if one in applied or not one.switches:
                    spans.setdefault((one.at, one.until), []).append(one.operator)
            model = self.model.untreated
            if patient:
                model = model.given(dict(zip(self.covariate_states, patient, strict=True)))
            elif self.covariates:
                model = se.SCM(model.natural, model.clock, model.family)
            for (at, until), operators in spans.items():
                model = model.intervene(*operators, at=at, until=until)
            self._models[applied, patient] = model
        return self._models[applied, patient]

    def for_patient(self, values: Mapping[str, Any]) -> se.SCM:
        """The model that a patient follows, from the value of each treatment and covariate."""
        model = self.model.given({name: values[name] for name in self.covariate_states})
        taken = [name for name in self.treatments if bits(name, values[name])[0]]
        return model.intervene(*(one for name in taken for one in self.treatments[name]))

    def require_no_losses(self) -> None:
        if self.model.losses:
            raise se.InputError(
                "in a reversible model a gene can be gained and lost any number of times, and the "
                f"full view has no nodes for that; only the view {OBSERVED!r} can be exported, "
                "without the noise that counterfactuals need"
            )

    @cached_property
    def covariate_states(self) -> dict[str, Sequence[str | float]]:
        """The levels of each covariate, or the numbers that stand for it."""
        strata = self.covariates.strata if self.covariates else ()
        columns = zip(self.variables, zip(*strata, strict=True), strict=True)
        return {one.name: one.levels or sorted(set(values)) for one, values in columns}

    @property
    def patients(self) -> Iterable[Patient]:
        """Every combination of those states, since a do can make one that is in no stratum."""
        return itertools.product(*self.covariate_states.values())

    def phase(self, applied: Applied, moment: float = 0, patient: Patient = ()) -> se.Phase:
        return next(p for p in self.under(applied, patient).branches[0].phases if moment < p.ends)

    def moves(self, applied: Applied, moment: float) -> Mapping[str, int]:
        phase = self.phase(applied, moment)
        return phase.moves if phase.begins == moment else {}

    def threats(self, applied: Applied, moment: float) -> Sequence[se.Mechanism]:
        phase = self.phase(applied, moment)
        return phase.viability if phase.begins == moment else ()

    def on(self, *variables: str) -> Switches:
        """The switches that change the mechanisms of some variables."""
        return Switches.of(
            one for one in self.interventions if not one.targets.isdisjoint(variables)
        )

    def _phases_of(self, variable: str) -> list[se.Phase]:
        return [
            self.phase(a, moment) for a in self.on(variable).settings for moment in self.moments
        ]

    @cached_property
    def gene_graph(self) -> nx.DiGraph:
        """Which genes act on which, under any setting and at any time."""
        graph = nx.DiGraph()
        graph.add_nodes_from(self.genes)
        for gene in self.genes:
            mechanisms = (phase.mechanisms[gene] for phase in self._phases_of(gene))
            graph.add_edges_from((parent, gene) for parent in parents_of(mechanisms))
        return graph

    def causal_order(self) -> list[str]:
        if not nx.is_directed_acyclic_graph(self.gene_graph):
            cycle = " -> ".join(gene for gene, _ in nx.find_cycle(self.gene_graph))
            raise se.InputError(f"with and without the treatments, the genes form a cycle: {cycle}")
        return list(nx.lexicographical_topological_sort(self.gene_graph, key=self.genes.index))

    @cached_property
    def observation_mechanisms(self) -> list[se.Mechanism]:
        """The mechanisms of observation, where sampling has any."""
        return [p.observation for p in self._phases_of(OBSERVATION) if p.observation is not None]

    @cached_property
    def risks(self) -> dict[float, ExtinctionRisk]:
        """For each moment at which a population can go extinct."""
        return {moment: risk for moment in self.moments if (risk := self._risk(moment))}

    def _risk(self, moment: float) -> ExtinctionRisk | None:
        if moment:
            changed = {
                g for e in self.interventions if moment in (e.at, e.until) for g in e.targets
            }
        else:
            changed = {FITNESS} | {
                gene
                for gene in self.genes
                if any(self.moves(applied, 0).get(gene) for applied in self.on(gene).settings)
            }
        relevant = [e for e in self.interventions if changed & {*e.targets, *e.operator.genes}]
        kills = any(isinstance(one.operator, se.Kill) for one in relevant)
        if not kills and FITNESS not in self.model.natural:
            return None
        switches = Switches.of(relevant)
        threats = [
            threat
            for applied in switches.settings
            for threat in self.threats(applied, moment)
            if moment or not self._spares_the_start(threat, applied)
        ]
        return ExtinctionRisk(switches, parents_of(threats)) if threats else None

    def _spares_the_start(self, threat: se.Mechanism, applied: Applied) -> bool:
        start = [[self.moves(applied, 0).get(gene, 0) for gene in threat.parents]]
        return bool(se.propensities(threat, np.array(start, dtype=bool), FITNESS)[0])

    @property
    def gene_nodes(self) -> dict[str, str]:
        """The node that holds each gene's state in the sample."""
        is_read = self.model.clock.has_time or self.is_observed
        return {gene: node_names.observed(gene) if is_read else gene for gene in self.genes}

    @property
    def step_weights(self) -> tuple[float, ...]:
        """P(V=v) of a stepped model, up to the last step that any tumour takes."""
        clock = cast(se.Stepped, self.model.clock)
        if not clock.has_default_sampling:
            se.draw_noise(self.model, 1)  # Refuses, and says how to give the weights.
        return clock.used_weights


def _remarks_on(model: se.SCM) -> dict[str, str]:
    """Graph attributes, which every export carries in its own way."""
    if model.best is model:
        return {}
    remark = (
        f"This export is the best model ({model.best.title}) of an ensemble of "
        f"{len(model.members):,}, so its numbers can differ from the ensemble's averages."
    )
    LOG.info(remark)
    return {"ensemble": remark}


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
            raise error.at(f"treatment {name!r}") from None
    return checked


def parents_of(mechanisms: Iterable[se.Mechanism]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(parent for mechanism in mechanisms for parent in mechanism.parents))
