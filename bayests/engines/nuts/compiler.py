"""Compile a target's graph to C callbacks, once for each structure, and keep them on disk.

A later process loads the machine code through numba's cache, without importing PyMC or building
the graph. The cache is in the user's own directory, keyed by the library versions and by our own
source. numba writes it atomically, and losing it costs only another compilation.
"""

import ctypes
import gc
import hashlib
import math
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import platformdirs
from numpy.typing import NDArray

from bayests.engines.nuts.target import Target

_LIBRARIES = ("bayests", "pymc", "pytensor", "numba", "llvmlite", "numpy", "scipy")
#: The folders whose code can end up in a graph.
_BUILDERS = ("maths", "priors", "engines/nuts")

# nutpie's two callbacks. `data` points to each input's address and lengths, as `pack` lays them.
_SOURCE = """\
def logp(size, position, gradient, density, data):
    inputs = (carray(position, size),) + {inputs}
    try:
        value, slope = function(*inputs)
        total = density[0] = value.item()
        for i in range(size):
            gradient[i] = slope[i]
            total += slope[i]
        return 0 if math.isfinite(total) else 3
    except Exception:
        return 1


def expand(size, length, position, out, data):
    inputs = (carray(position, size),) + {inputs}
    report, i = reporter(*inputs), 0
{copies}    return 0
"""
_COPY = """\
    for value in report[{}].flat:
        out[i] = value
        i += 1
"""


class Callbacks(NamedTuple):
    """The compiled log density with its gradient, and the compiled report of a draw."""

    logp: Any
    expand: Any


_loaded: dict[Hashable, Callbacks] = {}
_lock = threading.Lock()


def cache_directory() -> Path:
    """Where compiled models are kept: `BAYESTS_CACHE_DIR`, or the user's cache directory."""
    return Path(os.environ.get("BAYESTS_CACHE_DIR") or platformdirs.user_cache_dir("bayests"))


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the garbage collector, whose passes slow down a long import or compilation."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def callbacks(target: Target, announce: bool = False) -> Callbacks:
    """The callbacks for the target's structure, from memory, from disk, or newly compiled."""
    with _lock:
        if target.structure not in _loaded:
            key = _key(target)
            try:
                _loaded[target.structure] = _load(
                    target, _private(cache_directory()) / key, announce
                )
            except Exception:
                # A cache that is damaged, shared or read-only must cost no more than time.
                with tempfile.TemporaryDirectory() as fresh:
                    _loaded[target.structure] = _load(target, Path(fresh) / key, announce)
        return _loaded[target.structure]


def pack(target: Target) -> NDArray[np.int64]:
    """The `data` argument of the callbacks. It is valid for as long as `target` lives."""
    arrays = target.numbers.values()
    return np.array([each for array in arrays for each in (array.ctypes.data, *array.shape)])


def evaluate(target: Target, z: NDArray[np.float64]) -> tuple[float, Any, Any]:
    """The compiled log density, its gradient and the report at one point."""
    compiled, data = callbacks(target), pack(target)
    z, density = np.array(z, dtype=float), np.full(1, np.nan)
    gradient, report = np.full(target.size, np.nan), np.full(target.reported, np.nan)

    def pointers(*arrays: NDArray[Any]) -> list[Any]:
        return [
            array.ctypes.data_as(ctypes.POINTER(np.ctypeslib.as_ctypes_type(array.dtype)))
            for array in arrays
        ]

    compiled.logp.ctypes(target.size, *pointers(z, gradient, density, data))
    compiled.expand.ctypes(target.size, target.reported, *pointers(z, report, data))
    return float(density[0]), gradient, report


def _key(target: Target) -> str:
    """A digest of the structure, the library versions, and the source that builds the graph."""
    package = Path(__file__).parents[2]
    paths = [path for part in _BUILDERS for path in (package / part).glob("*.py")]
    # A prior from outside the package has its own file.
    paths += filter(Path.is_file, [Path(target.form.build.__code__.co_filename)])
    digest = hashlib.sha256(repr((_versions(), target.structure)).encode())
    for path in sorted(paths):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:32]


@cache
def _versions() -> list[str]:
    return [sys.version, *map(version, _LIBRARIES)]


def _private(directory: Path) -> Path:
    """`directory`, which holds code that will be run, so no one else may write to it."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = directory.stat()
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"{directory} is not private")
    return directory


def _load(target: Target, folder: Path, announce: bool) -> Callbacks:
    import numba

    inputs, slot = [], 0
    for _, dtype, rank in target.types:
        lengths = "".join(f"data[{slot + 1 + axis}], " for axis in range(rank))
        inputs.append(f"carray(pointer(data[{slot}]), ({lengths}), np.{dtype})")
        slot += 1 + rank
    # A sum of tuples, because numba cannot compile a call with more than 30 arguments.
    source = _SOURCE.format(
        inputs=" + ".join(f"({each},)" for each in inputs),
        copies="".join(map(_COPY.format, range(1 + len(target.extras)))),
    )
    # numba files its cache beside a function's source, so the source needs a place on disk.
    path = folder / "callbacks.py"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
            file.write(source)
        Path(file.name).replace(path)

    module = sys.modules[f"_bayests_{folder.name}"] = ModuleType(f"_bayests_{folder.name}")
    vars(module).update(math=math, np=np, carray=numba.carray, pointer=_pointer())
    exec(compile(source, path, "exec"), vars(module))
    integer, reals, integers = (
        numba.uint64,
        numba.types.CPointer(numba.double),
        numba.types.CPointer(numba.int64),
    )
    signatures = {
        "logp": numba.int64(integer, reals, reals, reals, integers),
        "expand": numba.int64(integer, integer, reals, reals, integers),
    }

    def build() -> Callbacks:
        return Callbacks(
            *(
                numba.cfunc(each, cache=True)(getattr(module, name))
                for name, each in signatures.items()
            )
        )

    try:
        # On a cache hit numba never looks for `function` and `reporter`.
        return build()
    except numba.TypingError:
        from bayests.engines.nuts.lowering import lower

        if announce:
            print("Compiling this kind of model, once on this machine ...", file=sys.stderr)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", numba.NumbaPerformanceWarning)
            warnings.filterwarnings("ignore", "Loop fusion failed")
            vars(module).update(zip(("function", "reporter"), lower(target), strict=True))
            return build()


@cache
def _pointer() -> Any:
    """A numba function that turns an address into a pointer."""
    import numba

    def pointer(context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(numba.types.voidptr))

        return numba.types.voidptr(address), generate

    return numba.extending.intrinsic(pointer)
