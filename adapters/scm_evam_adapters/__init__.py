"""Models in networkx, pgmpy and DoWhy. Neither library is imported until it is used."""

from scm_evam_adapters.exporting import FORMATS, export
from scm_evam_adapters.libraries import (
    add_variable,
    noise_data,
    noise_model,
    scale_rate,
    to_dowhy,
    to_pgmpy,
)
from scm_evam_adapters.members import over_members
from scm_evam_adapters.networkx.importing import from_networkx
from scm_evam_adapters.patients import patient_table
from scm_evam_adapters.pgmpy.importing import from_pgmpy
from scm_evam_adapters.text_columns import Rarity, independence_test

__all__ = [
    "FORMATS",
    "Rarity",
    "add_variable",
    "export",
    "from_networkx",
    "from_pgmpy",
    "independence_test",
    "noise_data",
    "noise_model",
    "over_members",
    "patient_table",
    "scale_rate",
    "to_dowhy",
    "to_pgmpy",
]
