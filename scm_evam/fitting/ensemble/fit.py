"""Weigh the candidates by held-out samples, and draw the members from them by refitting."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.fitting.ensemble import catalogue, restrictions
from scm_evam.fitting.ensemble.candidates import Candidate, Smooth
from scm_evam.fitting.ensemble.prepared import Prepared
from scm_evam.fitting.ensemble.strata import Parameters
from scm_evam.fitting.ensemble.weighing import Contest, Weighed
from scm_evam.fitting.fitted import Fitted
from scm_evam.fitting.likelihoods.passes import UNCUT
from scm_evam.fitting.refits import Refit, checked_refits, members_from
from scm_evam.model.ensemble import Ensemble

USUAL_MEMBERS, FEWEST_MEMBERS = 100, 50
# In rates for one likelihood. Past it there are fewer members, and they repay the start of workers.
_HEAVY = 200_000
_LEAST_LISTED = 0.001


def fit_auto(
    cohort: Cohort,
    seed: int,
    *,
    members: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Fitted:
    """An Ensemble of so many `members`, from all the candidates that the cohort supports."""
    count = None if members is None else checked_refits(members, "members")
    data = Prepared.of(cohort, seed)
    is_heavy = data.work > _HEAVY
    count = count or (FEWEST_MEMBERS if is_heavy else USUAL_MEMBERS)
    if workers is None and scheduler is None and not is_heavy:
        workers = 1
    weighed = _all_candidates(data, seed).weighed()
    central = _best_supported(weighed).central
    drawn = members_from(_refits(weighed, data, count), seed, workers, scheduler)
    model = Ensemble(drawn, best=central.model)
    details = _details(data, weighed)
    return Fitted(model, {"members": count}, central.log_likelihood, central.converged, details)


def fit_landscape(cohort: Cohort, seed: int) -> Fitted:
    """The likeliest landscape, under the prior that best predicts held-out samples."""
    return fit_family(cohort, "landscape", seed)


def fit_family(cohort: Cohort, family: str, seed: int, penalty: float | None = None) -> Fitted:
    """The central fit of an ensemble in which only landscapes, MHNs or oMHNs take part."""
    data = Prepared.of(cohort, seed)
    weighed = _of_family(data, family, seed, penalty)
    options = {} if penalty is None else {"penalty": penalty}
    central = _best_supported(weighed).central
    refits = partial(_refits, weighed, data)
    return replace(central, options=options, details=_details(data, weighed), refits=refits)


def refits_of_family(
    cohort: Cohort, family: str, count: int, seed: int, penalty: float | None = None
) -> list[Refit]:
    data = Prepared.of(cohort, seed)
    return _refits(_of_family(data, family, seed, penalty), data, count)


def _of_family(data: Prepared, family: str, seed: int, penalty: float | None) -> list[Weighed]:
    if family == "landscape":
        return _contest(data, catalogue.landscapes(data), seed).weighed()
    # With no other family to widen the intervals, each prior is drawn in full.
    priors = [
        replace(network, spread=1, log_prior=0)
        for network in catalogue.NETWORKS
        if bool(network.observation) == (family == "omhn")
    ]
    if penalty is not None:
        sparsity = penalty * data.cohort.size
        priors = [replace(priors[1], sparsity=sparsity, observation_sparsity=sparsity)]
    return _contest(data, catalogue.networks(data, priors), seed).weighed()


def _contest(data: Prepared, shapes: Sequence[Parameters], seed: int) -> Contest:
    contest = Contest(data.cohort, seed)
    contest.enter([Smooth(data, shape, catalogue.EXPONENTIAL) for shape in shapes])
    return contest


def _all_candidates(data: Prepared, seed: int) -> Contest:
    """Other laws of sampling are tried on the best of each family, and on all only if they win."""
    shapes = catalogue.landscapes(data) + catalogue.networks(data, catalogue.NETWORKS)
    # An oMHN has its own sampling.
    retimed = [shape for shape in shapes if shape.family != "omhn"]
    if data.cohort.is_all_timed:
        return _contest(data, retimed, seed)
    contest = _contest(data, shapes, seed)
    standing = [c.parameters for c in contest.standing() if isinstance(c, Smooth)]
    worst_first = [shape for shape in [*standing, *retimed][::-1] if shape in retimed]
    probes = list({shape.family: shape for shape in worst_first}.values())
    contest.enter([Smooth(data, shape, t) for t in catalogue.OTHER_TIMINGS for shape in probes])
    leader = contest.standing()[0]
    if isinstance(leader, Smooth) and leader.timing != catalogue.EXPONENTIAL:
        contest.enter([Smooth(data, s, leader.timing) for s in retimed if s not in probes])
    if restrictions.is_worth_trying(data):
        contest.enter([restrictions.Restrictions(data, seed)])
    return contest


def _best_supported(weighed: Sequence[Weighed]) -> Candidate:
    """The weightiest candidate of the weightiest family."""
    totals: Counter[str] = Counter()
    for entry in weighed:
        totals[entry.candidate.family] += entry.weight  # type: ignore[assignment]
    return max(weighed, key=lambda entry: (totals[entry.candidate.family], entry.weight)).candidate


def _refits(weighed: Sequence[Weighed], data: Prepared, members: int) -> list[Refit]:
    """Each candidate gets its share of the refits, as nearly as whole numbers allow."""
    count = math.ceil(members / len(data.renamings))
    by_family = sorted(weighed, key=lambda entry: entry.candidate.family)
    edges = np.cumsum([entry.weight for entry in by_family])
    chosen = np.searchsorted(edges, (np.arange(count) + 0.5) / count)
    return [by_family[place].candidate.refit for place in chosen]


def _details(data: Prepared, weighed: Sequence[Weighed]) -> dict[str, object]:
    candidates = [
        {"name": entry.candidate.name, "weight": entry.weight, "held_out": entry.held_out}
        for entry in sorted(weighed, key=lambda entry: -entry.weight)
        if entry.weight >= _LEAST_LISTED
    ]
    cut = {} if data.cut == UNCUT else {"mutations_followed": data.cut}
    return {"candidates": candidates, **cut, **data.ordered.details}
