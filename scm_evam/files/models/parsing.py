"""Several readers look at a file before one of them takes it, and it is parsed only once."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from scm_evam.files.tables.input_file import InputFile

T = TypeVar("T")


def once_for_a_file(parse: Callable[[InputFile], T]) -> Callable[[InputFile], T]:
    """Keep the result for as long as the file is being read."""
    results: WeakKeyDictionary[InputFile, T] = WeakKeyDictionary()

    @wraps(parse)
    def parsed(source: InputFile) -> T:
        if source not in results:
            results[source] = parse(source)
        return results[source]

    return parsed
