"""What would have become of this tumour, had it been treated."""

from scm_evam.analysis.methods import DRAWS
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.exact.chain import require_model
from scm_evam.engine.machine import progress
from scm_evam.engine.moves import can_go_extinct, start_row
from scm_evam.engine.simulation.noise import Seed, batches, generator_of
from scm_evam.engine.simulation.posterior_noise import Posterior
from scm_evam.engine.simulation.simulator import Simulator, Tumours, require_room
from scm_evam.model.errors import InputError, checked_count
from scm_evam.model.genotypes import Genotype
from scm_evam.model.interventions import Intervention
from scm_evam.model.scm import SCM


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
    """The frequencies, with standard errors, for a tumour that was `observed` under the model.

    The noise is drawn from its posterior, and the equations run again with the interventions
    added. For a schedule, pass as `treated` the same model with the schedule added. Raises
    InputError for a genotype of probability 0.

    >>> import scm_evam as se
    >>> counterfactual(se.example("figure1"), "A, B, C", se.Kill("A"))["B"]
    1.0
    """
    require_model(model)
    n, rng, row = checked_count(n, "n"), generator_of(seed), start_row(model, start)
    require_room(model, n)
    treated = (treated or model).intervene(*interventions, at=at, until=until)
    kept = treated.interventions[: len(model.interventions)]
    if treated.untreated != model.untreated or kept != model.interventions:
        raise InputError("`treated` must be the observed model with more interventions added")
    posterior, simulator = Posterior(model, observed, row), Simulator(treated, row)
    sizes = progress(batches(model, n, posterior.sampling), "drawing")
    tumours = Tumours.joined(
        [simulator.run(posterior.draw(size, rng).extended(treated, rng)) for size in sizes]
    )
    mortal = can_go_extinct(treated, row)
    return Distribution.counted(model.genes, tumours.present, tumours.extinct, mortal)
