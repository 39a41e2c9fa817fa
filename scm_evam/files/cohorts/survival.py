"""Times and events of survival, from the columns of a clinical table."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from scm_evam.files.cohorts.clinical import required_column
from scm_evam.files.cohorts.patients import column_named
from scm_evam.files.tables.cells import as_number, as_state, folded
from scm_evam.model.errors import InputError, counted

_ENDPOINTS = {
    "OS": "overall survival",
    "DFS": "disease free",
    "PFS": "progression free",
    "DSS": "disease-specific survival",
}
_UNITS = ("months", "(months)", "days", "(days)", "years", "time")
_FOLLOW_UP, _DEATH = "days_to_last_followup", "days_to_death"
_EVENT = re.compile("1:.*|dead|deceased|died|event|(recurred|progress(ed|ion)|relapsed?)(/.*)?")
_NO_EVENT = re.compile("0:.*|alive|living|censored|(disease|progression)free")


def survival(clinical: pd.DataFrame, name: str = "OS", status: str | None = None) -> pd.DataFrame:
    """Give each sample's time of follow-up, and whether it ended with the event.

    Parameters
    ----------
    clinical : pandas.DataFrame
        A table from `read_clinical` or `join_clinical`.
    name : str, default "OS"
        A kind of survival, such as "OS", "DFS", "PFS" or "DSS", which stands for columns such as
        OS_MONTHS and OS_STATUS. Or the column of times, or both columns as "TIME,STATUS".
    status : str, optional
        The column that says whether the event happened, if `name` is the column of times.

    Returns
    -------
    pandas.DataFrame
        The columns `time`, in the table's unit, and `event`, which is 1 or 0, for every row of the
        table. Both are NaN where either is unknown, or the time is negative or infinite.
        ``attrs["source"]`` counts these in one line.

    Raises
    ------
    InputError
        If a column is absent, a cell is neither a time nor a status, most times are negative or
        infinite, or no sample has the event.

    Examples
    --------
    >>> clinical = pd.DataFrame({"OS_MONTHS": [9.5, 40], "OS_STATUS": ["1:DECEASED", "0:LIVING"]})
    >>> survival(clinical, "OS").to_dict("list")
    {'time': [9.5, 40.0], 'event': [1.0, 0.0]}
    """
    if not isinstance(clinical, pd.DataFrame):
        raise InputError("survival takes a clinical table; read_clinical makes one from a file")
    if status is None and "," in name:
        name, status = (part.strip() for part in name.split(",", 1))
    if status is None:
        name, status = _columns(clinical, name)
    name, status = required_column(clinical, name), required_column(clinical, status)
    time = _times(clinical[name])
    if folded(name) == folded(_FOLLOW_UP) and (death := column_named(clinical, _DEATH)):
        days = _times(clinical[death])  # TCGA stops the follow-up of those who died.
        time, name = days.where(np.isfinite(days), time), f"{death}, {name}"
    event = _numbers(clinical[status], _event, "is no status; write 1 for the event and 0 for none")
    is_impossible = (time < 0) | np.isinf(time)
    is_unknown = (time.isna() | event.isna()) & ~is_impossible
    known = ~is_impossible & ~is_unknown
    line = f"survival of {counted(known.sum(), 'sample')} from {name} and {status}"
    line += f", with {counted(int(event[known].sum()), 'event')}"
    if is_impossible.any():
        first = time[is_impossible]
        example = f"({first.iloc[0]:g} in {str(first.index[0])!r})"
        if len(first) > known.sum():
            raise InputError(f"most times in {name} are negative or infinite {example}")
        line += f"; {len(first):,} with a negative or infinite time {example} left out"
    if is_unknown.any():
        line += f"; {is_unknown.sum():,} with no time or no status left out"
    if not event[known].any():
        raise InputError(f"no sample with a time in {name} has the event in {status}")
    table = pd.DataFrame({"time": time.where(known), "event": event.where(known)})
    table.attrs = {"source": line}
    return table


def _columns(clinical: pd.DataFrame, name: str) -> tuple[str, str]:
    if pair := _pair(clinical, name):
        return pair
    stems = (re.sub("(?i)[ _.]*status$", "", str(column)) for column in clinical.columns)
    present = [stem for stem in dict.fromkeys([*_ENDPOINTS, *stems]) if _pair(clinical, stem)]
    raise InputError(
        f"the clinical table has no survival {name!r}, which needs columns such as {name}_MONTHS "
        f"and {name}_STATUS; "
        + (f"choose {' or '.join(present)}, or " if present else "")
        + "name a column of times and one of statuses, as in 'TIME,STATUS'"
    )


def _pair(clinical: pd.DataFrame, name: str) -> tuple[str, str] | None:
    stems = [name, _ENDPOINTS.get(name.upper(), name)]
    times = [stem + unit for stem in stems for unit in _UNITS]
    statuses = [stem + ending for ending in ("status", "event", "") for stem in stems]
    if name.upper() == "OS":
        times.append(_FOLLOW_UP)
        statuses.append("vital_status")
    time, status = column_named(clinical, *times), column_named(clinical, *statuses)
    return (time, status) if time and status else None


def _times(column: pd.Series) -> pd.Series:
    return _numbers(column, as_number, "is not a time")


def _event(cell: str) -> float:
    if as_state(cell) == 1 or _EVENT.fullmatch(folded(cell)):
        return 1
    return 0 if as_state(cell) == 0 or _NO_EVENT.fullmatch(folded(cell)) else np.nan


def _numbers(column: pd.Series, meaning: Callable[[str], float], complaint: str) -> pd.Series:
    """The meaning of each cell. One that has none is refused, unless it is missing."""
    values = pd.Series([meaning(str(cell)) for cell in column], column.index, dtype=float)
    if len(bad := column[values.isna() & column.notna()]):
        cell = f"{str(bad.iloc[0])!r} in sample {str(bad.index[0])!r}"
        raise InputError(f"column {column.name!r}: {cell} {complaint}")
    return values
