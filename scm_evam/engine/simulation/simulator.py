"""Tumours drawn by running the structural equations on their noise."""

from scm_evam.engine.machine import progress, require_memory
from scm_evam.engine.moves import start_row
from scm_evam.engine.processes import process_of
from scm_evam.engine.simulation.noise import Seed, batches, generator_of, prior_noise
from scm_evam.engine.simulation.variables import Noise
from scm_evam.engine.simulation.variables import Tumours as Tumours
from scm_evam.engine.simulation.variables import Watch as Watch
from scm_evam.model.genotypes import Bools, Genotype
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM


def require_room(model: SCM, n: int) -> None:
    require_memory(12 * n * (len(model.genes) + 8), f"a sample of {n:,} tumours", "draw fewer")


def drawn(model: SCM, n: int, seed: Seed, time: Time, start: Bools) -> Tumours:
    require_room(model, n)
    sampling, rng = model.clock.sampling(time), generator_of(seed)
    simulator = Simulator(model, start)
    sizes = progress(batches(model, n, sampling), "simulating")
    return Tumours.joined(
        [simulator.run(prior_noise(model, size, rng, sampling)) for size in sizes]
    )


def simulate(model: SCM, noise: Noise, start: Genotype | None = None) -> Tumours:
    """Run the structural equations on given noise.

    The same noise under two models is a counterfactual.

    Parameters
    ----------
    model : SCM
        The model, which may be treated.
    noise : Noise
        From `draw_noise` or `posterior_noise`.
    start : str or collection of str, optional
        The genotype at which the process begins. By default it is the wild type.

    Returns
    -------
    Tumours
        Its array `present` has a row for each tumour and a column for each gene, and
        `extinct` marks those that died out.

    Raises
    ------
    InputError
        If the noise lacks a coin or a threshold that the interventions need.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> noise = se.draw_noise(model, 100)
    >>> int(se.simulate(model.do({"A": 0}), noise).present.sum())
    0
    """
    return Simulator(model, start_row(model, start)).run(noise)


class Simulator:
    """A model made ready to run on any noise."""

    def __init__(self, model: SCM, start: Bools, watch: Watch | None = None) -> None:
        self.run = process_of(model).runner(model, start, watch).run
