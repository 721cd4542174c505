"""The `bvar` and `impulso` side of each task in run.py, which starts it in their environment.

Each task is first run on a few draws, so that no import or compilation is timed.
"""

import numpy as np
from measuring import DRAWS, load, serve, timed


def bvar_fit(data, lags, draws, backend="numpy"):
    import bvar

    data = data.to_period("Q")
    prior = bvar.NaturalConjugate(soc=False, sur=False)
    model = bvar.BVAR(lags, prior, stationary=False, random_state=1)
    model.optimise_hyperparameters(data, optimisation_backend=backend)
    model.sample(data, N_draws=draws, progressbar=False)
    return model


def impulso_fit(data, lags, draws):
    from impulso import ConjugateVAR, NIWPrior, VARData

    # Its Metropolis chain starts at the mode, so it needs little of the default 1,000 tuning steps.
    model = ConjugateVAR(lags=lags, prior=NIWPrior(select=True), draws=draws, tune=100, seed=1)
    return model.fit(VARData.from_df(data, endog=list(data.columns)))


def fit_and_forecast(peer, data, lags, steps, draws):
    if peer == "impulso":
        return impulso_fit(data, lags, draws).forecast(steps, seed=1)
    backend = "jax" if peer == "bvar (JAX)" else "numpy"
    return bvar_fit(data, lags, draws, backend).recursive_forecast(steps, N_draws=draws)


def exact(peer, name, lags):
    data = load(name)
    fit_and_forecast(peer, data, lags, 12, 10)
    return {"seconds": timed(lambda: fit_and_forecast(peer, data, lags, 12, DRAWS))[0]}


def after_fit(peer, job, data, draws=DRAWS):
    """The time of `job` for `DRAWS` draws, scaled from `draws`."""
    fit = impulso_fit if peer == "impulso" else bvar_fit
    job(fit(data, 5, 10), 10)
    fitted = fit(data, 5, draws)
    return {"seconds": timed(lambda: job(fitted, draws))[0] * DRAWS / draws}


def responses(peer, name):
    data = load(name)

    def job(fit, draws):
        if peer == "bvar":
            return fit.compute_girf(20, draws, data_transformation=dict.fromkeys(data, "levels"))
        from impulso import Cholesky

        identified = fit.set_identification_strategy(Cholesky(ordering=list(data.columns)))
        return identified.impulse_response(20), identified.fevd(20)

    return after_fit(peer, job, data)


def conditional(peer, name):
    data = load(name)
    given = np.full((20, data.shape[1]), np.nan)
    given[:8, 1] = data.iloc[-1, 1]

    def job(fit, draws):
        if peer == "bvar":
            return fit.forecast(20, constraint_mean=given, N_draws=draws, N_burn=0)
        from impulso import VariablePath

        path = VariablePath(variable=data.columns[1], values=given[:, 1])
        return fit.conditional_forecast(20, [path], seed=1)

    return after_fit(peer, job, data, DRAWS // 10 if peer == "bvar" else DRAWS)


def backtest(peer, name, origins, subset):
    """The time for all the origins, scaled from `subset` evenly spaced ones."""
    data = load(name)
    fit_and_forecast(peer, data, 5, 8, 10)
    ends = np.linspace(len(data) - origins, len(data) - 1, subset).astype(int)
    draws = DRAWS // 4  # As many parameter draws as `bayests.backtest` makes.
    seconds, _ = timed(lambda: [fit_and_forecast(peer, data[:end], 5, 8, draws) for end in ends])
    return {"seconds": seconds * origins / subset}


if __name__ == "__main__":
    serve(globals())
