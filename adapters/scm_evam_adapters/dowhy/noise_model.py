"""One node as a function of noise alone, which is all that intrinsic influence is shared among."""

import networkx as nx
import numpy as np
from dowhy import gcm
from dowhy.gcm.causal_mechanisms import StochasticModel

from scm_evam_adapters.dowhy.mechanisms import (
    Columns,
    Equation,
    Mechanism,
    has_noise,
    prior_noise,
    set_node,
    solved,
)
from scm_evam_adapters.shared.checks import Floats


class NoiseOf(Mechanism, StochasticModel):
    """A root: the noise of a node of another graph."""

    is_held = True

    def __init__(self, graph: nx.DiGraph, node: str) -> None:
        self.graph, self.node = graph, node

    def draw_samples(self, num_samples: int) -> np.ndarray:
        return prior_noise(self.graph, self.node, num_samples)[:, None]


class OfNoise(Equation):
    """A node, from its own noise and that of its ancestors."""

    def __init__(self, graph: nx.DiGraph, target: str) -> None:
        super().__init__(node for node in graph if node != target and has_noise(graph, node))
        self.graph, self.target, self.noise = graph, target, NoiseOf(graph, target)

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return solved(self.graph, {**columns, self.target: noise}, {}, len(noise))[self.target]


def noise_model_of(graph: nx.DiGraph, target: str) -> gcm.StructuralCausalModel:
    ancestry = graph.subgraph({target, *nx.ancestors(graph, target)}).copy()
    equation, reduced = OfNoise(ancestry, target), nx.DiGraph()
    for node in equation.parents:
        set_node(reduced, node, NoiseOf(ancestry, node), ())
    set_node(reduced, target, equation if equation.parents else equation.noise, equation.parents)
    return gcm.StructuralCausalModel(reduced)
