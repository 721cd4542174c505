import numpy as np
import pytensor
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import linalg, stats
from statsmodels.tsa.stattools import levinson_durbin_pacf
from statsmodels.tsa.vector_ar.var_model import VARProcess

import bayests as bt
from bayests.maths.lattice import lattice, sample_angles, step_down
from bayests.priors import Stationary
from bayests.workflow.groups.prior_draws import draw_prior
from tests.engines.density import density_gaps
from tests.priors.weighing import assert_converged, errors_in_mcse
from tests.simulation import ar, var

Y, YY = ar([0.6, 0.2], 40, intercept=1), var(2, 40)


def coefs_of(angles):
    """(p, n, n) the coefficients for shocks of unit covariance."""
    p, n, _ = angles.shape
    last = lattice(angles, np.stack([np.eye(n, (p + 1) * n)] * 2))[0][-1]
    return -last.reshape(n, p + 1, n).swapaxes(0, 1)[1:] @ np.linalg.inv(last[:, :n])


def stretch(coefs, cov, rows):
    """The covariance of `[y[t], y[t-1], ...]`, by statsmodels."""
    gamma = VARProcess(coefs, None, cov).acf(rows)
    return np.block(
        [[gamma[j - i] if j >= i else gamma[i - j].T for j in range(rows)] for i in range(rows)]
    )


def angles_of(coefs):
    p, n, _ = coefs.shape
    return sample_angles(linalg.cholesky(np.roll(stretch(coefs, np.eye(n), p + 1), -n, (0, 1))), n)


def test_one_series_is_durbin_levinson():
    partial = np.array([0.9, -0.5, 0.3, 0.1])
    coefs = levinson_durbin_pacf(np.append(1, partial))[0]
    np.testing.assert_allclose(coefs_of(np.arctanh(partial)[:, None, None]).ravel(), coefs)
    np.testing.assert_allclose(np.tanh(step_down(coefs, *np.full((2, 4), 1e-3))[0][:4]), partial)


@given(arrays(float, (2, 3, 3), elements=st.floats(-0.8, 0.8)))
def test_any_angles_are_the_partial_correlations_of_a_stationary_process(angles):
    coefs = coefs_of(angles)
    assert VARProcess(coefs, None, np.eye(3)).is_stable()
    np.testing.assert_allclose(angles_of(coefs), angles, atol=1e-6)


def test_prior_favours_no_order_or_mixture_of_the_series():
    shapes = bt.VAR(2, Stationary(1.5)).problem(var(3, 40)).prior.shapes

    def log_density(coefs):
        angles = angles_of(coefs)
        steps = 1e-6 * np.eye(angles.size).reshape(-1, *angles.shape)
        jacobian = [(coefs_of(angles + h) - coefs_of(angles - h)).ravel() for h in steps]
        return -np.sum(2 * shapes * np.log(np.cosh(angles))) - np.linalg.slogdet(jacobian)[1]

    coefs = coefs_of(np.random.default_rng(0).normal(0, 0.4, (2, 3, 3)))
    for turn in (np.eye(3)[[2, 0, 1]], stats.ortho_group.rvs(3, random_state=0)):
        assert log_density(turn @ coefs @ turn.T) == pytest.approx(log_density(coefs), abs=1e-5)


@pytest.mark.usefixtures("uncompiled")
def test_prior_draws_are_stationary_with_the_stated_partial_autocorrelations():
    problem = bt.VAR(1, Stationary(2)).problem(YY)
    draws = draw_prior(problem, 300, np.random.default_rng(0))
    assert np.abs(np.linalg.eigvals(draws.coefs[:, 0])).max() < 1
    levels = map(linalg.solve_discrete_lyapunov, draws.coefs[:, 0], draws.cov)
    squares = 2 - np.trace(np.linalg.solve(list(levels), draws.cov), axis1=1, axis2=2)
    # Under det(I - P P')**(c - 1), each entry of P has the variance 1 / (2 c + 2 n - 1).
    assert abs(squares.mean() - 4 / 7) < 4 * stats.sem(squares)


@pytest.mark.usefixtures("uncompiled")
def test_first_rows_have_the_stationary_law():
    data = var(2, 30).cumsum()
    data.iloc[:2, 0] = np.nan
    model = bt.VAR(3, Stationary(), transform="diff").to_pymc(data)
    names = ("coefs", "cov", "long_run_mean", "intercept", "first_rows")
    outputs = model.replace_rvs_by_values([model[name] for name in names])
    rng = np.random.default_rng(0)
    point = [rng.normal(0, 0.5, shape) for shape in ((3, 2, 2), 2, 1, 2)]
    function = pytensor.function(model.value_vars, outputs, mode="FAST_COMPILE")
    coefs, cov, mean, intercept, density = function(*point)
    np.testing.assert_allclose(intercept + coefs.sum(axis=0) @ mean, mean)
    first = (data.diff().to_numpy()[3:6][::-1] - mean).ravel()
    assert density == pytest.approx(
        stats.multivariate_normal.logpdf(first, cov=stretch(coefs, cov, 3))
    )


CASES = {
    "AR": (bt.AR(3, Stationary(2, 0.5, mean=3, mean_sd=2)), Y),
    "persistent AR": (bt.AR(2, Stationary()), Y.cumsum() / 10),
    "VAR": (bt.VAR(2, Stationary(1.5), trend="n"), YY - YY.mean()),
    "three series": (bt.VAR(1, Stationary()), var(3, 40)),
    "no lags": (bt.VAR(0, Stationary()), YY),
    "given": (bt.AR(2, Stationary(first_rows="given"), innovations="student_t"), Y),
}


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize("case", CASES)
def test_fast_density_is_the_plain_models(case):
    model, data = CASES[case]
    assert np.ptp(density_gaps(model.problem(data), points=2)) < 1e-5


def test_posterior_near_a_unit_root_matches_importance_sampling():
    y, rng, size = ar([1.2, -0.25], 14).to_numpy(), np.random.default_rng(0), 500_000
    fit = bt.AR(2, Stationary(mean=0, mean_sd=4)).fit(y, seed=1, progressbar=False)
    one, two = (2 * rng.beta(shape, shape, size) - 1 for shape in (1, 2))
    mean, sigma = rng.normal(0, 4, size), np.abs(rng.normal(0, 2 * y[2:].std(), size))
    coefs, x = np.stack([one * (1 - two), two]), y[:, None] - mean
    likelihood = (
        stats.norm.logpdf(x[0], 0, sigma / np.sqrt((1 - one**2) * (1 - two**2)))
        + stats.norm.logpdf(x[1], one * x[0], sigma / np.sqrt(1 - two**2))
        + stats.norm.logpdf(x[2:], coefs[0] * x[1:-1] + coefs[1] * x[:-2], sigma).sum(axis=0)
    )
    drawn = {"coefs": coefs.T, "long_run_mean": mean, "sigma": sigma}
    assert errors_in_mcse(fit, drawn, likelihood).max() < 4


def test_sunspots_converge_and_forecasts_return_to_the_mean():
    fit = bt.AR(9, Stationary()).fit(bt.datasets.sunspots(), seed=1, progressbar=False)
    assert_converged(fit)
    assert fit.dynamics().prob_stationary == 1
    far = fit.forecast(400, seed=1).draws[..., -1] - fit.idata.posterior["long_run_mean"]
    assert abs(far.mean()) < 4 * far.std() / np.sqrt(far.size)


def test_seasonal_unit_roots_converge():
    y = bt.datasets.macro()["m1"].to_numpy()[:80] + np.tile([90.0, -40, 10, -60], 20)
    fit = bt.AR(5, Stationary()).fit(y, seed=0, progressbar=False)
    assert_converged(fit)
    # Short steps show that the first chart failed, and the safer one took over.
    assert fit.stats["n_steps"].mean() > 7


@pytest.mark.usefixtures("uncompiled")
def test_the_safer_chart_has_the_same_density():
    problem = bt.AR(2, Stationary()).problem(Y)
    assert np.ptp(density_gaps(problem, points=2, safer=True)) < 1e-5


@pytest.mark.parametrize(("model", "data"), [(bt.AR, Y), (bt.VAR, YY)])
@pytest.mark.usefixtures("uncompiled")
def test_defaults_are_free_of_units_and_origin(model, data):
    drawn, moved = (
        draw_prior(model(2, Stationary()).problem(each), 5, np.random.default_rng(0))
        for each in (data, 1e3 * data + 1e6)
    )
    np.testing.assert_allclose(moved.coefs, drawn.coefs, rtol=1e-6)
    np.testing.assert_allclose(moved.cov, 1e6 * drawn.cov, rtol=1e-6)
    expected = 1e3 * drawn.extras["long_run_mean"] + 1e6
    np.testing.assert_allclose(moved.extras["long_run_mean"], expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lags": [1, 3]}, "every lag"),
        ({"trend": "ct"}, "constant mean"),
        ({"seasonal": True}, "constant mean"),
        ({"innovations": "student_t"}, 'first_rows="given"'),
        ({"volatility": np.ones(40)}, 'first_rows="given"'),
        ({"presample": [0.0]}, 'first_rows="given"'),
        ({"trend": "n", "prior": Stationary(mean=1)}, "fixes the long-run mean"),
        ({"prior": Stationary(mean=[1, 2])}, "shape"),
    ],
)
def test_models_that_it_cannot_serve_are_refused(settings, message):
    with pytest.raises(bt.ModelError, match=message):
        bt.AR(**{"prior": Stationary()} | settings).problem(Y)


def test_first_rows_must_be_usable_unless_given():
    holed, model = Y.mask(Y.index == "2000-02-01"), bt.AR(3, Stationary())
    with pytest.raises(bt.DataError, match="2000-02"):
        model.problem(holed)
    with pytest.raises(bt.DataError, match="2000-03"):
        model.problem(Y, exclude="2000-03")
    assert not bt.AR(3, Stationary(first_rows="given")).problem(holed).prior.models_first_rows


@pytest.mark.parametrize(
    "settings", [{"concentration": 0}, {"decay": -0.5}, {"mean_sd": 0}, {"first_rows": "no"}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(bt.ModelError, match=next(iter(settings))):
        Stationary(**settings)
