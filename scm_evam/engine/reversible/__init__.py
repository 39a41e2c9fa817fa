"""Chains in which genes are also lost, so that no order of genotypes makes them triangular."""
