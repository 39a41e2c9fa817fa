"""The three graphs of a model. Attributes are text, numbers or booleans, so any writer takes them.

Every graph has `view`, `family`, `clock`, `modularity` and `interventions` (joined by "; ").
Every node has `kind`, `label` and `replaced`: whether an intervention changes its mechanism.
Every edge has `kind`. A graph holds each edge that acts at some time in some population.

"genes": who acts on whom (Fig. 3d-g). It may have cycles, so d-separation on it is wrong.
    node   `equation`, the one in force at time 0 where every Chance has been applied;
           `interventions`; `cut_parents`, the parents whose edges are cut for good, joined by ", ";
           `held`, 0 or 1, if the gene is always held there.
           Before any intervention: `rate` or `probability`, `relation` and `needs` (restrictions);
           `log_rate` (hazards); `log_observation_effect` (oMHN).
    edge   `kind`: "restriction", "veto", "hazard" (with `log_effect`), "fitness", "dependence"
           (a table, or a user's mechanism) or "condition" (added by an intervention);
           `sometimes_cut`, under a schedule or a Chance. In a fitted landscape a pair of genes
           has `epistasis`, its effect on log fitness, and `log_effect`, what that does to the log
           rate of the target in the wild type. An edge without them is due to higher orders alone.
    In a reversible model a gene that can be lost has `loss_equation`, and `loss_rate` where that
    is a base rate or a constant. An edge into its loss has `acts_on_loss`, and `loss_log_effect` if
    it is a hazard's. Its kind is "loss", unless it acts on the gain too.
    A covariate is a node of the kind "covariate", with its `levels` joined by ", ". Its edges, of
    the same kind, have `log_effects`, a JSON object by level, and `log_effect`: that of one unit
    of a number, or of the second of two levels against the first.
"individual" (Fig. 3a-c): see `individual_graph`. "structural": see the module `graph_structural`.
"""

import math
from collections.abc import Iterator
from typing import Any

import networkx as nx

from scm_evam.model.equations import equation_in, loss_equation
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.model.fitness_mapping import fitness_mapping
from scm_evam.model.genotypes import FITNESS
from scm_evam.model.graph_structural import structural_graph
from scm_evam.model.graph_treatment import changed_by, covariate_edges, in_force, is_held, phases_of
from scm_evam.model.mechanisms import (
    Constant,
    Fixation,
    Hazards,
    Mechanism,
    Restriction,
    Selection,
    Survival,
    terms_of,
)
from scm_evam.model.structure import Structure

VIEWS = ("genes", "structural", "individual")


def graph_of(model: Structure, view: str = "genes") -> nx.DiGraph:
    """A new graph of the model, which the caller may change."""
    view = checked_choice(view, "the view", VIEWS)
    build = {"genes": gene_graph, "structural": structural_graph, "individual": individual_graph}
    graph = build[view](model)
    graph.graph.update(
        view=view,
        family=model.family,
        clock=model.clock.name,
        modularity=model.modularity,
        interventions="; ".join(map(str, model.interventions)),
    )
    return graph


def gene_graph(model: Structure) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(model.genes)
    changes = changed_by(model, FITNESS in model.natural)
    for gene, mechanisms in in_force(model).items():
        acting = [set(mechanism.parents) for mechanism in mechanisms]
        ever, always = set.union(*acting), set.intersection(*acting)
        natural = model.natural[gene]
        for mechanism in mechanisms:
            for parent, attributes in _edges_into(mechanism):
                if not graph.has_edge(parent, gene):
                    cut = parent in natural.parents and parent not in always
                    graph.add_edge(parent, gene, **attributes, sometimes_cut=cut)
        graph.nodes[gene].update(
            kind="gene",
            label=gene,
            equation=equation_in(model.arms[-1].phases[0], gene, model),
            replaced=gene in changes,
            interventions="; ".join(map(str, changes.get(gene, ()))),
            cut_parents=", ".join(parent for parent in natural.parents if parent not in ever),
            **_parameters(natural, model),
        )
        if isinstance(mechanisms[0], Constant) and len(set(map(repr, mechanisms))) == 1:
            graph.nodes[gene]["held"] = mechanisms[0].state
    if isinstance(sampler := model.clock.observation, Hazards):
        effects = dict(zip(sampler.parents, sampler.log_effects, strict=True))
        for gene in model.genes:
            graph.nodes[gene]["log_observation_effect"] = effects.get(gene, 0.0)
    _add_losses(graph, model)
    _add_covariates(graph, model, "{}")
    return graph


def _add_losses(graph: nx.DiGraph, model: Structure) -> None:
    phases = phases_of(model)
    for gene, natural in model.losses.items():
        losses = [phase.losses[gene] for phase in phases if gene in phase.losses]
        node = graph.nodes[gene]
        if not losses:
            cut = (*model.natural[gene].parents, *natural.parents)
            node["cut_parents"] = ", ".join(dict.fromkeys(cut))
            continue
        node["loss_equation"] = loss_equation(
            gene, model.arms[-1].phases[0].losses.get(gene, natural)
        )
        for parent in dict.fromkeys(parent for loss in losses for parent in loss.parents):
            if not graph.has_edge(parent, gene):
                graph.add_edge(parent, gene, kind="loss", sometimes_cut=len(losses) < len(phases))
            graph.edges[parent, gene]["acts_on_loss"] = True
        if isinstance(natural, Hazards):
            node["loss_rate"] = math.exp(natural.log_rate)
            for parent, effect in zip(natural.parents, natural.log_effects, strict=True):
                graph.edges[parent, gene]["loss_log_effect"] = effect
        elif isinstance(natural, Restriction):
            node["loss_rate"] = natural.value


def _add_covariates(graph: nx.DiGraph, model: Structure, node_of_gene: str) -> None:
    for variable in model.covariates.variables if model.covariates else ():
        if variable.name in graph:
            raise InputError(f"{variable.name!r} is the name of another node of this graph")
        graph.add_node(
            variable.name,
            kind="covariate",
            label=variable.name,
            replaced=False,
            levels=", ".join(variable.levels),
        )
    for name, gene, edge in covariate_edges(model):
        graph.add_edge(name, node_of_gene.format(gene), **edge)


def _parameters(mechanism: Mechanism, model: Structure) -> dict[str, Any]:
    if isinstance(mechanism, Restriction):
        return {
            "rate" if model.clock.has_time else "probability": mechanism.value,
            "relation": mechanism.relation,
            "needs": ", ".join(mechanism.needs),
        }
    return {"log_rate": mechanism.log_rate} if isinstance(mechanism, Hazards) else {}


def _edges_into(mechanism: Mechanism) -> Iterator[tuple[str, dict[str, Any]]]:
    own, *factors = terms_of(mechanism)
    pairs = own.pairwise_effects() if isinstance(own, Fixation) else {}
    for position, parent in enumerate(own.parents):
        if isinstance(own, Restriction):
            yield parent, {"kind": "restriction" if parent in own.needs else "veto"}
        elif isinstance(own, Hazards):
            yield parent, {"kind": "hazard", "log_effect": own.log_effects[position]}
        elif parent in pairs:
            epistasis, log_effect = pairs[parent]
            yield parent, {"kind": "fitness", "epistasis": epistasis, "log_effect": log_effect}
        else:
            yield parent, {"kind": "fitness" if isinstance(own, Selection) else "dependence"}
    for factor in factors:
        for parent in factor.parents:
            yield parent, {"kind": "fitness" if isinstance(factor, Survival) else "condition"}


def individual_graph(model: Structure) -> nx.DiGraph:
    """One parent and its offspring (Fig. 3a-c), for a model with a fitness mapping.

    Nodes, by `kind`: "gene", `parent(A)` and `offspring(A)`; "noise", `mutation(A)`; "fitness",
    `parent fitness` and `offspring fitness`. Each has `generation` (0 or 1), `interventions` and
    `cut_parents`, and those of one locus have `gene`. Edges: "inheritance", "noise", "fitness".
    A kill replaces fitness and cuts nothing. A do cuts the edges into the offspring's gene.
    Covariates act on the offspring's genes, with the attributes that they have among the genes.
    """
    if FITNESS not in model.natural:
        fitness_mapping(model)
    changes = changed_by(model, has_fitness=True)
    graph = nx.DiGraph()

    def add(node: str, variable: str | None = None, **attributes: Any) -> None:
        entries = "; ".join(map(str, changes.get(variable or "", ())))
        graph.add_node(node, **attributes, replaced=bool(entries), interventions=entries)
        graph.nodes[node]["cut_parents"] = ""

    add("parent fitness", FITNESS, kind="fitness", label="W", generation=0)
    add("offspring fitness", FITNESS, kind="fitness", label="W′", generation=1)
    for gene, mechanisms in in_force(model).items():
        parent, offspring, noise = f"parent({gene})", f"offspring({gene})", f"mutation({gene})"
        add(parent, kind="gene", label=gene, gene=gene, generation=0)
        add(offspring, gene, kind="gene", label=f"{gene}′", gene=gene, generation=1)
        add(noise, kind="noise", label=f"ε′({gene})", gene=gene, generation=1)
        graph.add_edge(parent, "parent fitness", kind="fitness")
        graph.add_edge(offspring, "offspring fitness", kind="fitness")
        if gene in changes and is_held(mechanisms):
            graph.nodes[offspring]["cut_parents"] = f"{parent}, {noise}"
        else:
            graph.add_edge(parent, offspring, kind="inheritance")
            graph.add_edge(noise, offspring, kind="noise")
    _add_covariates(graph, model, "offspring({})")
    return graph
