"""From a model to numbers: exact chains, and simulation of the structural equations."""
