import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.gradient import verify_grad

from bayests.priors import operations

pytestmark = pytest.mark.usefixtures("uncompiled")

RNG = np.random.default_rng(0)
STACKED, ROWS = RNG.uniform(0.5, 2, (7, 3)), RNG.normal(size=(19, 7))
POWERS, STRENGTH, PULL = RNG.normal(size=3), RNG.uniform(1, 9, 2), RNG.normal(size=(2, 3))
MODE = np.array([-1.0, 0.5, 40.0])


def plain_follow(standard, tightness):
    precision, moved = (STRENGTH + tightness**-2)[:, None], standard.copy()
    moved[2:4] = PULL @ standard[4:] / precision + standard[2:4] / np.sqrt(precision)
    return moved, -1.5 * np.log(precision).sum()


def plain_bartlett(z):
    raw, matrix = MODE + z[:3] / np.sqrt(2), np.zeros((5, 3))
    matrix[np.triu_indices(5, -1, 3)] = z[3:12]
    matrix[2:] += np.diag(np.logaddexp(0, raw))
    return matrix, -np.logaddexp(0, -raw).sum()


#: An operation, the same in NumPy, and where to try them.
CASES = {
    "squares": (lambda x: [operations.squares(x)], lambda x: [np.linalg.norm(x) ** 2], [STACKED]),
    "log_diagonal": (
        lambda x: [operations.log_diagonal(POWERS, x)],
        lambda x: [POWERS @ np.log(np.diagonal(x[4:]))],
        [STACKED],
    ),
    "tails": (
        lambda x, nu: [operations.tails(x, nu)],
        lambda x, nu: [np.log1p((x**2).sum(axis=1) / nu).sum()],
        [ROWS, np.array(4.5)],
    ),
    "inverse": (
        lambda x: [operations.inverse(pt.triu(x))],
        lambda x: [np.linalg.inv(np.triu(x))],
        [STACKED[:3]],
    ),
    "uncentre": (
        lambda x: [operations.uncentre(x, ROWS[0])],
        lambda x: [(np.eye(7) - np.outer(np.eye(7)[0], ROWS[0])) @ np.vstack([-x, np.eye(3)])],
        [STACKED[:4]],
    ),
    "bartlett": (lambda z: operations.bartlett(z, MODE, 5.0), plain_bartlett, [ROWS[:13, 0]]),
    "follow": (
        lambda x, tightness: operations.follow(x, tightness, STRENGTH, PULL),
        plain_follow,
        [STACKED, np.array(0.4)],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_values_and_gradients(case):
    operation, plain, point = CASES[case]
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        for ours, theirs in zip(operation(*point), plain(*point), strict=True):
            np.testing.assert_allclose(ours.eval(), theirs, atol=1e-12)
        verify_grad(
            lambda *x: pt.concatenate([each.ravel() for each in operation(*x)]),
            point,
            rng=np.random.default_rng(1),
            n_tests=1,
        )
