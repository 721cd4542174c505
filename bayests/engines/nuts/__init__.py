"""NUTS by nutpie, on a PyMC model in whitened coordinates that is compiled once for all data."""

from bayests.engines.nuts.sampler import sample
from bayests.engines.nuts.target import Target

__all__ = ["Target", "sample"]
