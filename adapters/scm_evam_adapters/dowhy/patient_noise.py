"""The noise of one patient, for gcm's counterfactuals. A genotype does not pin it down."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from dowhy.gcm.causal_mechanisms import InvertibleFunctionalCausalModel
from dowhy.gcm.causal_models import CAUSAL_MECHANISM

import scm_evam as se
from scm_evam_adapters.dowhy.added_variables import Binary, ScaledThreshold
from scm_evam_adapters.dowhy.equations import bits
from scm_evam_adapters.dowhy.simulated import Simulation
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.switched_model import SwitchedModel


def patient_noise(
    graph: nx.DiGraph, genotype: str | Collection[str], given: Mapping[str, Any], n: int, seed: int
) -> pd.DataFrame:
    switched: SwitchedModel = graph.graph["switched"]
    variables = switched.covariates.variables if switched.covariates else ()
    patient = {one.name: one.checked(given[one.name]) for one in variables if one.name in given}
    known = _known(graph, {node: given[node] for node in given if node not in patient})
    model, coins = _as_treated(graph, _among(switched.model.untreated, patient), known)
    noise = se.posterior_noise(model, genotype, n, seed)
    tumours = se.simulate(model, noise)
    columns = _model_columns(graph, noise, tumours.present)
    columns |= {
        coin: (noise.coins[:, place] < switched.switch_chances[coin]).astype(int)
        for coin, place in coins.items()
    }
    if switched.covariates:
        columns[node_names.STRATUM] = tumours.stratum
    seen = {node: int(tumours.present[0, c]) for c, node in enumerate(switched.gene_nodes.values())}
    values = known | patient | seen | {node_names.EXTINCT: 0}
    # A stream of its own, so that it does not repeat the draws of the model's noise.
    rng = np.random.default_rng([int(seed), 1])
    columns |= {node: _explaining(graph, node, values, len(noise), rng) for node in known}
    state = np.random.get_state()  # noqa: NPY002 (gcm's mechanisms draw from the global state)
    np.random.seed(rng.integers(1 << 32))  # noqa: NPY002
    try:
        return pd.DataFrame(
            {node: columns[node] if node in columns else _prior(graph, node, n) for node in graph}
        )
    finally:
        np.random.set_state(state)  # noqa: NPY002


def _known(graph: nx.DiGraph, given: Mapping[str, Any]) -> dict[str, Any]:
    """All that acts on the genes must be known, or the genotype would be evidence about it too."""
    fixed = graph.graph["fixed"]
    for node in given:
        if node not in graph or node in fixed:
            raise se.InputError(f"given names {node!r}, which is no treatment or added variable")
    treatments = graph.graph["switched"].treatments
    known = {node: 0 for node in treatments if not graph.pred[node]} | dict(given)
    for parent, child in graph.edges:
        if parent not in fixed and parent not in known and (child in fixed or child in known):
            raise se.InputError(f"given needs a value for {parent!r}, which acts on {child!r}")
    return known


def _among(model: se.SCM, patient: Mapping[str, Any]) -> se.SCM:
    """The model in which only the strata with these values have a share. All keep their places."""
    if not patient or not (covariates := model.covariates):
        return model
    rows = (dict(zip(covariates.names, stratum, strict=True)) for stratum in covariates.strata)
    shares = np.multiply(covariates.shares, [patient.items() <= row.items() for row in rows])
    if not shares.any():
        raise se.InputError(f"no stratum has {patient}; export model.given({patient}) instead")
    narrowed = replace(covariates, shares=tuple(shares / shares.sum()))
    return se.SCM(model.natural, model.clock, model.family, covariates=narrowed)


def _as_treated(
    graph: nx.DiGraph, model: se.SCM, known: Mapping[str, Any]
) -> tuple[se.SCM, dict[str, int]]:
    """The model that this patient followed, and the place of each coin in its interventions."""
    switched: SwitchedModel = graph.graph["switched"]
    coins = {}
    for entry in switched.interventions:
        if entry.treatment is None or bits(entry.treatment, known[entry.treatment])[0]:
            if entry.coin:
                coins[entry.coin] = len(model.interventions)
            chance = se.Chance(entry.operator, entry.chance)
            model = model.intervene(chance, at=entry.at, until=entry.until)
    for gene in switched.genes:
        scaled = graph.nodes.get(node_names.threshold(gene), {}).get(CAUSAL_MECHANISM)
        if isinstance(scaled, ScaledThreshold):
            if not known.keys() >= set(scaled.parents):
                raise se.InputError(f"the rate of {gene!r} depends on a node of the model itself")
            factor = scaled.values({parent: [known[parent]] for parent in scaled.parents})[0]
            model = model.intervene(se.Scale(gene, factor))
    return model, coins


def _model_columns(graph: nx.DiGraph, noise: se.Noise, present: np.ndarray) -> dict[str, Any]:
    switched: SwitchedModel = graph.graph["switched"]
    if not switched.model.clock.has_time:
        # To gcm, a root's noise is its value.
        return {
            gene: noise.genes[:, column] if graph.pred[gene] else present[:, column].astype(int)
            for column, gene in enumerate(switched.genes)
        }
    if noise.successes is not None:
        simulation = Simulation(switched)
        columns = dict(zip(simulation.races(), noise.genes.reshape(len(noise), -1).T, strict=True))
        columns |= zip(simulation.successes(), noise.successes.T, strict=True)
        return columns | {node_names.SAMPLING: noise.sampling.astype(int)}
    columns = dict(zip(map(node_names.threshold, switched.genes), noise.genes.T, strict=True))
    columns |= {
        node_names.threshold(gene, t): values for (t, gene), values in noise.renewals.items()
    }
    return columns | {
        node_names.SAMPLING_THRESHOLD
        if switched.observation_mechanisms
        else node_names.SAMPLING: noise.sampling
    }


def _explaining(
    graph: nx.DiGraph, node: str, values: Mapping[str, Any], n: int, rng: np.random.Generator
) -> np.ndarray:
    """Noise under which an added variable takes the value that was seen."""
    mechanism, parents = graph.nodes[node][CAUSAL_MECHANISM], sorted(graph.pred[node])
    if not parents:
        return np.full(n, values[node])
    if unseen := [parent for parent in parents if parent not in values]:
        raise se.InputError(f"{node!r} cannot be given: its parent {unseen[0]!r} is not observed")
    row = pd.DataFrame({parent: [values[parent]] for parent in parents})
    if isinstance(mechanism, Binary):
        chance = mechanism.values(row)[0]
        low, high = (0, chance) if bits(node, values[node])[0] else (chance, 1)
        if low >= high:
            raise se.InputError(f"{node} = {values[node]} has probability 0 given its parents")
        return rng.uniform(low, high, n)
    if not isinstance(mechanism, InvertibleFunctionalCausalModel):
        raise se.InputError(f"{node!r} cannot be given: its mechanism does not tell its noise")
    return np.full(n, mechanism.estimate_noise(np.array([values[node]]), row.to_numpy()).item())


def _prior(graph: nx.DiGraph, node: str, n: int) -> np.ndarray:
    mechanism = graph.nodes[node][CAUSAL_MECHANISM]
    return np.ravel(
        mechanism.draw_noise_samples(n) if graph.pred[node] else mechanism.draw_samples(n)
    )
