"""A module for each format of `formats.FORMATS`."""
