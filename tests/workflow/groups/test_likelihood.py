from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import bayests as bt
from bayests.workflow.groups.likelihood import by_series, pointwise

DATA = bt.datasets.macro()[["realgdp", "tbilrate"]].iloc[:30]
VOLATILITY = np.linspace(0.5, 2, 30)


@pytest.mark.parametrize("nu", [None, 4.5])
def test_densities_are_in_the_datas_units(nu):
    data = DATA.copy()
    data.iloc[10, 1] = np.nan
    model = bt.VAR(1, transform={"realgdp": "logdiff"}, volatility=VOLATILITY)
    draws = model.fit(data, draws=3, chains=1, method="exact", seed=0, exclude="1964").draws
    if nu:
        draws = replace(draws, extras={"nu": np.full(3, nu)})
    rows = draws.design.rows
    assert set(range(30)) - set(rows) == {0, 1, 10, 11, 20, 21, 22, 23}
    gdp = data["realgdp"].to_numpy()
    y = np.column_stack([np.diff(np.log(gdp), prepend=np.nan), data["tbilrate"]])
    joint, first = [], []
    for t in rows:
        mean = draws.intercept[2] + draws.coefs[2, 0] @ y[t - 1]
        cov = draws.cov[2] * VOLATILITY[t] ** 2
        law = stats.multivariate_t(mean, cov, nu) if nu else stats.multivariate_normal(mean, cov)
        joint.append(law.logpdf(y[t]) - np.log(gdp[t]))
        first.append(
            stats.t.logpdf(y[t, 0], nu or np.inf, mean[0], cov[0, 0] ** 0.5) - np.log(gdp[t])
        )
    np.testing.assert_allclose(pointwise(draws, rows)[2], joint)
    np.testing.assert_allclose(by_series(draws, rows)[2].sum(axis=1), joint)
    np.testing.assert_allclose(by_series(draws, rows)[2, :, 0], first)
