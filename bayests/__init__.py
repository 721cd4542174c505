"""Bayesian AR and VAR models on PyMC, checked against their closed forms.

Names load on first use, so that `import bayests` and `bayests --help` are instant.
"""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi, which type checkers read too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
