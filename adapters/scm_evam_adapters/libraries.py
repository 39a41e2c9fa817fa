"""The ways into pgmpy and DoWhy. Each is slow to import, so it is imported on first use."""

import importlib
import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import networkx as nx
import pandas as pd

import scm_evam as se
from scm_evam_adapters.embedding import Formula, Variable, parent_nodes, require_free
from scm_evam_adapters.trial import Treatments, Trial

if TYPE_CHECKING:
    from dowhy.gcm import StructuralCausalModel
    from pgmpy.models import DiscreteBayesianNetwork


def to_pgmpy(model: se.SCM, treatments: Treatments = None) -> "DiscreteBayesianNetwork":
    """An exact Bayesian network of the model.

    A gene's node is `A` in an untimed model and `observed(A)` in any other. Each treatment is a
    0/1 node, a fair coin, which switches its intervention (or list of them) from time 0.
    Raises TooLargeError, with the size, for a network that would not fit in memory.

    >>> from pgmpy.inference import VariableElimination
    >>> network = to_pgmpy(se.example("figure1"), treatments={"drug": se.Scale("A", 0.5)})
    >>> VariableElimination(network.do("drug")).query(["C"], {"drug": 1}).values.round(3)
    array([0.825, 0.175])
    """
    trial = Trial(model, treatments)
    _require_extra("pgmpy")
    from scm_evam_adapters.pgmpy_network import network_of

    return network_of(trial)


def to_dowhy(model: se.SCM, treatments: Treatments = None) -> "StructuralCausalModel":
    """The model for `dowhy.gcm`, ready to sample. Names and treatments are as for `to_pgmpy`.

    >>> from dowhy import gcm
    >>> study = to_dowhy(se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2}), {"drug": se.Kill("A")})
    >>> treated = gcm.interventional_samples(study, {"drug": lambda _: 1}, num_samples_to_draw=99)
    >>> int(treated["observed(B)"].sum())
    0
    """
    trial = Trial(model, treatments)
    _require_extra("dowhy")
    from scm_evam_adapters.dowhy_model import causal_model_of

    return causal_model_of(trial)


def add_variable(
    study: Any,
    name: str,
    parents: Sequence[str] = (),
    *,
    probability: Formula | None = None,
    mean: Formula | None = None,
    sd: float = 1.0,
    mechanism: Any = None,
    data: pd.DataFrame | None = None,
) -> None:
    """Add a variable to a pgmpy or DoWhy export, or give a treatment its causes. Give one of:

    - `probability`, for a 0/1 variable: a number, or a function of a DataFrame of the parents;
    - `mean`, the same for a normal variable with the deviation `sd` (DoWhy only);
    - `mechanism`, a TabularCPD or a gcm mechanism;
    - `data`, to fit this variable alone; `mechanism` may then be pgmpy's estimator or gcm's model.

    A gene among the parents stands for its state in the sample. Bad input changes nothing.
    """
    graph = _graph_of(study)
    require_free(graph, name)
    ways = [probability, mean, mechanism if data is None else data]
    if sum(way is not None for way in ways) != 1:
        raise se.InputError(f"give {name!r} one of probability=, mean=, mechanism= and data=")
    if not (isinstance(sd, Real) and 0 <= float(sd) < math.inf):
        raise se.InputError(f"sd must be a number of 0 or more, not {sd!r}")
    nodes = parent_nodes(graph, [name], parents)
    variable = Variable(name, nodes, probability, mean, sd, mechanism, data)
    if graph is study:
        from scm_evam_adapters.pgmpy_network import add_to_network

        add_to_network(study, variable)
    else:
        from scm_evam_adapters.dowhy_variables import add_to_causal_model

        add_to_causal_model(graph, variable)


def scale_rate(study: Any, gene: str, parents: Sequence[str], factor: Formula) -> None:
    """Multiply a gene's rate by a function of added variables, for a timed model in DoWhy.

    A second call for the gene replaces the first. For a 0/1 covariate, in either library and any
    family, use a treatment: `{"smoker": Scale("KRAS", 3)}`.
    """
    graph = _dowhy_graph_of(study, "for a 0/1 covariate, use treatments={'name': Scale(...)}")
    from scm_evam_adapters.dowhy_variables import scale_thresholds

    scale_thresholds(graph, gene, parents, factor)


def noise_data(
    study: Any,
    genotype: str | Collection[str],
    n: int = 100_000,
    given: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Draws of the noise of a patient seen with `genotype`, for `gcm.counterfactual_samples`.

    `given` holds what else was seen. It must have every added variable that acts on the genes;
    a treatment with no causes is 0 unless it is given.
    """
    graph = _dowhy_graph_of(study, "counterfactuals need the noise, which a network does not keep")
    from scm_evam_adapters.dowhy_posterior import posterior_frame

    return posterior_frame(graph, genotype, given or {}, n, seed)


def _graph_of(study: Any) -> nx.DiGraph:
    graph = study if isinstance(study, nx.DiGraph) else getattr(study, "graph", None)
    # pgmpy's network is a graph; DoWhy's model has one.
    if not isinstance(graph, nx.DiGraph) or "fixed" not in graph.graph:
        raise se.InputError(f"expected what to_pgmpy or to_dowhy gives, not {type(study).__name__}")
    return graph


def _dowhy_graph_of(study: Any, advice: str) -> nx.DiGraph:
    if _graph_of(study) is study:
        raise se.InputError(f"this takes what to_dowhy gives; {advice}")
    return study.graph


def _require_extra(library: str) -> None:
    try:
        importlib.import_module(library)
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}; install it with: pip install 'scm-evam[{library}]'") from None
