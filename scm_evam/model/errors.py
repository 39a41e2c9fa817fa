"""The errors that bad input raises, and the checks on plain numbers."""

import difflib
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Real
from typing import Self


@dataclass(frozen=True)
class Parameter:
    """An option that a message names, so that each interface can spell it in its own way."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"{self.name}=" if self.value is None else f"{self.name}={self.value!r}"


class Message(str):
    """Text that remembers the parameters in it.

    >>> message = Message("keep fewer genes with ", Parameter("top", 12))
    >>> message, message.spelt(lambda parameter: f"--{parameter.name} {parameter.value}")
    ('keep fewer genes with top=12', 'keep fewer genes with --top 12')
    """

    parts: tuple[str | Parameter, ...]

    def __new__(cls, *parts: str | Parameter) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        nested = (part.parts if isinstance(part, Message) else (part,) for part in parts)
        message.parts = tuple(part for some in nested for part in some)
        return message

    def spelt(self, spelling: Callable[[Parameter], str]) -> str:
        return "".join(part if isinstance(part, str) else spelling(part) for part in self.parts)


class InputError(ValueError):
    """Bad input, or a request that has no meaning. The message is one line.

    Parameters
    ----------
    *parts : str or Parameter
        The pieces of the message. The command line spells each Parameter as its flag.
    """

    def __init__(self, *parts: str | Parameter) -> None:
        self.message = Message(*parts)
        super().__init__(self.message)

    def at(self, place: object) -> Self:
        """Put the place of the fault before the message.

        Parameters
        ----------
        place : object
            A file, a row or a gene.

        Returns
        -------
        InputError
            A new error of the same kind.
        """
        return type(self)(f"{place}: ", self.message)


class TooLargeError(InputError):
    """A job past a stated limit of size.

    Parameters
    ----------
    *parts : str or Parameter
        The pieces of the message. The command line spells each Parameter as its flag.
    """


def checked_number(value: object, what: str, most: float = math.inf) -> float:
    """`value` as a finite float from 0 to `most`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(what, f" must be a number, not {value!r}")
    if not (0 <= float(value) <= most and math.isfinite(value)):
        allowed = "finite and 0 or more" if most == math.inf else f"from 0 to {most:g}"
        raise InputError(what, f" must be {allowed}, not {float(value):g}")
    return float(value)


def checked_count(value: object, what: str, least: int = 1) -> int:
    """`value` as a whole number of `least` or more."""
    number = checked_number(value, what)
    if number < least or not number.is_integer():
        raise InputError(what, f" must be a whole number of {least} or more, not {number:g}")
    return int(number)


def checked_choice(value: object, what: str, choices: tuple[str, ...]) -> str:
    """`value` as one of `choices`, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.casefold().replace("-", "_") == choice.casefold():
            return choice
    raise InputError(what, f" must be one of {', '.join(choices)}, not {value!r}")


def nearest_or_all(name: str, known: Collection[str], all_are: str) -> str:
    """Help with a name that is not known.

    >>> nearest_or_all("kra", ["KRAS"], "the genes are"), nearest_or_all("x", "AB", "the genes are")
    ("did you mean 'KRAS'?", 'the genes are A, B')
    """
    typed, spelling = name.casefold(), {one.casefold(): one for one in known}
    near = [one for one in spelling if len(typed) > 1 and one.startswith(typed)]
    near = [typed] if typed in spelling else near or difflib.get_close_matches(typed, spelling, 1)
    listed = ", ".join(list(known)[:12]) + (", ..." if len(known) > 12 else "")
    return f"did you mean {spelling[near[0]]!r}?" if near else f"{all_are} {listed}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
