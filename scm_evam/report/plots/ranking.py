"""A ranking with its intervals, or several methods' ranks side by side."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from scm_evam.fitting.agreement import Agreement
from scm_evam.model.errors import InputError, checked_count
from scm_evam.model.genotypes import NO_TARGET
from scm_evam.report import words
from scm_evam.report.plots import style

_ROW = 0.26


def plot_ranking(
    ranking: pd.DataFrame | Agreement, *, top: int = 25, ax: Axes | None = None
) -> Axes:
    """Each target's value, from the line of no intervention, with its 95% interval if it has one.

    Of more than `top` targets, the best are shown, and up to five of those that do worst.
    """
    top = checked_count(top, "top")
    if isinstance(ranking, Agreement):
        return _side_by_side(ranking.ranks.head(top), ax)
    if "objective" not in getattr(ranking, "attrs", ()) or not (
        NO_TARGET in ranking.index and {"value", "worse", "standard_error"} <= set(ranking.keys())
    ):
        raise InputError(f"expected what rank gives, with all its columns and the row {NO_TARGET}")
    untreated, targets = ranking.loc[NO_TARGET, "value"], ranking.drop(NO_TARGET)
    worst = min(int(targets["worse"].sum()), top // 5) if len(targets) > top else 0
    shown = pd.concat([targets.head(top - worst), targets.tail(worst)])
    ax = style.axes_for(ax, 5, _ROW * len(shown) + 0.3)
    rows, worse = np.arange(len(shown)), shown["worse"].to_numpy()
    keys: dict[str, object] = {
        words.no_target(ranking): ax.axvline(untreated, color=style.INK, ls="--", lw=1)
    }
    for chosen, colour, marker in ((~worse, style.BLUE, "o"), (worse, style.VERMILLION, "X")):
        values = shown["value"][chosen]
        ax.barh(rows[chosen], values - untreated, 0.55, untreated, color=colour, alpha=0.3)
        (points,) = ax.plot(values, rows[chosen], marker, color=colour, ms=7, zorder=3)
    if worse.any():
        keys["worse than none"] = points
    if "low" in shown:
        ends = untreated + shown["low"], untreated + shown["high"]
        keys[f"95% of the {words.replicates(ranking)}"] = ax.hlines(rows, *ends, color=style.INK)
    elif not ranking.attrs["exact"]:
        margin = 1.96 * shown["standard_error"]
        ends = shown["value"] - margin, shown["value"] + margin
        keys["95% interval of the simulation"] = ax.hlines(rows, *ends, color=style.INK)
    died = [
        f" ({share:.0%} extinct)" if share > 0 else "" for share in shown.get("extinct", 0 * rows)
    ]
    style.rows_of(ax, [words.combination(t) + d for t, d in zip(shown.index, died, strict=True)])
    ax.ticklabel_format(axis="x", useOffset=False)
    ax.locator_params(axis="x", nbins=6)
    ax.use_sticky_edges = False
    ax.margins(x=0.06)
    ax.set_xlabel(style.text(words.scale_of(ranking), 90))
    title = words.action(ranking, "each target")
    if ranking.attrs["start"]:
        title += f" in a tumour with {ranking.attrs['start']}"
    if len(shown) < len(targets):
        title += (
            f": the best {top - worst}{f' and worst {worst}' * bool(worst)} of {len(targets):,}"
        )
    style.heading(ax, title)
    style.legend_below(ax, list(keys.values()), list(keys))
    return ax


def _side_by_side(ranks: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = style.axes_for(ax, 0.6 * ranks.shape[1] + 0.4, _ROW * len(ranks) + 0.3)
    worst = ranks.to_numpy().max()
    ax.imshow(ranks, "Blues_r", vmin=1, vmax=worst + 1, aspect="auto")
    for (row, column), rank in np.ndenumerate(ranks.to_numpy()):
        colour = "white" if rank - 1 < 0.4 * worst else style.INK
        ax.text(column, row, str(rank), ha="center", va="center", color=colour)
    ax.set_yticks(range(len(ranks)), [style.text(words.combination(t)) for t in ranks.index])
    ax.set_xticks(
        range(ranks.shape[1]), list(map(words.method_title, ranks)), rotation=45, ha="right"
    )
    ax.tick_params(length=0)
    style.heading(ax, "Each method's rank of the targets")
    return ax
