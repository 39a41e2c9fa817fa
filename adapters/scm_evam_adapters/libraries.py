"""The ways into pgmpy and DoWhy. Each is slow to import, so it is imported on first use."""

import importlib
import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import networkx as nx
import pandas as pd

import scm_evam as se
from scm_evam_adapters.shared.added_variables import (
    AddedVariable,
    ParentFunction,
    graph_of,
    parent_nodes,
    require_free,
)
from scm_evam_adapters.shared.switched_model import SwitchedModel, Treatments

if TYPE_CHECKING:
    from dowhy.gcm import StructuralCausalModel
    from pgmpy.models import DiscreteBayesianNetwork


def to_pgmpy(
    model: se.SCM, treatments: Treatments = None, view: str = "full"
) -> "DiscreteBayesianNetwork":
    """Export a model as an exact Bayesian network for pgmpy.

    Parameters
    ----------
    model : SCM
        Any model, treated or not. Of an ensemble, the `best` model is exported, and the export's
        attribute "ensemble" says so.
    treatments : mapping, optional
        For each name an intervention, or a list of them. Each name becomes a 0/1 node that turns
        its interventions on from time 0. It is a fair coin until `add_variable` gives it causes.
    view : {"full", "observed"}, default "full"
        "full" has hidden nodes for how a tumour comes about. In "observed" a clinic can see every
        node: treatments and covariates cause `genotype`, from which each gene is read.

    Returns
    -------
    pgmpy.models.DiscreteBayesianNetwork
        A gene's node is `observed(A)`, but simply `A` in the full view of an untimed model. Each
        covariate is a node of its own name.

    Raises
    ------
    InputError
        If a treatment does not apply to the model, or its name is taken. Or if the full view of
        a reversible model is asked for.
    TooLargeError
        If the network would not fit in memory. The message gives its size.
    ImportError
        If pgmpy is not installed.

    Examples
    --------
    >>> from pgmpy.inference import VariableElimination
    >>> network = to_pgmpy(se.example("figure1"), treatments={"drug": se.Scale("A", 0.5)})
    >>> VariableElimination(network.do("drug")).query(["C"], {"drug": 1}).values.round(3)
    array([0.825, 0.175])
    """
    switched = SwitchedModel(model, treatments, view)
    _require_extra("pgmpy")
    from scm_evam_adapters.pgmpy.network import network_of

    return network_of(switched)


def to_dowhy(
    model: se.SCM, treatments: Treatments = None, view: str = "full"
) -> "StructuralCausalModel":
    """Export a model as a structural causal model for DoWhy, ready to sample.

    Parameters
    ----------
    model : SCM
        Any model, treated or not. Of an ensemble, the `best` model is exported, and the export's
        attribute "ensemble" says so.
    treatments : mapping, optional
        For each name an intervention, or a list of them. Each name becomes a 0/1 node that turns
        its interventions on from time 0. It is a fair coin until `add_variable` gives it causes.
    view : {"full", "observed"}, default "full"
        "full" has hidden nodes for how a tumour comes about. In "observed" a clinic can see every
        node: treatments and covariates cause `genotype`, from which each gene is read.

    Returns
    -------
    dowhy.gcm.StructuralCausalModel
        A gene's node is `observed(A)`, but simply `A` in the full view of an untimed model. Each
        covariate is a node of its own name.

    Raises
    ------
    InputError
        If a treatment does not apply to the model, or its name is taken. Or if the full view of
        a reversible model is asked for.
    ImportError
        If DoWhy is not installed.

    Examples
    --------
    >>> from dowhy import gcm
    >>> study = to_dowhy(se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2}), {"drug": se.Kill("A")})
    >>> treated = gcm.interventional_samples(study, {"drug": lambda _: 1}, num_samples_to_draw=99)
    >>> int(treated["observed(B)"].sum())
    0
    """
    switched = SwitchedModel(model, treatments, view)
    _require_extra("dowhy")
    from scm_evam_adapters.dowhy.causal_model import causal_model_of, full_nodes
    from scm_evam_adapters.dowhy.observed import observed_model_of

    if switched.is_observed:
        return observed_model_of(switched)
    return causal_model_of(switched, full_nodes(switched))


def add_variable(
    study: Any,
    name: str,
    parents: Sequence[str] = (),
    *,
    probability: ParentFunction | None = None,
    mean: ParentFunction | None = None,
    sd: float = 1.0,
    mechanism: Any = None,
    data: pd.DataFrame | None = None,
    survival: str | None = None,
) -> None:
    """Add a variable to an export, or give a treatment its causes.

    Give one of `probability`, `mean`, `mechanism` and `data`.

    Parameters
    ----------
    study : DiscreteBayesianNetwork or StructuralCausalModel
        What `to_pgmpy` or `to_dowhy` gave. It is changed in place.
    name : str
        A new name, a treatment, a variable that was added before, or in the observed view a
        covariate.
    parents : sequence of str, optional
        Its causes. A gene among them stands for its state in the sample.
    probability : float or callable, optional
        For a 0/1 variable: a number, or a function of a DataFrame of the parents.
    mean : float or callable, optional
        The same for a normal variable, which only DoWhy can hold.
    sd : float, default 1.0
        The standard deviation around `mean`.
    mechanism : TabularCPD or gcm mechanism, optional
        A mechanism of your own. Together with `data`, it is pgmpy's estimator or the gcm model
        that is to be fitted.
    data : DataFrame, optional
        A row for each patient, to which this variable alone is fitted.
    survival : str, optional
        With `data`, this makes the variable a time to an event, which may be censored (DoWhy only).
        It names the columns as `scm_evam.survival` takes them: "OS", or "TIME,STATUS".

    Raises
    ------
    InputError
        If the name belongs to the model, a parent is unknown or would close a cycle, or the
        mechanism is not valid. The study is then left as it was.

    Examples
    --------
    >>> network = to_pgmpy(se.example("figure1"))
    >>> add_variable(network, "survives", ["C"], probability=lambda row: 0.9 - 0.6 * row["C"])
    >>> network.get_cpds("survives").values[1].round(1)
    array([0.9, 0.3])
    """
    graph = graph_of(study)
    require_free(graph, name)
    ways = [probability, mean, mechanism if data is None else data]
    if sum(way is not None for way in ways) != 1:
        raise se.InputError(f"give {name!r} one of probability=, mean=, mechanism= and data=")
    if survival is not None and (data is None or mechanism is not None):
        raise se.InputError("survival= names columns of data=, and takes no other option")
    if not (isinstance(sd, Real) and 0 <= float(sd) < math.inf):
        raise se.InputError(f"sd must be a number of 0 or more, not {sd!r}")
    nodes = parent_nodes(graph, [name], parents)
    variable = AddedVariable(name, nodes, probability, mean, sd, mechanism, data, survival)
    if graph is study:
        from scm_evam_adapters.pgmpy.network import add_to_network

        add_to_network(study, variable)
    else:
        from scm_evam_adapters.dowhy.added_variables import add_to_causal_model

        add_to_causal_model(graph, variable)


def scale_rate(study: Any, gene: str, parents: Sequence[str], factor: ParentFunction) -> None:
    """Multiply a gene's rate by a function of added variables, for a timed model in DoWhy.

    A second call for the gene replaces the first. For a 0/1 covariate, in either library and any
    family, use a treatment such as `{"smoker": Scale("KRAS", 3)}`.

    Parameters
    ----------
    study : StructuralCausalModel
        What `to_dowhy` gave. It is changed in place.
    gene : str
        The gene whose rate changes.
    parents : sequence of str
        The variables that the factor depends on.
    factor : callable
        A function from a DataFrame of the parents to a factor of 0 or more for each row.

    Raises
    ------
    InputError
        If the model has no rates, or the gene or a parent is unknown.

    Examples
    --------
    >>> study = to_dowhy(se.cbn({"A": []}, {"A": 1}))
    >>> add_variable(study, "age", mean=60, sd=10)
    >>> scale_rate(study, "A", ["age"], lambda row: 2 ** ((row["age"] - 60) / 20))
    >>> list(study.graph.successors("age"))
    ['threshold(A)']
    """
    graph = _dowhy_graph_of(study, "for a 0/1 covariate, use treatments={'name': Scale(...)}")
    from scm_evam_adapters.dowhy.added_variables import scale_rate_in

    scale_rate_in(graph, gene, parents, factor)


def noise_data(
    study: Any,
    genotype: str | Collection[str],
    n: int = 100_000,
    given: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Draw the noise of a patient who was seen with a genotype, for DoWhy's counterfactuals.

    Parameters
    ----------
    study : StructuralCausalModel
        What `to_dowhy` gave, in the full view.
    genotype : str or collection of str
        The genes that were mutated in the sample.
    n : int, default 100,000
        The number of draws.
    given : mapping, optional
        What else was seen. It must have every added variable that acts on the genes. A treatment
        with no causes is 0 unless it is given. The model's own covariates may be given or not.
    seed : int, default 0
        The same seed gives the same draws.

    Returns
    -------
    DataFrame
        A column for each node, to pass as `noise_data` to `gcm.counterfactual_samples`.

    Raises
    ------
    InputError
        If what was seen is impossible, or `given` lacks a variable that acts on the genes.

    Examples
    --------
    >>> from dowhy import gcm
    >>> study = to_dowhy(se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2}), {"drug": se.Kill("B")})
    >>> noise = noise_data(study, "A, B", n=100)
    >>> treated = gcm.counterfactual_samples(study, {"drug": lambda _: 1}, noise_data=noise)
    >>> treated[["observed(A)", "observed(B)"]].mean().tolist()
    [1.0, 0.0]
    """
    graph = _dowhy_graph_of(study, "counterfactuals need the noise, which a network does not keep")
    from scm_evam_adapters.dowhy.patient_noise import patient_noise, seeded

    with seeded(seed):
        return patient_noise(graph, genotype, given or {}, n)


def noise_model(study: Any, target: str) -> "StructuralCausalModel":
    """Make one node a function of noise alone, for `gcm.intrinsic_causal_influence`.

    The influences are the same as in the study. They come far sooner, since the nodes without
    noise are gone, and `prediction_model="exact"` works.

    Parameters
    ----------
    study : StructuralCausalModel
        What `to_dowhy` gave.
    target : str
        The node whose variance is to be explained.

    Returns
    -------
    dowhy.gcm.StructuralCausalModel
        The target, with a parent for the noise of each of its ancestors that has any.

    Raises
    ------
    InputError
        If the study has no such node.

    Examples
    --------
    >>> study = to_dowhy(se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2}))
    >>> list(noise_model(study, "observed(B)").graph)
    ['sampling time', 'threshold(A)', 'threshold(B)', 'observed(B)']
    """
    graph = _dowhy_graph_of(study, "a network does not keep the noise")
    if target not in graph:
        raise se.InputError(f"the study has no node {target!r}; a gene's is like 'observed(A)'")
    from scm_evam_adapters.dowhy.noise_model import noise_model_of

    return noise_model_of(graph, target)


def _dowhy_graph_of(study: Any, advice: str) -> nx.DiGraph:
    if graph_of(study) is study:
        raise se.InputError(f"this takes what to_dowhy gives; {advice}")
    return study.graph


def _require_extra(library: str) -> None:
    try:
        importlib.import_module(library)
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}; install it with: pip install 'scm-evam[{library}]'") from None
