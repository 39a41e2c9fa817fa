"""Strict JSON, and checks of its values that name the place of a fault."""

import difflib
import json
import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from scm_evam.files.tables.source import at
from scm_evam.model.errors import InputError

# Takes a value as JSON gave it, and returns it as the constructors want it.
Check = Callable[[Any], Any]


def parsed(text: str) -> Any:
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


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {key!r} is given more than once in one object")
    return mapping


def _refuse(value: Any, wanted: str) -> NoReturn:
    shown = json.dumps(value, ensure_ascii=False)
    raise InputError(f"{wanted} is needed, not {shown[:40]}{'...' * (len(shown) > 40)}")


def anything(value: Any) -> Any:
    return value


def text(value: Any) -> str:
    return value if isinstance(value, str) else _refuse(value, "text in quotes")


def number(value: Any) -> float:
    is_number = type(value) in (int, float) and abs(value) < 1.79e308
    return float(value) if is_number else _refuse(value, "a finite number")


def whole(value: Any) -> int:
    return int(value) if number(value).is_integer() else _refuse(value, "a whole number")


def logarithm(value: Any) -> float:
    """JSON has no infinity, so the logarithm of 0 is the text "-inf"."""
    return -math.inf if value in ("-inf", -math.inf) else number(value)


def optional(check: Check) -> Check:
    return lambda value: None if value is None else check(value)


def _each(check: Check, items: Any, place: Callable[[Any], str]) -> list[Any]:
    checked = []
    for key, item in items:
        try:
            checked.append(check(item))
        except InputError as error:
            raise type(error)(f"{place(key)}: {error}") from None
    return checked


def list_of(check: Check) -> Check:
    def checked(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list):
            _refuse(value, "a list in [ ]")
        return tuple(_each(check, enumerate(value, 1), "item {}".format))

    return checked


def mapping_of(check: Check) -> Check:
    def checked(value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            _refuse(value, "an object in { }")
        return dict(zip(value, _each(check, value.items(), repr), strict=True))

    return checked


def tuple_of(shape: str, *checks: Check) -> Check:
    def checked(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list) or len(value) != len(checks):
            _refuse(value, shape)
        return tuple([check(item) for check, item in zip(checks, value, strict=True)])

    return checked


def fields(
    value: Any, required: Mapping[str, Check], allowed: Mapping[str, Check], strict: bool = True
) -> dict[str, Any]:
    """An object with all the `required` keys, any that are `allowed`, and if `strict` no others."""
    checks = {**required, **allowed}
    given = mapping_of(anything)(value)
    for key in given:
        if strict and key not in checks:
            raise InputError(f"unknown key {key!r}; {_hint(key, list(checks))}")
    checked = {}
    for key, check in checks.items():
        if key in given:
            with at(key):
                checked[key] = check(given[key])
        elif key in required:
            raise InputError(f"the key {key!r} is missing")
    return checked


def tag(value: Any, key: str) -> str:
    """The text under the key that says what else an object holds."""
    given = mapping_of(anything)(value)
    if key not in given:
        near = difflib.get_close_matches(key, [name.lower() for name in given], 1)
        raise InputError(f"the key {key!r} is missing" + "; is it misspelt?" * bool(near))
    with at(key):
        return text(given[key])


def _hint(key: str, known: list[str]) -> str:
    near = difflib.get_close_matches(key.lower(), known, 1)
    return f"did you mean {near[0]!r}?" if near else f"the keys here are {', '.join(known)}"
