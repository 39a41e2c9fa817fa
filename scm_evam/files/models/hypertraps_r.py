"""The result of HyperTraPS in R, as .rds: its best parameters, and its posterior draws."""

from scm_evam.files.models.hypertraps import ORDERS
from scm_evam.files.models.naming import Supplement
from scm_evam.files.models.r_objects import r_object
from scm_evam.files.models.transitions import walk_of
from scm_evam.files.options import Options
from scm_evam.files.tables.source import Source, at
from scm_evam.model.errors import checked_count, checked_number
from scm_evam.model.scm import SCM
from scm_evam.model.walks import hypertraps_from_parameters


def recognises(source: Source) -> bool:
    return {"L", "model", "best"} <= set(r_object(source).names)


def read(source: Source, options: Options) -> SCM:
    result, supplement = r_object(source), Supplement(source, options)
    count = checked_count(checked_number(result["L"].number(), "L", 1e4), "L")
    names = stated.texts() if (stated := result.get("featurenames")) else []
    # HyperTraPS makes up these names where it is given none.
    if len(names) == count and names != [f"f{k}" for k in range(count)]:
        genes = supplement.own_genes(names)
    else:
        genes = supplement.genes(count)
    order = result["model"].number()
    if order not in ORDERS:
        with at("dynamics$trans"):
            walk = walk_of(result["dynamics"]["trans"].table(), supplement, genes)
        return walk.model("hypertraps", supplement)
    draws = result.get("posterior.samples")
    steps = supplement.step_weights(genes)
    best = result["best"].numbers()
    return hypertraps_from_parameters(genes, best, int(order), steps, draws and draws.matrix())
