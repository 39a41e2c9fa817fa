"""HyperMk's result: the R list, or its matrix Q of rates between genotypes."""

import numpy as np

from scm_evam.files.models.nameless import first_rows, is_of_rates, matrix_in, sums_to_0
from scm_evam.files.models.r_objects import r_object
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.input_file import InputFile
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.reversible import from_rate_matrix
from scm_evam.model.scm import SCM


def recognises(source: InputFile) -> bool:
    if source.kind == "r":
        saved = r_object(source)
        if saved.is_numeric and saved.attribute("dim"):
            return is_of_rates(saved.matrix())
        return not {"fitted_mk", "transition_matrix"}.isdisjoint(saved.names)
    return _is_table_of_jumps(source) or is_of_rates(first_rows(source))


def _is_table_of_jumps(source: InputFile) -> bool:
    header = source.sheet.header_with("From", "To", "Rate")
    return header is not None and all(row.has_values for row in source.sheet.below(header))


def read(source: InputFile, options: Options) -> SCM:
    supplement = Supplement(source, options)
    if source.kind == "r":
        fit = r_object(source).get("fitted_mk") or r_object(source)
        rates = (fit if fit.is_numeric else fit["transition_matrix"]).matrix()
        if any(part.path == "converged" and not part.number() for part in fit.items):
            supplement.remark("the fit did NOT converge")
    elif _is_table_of_jumps(source):
        raise InputError(
            "the Rate of HyperMk's mk_df and mk_fluxes is the chance of a jump, which tells no "
            "time; give the saved result, or its fitted_mk$transition_matrix"
        )
    else:
        rates = matrix_in(source)
    if len(rates) < 2 or len(rates).bit_count() != 1:
        raise InputError(f"the matrix needs a row for each of 2^n genotypes, not {len(rates):,}")
    if sums_to_0(rates.T) and not sums_to_0(rates):
        raise InputError("its columns sum to 0, and its rows must; is it transposed?")
    model = from_rate_matrix(supplement.genes(len(rates).bit_length() - 1), rates)
    if not sums_to_0(rates) or (np.diagonal(rates) > 0).any():
        raise InputError("each row must sum to 0; these are not rates")
    supplement.remark(
        "if it was fitted to a cohort, that is its distribution at ",
        Parameter("time", 1),
        ", and other rates, with other targets, fit as well",
    )
    return model
