import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bayests.maths.recursion import CEILING, propagate, recurse, recurse_from


def by_definition(coefs, history, inputs, steps):
    rows = list(np.moveaxis(history, -3, 0))
    for t in range(steps):
        row = np.zeros((len(coefs), *inputs.shape[-2:]))
        for lag in range(min(coefs.shape[1], len(rows))):
            row += coefs[:, lag] @ rows[-1 - lag]
        rows.append(row + inputs[:, t] if t < inputs.shape[1] else row)
    return np.stack(rows[len(rows) - steps :], axis=1)


@pytest.mark.parametrize("size", [1, 40])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (3, 1), (2, 2), (4, 1), (7, 7), (2, 11)])
@pytest.mark.parametrize(("p", "known", "forced"), [(0, 0, 2), (3, 3, 20), (3, 1, 0), (25, 0, 1)])
def test_every_shape_follows_the_definition(size, n, m, p, known, forced):
    rng = np.random.default_rng(0)
    coefs = rng.normal(0, 0.3 / n, (size, p, n, n))
    history, inputs = rng.normal(size=(known, n, m)), rng.normal(size=(size, forced, n, m))
    expected = by_definition(coefs, history, inputs, 20)
    assert_allclose(propagate(coefs, history, inputs, 20), expected, atol=1e-10)


@pytest.mark.parametrize("n", [1, 4])
def test_a_shared_history_with_long_lags(n):
    rng = np.random.default_rng(0)
    coefs, history = rng.normal(0, 0.1, (30, 12, n, n)), rng.normal(size=(12, n))
    inputs = rng.normal(size=(30, 4, n))
    assert_allclose(recurse_from(coefs, history, inputs), recurse(coefs, history, inputs))


@pytest.mark.parametrize("n", [1, 7])
def test_explosive_paths_saturate(n):
    paths = propagate(np.full((30, 2, n, n), 50.0), np.ones((2, n, n)), np.empty((0, n, n)), 500)
    assert_array_equal(paths[:, 100:], CEILING)
