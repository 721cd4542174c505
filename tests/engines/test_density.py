import numpy as np
import pytest

import bayests as bt
from bayests.priors import Dist, Flat, Independent, Minnesota, Normal, NormalInverseWishart
from tests.engines.density import density_gaps
from tests.simulation import ar, var

Y, YY = ar([0.6], 40, intercept=1), var(2, 40)
HOLED = YY.copy() + 10
HOLED.iloc[[0, 9, 10, 20, 39], 0] = np.nan
HOLED.iloc[[2, 20], 1] = np.nan
DUMMIES = Minnesota(own_lag=0.5, sum_of_coefficients=1, single_unit_root=2)
BOUNDED = Independent(Dist("Uniform", lower=-1, upper=1), Dist("Laplace", mu=0, b=3))
LKJ = Independent(sigma=Dist("Gamma", alpha=2, beta=1), eta=3.5)
VOLATILE = np.linspace(2, 1, 40)

CASES = {
    "learned AR": (bt.AR(2, trend="ct"), Y),
    "learned dummies": (bt.VAR(1, DUMMIES), YY),
    "conjugate": (bt.VAR(1, NormalInverseWishart(0.1, 2, 4.5, [[2, 1], [1, 3]])), YY),
    "flat": (bt.VAR(1, Flat()), var(3, 40)),
    "known noise": (bt.VAR(1, Normal(0.1, 2, [[2, 1], [1, 3]]), volatility=VOLATILE), YY),
    "bounded": (bt.AR(2, BOUNDED), Y),
    "lkj": (bt.VAR(1, LKJ), var(3, 40)),
    "bounded sds": (bt.VAR(1, Independent(sigma=Dist("Uniform", lower=0.2, upper=1))), YY),
    "t": (bt.AR(1, Independent(), innovations="student_t"), Y),
    "t with gaps": (bt.VAR(1, transform={"a": "diff"}, innovations="student_t"), HOLED),
}


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize("case", CASES)
def test_fast_density_is_the_plain_models(case):
    model, data = CASES[case]
    assert np.ptp(density_gaps(model.problem(data))) < 1e-5
