"""Run nutpie on a compiled target."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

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
from bayests.progress import progress

type Stats = dict[str, NDArray[Any]]

_STATS = ("diverging", "depth", "maxdepth_reached", "n_steps", "step_size", "energy", "logp")
_WIDE = 400
#: The last run keeps one draw in so many. It is made only after a run of at most so many steps.
_THIN, _AFFORDABLE = 4, 500_000


class Result(NamedTuple):
    """The draws, the sampler's statistics, and any findings of poor convergence."""

    draws: Draws
    stats: Stats
    findings: list[str]

    @property
    def diverged(self) -> bool:
        """Whether any trajectory diverged."""
        return bool(self.stats["diverging"].any())

    @property
    def slow(self) -> bool:
        """Whether only R-hat or ESS fails. A short run fails them by chance, which is let be."""
        return bool(self.findings) and not self.diverged and len(self.draws) >= 4000


def sample(
    target: Target,
    draws: int,
    chains: int,
    tune: int | None,
    target_accept: float | None,
    rng: np.random.Generator,
    progressbar: bool,
) -> Result:
    """Sample the target.

    A run that diverges or mixes poorly is repeated: in the prior's safer chart if it has one, and
    with more careful settings unless the user chose them. If that only mixes slowly, a last run is
    longer, and thinned.
    """
    with compiler.without_collection():
        compiler.callbacks(target, announce=progressbar)
        import nutpie  # noqa: F401
    chosen = {"tune": tune, "target_accept": target_accept}
    chosen = {name: value for name, value in chosen.items() if value is not None}

    def attempt(chart: Target, settings: dict[str, Any], thin: int = 1) -> Result:
        seed, sizes = int(rng.integers(2**63)), {"draws": draws * thin, "chains": chains}
        reports, stats = _run(recentred(chart), seed, progressbar, settings | chosen | sizes)
        # A divergence between two kept draws still counts.
        diverging = stats["diverging"].reshape(chains, draws, thin).any(axis=2)
        stats = {name: each[:, ::thin] for name, each in stats.items()} | {"diverging": diverging}
        drawn = target.draws(reports[:, ::thin])
        return Result(drawn, stats, diagnose(drawn, stats))

    result = attempt(target, _first_settings(target))
    if (result.diverged or result.slow) and (target.form.safer or not chosen):
        result = attempt(target.safer, _careful_settings(target))
    affordable = target.size <= _WIDE and result.stats["n_steps"].sum() <= _AFFORDABLE
    if result.slow and affordable and not chosen:
        result = attempt(target.safer, _careful_settings(target), _THIN)
    return result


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


def _careful_settings(target: Target) -> dict[str, Any]:
    adaptation = "diag" if target.size > _WIDE else "low_rank"
    return {"tune": 1000, "target_accept": 0.98, "adaptation": adaptation}


def _start(size: int, seed: int) -> Array:
    """A chain's first point: spread twice as widely as a standard normal's mass."""
    return np.random.default_rng(seed).uniform(-2, 2, size)


def _run(
    target: Target, seed: int, progressbar: bool, settings: dict[str, Any]
) -> tuple[Array, Stats]:
    import nutpie
    from nutpie.compile_pymc import CompiledPyMCModel
    from nutpie.sample import in_notebook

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
    # nutpie's bar suits a notebook, but is wider than a terminal.
    theirs = progressbar and in_notebook()
    ours, latest = progressbar and not theirs, deque[Any](maxlen=1)
    with one_thread():
        running = nutpie.sample(
            model,
            seed=seed,
            progress_bar=theirs,
            progress_callback=latest.append if ours else None,
            return_raw_trace=True,
            blocking=False,
            **settings,
        )
        try:
            total = settings["chains"] * (settings["tune"] + settings["draws"])
            trace = _watch(running, latest, total) if ours else running.wait()
            traces, statistics = trace.get_arrow_trace()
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


def _watch(running: Any, latest: deque[Any], total: int) -> Any:
    """Wait for the trace, with a bar if that takes a while. `latest` holds the chains' progress."""
    traces: list[Any] = []

    def finishes(seconds: float) -> bool:
        with suppress(TimeoutError):
            traces.append(running.wait(timeout=seconds))
        return bool(traces)

    def advances() -> Iterator[int]:
        shown = 0
        while not finishes(0.1):
            done = sum(chain.finished_draws for chains in list(latest) for chain in chains)
            yield done - shown
            shown = done

    if not finishes(0.5):
        for _ in progress(advances(), total, "Sampling", True, size=int):
            pass
    return traces[0]


def _column(batch: Any, name: str, rows: slice) -> NDArray[Any]:
    import pyarrow

    column = pyarrow.array(batch.column(name))[rows]
    return np.asarray(column.flatten() if hasattr(column, "flatten") else column)
