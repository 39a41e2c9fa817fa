"""The families of models side by side on a request's tumours."""

import pandas as pd

from scm_evam.analysis.computation import Computation
from scm_evam.fitting.agreement import Agreement, agreement_of
from scm_evam.fitting.held_out import held_out_table
from scm_evam.workflow.analysing import checked_question
from scm_evam.workflow.clinical import patients_of
from scm_evam.workflow.loading import loaded
from scm_evam.workflow.request import Request


def families_compared(
    request: Request, methods: list[str]
) -> tuple[pd.DataFrame, Agreement | None]:
    """How well each predicts held-out patients, and the rankings of those that could be fitted."""
    content = loaded(request.opened, request.reading)
    patients = patients_of(request.clinical_options, content)
    samples = patients.samples(content)
    held_out = held_out_table(samples, methods)
    fitted = list(held_out.index[held_out["not_fitted"].isna()])
    if not fitted:
        return held_out, None
    question = checked_question(request.question, content, patients)
    return held_out, agreement_of(samples, fitted, question, Computation(), 0, {})
