"""The network that pgmpy is given, and the variables that users add to it."""

import copy
import itertools
import sys
import traceback
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import CausalInference
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteMLE
from pgmpy.sampling import GibbsSampling

import scm_evam as se
from scm_evam_adapters.pgmpy.tables import BINARY
from scm_evam_adapters.pgmpy.unrolled import tables_of
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.added_variables import (
    AddedVariable,
    hidden_nodes,
    remember_model,
)
from scm_evam_adapters.shared.columns import columns_for
from scm_evam_adapters.shared.switched_model import SwitchedModel


class ProtectedNetwork(DiscreteBayesianNetwork):
    """A DiscreteBayesianNetwork whose `fit` leaves the model's own tables alone."""

    cpds: list[TabularCPD]

    def copy(self) -> "ProtectedNetwork":
        copied = ProtectedNetwork()
        copied.add_nodes_from(copy.deepcopy(list(self.nodes(data=True))))
        copied.add_edges_from(self.edges)
        copied.cpds = [cpd.copy() for cpd in self.cpds]
        copied.graph.update(self.graph)
        return copied

    def do(self, nodes: Any, inplace: bool = False) -> "ProtectedNetwork":
        """Cut the edges into the nodes. Give their values as evidence."""
        nodes = [nodes] if isinstance(nodes, str | int) else list(nodes)
        genes = self.graph.get("genes", ())
        if gene := next((node for node in nodes if node in genes and node not in self), None):
            raise se.InputError(
                f"a do on {gene!r} must act from time 0, and {node_names.observed(gene)} is "
                f"only its state at sampling; export with treatments={{'drug': Kill({gene!r})}}"
            )
        cut = self if inplace else self.copy()
        for node in nodes:
            states = cut.get_cpds(node).state_names
            cut._spare_later_covariates(node)
            # pgmpy's do may leave a state at probability 0, where simulate hangs.
            cut.set_node(_cpd([node], states, np.full(len(states[node]), 1 / len(states[node]))))
        return cut

    def _later_covariates(self, node: str) -> list[str]:
        """The children that only go together with a covariate, and are not its effects."""
        return [child for child in self.succ[node] if child in self.graph.get("associated", ())]

    def _spare_later_covariates(self, node: str) -> None:
        """They go on following the value that the node would have had, as a latent twin."""
        if not (later := self._later_covariates(node)):
            return
        twin = f"without do({node})"
        for cpd in [self.get_cpds(one) for one in (node, *later)]:
            nodes = [twin if one == node else one for one in cpd.variables]
            self.set_node(_cpd(nodes, {**cpd.state_names, twin: cpd.state_names[node]}, cpd.values))
        self.latents |= {twin}
        if node in self.graph["associated"]:
            self.graph["associated"] |= {twin}

    def check_model(self) -> bool:
        """Also refuse the queries that CausalInference would get wrong.

        Once it adjusts, it drops the other evidence, and it adjusts for effects of the do too.
        """
        if (query := _call_of(CausalInference.query)) and (do := list(query["do"])):
            adjusted = set(query["adjustment_set"])
            effects = set(do).union(*(nx.descendants(self, node) for node in do))
            is_wrong = adjusted and (adjusted & effects or query["evidence"].keys() - adjusted)
            if is_wrong or any(map(self._later_covariates, do)):
                raise se.InputError(
                    "pgmpy's CausalInference would get this query wrong; cut the edges first, "
                    f"with CausalInference(network.do({do}))"
                )
        return super().check_model()

    def get_cpds(self, node: Any = None) -> Any:
        if _call_of(GibbsSampling.__init__):
            raise se.InputError(
                "Gibbs sampling changes one node at a time, so it would stay at the genotype that "
                "it starts from; use network.simulate"
            )
        return super().get_cpds(node)

    def fit(
        self, data: pd.DataFrame, estimator: Any = None, sample_weight: Any = None
    ) -> "ProtectedNetwork":
        """Fit the treatments and the added variables that `data` has a column for."""
        fitted = [node for node in self if node in data and node not in self.graph["fixed"]]
        if not fitted:
            raise se.InputError("the data has no column for a treatment or an added variable")
        parents = {node: self.get_parents(node) for node in fitted}
        for cpd in self.estimated(parents, data, estimator, sample_weight):
            self.set_node(cpd)
        return self

    def fit_update(self, *args: Any, **options: Any) -> None:
        raise se.InputError("fit_update would change the model's own tables; use fit")

    def estimated(
        self,
        parents: Mapping[str, Sequence[str]],
        data: pd.DataFrame,
        estimator: Any = None,
        sample_weight: Any = None,
    ) -> list[TabularCPD]:
        """pgmpy's own estimate of some tables, with the states that the network has already."""
        part = DiscreteBayesianNetwork([(p, node) for node in parents for p in parents[node]])
        part.add_nodes_from(parents)
        codes, states = {}, {}
        for node, column in columns_for(self, list(part), data).items():
            states[node] = self.states_of(node) or _states_in(column)
            number = {state: place for place, state in enumerate(states[node])}
            if odd := [value for value in column.unique() if value not in number]:
                raise se.InputError(f"column {node!r} holds {odd[0]!r}, not one of {states[node]}")
            codes[node] = column.astype(object).map(number)
        estimator = copy.copy(estimator or DiscreteMLE())
        estimator.state_names = {node: list(range(len(states[node]))) for node in states}
        part.fit(pd.DataFrame(codes), estimator, sample_weight)
        cpds = map(part.get_cpds, parents)
        return [_cpd(cpd.variables, states, cpd.values) for cpd in cpds]

    def states_of(self, node: str) -> list[Hashable] | None:
        cpd = self.get_cpds(node) if node in self else None
        return cpd and cpd.state_names[node]

    def set_node(self, cpd: TabularCPD) -> None:
        """Give a node a table, and the edges that go with it."""
        self.add_node(cpd.variable)
        self.remove_edges_from(list(self.in_edges(cpd.variable)))
        self.add_edges_from((parent, cpd.variable) for parent in cpd.variables[1:])
        self.cpds = [*(old for old in self.cpds if old.variable != cpd.variable), cpd]


def _call_of(function: Callable[..., Any]) -> Mapping[str, Any] | None:
    """The variables of a function of pgmpy's, if that is what is asking the network.

    pgmpy never tells a network the question. Its one way to refuse, marking the parents of a do as
    `latents`, would also refuse a plain confounded treatment, and drop those parents from samples.
    """
    callers = (frame for frame, _ in itertools.islice(traceback.walk_stack(sys._getframe(1)), 4))
    return next((frame.f_locals for frame in callers if frame.f_code is function.__code__), None)


def network_of(switched: SwitchedModel) -> ProtectedNetwork:
    tables, network = tables_of(switched), ProtectedNetwork()
    states = {node: table.states for node, table in tables.items()}
    network.add_nodes_from(tables)
    for node, table in tables.items():
        network.add_edges_from((parent, node) for parent in table.parents)
        network.cpds.append(_cpd([node, *table.parents], states, table.values))
    remember_model(network, switched)
    network.latents = set(hidden_nodes(network))
    network.graph["associated"] = frozenset(switched.covariate_states) - network.graph["fixed"]
    return network


def add_to_network(network: ProtectedNetwork, variable: AddedVariable) -> None:
    name, parents = variable.name, list(variable.parents.values())
    if variable.mean is not None or variable.survival is not None:
        raise se.InputError("a pgmpy network is discrete: give probability=, or use to_dowhy")
    states = {parent: network.states_of(parent) or [] for parent in parents}
    if variable.data is not None:
        (cpd,) = network.estimated({name: parents}, variable.data, variable.mechanism)
    elif variable.probability is not None:
        # As in a sample, an extinct tumour has no gene.
        seen = [[0 if s == node_names.EXTINCT else s for s in states[parent]] for parent in parents]
        rows = pd.DataFrame(list(itertools.product(*seen)), columns=list(variable.parents))
        chances = variable.chances(rows)
        cpd = _cpd([name, *parents], states | {name: BINARY}, [1 - chances, chances])
    else:
        cpd = _checked_table(variable, states)
    has_children = name in network and network.out_degree(name)
    if has_children and cpd.state_names[name] != network.states_of(name):
        raise se.InputError(f"{name!r} must keep its states, {network.states_of(name)}")
    network.set_node(cpd)
    network.graph["associated"] -= {name}


def _checked_table(variable: AddedVariable, states: Mapping[str, list[Hashable]]) -> TabularCPD:
    cpd, name = variable.mechanism, variable.name
    if not isinstance(cpd, TabularCPD) or cpd.variable != name or not cpd.is_valid_cpd():
        raise se.InputError(f"the mechanism must be a TabularCPD of {name!r} that sums to 1")
    if {parent: cpd.state_names[parent] for parent in cpd.variables[1:]} != states:
        raise se.InputError(f"the table of {name!r} must have the parents and states {states}")
    return cpd


def _states_in(column: pd.Series) -> list[Hashable]:
    values = column.drop_duplicates().tolist()
    return list(BINARY) if set(values) <= set(BINARY) else sorted(values)


def _cpd(nodes: Sequence[str], states: Mapping[str, Iterable[Hashable]], values: Any) -> TabularCPD:
    listed = {node: list(states[node]) for node in nodes}
    count, *counts = map(len, listed.values())
    return TabularCPD(nodes[0], count, np.reshape(values, (count, -1)), nodes[1:], counts, listed)
