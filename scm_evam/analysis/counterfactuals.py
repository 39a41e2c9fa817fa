"""What would have become of this tumour, had it been treated."""

import numpy as np

from scm_evam.analysis.computation import DRAWS
from scm_evam.analysis.members import allotted, member_count
from scm_evam.analysis.probabilities import likelihood
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.machine import progress
from scm_evam.engine.moves import can_go_extinct, start_row
from scm_evam.engine.simulation.noise import Seed, batches, generator_of
from scm_evam.engine.simulation.posterior_noise import NoisePosterior
from scm_evam.engine.simulation.simulator import Simulator, Tumours, require_room
from scm_evam.model.errors import InputError, Parameter, checked_count
from scm_evam.model.genotypes import Floats, Genotype, as_labels, as_rows
from scm_evam.model.interventions import Intervention
from scm_evam.model.scm import SCM, require_model


def counterfactual(
    model: SCM,
    observed: Genotype,
    *interventions: Intervention,
    at: float = 0,
    until: float | None = None,
    treated: SCM | None = None,
    start: Genotype | None = None,
    n: int = DRAWS,
    seed: Seed = 0,
) -> Distribution:
    """Say what would have become of an observed tumour, had it been treated.

    The tumour's noise is drawn from its posterior, and the equations are run again on that noise
    with the interventions added.

    Parameters
    ----------
    model : SCM
        The model under which the tumour was observed. The members of an ensemble are reweighted
        by how likely each makes the observed genotype.
    observed : str or collection of str
        The tumour's genotype at sampling.
    *interventions : Intervention
        The treatment that it did not get.
    at : float, default 0
        When the interventions begin.
    until : float, optional
        When they end. By default they never do.
    treated : SCM, optional
        For a schedule: the same model with the schedule added.
    start : str or collection of str, optional
        The genotype in which the tumour began. By default it is the wild type.
    n : int, default 100000
        The number of draws of the noise.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same result.

    Returns
    -------
    Distribution
        The frequency of each genotype that the tumour could have had, with standard errors.

    Raises
    ------
    InputError
        If the genotype has probability 0, or `treated` is not the same model with more treatment.

    Examples
    --------
    >>> import scm_evam as se
    >>> counterfactual(se.example("figure1"), "A, B, C", se.Kill("A"))["B"]
    1.0
    """
    require_model(model)
    n, rng = checked_count(n, "n"), generator_of(seed)
    require_room(model, n)
    treated = (treated or model).intervene(*interventions, at=at, until=until)
    kept = treated.interventions[: len(model.interventions)]
    if treated.untreated != model.untreated or kept != model.interventions:
        raise InputError(
            Parameter("treated"), " must be the observed model with more interventions added"
        )
    weights = _reweighted(model, observed, start)
    parts = [
        tumours
        for position, count in allotted(weights, n, rng)
        for tumours in _rerun(
            model.members[position], treated.members[position], observed, start, count, rng
        )
    ]
    tumours = Tumours.joined(parts)
    possible = (member for member, weight in zip(treated.members, weights, strict=True) if weight)
    mortal = any(can_go_extinct(member, start_row(member, start)) for member in possible)
    return Distribution.counted(model.genes, tumours.present, tumours.extinct, mortal)


def _reweighted(model: SCM, observed: Genotype, start: Genotype | None) -> Floats:
    """The members' weights times the likelihood of the observed genotype."""
    if member_count(model) == 1:
        return model.weights
    row = as_rows([observed], model.genes)
    pairs = zip(model.weights, model.members, strict=True)
    weights = np.array([weight and weight * likelihood(one, row, start) for weight, one in pairs])
    if not weights.any():
        raise InputError(
            f"{as_labels(row, model.genes)[0]!r} has probability 0 under every member of this "
            "ensemble, so it cannot have been observed"
        )
    return weights


def _rerun(
    model: SCM,
    treated: SCM,
    observed: Genotype,
    start: Genotype | None,
    n: int,
    rng: np.random.Generator,
) -> list[Tumours]:
    row = start_row(model, start)
    posterior, simulator = NoisePosterior(model, observed, row), Simulator(treated, row)
    sizes = progress(batches(model, n, posterior.sampling), "drawing")
    return [simulator.run(posterior.draw(size, rng).extended(treated, rng)) for size in sizes]
