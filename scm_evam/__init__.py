"""Interventions on cancer progression models: which gene should we target?

>>> import scm_evam as se
>>> se.rank(se.example("figure1"), "mutations").index[0]
'A'
"""

import lazy_loader

# The public names are listed in __init__.pyi, and imported on first use so that start-up is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
