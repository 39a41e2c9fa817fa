"""A study's scores, with their intervals."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from scm_evam.report import words
from scm_evam.report.plots import style
from scm_evam.study.rivals import RIVALS
from scm_evam.study.scoring import OBJECTIVES
from scm_evam.study.summary import summarise

_LOOKS = ((style.ORANGE, "o"), (style.BLUE, "s"), (style.GREEN, "^"), (style.VERMILLION, "D"))


def plot_study(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each method's mean τ with its 95% interval, in a panel for each objective.

    Parameters
    ----------
    table : DataFrame
        What `evaluate` gives.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If this is not the table of a study.

    Examples
    --------
    >>> import scm_evam as se
    >>> table = se.evaluate(truths="cbn", genes=4, replicates=2, methods="ot", workers=1)
    >>> len(plot_study(table).child_axes)
    3
    """
    summary = summarise(table)
    methods, sizes = list(table["method"].unique()), sorted(table["samples"].unique())
    ax = style.axes_for(ax, 8.4, len(methods) * (0.16 + 0.09 * len(sizes)) + 0.3)
    ax.set_axis_off()
    lowest = np.floor(4 * min(0, summary[["low", "tau"]].min().min())) / 4
    keys = {}
    for place, objective in enumerate(OBJECTIVES):
        panel = ax.inset_axes((place * 0.345, 0, 0.31, 1))
        style.rows_of(panel, ["" if place else words.method_title(method) for method in methods])
        for row in (row for row, method in enumerate(methods) if method in RIVALS):
            panel.axhspan(row - 0.5, row + 0.5, color="#f0f0f0", lw=0, zorder=0)
        for number, (size, (colour, marker)) in enumerate(zip(sizes, itertools.cycle(_LOOKS))):
            scores = summary.reindex([(objective, size, method) for method in methods])
            rows = np.arange(len(methods)) + 0.6 * ((number + 0.5) / len(sizes) - 0.5)
            panel.hlines(rows, scores["low"], scores["high"], color=colour)
            (keys[f"{size:,} samples"],) = panel.plot(
                scores["tau"], rows, marker, color=colour, ms=5
            )
        panel.set(xlim=(lowest - 0.03, 1.03), xlabel="Kendall's τ with the truth")
        style.heading(panel, objective.replace("_", " ").capitalize())
    style.legend_below(ax, list(keys.values()), list(keys))
    return ax
