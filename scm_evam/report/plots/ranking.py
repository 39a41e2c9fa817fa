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

_ROW, _BETWEEN_PANELS = 0.26, 0.8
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
    ranking = words.of_rivals(ranking)
    untreated, targets = (
        ranking.table["value"][NO_TARGET],
        words.with_ranges(ranking).drop(NO_TARGET),
    )
    worst = min(int(targets["worse"].sum()), top // 5) if len(targets) > top else 0
    shown = pd.concat([targets.head(top - worst), targets.tail(worst)])
    labels = list(map(_label, shown.index, shown.get("extinct", np.zeros(len(shown)))))
    ax = style.axes_for(ax, style.axis_length(labels), _ROW * len(shown) + 0.3, len(caption or ()))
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
    if words.has_intervals(ranking) or not ranking.exact:
        source = words.replicates(ranking) if words.has_intervals(ranking) else "the simulation"
        ends = untreated + shown["low"], untreated + shown["high"]
        keys[f"95% interval of the effect, from {source}"] = ax.hlines(rows, *ends, color=style.INK)
    style.rows_of(ax, labels)
    for tick, contender in zip(ax.get_yticklabels(), shown["contender"], strict=True):
        if contender and not ranking.doubt:
            tick.set_fontweight("bold")
    ax.ticklabel_format(axis="x", useOffset=False)
    ax.locator_params(axis="x", nbins=4 if style.narrow.get() else 6)
    ax.use_sticky_edges = False
    ax.margins(x=0.06)
    ax.set_xlabel(style.phrase(words.scale_of(ranking)))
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
    """A panel for each stratum, all on one scale. On a phone they stand in rows of three."""
    rankings = [words.of_rivals(Ranking.from_frame(frame)) for frame in strata.rankings.values()]
    targets = strata.effects.index.drop(list(rankings[0].foregone))[:top]
    count, width = len(strata.rankings), style.axis_length(targets)
    across, width = (min(count, 3), width) if style.narrow.get() else (count, max(width, count))
    tall = _ROW * len(targets) + 0.3
    height = -(-count // across) * (tall + _BETWEEN_PANELS) - _BETWEEN_PANELS
    ax, rows = style.axes_for(ax, width, height, len(caption or ()) + 2), np.arange(len(targets))
    ax.set(xticks=[], yticks=[], frame_on=False)
    for place, (value, ranking) in enumerate(zip(strata.rankings, rankings, strict=True)):
        first = next(iter(ax.child_axes), None)
        line, column = divmod(place, across)
        bottom = 1 - (line * (tall + _BETWEEN_PANELS) + tall) / height
        panel = ax.inset_axes((column / across, bottom, 0.9 / across, tall / height), sharex=first)
        table = ranking.table.loc[targets]
        style.rows_of(panel, list(map(words.combination, targets)))
        if column:
            panel.set_yticks([])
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
        panel.locator_params(axis="x", nbins=max(2, int(2 * width / across)))
        panel.tick_params(labelsize=style.FONT - 1.5)
        label = (
            f"{style.text(value, int(12 * width / across))}\n{words.percent(strata.shares[value])}"
        )
        panel.set_title(label, fontsize=style.FONT - 1, y=1)
    ax.set_xlabel(style.phrase(f"effect on the {words.scale_of(ranking)}"), labelpad=20)
    style.heading(ax, f"{words.action(ranking, 'each target')}, by {strata.covariate}", pad=36)
    style.legend_below(ax, points, ["contender", "other target"])
    style.caption(ax, caption or [], drop=68)
    return ax


def _label(target: str, extinct: float) -> str:
    name = words.combination(target)
    return f"{name} ({extinct:.0%} extinct)" if extinct > 0 else name


def _side_by_side(ranks: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = style.axes_for(
        ax, min(0.6 * ranks.shape[1] + 0.4, style.axis_length(ranks.index)), _ROW * len(ranks) + 0.3
    )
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
