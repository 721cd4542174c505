"""Peers for NUTS: the same posteriors in plain PyMC, NumPyro and pymc-extras. Started by run.py.

The data and the prior's numbers come from `run_ours.nuts`. The regressors are centred, and the
chains start at least squares, as a careful user would arrange.
"""

from contextlib import suppress
from functools import partial

import numpy as np
from measuring import DRAWS, clock, efficiency, serve, typical


def least_squares(given):
    weights = np.linalg.lstsq(given["x"], given["y"])[0]
    return weights, np.atleast_2d(np.cov(given["y"] - given["x"] @ weights, rowvar=False))


def plain_model(given, prior):
    import pymc as pm
    import pytensor.tensor as pt

    x, y, mean, sd = (given[name] for name in ("x", "y", "mean", "sd"))
    (k, n), (start, cov) = mean.shape, least_squares(given)
    with pm.Model() as model:
        if prior == "Independent" and n == 1:
            chol = pm.HalfNormal("noise", given["noise"][0], initval=cov[0, 0] ** 0.5)[None, None]
        elif prior == "Independent":
            sds = pm.HalfNormal.dist(given["noise"])
            packed = np.linalg.cholesky(cov)[np.tril_indices(n)]
            noise = pm.LKJCholeskyCov("noise", n=n, eta=2, sd_dist=sds, compute_corr=False)
            model.set_initval(noise, packed)
            chol = pm.expand_packed_triangular(n, noise)
        elif n == 1:
            variance = pm.InverseGamma("noise", 1.5, given["noise"][0, 0] / 2, initval=cov[0, 0])
            chol = pt.sqrt(variance)[None, None]
        else:
            scale = np.linalg.inv(given["noise"])
            precision = pm.Wishart("noise", n + 2, scale, initval=np.linalg.inv(cov))
            chol = pt.linalg.cholesky(pt.linalg.inv(precision))

        family, shape = (
            (pm.Normal, {"sigma": chol[0, 0]}) if n == 1 else (pm.MvNormal, {"chol": chol})
        )
        if prior == "default":
            # Ours cuts this law off at 0.0001 and 5, where these posteriors have no mass.
            tightness = pm.Gamma("tightness", given["gamma"][0], 1 / given["gamma"][1], initval=0.2)
            sd = sd * pt.where(np.arange(k)[:, None] > 0, tightness / 0.2, 1)
        if prior == "Independent":
            weights = pm.Normal("weights", mean, sd, initval=start)
        else:
            # The matrix normal prior, centred: non-centring the tightness diverges on sunspots.
            weights = pm.Flat("weights", shape=(k, n), initval=start)
            standard = pm.logp(family.dist(np.zeros(n), **shape), (weights - mean) / sd)
            pm.Potential("prior", standard.sum() - n * pt.log(sd).sum())
        family("y", x @ weights, **shape, observed=y)
        pm.Deterministic("cov", chol @ chol.T)
    return model


def figures(given, seconds, weights, cov, diverging, *more):
    """`efficiency` over the parameters of `run_ours.parameters`."""
    weights = np.array(weights)
    weights[:, :, 0] -= given["offsets"] @ weights
    lower = np.asarray(cov)[:, :, *np.tril_indices(weights.shape[-1])]
    return efficiency(seconds, [weights, lower, *more], diverging)


def by_nutpie(model, chains, caps, read):
    """The figures at each adaptation, or the share of its draws done when its cap ran out."""
    import nutpie

    compiled = nutpie.compile_pymc_model(model, jitter_rvs=set())
    settings = {"chains": chains, "progress_bar": False, "save_warmup": False}

    def sample(adaptation, seed):
        start, progress = clock(), []
        running = nutpie.sample(
            compiled,
            draws=DRAWS // 4,
            adaptation=adaptation,
            seed=seed,
            blocking=False,
            progress_callback=progress.append,
            **settings,
        )
        while clock() - start < caps[adaptation] or not progress:
            with suppress(TimeoutError):
                return running.wait(timeout=0.5)
        running.cancel()
        return sum(chain.finished_draws / chain.total_draws for chain in progress[-1]) / chains

    def outcome(seconds, trace):
        if isinstance(trace, float):
            return {"seconds": seconds, "done": trace}
        drawn = {name: each.to_numpy() for name, each in trace["posterior"].items()}
        return read(seconds, drawn, trace["sample_stats"]["diverging"].to_numpy())

    nutpie.sample(compiled, draws=2, tune=2, maxdepth=2, **settings)
    return {adaptation: typical(partial(sample, adaptation), outcome) for adaptation in caps}


def pymc(name, prior, chains, caps):
    given = np.load(f"{name}-{prior}.npz")

    def read(seconds, drawn, diverging):
        more = [drawn["tightness"]] if prior == "default" else []
        return figures(given, seconds, drawn["weights"], drawn["cov"], diverging, *more)

    return by_nutpie(plain_model(given, prior), chains, caps, read)


def extras(name, prior, chains, caps):
    import pymc as pm
    from pymc_extras.statespace import BayesianSARIMAX

    given = np.load(f"{name}-{prior}.npz")
    (start, cov), sd = least_squares(given), given["sd"][:, 0]
    space = BayesianSARIMAX(order=(len(sd) - 1, 0, 0), trend="c", verbose=False)
    with pm.Model(coords=space.coords) as model:
        pm.Normal("trend_params", 0, sd[0], shape=1)
        pm.Normal("ar_params", 0, sd[1:], initval=start[1:, 0])
        pm.HalfNormal("sigma_state", given["noise"][0], initval=cov[0, 0] ** 0.5)
        space.build_statespace_graph(given["y"] - given["y"].mean())

    def read(seconds, drawn, diverging):
        return efficiency(seconds, [drawn[each.name] for each in model.free_RVs], diverging)

    return by_nutpie(model, chains, caps, read)


def numpyro(name, prior, chains, _):
    import numpyro

    numpyro.set_host_device_count(chains)
    numpyro.enable_x64()
    import jax
    from numpyro import distributions as dist
    from numpyro.infer import MCMC, NUTS

    given = dict(np.load(f"{name}-{prior}.npz"))

    def model():
        weights = numpyro.sample("weights", dist.Normal(given["mean"], given["sd"]))
        sigma = numpyro.sample("sigma", dist.HalfNormal(given["noise"]))
        numpyro.sample("y", dist.Normal(given["x"] @ weights, sigma), obs=given["y"])

    def chain(key, dense):
        kernel = NUTS(model, dense_mass=dense)
        run = MCMC(kernel, num_warmup=500, num_samples=DRAWS // 4, progress_bar=False)
        run.run(key)
        return run.get_samples(), run.get_extra_fields()["diverging"]

    # Under one pmap nothing is compiled again, which `MCMC.run` alone would do on each call.
    run = jax.pmap(lambda key: chain(key, dense=True))

    def sample(seed):
        return jax.block_until_ready(run(jax.random.split(jax.random.PRNGKey(seed), chains)))

    def read(seconds, result):
        drawn, diverging = result
        return figures(given, seconds, drawn["weights"], drawn["sigma"][..., None] ** 2, diverging)

    sample(0)
    return {"dense mass": typical(sample, read)}


if __name__ == "__main__":
    serve(globals())
