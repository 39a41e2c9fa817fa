"""A timed or stepped model as an exact network: the genes are copied once for each jump.

`event(jump k)` is the gene that wins the race, or "(none)" once the tumour is sampled.
`status(jump k)` says whether it is still evolving. A stepped model has steps in place of jumps.
Under a sampling law an evolving status also tells the class and the stage, and "(none)" ends a
stage, so each stage after the first takes one more jump.

Only the event table reads both the status and the genes, and no edge skips a layer. pgmpy's greedy
elimination then goes layer by layer. Otherwise it wanders, and can need thousands of times the
memory. For the same reason a few switches enter the event tables, as added variables may tie them
to an outcome. Of many, each that acts on one gene is kept out. Instead that gene's copies have one
more state for each way of being absent ("0 under drug"), so ten kills cost 3^10 and not 4^10.
"""

import itertools
import math
from collections.abc import Hashable
from typing import Any

import numpy as np

import scm_evam as se
from scm_evam_adapters.pgmpy.observed import observed_tables
from scm_evam_adapters.pgmpy.tables import (
    BINARY,
    NetworkTables,
    normalised,
    require_room,
    tabulated,
    viable,
)
from scm_evam_adapters.pgmpy.timed_phase import transition_chances
from scm_evam_adapters.pgmpy.untimed import untimed_tables
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import ROUNDING, Floats
from scm_evam_adapters.shared.switched_model import OBSERVATION, SwitchedModel
from scm_evam_adapters.shared.switches import Applied, SwitchedIntervention, Switches

EVOLVING, SAMPLED, EXTINCT = range(3)
PRESENT = 1
_FEW_SWITCHES = 3
# A step that gains nothing. No gene has a comma in its name.
_IDLE = "(none, but goes on)"
Grid = Any


def tables_of(switched: SwitchedModel) -> NetworkTables:
    """The exact network of any model."""
    if switched.is_observed:
        return observed_tables(switched)
    switched.require_no_losses()
    if not switched.model.clock.has_time:
        return untimed_tables(switched)
    return UnrolledNetwork(switched).tables


class UnrolledNetwork:
    """Builds `tables` layer by layer. `copies` and `status` name the latest layer's nodes."""

    def __init__(self, switched: SwitchedModel) -> None:
        self.switched, self.genes, self.tables = switched, switched.genes, NetworkTables()
        self.tables.add_causes(switched)
        self.is_stepped = switched.model.clock.counts_steps
        apart = switched.interventions if len(switched.switch_chances) > _FEW_SWITCHES else ()
        self.own = {
            gene: Switches.of(entry for entry in apart if entry.targets == {gene})
            for gene in self.genes
        }
        local = {entry for cases in self.own.values() for entry in cases.interventions}
        self.shared = Switches.of(entry for entry in switched.interventions if entry not in local)
        self.variants = {gene: list(dict.fromkeys(self.own[gene].settings)) for gene in self.genes}
        self.law = switched.model.clock.sampling_law or se.SamplingLaw()
        classes, stages = range(1, len(self.law.classes) + 1), range(1, self.law.stages + 1)
        waits = [f"evolving in class {c} at stage {s}" for c in classes for s in stages]
        require_room(self._entries(len(waits) + 1))  # Before the risks, which take time to find.
        ends = ("sampled", node_names.EXTINCT)[: 2 if switched.risks else 1]
        self.statuses = (waits[0] if waits[1:] else "evolving", *ends, *waits[1:])
        require_room(self._entries(len(self.statuses)))
        # A row for each class: its evolving statuses in turn, and then SAMPLED.
        self.evolving = np.append(EVOLVING, np.arange(1 + len(ends), len(self.statuses)))
        self.courses = np.column_stack(
            [self.evolving.reshape(len(classes), -1), [SAMPLED] * len(classes)]
        )
        self.copies: list[str] = []
        shares = np.bincount(
            self.courses[:, 0], [share for share, _ in self.law.classes], len(self.statuses)
        )
        self.status = self.tables.add("status(start)", self.statuses, (), shares)
        if self.is_stepped:
            self._steps()
        else:
            self._jumps()
        self._observe()

    def _entries(self, statuses: int) -> int:
        """How many numbers the large tables will hold."""
        count, switched = len(self.genes), self.switched
        genotypes = math.prod(len(variants) + 1 for variants in self.variants.values())
        layers = len(switched.step_weights) + 1 if self.is_stepped else count + self.law.stages + 1
        events = layers * (count + 2) * statuses * genotypes * 2 ** len(self.shared.nodes)
        spans = 0 if self.is_stepped else len(switched.moments) - 1
        sources = (spans > 0) + max(spans - 1, 0) * 2**count
        moves = 3 * statuses**2 * sources * 2 ** (count + len(switched.switch_chances))
        return (events + moves) * math.prod(map(len, switched.covariate_states.values()))

    def _jumps(self) -> None:
        *earlier, last = self.switched.moments
        for moment, following in zip(earlier, self.switched.moments[1:], strict=True):
            self._arrive(moment, with_variants=False)
            self._span(moment, following)
        self._arrive(last)
        chances = self._event_chances(last)
        for jump in range(1, len(self.genes) + self.law.stages):
            self._layer(f"jump {jump}", chances)

    def _steps(self) -> None:
        weights = self.switched.step_weights
        if movers := [entry for entry in self.switched.interventions if _can_move(entry)]:
            self._ask_the_engine(Switches.of(movers))
        self._arrive(0)
        chances = self._event_chances(0)
        for step in range(1, len(weights)):
            sampled = weights[step - 1] / (sum(weights[step - 1 :]) or 1)
            self._layer(f"step {step}", _unless_sampled(chances, sampled))
            if step in self.switched.moments:
                self._arrive(step)
                chances = self._event_chances(step)

    def _arrive(self, moment: float, with_variants: bool = True) -> None:
        """The moves that begin a phase, and then who survives them."""
        before = self.copies
        self.copies = [
            self._moved(gene, moment, before[column : column + 1], with_variants)
            for column, gene in enumerate(self.genes)
        ]
        if risk := self.switched.risks.get(moment):
            threats = (self.switched.threats(applied, moment) for applied in risk.switches.settings)
            lives = np.array([viable(some, risk.genes) for some in threats])
            switches = risk.switches.nodes
            lives = lives.reshape(self.tables.shape(switches) + lives.shape[1:])
            copies = [self.copies[self.genes.index(gene)] for gene in risk.genes]

            def rule(status: Grid, *grid: Grid) -> Grid:
                # A switch's state 1 and a gene's PRESENT are both number 1.
                spared = lives[tuple((axis == PRESENT).astype(int) for axis in grid)]
                return np.where(np.isin(status, self.evolving) & ~spared, EXTINCT, status)

            parents = [self.status, *switches, *copies]
            self.status = self.tables.decide(f"status({_at(moment)})", self.statuses, parents, rule)

    def _moved(self, gene: str, moment: float, before: list[str], with_variants: bool) -> str:
        cases, variants = (
            self.switched.on(gene),
            self.variants[gene][: None if with_variants else 1],
        )
        own = frozenset(self.own[gene].interventions if with_variants else ())
        absent = np.array([_absent(variants.index(applied & own)) for applied in cases.settings])
        held = np.array(
            [self.switched.moves(applied, moment).get(gene, -1) for applied in cases.settings]
        )
        case = np.arange(len(held)).reshape(self.tables.shape(cases.nodes))

        def rule(status: Grid, old: Grid, *switches: Grid) -> Grid:
            moved = held[case[switches]]
            has = np.where(np.isin(status, self.evolving) & (moved >= 0), moved, old == PRESENT)
            return np.where(has, PRESENT, absent[case[switches]])

        states: list[Hashable] = [*BINARY, *map(_variant_name, variants[1:])]
        node = f"state({gene}, {_at(moment)})"
        if before:
            return self.tables.decide(node, states, [self.status, *before, *cases.nodes], rule)
        # With the status as a parent, greedy elimination takes these tables before the switches'.
        parents = [self.status, *cases.nodes]
        return self.tables.decide(node, states, parents, lambda now, *on: rule(now, 0, *on))

    def _span(self, begins: float, ends: float) -> None:
        """A phase of fixed length, as the chance of each variable given those before it."""
        cases = Switches.of(self.switched.interventions)
        sources = self.copies if begins else []
        parents = [*cases.nodes, *self.switched.covariate_states, self.status, *sources]
        settings = list(itertools.product(cases.settings, self.switched.patients))
        # Axes: case, status before, genotype before, status after, genotype after.
        count, before, after = len(self.statuses), 2 ** len(sources), 2 ** len(self.genes)
        moved = np.zeros((len(settings), count, before, count, after))
        for status in np.setdiff1d(range(count), self.evolving):
            moved[:, status, :, status] = np.eye(before, after)
        for case, (applied, patient) in zip(moved, settings, strict=True):
            phase = self.switched.phase(applied, begins, patient)
            for course, (_, rate) in zip(self.courses, self.law.classes, strict=True):
                found = transition_chances(phase, self.genes, begins, ends, rate, self.law.stages)
                for status, chances in zip(course, found, strict=False):
                    case[status][:, course] = chances
        moved = moved.reshape(-1, count, *(2,) * len(self.genes))
        nodes = [
            f"status(up to {_at(ends)})",
            *(f"state({g}, up to {_at(ends)})" for g in self.genes),
        ]
        for place, node in enumerate(nodes):
            margin = np.moveaxis(moved.sum(axis=tuple(range(place + 2, moved.ndim))), -1, 0)
            states = BINARY if place else self.statuses
            self.tables.add(node, states, parents + nodes[:place], normalised(margin))
        self.status, *self.copies = nodes

    def _event_chances(self, moment: float) -> Floats:
        """Axes: the event, the status, the shared switches and covariates as one, and each gene."""
        switched, genes = self.switched, self.genes
        sizes = self.tables.shape(self.copies)

        def spread(mechanism: se.Mechanism, variable: str) -> Floats:
            values = tabulated(mechanism, variable, genes)
            for axis, size in enumerate(sizes):
                if values.shape[axis] > 1 and size > 2:
                    values = values.take(np.arange(size) == PRESENT, axis)
            return values

        settings = list(itertools.product(self.shared.settings, switched.patients))
        chances = np.zeros((len(genes) + 1, len(self.statuses), len(settings), *sizes))
        weights = chances[:, EVOLVING]
        for case, (shared, patient) in enumerate(settings):
            for column, gene in enumerate(genes):
                by_state = np.moveaxis(weights[column, case], column, 0)
                for number, variant in enumerate(self.variants[gene]):
                    mechanism = switched.phase(shared | variant, moment, patient).mechanisms[gene]
                    values = np.moveaxis(spread(mechanism, gene), column, 0)
                    by_state[_absent(number)] = values[0]
            sampler = switched.phase(shared, moment).observation
            weights[-1, case] = 1 if sampler is None else spread(sampler, OBSERVATION)
        if self.is_stepped:
            weights[-1] = 1 - weights[:-1].sum(axis=0)
        if (weights[-1] < -ROUNDING if self.is_stepped else weights[-1] == 0).any():
            self._ask_the_engine(Switches.of(switched.interventions))
        chances[:, self.evolving[1:]] = chances[:, [EVOLVING]]
        for course, (_, rate) in zip(self.courses, self.law.classes, strict=True):
            chances[-1, course[:-1]] *= rate
        return normalised(chances.clip(0, out=chances))

    def _ask_the_engine(self, cases: Switches) -> None:
        """It refuses a model that can reach a genotype where the next event has no meaning."""
        for applied in cases.settings:
            se.compile(self.switched.under(applied)).frequencies()

    def _layer(self, layer: str, chances: Floats) -> None:
        """The event, and after it the copies of the genes and the status."""
        idle = [_IDLE] if self.is_stepped else []
        events = [*self.genes, *idle, node_names.NO_GENE]
        parents = [self.status, *self.shared.nodes, *self.switched.covariate_states, *self.copies]
        event = self.tables.add(f"event({layer})", events, parents, chances)
        self.copies = [
            self.tables.decide(
                f"state({gene}, {layer})",
                self.tables[old].states,
                [old, event],
                lambda state, winner, own=column: np.where(winner == own, PRESENT, state),
            )
            for column, (gene, old) in enumerate(zip(self.genes, self.copies, strict=True))
        ]

        following = np.arange(len(self.statuses))
        following[self.courses[:, :-1]] = self.courses[:, 1:]

        def rule(winner: Grid, status: Grid = EVOLVING) -> Grid:
            return np.where(winner == len(events) - 1, following[status], status)

        parents = [event, self.status] if len(self.statuses) > 2 else [event]
        self.status = self.tables.decide(f"status({layer})", self.statuses, parents, rule)

    def _observe(self) -> None:
        """An extinct tumour has a state of its own, so that it is never read as wild type."""
        decide = self.tables.decide
        for gene, copy in zip(self.genes, self.copies, strict=True):
            if self.switched.risks:
                decide(
                    node_names.observed(gene),
                    (*BINARY, node_names.EXTINCT),
                    [copy, self.status],
                    lambda state, status: np.where(status == EXTINCT, EXTINCT, state == PRESENT),
                )
            else:
                decide(node_names.observed(gene), BINARY, [copy], lambda state: state == PRESENT)
        if self.switched.risks:
            decide(node_names.EXTINCT, BINARY, [self.status], lambda status: status == EXTINCT)


def _unless_sampled(chances: Floats, sampled: float) -> Floats:
    """A step's chances with one more event, the last: the tumour is sampled instead."""
    going = np.zeros(chances.shape[1:])
    going[EVOLVING] = 1 - sampled
    return np.concatenate([chances * going, [1 - going]])


def _can_move(entry: SwitchedIntervention) -> bool:
    """Whether it may put a population where it could not have come by itself."""
    late = isinstance(entry.operator, se.Inactivate) and entry.at > 0
    return late or isinstance(entry.operator, se.Activate | se.Replace)


def _absent(variant: int) -> int:
    """The number of the state in which a gene is absent, under each variant of its mechanism."""
    return variant + 1 if variant else 0


def _variant_name(applied: Applied) -> str:
    return "0 under " + " and ".join(sorted({node for e in applied for node in e.switches}))


def _at(moment: float) -> str:
    return f"time {moment:.15g}"
