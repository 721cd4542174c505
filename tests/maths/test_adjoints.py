"""Each hand-written gradient against central differences."""

import numpy as np
import pytest

from bayests.maths import cayley, lattice, long_run, shrinkage

RNG = np.random.default_rng(0)
normal, positive = RNG.standard_normal, RNG.random
X = normal((9, 4))
TABLE = positive((3, 3, 3)) * (positive((3, 3, 3)) > 0.3)
TABLE[1:] += 0.1
NEAR_IDENTITY = np.eye(3) + normal((2, 3, 3)) / 9
WINDOWS = (normal((3, 9)), normal(3), positive((2, 3)))

#: The module, the loop, its unknowns, its other inputs, and how many outputs have gradients.
CASES = [
    (lattice, "lattice", [normal((2, 3, 3)) / 3, normal((2, 3, 9))], [], 1),
    (
        lattice,
        "step_down",
        [np.array([1.5, -0.8, 0.3, 0.4, -0.2])],
        [np.full(5, 0.2), positive(5) / 9],
        1,
    ),
    (lattice, "step_down", [normal(6) / 9], [np.full(6, 0.01), positive(6) / 9], 1),
    (long_run, "long_run", [normal((3, 3, 9)), normal(3)], WINDOWS, 2),
    (long_run, "long_run", [normal((3, 3, 9)), normal(0)], WINDOWS, 2),
    (
        cayley,
        "first_lag",
        [np.stack([X[:3, :3], X[3:6, :3] - X[3:6, :3].T]), *NEAR_IDENTITY],
        [normal((2, 3, 3)), np.array([5.0]), np.eye(3, 9)],
        2,
    ),
    (cayley, "halves", [normal(9)], [normal((6, 3, 3)), positive(3), np.array([5.0])], 2),
    (shrinkage, "precisions", [normal(11)], [TABLE, positive((3, 1)), np.array([-1, 4.0])], 2),
    (
        shrinkage,
        "ridge",
        [positive((3, 4)), normal(12)],
        [X.T @ X, normal((3, 4)), positive((3, 3))],
        2,
    ),
]


@pytest.mark.parametrize(("module", "name", "unknowns", "fixed", "results"), CASES)
def test_adjoint_is_the_gradient(module, name, unknowns, fixed, results):
    forward, rng = getattr(module, name), np.random.default_rng(1)
    outputs = forward(*unknowns, *fixed)
    weights = [rng.standard_normal(each.shape) for each in outputs[:results]]
    slopes = getattr(module, f"{name}_adjoint")(*unknowns, *fixed, *outputs, *weights)

    def total(place, index, step):
        moved = [each.copy() for each in unknowns]
        moved[place][index] += step
        return sum(np.sum(a * b) for a, b in zip(forward(*moved, *fixed), weights, strict=False))

    for place, slope in enumerate(slopes if len(unknowns) > 1 else [slopes]):
        assert slope.shape == unknowns[place].shape
        for index in np.ndindex(slope.shape):
            difference = (total(place, index, 1e-6) - total(place, index, -1e-6)) / 2e-6
            assert slope[index] == pytest.approx(difference, rel=1e-5, abs=1e-6)
