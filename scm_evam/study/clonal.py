"""A truth in which clones compete, which is known only from simulation (§4.1)."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from scm_evam.analysis.estimates import variances_of_differences
from scm_evam.analysis.simulated_effects import scores_of
from scm_evam.engine.moves import start_row
from scm_evam.engine.population.growth import Clones
from scm_evam.engine.population.settings import Population
from scm_evam.engine.population.simulator import grown, grown_with_leaders
from scm_evam.engine.population.timing import generations_for
from scm_evam.engine.simulation.noise import Seed
from scm_evam.engine.simulation.variables import Tumours
from scm_evam.model.genotypes import Bools, Floats, as_keys, distinct, find
from scm_evam.model.interventions import Kill
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM
from scm_evam.study.outcomes import Outcomes, Plan, of_sizes, sampled_objectives
from scm_evam.study.truths import mean_mutations

_TIMES, _PILOT_TUMOURS = 512, 400
# Hitting ignores sampling, so a share of the tumours is grown for some mean times of sampling.
_FOLLOWED_SHARE, _FOLLOWED_FOR = 0.25, 4.0


@dataclass(frozen=True, eq=False)
class ClonalTruth:
    """A landscape as a population of cells, which is sampled at one of the `times`."""

    model: SCM
    population: Population
    times: Floats

    @classmethod
    def like_sweeps(
        cls, model: SCM, population: Population, time: Time, seed: int
    ) -> "ClonalTruth":
        """Times keep their law, and samples have as many mutations as they have under SSWM."""
        times = model.clock.sampling(time).draw(np.random.default_rng(seed), _TIMES)
        goal = mean_mutations(model, time)
        (unit,) = generations_for(goal, [model], [population], times, _PILOT_TUMOURS, seed)
        return cls(model, population, unit * times)

    def sample(self, n: int, seed: Seed) -> Tumours:
        return grown(self.model, self.population, n, seed, self.times, start_row(self.model, None))

    def outcomes(self, sizes: Collection[int], n: int, seed: int) -> Outcomes:
        """From `n` tumours for each target. A genotype is hit once it is the largest clone."""
        genes, start = self.model.genes, start_row(self.model, None)
        models = [self.model, *(self.model.intervene(Kill(gene)) for gene in genes)]
        samples = [grown(one, self.population, n, seed, self.times, start) for one in models]
        sampled, errors = {}, {}
        for objective in sampled_objectives(genes):
            scores = np.array([scores_of(one, objective) for one in samples])
            sampled[objective.name] = scores.mean(axis=1)
            errors[objective.name] = np.sqrt(variances_of_differences(scores))
        followed, end = max(int(_FOLLOWED_SHARE * n), 1), _FOLLOWED_FOR * self.times.mean()
        paths = [
            grown_with_leaders(one, self.population, followed, seed, end, start)[1]
            for one in models
        ]
        focal = of_sizes(distinct(paths[0].present)[0], sizes)
        hitting = np.array([_visitors(leaders, focal) for leaders in paths]) / followed
        plan = Plan.of_single_genes(genes, focal)
        hitting_errors = np.sqrt(hitting * (1 - hitting) / followed)
        return Outcomes(plan, sampled, hitting, errors=errors, hitting_errors=hitting_errors)


def _visitors(leaders: Clones, focal: Bools) -> Floats:
    """For each focal genotype, the number of tumours in which it has been the largest clone."""
    order = np.argsort(as_keys(focal))
    place = find(as_keys(focal)[order], leaders.present)
    visited = np.zeros((leaders.tumour.max(initial=0) + 1, len(focal)), dtype=bool)
    visited[leaders.tumour[place >= 0], order[place[place >= 0]]] = True
    return visited.sum(axis=0, dtype=float)
