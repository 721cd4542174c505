from dataclasses import dataclass

import numpy as np
import pytest
from scipy import integrate, signal, special, stats

import bayests as bt
from bayests.maths.tightness import BOUNDS, LearnedTightness

LOW, HIGH = np.log(BOUNDS)


def levels(n):
    """Persistent series. Twenty of them put a sharp peak beside a shelf of tight priors."""
    rng = np.random.default_rng([203, n])
    shocks = rng.standard_normal((203, n)) + 0.7 * rng.standard_normal((203, 1))
    return 500 + signal.lfilter([1], [1, -1.28, 0.294], shocks, axis=0)


@dataclass(frozen=True, eq=False)
class Peaks(LearnedTightness):
    """A mixture of normal laws of the log tightness, which has a known integral."""

    means: tuple[float, ...]
    sds: tuple[float, ...]

    def log_joint(self, logs):
        return special.logsumexp(stats.norm.logpdf(logs[:, None], self.means, self.sds), axis=1)


@pytest.mark.parametrize(
    ("model", "rows", "series"),
    [
        *((bt.VAR(5), rows, 20) for rows in (8, 144, 146, 193, 203)),
        (bt.VAR(1), 4, 1),
        (bt.VAR(2, bt.priors.Minnesota(scale=1e12)), 203, 3),
        (bt.VAR(2, bt.priors.Minnesota(scale=1e-12)), 203, 3),
        (bt.VAR(5, bt.priors.Minnesota(sum_of_coefficients=1, single_unit_root=1)), 203, 20),
    ],
)
def test_the_evidence_and_the_median_match_adaptive_quadrature(model, rows, series):
    law = model.problem(levels(series)[:rows]).posterior.law

    def density(log):
        return np.exp(law.log_joint(np.array(log)) - law.log_evidence)

    def area(high):
        points = np.linspace(LOW, high, 30)[1:-1]
        return integrate.quad(density, LOW, high, points=points, limit=200)[0]

    assert area(HIGH) == pytest.approx(1, abs=1e-6)
    assert area(np.log(law.tightness.quantile(0.5))) == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize(
    ("means", "sds"),
    [
        *(([-3.3], [sd]) for sd in (1e-5, 1e-3, 0.1, 10)),
        ([LOW - 0.01], [0.002]),
        ([HIGH + 0.01], [0.002]),
        ([-7, -2], [0.004, 0.01]),
        ([-6, -3], [3, 0.08]),
    ],
)
def test_peaks_of_any_sharpness_are_integrated(means, sds):
    law, parts = Peaks(None, None, means, sds), stats.norm(means, sds)
    assert law.log_evidence == pytest.approx(
        np.log(np.sum(parts.cdf(HIGH) - parts.cdf(LOW))), abs=1e-6
    )
    assert np.all(np.diff(law.nodes[0]) > 0)
