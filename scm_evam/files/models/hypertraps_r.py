"""The result of HyperTraPS in R, as .rds: its best parameters, and its posterior draws."""

from scm_evam.files.models.hypertraps import (
    MODEL_TYPES,
    NOT_REGULARISED,
    of_parameters,
    say_whether_timed,
    with_posterior,
)
from scm_evam.files.models.r_objects import RValue, r_object
from scm_evam.files.models.transitions import walk_of
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.model.errors import InputError, checked_count, checked_number
from scm_evam.model.scm import SCM


def recognises(source: InputFile) -> bool:
    return {"L", "model", "best"} <= set(r_object(source).names)


def read(source: InputFile, options: Options) -> SCM:
    result, supplement = r_object(source), Supplement(source, options)
    count = checked_count(checked_number(result["L"].number(), "L", 1e4), "L")
    say_whether_timed(supplement)
    stated = result.get("feature.names") or result.get("featurenames")
    names = stated.texts() if stated else []
    # HyperTraPS makes up these names where it is given none.
    if len(names) == count and names != [f"f{k}" for k in range(count)]:
        genes = supplement.own_genes(names)
    else:
        genes = supplement.genes(count)
    order = result["model"].number()
    # The tool's own table serves any model type, but it is not written for many genes.
    if options.timed and order not in MODEL_TYPES:
        raise InputError(f"the rates of model types 1 to 4 and -1 can be read, not {order:g}")
    if (
        options.timed
        or order in (1, 2)
        or (order in MODEL_TYPES and "dynamics" not in result.names)
    ):
        with at("best"):
            parameters = (result.get("regularisation") or result)["best"].numbers()
            best = of_parameters(genes, parameters, int(order), supplement)
    else:
        with at("dynamics$trans"):
            walk = walk_of(result["dynamics"]["trans"].table(), supplement, genes)
        best = walk.model("hypertraps", supplement)
    return with_its_draws(best, result, supplement)


def with_its_draws(best: SCM, result: RValue, supplement: Supplement) -> SCM:
    """An ensemble of the result's posterior, if it has one."""
    stated, order = result.get("posterior.samples"), result["model"].number()
    if stated is None or order not in MODEL_TYPES or not len(stated.numbers()):
        return best
    if result.get("regularisation"):
        supplement.remark(NOT_REGULARISED)
    with at("posterior.samples"):
        return with_posterior(best, stated.matrix(), int(order), supplement)
