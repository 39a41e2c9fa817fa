"""Tumours drawn from the structural equations: noise, races and posterior noise."""
