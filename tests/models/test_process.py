import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats
from statsmodels.tsa.arima_process import ArmaProcess
from statsmodels.tsa.statespace.varmax import VARMAX
from statsmodels.tsa.vector_ar.var_model import VARProcess

from bayests import DataError, Gaussian, ModelError, Process

COEFS = np.array([[[0.5, 0.2], [-0.3, 0.4]], [[0.1, -0.25], [0.15, 0.2]]])
COV = np.array([[1.0, 0.6], [0.6, 2.0]])
VAR2 = Process(COEFS, COV, [1, -2], names=["a", "b"])
HISTORY = np.array([[9.0, 9.0], [1.0, 2.0], [3.0, -1.0]])


def test_the_mean_is_not_the_intercept():
    process = Process([0.8], 1, intercept=2)
    assert_allclose([process.mean, process.stationary_cov], [10, 1 / 0.36])
    assert process.centred().mean == 0
    assert_allclose(VAR2.centred().path(5, HISTORY - VAR2.mean) + VAR2.mean, VAR2.path(5, HISTORY))


def test_the_path_starts_from_the_last_rows():
    assert_allclose(Process([0.5, 0.3], 1).path(3, [7, 1, 2]), [1.3, 1.25, 1.015])
    swapped = pd.DataFrame(HISTORY, columns=["a", "b"])[["b", "a"]]
    assert_allclose(VAR2.path(3, swapped), VAR2.path(3, HISTORY))


def test_one_series_matches_statsmodels():
    process, peer = Process([1.2, -0.6, 0.1], 2), ArmaProcess([1, -1.2, 0.6, -0.1])
    assert_allclose(process.autocovariance(10), 2 * peer.acovf(11))
    assert_allclose(process.acf(10), peer.acf(11))
    assert_allclose(process.pacf(10), peer.pacf(11), atol=1e-12)
    assert_allclose(process.irf(10, "unit"), peer.impulse_response(11))
    assert_allclose(np.sort_complex(process.eigenvalues), np.sort_complex(1 / peer.arroots))


def test_first_order_form_solves_the_lyapunov_equation():
    state = VAR2.first_order()
    assert_allclose(state.stationary_cov, linalg.solve_discrete_lyapunov(VAR2.companion, state.cov))
    assert_allclose(state.autocovariance(3)[:, :2, :2], VAR2.autocovariance(3))
    assert_allclose(state.path(4, HISTORY[:0:-1].ravel())[:, :2], VAR2.path(4, HISTORY))


def test_the_spectrum_transforms_to_the_autocovariances():
    density = VAR2.spectrum(np.arange(512) / 512)
    assert_allclose(np.fft.ifft(density, axis=0)[:6], VAR2.autocovariance(5), atol=1e-12)


def test_the_leader_is_the_second_index_of_the_ccf():
    follower = Process([np.zeros((2, 2)), [[0, 0], [1, 0]]], [1, 1])
    assert_allclose(follower.ccf(3)[:, 1, 0], [0, 0, 0.5**0.5, 0])
    assert_allclose(follower.ccf(3)[:, 0, 1], 0)


def test_white_noise():
    noise = Process([], COV, [1, 2])
    assert noise.is_stationary
    assert noise.roots.empty
    assert_allclose(noise.autocovariance(1), [COV, 0 * COV])
    assert_allclose(noise.joint(3).cov, np.kron(np.eye(3), COV), atol=1e-14)
    assert_allclose(noise.forecast([], 2).mean, [1, 2, 1, 2])
    assert noise.simulate(4, seed=0).shape == (4, 2)
    assert_allclose(Process([], 4).log_likelihood([1, 2]), stats.norm(0, 2).logpdf([1, 2]).sum())


@pytest.mark.parametrize(
    ("coefs", "size", "motion", "period"),
    [
        ([[0.99, 0.01], [-0.01, 0.99]], "decay", "rotation", 622.06),
        ([[1, 0.1], [-0.1, 1]], "growth", "rotation", 63.04),
        ([-0.5], "decay", "sign-flipping", 2),
        ([0.3, 0.7], "unit root", "monotone", np.nan),
        ([3, -3, 1], "unit root", "monotone", np.nan),
        ([1.8, -0.81], "decay", "monotone", np.nan),
    ],
)
def test_the_largest_root_in_words(coefs, size, motion, period):
    process = Process(coefs, 1)
    root = process.roots.iloc[0]
    assert (root["size"], root["motion"]) == (size, motion)
    assert_allclose(root["period"], period, atol=0.01)
    assert process.is_stationary == (size == "decay")
    if size != "unit root":
        steps, factor = (root["half_life"], 0.5) if size == "decay" else (root["doubling_time"], 2)
        assert_allclose(root["modulus"] ** steps, factor)


def test_a_fixed_point_needs_the_intercept_in_range():
    pair = [[0.5, 0.5], [0.5, 0.5]]
    assert_allclose(Process(pair, 1, [1, -1]).fixed_point, [1, -1])
    assert Process([2], 1, 3).fixed_point == -3
    assert Process([1], 1).fixed_point == 0
    for drifting in (Process(pair, 1, [1, 1]), Process([1], 1, 1e-12)):
        with pytest.raises(ModelError, match="no fixed point"):
            _ = drifting.fixed_point


def test_modes_add_up_to_the_path():
    modes = VAR2.modes(30, HISTORY)
    assert_allclose(modes.fixed_point + modes.paths.sum(axis=0), VAR2.path(30, HISTORY))
    # 1.25 * 0.5 ** t - 0.25 * (-0.25) ** t is 3.5 at t = -1 and 1 at t = 0.
    by_hand = Process([0.25, 0.125], 1).modes(2, [3.5, 1])
    assert_allclose(by_hand.paths, [[0.625, 0.3125], [0.0625, -0.015625]])
    assert_allclose(Process(np.eye(2) / 2, 1).modes(1, [2, 4]).paths.sum(axis=0), [[1, 2]])


@pytest.mark.parametrize("coefs", [[1.8, -0.81], [[0.5, 1], [0, 0.5]], [1.5, -0.75, 0.125]])
def test_a_defective_matrix_has_no_modes(coefs):
    with pytest.raises(ModelError, match="defective"):
        Process(coefs, 1).modes(5, 1)


def test_the_forecast_matches_statsmodels_and_conditioning():
    forecast, peer = VAR2.forecast(HISTORY, 4), VARProcess(COEFS, None, COV)
    assert_allclose([forecast.marginal([2 * h, 2 * h + 1]).cov for h in range(4)], peer.mse(4))
    conditioned = VAR2.joint(7).condition(range(6), HISTORY.ravel())
    assert_allclose(forecast.mean, conditioned.mean)
    assert_allclose(forecast.cov, conditioned.cov, atol=1e-12)


def test_likelihood_and_conditioning_match_the_kalman_filter():
    data = VAR2.simulate(12, seed=0)
    params = np.r_[1, -2, np.hstack(COEFS).ravel(), np.linalg.cholesky(COV)[np.tril_indices(2)]]
    assert_allclose(VAR2.log_likelihood(data), VARMAX(data, order=(2, 0)).loglike(params))
    assert_allclose(VAR2.log_likelihood(data), VAR2.joint(12).logpdf(data.ravel()))
    assert_allclose(VAR2.log_likelihood(data[:1]), VAR2.joint(1).logpdf(data[0]))
    later = VAR2.forecast(data[:2], 10).logpdf(data[2:].ravel())
    assert_allclose(VAR2.log_likelihood(data, conditional=True), later)
    data[[0, 5, 5, 11], [1, 0, 1, 0]] = np.nan
    seen = np.isfinite(data)
    smoothed = VARMAX(data, order=(2, 0)).smooth(params, cov_type="none")
    gaps = VAR2.joint(12).condition(np.flatnonzero(seen), data[seen])
    assert_allclose(gaps.mean, smoothed.smoothed_state[:2].T[~seen])
    assert_allclose(gaps.sd**2, smoothed.smoothed_state_cov.diagonal()[:, :2][~seen])


@pytest.mark.parametrize("initial", [None, HISTORY, Gaussian([1, 2, 3, 4], [4, 0, 1, 9])])
def test_simulations_follow_the_joint_law(initial):
    law, size = VAR2.joint(3, initial), 20_000
    draws = VAR2.simulate(3, initial, seed=0, paths=size).reshape(size, -1)
    z = linalg.solve_triangular(np.linalg.cholesky(law.cov), (draws - law.mean).T, lower=True)
    assert abs(z.mean(axis=1)).max() < 4 / size**0.5
    assert abs(np.cov(z) - np.eye(6)).max() < 4 * (2 / size) ** 0.5


def test_random_walks_and_noiseless_processes():
    steps = np.arange(1, 6)
    assert_allclose(Process([1], 1).forecast([3], 5).cov, np.minimum.outer(steps, steps))
    assert_allclose(Process([0.5], 0).simulate(2, initial=8), [4, 2])
    assert not Process([0.5], 0).forecast([8], 2).cov.any()


def test_kinds_of_shock():
    last = VAR2.irf(5, order=["b", "a"])
    assert last[0, 1, 0] == 0
    assert_allclose(last[0] @ last[0].T, COV)
    general = VAR2.irf(5, "generalised")
    assert_allclose(general[..., 0], VAR2.irf(5)[..., 0])
    assert_allclose(general[..., 1], last[..., 1])
    total = VAR2.irf(300, "unit", cumulative=True)[-1]
    assert_allclose(total, np.linalg.inv(np.eye(2) - COEFS.sum(axis=0)))
    assert_allclose(VAR2.fevd(1, ["b", "a"])[0], [[0.82, 0.18], [0, 1]])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Process([1], 1).mean, ModelError, "not stationary"),
        (lambda: Process([1], 1).acf(3), ModelError, "not stationary"),
        (lambda: Process([1], 1).simulate(3), ModelError, "initial=0"),
        (lambda: Process([1], 1).log_likelihood([1, 2]), ModelError, "conditional=True"),
        (lambda: Process([0.5, 0.2], COV), ModelError, "square matrices"),
        (lambda: Process(COEFS, np.eye(3)), ModelError, "2 by 2"),
        (lambda: Process(COEFS, COV, [1, 2, 3]), ModelError, "intercept"),
        (lambda: Process(COEFS, COV, names=["a", "a"]), ModelError, "different names"),
        (lambda: Process(COEFS, np.ones((2, 2))).irf(2), ModelError, "singular"),
        (lambda: VAR2.irf(2, order=["a", "c"]), ModelError, "order must list"),
        (lambda: VAR2.irf(2, "unit", order=["a", "b"]), ModelError, "no effect"),
        (lambda: VAR2.joint(10**6), ModelError, "limit"),
        (lambda: VAR2.simulate(2, Gaussian(0, 1)), ModelError, "needs 4"),
        (lambda: VAR2.forecast([[1, 2]], 2), DataError, "Give 2"),
        (lambda: VAR2.forecast([[1, 2], [np.nan, 1]], 2), DataError, "missing"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_prints_and_plots():
    assert "VAR(2) of 2 series, stationary" in repr(VAR2)
    assert "rotation" in repr(VAR2.modes(5, HISTORY))
    assert_allclose(VAR2.plot().axes[2].lines[1].get_ydata(), VAR2.acf(40)[:, 1])
    assert len(Process([1], 1).plot().axes) == 2
    total = VAR2.modes(5, HISTORY).plot().axes[1].lines[-1].get_ydata()
    assert_allclose(total, (VAR2.path(5, HISTORY) - VAR2.mean)[:, 1])


@pytest.mark.parametrize(("root", "times"), [(0.99, 4), (0.9, 8), (-0.9, 8)])
def test_a_repeated_root_keeps_its_variance_and_partial_autocorrelations(root, times):
    process = Process(-np.poly([root] * times)[1:], 1)
    weights = ArmaProcess(np.poly([root] * times)).arma2ma(10_000)
    assert_allclose(
        process.autocovariance(1), [weights @ weights, weights[1:] @ weights[:-1]], 1e-5
    )
    assert_allclose(process.pacf(times + 2)[times:], [-(root**times), 0, 0])


def test_rounding_error_is_no_root():
    nilpotent = Process([[5, -3, 2], [15, -9, 6], [10, -6, 4]], 1)
    assert not nilpotent.eigenvalues.any()


def test_a_drift_is_seen_beside_a_series_in_large_units():
    with pytest.raises(ModelError, match="no fixed point"):
        Process(np.diag([0.5, 1]), 1, [1e9, 1]).centred()


def test_pandas_data_is_read_by_name_and_date():
    frame = pd.DataFrame(HISTORY, pd.date_range("2020", periods=3), ["a", "b"])
    expected = [1, -2] + COEFS[0] @ HISTORY[-1] + COEFS[1] @ HISTORY[-2]
    for history in (frame[::-1], frame.assign(other=1), frame.replace(9, np.nan)):
        assert_allclose(VAR2.forecast(history, 1).mean, expected)
    one_lag = Process(COEFS[0], 1, names=["a", "b"])
    assert_allclose(one_lag.path(1, frame.iloc[-1][["b", "a"]])[0], COEFS[0] @ HISTORY[-1])
    monthly = pd.Series(1.0, pd.period_range("2020-01", periods=9, freq="M"))
    with pytest.raises(DataError, match="gap at 2020-05"):
        Process([0.5], 1).log_likelihood(monthly.drop(monthly.index[4]))


def test_labelled_parameters_must_share_one_order():
    cov, mean = pd.DataFrame(COV, ["a", "b"], ["a", "b"]), pd.Series({"b": 1, "a": 2})
    assert_allclose(Process(COEFS, cov, mean[::-1], ["a", "b"]).intercept, [2, 1])
    for make in (
        lambda: Gaussian(mean, cov),
        lambda: Process(COEFS, cov, mean),
        lambda: Process([cov[["b", "a"]]], 1),
        lambda: Process(COEFS, cov, names=["b", "a"]),
    ):
        with pytest.raises(ModelError, match="one order"):
            make()


def test_one_name_needs_no_list():
    assert Process([0.5], 1, names="gdp").names == ("gdp",)
