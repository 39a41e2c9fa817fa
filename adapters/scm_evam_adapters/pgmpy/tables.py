"""A discrete Bayesian network as plain arrays, which pgmpy and the XMLBIF writer both take."""

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

import scm_evam as se
from scm_evam_adapters.shared.checks import Floats, require_new
from scm_evam_adapters.shared.genotypes import all_rows
from scm_evam_adapters.shared.node_names import STRATUM
from scm_evam_adapters.shared.switched_model import SwitchedModel

BINARY = (0, 1)
# Building a table, pgmpy's copy of it, the copy that do makes, and the work of one query.
_BYTES_OF_AN_ENTRY = 4 * 8


@dataclass(frozen=True)
class NodeTable:
    """`values` has an axis for the node's states, and then one for each parent."""

    states: tuple[Hashable, ...]
    parents: tuple[str, ...]
    values: Floats


class NetworkTables(dict[str, NodeTable]):
    """A table for each node, parents first."""

    def add_causes(self, switched: SwitchedModel) -> None:
        """The switches and the covariates, with which the full view begins."""
        for switch, chance in switched.switch_chances.items():
            self.add(switch, BINARY, (), [1 - chance, chance])
        if covariates := switched.covariates:
            self.add(STRATUM, range(len(covariates.shares)), (), covariates.shares)
            for column, (name, states) in enumerate(switched.covariate_states.items()):
                holds = [[row[column] == state for row in covariates.strata] for state in states]
                self.add(name, states, [STRATUM], holds)

    def shape(self, nodes: Sequence[str]) -> tuple[int, ...]:
        return tuple(len(self[node].states) for node in nodes)

    def add(
        self, node: str, states: Sequence[Hashable], parents: Sequence[str], values: ArrayLike
    ) -> str:
        require_new(node, self)
        shaped = np.asarray(values, dtype=float).reshape(len(states), *self.shape(parents))
        self[node] = NodeTable(tuple(states), tuple(parents), shaped)
        return node

    def decide(
        self,
        node: str,
        states: Sequence[Hashable],
        parents: Sequence[str],
        rule: Callable[..., ArrayLike],
    ) -> str:
        """A node with no noise. `rule` maps the parents' state numbers, as a grid, to its own."""
        shape = self.shape(parents)
        require_room(len(states) * math.prod(shape))
        chosen = np.broadcast_to(rule(*np.indices(shape, sparse=True)), shape)
        return self.add(node, states, parents, np.equal.outer(np.arange(len(states)), chosen))


def require_room(entries: int) -> None:
    se.require_memory(
        min(entries * _BYTES_OF_AN_ENTRY, 10**300),
        "an exact discrete network of this model",
        "use fewer genes or treatments, or to_dowhy, which samples",
    )


def normalised(weights: Floats) -> Floats:
    """Columns that sum to 1. One that can never be met goes to the last state."""
    weights[-1] += ~weights.any(axis=0)
    weights /= weights.sum(axis=0)
    return weights


def tabulated(mechanism: se.Mechanism, variable: str, genes: Sequence[str]) -> Floats:
    """The propensities, with an axis for each of `genes`: of length 2 for a parent, else 1."""
    parents = list(mechanism.parents)
    values = se.propensities(mechanism, all_rows(len(parents)), variable).reshape(
        (2,) * len(parents)
    )
    in_order = values.transpose([parents.index(gene) for gene in genes if gene in parents])
    return in_order.reshape([2 if gene in parents else 1 for gene in genes])


def viable(threats: Sequence[se.Mechanism], genes: Sequence[str]) -> np.ndarray:
    spared = (tabulated(threat, "fitness", genes) > 0 for threat in threats)
    return functools.reduce(np.logical_and, spared, np.ones((2,) * len(genes), dtype=bool))
