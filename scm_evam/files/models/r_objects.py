"""R's .rds files. `rdata` parses them, and only the parts that a reader asks for are converted."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Floats

if TYPE_CHECKING:
    from rdata.parser import RObject

_LATIN1 = 1 << 2  # R's flag on a string.


def r_object(source: InputFile) -> "RValue":
    from rdata.parser import parse_data  # Slow to import, and most files are not R's.

    if source.data.startswith(b"RDX"):
        raise InputError("this is an R workspace; save the one fit with saveRDS(fit, 'fit.rds')")
    try:
        with warnings.catch_warnings(action="ignore"):
            source.parsed = source.parsed or parse_data(source.data, extension=".rds")
    except Exception:  # rdata has no error of its own.
        raise InputError("this R file is truncated or damaged, or of an unknown kind") from None
    return RValue(source.parsed.object, "the R object")


def _resolved(node: Any) -> Any:
    return getattr(node, "referenced_object", None) or node


def _text(node: Any) -> str:
    """A string or a symbol; "" for NA."""
    node = _resolved(node)
    if node is not None and node.info.type.name == "SYM":
        node = node.value
    if not isinstance(getattr(node, "value", None), bytes):
        return ""
    return node.value.decode("latin-1" if node.info.gp & _LATIN1 else "utf-8")


@dataclass(frozen=True, eq=False)
class RValue:
    """An R object, and what to call it in a complaint."""

    node: "RObject"
    path: str

    @property
    def _kind(self) -> str:
        return self.node.info.type.name

    def attribute(self, name: str) -> "RValue | None":
        """An attribute, or the slot of an S4 object."""
        pair = self.node.attributes
        while pair is not None and pair.info.type.name == "LIST":
            value, rest = pair.value
            if _text(pair.tag) == name:
                return RValue(_resolved(value), f"{name} of {self.path}")
            pair = rest
        return None

    def slot(self, name: str) -> "RValue":
        return self._present(self.attribute(name), name)

    @cached_property
    def names(self) -> list[str]:
        names = self.attribute("names")
        return names.texts() if names else []

    @cached_property
    def items(self) -> list["RValue"]:
        """The elements of a list."""
        nodes = self.node.value if self._kind == "VEC" else []
        names = dict(enumerate(self.names))
        return [RValue(_resolved(node), names.get(i, self.path)) for i, node in enumerate(nodes)]

    def get(self, name: str) -> "RValue | None":
        """An element of a list, unless it is absent, NULL or a lone NA."""
        found = dict(zip(self.names, self.items, strict=False)).get(name)
        return None if found is None or found._kind in ("NILVALUE", "LGL") else found

    def __getitem__(self, name: str) -> "RValue":
        return self._present(self.get(name), name)

    def _present(self, part: "RValue | None", name: str) -> "RValue":
        if part is None:
            raise InputError(f"{self.path} has no {name!r}")
        return part

    @property
    def is_numeric(self) -> bool:
        return self._kind in ("REAL", "INT", "LGL")

    def numbers(self) -> Floats:
        """The values in R's order, which for a matrix or a data frame is column by column."""
        if columns := self.items:
            return np.concatenate([column.numbers() for column in columns])
        if not self.is_numeric:
            raise InputError(f"{self.path} must hold numbers")
        return np.ma.filled(self.node.value.astype(float), np.nan)

    def number(self) -> float:
        if len(values := self.numbers()) != 1:
            raise InputError(f"{self.path} must be one number")
        return float(values[0])

    def texts(self) -> list[str]:
        """The values of a vector or a factor as text."""
        if self._kind == "STR":
            return [_text(node) for node in self.node.value]
        if levels := self.attribute("levels"):
            named = dict(enumerate(levels.texts(), 1))
            return [named.get(code, "") for code in self.numbers().tolist()]
        return [repr(value).removesuffix(".0") for value in self.numbers().tolist()]

    def matrix(self) -> Floats:
        """A matrix, or a data frame of numbers."""
        values = self.numbers()
        if columns := self.items:
            shape = np.array([len(columns[0].numbers()), len(columns)])
        else:
            shape = self.slot("dim").numbers()
        if len(shape) != 2 or not (shape >= 0).all() or shape.prod() != len(values):
            raise InputError(f"{self.path} must be a matrix")
        return values.reshape(shape.astype(int), order="F")

    def axes(self) -> tuple[list[str], list[str]]:
        """The names of the rows and of the columns of a matrix, dense or sparse."""
        axes = (self.attribute("Dimnames") or self.slot("dimnames")).items
        if len(axes) != 2 or any(axis._kind != "STR" for axis in axes):
            raise InputError(f"{self.path} must have names on its rows and its columns")
        return axes[0].texts(), axes[1].texts()

    def table(self) -> CellTable:
        """A data frame, or a list of parallel vectors."""
        columns = {item.path: item.texts() for item in self.items if item._kind != "VEC"}
        with at(self.path):
            return CellTable.of_columns(columns)
