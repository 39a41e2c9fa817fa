"""What all plots share: colours that suit colour-blind readers, users' text, and new axes."""

import textwrap
from collections.abc import Iterable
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
_NARROW_NAME, _NARROW_LINE = 24, 46

# Set while a plot is drawn for a file, which then needs neither pyplot nor a screen.
offscreen = ContextVar("offscreen", default=False)
# Set while a plot is drawn to be legible on a phone.
narrow = ContextVar("narrow", default=False)


def room() -> float:
    """The inches across that a diagram may take."""
    return 4.3 if narrow.get() else 9


def axis_length(rows: Iterable[str] = ()) -> float:
    """The inches across a plot of numbers, beside the names of its rows."""
    return min(3.3, room() - 0.2 - widest(map(text, rows))) if narrow.get() else 5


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


def text(words: str, longest: int = _LONGEST_NAME) -> str:
    """A name as a label, cut in the middle if it is very long."""
    longest = min(longest, _NARROW_NAME) if narrow.get() else longest
    if len(words) > longest:
        words = f"{words[: longest // 2]}…{words[1 - longest // 2 :]}"
    return phrase(words)


def phrase(words: str) -> str:
    """Users' text is never mathematics. On a phone, long lines are broken."""
    words = "".join(
        c if c.isprintable() or c == "\n" else "\N{REPLACEMENT CHARACTER}" for c in words
    )
    if narrow.get():
        words = "\n".join(textwrap.fill(line, _NARROW_LINE) for line in words.split("\n"))
    return words.replace("$", r"\$")


@cache
def inches(label: str, size: float = FONT) -> float:
    """The width of a label."""
    measure = TextToPath().get_text_width_height_descent
    return measure(label, FontProperties(size=size), ismath=False)[0] / 72


def widest(labels: Iterable[str]) -> float:
    return max(map(inches, labels), default=0)


def heading(ax: Axes, words: str, pad: float = 6) -> None:
    """On a phone it begins over the labels of the rows."""
    size, left = FONT + 1, 0.0
    if narrow.get():
        labels = [tick.get_text() for tick in ax.get_yticklabels()] if ax.axison else []
        size, left = FONT, -widest(labels) * ax.figure.dpi / ax.bbox.width
    # With `y`, matplotlib need not measure everything else to place it.
    ax.set_title(phrase(words), loc="left", fontsize=size, color=INK, x=left, y=1, pad=pad)


def wrapped(sentences: list[str]) -> list[str]:
    return [line for one in sentences for line in textwrap.wrap(one, _CAPTION_WIDTH)]


def caption(ax: Axes, lines: list[str], drop: float) -> None:
    """Under the axes by `drop` points."""
    if lines:
        ax.annotate(
            phrase("\n".join(lines)),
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
    drop += 12 * ax.get_xlabel().count("\n")
    if narrow.get():
        columns = min(columns, 1 if widest(labels) > 1.2 else 2)
    below = offset_copy(ax.transAxes, ax.figure, y=-drop, units="points")  # type: ignore[arg-type]
    ax.legend(
        handles,
        list(map(phrase, labels)),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=columns,
        frameon=False,
        fontsize=FONT - 1,
    )
