"""How the command line spells the library's parameters. `--help` waits for this file."""

_RENAMED = {"scale": "rate_scale", "covariates": "adjust", "others": "with"}


def flag_for(name: str) -> str:
    return "--" + _RENAMED.get(name, name).replace("_", "-")


def as_typed(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def as_arguments(name: str, value: object) -> list[str]:
    """One option, not yet quoted.

    >>> as_arguments("top", 5), as_arguments("genes", ["-3p", "A"]), as_arguments("timed", False)
    (['--top', '5'], ['--genes=-3p,A'], ['--untimed'])
    """
    if isinstance(value, bool | None):
        return [flag_for(f"un{name}" if value is False else name)]
    flag, text = flag_for(name), as_typed(value)
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]
