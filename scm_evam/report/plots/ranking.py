"""A ranking with its intervals, or those of several methods or strata side by side."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from scm_evam.analysis.by_stratum import RankingsByStratum
from scm_evam.analysis.results import Ranking
from scm_evam.fitting.agreement import Agreement
from scm_evam.model.errors import checked_count
from scm_evam.model.genotypes import NO_TARGET
from scm_evam.report import words
from scm_evam.report.plots import style
from scm_evam.report.verdict import verdict, verdict_by_stratum

_ROW = 0.26
# The wide intervals of a rarer stratum may run off its panel, or they would squeeze all the others.
_RARE = 0.05


def plot_ranking(
    ranking: pd.DataFrame | Ranking | Agreement | RankingsByStratum,
    *,
    top: int = 25,
    ax: Axes | None = None,
) -> Axes:
    """Draw each target's value with its 95% interval, if it has one, and write the verdict below.

    Parameters
    ----------
    ranking : DataFrame, Ranking, Agreement or RankingsByStratum
        What `rank`, `bootstrap`, `rank_methods` or `rank_by` gives. A table may have been sorted,
        sliced or joined to other columns.
    top : int, default 25
        The most targets to show. Of more, the best are shown, and up to five that do worst.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If this is not a ranking.

    Examples
    --------
    >>> import scm_evam as se
    >>> plot_ranking(se.rank(se.example("figure1"))).get_title("left")
    'Killing each target'
    """
    top = checked_count(top, "top")
    if isinstance(ranking, Agreement):
        return _side_by_side(ranking.ranks.head(top), ax)
    if isinstance(ranking, RankingsByStratum):
        sentences = verdict_by_stratum(ranking)
        if next(iter(ranking.rankings.values())).attrs.get("objective") == "survival":
            sentences.append(words.SURVIVAL_AS_CAUSAL)
        return draw_by_stratum(ranking, top, ax, style.wrapped(sentences))
    record = ranking if isinstance(ranking, Ranking) else Ranking.from_frame(ranking)
    return draw_ranking(record, top, ax, style.wrapped(verdict(record)))


def draw_ranking(
    ranking: Ranking, top: int = 25, ax: Axes | None = None, caption: list[str] | None = None
) -> Axes:
    untreated, targets = ranking.table["value"][NO_TARGET], ranking.table.drop(NO_TARGET)
    worst = min(int(targets["worse"].sum()), top // 5) if len(targets) > top else 0
    shown = pd.concat([targets.head(top - worst), targets.tail(worst)])
    ax = style.axes_for(ax, 5, _ROW * len(shown) + 0.3, len(caption or ()))
    rows, worse = np.arange(len(shown)), shown["worse"].to_numpy()
    keys: dict[str, object] = {
        words.no_target(ranking): ax.axvline(untreated, color=style.INK, ls="--", lw=1)
    }
    for chosen, colour, marker in ((~worse, style.BLUE, "o"), (worse, style.VERMILLION, "X")):
        values = shown["value"][chosen]
        ax.barh(rows[chosen], values - untreated, 0.55, untreated, color=colour, alpha=0.3)
        (points,) = ax.plot(values, rows[chosen], marker, color=colour, ms=7, zorder=3)
    if worse.any():
        keys["worse on average" if ranking.uncertainty else "worse than none"] = points
    if words.has_intervals(ranking):
        ends = untreated + shown["low"], untreated + shown["high"]
        label = f"95% interval, from {words.replicates(ranking)}"
        keys[label] = ax.hlines(rows, *ends, color=style.INK)
    elif not ranking.exact:
        margin = 1.96 * shown["standard_error"]
        ends = shown["value"] - margin, shown["value"] + margin
        keys["95% interval of the simulation"] = ax.hlines(rows, *ends, color=style.INK)
    extinct = shown.get("extinct", 0 * rows)
    style.rows_of(ax, list(map(_label, shown.index, extinct)))
    for tick, contender in zip(ax.get_yticklabels(), shown["contender"], strict=True):
        if contender and not ranking.doubt:
            tick.set_fontweight("bold")
    ax.ticklabel_format(axis="x", useOffset=False)
    ax.locator_params(axis="x", nbins=6)
    ax.use_sticky_edges = False
    ax.margins(x=0.06)
    ax.set_xlabel(style.text(words.scale_of(ranking), 110))
    title = words.action(ranking, "each target")
    if ranking.start:
        title += f" in a tumour with {ranking.start}"
    if len(shown) < len(targets):
        last = f" and last {worst}" if worst else ""
        title += f": the first {top - worst}{last} of {len(targets):,}"
    style.heading(ax, title)
    style.legend_below(ax, list(keys.values()), list(keys))
    style.caption(ax, caption or [], drop=68)
    return ax


def draw_by_stratum(
    strata: RankingsByStratum,
    top: int = 25,
    ax: Axes | None = None,
    caption: list[str] | None = None,
) -> Axes:
    """A panel for each stratum, all on one scale."""
    targets, count = strata.effects.index[:top], len(strata.rankings)
    ax = style.axes_for(ax, max(5, count), _ROW * len(targets) + 0.3, len(caption or ()) + 2)
    rows = np.arange(len(targets))
    style.rows_of(ax, list(map(words.combination, targets)))
    ax.set_xticks([])
    ax.spines["bottom"].set_visible(False)
    for place, (value, frame) in enumerate(strata.rankings.items()):
        ranking, first = Ranking.from_frame(frame), next(iter(ax.child_axes), None)
        panel = ax.inset_axes((place / count, 0, 0.9 / count, 1), sharex=first)
        table = ranking.table.loc[targets]
        style.rows_of(panel, [""] * len(rows))
        panel.axvline(0, color=style.INK, ls="--", lw=1)
        if words.has_intervals(ranking):
            ends = table["low"], table["high"]
            lines = [[(low, row), (high, row)] for row, low, high in zip(rows, *ends, strict=True)]
            sets_scale = strata.shares[value] >= _RARE
            panel.add_collection(LineCollection(lines, color=style.INK, lw=1, zorder=1), sets_scale)
        leads = table["contender"].to_numpy() & (ranking.doubt is None)
        points = [
            panel.plot(table["effect"][chosen], rows[chosen], "o", color=style.BLUE, mfc=fill)[0]
            for chosen, fill in ((leads, style.BLUE), (~leads, "white"))
        ]
        panel.locator_params(axis="x", nbins=max(3, 10 // count))
        panel.tick_params(labelsize=style.FONT - 2)
        label = f"{style.text(value, max(12, 60 // count))}\n{words.percent(strata.shares[value])}"
        panel.set_title(label, fontsize=style.FONT - 1)
    ax.set_xlabel(style.text(f"effect on the {words.scale_of(ranking)}", 120), labelpad=20)
    title = f"{words.action(ranking, 'each target')}, by {strata.covariate}"
    ax.set_title(style.text(title, None), loc="left", fontsize=style.FONT + 1, y=1, pad=36)
    style.legend_below(ax, points, ["contender", "other target"])
    style.caption(ax, caption or [], drop=68)
    return ax


def _label(target: str, extinct: float) -> str:
    name = words.combination(target)
    return f"{name} ({extinct:.0%} extinct)" if extinct > 0 else name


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
