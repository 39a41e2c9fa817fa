"""A family in JSON: the arguments of its constructor."""

from typing import Any, ClassVar, Self

import numpy as np

from scm_evam.files.stored.json_values import ByName, Number, converted
from scm_evam.files.stored.parts import (
    Logarithm,
    Names,
    Stored,
    effects_of,
    entries_of,
    written_log,
)
from scm_evam.files.tables.source import at
from scm_evam.model import families
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import FITNESS, as_labels, reading_order, require_known
from scm_evam.model.landscapes import landscape
from scm_evam.model.mechanisms import Hazards, Restriction, Selection, Table
from scm_evam.model.scm import SCM
from scm_evam.model.walks import Share, hypertraps_from_parameters

Genotype = str | Names


class Form(Stored, frozen=True):
    """A way to write a model whose genes all have a `mechanism` of one class."""

    mechanism: ClassVar[type]


class _Dag(Form, frozen=True):
    mechanism = Restriction
    parents: ByName[Genotype]

    @classmethod
    def of(cls, thing: Any) -> Self:
        rules = thing.natural.items()
        parents = {gene: rule.needs for gene, rule in rules}
        values = {gene: rule.value for gene, rule in rules}
        relations = {gene: rule.relation for gene, rule in rules if len(rule.needs) > 1}
        arguments: list[Any] = [parents, values, relations]
        return cls(*arguments[: len(cls.__struct_fields__)])


class Ot(_Dag, frozen=True):
    stores = families.ot
    probabilities: ByName[float]


class OncoBn(Ot, frozen=True):
    stores = families.oncobn
    relations: ByName[str] | None = None


class Cbn(_Dag, frozen=True):
    stores = families.cbn
    rates: ByName[float]


class Hesbcn(Cbn, frozen=True):
    stores = families.hesbcn
    relations: ByName[str] | None = None


class Mhn(Form, frozen=True):
    """`log_theta` has the effects on each gene by name, or rows in the order of `genes`."""

    mechanism = Hazards
    log_theta: Any
    observation: ByName[Logarithm] | None = None
    genes: Names = ()

    @classmethod
    def of(cls, thing: Any) -> Self:
        rules = thing.natural.items()
        rows = {gene: {gene: written_log(rule.log_rate)} | effects_of(rule) for gene, rule in rules}
        sampler = getattr(thing.clock, "observation", None)
        return cls(rows, effects_of(sampler) if type(sampler) is Hazards else None)

    def built(self) -> SCM:
        import pandas as pd

        with at("log_theta"):
            genes, rows = self._matrix()
        return families.mhn(pd.DataFrame(np.array(rows, float), genes, genes), self.observation)

    def _matrix(self) -> tuple[Names, list[list[Logarithm]]]:
        if isinstance(self.log_theta, list):
            rows = converted(self.log_theta, list[list[Logarithm]])
            if {len(rows), *map(len, rows)} != {len(self.genes)}:
                raise InputError("a matrix needs 'genes', and a row and a column for each")
            return self.genes, rows
        effects = converted(self.log_theta, ByName[ByName[Logarithm]])
        genes = self.genes or tuple(effects)
        require_known(effects, zeros := dict.fromkeys(genes, 0.0))
        for gene in genes:
            if gene not in effects.get(gene, ()):
                raise InputError(f"{gene!r} lacks its base rate, under its own name")
            require_known(effects[gene], zeros)
        return genes, [[effects[gene].get(acting, 0.0) for acting in genes] for gene in genes]


class Omhn(Mhn, frozen=True):
    def __post_init__(self) -> None:
        if self.observation is None:
            raise InputError("an oMHN needs the key 'observation'")


class HyperHmm(Form, frozen=True, kw_only=True):
    stores, mechanism = families.hyperhmm, Table
    always_written = ("step_weights",)
    genes: Names | None = None
    step_weights: tuple[Number, ...] | None = None
    transitions: list[tuple[Genotype, Genotype, float]]

    @classmethod
    def of(cls, thing: Any) -> Self:
        genes, tables = thing.genes, list(thing.natural.values())
        sources = np.zeros((sum(len(table.values) for table in tables), len(genes)), dtype=bool)
        gained = np.repeat(np.arange(len(genes)), [len(table.values) for table in tables])
        for column, table in enumerate(tables):
            sources[np.ix_(gained == column, [*map(genes.index, table.parents)])] = table.genotypes
        order = reading_order(sources)
        targets = sources | (gained[:, None] == np.arange(len(genes)))
        weights = np.concatenate([table.values for table in tables])[order].tolist()
        starts, ends = (as_labels(rows[order], genes) for rows in (sources, targets))
        transitions: list[Any] = list(zip(starts, ends, weights, strict=True))
        return cls(genes=genes, step_weights=thing.clock.step_weights, transitions=transitions)


class HyperTraps(HyperHmm, frozen=True):
    stores = families.hypertraps


class HyperTrapsParameters(Form, frozen=True):
    stores, mechanism = hypertraps_from_parameters, Share
    always_written = ("step_weights",)
    genes: Names
    order: Any
    parameters: tuple[Number, ...]
    step_weights: tuple[Number, ...] | None = None

    @classmethod
    def of(cls, thing: Any) -> Self:
        share = thing.natural[thing.genes[0]]
        return cls(thing.genes, share.order, share.parameters, thing.clock.step_weights)


class Landscape(Form, frozen=True):
    stores, mechanism = landscape, Selection
    fitness: ByName[float]
    scale: float = 1.0
    genes: Names | None = None

    @classmethod
    def of(cls, thing: Any) -> Self:
        fitness = thing.natural.get(FITNESS)
        entries = entries_of(fitness) if type(fitness) is Table else ByName()
        return cls(entries, thing.natural[thing.genes[0]].scale, thing.genes)


FORMS: dict[str, tuple[type[Form], ...]] = {
    "ot": (Ot,),
    "oncobn": (OncoBn,),
    "cbn": (Cbn,),
    "hesbcn": (Hesbcn,),
    "mhn": (Mhn,),
    "omhn": (Omhn,),
    "hyperhmm": (HyperHmm,),
    "hypertraps": (HyperTraps, HyperTrapsParameters),
    "landscape": (Landscape,),
}
