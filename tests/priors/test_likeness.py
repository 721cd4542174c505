import numpy as np
import pytest
from scipy import stats

import bayests as bt
from bayests.priors import Dist, Independent, charts

GDP = 100 * np.log(bt.datasets.macro()["realgdp"].to_numpy())


def posterior_of_the_slope(law):
    """An AR(1)'s, on a grid. The intercept and `sigma` are integrated out under their defaults."""
    now, before = GDP[1:] - GDP[1:].mean(), GDP[:-1] - GDP[:-1].mean()
    slope, sigma = np.linspace(-0.1, 1.1, 6001), np.geomspace(0.3, 100, 400)[:, None]
    squares = np.sum((now[:, None] - before[:, None] * slope) ** 2, axis=0)
    density = law.logpdf(slope) + stats.halfnorm(scale=2 * now.std()).logpdf(sigma)
    density -= (len(now) - 2) * np.log(sigma) + squares / (2 * sigma**2)
    mass = np.exp(density - density.max()).sum(axis=0)
    return slope, mass / mass.sum()


def form_of(dist):
    problem = bt.AR(1, Independent(dist)).problem(GDP)
    return problem.prior.form(problem.design)


@pytest.mark.parametrize(
    ("dist", "law"),
    [
        (Dist("Normal", mu=0, sigma=0.03), stats.norm(0, 0.03)),
        (Dist("Normal", mu=0, sigma=0.02), stats.norm(0, 0.02)),
        (Dist("Normal", tau=2500), stats.norm(0, 0.02)),
        (Dist("Laplace", mu=0, b=0.002), stats.laplace(0, 0.002)),
        (Dist("Laplace", mu=0, b=0.001), stats.laplace(0, 0.001)),
        (Dist("Logistic", mu=0, s=0.002), stats.logistic(0, 0.002)),
        (Dist("Logistic", mu=0, s=1e17), stats.logistic(0, 1e17)),
        (Dist("Cauchy", alpha=0, beta=0.001), stats.cauchy(0, 0.001)),
        (Dist("StudentT", nu=7, mu=0, sigma=0.001), stats.t(7, 0, 0.001)),
    ],
)
def test_the_chart_is_on_the_heavier_of_two_modes(dist, law):
    (slope, mass), form = posterior_of_the_slope(law), form_of(dist)
    mean = mass @ slope
    assert abs(form.numbers["centre"][1, 0] - mean) < np.sqrt(mass @ (slope - mean) ** 2)
    assert not form.findings


def test_two_modes_of_similar_weight_are_reported():
    slope, mass = posterior_of_the_slope(stats.norm(0, 0.0252))
    assert 0.05 < mass[slope > 0.9].sum() < 0.95
    with pytest.warns(bt.ConvergenceWarning, match="two modes"):
        bt.AR(1, Independent(Dist("Normal", mu=0, sigma=0.0252))).fit(GDP, seed=0)


def test_the_volume_of_a_chart_in_product_form():
    rng = np.random.default_rng(0)
    left, spread, right = rng.normal(size=(3, 3)), rng.random((3, 2)), rng.normal(size=(2, 2))
    numbers = {"centre": spread, "left": left, "spread": spread, "right": right}
    jacobian = [charts.gaussian(numbers, z).ravel() for z in np.eye(6)]
    assert charts.log_volume(numbers) == pytest.approx(np.linalg.slogdet(jacobian).logabsdet)
