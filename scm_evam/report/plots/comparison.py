"""do beside conditioning."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from scm_evam.model.errors import InputError, checked_choice, checked_count
from scm_evam.report.plots import style


def plot_comparison(
    table: pd.DataFrame, by: str = "genotype", *, top: int = 12, ax: Axes | None = None
) -> Axes:
    """What `compare` gives, for the `top` likeliest genotypes; or `by` "gene", the most changed."""
    by, top = checked_choice(by, "by", ("genotype", "gene")), checked_count(top, "top")
    if "marginals" not in getattr(table, "attrs", ()):
        raise InputError("expected what compare gives")
    states = ", ".join(f"{gene} = 0" for gene in table.attrs["genes"])
    series: dict[str, tuple[str, dict[str, Any]]] = {
        "baseline": ("baseline" if table.attrs["treated"] else "untreated", {"color": "#bdbdbd"}),
        "do": (f"do({states})", {"color": style.BLUE}),
        "conditioned": (f"given {states}", {"color": style.ORANGE, "hatch": "////", "ec": "white"}),
    }
    if by == "gene":
        rows = pd.DataFrame(table.attrs["marginals"])
        weight = rows.max(axis=1) - rows.min(axis=1)
    else:
        rows = table[list(series)]
        weight = rows.max(axis=1)
    shown = rows.loc[weight.nlargest(top).index]
    ax = style.axes_for(ax, 5, 0.42 * len(shown) + 0.2)
    bars = [
        ax.barh(np.arange(len(shown)) + 0.27 * (place - 1), shown[name], 0.27, lw=0, **look)
        for place, (name, (_, look)) in enumerate(series.items())
    ]
    style.rows_of(ax, list(shown.index))
    ax.set_xlabel(f"frequency of the {by}" + " (simulated)" * (not table.attrs["exact"]))
    style.heading(ax, "Intervening beside conditioning")
    labels = [label for label, _ in series.values()]
    style.legend_below(ax, bars, labels, columns=3 if len(states) < 20 else 1)
    return ax
