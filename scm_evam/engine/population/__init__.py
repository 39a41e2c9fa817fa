"""Tumours as populations of cells, in which clones compete (§4.1)."""
