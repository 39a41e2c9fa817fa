"""Interventions that 0/1 nodes turn on and off."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import scm_evam as se

MOST_JOINT_SWITCHES = 16


@dataclass(frozen=True, eq=False)
class SwitchedIntervention:
    """An intervention that applies where all its `switches` are 1.

    Those are the node of its `treatment`, and the `coin` that gives it its `chance`, if it has
    them. `targets` are the variables whose mechanisms it changes.
    """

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


Applied = frozenset[SwitchedIntervention]


@dataclass(frozen=True)
class Switches:
    """Some interventions, and those of them that apply under each setting of their switches."""

    interventions: tuple[SwitchedIntervention, ...] = ()

    @classmethod
    def of(cls, interventions: Iterable[SwitchedIntervention]) -> "Switches":
        return cls(tuple(dict.fromkeys(one for one in interventions if one.switches)))

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node for one in self.interventions for node in one.switches))

    def applied(self, setting: Iterable[object]) -> Applied:
        on = set(itertools.compress(self.nodes, setting))
        return frozenset(one for one in self.interventions if on.issuperset(one.switches))

    @cached_property
    def settings(self) -> list[Applied]:
        """In the order of a table with an axis for each switch."""
        if len(self.nodes) > MOST_JOINT_SWITCHES:
            raise se.TooLargeError(
                f"{len(self.nodes)} switches act on one node, which makes "
                f"{2 ** len(self.nodes):,} cases; the limit is {MOST_JOINT_SWITCHES} switches"
            )
        return list(map(self.applied, itertools.product((0, 1), repeat=len(self.nodes))))
