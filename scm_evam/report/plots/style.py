"""What all plots share: colours that suit colour-blind readers, users' text, and new axes."""

import textwrap
from contextvars import ContextVar
from functools import cache

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath
from matplotlib.transforms import offset_copy

from scm_evam.model.errors import InputError
from scm_evam.model.scm import SCM

# Okabe and Ito's palette. No meaning rests on colour alone.
BLUE, ORANGE, VERMILLION, GREEN = "#0072B2", "#E69F00", "#D55E00", "#009E73"
INK, GREY, PALE, PALE_ORANGE = "#222222", "#8a8a8a", "#eef3f8", "#fde3b0"
FONT = 10
_LONGEST_NAME, _CAPTION_WIDTH = 48, 82

# Set while a plot is drawn for a file, which then needs neither pyplot nor a screen.
offscreen = ContextVar("offscreen", default=False)


def axes_for(ax: Axes | None, width: float, height: float, lines: int = 0) -> Axes:
    """The axes that were given, or new ones of so many inches, over a caption of `lines`."""
    if isinstance(ax, Axes):
        return ax
    if ax is not None:
        raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    if offscreen.get():
        return Figure((width, height)).add_axes((0, 0, 1, 1))
    import matplotlib.pyplot as plt

    # Labels lie outside the axes, so a window needs a margin.
    return plt.subplots(figsize=(width + 2, height + 1.2 + lines / 6), layout="constrained")[1]


def text(words: str, longest: int | None = _LONGEST_NAME) -> str:
    """Users' text as a label: never mathematics, and cut in the middle if it is very long."""
    words = "".join(
        c if c.isprintable() or c == "\n" else "\N{REPLACEMENT CHARACTER}" for c in words
    )
    if longest and len(words) > longest:
        words = f"{words[: longest // 2]}…{words[1 - longest // 2 :]}"
    return words.replace("$", r"\$")


@cache
def inches(label: str, size: float = FONT) -> float:
    """The width of a label."""
    measure = TextToPath().get_text_width_height_descent
    return measure(label, FontProperties(size=size), ismath=False)[0] / 72


def heading(ax: Axes, words: str) -> None:
    ax.set_title(text(words, None), loc="left", fontsize=FONT + 1, color=INK)


def wrapped(sentences: list[str]) -> list[str]:
    return [line for one in sentences for line in textwrap.wrap(one, _CAPTION_WIDTH)]


def caption(ax: Axes, lines: list[str], drop: float) -> None:
    """Under the axes by `drop` points."""
    if lines:
        ax.annotate(
            text("\n".join(lines), None),
            (0, 0),
            (0, -drop),
            "axes fraction",
            "offset points",
            va="top",
            size=FONT - 1.5,
            color=INK,
            linespacing=1.35,
        )


def heading_from_best(ax: Axes, words: str, model: SCM) -> None:
    """For a picture of structure, which an ensemble takes from one model."""
    source = f"\nfrom the ensemble's best model ({model.best.title}) alone"
    heading(ax, words if model.best is model else words + source)


def rows_of(ax: Axes, labels: list[str]) -> None:
    """A labelled row for each item, the first on top, over a light grid."""
    ax.set_yticks(range(len(labels)), [text(label) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.grid(axis="x", color="#e6e6e6")
    ax.set_axisbelow(True)


def legend_below(
    ax: Axes, handles: list, labels: list[str], drop: float = 38, columns: int = 4
) -> None:
    """Under the axes by `drop` points, where it can cover nothing."""
    below = offset_copy(ax.transAxes, ax.figure, y=-drop, units="points")  # type: ignore[arg-type]
    ax.legend(
        handles,
        [text(label, None) for label in labels],
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=columns,
        frameon=False,
        fontsize=FONT - 1,
    )
