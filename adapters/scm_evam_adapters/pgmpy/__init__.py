"""A model as an exact discrete Bayesian network. Only network.py imports pgmpy."""
