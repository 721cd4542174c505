import numpy as np
import pytest
from scipy.special import logsumexp

import bayests as bt
from bayests.maths.tightness import BOUNDS, log_hyperprior
from bayests.workflow.comparing.one_step import log_predictive

DATA = bt.datasets.macro()[["unemp", "infl", "tbilrate"]]


@pytest.mark.parametrize("dummies", [None, 1.0])
@pytest.mark.parametrize("surprise", [0, 30, 3000])
def test_the_density_integrates_student_t_laws_over_the_tightness(dummies, surprise):
    prior = bt.priors.Minnesota(sum_of_coefficients=dummies, single_unit_root=dummies)
    problem = bt.VAR(4, prior).problem(DATA)
    law, k = problem.posterior.law, problem.design.k
    row = problem.design.matrix()[-1:].copy()
    row[0, [k - 1, -1]] += surprise

    grid = np.geomspace(*BOUNDS, 500)
    after = [law.family.at(each) for each in grid]
    before = [law.prior.at(each).log_normaliser for each in grid]
    weights = np.subtract([each.log_normaliser for each in after], before)
    weights += log_hyperprior(grid) + np.log(grid)
    densities = [each.predictive(row[0, :k]).logpdf(row[0, k:]) for each in after]
    expected = logsumexp(weights + densities) - logsumexp(weights)
    assert log_predictive(law, row) == pytest.approx(expected, abs=1e-6)
