"""The name under which the command line still imports the modes."""

from scm_evam.analysis.computation import MODES

METHODS = MODES
