"""The unit of the times of pairs and of the lengths of branches."""

import numpy as np

from scm_evam.files.options import Options
from scm_evam.model.errors import InputError, Message, Parameter, checked_number, counted
from scm_evam.model.genotypes import Floats


def scaled(times: Floats, options: Options, remarks: list[str]) -> Floats:
    """Apply `time_scale=`, and then `min_time=`."""
    if options.time_scale is not None:
        factor = checked_number(options.time_scale, Message(Parameter("time_scale")), 1e100)
        if factor == 0 or np.isnan(times).all():
            raise InputError(Parameter("time_scale"), " must be above 0, and needs times to scale")
        times = times * factor
        remarks.append(f"times multiplied by {factor:g}")
    if options.min_time is not None:
        least = checked_number(options.min_time, Message(Parameter("min_time")))
        is_short = (times >= 0) & (times < least)
        times = np.where(is_short, least, times)
        remarks.append(f"{counted(is_short.sum(), 'time')} raised to {least:g}")
    return times
