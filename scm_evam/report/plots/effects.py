"""An MHN's effects on rates, or a fitted landscape's on fitness, as a heat map."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import FITNESS, Floats, Genotype, names_in, require_known
from scm_evam.model.interventions import OBSERVATION
from scm_evam.model.mechanisms import Constant, Hazards
from scm_evam.model.mechanisms.epistasis import Epistasis
from scm_evam.model.scm import SCM, require_model
from scm_evam.report.plots import style

_MOST_NUMBERED, _MOST_NAMED = 25, 150
# In inches. The key is the bar of colours with its labels.
_NUMBERED_CELL, _SMALLEST_CELL, _KEY = 0.45, 0.13, 0.6
_NUMBER: dict[str, Any] = {"ha": "center", "va": "center", "size": 8.5, "in_layout": False}
_STRONGEST = np.log(100)


def has_effects(model: SCM) -> bool:
    if isinstance(model.natural.get(FITNESS), Epistasis):
        return True
    return all(isinstance(mechanism, Hazards) for mechanism in model.natural.values())


def fitness_effects(fitness: Epistasis, names: Sequence[str]) -> Floats:
    """What each pair adds to log fitness, beyond the genes' own gains, which are on the diagonal.

    They are read off the genotypes of up to two genes, so that residual terms count too.
    """
    single = np.array(names)[:, None] == np.array(fitness.parents)
    wild_type = fitness.propensity(np.zeros_like(single[:1]))
    gains = np.log([fitness.propensity(single | row) / wild_type for row in single])
    own = gains.diagonal()
    return gains - own - own[:, None] + 2 * np.diag(own)


def plot_effects(model: SCM, *, genes: Genotype | None = None, ax: Axes | None = None) -> Axes:
    """Draw the effects of an MHN or a fitted landscape as a heat map.

    For an MHN, a cell is the factor by which the gene of its column multiplies the rate of the gene
    of its row, and the diagonal has the base rates. Observation and losses have rows of their own.
    For a landscape, a cell is what two genes add to fitness together, beyond what each adds alone,
    which is on the diagonal. The row of a gene that a treatment holds is hatched.

    Parameters
    ----------
    model : SCM
        An MHN, an oMHN or a fitted landscape. Of an ensemble, the best model is drawn; if that
        has no such effects, the member of greatest weight that has.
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
        If the model has no such effects.

    Examples
    --------
    >>> import scm_evam as se
    >>> plot_effects(se.fit(se.sample(se.example("figure1"), 200), "mhn")).get_xlabel()
    'acting gene'
    """
    require_model(model)
    by_weight = (model.members[place] for place in np.argsort(-model.weights, kind="stable"))
    drawn = next(filter(has_effects, (model.best, *by_weight)), None)
    if drawn is None:
        raise InputError(f"this {model.title} has no multiplicative effects; draw its graph")
    names = drawn.genes if genes is None else names_in(genes)
    require_known(names, drawn.genes)
    if isinstance(fitness := drawn.natural.get(FITNESS), Epistasis):
        ax = _of_fitness(drawn, fitness, names, ax)
        title = "what a pair adds to fitness, in %\neach gene's own gain on the diagonal"
    else:
        ax = _of_hazards(drawn, names, ax)
        title = "factors on the rates\nbase rates on the diagonal"
    title = f"{drawn.title}: {title}"
    if drawn is model.best:
        style.heading_from_best(ax, title, model)
    else:
        style.heading(ax, f"{title}\nfrom one member of the ensemble, which is not its best model")
    return ax


def _of_hazards(model: SCM, names: tuple[str, ...], ax: Axes | None) -> Axes:
    rules = {gene: model.natural[gene] for gene in names}
    observed = {**rules, f"({OBSERVATION})": model.clock.observation}
    observed |= {f"{gene} reverts": model.losses.get(gene) for gene in names}
    hazards = {name: rule for name, rule in observed.items() if isinstance(rule, Hazards)}
    logs = np.array([rule.spread(names) for rule in hazards.values()])
    limit = float(np.clip(np.abs(logs).max(), np.log(2), _STRONGEST))
    np.fill_diagonal(logs, [hazards[gene].log_rate for gene in names])
    ax = _heat_map(model, list(hazards), logs, limit, lambda log: _short(np.exp(log)), "× {}", ax)
    ax.set(xlabel="acting gene", ylabel="affected gene")
    return ax


def _of_fitness(model: SCM, fitness: Epistasis, names: tuple[str, ...], ax: Axes | None) -> Axes:
    percents = 100 * fitness_effects(fitness, names)
    limit = max(float(np.abs(np.triu(percents, 1)).max()), 0.1)
    return _heat_map(model, list(names), percents.round(9), limit, "{:+.2f}".format, "{}%", ax)


def _heat_map(
    model: SCM,
    rows: list[str],
    values: Floats,
    limit: float,
    written: Callable[[float], str],
    unit: str,
    ax: Axes | None,
) -> Axes:
    """The columns are the first rows. The diagonal is of another kind, and gets no colour."""
    count = values.shape[1]
    cell = _NUMBERED_CELL if count <= _MOST_NUMBERED else min(0.16, 24 / count)
    if style.narrow.get():
        cell = min(max((style.axis_length(rows) - _KEY) / count, _SMALLEST_CELL), cell)
    ax = style.axes_for(ax, max(cell * count, 1.6), max(cell * len(rows), 1.6))
    image = ax.imshow(
        np.ma.masked_array(values.clip(-limit, limit), np.eye(len(rows), count) > 0),
        colormaps["RdBu_r"].with_extremes(bad="#d0d0d0"),
        vmin=-limit,
        vmax=limit,
        interpolation="none",
    )
    every, labels = -(-count // _MOST_NAMED), [style.text(name) for name in rows]
    ax.set_yticks(range(0, len(labels), every), labels[::every])
    ax.set_xticks(range(0, count, every), labels[:count:every], rotation=90)
    ax.tick_params(length=0, labelsize=style.FONT if cell > 0.2 else style.FONT - 1.5)
    for row, name in enumerate(rows):
        if isinstance(model.mechanisms.get(name), Constant):
            corner = (-0.5, row - 0.5)
            ax.add_artist(Rectangle(corner, count, 1, fill=False, hatch="//", ec=style.ORANGE))
    if cell == _NUMBERED_CELL:
        for row, column in np.argwhere((values != 0) | np.eye(len(rows), count, dtype=bool)):
            value = values[row, column]
            colour = "white" if row != column and abs(value) > 0.6 * limit else style.INK
            ax.text(column, row, written(value), c=colour, **_NUMBER)
    bar = ax.figure.colorbar(image, ax.inset_axes((1.03, 0.15, 0.15 / max(cell * count, 4), 0.7)))
    ticks = np.linspace(-limit, limit, 5).tolist()
    bar.ax.tick_params(labelsize=style.FONT - 1.5)
    bar.set_ticks(ticks, labels=[unit.format(written(tick)) for tick in ticks])
    return ax


def _short(value: float) -> str:
    if value and not 0.001 <= value < 1e4:
        return f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e")
    if value >= 10:
        return f"{value:.0f}"
    return f"{value:.2g}" if value >= 0.01 else f"{value:.1g}"
