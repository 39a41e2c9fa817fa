"""How well a model describes a cohort."""

from scm_evam.fitting.checks.misreading import misread_chances as misread_chances
