"""Gains and losses, fitted to a phylogeny or to timed pairs."""
