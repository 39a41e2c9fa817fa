"""Plots as the bytes of a file."""

import io
import threading
from collections.abc import Callable
from pathlib import Path
from typing import cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scm_evam.files.tables.atomic import write_atomically
from scm_evam.report.plots.style import offscreen

Plot = Callable[[], Axes]

# Without dates and random names, the same plot gives the same file.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
_DOTS_PER_INCH, _MOST_DOTS = 150, 8000
# matplotlib's settings belong to the whole process. Of two threads that changed them at once, the
# later would put back the other's.
_ONE_AT_A_TIME = threading.RLock()


def rendered(plot: Plot, format: str) -> bytes:
    """`plot` makes new axes. In an SVG, text stays text."""
    token, stream = offscreen.set(True), io.BytesIO()
    with _ONE_AT_A_TIME:
        try:
            figure = cast(Figure, plot().figure)
        finally:
            offscreen.reset(token)
        dpi = min(_DOTS_PER_INCH, _MOST_DOTS / figure.get_size_inches().max())
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "scm-evam"}):
            figure.savefig(
                stream, format=format, dpi=dpi, bbox_inches="tight", metadata=_METADATA[format]
            )
    return stream.getvalue()


def save_plot(plot: Plot, path: Path) -> None:
    write_atomically(path, rendered(plot, path.suffix[1:].lower()))
