import numpy as np
import pytest
from scipy import special, stats

from bayests.maths.conjugate import triangle
from bayests.maths.mixture import Grid, MixtureLaw

SHAPE, RATE, ROWS = 2.0, 1.5, 9


@pytest.fixture(scope="module")
def case():
    """Two grids, some data, and each component's posterior by dense Gaussian conditioning."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(ROWS, 4)), rng.normal(size=ROWS)
    prior = np.log(rng.dirichlet(np.full(8, 3.0)))
    partial = np.vstack([rng.normal(size=(3, 2)), np.zeros(2)])
    spreads = np.array([[0, 0], [0.5, 0], [0.2, 1]])
    grids = [
        Grid(0.3 * rng.normal(size=(2, 4)), partial, spreads, prior[:6].reshape(3, 2)),
        Grid(0.3 * rng.normal(size=(2, 4)), np.eye(4), np.full((1, 4), 0.4), prior[None, 6:]),
    ]
    parts = []
    for grid in grids:
        for spread in grid.spreads:
            for centre in grid.centres:
                cov = grid.basis * spread**2 @ grid.basis.T
                joint, error = np.eye(ROWS) + x @ cov @ x.T, y - x @ centre
                gain = cov @ x.T @ np.linalg.inv(joint)
                variance = (2 * RATE + error @ np.linalg.solve(joint, error)) / (
                    2 * SHAPE + ROWS - 2
                )
                evidence = stats.multivariate_t.logpdf(
                    y, x @ centre, joint * RATE / SHAPE, 2 * SHAPE
                )
                spread_after = variance * np.diag(cov - gain @ x @ cov)
                parts.append((evidence, centre + gain @ error, spread_after, variance))
    return grids, np.column_stack([x, y]), prior, *map(np.array, zip(*parts, strict=True))


@pytest.mark.parametrize("temper", [1, 0.3])
@pytest.mark.parametrize("compress", [np.asarray, triangle])
def test_the_closed_form_matches_dense_conditioning(case, temper, compress):
    grids, data, prior, evidence, means, variances, noise = case
    law = MixtureLaw(grids, compress(data), ROWS, SHAPE, RATE, temper)
    weights = special.softmax(prior + temper * evidence)
    mean, marginals = weights @ means, law.marginals()
    assert law.log_evidence == pytest.approx(special.logsumexp(prior + evidence))
    np.testing.assert_allclose(np.concatenate([w.ravel() for w in law.weights]), weights)
    np.testing.assert_allclose(marginals["weights"].mean[:, 0], mean)
    np.testing.assert_allclose(
        marginals["weights"].sd[:, 0] ** 2, weights @ (variances + (means - mean) ** 2)
    )
    assert marginals["cov"].mean.item() == pytest.approx(weights @ noise)


@pytest.mark.parametrize("rows", [ROWS, 0])
def test_draws_have_the_closed_form_moments(case, rows):
    law = MixtureLaw(case[0], case[1][:rows], rows, 2 * SHAPE, RATE, 0.3)
    weights, cov, _ = law.draw(40_000, np.random.default_rng(1))
    exact = law.marginals()
    mean, sigma = exact["weights"].mean, np.sqrt(cov[:, 0])
    for values, expected in [
        (weights, mean),
        ((weights - mean) ** 2, exact["weights"].sd ** 2),
        (sigma, exact["sigma"].mean),
        (sigma < exact["sigma"].quantile(0.2), 0.2),
        # Draws are made component by component, and must not come back in that order.
        ((weights[1:] - mean) * (weights[:-1] - mean), 0),
    ]:
        assert np.all(np.abs(values.mean(axis=0) - expected) < 4 * stats.sem(values))
