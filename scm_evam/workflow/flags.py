"""How the command line spells the library's parameters. `--help` waits for this file."""

_RENAMED = {"scale": "rate_scale", "covariates": "adjust"}


def flag_for(name: str) -> str:
    return "--" + _RENAMED.get(name, name).replace("_", "-")


def as_typed(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
