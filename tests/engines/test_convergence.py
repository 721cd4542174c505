import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

import bayests as bt
from bayests.engines.convergence import diagnose
from bayests.engines.draws import Draws
from tests.simulation import ar

DESIGN = bt.AR(1).problem(ar([0.5], 30)).design


def findings(chains, **stats):
    """Diagnose these chains (4, 1000), hidden among well-mixed ones."""
    weights = np.random.default_rng(0).normal(size=(4000, 200, 1))
    weights[:, 77, 0] = chains.ravel()
    return " ".join(diagnose(Draws(DESIGN, weights, np.ones((4000, 1, 1)), chains=4), stats))


def noise(seed):
    return np.random.default_rng(seed).normal(size=(4, 1000))


FAULTS = {
    "shifted": lambda z: z + np.array([[0.35], [0], [0], [0]]),
    "wider": lambda z: z * np.array([[1.6], [1], [1], [1]]),
    "slow": lambda z: lfilter([1], [1, -0.85], z),
    "heavy-tailed and shifted": lambda z: z / noise(99) + np.array([[1], [0], [0], [0]]),
    "stuck, in tiny units": lambda z: 1e-20 * z * np.array([[0], [1], [1], [1]]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_quick_screen_misses_nothing_that_arviz_flags(fault):
    flagged = 0
    for seed in range(6):
        chains = FAULTS[fault](noise(seed))
        scaled = chains / chains.std()
        if array_stats.rhat(scaled) > 1.01 or array_stats.ess(scaled) < 400:
            flagged += 1
            assert "coefficients" in findings(chains)
    assert flagged


def test_good_chains_raise_nothing_but_divergences_do():
    assert findings(noise(1)) == ""
    assert "3 of 4,000 draws diverged" in findings(noise(1), diverging=np.arange(4000) < 3)
