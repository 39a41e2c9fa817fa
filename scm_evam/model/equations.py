"""A model's structural equations, as text and as LaTeX."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from scm_evam.model.clocks import Clock
from scm_evam.model.covariates import Covariate, Covariates, shown
from scm_evam.model.genotypes import FITNESS
from scm_evam.model.interventions import Replace, Scheduled
from scm_evam.model.mechanisms import (
    Constant,
    Epistasis,
    Formula,
    Mechanism,
    Restriction,
    Scaled,
    left_side,
    terms_of,
    written,
)
from scm_evam.model.notation import LATEX, TEXT, Notation
from scm_evam.model.schedule import Phase, branches_of
from scm_evam.model.structure import Structure

_NOTEBOOK_LINES = 18
_NOTEBOOK_WIDTH = 360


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


def equations_of(model: Structure) -> Equations:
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
        return clock.restriction_equation(variable, mechanism, notation)
    return written(mechanism, variable, notation)


def equation_in(phase: Phase, variable: str, model: Structure, notation: Notation = TEXT) -> str:
    """One variable's equation in a phase of one of the model's arms, with the covariates."""
    mechanism = phase.mechanisms[variable]
    if variable not in phase.replaced:
        mechanism = _with_covariates(mechanism, variable, model)
    return equation_of(variable, mechanism, model.clock, notation)


def loss_equation(gene: str, loss: Mechanism, notation: Notation = TEXT) -> str:
    """The equation of r, the rate of losing a gene. A user's own mechanism chooses its symbol."""
    rate = written(loss, gene, notation)
    rate = rate.replace(left_side(gene, notation), f"{notation.of('r', gene)}(x)", 1)
    return notation.words(f"loss of {gene}:  ") + rate


@dataclass(frozen=True)
class _Effect(Formula):
    """A covariate's factor on a rate, which is only ever written."""

    variable: Covariate
    log_effects: tuple[float, ...]

    def formula(self, notation: Notation) -> str:
        name, centre = notation.of("Z", self.variable.name), self.variable.centre
        if not self.variable.levels:
            shift = f" {'-' if centre > 0 else '+'} {abs(centre):g}" if centre else ""
            slope = notation.number(self.log_effects[0])
            return notation.call("exp", [f"{slope} ({name}{shift})"])
        return notation.times.join(
            notation.power.format(
                notation.number(math.exp(effect)),
                notation.indicator.format(f"{name} = {notation.words(level)}"),
            )
            for level, effect in zip(self.variable.levels, self.log_effects, strict=True)
            if effect
        )


def _with_covariates(mechanism: Mechanism, gene: str, model: Structure) -> Mechanism:
    acting = model.covariates.effects_on(gene) if model.covariates else {}
    if not acting or isinstance(mechanism, Constant):
        return mechanism
    return Scaled(mechanism, tuple(_Effect(*pair) for pair in acting.items()))  # type: ignore[misc]


def _law_of(covariates: Covariates, notation: Notation) -> Iterator[str]:
    """A line for each stratum."""
    for stratum, share in zip(covariates.strata, covariates.shares, strict=True):
        pairs = zip(covariates.names, stratum, strict=True)
        values = (f"{notation.of('Z', name)} = {notation.words(shown(v))}" for name, v in pairs)
        yield f"{notation.call('P', values)} = {notation.number(share)}"


def lines_of(model: Structure, notation: Notation) -> Iterator[str]:
    yield from model.clock.equations(notation)
    # What holds for all populations and all time is written into the equations themselves.
    lasting = [e for e in model.interventions if (e.at, e.until, e.chance) == (0, None, 1)]
    always = branches_of(model.natural, model.clock, sorted(lasting, key=str))
    phase = always[-1].phases[0]
    for variable, mechanism in phase.mechanisms.items():
        yield from _indented(equation_in(phase, variable, model, notation), notation)
        if isinstance(own := terms_of(mechanism)[0], Epistasis) and own.residual:
            yield notation.words(
                f"r(x), the epistasis beyond pairs, is listed for {len(own.residual.values):,} "
                f"genotypes and is {own.residual.default:g} for all others"
            )
    for gene in model.genes:
        if gene in phase.losses:
            yield from _indented(loss_equation(gene, phase.losses[gene], notation), notation)
    if model.covariates:
        yield from _law_of(model.covariates, notation)
    for entry in model.interventions:
        equations = _changed_by(entry, model, notation)
        changed = [line for equation in equations for line in _indented(equation, notation)]
        if entry not in lasting or _replaces_observation(entry, model):
            yield notation.words(f"{entry}:")
            yield from (notation.words("    ") + line for line in changed)
        else:
            yield notation.words(f"written above: {entry}")


def _indented(equation: str, notation: Notation) -> list[str]:
    """The lines of an equation that may take several."""
    first, *rest = equation.split("\n")
    return [first, *(notation.words("    ") + line for line in rest)]


def _replaces_observation(entry: Scheduled, model: Structure) -> bool:
    return isinstance(entry.operator, Replace) and entry.operator.variable not in model.natural


def _changed_by(entry: Scheduled, model: Structure, notation: Notation) -> Iterator[str]:
    change = entry.operator.change(FITNESS in model.natural)
    for variable, mechanism in change.replaced.items():
        yield equation_of(variable, mechanism, model.clock, notation)
    for variable, factor in change.factors.items():
        scaled = _with_covariates(Scaled(model.natural[variable], (factor,)), variable, model)
        yield written(scaled, variable, notation)
    if model.losses:
        alone = [Scheduled(entry.operator)]
        before, after = (branches_of(model.natural, model.clock, s)[0] for s in ([], alone))
        for gene, loss in after.phases[0].losses.items():
            if loss != before.phases[0].losses.get(gene):
                yield loss_equation(gene, loss, notation)
    if change.lethal:
        yield notation.words("extinct where ") + notation.holds(change.lethal)
