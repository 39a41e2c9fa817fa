"""JSON text as plain data, and plain data as typed values. A complaint names its place."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from types import GenericAlias
from typing import Annotated, Any, TypeVar, get_args

import msgspec

from scm_evam.files.tables.input_file import at
from scm_evam.model.errors import InputError, nearest_or_all
from scm_evam.model.genotypes import checked_names, names_in

T = TypeVar("T")
Object = dict[str, Any]
Number = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)]


class ByName(dict[str, T]):
    """An object whose keys are genes or genotypes. Of a dict, msgspec names no key at fault."""


class Names(tuple[str, ...]):
    """Distinct genes, as a list or as a label."""


def parsed(text: str) -> Any:
    """By the standard library, since msgspec lets the last of two equal keys win."""
    try:
        return json.loads(text, object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        cut = "; is the file truncated?" if error.pos >= len(text.rstrip()) else ""
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: this is not valid JSON ({error.msg}){cut}") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("the JSON holds a number with too many digits") from None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> Object:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {key!r} is given more than once in one object")
    return mapping


def _by_name(kind: Any, value: Any) -> ByName[Any]:
    (item,) = get_args(kind)
    mapping = converted(value, dict)
    try:
        return ByName(converted(mapping, GenericAlias(dict, (str, item))))
    except InputError:
        for key in mapping:
            with at(repr(key)):
                converted(mapping[key], item)
        raise


def converted(value: Any, kind: Any, nested: Callable[[Any], Any] | None = None) -> Any:
    """`value` as the type `kind`. `nested` reads the fields of a type that msgspec lacks."""

    def hook(kind: Any, value: Any) -> Any:
        if kind is Names:
            names = names_in(value) if isinstance(value, str) else converted(value, list[str])
            return Names(names and checked_names(names))
        return nested(value) if nested and not get_args(kind) else _by_name(kind, value)

    try:
        return msgspec.convert(value, kind, dec_hook=hook)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        steps = re.findall(r"\.(\w+)|\[(\d+)\]", path)
        places = [key or f"item {int(index) + 1}" for key, index in steps]
        raise InputError(": ".join([*places, cause])) from None


def require_keys(given: Iterable[str], known: Sequence[str]) -> None:
    """Refuse the first key that is not known, and suggest the nearest."""
    unknown = next((key for key in given if key not in known), None)
    if unknown is not None:
        hint = nearest_or_all(unknown, known, "the keys here are")
        raise InputError(f"unknown key {unknown!r}; {hint}")
