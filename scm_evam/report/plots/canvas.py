"""Axes measured in inches, on which diagrams are drawn."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from scm_evam.model.genotypes import Floats
from scm_evam.report.plots.style import FONT, INK, PALE, axes_for, inches, text

_SMALL, _LINE, _PADDING = FONT - 1.5, 0.16, 0.09


def box_size(name: str, *captions: str) -> tuple[float, float]:
    """Of the box around a name with small lines under it."""
    widths = [inches(text(name)), *(inches(text(caption), _SMALL) for caption in captions)]
    return max(*widths, 0.14) + 2 * _PADDING, _LINE * (1 + len(captions)) + 1.5 * _PADDING


def bend(start: Any, end: Any) -> Floats:
    """An S from point to point, which leaves and arrives along the second axis."""
    way = np.linspace(0, 1, 16)
    return np.add(start, np.c_[way**2 * (3 - 2 * way), way] * np.subtract(end, start))


class Canvas:
    """y grows downwards. On given axes that are too small, the text shrinks with the drawing."""

    def __init__(self, ax: Axes | None, width: float, height: float, margin: float = 0.1) -> None:
        size = np.array([width, height]) + 2 * margin
        self.ax = axes_for(ax, *size)
        self.ax.set(xlim=(-margin, width + margin), ylim=(height + margin, -margin), aspect="equal")
        self.ax.set_axis_off()
        room = np.array(self.ax.get_window_extent().size) / self.ax.figure.dpi
        self.scale = 1.0 if ax is None else min(1.3, *(room / size))

    def write(self, point: Any, words: str, size: float = FONT, **style: Any) -> None:
        style = {"ha": "center", "va": "center", "color": INK} | style
        self.ax.text(point[0], point[1], text(words), size=size * self.scale, **style)

    def box(self, centre: Any, size: Any, name: str, *captions: str, **style: Any) -> None:
        look: dict[str, Any] = {"fc": PALE, "ec": INK, "lw": 0.8, "zorder": 2}
        rounded = "round,pad=0,rounding_size=0.07"
        corner = tuple(centre - np.divide(size, 2))
        self.ax.add_artist(FancyBboxPatch(corner, size[0], size[1], rounded, **look | style))
        for line, words in enumerate((name, *captions)):
            point = centre + np.array([0, _LINE * (line - len(captions) / 2) + 0.01])
            self.write(point, words, _SMALL if line else FONT)

    def arrow(self, points: Floats, **style: Any) -> None:
        look: dict[str, Any] = {
            "arrowstyle": "-|>",
            "color": INK,
            "lw": 1.1,
            "mutation_scale": 11 * self.scale,
        }
        arrow = FancyArrowPatch(path=Path(points), zorder=1, **look | style)
        arrow.set_in_layout(False)
        self.ax.add_artist(arrow)
