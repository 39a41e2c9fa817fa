"""The structural equations of the full view, as mechanisms of dowhy.gcm."""

from collections.abc import Iterable, Iterator

import numpy as np

import scm_evam as se
from scm_evam_adapters.dowhy.covariates import covariates_of, rate_factors, replaced_genes
from scm_evam_adapters.dowhy.mechanisms import (
    UNIFORM,
    Columns,
    Equation,
    RandomRoot,
    Rows,
    global_generator,
    rows_alike,
    stacked,
)
from scm_evam_adapters.dowhy.user_equations import coin_noise
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import Floats, bits, checked_probabilities
from scm_evam_adapters.shared.switched_model import OBSERVATION, SwitchedModel
from scm_evam_adapters.shared.switches import Applied, Switches


class SamplingTime(RandomRoot):
    """A root: the time of sampling under a sampling law."""

    def __init__(self, law: se.SamplingLaw) -> None:
        self.sampling_law = law

    def draw_samples(self, num_samples: int) -> np.ndarray:
        return self.sampling_law.draw(global_generator(), num_samples)[:, None]


def rows_by_setting(
    switches: Switches, columns: Columns, count: int
) -> Iterator[tuple[Applied, Rows | slice]]:
    """The rows that share each setting of the switches."""
    if not switches.nodes:
        yield frozenset(), slice(None)
        return
    states = [bits(node, columns[node]) for node in switches.nodes]
    for rows in rows_alike(states, count):
        yield switches.applied(state[rows[0]] for state in states), rows


class Presence(Equation):
    """X_g = 1[U_g < q_g], for an untimed gene."""

    noise, is_binary = UNIFORM, True

    def __init__(self, switched: SwitchedModel, gene: str) -> None:
        self.switched, self.gene, self.switches = switched, gene, switched.on(gene)
        super().__init__([*switched.gene_graph.pred[gene], *self.switches.nodes])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return (noise < self._chances(columns, len(noise))).astype(int)

    def explain(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        return coin_noise(self.gene, self._chances(columns, len(values)), values)

    def _chances(self, columns: Columns, count: int) -> Floats:
        chances = np.empty(count)
        for applied, rows in rows_by_setting(self.switches, columns, count):
            mechanism = self.switched.phase(applied).mechanisms[self.gene]
            present = stacked([bits(g, columns[g]) for g in mechanism.parents], count, bool)
            chances[rows] = se.propensities(mechanism, present[rows], self.gene)
        return checked_probabilities(self.gene, chances)


class WaitingTime(Equation):
    """When a gene, or else the observation, uses up its threshold, given its parents' times."""

    def __init__(self, switched: SwitchedModel, gene: str | None, causes: Iterable[str]) -> None:
        self.switched, self.gene, self.switches = switched, gene, switched.on(gene or OBSERVATION)
        self.threshold = node_names.threshold(gene) if gene else node_names.SAMPLING_THRESHOLD
        outside = [*self.switches.nodes, *covariates_of(switched, [gene] if gene else [])]
        super().__init__([*map(node_names.time, causes), self.threshold, *outside])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        result, thresholds = np.empty(len(noise)), np.asarray(columns[self.threshold], dtype=float)
        scaled = thresholds / rate_factors(self.switched, self.gene or "", columns)
        for applied, rows in rows_by_setting(self.switches, columns, len(noise)):
            phase = self.switched.phase(applied)
            mechanism = phase.mechanisms[self.gene] if self.gene else phase.observation
            if self.gene and isinstance(mechanism, se.Constant):
                result[rows] = 0 if mechanism.state else np.inf
                continue
            mechanism = mechanism or se.Restriction(1.0)
            times = stacked([columns[node_names.time(g)] for g in mechanism.parents], len(noise))
            own = thresholds if self.gene in replaced_genes(self.switched, applied) else scaled
            result[rows] = self._wait(mechanism, times[rows], own[rows])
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

    is_binary = True

    def __init__(self, gene: str) -> None:
        self.time = node_names.time(gene)
        super().__init__([self.time, node_names.SAMPLING])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        time = columns[self.time]
        return ((time <= columns[node_names.SAMPLING]) & (time < np.inf)).astype(int)
