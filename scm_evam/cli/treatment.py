"""Interventions as options."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.inputs import InputOptions
from scm_evam.cli.parsing import condition, one_number
from scm_evam.model.errors import InputError

if TYPE_CHECKING:
    from scm_evam.model.interventions import Scheduled
    from scm_evam.workflow.loading import Content

PANEL = "Treatment (may repeat; GENE may end in 'when B=1', 'at 1', 'until 2', 'chance 0.5')"
_CLAUSES = r"\s+(?:with\s+)?(by|when|at|until|chance)\s+"


def _option(help: str, metavar: str = "GENE") -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=PANEL, show_default=False)


At = Annotated[float, _option("When the treatment begins.", "TIME")]
Until = Annotated[float | None, _option("When the treatment ends.", "TIME")]


@dataclass(frozen=True)
class Treatment:
    kill: Annotated[list[str] | None, _option("Make the gene's carriers lethal.")] = None
    inactivate: Annotated[list[str] | None, _option("do(gene = 0): carriers go on without it.")] = (
        None
    )
    activate: Annotated[list[str] | None, _option("do(gene = 1).")] = None
    scale: Annotated[list[str] | None, _option("Multiply the gene's rate.", "GENE=FACTOR")] = None
    scale_fitness: Annotated[
        list[str] | None, _option("Multiply the fitness of its carriers.", "GENE=FACTOR")
    ] = None

    @property
    def texts(self) -> list[str]:
        return [text for texts in vars(self).values() for text in texts or ()]

    def applied(
        self,
        source: InputOptions,
        content: "Content",
        at: float,
        until: float | None,
        seed: int = 0,
    ) -> "se.SCM":
        """The treated model. Data are first fitted by the default method."""
        from scm_evam.workflow.loading import parts_in
        from scm_evam.workflow.modelling import Fitting, modelled

        # The usual advice names a method, and none is taken here.
        for pairs in parts_in(content, se.Pairs):
            pairs.require_no_loss("; if genes can be lost, save a model with: fit -m reversible")
        schedule = self.schedule(content, at, until)
        return modelled(content, Fitting(seed=seed), schedule, source.patients(content))

    def schedule(
        self, content: "Content", at: float = 0, until: float | None = None
    ) -> "list[Scheduled]":
        """`at` and `until` apply to every intervention that gives no time of its own."""
        from scm_evam.workflow.loading import genes_of

        if not self.texts and (at or until is not None):
            raise InputError("--at and --until need a treatment, such as --kill GENE")
        return [
            entry
            for kind, texts in vars(self).items()
            for text in texts or ()
            for entry in _parsed(kind, text, genes_of(content), at, until)
        ]


def _parsed(
    kind: str, text: str, genes: tuple[str, ...], at: float, until: float | None
) -> "Iterator[Scheduled]":
    from scm_evam.model.interventions import Scheduled

    flag = "--" + kind.replace("_", "-")
    head, *rest = [text] if text in genes else re.split(_CLAUSES, text.strip())
    clauses = dict(zip(rest[::2], rest[1::2], strict=True))
    if len(clauses) < len(rest) / 2:
        raise InputError(f"{flag} {text!r} says one thing twice")
    arguments: dict[str, Any] = {}
    if kind.startswith("scale"):
        if "by" not in clauses:
            head, _, clauses["by"] = head.rpartition("=")
        if not head:
            raise InputError(f"{flag} needs a gene and a factor, as in 'A=0.5', not {text!r}")
        arguments["factor"] = one_number(clauses.pop("by"), flag)
    if "when" in clauses and kind in ("kill", "scale"):
        arguments["when"] = condition(clauses.pop("when"), flag)
    if misplaced := clauses.keys() & {"by", "when"}:
        raise InputError(f"{flag} takes no {min(misplaced)!r}")
    values = {word: one_number(value, f"{flag}: {word!r}") for word, value in clauses.items()}
    operator = getattr(se, kind.title().replace("_", ""))
    for gene in head.split(","):
        intervention = operator(gene.strip(), **arguments)
        if "chance" in values:
            intervention = se.Chance(intervention, values["chance"])
        yield Scheduled(intervention, values.get("at", at), values.get("until", until))
