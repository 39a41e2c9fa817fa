"""Fitting each family to a cohort."""
