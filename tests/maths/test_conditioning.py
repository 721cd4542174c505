import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.statespace.varmax import VARMAX

from bayests.maths.conditioning import draw_unknowns
from tests.simulation import COEFS, COV, simulate


def conditional_law(coefs, cov, drift, values, unknown, precision, own):
    """The sampler is linear in its noise, so zero and unit noise reveal its mean and root."""
    count = unknown.sum()
    parameters = (coefs, np.linalg.cholesky(cov), drift[None])
    stacks = [np.repeat(each[None], count + 1, axis=0) for each in parameters]
    noise, ones = np.eye(count + 1, count, -1), np.ones((len(values), 1))
    drawn = draw_unknowns(*stacks, ones, values, unknown, precision, own, noise)
    root = drawn[1:] - drawn[0]
    return drawn[0], root.T @ root


@given(seed=st.integers(0, 10**6), p=st.integers(0, 3), n=st.integers(1, 3))
def test_matches_a_brute_force_joint_gaussian(seed, p, n):
    rng, steps = np.random.default_rng(seed), 7
    coefs, cov, drift = rng.normal(0, 0.4, (p, n, n)), COV[:n, :n], rng.normal(size=n)
    values, precision = rng.normal(size=(p + steps, n)), rng.uniform(0.5, 2, p + steps)
    unknown = rng.random(values.shape) < 0.5
    unknown[:p], unknown[-1, 0] = False, True
    own = rng.choice([0, 2.0], unknown.sum())

    lagged = np.eye((p + steps) * n)
    for lag in range(p):
        lagged -= np.kron(np.eye(p + steps, k=-1 - lag), coefs[lag])
    inverse = np.linalg.inv(lagged[p * n :, p * n :])
    mean = inverse @ (np.tile(drift, steps) - lagged[p * n :, : p * n] @ values[:p].ravel())
    joint = inverse @ np.kron(np.diag(1 / precision[p:]), cov) @ inverse.T
    hidden, error = unknown[p:].ravel(), np.zeros(steps * n)
    error[hidden] = np.where(own > 0, 0.5, np.inf)
    seen = np.isfinite(error)
    gain = np.linalg.solve((joint + np.diag(error))[seen][:, seen], joint[seen]).T
    mean, joint = mean + gain @ (values[p:].ravel() - mean)[seen], joint - gain @ joint[seen]

    ours = conditional_law(coefs, cov, drift, values, unknown, precision, own)
    np.testing.assert_allclose(ours[0], mean[hidden], atol=1e-7)
    np.testing.assert_allclose(ours[1], joint[hidden][:, hidden], atol=1e-7)


def test_matches_the_kalman_smoother():
    coefs = np.concatenate([COEFS, -0.3 * COEFS.mT])
    values, drift = simulate(coefs, COV, 60, seed=1), np.array([0.2, 0.0, -0.4])
    unknown = np.random.default_rng(2).random(values.shape) < 0.3
    unknown[:2] = False
    lower = np.linalg.cholesky(COV)[np.tril_indices(3)]
    parameters = np.concatenate([drift, np.hstack(coefs).ravel(), lower])
    smoothed = VARMAX(np.where(unknown, np.nan, values), order=(2, 0)).smooth(parameters)
    free = np.zeros(unknown.sum())
    mean, cov = conditional_law(coefs, COV, drift, values, unknown, np.ones(60), free)
    np.testing.assert_allclose(mean, smoothed.smoothed_state[:3].T[unknown], atol=1e-8)
    variances = smoothed.smoothed_state_cov.diagonal(0, 0, 1)[:, :3]
    np.testing.assert_allclose(np.diagonal(cov), variances[unknown], atol=1e-8)
