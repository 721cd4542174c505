"""Run nutpie on a compiled target."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayests.engines.convergence import diagnose
from bayests.engines.draws import Draws
from bayests.engines.nuts import compiler
from bayests.engines.nuts.laplace import recentred
from bayests.engines.nuts.target import Target
from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.maths.threads import one_thread

type Stats = dict[str, NDArray[Any]]

_STATS = ("diverging", "depth", "maxdepth_reached", "n_steps", "step_size", "energy", "logp")
_WIDE = 400
_CAREFUL: dict[str, Any] = {"tune": 1000, "target_accept": 0.98}


def sample(
    target: Target,
    draws: int,
    chains: int,
    tune: int | None,
    target_accept: float | None,
    rng: np.random.Generator,
    progressbar: bool,
) -> tuple[Draws, Stats, list[str]]:
    """The draws, the sampler's statistics, and any findings of poor convergence.

    A run that diverges or mixes poorly is repeated once: in the prior's safer chart if it has one,
    and with longer tuning and shorter steps unless the user chose those.
    """
    with compiler.without_collection():
        compiler.callbacks(target, announce=progressbar)
        import nutpie  # noqa: F401
    chosen = {"tune": tune, "target_accept": target_accept}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    attempts = [(target, _first_settings(target))]
    if target.form.safer or not chosen:
        attempts.append((target.safer, _CAREFUL))
    for chart, settings in attempts:
        seed, sizes = int(rng.integers(2**63)), {"draws": draws, "chains": chains}
        reports, stats = _run(recentred(chart), seed, progressbar, settings | chosen | sizes)
        drawn = target.draws(reports)
        findings = diagnose(drawn, stats)
        # A short run fails R-hat and ESS by chance, which no setting cures.
        if not stats["diverging"].any() and (not findings or draws * chains < 4000):
            break
    return drawn, stats, findings


def _first_settings(target: Target) -> dict[str, Any]:
    if target.rough:
        return {"tune": 500, "target_accept": 0.9}
    # This integrator is exact for a standard normal, so near one it takes three long steps a draw
    # in any dimension. The cap keeps a step well short of π, which would only flip signs.
    settings = {"tune": 100, "exact_normal_trajectory": True, "max_step_size": 1.3}
    if target.size > _WIDE:
        # Stopping short of the U-turn mixes the tails faster, and with thousands of parameters
        # it is the tails' R-hat that fails by chance.
        settings |= {"max_step_size": 0.85, "target_integration_time": 3.0}
    return settings


def _start(size: int, seed: int) -> Array:
    """A chain's first point: spread twice as widely as a standard normal's mass."""
    return np.random.default_rng(seed).uniform(-2, 2, size)


def _run(
    target: Target, seed: int, progressbar: bool, settings: dict[str, Any]
) -> tuple[Array, Stats]:
    import nutpie
    from nutpie.compile_pymc import CompiledPyMCModel

    compiled = compiler.callbacks(target)
    model = CompiledPyMCModel(
        dims={},
        compiled_logp_func=compiled.logp,
        compiled_expand_func=compiled.expand,
        initial_point_func=partial(_start, target.size),
        shared_data=target.numbers,
        shared_var_keys={},
        user_data=compiler.pack(target),
        n_expanded=target.reported,
        shape_info=(["report"], [slice(None)], [(target.reported,)]),
        logp_func=None,
        expand_func=None,
        _n_dim=target.size,
        _shapes={},
        _coords={},
    )
    with one_thread():
        running = nutpie.sample(
            model,
            seed=seed,
            progress_bar=progressbar,
            return_raw_trace=True,
            blocking=False,
            **settings,
        )
        try:
            traces, statistics = running.wait().get_arrow_trace()
        except KeyboardInterrupt:
            running.cancel()
            raise
        except RuntimeError as error:
            raise ModelError(
                "NUTS found no point where the posterior is positive. Check that the prior "
                f"allows values near the least-squares fit. ({str(error).splitlines()[0]})"
            ) from error
    kept = slice(-settings["draws"], None)
    reports = np.stack([_column(trace, "report", kept) for trace in traces])
    stats = {name: np.stack([_column(each, name, kept) for each in statistics]) for name in _STATS}
    return reports.reshape(len(traces), settings["draws"], -1), stats


def _column(batch: Any, name: str, rows: slice) -> NDArray[Any]:
    import pyarrow

    column = pyarrow.array(batch.column(name))[rows]
    return np.asarray(column.flatten() if hasattr(column, "flatten") else column)
