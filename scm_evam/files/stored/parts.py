"""Mechanisms, clocks and interventions in JSON: a "type", and that class's arguments.

To store a new one, define a subclass of its kind here, with a field for each argument. A new field
of an old one takes the default None, and is written only where it is set.
"""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Literal, Self

import numpy as np
from msgspec import Struct, structs

from scm_evam.files.stored.json_values import (
    Amount,
    ByName,
    Number,
    Object,
    converted,
    require_keys,
)
from scm_evam.model import clocks, walks
from scm_evam.model import interventions as operators
from scm_evam.model import mechanisms as rules
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.model.genotypes import as_condition, as_labels, as_rows, checked_names, require_known
from scm_evam.model.mechanisms import Mechanism

Names = tuple[str, ...]
When = dict[str, Any]
# JSON has no infinity, so the logarithm of 0 is text.
Logarithm = float | Literal["-inf"]


class Stored(Struct, frozen=True):
    """The arguments of `stores`, which are also the attributes of what it makes."""

    stores: ClassVar[Callable[..., Any]]
    always_written: ClassVar[Names] = ()

    @classmethod
    def of(cls, thing: Any) -> Self:
        return cls(*(getattr(thing, name) for name in cls.__struct_fields__))

    @classmethod
    def read(cls, value: Any, other_keys: Names) -> Self:
        require_keys(value, (*cls.__struct_fields__, *other_keys))
        return converted(value, cls, StoredMechanism.load)

    def built(self) -> Any:
        return type(self).stores(**structs.asdict(self))

    def arguments(self) -> Object:
        """The fields as plain data, less the optional ones that are empty."""
        found = {}
        for field in _fields_of(type(self)):
            value = getattr(self, field.name)
            if field.required or field.name in self.always_written or value not in (None, ()):
                write = _WRITERS.get(field.type)
                found[field.name] = write(value) if write else value
        return found


class _Typed(Stored, frozen=True):
    """A kind of part. Each subclass is a "type", called as the class is, in snake case."""

    @classmethod
    def load(cls, value: Any, other_keys: Names = ()) -> Any:
        types = {_type_name(stored): stored for stored in cls.__subclasses__()}
        name = checked_choice(converted(value, dict).get("type"), "the type", tuple(types))
        return types[name].read(value, ("type", *other_keys)).built()

    @classmethod
    def described(cls, thing: Any) -> Object:
        for stored in cls.__subclasses__():
            if stored.stores is type(thing):
                return {"type": _type_name(stored)} | stored.of(thing).arguments()
        raise InputError(
            f"{type(thing).__name__} is a mechanism of your own, and code cannot be saved; use a "
            "built-in one, such as a Table of its values"
        )


class StoredMechanism(_Typed, frozen=True): ...


class StoredIntervention(_Typed, frozen=True): ...


class StoredClock(_Typed, frozen=True): ...


_fields_of = cache(structs.fields)
_WRITERS: dict[Any, Callable[[Any], Any]] = {
    Mechanism: StoredMechanism.described,
    Mechanism | None: StoredMechanism.described,
    tuple[Mechanism, ...]: lambda several: [StoredMechanism.described(one) for one in several],
    When | None: dict,
}


@cache
def _type_name(stored: type) -> str:
    return re.sub("(?<=.)([A-Z])", r"_\1", stored.__name__).lower()


def written_log(value: float) -> Logarithm:
    return "-inf" if value == -math.inf else value


def effects_of(hazards: rules.Hazards) -> ByName[Logarithm]:
    return ByName(zip(hazards.parents, map(written_log, hazards.log_effects), strict=True))


def entries_of(table: rules.Table) -> ByName[float]:
    labels = as_labels(table.genotypes, table.parents)
    return ByName(zip(labels, table.values.tolist(), strict=True))


class Constant(StoredMechanism, frozen=True):
    stores = rules.Constant
    state: Any


class Restriction(StoredMechanism, frozen=True):
    stores = rules.Restriction
    value: Amount
    needs: Names = ()
    relation: str = "AND"
    vetoes: tuple[tuple[str, Names], ...] = ()


class Hazards(StoredMechanism, frozen=True):
    stores = rules.Hazards
    log_rate: Logarithm
    log_effects: ByName[Logarithm] | None = None

    @classmethod
    def of(cls, thing: rules.Hazards) -> Self:
        return cls(written_log(thing.log_rate), effects_of(thing))

    def built(self) -> rules.Hazards:
        effects = self.log_effects or ByName()
        logarithms = tuple(map(float, effects.values()))
        return rules.Hazards(float(self.log_rate), tuple(effects), logarithms)


class Table(StoredMechanism, frozen=True):
    stores = rules.Table
    parents: Names
    values: ByName[Amount]
    default: Amount = 0

    @classmethod
    def of(cls, thing: rules.Table) -> Self:
        return cls(thing.parents, entries_of(thing), thing.default)

    def built(self) -> rules.Table:
        parents = self.parents and checked_names(self.parents)
        values = np.array([*self.values.values()])
        return rules.Table(parents, as_rows(self.values, parents), values, self.default)


class Selection(StoredMechanism, frozen=True):
    stores = rules.Selection
    gene: str
    fitness: Mechanism
    scale: Amount = 1.0


class Survival(StoredMechanism, frozen=True):
    stores = rules.Survival
    gene: str
    fitness: Mechanism


class Share(StoredMechanism, frozen=True):
    stores = walks.Share
    gene: str
    genes: Names
    order: Any
    parameters: tuple[Number, ...]

    def built(self) -> Mechanism:
        require_known([self.gene], self.genes)
        model = walks.hypertraps_from_parameters(self.genes, self.parameters, self.order, None)
        return model.natural[self.gene]


class Factor(StoredMechanism, frozen=True):
    stores = rules.Factor
    factor: Amount
    when: When | None = None

    def built(self) -> rules.Factor:
        return rules.Factor(self.factor, as_condition(self.when, "when"))


class Scaled(StoredMechanism, frozen=True):
    stores = rules.Scaled
    mechanism: Mechanism
    factors: tuple[Mechanism, ...]


class Kill(StoredIntervention, frozen=True):
    stores = operators.Kill
    gene: str
    when: When | None = None


class Inactivate(StoredIntervention, frozen=True):
    stores = operators.Inactivate
    gene: str


class Activate(StoredIntervention, frozen=True):
    stores = operators.Activate
    gene: str


class Scale(StoredIntervention, frozen=True):
    stores = operators.Scale
    gene: str
    factor: Amount
    when: When | None = None


class ScaleFitness(StoredIntervention, frozen=True):
    stores = operators.ScaleFitness
    gene: str
    factor: Amount


class Replace(StoredIntervention, frozen=True):
    stores = operators.Replace
    variable: str
    mechanism: Mechanism


class Policy(StoredIntervention, frozen=True):
    stores = operators.Policy
    genes: Names
    blocked: ByName[str]

    @classmethod
    def of(cls, thing: operators.Policy) -> Self:
        return cls(thing.genes, ByName(thing.to_dict()))

    def built(self) -> operators.Policy:
        return operators.Policy.blocking(dict(self.blocked.items()), checked_names(self.genes))


class Chance(StoredIntervention, frozen=True):
    stores = operators.Chance
    p: Amount
    intervention: Object

    @classmethod
    def of(cls, thing: operators.Chance) -> Self:
        return cls(thing.p, StoredIntervention.described(thing.intervention))

    def built(self) -> operators.Chance:
        return operators.Chance(StoredIntervention.load(self.intervention), self.p)


class Timed(StoredClock, frozen=True):
    stores = clocks.Timed
    observation: Mechanism | None = None


class Stepped(StoredClock, frozen=True):
    stores = clocks.Stepped
    step_weights: tuple[Amount, ...] | None = None


class Untimed(StoredClock, frozen=True):
    stores = clocks.Untimed
