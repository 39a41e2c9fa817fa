"""The observed view in DoWhy. Its node `genotype` is the whole of the full view, folded up.

The noise of that node is all the noise of a tumour, so both views give the same counterfactuals.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from dowhy.gcm.causal_mechanisms import StochasticModel

import scm_evam as se
from scm_evam_adapters.dowhy.causal_model import (
    ProtectedCausalModel,
    causal_model_of,
    full_nodes,
    scale_thresholds,
)
from scm_evam_adapters.dowhy.labels import Labels, Reading
from scm_evam_adapters.dowhy.mechanisms import (
    Columns,
    Mechanism,
    Rows,
    global_generator,
    has_noise,
    prior_noise,
    rows_alike,
    solved,
    stacked,
)
from scm_evam_adapters.dowhy.shares import Choice, Coin, Levels, Resampled, Shares
from scm_evam_adapters.dowhy.tumour_noise import cohort_noise
from scm_evam_adapters.dowhy.user_equations import ScaledThreshold
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import Floats
from scm_evam_adapters.shared.genotypes import DIED_OUT, all_rows, labels_of
from scm_evam_adapters.shared.observed import is_category, observed_graph, strata_of
from scm_evam_adapters.shared.switched_model import SwitchedModel

# Past these it is quicker to simulate each tumour than to work out the frequencies.
_MOST_SETTINGS, _MOST_FREQUENCIES = 64, 1 << 15
_MOST_LISTED_GENES, _MOST_SOLVED = 13, 10_000
# How many different numbers gcm's stand-in for a mechanism can tell apart, and a float's bits.
_MOST_KINDS, _BITS = 255, 52


def observed_model_of(switched: SwitchedModel) -> ProtectedCausalModel:
    graph, model = observed_graph(switched), FoldedModel(switched, Labels(switched.genes), {})
    mechanisms: dict[str, Any] = {name: Coin(0.5) for name in switched.treatments}
    for name in switched.covariate_states:
        mechanisms[name] = _covariate(switched, name, list(graph.pred[name]))
    mechanisms[node_names.GENOTYPE] = (Genotype if model.causes else RootGenotype)(model)
    readers = {node: gene for gene, node in switched.gene_nodes.items()}
    nodes = (
        (node, mechanisms.get(node) or Reading(model.labels, readers.get(node))) for node in graph
    )
    return causal_model_of(switched, nodes)


def _covariate(switched: SwitchedModel, name: str, parents: Sequence[str]) -> Any:
    assert switched.covariates
    strata = strata_of(switched)
    causes = {parent: strata[parent].to_numpy() for parent in parents}
    shares = Shares(causes, strata[name].to_numpy(), switched.covariates.shares)
    kind = Levels if switched.covariates.variable(name).levels else Resampled
    mechanism = kind(name, parents, shares) if parents else Choice(shares.overall)
    mechanism.is_binary = switched.covariate_states[name] == [0, 1]
    return mechanism


class FoldedModel:
    """The tumours of each kind of patient: their frequencies, and the full view that makes them."""

    def __init__(
        self, switched: SwitchedModel, labels: Labels, scalings: Mapping[str, ScaledThreshold]
    ) -> None:
        self.switched, self.labels, self.scalings = switched, labels, scalings
        scaling = (parent for one in scalings.values() for parent in one.parents)
        self.causes = sorted({*switched.treatments, *switched.covariate_states, *scaling})
        self._laws: dict[tuple[Any, ...], pd.Series] = {}

    def scaled(self, scaling: ScaledThreshold) -> "FoldedModel":
        return FoldedModel(self.switched, self.labels, {**self.scalings, scaling.name: scaling})

    def law(self, setting: tuple[Any, ...]) -> pd.Series:
        """The exact frequencies, where the `causes` have these values."""
        if setting not in self._laws:
            if sum(map(len, self._laws.values())) > 1e6:
                self._laws.clear()
            values = dict(zip(self.causes, setting, strict=True))
            scales = (scaling.for_patient(values) for scaling in self.scalings.values())
            model = self.switched.for_patient(values).intervene(*scales)
            self._laws[setting] = se.predict(model, method="exact").to_series()
        return self._laws[setting]

    @cached_property
    def graph(self) -> nx.DiGraph:
        switched = SwitchedModel(self.switched.model, self.switched.treatments)
        graph = causal_model_of(switched, full_nodes(switched)).graph
        for scaling in self.scalings.values():
            scale_thresholds(graph, scaling)
        return graph

    @cached_property
    def noisy(self) -> list[str]:
        own = (node for node in self.graph if node not in (*self.causes, node_names.STRATUM))
        return [node for node in own if has_noise(self.graph, node)]

    def prior(self, count: int) -> list[Floats]:
        """A column for each of the `noisy` nodes."""
        return [prior_noise(self.graph, node, count) for node in self.noisy]

    def genotypes(self, columns: Columns, noise: Iterable[Floats], count: int) -> np.ndarray:
        values = solved(self.graph, dict(zip(self.noisy, noise, strict=True)), columns, count)
        states = [values[node] for node in self.graph.graph["genes"].values()]
        extinct = values.get(node_names.EXTINCT, np.zeros(count))
        return self.labels.written(np.array([*states, extinct], dtype=bool))


class NoiseBatch:
    """The noise of some tumours, with a row for each."""

    def __init__(self, model: FoldedModel, values: Floats) -> None:
        self.model, self.values = model, values

    def column(self) -> np.ndarray:
        """gcm has room for one value for each node, so each row goes in as one object."""
        each = (TumourNoise(self, row) for row in range(len(self.values)))
        return np.fromiter(each, object, len(self.values))

    @cached_property
    def kinds(self) -> list[float]:
        """A number that tells the genotype of each tumour in every kind of patient."""
        model, genes = self.model, self.model.switched.genes
        states = [model.switched.covariate_states.get(node, (0, 1)) for node in model.causes]
        size = math.prod(map(len, states)) * (len(genes) + 1)
        if all(map(is_category, states)) and not model.scalings and size <= _BITS:
            numbers = pd.Series(
                1 + np.arange(1 << len(genes)), labels_of(all_rows(len(genes)), genes)
            )
            kinds = np.zeros(len(self.values))
            for setting in itertools.product(*states):
                columns = {
                    n: np.full(len(kinds), x) for n, x in zip(model.causes, setting, strict=True)
                }
                labels = model.genotypes(columns, self.values.T, len(kinds))
                kinds = kinds * 2 * len(numbers) + numbers.reindex(labels, fill_value=0).to_numpy()
            if len(np.unique(kinds)) <= _MOST_KINDS:
                return kinds.tolist()
        raise se.InputError(
            "the noise of so many kinds of tumour does not fit in one number; ask the full view, "
            "or give noise_model(study, target) to gcm with prediction_model='exact'"
        )


class TumourNoise:
    """One tumour's noise. gcm asks for it as a number where it fits a stand-in for the model."""

    __slots__ = ("batch", "row")

    def __init__(self, batch: NoiseBatch, row: int) -> None:
        self.batch, self.row = batch, row

    def __float__(self) -> float:
        return self.batch.kinds[self.row]


class Genotype(Levels):
    """A label, such as "A, B". A copy that gcm fits has `shares` in place of the model."""

    def __init__(self, model: FoldedModel) -> None:
        self.name, self.parents, self.model = node_names.GENOTYPE, model.causes, model
        self.is_refitted = False

    @property
    def classes(self) -> list[str]:
        genes = self.model.switched.genes
        if len(genes) > _MOST_LISTED_GENES:
            raise se.TooLargeError(
                f"this lists every genotype, so it takes {_MOST_LISTED_GENES} genes at most"
            )
        return [*labels_of(all_rows(len(genes)), genes), DIED_OUT]

    def laws(self, columns: Columns, count: int) -> Iterator[tuple[pd.Series, Rows]]:
        if self.is_refitted:
            yield from super().laws(columns, count)
            return
        if len(groups := rows_alike(columns.values(), count)) > _MOST_SOLVED:
            raise se.TooLargeError(
                f"this would solve the model for {len(groups):,} kinds of patient, and the limit "
                f"is {_MOST_SOLVED:,}; round the numbers that act on the rates"
            )
        for rows in groups:
            yield self.model.law(tuple(column[rows[0]] for column in columns.values())), rows

    def refit(self, X: np.ndarray, Y: Any) -> None:
        super().refit(X, Y)
        self.is_refitted = True

    def draw_samples(self, parent_samples: np.ndarray) -> np.ndarray:
        columns, count, model = self.columns(parent_samples), len(parent_samples), self.model
        treatments = model.switched.treatments
        settings = math.prod(2 if n in treatments else len(pd.unique(columns[n])) for n in columns)
        is_small = settings <= min(_MOST_SETTINGS, _MOST_FREQUENCIES >> len(model.switched.genes))
        if is_small or self.is_refitted or model.switched.model.losses:
            return self.for_gcm(self._drawn_from_laws(columns, count)[:, None])
        return self.for_gcm(model.genotypes(columns, model.prior(count), count)[:, None])

    def _drawn_from_laws(self, columns: Columns, count: int) -> np.ndarray:
        """To count each genotype and shuffle is far quicker than to look up each tumour's."""
        rng, which, drawn = global_generator(), np.empty(count, dtype=np.intp), list[str]()
        for law, rows in self.laws(columns, count):
            chances = law.to_numpy()
            counts = rng.multinomial(len(rows), chances / chances.sum())
            seen = np.flatnonzero(counts)
            places = np.repeat(len(drawn) + np.arange(len(seen)), counts[seen])
            rng.shuffle(places)
            which[rows] = places
            drawn += law.index[seen].tolist()
        return self.model.labels.listed(np.array(drawn, dtype=object), which)

    def draw_noise_samples(self, num_samples: int) -> np.ndarray:
        noise = stacked(self.model.prior(num_samples), num_samples)
        return NoiseBatch(self.model, noise).column()[:, None]

    def solve(self, columns: Columns, noise: np.ndarray) -> np.ndarray:
        if self.is_refitted:
            raise se.InputError(
                "a genotype that was fitted anew has no noise; use the study itself"
            )
        values = np.array([one.batch.values[one.row] for one in noise])
        return self.model.genotypes(columns, values.T, len(values))

    def explain(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        noise = cohort_noise(self.model.graph, values, columns, self.model.noisy)
        if len(rows := np.flatnonzero(noise.isna().any(axis=1))):
            patient = "".join(f", {node} = {column[rows[0]]}" for node, column in columns.items())
            raise se.InputError(
                f"the model cannot make {len(rows):,} of these tumours, so they have no noise; "
                f"leave them out. The first has the genotype {values[rows[0]]!r}{patient}"
            )
        return NoiseBatch(self.model, noise.to_numpy()).column()


class RootGenotype(Mechanism, StochasticModel):
    """The genotype where there is no treatment and no covariate."""

    def __init__(self, model: FoldedModel) -> None:
        self.model, self.genotype = model, Genotype(model)

    def draw_samples(self, num_samples: int) -> np.ndarray:
        return self.genotype.draw_samples(np.empty((num_samples, 0)))

    def refit(self, X: np.ndarray, Y: Any) -> None:
        self.genotype = Genotype(self.model)
        self.genotype.refit(np.empty((len(X), 0)), X)
