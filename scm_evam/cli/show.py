"""scm-evam show"""

import textwrap
from typing import Annotated

import typer

import scm_evam as se
from scm_evam.cli.inputs import InputOptions
from scm_evam.cli.output import Output
from scm_evam.cli.question import TumourOptions
from scm_evam.cli.terminal import say
from scm_evam.cli.treatment import At, Treatment, Until
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.report import words


def show(
    source: InputOptions,
    treatment: Treatment,
    output: Output,
    at: At = 0,
    until: Until = None,
    view: Annotated[
        str,
        typer.Option(
            help="What --plot draws: genes, individual, structural, or effects.",
            metavar="NAME",
        ),
    ] = "genes",
) -> None:
    """Show a model's structural equations and causal graph."""
    import pandas as pd

    view = checked_choice(view, "--view", ("genes", "individual", "structural", "effects"))
    if view != "genes" and not output.plot:
        raise InputError("--view says what to draw; give --plot FILE too")
    model = treatment.applied(source, source.read(*output.files), at, until)
    graph = model.graph()
    nodes = [
        {"gene": g, "parents": ", ".join(graph.pred[g]), **graph.nodes[g]} for g in model.genes
    ]
    table = pd.DataFrame(nodes).set_index("gene").drop(columns=["kind", "label"])

    def describe() -> None:
        say(TumourOptions().heading(model))
        say(f"\nStructural equations\n{textwrap.indent(model.equations(), '  ')}")
        say("\nWho acts on whom")
        for gene, node in graph.nodes(data=True):
            kinds: dict[str, list[str]] = {}
            for parent, edge in graph.pred[gene].items():
                kinds.setdefault(edge["kind"], []).append(parent)
            causes = [f"{', '.join(parents)} ({kind})" for kind, parents in kinds.items()]
            cut = f"; cut from {node['cut_parents']}" if node.get("cut_parents") else ""
            say(f"  {gene} <- {'; '.join(causes) or 'nothing'}{cut}")
        say(f"\nModularity\n{textwrap.indent(textwrap.fill(model.best.modularity, 96), '  ')}")

    output.draw(lambda: se.plot_effects(model) if view == "effects" else se.plot_graph(model, view))
    output.deliver(table, describe, *words.from_best(model, "The equations and the graph"))
