"""A model as the text of a GraphML, DOT, DAGitty or XMLBIF file. None needs an extra."""

import re

import scm_evam as se
from scm_evam_adapters.networkx.treatments import graph_with_treatments
from scm_evam_adapters.networkx.writers import as_dagitty, as_dot, as_graphml
from scm_evam_adapters.pgmpy.xmlbif import as_xmlbif
from scm_evam_adapters.shared.observed import observed_graph
from scm_evam_adapters.shared.switched_model import FULL, OBSERVED, SwitchedModel, Treatments

FORMATS = ("graphml", "dot", "dagitty", "xmlbif")

# Control characters, and the code points that XML or UTF-8 has no place for.
_UNWRITABLE = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def export(
    model: se.SCM, format: str, view: str | None = None, treatments: Treatments = None
) -> str:
    """Give one of a model's graphs, or its Bayesian network, as the text of a file.

    Parameters
    ----------
    model : SCM
        Any model, treated or not. Of an ensemble, the `best` model is exported, and the text says
        so.
    format : {"graphml", "dot", "dagitty", "xmlbif"}
        XMLBIF holds the network that `to_pgmpy` gives. The others hold a graph.
    view : {"genes", "structural", "individual", "observed", "full"}, optional
        Which graph. The default for DAGitty is "structural", on which d-separation is right. For
        GraphML and DOT it is "genes". XMLBIF has the views of `to_pgmpy`, "full" and "observed".
    treatments : mapping, optional
        For each name an intervention, or a list of them. Each name becomes a 0/1 node that turns
        its interventions on from time 0. It is a fair coin until `add_variable` gives it causes.

    Returns
    -------
    str
        Text to be saved as UTF-8. GraphML and XMLBIF escape every character outside ASCII.

    Raises
    ------
    InputError
        If the format cannot hold a name, or DAGitty is asked for a graph that has a cycle.
    TooLargeError
        If the XMLBIF file would not fit in memory.

    Examples
    --------
    >>> print(export(se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2}), "dagitty", "genes"))
    dag {
    "A"
    "B"
    "A" -> "B"
    }
    <BLANKLINE>
    """
    chosen = str(format).casefold()
    if chosen not in FORMATS:
        raise se.InputError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    is_network = chosen == "xmlbif" or str(view).casefold() == OBSERVED
    switched = SwitchedModel(model, treatments, view if view is not None and is_network else FULL)
    names = [*switched.genes, *switched.treatments]
    for variable in model.covariates.variables if model.covariates else ():
        names += [variable.name, *variable.levels]
    if unwritable := list(filter(_UNWRITABLE.search, names)):
        raise se.InputError(
            f"{unwritable[0]!r} has a control character, which the file cannot hold"
        )
    if chosen == "xmlbif":
        return _xml_file(as_xmlbif(switched))
    if view is None:
        view = "structural" if chosen == "dagitty" else "genes"
    graph = (
        observed_graph(switched) if switched.is_observed else graph_with_treatments(switched, view)
    )
    graph.graph.update(switched.remarks)
    if chosen == "graphml":
        return _xml_file(as_graphml(graph))
    return as_dot(graph) if chosen == "dot" else as_dagitty(graph)


def _xml_file(xml: str) -> str:
    """ASCII is valid UTF-8, whichever encoding a terminal or a file then writes it in."""
    escaped = xml.encode("ascii", "xmlcharrefreplace").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{escaped}\n'
