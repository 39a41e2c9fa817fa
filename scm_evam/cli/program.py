"""The program that the commands join, and its flags for the library's parameters."""

import shlex
from functools import cache

import typer

from scm_evam.model.errors import Message, Parameter
from scm_evam.workflow.flags import as_arguments, as_typed, flag_for

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})


def with_flags(text: object) -> object:
    return Message(text).spelt(_as_flag) if isinstance(text, Message | Parameter) else text


def _as_flag(parameter: Parameter) -> str:
    """`step_weights=` is `--step-weights` here. What has no flag is an option of a fit."""
    flag, value = flag_for(parameter.name), parameter.value
    if flag in _flags():
        return shlex.join(as_arguments(parameter.name, value))
    return f"--option {parameter.name}={'' if value is None else shlex.quote(as_typed(value))}"


@cache
def _flags() -> set[str]:
    commands = typer.main.get_group(app).commands.values()
    return {flag for command in commands for option in command.params for flag in option.opts}
