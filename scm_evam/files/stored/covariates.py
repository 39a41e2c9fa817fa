"""A model's covariates in JSON."""

from scm_evam.files.stored.forms import Form
from scm_evam.files.stored.json_values import Amount, ByName, Number, Object
from scm_evam.files.tables.input_file import at
from scm_evam.model.covariates import Covariate, Covariates, Value

_VARIABLE = Form(Covariate, {"name": str}, {"levels": tuple[str, ...], "centre": Number})


def _covariates(
    variables: list[Object],
    strata: tuple[tuple[Value, ...], ...],
    shares: tuple[float, ...],
    log_effects: Object,
) -> Covariates:
    read = []
    for number, variable in enumerate(variables, 1):
        with at(f"variables: item {number}"):
            read.append(_VARIABLE.read(variable, ()))
    return Covariates(tuple(read), strata, shares, dict(log_effects))


def _arguments(covariates: Covariates) -> Object:
    return {
        "variables": [
            {"name": one.name} | ({"levels": one.levels} if one.levels else {"centre": one.centre})
            for one in covariates.variables
        ],
        "strata": covariates.strata,
        "shares": covariates.shares,
        "log_effects": dict(covariates.log_effects),
    }


COVARIATES = Form(
    Covariates,
    {
        "variables": list[Object],
        "strata": tuple[tuple[str | Number, ...], ...],
        "shares": tuple[Amount, ...],
        "log_effects": ByName[tuple[Number, ...]],
    },
    build=_covariates,
    arguments=_arguments,
)
