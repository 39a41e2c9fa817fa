"""A constructor for each family. Each returns an SCM, and nothing later asks which it was."""

from scm_evam.model.families.dags import Parents, cbn, hesbcn, oncobn, ot
from scm_evam.model.families.hazards import mhn
from scm_evam.model.families.transitions import hyperhmm, hypertraps, stepped_clock, stepped_table

__all__ = [
    "Parents",
    "cbn",
    "hesbcn",
    "hyperhmm",
    "hypertraps",
    "mhn",
    "oncobn",
    "ot",
    "stepped_clock",
    "stepped_table",
]
