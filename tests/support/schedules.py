"""Random treatments."""

import numpy as np
from hypothesis import strategies as st

import scm_evam as se
from tests.support.models import KINDS, random_model

seeds = st.integers(0, 10**6)


def random_operator(model, rng):
    gene, other = (model.genes[i] for i in rng.choice(len(model.genes), 2, replace=False))
    timed, untimed = isinstance(model.clock, se.Timed), isinstance(model.clock, se.Untimed)
    when = {other: int(rng.integers(2))}
    factor = rng.uniform(0, 3 if timed else 1)
    choices = [se.Kill(gene), se.Inactivate(gene), se.Activate(gene), se.Scale(gene, factor)]
    if not untimed:
        choices += [se.Kill(gene, when=when), se.Scale(gene, factor, when=when)]
    if timed:
        choices.append(se.Replace(gene, se.Hazards(rng.normal(), (other,), (rng.normal(),))))
    if untimed:
        choices.append(se.Replace(gene, se.Restriction(rng.random())))
    if "fitness" in model.natural:
        choices.append(se.ScaleFitness(gene, rng.uniform(0.9, 1.1)))
    operator = choices[rng.integers(len(choices))]
    return se.Chance(operator, rng.uniform(0.2, 0.8)) if rng.random() < 0.25 else operator


def random_moment(model, rng):
    if isinstance(model.clock, se.Untimed):
        return 0
    return int(rng.integers(3)) * (1 if isinstance(model.clock, se.Stepped) else 0.4)


def treated_at_random(model, rng, count):
    """The model with up to `count` more interventions; any that contradicts another is left out."""
    for _ in range(count):
        at, lasts = random_moment(model, rng), random_moment(model, rng)
        try:
            model = model.intervene(
                random_operator(model, rng), at=at, until=at + lasts if lasts else None
            )
        except se.InputError as error:
            assert "cannot both" in str(error)
    return model


@st.composite
def treated_models(draw, families=KINDS, genes=(2, 4), most=4):
    seed = draw(seeds)
    model = random_model(draw(st.sampled_from(families)), draw(st.integers(*genes)), seed)
    return treated_at_random(model, np.random.default_rng(seed), draw(st.integers(0, most)))
