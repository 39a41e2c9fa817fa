"""An MHN's effects as a heat map."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from scm_evam.engine.exact.chain import require_model
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Genotype, names_in, require_known
from scm_evam.model.interventions import OBSERVATION
from scm_evam.model.mechanisms import Constant, Hazards
from scm_evam.model.scm import SCM
from scm_evam.report.plots import style

_MOST_NUMBERED, _MOST_NAMED = 25, 150
_STRONGEST = np.log(100)


def has_effects(model: SCM) -> bool:
    return all(isinstance(mechanism, Hazards) for mechanism in model.natural.values())


def plot_effects(model: SCM, *, genes: Genotype | None = None, ax: Axes | None = None) -> Axes:
    """Draw an MHN's effects as a heat map, with the base rates on the diagonal.

    A cell is the factor by which the gene of its column multiplies the rate of the gene of its
    row. The row of a gene that a treatment holds is hatched.

    Parameters
    ----------
    model : SCM
        An MHN or an oMHN. Of an ensemble, the best model is drawn; if that has no such effects,
        the member of greatest weight that has.
    genes : genotype, optional
        Draw only these genes.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If the model has no multiplicative effects.

    Examples
    --------
    >>> import scm_evam as se
    >>> plot_effects(se.example()).get_xlabel()
    'acting gene'
    """
    require_model(model)
    by_weight = (model.members[place] for place in np.argsort(-model.weights, kind="stable"))
    drawn = next(filter(has_effects, (model.best, *by_weight)), None)
    if drawn is None:
        raise InputError(f"this {model.title} has no multiplicative effects; draw its graph")
    ax = _heat_map(drawn, genes, ax)
    title = f"{drawn.title}: factors on the rates\nbase rates on the diagonal"
    if drawn is model.best:
        style.heading_from_best(ax, title, model)
    else:
        style.heading(ax, f"{title}\nfrom one member of the ensemble, which is not its best model")
    return ax


def _heat_map(model: SCM, genes: Genotype | None, ax: Axes | None) -> Axes:
    names = model.genes if genes is None else names_in(genes)
    require_known(names, model.genes)
    rows: list[tuple[str, object]] = [(gene, model.natural[gene]) for gene in names]
    rows.append((f"({OBSERVATION})", model.clock.observation))
    hazards = [(name, rule) for name, rule in rows if isinstance(rule, Hazards)]
    logs = np.array([rule.spread(names) for _, rule in hazards])
    limit = float(np.clip(np.abs(logs).max(), np.log(2), _STRONGEST))
    cell = 0.4 if len(names) <= _MOST_NUMBERED else min(0.16, 24 / len(names))
    ax = style.axes_for(ax, max(cell * len(names), 1.6), max(cell * len(hazards), 1.6))
    image = ax.imshow(
        np.ma.masked_array(logs.clip(-limit, limit), np.eye(len(hazards), len(names)) > 0),
        colormaps["RdBu_r"].with_extremes(bad="#d0d0d0"),
        vmin=-limit,
        vmax=limit,
        interpolation="none",
    )
    every = -(-len(names) // _MOST_NAMED)
    labels = [style.text(name) for name, _ in hazards]
    ax.set_yticks(range(0, len(labels), every), labels[::every])
    ax.set_xticks(range(0, len(names), every), labels[: len(names) : every], rotation=90)
    ax.set(xlabel="acting gene", ylabel="affected gene")
    ax.tick_params(length=0)
    for row, (name, rule) in enumerate(hazards):
        if len(names) <= _MOST_NUMBERED:
            _write_row(ax, row, logs[row], rule.log_rate, limit)
        if isinstance(model.mechanisms.get(name), Constant):
            corner = (-0.5, row - 0.5)
            ax.add_artist(Rectangle(corner, len(names), 1, fill=False, hatch="//", ec=style.ORANGE))
    bar = ax.figure.colorbar(
        image, ax.inset_axes((1.03, 0.15, 0.2 / max(cell * len(names), 4), 0.7))
    )
    ticks = np.linspace(-limit, limit, 5)
    bar.set_ticks(ticks.tolist(), labels=[f"× {_short(np.exp(tick))}" for tick in ticks])
    return ax


def _write_row(ax: Axes, row: int, logs: np.ndarray, log_rate: float, limit: float) -> None:
    for column, log in enumerate(logs):
        if log or column == row:
            colour = "white" if abs(log) > 0.6 * limit else style.INK
            value = _short(np.exp(log_rate if column == row else log))
            ax.text(column, row, value, ha="center", va="center", size=style.FONT - 3, color=colour)


def _short(value: float) -> str:
    if value and not 0.001 <= value < 1e4:
        return f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e")
    if value >= 10:
        return f"{value:.0f}"
    return f"{value:.2g}" if value >= 0.01 else f"{value:.1g}"
