"""One tumour's clones over time, each drawn inside the clone that it came from."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.lib.stride_tricks import sliding_window_view

from scm_evam.engine.population.history import OTHER
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import WILD_TYPE, Floats, names_in
from scm_evam.report.plots import style

# Paul Tol's light palette, which suits colour-blind readers and dark text.
_COLOURS = ("#77AADD", "#EE8866", "#EEDD88", "#44BB99", "#FFAABB", "#99DDFF", "#BBCC33", "#AAAA00")
_TINTS = ("#BBCCEE", "#FFCCCC", "#EEEEBB", "#CCDDAA", "#CC99CC", "#CCEEFF", "#DDAA77")
_GREYS = {WILD_TYPE: "#DDDDDD", OTHER: "#BBBBBB"}
# A tumour that grows by more than this factor is drawn by the logarithm of its size.
_MOST_LINEAR = 30
_WIDTH, _HEIGHT, _SIZE = 7.0, 3.4, style.FONT - 1.5


def plot_clones(history: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw one tumour's clones over time, with its treatments and any relapse.

    The upper edge is the number of cells, and the clones share the height as they share the cells.
    A clone lies inside the commonest of those that it can have come from.

    Parameters
    ----------
    history : pandas.DataFrame
        What `clone_history` gives.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If the table is not such a history.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.landscape({"WT": 1.0, "A": 1.2, "B": 1.1}).intervene(se.Kill("A"), at=40)
    >>> plot_clones(se.clone_history(model, se.Population(mutation_rate=1e-3), 100)).get_ylabel()
    'cells'
    """
    if not isinstance(history, pd.DataFrame) or history.index.name != "time" or history.empty:
        raise InputError("expected what clone_history gives, with a row for each time")
    times, totals = history.index.to_numpy(float), history.sum(axis=1).to_numpy(float)
    is_log = totals.max() > _MOST_LINEAR * totals[0]
    # Heights are shares of the axes, whatever their scale.
    edge = np.log(np.maximum(totals, 1)) if is_log else totals
    treatments = [one for one in history.attrs.get("treatments", ()) if one["at"] <= times[-1]]
    room = 1.04 + 0.09 * len(treatments)
    top = room * max(edge.max(), 1)
    heights = history.mul(edge / top / np.maximum(totals, 1), axis=0)
    end = max(times[-1], 1) * (1 if totals[-1] else 1.15)
    ax = style.axes_for(ax, _WIDTH, _HEIGHT)
    ax.set(xlim=(times[0], end), xlabel="generations", ylabel="cells")
    ax.set(yscale="log" if is_log else "linear", ylim=(1, np.exp(top)) if is_log else (0, top))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    places, bands, low = ax.get_xaxis_transform(), defaultdict(list), np.zeros(len(times))
    mutants = (clone for clone in history if clone not in _GREYS)
    colours = dict(zip(mutants, itertools.cycle(_COLOURS + _TINTS))) | _GREYS
    for clone, share in _layers(_children(history), None):
        high = low + share * heights[clone].to_numpy()
        # Each band runs on under the next, so that no seam shows.
        ax.fill_between(times, low, edge / top, color=colours[clone], lw=0, transform=places)
        bands[clone].append((low, high))
        low = high
    ax.plot(times, low, color=style.INK, lw=1, transform=places)
    for clone, own in bands.items():
        _label(ax, clone, times, own)
    _mark_treatments(ax, treatments, end, 1.04 / room)
    ax.spines[["top", "right"]].set_visible(False)
    style.heading(ax, "Clones of one tumour" + ("" if totals[-1] else ", which dies out"))
    notes = [f"Simulated under {history.attrs['population']}."] if history.attrs else []
    if is_log:
        notes.append("The scale is for the whole tumour, whose height the clones share.")
    style.caption(ax, style.wrapped(notes), 36)
    return ax


def _children(history: pd.DataFrame) -> dict[str | None, list[str]]:
    """A parent has the most genes in common, and then the most cells as its child grows large."""
    genes = {clone: set(names_in(clone)) for clone in history if clone != OTHER}
    children: dict[str | None, list[str]] = defaultdict(list)
    for clone in history:
        cells = history.iloc[(history[clone] >= history[clone].max() / 100).argmax()]
        above = [one for one in genes if genes[one] < genes.get(clone, set())]
        parent = max(
            above, key=lambda one: (cells[one] > 0, len(genes[one]), cells[one]), default=None
        )
        children[parent].append(clone)
    return children


def _layers(
    children: Mapping[str | None, list[str]], parent: str | None
) -> Iterator[tuple[str, float]]:
    """From the bottom up. Half of a clone lies below its descendants, and half above them."""
    for clone in children.get(parent, []):
        if inner := list(_layers(children, clone)):
            yield from [(clone, 0.5), *inner, (clone, 0.5)]
        else:
            yield clone, 1.0


def _label(ax: Axes, clone: str, times: Floats, bands: Sequence[tuple[Floats, Floats]]) -> None:
    """Where the clone has the most room for its name, if it has enough anywhere."""
    words = style.text(clone)
    reach = int(len(times) * style.inches(words, _SIZE) / _WIDTH / 2 + len(times) / 50) + 1
    if 2 * reach >= len(times):
        return
    windows = sliding_window_view(np.array(bands), 2 * reach + 1, axis=2)
    bottoms, tops = windows[:, 0].max(axis=2), windows[:, 1].min(axis=2)
    place = np.unravel_index((tops - bottoms).argmax(), tops.shape)
    if tops[place] - bottoms[place] > _SIZE / 72 / _HEIGHT:
        point = float(times[place[1] + reach]), float(tops[place] + bottoms[place]) / 2
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": _SIZE, "color": style.INK}
        ax.annotate(words, point, xycoords=ax.get_xaxis_transform(), **look)


def _mark_treatments(
    ax: Axes, treatments: Sequence[Mapping[str, Any]], end: float, floor: float
) -> None:
    """A bar for as long as each lasts, from the height `floor` up, with dotted lines below it."""
    places = ax.get_xaxis_transform()
    for row, one in enumerate(treatments):
        span = [one["at"], min(one["until"] or end, end)]
        height, is_late = floor + row * (1 - floor) / len(treatments), span[0] > end / 2
        ax.vlines(span[: 1 + (span[1] < end)], 0, height, style.INK, ":", lw=0.9, transform=places)
        ax.plot(
            span,
            [height] * 2,
            color=style.VERMILLION,
            lw=3,
            solid_capstyle="butt",
            transform=places,
        )
        look: dict[str, Any] = {"ha": "right" if is_late else "left", "size": _SIZE}
        point = span[int(is_late)], height
        ax.annotate(style.text(one["name"], 80), point, (0, 4), places, "offset points", **look)
