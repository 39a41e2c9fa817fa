"""What all our mechanisms for dowhy.gcm share, with the ways round gcm's traps.

gcm draws from NumPy's global state, so these do too, and `gcm.util.general.set_random_seed` holds.

gcm reaches a mechanism in two ways. Sampling and fitting ask the study, which answers with
`as_in_study`. Attribution reads the graph, and may fit copies of what it finds there.
"""

import copy
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from dowhy.gcm.causal_mechanisms import FunctionalCausalModel, StochasticModel
from dowhy.gcm.causal_models import CAUSAL_MECHANISM, PARENTS_DURING_FIT
from dowhy.gcm.util.general import shape_into_2d
from numpy.typing import NDArray
from scipy.stats import ks_2samp

import scm_evam as se
from scm_evam_adapters.shared.checks import Floats
from scm_evam_adapters.shared.columns import spelled

Columns = Mapping[str, Any]
Rows = NDArray[np.intp]


class Mechanism:
    """What gcm may fit, clone and draw from.

    The study gives out copies, whose `original` is in the graph. Those of the model's own nodes
    are held: `fit` changes none. gcm compares two laws by fitting a clone, which marks that clone
    `is_compared`, and its `source` too if the study gave that.
    """

    is_binary = is_held = is_compared = False
    original: "Mechanism | None" = None
    source: "Mechanism | None" = None

    def fit(self, X: np.ndarray, Y: np.ndarray | None = None) -> None:
        if not self.is_held:
            self.refit(X, Y)
            if self.original:
                self.original.refit(X, Y)
        if self.source:
            self.is_compared = True
            if self.source.original:
                self.source.is_compared = True

    def refit(self, X: np.ndarray, Y: Any) -> None:
        """Learn from a table, if there is anything to learn."""

    def clone(self) -> Self:
        return self._with(original=None, source=self)

    def as_in_study(self, is_held: bool) -> Self:
        return self._with(original=self, source=None, is_held=is_held, is_compared=False)

    def _with(self, **attributes: Any) -> Self:
        copied = copy.copy(self)
        vars(copied).update(attributes)
        return copied

    def for_gcm(self, draws: np.ndarray) -> np.ndarray:
        """gcm takes 0 and 1 for a continuous variable, and finds no change, so it gets booleans.

        Those of a root would be noise as well, which must be numbers unless it is only compared.
        """
        if self.original and self.is_compared and (self.is_held or self.is_binary):
            raise se.InputError(
                "the study's own mechanisms would be scored as unchanged; give gcm "
                "gcm.StructuralCausalModel(study.graph) in place of the study"
            )
        is_noise = isinstance(self, StochasticModel) and not self.is_compared
        if self.original or is_noise or not self.is_binary:
            return draws
        draws = draws.astype(bool)
        return draws.view(Unanimous) if draws.all() or not draws.any() else draws


class RandomRoot(Mechanism, StochasticModel):
    """A root: the function of `numpy.random` that is named, with its arguments."""

    def __init__(self, law: str, **arguments: Any) -> None:
        self.law, self.arguments, self.is_binary = law, arguments, law == "binomial"

    def draw_samples(self, num_samples: int) -> np.ndarray:
        return self.for_gcm(getattr(np.random, self.law)(**self.arguments, size=(num_samples, 1)))

    def refit(self, X: np.ndarray, Y: Any) -> None:
        """Noise that was drawn to suit a cohort shows only a part of how that cohort differs."""
        drawn = typed(np.ravel(self.draw_samples(20_000)))
        if ks_2samp(np.ravel(X).astype(float), drawn, method="asymp").pvalue < 1e-3:
            raise se.InputError(
                "these tumours do not follow the model, and the full view cannot learn how they "
                "differ; export with view='observed'"
            )


EXPONENTIAL, UNIFORM = RandomRoot("standard_exponential"), RandomRoot("random")


class Equation(Mechanism, FunctionalCausalModel):
    """A function of named parents. gcm hands them over as unlabelled columns, sorted by name."""

    noise: StochasticModel | None = None
    # The parents that are covariates with levels, which a do may spell in its own way.
    covariates: Sequence[se.Covariate] = ()

    def __init__(self, parents: Iterable[str]) -> None:
        self.parents = sorted(set(parents))

    @abstractmethod
    def solve(self, columns: Columns, noise: Floats) -> np.ndarray: ...

    def explain(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        """Noise under which these values come out, drawn at random where much noise would do."""
        noise = np.zeros(len(values))
        if not np.isclose(self.solve(columns, noise), values.astype(float)).all():
            raise se.InputError(
                f"a column does not follow from its parents {self.parents}; make the table with "
                "patient_table, and do not edit it"
            )
        return noise

    def refit(self, X: np.ndarray, Y: Any) -> None:
        if isinstance(self.noise, RandomRoot):
            self.noise.refit(self.estimate_noise(Y, X), None)

    def draw_noise_samples(self, num_samples: int) -> np.ndarray:
        return self.noise.draw_samples(num_samples) if self.noise else np.zeros((num_samples, 1))

    def evaluate(self, parent_samples: np.ndarray, noise_samples: np.ndarray) -> np.ndarray:
        noise = typed(np.ravel(noise_samples))
        return self.solve(self.columns(parent_samples), noise).reshape(-1, 1)

    def estimate_noise(self, target_samples: np.ndarray, parent_samples: np.ndarray) -> np.ndarray:
        values = typed(np.ravel(target_samples))
        return self.explain(self.columns(parent_samples), values).reshape(-1, 1)

    def draw_samples(self, parent_samples: np.ndarray) -> np.ndarray:
        return self.for_gcm(super().draw_samples(parent_samples))

    def columns(self, parent_samples: np.ndarray) -> Columns:
        samples = shape_into_2d(np.asarray(parent_samples))
        if samples.shape[1] != len(self.parents):
            raise se.InputError(
                f"an edge was added to or removed from a node whose parents are {self.parents}; "
                "use add_variable or scale_rate, which keep the columns in place"
            )
        columns = dict(zip(self.parents, map(typed, samples.T), strict=True))
        return columns | {one.name: spelled(one, columns[one.name]) for one in self.covariates}


class Unanimous(np.ndarray):
    """Draws that are all alike, with a variance that is negligible but never the same twice.

    arrow_strength stops at 0 if its first four rounds have a variance of exactly 0, as an arrow
    that matters to half of the patients often does. This keeps it going for a hundred rounds.
    """

    def var(self, *args: Any, **options: Any) -> Any:
        # Of so uneven a size that a running mean does not seem to converge.
        return 1e-40 * UNIFORM.draw_samples(1).item() ** 20

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)


def global_generator() -> np.random.Generator:
    """A generator that is seeded from the global state."""
    return np.random.default_rng(np.random.randint(1 << 31, size=4))  # noqa: NPY002


def typed(column: np.ndarray) -> np.ndarray:
    """gcm hands over every column as objects if their types differ. False and True are 0 and 1."""
    if column.dtype == object and len(column) and isinstance(column[0], Real | np.bool_):
        column = np.array(column.tolist())
    return np.asarray(column, dtype=int) if column.dtype == bool else column


def rows_alike(columns: Iterable[Any], count: int) -> list[Rows]:
    """The rows, in groups that agree in every column."""
    codes = np.zeros(count, dtype=np.intp)
    for place, column in enumerate(columns):
        own, values = pd.factorize(np.asarray(column), use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + own)[0] if place else own
    sizes = np.bincount(codes)
    order = np.argsort(codes.astype(np.min_scalar_type(len(sizes))), kind="stable")
    return np.split(order, np.cumsum(sizes))[:-1]


def stacked(columns: Sequence[Any], rows: int, dtype: type = float) -> np.ndarray:
    return np.array(columns, dtype=dtype).reshape(len(columns), rows).T


def uniform_between(low: Floats, high: Floats, node: str, values: np.ndarray) -> Floats:
    """The noise of a variable that took the values whose shares of 0 to 1 lie between these."""
    if len(impossible := values[~(low < high)]):
        raise se.InputError(f"{node} = {impossible[0]} has probability 0 given its parents")
    return low + (high - low) * UNIFORM.draw_samples(len(values)).ravel()


def set_node(graph: nx.DiGraph, node: str, mechanism: Any, parents: Iterable[str]) -> None:
    """Give a node a mechanism that is ready for use, and the edges that go with it."""
    parents = sorted(parents)
    if isinstance(mechanism, Equation) and "switched" in graph.graph:
        variables = graph.graph["switched"].variables
        mechanism.covariates = [one for one in variables if one.levels and one.name in parents]
    graph.add_node(node, **{CAUSAL_MECHANISM: mechanism, PARENTS_DURING_FIT: parents})
    graph.remove_edges_from(list(graph.in_edges(node)))
    graph.add_edges_from((parent, node) for parent in parents)


def mechanism_of(graph: nx.DiGraph, node: str) -> Any:
    return graph.nodes[node][CAUSAL_MECHANISM]


def has_noise(graph: nx.DiGraph, node: str) -> bool:
    return getattr(mechanism_of(graph, node), "noise", True) is not None


def prior_noise(graph: nx.DiGraph, node: str, count: int) -> np.ndarray:
    """To gcm, a root's noise is its value."""
    mechanism = mechanism_of(graph, node)
    draw = mechanism.draw_noise_samples if graph.pred[node] else mechanism.draw_samples
    return np.ravel(draw(count))


def solved(graph: nx.DiGraph, noise: Columns, known: Columns, count: int) -> dict[str, Any]:
    """The value of every node, from those that are `known` and the noise of the others."""
    values = dict(known)
    for node in nx.topological_sort(graph):
        if node in values:
            continue
        mechanism, own = mechanism_of(graph, node), noise.get(node, np.zeros(count))
        parents = {parent: values[parent] for parent in sorted(graph.pred[node])}
        if not parents:
            values[node] = own
        elif isinstance(mechanism, Equation):
            values[node] = mechanism.solve(parents, own)
        else:
            values[node] = mechanism.evaluate(pd.DataFrame(parents).to_numpy(), own).ravel()
    return values
