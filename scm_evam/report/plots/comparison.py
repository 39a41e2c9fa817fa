"""do beside conditioning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from scm_evam.analysis.results import Comparison
from scm_evam.model.errors import checked_choice, checked_count
from scm_evam.report.plots import style


def plot_comparison(
    table: pd.DataFrame, by: str = "genotype", *, top: int = 12, ax: Axes | None = None
) -> Axes:
    """Draw the frequencies untreated, under an intervention, and under conditioning.

    Parameters
    ----------
    table : DataFrame
        What `compare` gives. It may have been sorted, sliced or joined to other columns.
    by : {"genotype", "gene"}, default "genotype"
        Whether to show the likeliest genotypes, or the genes that change most.
    top : int, default 12
        How many of them to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If this is not a comparison.

    Examples
    --------
    >>> import scm_evam as se
    >>> plot_comparison(se.compare(se.example("figure1"), "C"), "gene").get_xlabel()
    'frequency of the gene'
    """
    by, top = checked_choice(by, "by", ("genotype", "gene")), checked_count(top, "top")
    return draw_comparison(Comparison.from_frame(table), by, top, ax)


def draw_comparison(
    comparison: Comparison,
    by: str = "genotype",
    top: int = 12,
    ax: Axes | None = None,
    caveats: Sequence[str] = (),
) -> Axes:
    states = ", ".join(f"{gene} = 0" for gene in comparison.genes) or "absent"
    looks: dict[str, tuple[str, dict[str, Any]]] = {
        "baseline": ("baseline" if comparison.treated else "untreated", {"color": "#bdbdbd"}),
        "do": (f"do({states})", {"color": style.BLUE}),
        "conditioned": (f"given {states}", {"color": style.ORANGE, "hatch": "////", "ec": "white"}),
    }
    series = {name: look for name, look in looks.items() if name in comparison.table}
    if by == "gene":
        rows = comparison.marginals
        weight = rows.max(axis=1) - rows.min(axis=1)
    else:
        rows = comparison.table[list(series)]
        weight = rows.max(axis=1)
    shown = rows.loc[weight.nlargest(top).index]
    ax = style.axes_for(ax, style.axis_length(shown.index), 0.42 * len(shown) + 0.2)
    bars = [
        ax.barh(np.arange(len(shown)) + 0.27 * (place - 1), shown[name], 0.27, lw=0, **look)
        for place, (name, (_, look)) in enumerate(series.items())
    ]
    style.rows_of(ax, list(shown.index))
    ax.set_xlabel(f"frequency of the {by}" + ("" if comparison.exact else " (simulated)"))
    style.heading(ax, "\n".join(["Intervening beside conditioning", *caveats]))
    labels = [label for label, _ in series.values()]
    style.legend_below(ax, bars, labels, columns=3 if len(states) < 20 else 1)
    return ax
