"""Readers of data that show the order of mutations: trees, pairs and phylogenies."""
