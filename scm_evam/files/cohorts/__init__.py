"""A reader for each format of a cohort."""
