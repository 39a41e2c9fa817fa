"""Outcomes over time, under Kill and Inactivate or any treatment."""

import math
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from scm_evam.analysis.probabilities import predict
from scm_evam.engine.simulation.noise import Seed, draw_noise, generator_of
from scm_evam.engine.simulation.simulator import simulate
from scm_evam.model.errors import checked_choice, checked_number
from scm_evam.model.genotypes import Floats, Genotype, names_in
from scm_evam.model.interventions import Intervention, Kill
from scm_evam.model.scm import SCM, require_model
from scm_evam.report import words
from scm_evam.report.plots import style

_OUTCOMES = {
    "mutations": "mean number of mutations",
    "wild_type": "frequency of the wild type",
    "extinct": "share extinct",
}
_LOOKS = ((style.GREY, "-"), (style.BLUE, "-"), (style.ORANGE, "--"))
# Past this many genes, or for an ensemble, a picture is not worth the exact answer at each time.
_MOST_EXACT_GENES, _DRAWS, _POINTS = 12, 2_000, 19


def plot_course(
    model: SCM,
    treatment: Genotype | Intervention | SCM,
    outcome: str = "mutations",
    *,
    at: float = 1,
    start: Genotype | None = None,
    last: float | None = None,
    seed: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw an outcome over time, with and without a treatment.

    For an ensemble, or past 12 genes, the curves are from 2,000 simulated tumours.

    Parameters
    ----------
    model : SCM
        A model that has time. An ensemble's curves come from all its members.
    treatment : genotype, intervention or SCM
        Genes, of which both a kill and an inactivation are drawn; or one intervention; or a model
        that is treated already.
    outcome : {"mutations", "wild_type", "extinct"}, default "mutations"
        The mean number of mutations, or the share of tumours that are wild type or extinct.
    at : float, default 1
        When the genes are hit, or the intervention begins.
    start : genotype, optional
        The tumour at time 0; by default the wild type.
    last : float, optional
        The last time of sampling; by default late enough to show the whole schedule.
    seed : int, default 0
        For the simulation.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If the model is untimed.

    Examples
    --------
    >>> import scm_evam as se
    >>> plot_course(se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2}), "A").get_xlabel()
    'time of sampling'
    """
    require_model(model)
    for member in model.members:
        member.clock.require_time("a course over time")
    outcome = checked_choice(outcome, "the outcome", tuple(_OUTCOMES))
    if isinstance(treatment, SCM):
        models = [model] if treatment == model else [model, treatment]
    elif isinstance(treatment, Intervention):
        models = [model, model.intervene(treatment, at=at)]
    else:
        genes = names_in(treatment)
        killed = model.intervene(*map(Kill, genes), at=at)
        models = [model, killed, model.do(dict.fromkeys(genes, 0), at=at)]
    moments = sorted({t for one in models for e in one.interventions for t in (e.at, e.until) if t})
    times = _times(model, moments, last)
    exact = len(model.members) == 1 and len(model.genes) <= _MOST_EXACT_GENES
    ax = style.axes_for(ax, style.axis_length() + 0.5, 0.64 * style.axis_length())
    marker = "o" if model.clock.counts_steps else ""
    lines, labels = [], []
    for one, (colour, dashes) in zip(models, _LOOKS, strict=False):
        values = _exact(one, times, start) if exact else _simulated(one, times, start, seed)
        course = dict(zip(_OUTCOMES, values, strict=True))
        lines += ax.plot(times, course[outcome], color=colour, ls=dashes, lw=2, marker=marker, ms=4)
        label, extinct = (
            "; ".join(map(str, one.interventions)) or "untreated",
            course["extinct"][-1],
        )
        labels.append(f"{label} ({extinct:.0%} extinct by the end)" if extinct > 0 else label)
    for moment in moments:
        ax.axvline(moment, color=style.INK, ls=":", lw=0.8)
    ax.set(xlabel="steps" if marker else "time of sampling", ylabel=_OUTCOMES[outcome])
    ax.set_xlim(0, times[-1])
    ax.set_ylim(bottom=0)
    ax.spines[["top", "right"]].set_visible(False)
    title = "Outcome over time" if exact else "Outcome over time (simulated)"
    style.heading(ax, "\n".join([title, *words.from_members(model)]))
    style.legend_below(ax, lines, labels, columns=1)
    return ax


def _exact(model: SCM, times: list[float], start: Genotype | None) -> Floats:
    """A row for each outcome, and a column for each time."""
    seen = (predict(model, time=time, start=start) for time in times)
    return np.array([(one.carriers().sum(), one[()], one.extinct) for one in seen]).T


def _simulated(model: SCM, times: list[float], start: Genotype | None, seed: Seed) -> Floats:
    """As `_exact`. Each member runs once, with a copy of each of its tumours for each time."""
    rng, course = generator_of(seed), np.zeros((len(_OUTCOMES), len(times)))
    # A stream for each member gives the treated and the untreated model the same tumours.
    streams = rng.spawn(len(model.members))
    for member, weight, stream in zip(model.members, model.weights, streams, strict=True):
        count = max(math.ceil(weight * _DRAWS), 1)
        noise = draw_noise(member, count, stream, times[-1])[np.tile(np.arange(count), len(times))]
        sampling = np.repeat(times, count).astype(noise.sampling.dtype)
        tumours = simulate(member, replace(noise, sampling=sampling), start)
        mutations = tumours.present.sum(axis=1)
        outcomes = np.array([mutations, (mutations == 0) & ~tumours.extinct, tumours.extinct])
        course += weight * outcomes.reshape(-1, len(times), count).mean(axis=2)
    return course


def _times(model: SCM, moments: list[float], last: float | None) -> list[float]:
    """With a point just before each moment, so that a jump is drawn as one."""
    stepped = any(member.clock.counts_steps for member in model.members)
    span = len(model.genes) if stepped else 3 * words.mean_time(model)
    usual = max(span, 2 * max(moments, default=0))
    last = usual if last is None else checked_number(last, "last") or usual
    if stepped:
        return sorted({*np.linspace(0, last, min(math.ceil(last) + 1, 2 * _POINTS)).round()})
    edges = (t * side for t in moments if t <= last for side in (1 - 1e-9, 1))
    return sorted({*np.linspace(0, last, _POINTS).tolist(), *edges})
