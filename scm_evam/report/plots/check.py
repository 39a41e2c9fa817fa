"""Checks of fit: observed beside predicted, and methods by held-out likelihood."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from scm_evam.model.errors import InputError, checked_count
from scm_evam.report import words
from scm_evam.report.plots import style

_NEEDED = {"observed", "predicted", "standard_error", "gross"}


def plot_check(table: pd.DataFrame, *, top: int = 12, ax: Axes | None = None) -> Axes:
    """Draw the shares that a cohort shows beside those that a model predicts.

    A bar is the range in which the observed share would fall 95% of the time if the model were
    true. Gross misfits are marked.

    Parameters
    ----------
    table : DataFrame
        What `check` gives, or some of its rows.
    top : int, default 12
        How many genes and numbers of mutations to show, and twice the number of pairs. Those that
        are furthest off are kept.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If this is not a check.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.example("figure1")
    >>> plot_check(se.check(model, se.sample(model, 200))).get_xlabel()
    'share of the tumours'
    """
    if not set(getattr(table, "columns", ())) >= _NEEDED or table.index.names != ["kind", "item"]:
        raise InputError("expected the table that check gives, with its index of kind and item")
    rows = words.telling_rows(table, checked_count(top, "top"))
    means, shown = rows[rows["kind"] == "mean"], rows[rows["kind"] != "mean"]
    places, gross = np.arange(len(shown)), shown["gross"].to_numpy()
    ax = style.axes_for(ax, style.axis_length(shown.index), 0.22 * len(shown) + 0.3)
    predicted, reach = shown["predicted"], 1.96 * shown["standard_error"]
    ends = (predicted - reach).clip(0), (predicted + reach).clip(upper=1)
    marks = {"predicted, with its 95% range": ax.hlines(places, *ends, color="#a9cbe3", lw=7)}
    ax.plot(predicted, places, "|", color=style.BLUE, ms=9, mew=1.5)
    for label, some, marker, colour in (
        ("observed", ~gross, "o", style.INK),
        ("observed: gross misfit", gross, "X", style.VERMILLION),
    ):
        if some.any():
            seen = shown["observed"][some]
            marks[label] = ax.scatter(seen, places[some], 30, colour, marker=marker, zorder=3)  # type: ignore[assignment]
    for place in np.flatnonzero(shown["kind"] != shown["kind"].shift())[1:]:
        ax.axhline(place - 0.5, color=style.GREY, lw=0.6)
    style.rows_of(ax, list(shown.index))
    ax.set_xlabel("share of the tumours")
    mean = [
        f"mutations a tumour{str(row.Index).removeprefix(words.MEAN)}: "
        f"{row.observed:.2f} observed, {row.predicted:.2f} predicted"
        + (" (gross misfit)" if row.gross else "")
        for row in means.itertuples()
    ]
    style.heading(ax, "\n".join(["The cohort beside the model", *mean]))
    style.legend_below(ax, list(marks.values()), list(marks))
    return ax


def draw_held_out(table: pd.DataFrame) -> Axes:
    """Each method's difference from the best, with two standard errors on either side."""
    fitted = table.dropna(subset="held_out")
    labels = [
        words.method_title(str(method)) + ("" if pd.isna(misfit) else " (gross misfit)")
        for method, misfit in fitted["misfit"].items()
    ]
    ax = style.axes_for(None, style.axis_length(labels), 0.3 * len(fitted) + 0.3)
    places, reach = range(len(fitted)), 2 * fitted["standard_error"]
    ax.errorbar(fitted["difference"], places, xerr=reach, fmt="o", color=style.BLUE)
    ax.axvline(0, color=style.GREY, lw=0.8)
    style.rows_of(ax, labels)
    ax.set_xlabel(style.phrase("log-likelihood less that of the best, ± 2 standard errors"))
    style.heading(ax, "How well each method predicts held-out samples")
    return ax
