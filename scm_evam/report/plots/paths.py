"""The likeliest paths through the genotypes, before and after a treatment."""

import itertools
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from scm_evam.analysis.paths import Path, likeliest_paths
from scm_evam.engine.moves import first_genotype, start_row
from scm_evam.model.errors import checked_count
from scm_evam.model.genotypes import Genotype, as_labels
from scm_evam.model.scm import SCM, require_model
from scm_evam.report.plots import style
from scm_evam.report.plots.canvas import Canvas, bend, box_size

_ROW, _GAP, _MOST_BRANCHES = 0.38, 0.3, 4
Tree = tuple[str, str, list[Path]]


def plot_paths(
    model: SCM,
    treated: SCM | None = None,
    *,
    start: Genotype | None = None,
    steps: int = 3,
    top: int = 6,
    ax: Axes | None = None,
) -> Axes:
    """Draw the likeliest orders of the first mutations, as a tree for each model.

    Like hitting probabilities, they ignore sampling. A line is as thick as its path is likely.

    Parameters
    ----------
    model : SCM
        Any model without a schedule. Of an ensemble, the best model is drawn.
    treated : SCM, optional
        A second model, to draw under the first.
    start : genotype, optional
        Where the paths begin; by default at the wild type.
    steps : int, default 3
        How many mutations a path has.
    top : int, default 6
        How many paths each tree has.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If a treatment begins late or ends, so that the paths depend on the time.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.example("figure1")
    >>> plot_paths(model, model.do({"A": 0})).get_title("left")
    'The likeliest first mutations, in order'
    """
    steps, top = checked_count(steps, "steps"), checked_count(top, "top")
    trees = [tree for one in (model, treated) if one for tree in _trees(one, start, steps, top)]
    orders = [path.genes for *_, paths in trees for path in paths]
    columns = [[root for _, root, _ in trees], *itertools.zip_longest(*orders)]
    widths = np.array([max(box_size(label)[0] for label in column if label) for column in columns])
    lefts = np.cumsum(widths + _GAP) - widths - _GAP
    width = lefts[-1] + widths[-1] + 0.6
    if style.narrow.get() and width > style.room() and steps > 1:
        return plot_paths(model, treated, start=start, steps=steps - 1, top=top, ax=ax)
    heights = [_ROW * (max(len(paths), 1) + 1.3) for *_, paths in trees]
    canvas = Canvas(ax, max(width, 3.5), sum(heights) - 0.3 * _ROW)
    for number, (title, root, paths) in enumerate(trees):
        top_edge = sum(heights[:number])
        canvas.write((0, top_edge + _ROW / 2), title, style.FONT + 1, ha="left", weight="bold")
        colour = style.ORANGE if number else style.BLUE
        _draw_tree(canvas, root, paths, lefts, top_edge + 1.5 * _ROW, colour)
    style.heading_from_best(canvas.ax, "The likeliest first mutations, in order", model)
    return canvas.ax


def _trees(model: SCM, start: Genotype | None, steps: int, top: int) -> Iterator[Tree]:
    """One for each of the likeliest falls of the coins."""
    require_model(model)
    model = model.best
    for branch in sorted(model.arms, key=lambda branch: -branch.weight)[:_MOST_BRANCHES]:
        applied = itertools.compress(model.interventions, branch.applied)
        title = "; ".join(str(entry.operator) for entry in applied) or "untreated"
        share = f"{branch.weight:.0%} of tumours: " if len(model.arms) > 1 else ""
        paths = likeliest_paths(model, branch, start, steps, top)
        origin = first_genotype(model, branch.phases[0], start_row(model, start))
        yield (
            share + title,
            "extinct" if origin is None else as_labels(origin, model.genes)[0],
            paths,
        )


def _draw_tree(
    canvas: Canvas, root: str, paths: list[Path], lefts: np.ndarray, top: float, colour: str
) -> None:
    # Paths with one beginning stand together, the likeliest beginning first.
    paths = sorted(
        paths, key=lambda path: list(zip(-np.array(path.chances), path.genes, strict=True))
    )
    rows: dict[tuple[str, ...], list[int]] = {(): list(range(len(paths))) or [0]}
    chances = {}
    for row, path in enumerate(paths):
        for step, chance in enumerate(path.chances, 1):
            rows.setdefault(path.genes[:step], []).append(row)
            chances[path.genes[:step]] = chance
    right_ends = {}
    for genes, its_rows in rows.items():
        label = genes[-1] if genes else root
        width, left = box_size(label)[0], lefts[len(genes)]
        y = top + _ROW * float(np.mean(its_rows))
        canvas.box(np.array([left + width / 2, y]), box_size(label), label)
        right_ends[genes] = np.array([left + width, y])
        if genes:
            canvas.arrow(
                bend(right_ends[genes[:-1]][::-1], (y, left))[:, ::-1],
                arrowstyle="-",
                color=colour,
                lw=0.7 + 9 * chances[genes] ** 0.7,
                capstyle="butt",
            )
    for path in paths:
        if path.genes:
            digits = 3 if path.chances[-1] > 0.99 else 2
            share = f"{100 * path.chances[-1]:.{digits}g}%"
            canvas.write(right_ends[path.genes] + np.array([0.08, 0]), share, ha="left")
