"""The errors that bad input raises, and the checks on plain numbers."""

import math
from numbers import Real


class InputError(ValueError):
    """Bad input, or a request that has no meaning. The message is one line."""


class TooLargeError(InputError):
    """A job past a stated limit of size."""


def checked_number(value: object, what: str, most: float = math.inf) -> float:
    """`value` as a finite float from 0 to `most`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{what} must be a number, not {value!r}")
    if not (0 <= float(value) <= most and math.isfinite(value)):
        allowed = "finite and 0 or more" if most == math.inf else f"from 0 to {most:g}"
        raise InputError(f"{what} must be {allowed}, not {float(value):g}")
    return float(value)


def checked_count(value: object, what: str, least: int = 1) -> int:
    """`value` as a whole number of `least` or more."""
    number = checked_number(value, what)
    if number < least or not number.is_integer():
        raise InputError(f"{what} must be a whole number of {least} or more, not {number:g}")
    return int(number)


def checked_choice(value: object, what: str, choices: tuple[str, ...]) -> str:
    """`value` as one of `choices`, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.casefold().replace("-", "_") == choice.casefold():
            return choice
    raise InputError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
