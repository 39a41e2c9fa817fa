"""Values as they are typed on the command line."""

import re
from typing import Any

from scm_evam.model.errors import InputError

STATIONARY = "stationary"


def one_number(text: str, flag: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{flag} needs a number, not {text.strip()!r}") from None


def names(texts: list[str] | None) -> list[str]:
    """The names in an option that may repeat, and may hold commas."""
    return [name.strip() for text in texts or () for name in text.split(",")]


def numbers(text: str, flag: str) -> list[float]:
    return [one_number(part, flag) for part in text.split(",")]


def sampling_time(text: str | None) -> Any:
    """ "2", "0.5, 1, 2", "stationary", or a distribution of scipy.stats, as in "gamma(2)"."""
    if text is None:
        return None
    if text.strip().casefold() == STATIONARY:
        return STATIONARY
    named = re.fullmatch(r"\s*([a-z_]\w*)\((.*)\)\s*", text)
    if not named:
        return numbers(text, "--time")
    from scipy import stats

    family = getattr(stats, named[1], None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise InputError(f"--time: scipy.stats has no distribution {named[1]!r}; try uniform(0, 5)")
    try:
        return family(*(numbers(named[2], "--time") if named[2].strip() else ()))
    except TypeError:
        wanted = ", ".join(filter(None, [family.shapes, "loc", "scale"]))
        raise InputError(f"--time: the arguments of {named[1]} are {wanted}") from None


def condition(text: str, flag: str) -> dict[str, int]:
    """ "A=1 and B=0", or with commas. A gene on its own is present."""
    states = {}
    for part in re.split(r",|\s+and\s+", text):
        stated = re.fullmatch(r"(.+?)\s*=\s*([01])", part.strip())
        if not part.strip():
            raise InputError(f"{flag} needs a condition such as 'A=1 and B=0', not {text!r}")
        states[stated[1] if stated else part.strip()] = int(stated[2]) if stated else 1
    return states


def assignments(texts: list[str] | None, flag: str, example: str) -> dict[str, str]:
    """From "A=1,B=2", in an option that may repeat. A value may hold commas."""
    values: dict[str, str] = {}
    for part in (part for text in texts or () for part in re.split(r",(?=[^,]*=)", text)):
        name, _, value = (piece.strip() for piece in part.partition("="))
        if not name or not value:
            raise InputError(f"{flag} takes names with values, as in {example!r}, not {part!r}")
        if name in values:
            raise InputError(f"{flag} has {name} twice")
        values[name] = value
    return values


def typed(text: str) -> int | float | str:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text
