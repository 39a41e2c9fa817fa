"""Graphs: their text for other programs, and the way back to a model."""
