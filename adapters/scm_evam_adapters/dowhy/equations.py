"""The model's noise and structural equations as mechanisms of dowhy.gcm. `fit` changes none.

gcm draws from NumPy's global state, so these do too, and `gcm.util.general.set_random_seed` holds.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from dowhy.gcm.causal_mechanisms import FunctionalCausalModel, StochasticModel
from numpy.typing import NDArray

import scm_evam as se
from scm_evam_adapters.dowhy.covariates import covariates_of, rate_factors
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import Floats, checked_probabilities
from scm_evam_adapters.shared.switched_model import OBSERVATION, SwitchedModel
from scm_evam_adapters.shared.switches import Applied, Switches

Columns = Mapping[str, Any]
Rows = NDArray[np.intp] | slice


class Unfittable:
    """A mechanism that data cannot change, and so needs no copy."""

    def fit(self, X: np.ndarray, Y: np.ndarray | None = None) -> None:
        pass

    def clone(self) -> Self:
        return self


class RandomRoot(Unfittable, StochasticModel):
    """A root: the function of `numpy.random` that is named, with its arguments."""

    def __init__(self, law: str, **arguments: Any) -> None:
        self.law, self.arguments = law, arguments

    def draw_samples(self, num_samples: int) -> np.ndarray:
        return getattr(np.random, self.law)(**self.arguments, size=(num_samples, 1))


class SamplingTime(Unfittable, StochasticModel):
    """A root: the time of sampling under a sampling law."""

    def __init__(self, law: se.SamplingLaw) -> None:
        self.law = law

    def draw_samples(self, num_samples: int) -> np.ndarray:
        seed = np.random.randint(1 << 31, size=4)  # noqa: NPY002
        return self.law.draw(np.random.default_rng(seed), num_samples)[:, None]


class Equation(Unfittable, FunctionalCausalModel):
    """A function of named parents. gcm hands them over as unlabelled columns, sorted by name."""

    def __init__(self, parents: Iterable[str]) -> None:
        self.parents = sorted(set(parents))

    def draw_noise_samples(self, num_samples: int) -> np.ndarray:
        return np.zeros((num_samples, 1))

    def evaluate(self, parent_samples: np.ndarray, noise_samples: np.ndarray) -> np.ndarray:
        return self.solve(self.columns(parent_samples), np.ravel(noise_samples)).reshape(-1, 1)

    def columns(self, parent_samples: np.ndarray) -> Columns:
        samples = np.reshape(parent_samples, (len(parent_samples), -1))
        if samples.shape[1] != len(self.parents):
            raise se.InputError(
                f"an edge was added to or removed from a node whose parents are {self.parents}; "
                "use add_variable or scale_rate, which keep the columns in place"
            )
        return dict(zip(self.parents, samples.T, strict=True))

    @abstractmethod
    def solve(self, columns: Columns, noise: Floats) -> np.ndarray: ...


def rows_by_setting(switches: Switches, columns: Columns) -> Iterator[tuple[Applied, Rows]]:
    """The rows that share each setting of the switches."""
    if not switches.nodes:
        yield frozenset(), slice(None)
        return
    states = np.column_stack([bits(node, columns[node]) for node in switches.nodes])
    for rows in pd.DataFrame(states).groupby(list(range(states.shape[1]))).indices.values():
        yield switches.applied(states[rows[0]]), rows


def bits(node: str, column: Any) -> NDArray[np.bool_]:
    values = np.asarray(column, dtype=float).ravel()
    wrong = values[(values != 0) & (values != 1)]
    if len(wrong):
        raise se.InputError(f"{node!r} must be 0 or 1, not {wrong[0]:g}")
    return values == 1


def stacked(columns: Sequence[Any], rows: int, dtype: type = float) -> np.ndarray:
    return np.array(columns, dtype=dtype).reshape(len(columns), rows).T


class OfStratum(Equation):
    """A covariate, which has one of the `values` in each stratum."""

    def __init__(self, values: Sequence[str | float]) -> None:
        self.values = np.array(values, dtype=object if isinstance(values[0], str) else float)
        super().__init__([node_names.STRATUM])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return self.values[np.asarray(columns[node_names.STRATUM], dtype=int)]


class Presence(Equation):
    """X_g = 1[U_g < q_g], for an untimed gene."""

    def __init__(self, switched: SwitchedModel, gene: str) -> None:
        self.switched, self.gene, self.switches = switched, gene, switched.on(gene)
        super().__init__([*switched.gene_graph.pred[gene], *self.switches.nodes])

    def draw_noise_samples(self, num_samples: int) -> np.ndarray:
        return RandomRoot("random").draw_samples(num_samples)

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        chances = np.empty(len(noise))
        for applied, rows in rows_by_setting(self.switches, columns):
            mechanism = self.switched.phase(applied).mechanisms[self.gene]
            present = stacked([bits(g, columns[g]) for g in mechanism.parents], len(noise), bool)
            chances[rows] = se.propensities(mechanism, present[rows], self.gene)
        return (noise < checked_probabilities(self.gene, chances)).astype(int)


class WaitingTime(Equation):
    """When a gene, or else the observation, uses up its threshold, given its parents' times."""

    def __init__(self, switched: SwitchedModel, gene: str | None, causes: Iterable[str]) -> None:
        self.switched, self.gene, self.switches = switched, gene, switched.on(gene or OBSERVATION)
        self.threshold = node_names.threshold(gene) if gene else node_names.SAMPLING_THRESHOLD
        outside = [*self.switches.nodes, *covariates_of(switched, [gene] if gene else [])]
        super().__init__([*map(node_names.time, causes), self.threshold, *outside])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        result, thresholds = np.empty(len(noise)), np.asarray(columns[self.threshold], dtype=float)
        if self.gene:
            thresholds = thresholds / rate_factors(self.switched, self.gene, columns)
        for applied, rows in rows_by_setting(self.switches, columns):
            phase = self.switched.phase(applied)
            mechanism = phase.mechanisms[self.gene] if self.gene else phase.observation
            if self.gene and isinstance(mechanism, se.Constant):
                result[rows] = 0 if mechanism.state else np.inf
                continue
            mechanism = mechanism or se.Restriction(1.0)
            times = stacked([columns[node_names.time(g)] for g in mechanism.parents], len(noise))
            result[rows] = self._wait(mechanism, times[rows], thresholds[rows])
        if not self.gene and (np.isinf(result) & np.isfinite(thresholds)).any():
            raise se.InputError("some tumours are never sampled: their rate of observation is 0")
        return result

    def _wait(self, mechanism: se.Mechanism, times: Floats, thresholds: Floats) -> Floats:
        """The rate is constant between the parents' times, so take those spans in turn."""
        result = np.full(len(times), np.inf)
        ends = np.column_stack([np.sort(times, axis=1), result])
        rows = np.flatnonzero(np.isfinite(thresholds))
        now, left = np.zeros(len(rows)), thresholds[rows]
        for span in range(ends.shape[1]):
            rates = se.propensities(
                mechanism, times[rows] <= now[:, None], self.gene or OBSERVATION
            )
            reached = now + np.divide(left, rates, out=np.full(len(rows), np.inf), where=rates > 0)
            end = ends[rows, span]
            done = (reached < end) | np.isinf(end)
            result[rows[done]] = reached[done]
            rows, left = rows[~done], left[~done] - rates[~done] * (end[~done] - now[~done])
            now = end[~done]
        return result


class Observed(Equation):
    """1[T_g ≤ S]."""

    def __init__(self, gene: str) -> None:
        self.time = node_names.time(gene)
        super().__init__([self.time, node_names.SAMPLING])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        time = columns[self.time]
        return ((time <= columns[node_names.SAMPLING]) & (time < np.inf)).astype(int)
