"""The priors that are tried. They were chosen on simulated truths of many kinds."""

from collections.abc import Sequence

from scm_evam.fitting.ensemble.hazards import Network, Networks
from scm_evam.fitting.ensemble.landscapes import Landscapes, Terrain
from scm_evam.fitting.ensemble.prepared import MOST_RESIDUALS, Prepared
from scm_evam.fitting.ensemble.strata import Parameters, Timing
from scm_evam.fitting.likelihoods.landscape import LandscapeLikelihood
from scm_evam.fitting.likelihoods.pairwise import Pairwise

TERRAINS = (
    Terrain("smooth landscape", pairs=0.12),
    Terrain("epistatic landscape", pairs=0.4),
    Terrain("sharp landscape", pairs=1.0, mutation=0.3, drift=0.1),
    Terrain("landscape with triples", mutation=0.3, drift=0.13, sparse_pairs=2.3, sparse_triples=5),
    Terrain("slightly rough landscape", pairs=0.15, roughness=0.15),
    Terrain("rough landscape", pairs=0.1, mutation=0.3, roughness=0.4),
    Terrain("rough epistatic landscape", pairs=0.5, roughness=0.2),
    Terrain("rugged landscape", pairs=0.8, mutation=0.3, roughness=0.35, drift=0.14),
)
# In a sparse network most effects are truly absent, so its draws are nearer 0 than its penalty
# says. Held-out samples hardly reward that, so the sparsest networks get a head start.
NETWORKS = (
    Network("sparse MHN", sparsity=1.8, spread=0.75),
    Network("very sparse MHN", sparsity=2.3, spread=0.15, log_prior=2.5),
    Network("weak dense MHN", effects=0.25),
    Network("dense MHN", effects=0.6, spread=0.85),
    Network("strong dense MHN", effects=1.2, log_prior=1),
    Network("sparse oMHN", sparsity=2.3, observation=1.2, spread=0.8, log_prior=1.5),
    Network(
        "very sparse oMHN",
        sparsity=2.3,
        observation=3.0,
        observation_sparsity=2.0,
        spread=0.15,
        log_prior=1.5,
    ),
    Network("dense oMHN", effects=0.35, observation=0.7, log_prior=0.5),
)
EXPONENTIAL = Timing()
# A cohort says little about its times of sampling, so any other law must earn its place.
OTHER_TIMINGS = (
    Timing("two speeds", two_speeds=True, log_prior=-1),
    Timing("similar ages", stages=3, log_prior=-2.5),
    Timing("nearly one age", stages=12, log_prior=-2.5),
)


def landscapes(data: Prepared) -> list[Parameters]:
    likelihood = LandscapeLikelihood(data.sets, data.cut, data.ordered)
    has_room = len(data.sets) <= MOST_RESIDUALS and all(likelihood.places)
    terrains = [terrain for terrain in TERRAINS if has_room or not terrain.has_residual]
    return [Landscapes(data, likelihood, terrain) for terrain in terrains]


def networks(data: Prepared, priors: Sequence[Network]) -> list[Parameters]:
    likelihood = Pairwise(data.sets, sampled=True, cut=data.cut, ordered=data.ordered)
    return [Networks(data, likelihood, network) for network in priors]
