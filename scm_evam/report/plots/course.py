"""Outcomes over time, under Kill and Inactivate or any treatment."""

import math

import numpy as np
from matplotlib.axes import Axes

from scm_evam.analysis.probabilities import predict
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.exact.chain import require_model
from scm_evam.model.clocks import Stepped
from scm_evam.model.errors import checked_choice, checked_number
from scm_evam.model.genotypes import Genotype, names_in
from scm_evam.model.interventions import Intervention, Kill
from scm_evam.model.refusals import require_time
from scm_evam.model.scm import SCM
from scm_evam.report.plots import style

_OUTCOMES = {
    "mutations": ("mean number of mutations", lambda seen: seen.carriers().sum()),
    "wild_type": ("frequency of the wild type", lambda seen: seen[()]),
    "extinct": ("share extinct", lambda seen: seen.extinct),
}
_LOOKS = ((style.GREY, "-"), (style.BLUE, "-"), (style.ORANGE, "--"))
# Past this many genes, a picture is not worth the exact answer at each of its times.
_MOST_EXACT_GENES, _DRAWS, _POINTS = 12, 2_000, 19


def plot_course(
    model: SCM,
    treatment: Genotype | Intervention | SCM,
    outcome: str = "mutations",
    *,
    at: float = 1,
    start: Genotype | None = None,
    last: float | None = None,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """The "mutations", "wild_type" or "extinct" share among tumours sampled at times up to `last`.

    The model stands beside a kill and an inactivation of the genes in `treatment` at the time `at`,
    or beside an intervention at that time, or a treated model.
    Past 12 genes, 2,000 tumours are simulated.
    """
    require_model(model)
    require_time(model.clock, "a course over time")
    name, measure = _OUTCOMES[checked_choice(outcome, "the outcome", tuple(_OUTCOMES))]
    if isinstance(treatment, SCM):
        models = [model, treatment]
    elif isinstance(treatment, Intervention):
        models = [model, model.intervene(treatment, at=at)]
    else:
        genes = names_in(treatment)
        killed = model.intervene(*map(Kill, genes), at=at)
        models = [model, killed, model.do(dict.fromkeys(genes, 0), at=at)]
    moments = sorted({t for one in models for e in one.interventions for t in (e.at, e.until) if t})
    times = _times(model, moments, last)
    method = "auto" if len(model.genes) <= _MOST_EXACT_GENES else "simulate"
    ax = style.axes_for(ax, 5.5, 3.2)
    lines, labels = [], []
    for one, (colour, dashes) in zip(models, _LOOKS, strict=False):
        course: list[Distribution] = [
            predict(one, time=time, start=start, method=method, n=_DRAWS, seed=seed)
            for time in times
        ]
        marker = "o" if isinstance(model.clock, Stepped) else ""
        lines += ax.plot(
            times, list(map(measure, course)), color=colour, ls=dashes, lw=2, marker=marker, ms=4
        )
        died = f" ({course[-1].extinct:.0%} extinct by the end)" * (course[-1].extinct > 0)
        labels.append(("; ".join(map(str, one.interventions)) or "untreated") + died)
    for moment in moments:
        ax.axvline(moment, color=style.INK, ls=":", lw=0.8)
    ax.set(xlabel="steps" if marker else "time of sampling", ylabel=name, xlim=(0, times[-1]))
    ax.set_ylim(bottom=0)
    ax.spines[["top", "right"]].set_visible(False)
    style.heading(ax, "Outcome over time" + " (simulated)" * (not course[-1].exact))
    style.legend_below(ax, lines, labels, columns=1)
    return ax


def _times(model: SCM, moments: list[float], last: float | None) -> list[float]:
    """With a point just before each moment, so that a jump is drawn as one."""
    stepped = isinstance(model.clock, Stepped)
    usual = max(len(model.genes) if stepped else 3, 2 * max(moments, default=0))
    last = usual if last is None else checked_number(last, "last") or usual
    if stepped:
        return sorted({*np.linspace(0, last, min(math.ceil(last) + 1, 2 * _POINTS)).round()})
    edges = (t * side for t in moments if t <= last for side in (1 - 1e-9, 1))
    return sorted({*np.linspace(0, last, _POINTS).tolist(), *edges})
