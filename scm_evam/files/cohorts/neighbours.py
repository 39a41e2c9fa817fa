"""Genes that are nearly always deleted or amplified together, which no model can tell apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scm_evam.files.cohorts.orientation import WELL_KNOWN_GENE
from scm_evam.files.cohorts.selection import States
from scm_evam.model.genotypes import Bools

_LEAST_SHARE, _LEAST_SAMPLES = 0.8, 4
_MOST_COMPARED = 3000  # The work grows with the square of this.


@dataclass(frozen=True, eq=False)
class Event:
    """A column of a cohort. `changes` has its states for each kind of change in copy number."""

    name: str
    gene: str
    states: States
    frequency: float
    changes: Mapping[str, States]
    members: tuple[str, ...] = ()

    def commonest_first(self) -> tuple[float, str]:
        return -self.frequency, self.name


def with_neighbours_joined(
    events: list[Event], chromosomes: Mapping[str, str], apart: set[str], top: int | None
) -> list[Event]:
    """A gene joins the commonest that it coincides with, if it is common enough for the `top`."""
    joined: dict[Event, list[Event]] = {}
    compared: list[tuple[Event, int, int, Event]] = []
    for event in sorted(events, key=Event.commonest_first):
        leader = event
        is_wanted = len(joined) <= (top or len(events)) and len(compared) < _MOST_COMPARED
        if is_wanted and event.changes and event.gene not in apart:
            calls = np.hstack(list(event.changes.values()))
            changed, tested = _as_set(calls == 1), _as_set(calls >= 0)
            leaders = (
                its_leader
                for other, its_changed, its_tested, its_leader in compared
                if _coincide(changed & its_tested, its_changed & tested)
                and other.changes.keys() == event.changes.keys()
                and len({chromosomes.get(event.gene), chromosomes.get(other.gene)} - {None}) < 2
            )
            # A gene that is more often mutated than changed in number has a part of its own.
            if 2 * changed.bit_count() >= np.count_nonzero(event.states == 1):
                leader = next(leaders, event)
            if changed.bit_count() >= _LEAST_SAMPLES:
                compared.append((event, changed, tested, leader))
        joined.setdefault(leader, []).append(event)
    return [_as_one(joined[event]) for event in events if event in joined]


def _as_one(events: list[Event]) -> Event:
    """Altered where any of them is. Neighbours fill each other's gaps."""
    if len(events) == 1:
        return events[0]
    names, states = [event.name for event in events], np.max([e.states for e in events], axis=0)
    return replace(events[0], name=joint_name(names), states=states, members=tuple(names))


def _as_set(samples: Bools) -> int:
    """A bit for each sample."""
    return int.from_bytes(np.packbits(samples).tobytes())


def _coincide(first: int, second: int) -> bool:
    both = (first & second).bit_count()
    return both >= _LEAST_SAMPLES and both >= _LEAST_SHARE * (first | second).bit_count()


def joint_name(genes: Sequence[str]) -> str:
    """Up to three genes by name, the well-known ones first.

    >>> joint_name(["CDKN2B", "CDKN2A"]), joint_name(["CASC8", "PVT1", "CASC11", "MYC"])
    ('CDKN2A/CDKN2B', 'MYC/CASC8/2more')
    """
    names = sorted(genes, key=lambda gene: not WELL_KNOWN_GENE.match(gene))
    return "/".join(names if len(names) <= 3 else [*names[:2], f"{len(names) - 2}more"])
