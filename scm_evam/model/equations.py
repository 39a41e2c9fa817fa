"""A model's structural equations, as text and as LaTeX."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from scm_evam.model.clocks import Clock, Stepped, Timed, Untimed
from scm_evam.model.genotypes import FITNESS
from scm_evam.model.interventions import OBSERVATION, Replace, Scheduled
from scm_evam.model.mechanisms import (
    Constant,
    Mechanism,
    Restriction,
    Scaled,
    written,
)
from scm_evam.model.notation import LATEX, TEXT, Notation

if TYPE_CHECKING:
    from scm_evam.model.scm import SCM

_NOTEBOOK_LINES = 18
_NOTEBOOK_WIDTH = 360

_CLOCKS = {
    (Timed, TEXT): [
        "T_g = inf{t : ∫₀ᵗ q_g(X_s) ds ≥ E_g},  E_g ~ Exp(1)",
        "X_g(t) = 1[T_g ≤ t], observed at t = S",
    ],
    (Timed, LATEX): [
        r"T_g = \inf\{t : \int_0^t q_g(X_s)\,ds \geq E_g\},\quad E_g \sim \mathrm{Exp}(1)",
        r"X_g(t) = \mathbf{1}[T_g \leq t],\ \text{observed at}\ t = S",
    ],
    (Stepped, TEXT): [
        "G_v = argmin_g E_(v,g) / q_g(X_v),  E_(v,g) ~ Exp(1)",
        "X_(v+1) = X_v + G_v, observed at v = V; a failed attempt or weight left over stays at X_v",
    ],
    (Stepped, LATEX): [
        r"G_v = \arg\min_g E_{v,g} / q_g(X_v),\quad E_{v,g} \sim \mathrm{Exp}(1)",
        r"X_{v+1} = X_v + G_v,\ \text{observed at}\ v = V;\ "
        r"\text{a failed attempt or weight left over stays at}\ X_v",
    ],
    (Untimed, TEXT): ["X_g = 1[U_g < q_g(X)],  U_g ~ Uniform(0, 1)"],
    (Untimed, LATEX): [r"X_g = \mathbf{1}[U_g < q_g(X)],\quad U_g \sim \mathrm{Uniform}(0, 1)"],
}


class Equations(str):
    """Text, a line for each equation. `latex` holds the same lines, which a notebook shows."""

    latex: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return str(self)

    def _repr_latex_(self) -> str:
        return for_notebook(self.latex)


def for_notebook(latex: Iterable[str]) -> str:
    """The first lines, each cut short if need be, as one display."""
    lines = [_shortened(line) for line in islice(latex, _NOTEBOOK_LINES + 1)]
    if len(lines) > _NOTEBOOK_LINES:
        lines[-1] = LATEX.words("and more: print(model.equations()) shows all")
    return "$$\\begin{aligned}\n& " + " \\\\\n& ".join(lines) + "\n\\end{aligned}$$"


def _shortened(line: str) -> str:
    cut = line.find(LATEX.times, _NOTEBOOK_WIDTH)
    return line if cut < 0 else line[:cut] + r" \cdots"


def equations_of(model: "SCM") -> Equations:
    equations = Equations("\n".join(lines_of(model, TEXT)))
    equations.latex = tuple(lines_of(model, LATEX))
    return equations


def equation_of(
    variable: str, mechanism: Mechanism, clock: Clock, notation: Notation = TEXT
) -> str:
    """One variable's equation, in the form that the paper gives it under this clock."""
    if isinstance(mechanism, Constant):
        return f"{notation.of('X', variable)} = {mechanism.state}"
    if isinstance(mechanism, Restriction) and variable != FITNESS:
        noise, value = notation.of("U", variable), notation.number(mechanism.value)
        if isinstance(clock, Untimed):
            draw = notation.indicator.format(f"{noise} < {value}")
            product = notation.times.join([*mechanism.indicators(notation, "X"), draw])
            return f"{notation.of('X', variable)} = {product}"
        if isinstance(clock, Timed) and mechanism.is_monotone:
            times = [notation.of("T", parent) for parent in mechanism.needs]
            if len(times) > 1:
                times = [notation.call("max" if mechanism.relation == "AND" else "min", times)]
            law = f"{noise}{notation.distributed}{notation.call('Exp', [value])}"
            waited = " + ".join([*times, noise])
            return f"{notation.of('T', variable)} = {waited},{notation.words('  ')}{law}"
    return written(mechanism, variable, notation)


def lines_of(model: "SCM", notation: Notation) -> Iterator[str]:
    yield from _CLOCKS[type(model.clock), notation]
    yield from _sampling(model.clock, notation)
    # What holds for all populations and all time is written into the equations themselves.
    lasting = [e for e in model.interventions if (e.at, e.until, e.chance) == (0, None, 1)]
    always = model.untreated.intervene(*(entry.intervention for entry in lasting))
    for variable, mechanism in always.mechanisms.items():
        yield equation_of(variable, mechanism, model.clock, notation)
    for entry in model.interventions:
        changed = list(_changed_by(entry, model, notation))
        if entry not in lasting or _replaces_observation(entry, model):
            yield notation.words(f"{entry}:")
            yield from (notation.words("    ") + line for line in changed)
        else:
            yield notation.words(f"written above: {entry}")


def _replaces_observation(entry: Scheduled, model: "SCM") -> bool:
    return isinstance(entry.operator, Replace) and entry.operator.variable not in model.natural


def _changed_by(entry: Scheduled, model: "SCM", notation: Notation) -> Iterator[str]:
    change = entry.operator.change(FITNESS in model.natural)
    for variable, mechanism in change.replaced.items():
        yield equation_of(variable, mechanism, model.clock, notation)
    for variable, factor in change.factors.items():
        yield written(Scaled(model.natural[variable], (factor,)), variable, notation)
    if change.lethal:
        yield notation.words("extinct where ") + notation.holds(change.lethal)


def _sampling(clock: Clock, notation: Notation) -> Iterator[str]:
    if isinstance(clock, Stepped) and clock.step_weights:
        weights = ", ".join(map(notation.number, clock.step_weights))
        yield f"P(V = 0, 1, ...) = ({weights})"
    elif isinstance(clock, Timed) and clock.observation is None:
        yield f"S{notation.distributed}{notation.call('Exp', ['1'])}"
    elif isinstance(clock, Timed) and clock.observation is not None:
        rate = written(clock.observation, OBSERVATION, notation)
        yield f"S = {notation.of('T', OBSERVATION)},{notation.words('  ')}{rate}"
