"""Models in which genes are lost as well as gained (§5)."""

from collections.abc import Iterable, Mapping

import numpy as np

from scm_evam.model.clocks import Reversible, Timed
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, Parameter, checked_number
from scm_evam.model.genotypes import Floats, all_genotypes, as_labels, checked_names
from scm_evam.model.mechanisms import Mechanism, Restriction, Table
from scm_evam.model.scm import SCM, require_model, treated_alike


def reversible(model: SCM, losses: Mapping[str, float | Mechanism]) -> SCM:
    """Let a timed model lose some of its genes again.

    Gains go on as before, and a gene that was lost can be gained anew. Operators act on the gains.
    Inactivate and Activate hold a gene, so they stop its loss too.

    Parameters
    ----------
    model : SCM
        A model in continuous time, or an ensemble of them. Its interventions, covariates and
        sampling are kept, and so are its losses of other genes.
    losses : mapping of str to float or Mechanism
        For each gene that can be lost, the rate of that, or a mechanism that gives the rate from
        the other genes.

    Returns
    -------
    SCM
        A new model, whose `losses` are mechanisms. Without any loss it is the model itself.

    Raises
    ------
    InputError
        If the model has no rates, a gene is unknown, or a loss is neither a rate nor a mechanism.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = reversible(se.cbn({"A": []}, {"A": 3.0}), losses={"A": 1.0})
    >>> round(se.predict(model, time="stationary")["A"], 9)
    0.75
    """
    require_model(model)
    if not hasattr(losses, "items"):
        raise InputError(Parameter("losses"), " must map genes to rates, as in {'A': 0.3}")
    rules = {gene: _as_mechanism(gene, loss) for gene, loss in losses.items()}
    if not rules:
        return model
    if isinstance(model, Ensemble):
        members = [reversible(member, rules) for member in model.members]
        return Ensemble(members, model.weights, reversible(model.best, rules), model.info)
    if not model.clock.has_rates:
        raise InputError(
            f"a loss is a rate in continuous time, and this {model.title} is {model.clock.name}; "
            "use a CBN, H-ESBCN, MHN or landscape"
        )
    clock = Reversible(model.clock.observation, model.clock.sampling_law, {**model.losses, **rules})
    losing = SCM(model.natural, clock, model.family, model.info, model.covariates)
    return treated_alike(losing, model)


def _as_mechanism(gene: str, loss: float | Mechanism) -> Mechanism:
    if hasattr(loss, "propensity"):
        return loss  # type: ignore[return-value]
    return Restriction(checked_number(loss, f"the rate of losing {gene!r}"))


def from_rate_matrix(genes: Iterable[str], rates: Floats, family: str = "hypermk") -> SCM:
    """The model of a square matrix of rates from (row) each genotype to (column) each other.

    Genotypes count up in binary, the first gene being the highest bit. The diagonal is ignored.
    """
    genes = checked_names(genes)
    if rates.shape != (1 << len(genes),) * 2:
        raise InputError(
            f"{len(genes)} genes need a matrix of {1 << len(genes):,} rows and columns, not "
            f"{' by '.join(map(str, rates.shape))}"
        )
    present, others = all_genotypes(len(genes)), all_genotypes(len(genes) - 1)
    for source, target in np.argwhere(rates != 0).tolist():
        changes = (source ^ target).bit_count()
        if changes > 1 or (changes and not 0 < rates[source, target] < np.inf):
            before, after = as_labels(present[[source, target]], genes)
            fault = "only one gene can change at a time" if changes > 1 else "it must be 0 or more"
            raise InputError(
                f"the rate from {before!r} to {after!r} is {rates[source, target]:g}, but {fault}"
            )
    gains, losses = {}, {}
    for column, gene in enumerate(genes):
        lacking, carrying = np.flatnonzero(~present[:, column]), np.flatnonzero(present[:, column])
        parents = genes[:column] + genes[column + 1 :]
        gains[gene] = Table(parents, others, rates[lacking, carrying])
        if rates[carrying, lacking].any():
            losses[gene] = Table(parents, others, rates[carrying, lacking])
    return reversible(SCM(gains, Timed(), family), losses)
