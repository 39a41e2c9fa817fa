"""The noise behind tumours that were seen, in the full view. A genotype does not pin it down."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from dowhy.gcm.causal_models import CAUSAL_MECHANISM

import scm_evam as se
from scm_evam_adapters.dowhy.covariates import nearest_stratum
from scm_evam_adapters.dowhy.mechanisms import (
    Columns,
    global_generator,
    mechanism_of,
    prior_noise,
    rows_alike,
)
from scm_evam_adapters.dowhy.simulated import Simulation
from scm_evam_adapters.dowhy.user_equations import ScaledThreshold
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import bits
from scm_evam_adapters.shared.genotypes import DIED_OUT, genes_in
from scm_evam_adapters.shared.switched_model import SwitchedModel


class Impossible(se.InputError):
    """The model cannot make a tumour that was seen."""


def tumour_noise(
    graph: nx.DiGraph, genotype: str | Collection[str], known: Mapping[str, Any], n: int
) -> dict[str, Any]:
    """The noise of the model's own nodes. That of a node with no say in the tumour is left out."""
    switched: SwitchedModel = graph.graph["switched"]
    patient = {name: known[name] for name in switched.covariate_states if name in known}
    is_whole = len(patient) == len(switched.covariate_states)
    untreated = switched.model.untreated
    model, coins = _as_treated(
        graph, untreated.given(patient) if is_whole else _among(untreated, patient), known
    )
    try:
        noise = se.posterior_noise(model, genotype, n, global_generator())
    except se.InputError as error:
        raise Impossible(error.message) if "probability 0" in str(error) else error from None
    columns = _model_columns(graph, model, noise)
    for coin, place in coins.items():
        columns[coin] = (noise.coins[:, place] < switched.switch_chances[coin]).astype(int)
    if not is_whole:
        columns[node_names.STRATUM] = se.simulate(model, noise).stratum
    elif switched.covariates:
        columns[node_names.STRATUM] = np.full(n, nearest_stratum(switched.covariates, patient))
        for name, value in patient.items():
            columns[name] = mechanism_of(graph, name).explain(columns, np.full(n, value))
    return columns


def cohort_noise(
    graph: nx.DiGraph, genotypes: np.ndarray, causes: Columns, nodes: list[str]
) -> pd.DataFrame:
    """A draw of the noise of `nodes` for each tumour. It is NaN for one that cannot occur."""
    genes, count = graph.graph["switched"].genes, len(genotypes)
    noise = {node: prior_noise(graph, node, count).astype(float) for node in nodes}
    for rows in rows_alike([genotypes, *causes.values()], count):
        label, known = genotypes[rows[0]], {node: causes[node][rows[0]] for node in causes}
        if label == DIED_OUT:
            raise se.InputError("the noise of an extinct tumour cannot be drawn; leave those out")
        try:
            drawn = tumour_noise(graph, genes_in(label, genes), known, len(rows))
        except Impossible:
            drawn = dict.fromkeys(nodes, np.nan)
        for node in drawn.keys() & noise.keys():
            noise[node][rows] = drawn[node]
    return pd.DataFrame(noise)


def _among(model: se.SCM, patient: Mapping[str, Any]) -> se.SCM:
    """The model in which only the strata with these values have a share. All keep their places."""
    if not patient or not (covariates := model.covariates):
        return model
    rows = (dict(zip(covariates.names, stratum, strict=True)) for stratum in covariates.strata)
    shares = np.multiply(covariates.shares, [patient.items() <= row.items() for row in rows])
    if not shares.any():
        raise se.InputError(f"no stratum has {patient}; give every covariate")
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
            model = model.intervene(scaled.for_patient(known))
    return model, coins


def _model_columns(graph: nx.DiGraph, model: se.SCM, noise: se.Noise) -> dict[str, Any]:
    switched: SwitchedModel = graph.graph["switched"]
    if not switched.model.clock.has_time:
        present = se.simulate(model, noise).present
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
    columns |= {node_names.threshold(g, t): values for (t, g), values in noise.renewals.items()}
    if switched.observation_mechanisms:
        return columns | {node_names.SAMPLING_THRESHOLD: noise.sampling}
    return columns | {node_names.SAMPLING: noise.sampling}
