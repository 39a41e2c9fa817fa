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
# A second row of panels, for the mean number of mutations: each one's heading and axis.
_OF_INTERVALS = {
    "effect_error": ("Error of the effects", "Root mean square, in mutations"),
    "coverage": ("Coverage", "True effects in their 95% interval"),
    "width": ("Width of the intervals", "Mean, in mutations"),
}
# In inches, for the axis above and the heading below.
_BETWEEN_ROWS = 0.95


def plot_study(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each method's mean τ with its 95% interval, in a panel for each objective.

    If a method gave intervals, a second row shows the error of the effects on the number of
    mutations, and the coverage and width of the intervals.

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
    has_intervals = "coverage" in summary and summary["coverage"].notna().any()
    row_height = len(methods) * (0.16 + 0.09 * len(sizes)) + 0.3
    height = 2 * row_height + _BETWEEN_ROWS if has_intervals else row_height
    ax = style.axes_for(ax, 8.4, height)
    ax.set_axis_off()
    share, keys = row_height / height, {}

    def panel_of(objective: str, measure: str, place: int, bottom: float) -> Axes:
        panel = ax.inset_axes((place * 0.345, bottom, 0.31, share))
        style.rows_of(panel, ["" if place else words.method_title(method) for method in methods])
        for row in (row for row, method in enumerate(methods) if method in RIVALS):
            panel.axhspan(row - 0.5, row + 0.5, color="#f0f0f0", lw=0, zorder=0)
        for number, (size, (colour, marker)) in enumerate(zip(sizes, itertools.cycle(_LOOKS))):
            scores = summary.reindex([(objective, size, method) for method in methods])
            rows = np.arange(len(methods)) + 0.6 * ((number + 0.5) / len(sizes) - 0.5)
            if measure == "tau":
                panel.hlines(rows, scores["low"], scores["high"], color=colour)
            (keys[f"{size:,} samples"],) = panel.plot(
                scores[measure], rows, marker, color=colour, ms=5
            )
        return panel

    lowest = np.floor(4 * min(0, summary[["low", "tau"]].min().min())) / 4
    for place, objective in enumerate(OBJECTIVES):
        panel = panel_of(objective, "tau", place, 1 - share)
        panel.set(xlim=(lowest - 0.03, 1.03), xlabel="Kendall's τ with the truth")
        style.heading(panel, objective.replace("_", " ").capitalize())
    if has_intervals:
        for place, (measure, (heading, label)) in enumerate(_OF_INTERVALS.items()):
            panel = panel_of("mutations", measure, place, 0)
            largest = 1 if measure == "coverage" else summary.loc["mutations", measure].max()
            panel.set(xlim=(0, 1.05 * largest or 1), xlabel=label)
            style.heading(panel, heading)
            if measure == "coverage":
                panel.axvline(0.95, color="grey", lw=0.8, ls=":", zorder=1)
    style.legend_below(ax, list(keys.values()), list(keys))
    return ax
