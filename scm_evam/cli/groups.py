"""Options that several commands share are declared once, as the fields of a dataclass."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer needs it: each dataclass parameter replaced by its fields.

    While it runs, no file that it has read can be written.
    """
    parameters, groups = [], {}
    for name, parameter in inspect.signature(command).parameters.items():
        members = [parameter]
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            members = list(inspect.signature(parameter.annotation).parameters.values())
            groups[name] = parameter.annotation, [member.name for member in members]
        parameters += [member.replace(kind=member.KEYWORD_ONLY) for member in members]

    @functools.wraps(command)
    def flat(**given: Any) -> None:
        from scm_evam.files.tables.input_file import files_read

        # A file that is named as an input is kept too, even if the command has no use for it.
        named = [given.get(name) for name in ("file", "cohort", "samples", "clinical", "groups")]
        built = {
            name: group(**{field: given.pop(field) for field in fields})
            for name, (group, fields) in groups.items()
        }
        with files_read() as inputs:
            inputs.update(path for path in named if isinstance(path, Path))
            command(**given, **built)

    vars(flat)["__signature__"] = inspect.Signature(parameters)
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat
