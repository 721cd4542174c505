"""Run nutpie on a compiled target."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayests.engines.nuts import compiler
from bayests.engines.nuts.target import Target
from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.maths.threads import one_thread
from bayests.progress import progress

type Stats = dict[str, NDArray[Any]]

_STATS = ("diverging", "depth", "maxdepth_reached", "n_steps", "step_size", "energy", "logp")


def run_chains(
    target: Target, seed: int, progressbar: bool, settings: dict[str, Any]
) -> tuple[Array, Stats]:
    """The reports (chain, draw, reported) and the statistics, under nutpie's `settings`."""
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


def _start(size: int, seed: int) -> Array:
    """A chain's first point: spread twice as widely as a standard normal's mass."""
    return np.random.default_rng(seed).uniform(-2, 2, size)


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
