"""The objectives under each intervention."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from scm_evam.analysis.blocking import BlockedChains
from scm_evam.analysis.members import weighted
from scm_evam.analysis.objectives import OBJECTIVES, Objective, objective_of
from scm_evam.analysis.probabilities import hitting
from scm_evam.analysis.treatments import Treatments
from scm_evam.engine.exact.chain import Chain
from scm_evam.engine.moves import start_row
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    NO_TARGET,
    WILD_TYPE,
    Bools,
    Floats,
    as_keys,
    as_labels,
    find,
    is_run_together,
    reading_order,
    require_known,
)
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM
from scm_evam.study.intervals import Intervals, intervals_of


@dataclass(frozen=True, eq=False)
class Plan:
    """What is compared: a row of genes for each of the `targets` and of the `focal` genotypes.

    The first target is empty: no intervention.
    """

    genes: tuple[str, ...]
    targets: Bools
    focal: Bools

    @classmethod
    def of_single_genes(cls, genes: tuple[str, ...], focal: Bools) -> "Plan":
        return cls(genes, np.eye(len(genes) + 1, len(genes), -1, dtype=bool), focal)

    @property
    def target_labels(self) -> list[str]:
        return [NO_TARGET, *as_labels(self.targets[1:], self.genes)]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A value for each target, NaN if unknown.

    `sampled` has those of the `sampled_objectives`, by name, and `hitting` a column for each focal
    genotype. An ensemble has `intervals` for the former. A rival may give `only_order`: its values
    then have no scale.

    Simulated values have standard errors. `errors` are those of the difference between each two
    targets, and `hitting_errors` those of the values themselves.
    """

    plan: Plan
    sampled: Mapping[str, Floats]
    hitting: Floats
    intervals: Mapping[str, Intervals] = field(default_factory=dict)
    only_order: bool = False
    errors: Mapping[str, Floats] = field(default_factory=dict)
    hitting_errors: Floats | None = None


def sampled_objectives(genes: tuple[str, ...]) -> list[Objective]:
    """The objectives that can be asked of any model, with no focal genotype."""
    return [objective_of(genes, name) for name, one in OBJECTIVES.items() if not one.needs_focal]


def true_outcomes(truth: SCM, sizes: Collection[int], time: Time) -> Outcomes:
    # With losses a genotype can be visited again and again, and hitting ranks nothing.
    reached = hitting(truth).support() if truth.clock.accumulates else start_row(truth, None)[:0]
    focal = of_sizes(reached, sizes)
    return predicted_outcomes(truth, Plan.of_single_genes(truth.genes, focal), time)


def predicted_outcomes(model: SCM, plan: Plan, time: Time = None) -> Outcomes:
    """A gene that the model lacks is never gained, and killing it does nothing."""
    known = np.isin(plan.genes, model.genes)
    lacking = [gene for gene in plan.genes if gene not in model.genes]
    require_no_slip(lacking, [gene for gene in model.genes if gene not in plan.genes])
    if not known.any():
        raise InputError("the model and the truth have no gene in common; check their names")
    shared = np.equal.outer(np.array(plan.genes, dtype=object), np.array(model.genes, dtype=object))
    targets, focal = plan.targets @ shared, plan.focal @ shared
    objectives = sampled_objectives(model.genes)
    weights, values, hits = [], [], np.zeros((len(targets), len(focal)))
    for weight, member in weighted(model):
        treatments = Treatments(member, targets, start_row(member, None))
        asked = focal if member.clock.accumulates else focal[:0]
        own_values, own_hits = _swept(treatments, objectives, asked, time)
        weights.append(weight)
        values.append(own_values)
        hits += weight * own_hits if member.clock.accumulates else np.nan
    sampled, intervals = {}, {}
    for one, by_member in zip(objectives, np.stack(values, axis=1), strict=True):
        sampled[one.name] = np.array(weights) @ by_member
        if isinstance(model, Ensemble):
            intervals[one.name] = intervals_of(
                by_member, np.array(weights), one.sign, model.fit, plan.target_labels
            )
    return Outcomes(plan, sampled, hits * ~plan.focal[:, ~known].any(axis=1), intervals)


def _swept(
    treatments: Treatments, objectives: Sequence[Objective], focal: Bools, time: Time
) -> tuple[Floats, Floats]:
    """Values by objective and treatment, and hitting probabilities by treatment and genotype."""
    model = treatments.model
    sampling = model.clock.sampling(time)
    chains = None if model.interventions else BlockedChains.of(treatments, sampling)
    if chains:
        scores = np.array([one.scores_in(chains.space) for one in objectives])
        rows = find(as_keys(chains.space.scope.widened(chains.space.present)), focal)
        return scores @ chains.frequencies(), chains.hitting()[rows].T * (rows >= 0)
    values, hits = [], []
    for treated in treatments.models:
        chain = Chain(treated, treatments.start)
        frequencies = chain.sampled(sampling)
        values.append([one.mean(frequencies) for one in objectives])
        hits.append(chain.hitting().at(focal) if len(focal) else np.zeros(0))
    return np.transpose(values), np.array(hits)


def require_no_slip(names: Iterable[str], genes: Collection[str]) -> None:
    """A misspelt gene would pass for one that the model lacks, and give a plausible score."""
    meant = [*genes, WILD_TYPE]
    folded = {gene.casefold() for gene in meant}
    slips = (name for name in names if name.casefold() in folded or is_run_together(name, genes))
    require_known(slips, meant, "the truth")


def of_sizes(present: Bools, sizes: Collection[int]) -> Bools:
    chosen = present[np.isin(present.sum(axis=1), list(sizes))]
    return chosen[reading_order(chosen)]
