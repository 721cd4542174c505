"""Independent draws from a closed-form posterior."""

import numpy as np

from bayests.data.design import Design
from bayests.engines.draws import Draws
from bayests.maths.posterior import Law


def sample(law: Law, design: Design, draws: int, chains: int, rng: np.random.Generator) -> Draws:
    """`chains * draws` independent draws, grouped as chains only so that ArviZ can use them."""
    return Draws(design, *law.draw(chains * draws, rng), chains=chains)
