"""Plots as the bytes of a file, or as part of a web page."""

import hashlib
import io
import re
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scm_evam.files.tables.atomic import write_atomically
from scm_evam.report.plots.style import narrow, offscreen

Plot = Callable[[], Axes]

# Without dates and random names, the same plot gives the same file.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
_DOTS_PER_INCH, _MOST_DOTS = 150, 8000
# Pixels for each point of a drawing: as a rule, and at the least, where its smallest text has 9.
_USUAL_PIXELS, _FEWEST_PIXELS = 1.5, 1.06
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


def inline(plot: Plot, for_phone: bool = True) -> Markup:
    """An SVG element that shrinks to fit its place, but never until its text is illegible.

    matplotlib has escaped the text. Each id gets a prefix, as a page has many pictures.
    """
    token = narrow.set(for_phone)
    try:
        svg = rendered(plot, "svg")
    finally:
        narrow.reset(token)
    prefix, text = hashlib.sha256(svg).hexdigest()[:6], svg.decode()
    ids = partial(re.sub, r'( id="|href="#|url\(#)', rf"\1p{prefix}-")
    text = re.sub(r"<[^>]+>", lambda tag: ids(tag[0]), text[text.index("<svg") :])
    points = float(text.partition(' width="')[2].partition("pt")[0])
    size = f"width: {_USUAL_PIXELS * points:.0f}px; min-width: {_FEWEST_PIXELS * points:.0f}px"
    return Markup(text.replace("<svg", f'<svg style="{size}"', 1))


def inline_both(plot: Plot) -> Markup:
    """For a diagram that gains from a wide screen. The page's style shows one of the two."""
    both = Markup('<div class="on-desktop">{}</div><div class="on-phone">{}</div>')
    return both.format(inline(plot, for_phone=False), inline(plot))


def save_plot(plot: Plot, path: Path) -> None:
    write_atomically(path, rendered(plot, path.suffix[1:].lower()))
