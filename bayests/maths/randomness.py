"""Random streams from a user's seed."""

from zlib import crc32

import numpy as np

from bayests.errors import require_count

type Seed = int | np.random.Generator | None


def generator(seed: Seed, purpose: str) -> np.random.Generator:
    """A stream that depends on the seed and the purpose.

    Users pass the same seed to `fit` and `forecast`. One stream for both would tie each draw's
    future shocks to its coefficients.
    """
    if isinstance(seed, np.random.Generator):
        return seed
    entropy = None if seed is None else require_count("seed", seed, least=0)
    sequence = np.random.SeedSequence(entropy, spawn_key=(crc32(purpose.encode()),))
    return np.random.Generator(np.random.SFC64(sequence))
