"""How the cores are used: blocks of draws side by side, and no threads within BLAS.

Our matrices are small and many. BLAS threads spend longer waiting for each other on those than
working, and they compete with the sampler's chains.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

#: With fewer blocks than this, starting threads costs more than it saves.
_MANY_BLOCKS = 12
_MOST_THREADS = 4

_lock = threading.Lock()
_holders = 0
_limiter: Any = None


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy brings a BLAS of its own, which must be loaded first)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS to one thread, as a context or a decorator. The last to leave restores it."""
    global _holders, _limiter
    with _lock:
        if not _holders:
            _limiter = _blas().limit(limits=1)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limiter.restore_original_limits()


def in_blocks(work: Callable[[slice], None], size: int, step: int) -> None:
    """Call `work` on each run of `step` among `size` items. The runs must be independent."""
    blocks = [slice(start, min(start + step, size)) for start in range(0, size, step)]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if len(blocks) < _MANY_BLOCKS or cores == 1:
        for block in blocks:
            work(block)
        return
    with one_thread(), ThreadPoolExecutor(min(cores or 1, _MOST_THREADS)) as pool:
        list(pool.map(work, blocks))
