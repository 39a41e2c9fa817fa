"""Whether the contenders of a ranking stay the best targets when clones compete."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from scm_evam.analysis.competing_clones import able_to_grow, fitted_cells
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.estimates import variances_of_differences
from scm_evam.analysis.question import KINDS, Question
from scm_evam.analysis.ranking import rank_targets
from scm_evam.analysis.results import Ranking
from scm_evam.analysis.samples import sample
from scm_evam.analysis.simulated_effects import scores_of
from scm_evam.analysis.verdict import beaten_beyond_noise
from scm_evam.engine.moves import start_row
from scm_evam.engine.population.settings import Population
from scm_evam.engine.population.simulator import grown
from scm_evam.engine.population.timing import generations_for
from scm_evam.engine.simulation.variables import Watch
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import NO_TARGET, Floats, names_in
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM

# So many new mutants, over all genes, keep several clones on their way up at once.
_MUTANTS_IN_A_GENERATION, _FEWEST_GENES = 1.0, 10
_FEWEST_CELLS, _MOST_CELLS = 100, 10_000
_MOST_MEMBERS, _RIVALS, _TIMES = 8, 5, 128
# Tumours: for each trial of the scale of time, and at most in a round over the targets in play.
_PILOT, _MOST_IN_A_ROUND, _ROUNDS = 200, 3000, 10
_FEWEST_TUMOURS = 8
# A round has so many steps, about half a second's worth. A step is shorter in a small population.
_STEPS_IN_A_ROUND, _LONGEST_STEP, _CELLS_FOR_A_GENERATION = 200_000, 45, 45
# A target is behind the best by more than noise past so many standard errors. That is Pocock's 5%
# bound for ten looks at the same data.
_CLEAR, _CLEAR_AT_ONE_LOOK = 2.56, 1.96
# Hitting ignores sampling, so tumours are followed for some mean times of sampling.
_FOLLOWED_FOR = 4.0


@dataclass(frozen=True)
class Competition:
    """The targets that do best in a `population`, sampled after so many `generations` on average.

    `compared` are the contenders and their nearest rivals. `leaders` are the best of those and any
    that noise cannot tell from it, best first. `overtaking` are those that beat every contender.
    """

    population: Population
    generations: float
    mutations: float
    tumours: int
    contenders: tuple[str, ...]
    compared: tuple[str, ...]
    leaders: tuple[str, ...]
    overtaking: tuple[str, ...]

    @property
    def stay_the_same(self) -> bool | None:
        """None if the simulation cannot tell some other target from the best contender."""
        if self.overtaking:
            return False
        return True if set(self.leaders) <= set(self.contenders) else None


@dataclass(frozen=True)
class _Landscape:
    """A model as a population, with so many generations in a `unit` of the model's time."""

    model: SCM
    population: Population
    unit: float

    def costs(
        self,
        question: Question,
        targets: Sequence[str],
        times: Floats,
        n: int,
        rng: np.random.Generator,
    ) -> Floats:
        """A row for each target, and a column for each of `n` tumours. Lower is better."""
        model, unit = self.model.untreated, self.unit
        for entry in self.model.interventions:
            until = None if entry.until is None else unit * entry.until
            model = model.intervene(entry.intervention, at=unit * entry.at, until=until)
        objective, at = question.objective_for(model.genes), unit * question.moment
        start, seed = start_row(model, question.start), int(rng.integers(2**31))
        watch, scores = Watch(objective.focal, at) if objective.counts_hits else None, []
        for target in targets:
            genes = () if target == NO_TARGET else names_in(target)
            treated = model.intervene(*(KINDS[question.kind](gene) for gene in genes), at=at)
            tumours = grown(treated, self.population, n, seed, unit * times, start, watch)
            scores.append(scores_of(tumours, objective))
        return objective.sign * np.array(scores)


def under_competition(
    model: SCM, question: Question, ranking: Ranking, seed: int = 0
) -> Competition | None:
    """Ask the question again of populations that have as many mutations as the cohort.

    None if it cannot be asked of cells, as when the model has too few landscapes or none.
    """
    ranking, objective = ranking.of_the_rest or ranking, question.objective_for(model.genes)
    others = [label for label in ranking.table.index if label not in ranking.contenders]
    if question.population or objective.counts_subclones or not others:
        return None
    labels = [*ranking.contenders, *others[:_RIVALS]]
    try:
        members = _some_members(able_to_grow(model, Population()))
        mutations = _mean_mutations(model, seed)
        found = _competition(members, mutations, question, labels, ranking.contenders, seed)
    except InputError:
        return None
    if found.overtaking and len(model.members) > 1:
        places = rank_targets(Ensemble(members), question, Computation(seed=seed)).table["rank"]
        # These few members prefer it under sweeps too, so that says nothing about competition.
        if places[list(found.overtaking)].min() < places[list(found.contenders)].min():
            return None
    return found


def _competition(
    members: list[SCM],
    mutations: float,
    question: Question,
    labels: list[str],
    contenders: tuple[str, ...],
    seed: int,
) -> Competition:
    rng = np.random.default_rng(seed)
    populations, untreated = list(map(_population, members)), [one.untreated for one in members]
    times = _times(members, None, rng)
    units = generations_for(mutations, untreated, populations, times, _PILOT, seed)
    if question.objective_for(members[0].genes).counts_hits:
        times = np.array([question.moment + _FOLLOWED_FOR])
    elif question.time is not None:
        times = _times(members, question.time, rng)
    landscapes = list(map(_Landscape, members, populations, units))
    generations = float(units.mean() * times.mean())
    typical = sorted(populations, key=lambda cells: cells.size)[len(populations) // 2]
    steps = generations / min(typical.size / _CELLS_FOR_A_GENERATION, _LONGEST_STEP)
    in_a_round = int(_STEPS_IN_A_ROUND / max(steps, _STEPS_IN_A_ROUND / _MOST_IN_A_ROUND))
    names, scores, tumours = labels, np.zeros((len(labels), 0)), 0
    for _ in range(_ROUNDS):
        each = max(in_a_round // len(members) // len(names), _FEWEST_TUMOURS)
        more = np.hstack([one.costs(question, names, times, each, rng) for one in landscapes])
        scores, tumours = np.hstack([scores, more]), tumours + more.size
        means, inside = scores.mean(axis=1), np.isin(names, contenders)
        errors = np.sqrt(variances_of_differences(scores))
        is_behind = means - means.min() > _CLEAR * errors[means.argmin()]
        leaders = tuple(names[row] for row in np.argsort(means) if not is_behind[row])
        # Any rival could overtake by luck, so this test allows for their number.
        beaten = beaten_beyond_noise(means, errors * _CLEAR / _CLEAR_AT_ONE_LOOK)[inside]
        overtaking = tuple(name for row, name in enumerate(names) if beaten[:, row].all())
        if overtaking or set(leaders) <= set(contenders):
            break
        # The best contender stays in play, since the others are measured against it.
        kept = np.isin(names, leaders) | (means == means[inside].min())
        names, scores = list(compress(names, kept)), scores[kept]
    found = contenders, tuple(labels), leaders, overtaking
    return Competition(typical, generations, mutations, tumours, *found)


def _population(model: SCM) -> Population:
    """A fitted landscape has 1 / drift cells: with more, its steps downhill would never happen."""
    size = max(min(fitted_cells(model) or _MOST_CELLS, _MOST_CELLS), _FEWEST_CELLS)
    supply = _MUTANTS_IN_A_GENERATION / max(len(model.genes), _FEWEST_GENES)
    return Population(size=size, mutation_rate=float(f"{supply / size:.2g}"), step=1)


def _mean_mutations(model: SCM, seed: int) -> float:
    """Of the cohort that the model was fitted to, or else of one that it gives."""
    if model.fit and model.fit.cohort:
        return model.fit.cohort["mutations"]
    return float(sample(model.untreated, _MOST_IN_A_ROUND, seed).sum(axis=1).mean())


def _some_members(model: SCM) -> list[SCM]:
    """A few members that stand for all of them, each with the same weight."""
    strata = len(model.covariates.strata) if model.covariates else 1
    count = max(min(len(model.members), _MOST_MEMBERS // strata), 1)
    places = np.searchsorted(model.weights.cumsum(), (np.arange(count) + 0.5) / count)
    return [model.members[place] for place in places]


def _times(members: Sequence[SCM], time: Time, rng: np.random.Generator) -> Floats:
    """Evenly spaced quantiles of the members' times of sampling."""
    drawn = [member.clock.sampling(time).draw(rng, 10 * _TIMES) for member in members]
    return np.quantile(drawn, (np.arange(_TIMES) + 0.5) / _TIMES, method="nearest")
