"""The likelihood of a phylogeny or of pairs, under a model that may lose genes."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from scm_evam.analysis.members import weighted
from scm_evam.data.pairs import Pairs
from scm_evam.data.phylogeny import Phylogeny
from scm_evam.engine.exact.chain import Chain
from scm_evam.engine.reversible.flips import flip_rates
from scm_evam.engine.scope import Scope
from scm_evam.fitting.reversible.forest import MOST_GENES, Forest, Pruning
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Floats, all_genotypes, as_numbers, require_known
from scm_evam.model.scm import SCM, require_model


def log_likelihoods(model: SCM, data: Pairs | Phylogeny) -> pd.Series:
    """A row for each pair, or one for a whole phylogeny. An ensemble gives its mean likelihood."""
    require_model(model)
    require_known(model.genes, data.genes, "the model, which the data lack")
    require_known(data.genes, model.genes, "the data, which the model lacks")
    if not all(member.clock.has_rates for member in model.members):
        raise InputError("a likelihood over lengths of time needs a timed model, such as an MHN")
    if model.interventions:
        raise InputError("the data do not say when a treatment was given; use model.untreated")
    model.require_one_stratum("the likelihood of a phylogeny or of pairs")
    weights, members = zip(*weighted(model), strict=True)
    if isinstance(data, Pairs) and data.phylogeny:
        data = data.phylogeny
    if isinstance(data, Pairs):
        index = pd.Index(data.patients, name="patient")
        logs = np.array([_of_pairs(member, data) for member in members])
    else:
        index, forest = pd.Index(["phylogeny"]), Forest.of_phylogeny(data)
        logs = np.array([[_pruned(member, forest).log_likelihood] for member in members])
    mean = logsumexp(logs, axis=0, b=np.array(weights)[:, None])
    return pd.Series(mean, index, name="log_likelihood")


def _pruned(model: SCM, forest: Forest) -> Pruning:
    present, phase = all_genotypes(len(forest.genes)), model.branches[0].phases[0]
    return Pruning(forest, flip_rates(Scope.whole(forest.genes), phase, present))


def _of_pairs(model: SCM, pairs: Pairs) -> Floats:
    """A pair without a time is sampled again by the model's own sampling."""
    if len(pairs.genes) <= MOST_GENES and np.isfinite(pairs.times).all():
        forest, nodes = Forest.of_pairs(pairs)
        chances = _pruned(model, forest).above[nodes, as_numbers(pairs.before)]
    else:
        columns, chances = [pairs.genes.index(gene) for gene in model.genes], np.empty(len(pairs))
        before, after = pairs.before[:, columns], pairs.after[:, columns]
        alike = pd.DataFrame(before).assign(time=np.nan_to_num(pairs.times, nan=-1))
        for (*_, time), rows in alike.groupby(list(alike)).indices.items():
            frequencies = Chain(model, before[rows[:1]]).frequencies(None if time < 0 else time)
            chances[rows] = frequencies.at(after[rows])
    with np.errstate(divide="ignore"):
        return np.log(chances)
