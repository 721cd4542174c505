"""Data for tests, from a loop that shares nothing with the package."""

import numpy as np
import pandas as pd

COEFS = np.array([[[0.5, 0.2, 0.0], [-0.1, 0.4, 0.1], [0.2, 0.0, 0.3]]])
COV = np.array([[1.0, 0.4, -0.2], [0.4, 0.8, 0.1], [-0.2, 0.1, 1.5]])


def simulate(coefs, cov, rows, seed, intercept=0.0):
    """(rows, n) from a VAR with `coefs` (p, n, n), after a burn-in."""
    rng, p = np.random.default_rng(seed), len(coefs)
    y = rng.multivariate_normal(np.zeros(len(cov)), cov, rows + 100) + intercept
    for t in range(p, len(y)):
        y[t] += sum(coefs[lag] @ y[t - 1 - lag] for lag in range(p))
    return y[100:]


def ar(coefs, rows, seed=0, intercept=0.0):
    """A monthly AR with unit shocks."""
    values = simulate(np.reshape(coefs, (-1, 1, 1)), np.eye(1), rows, seed, intercept)[:, 0]
    return pd.Series(values, pd.date_range("2000-01", periods=rows, freq="MS"), name="y")


def var(n, rows, seed=0):
    """A quarterly VAR(1) of up to three series named a, b and c."""
    values = simulate(COEFS[:, :n, :n], COV[:n, :n], rows, seed, intercept=1.0)
    return pd.DataFrame(values, pd.date_range("1980", periods=rows, freq="QS"), list("abc")[:n])
