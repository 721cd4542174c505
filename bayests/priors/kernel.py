"""A loop with a hand-written gradient, as one PyTensor operation.

A recursion written with `scan` is slow to compile and to run, and one that is unrolled must be
compiled again for every order. A kernel is compiled once for all sizes.
"""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, grad_not_implemented
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import register_funcify_and_cache_key

from bayests.maths import small
from bayests.priors.base import Tensor

type Loop = Callable[..., Any]


@dataclass(unsafe_hash=True, repr=False)
class Kernel(Op):  # type: ignore[misc]
    """`forward(*inputs)`, which returns new arrays with `ranks` dimensions, or floats for 0.

    Gradients pass from the first `results` outputs to the first `unknowns` inputs, through
    `backward(*inputs, *outputs, *gradients)`. Other outputs record what `backward` needs.
    """

    forward: Loop
    ranks: tuple[int, ...]
    backward: Loop | None = None
    unknowns: int = 2
    results: int = 1

    def __str__(self) -> str:
        return self.forward.__name__

    def on(self, *inputs: Any) -> list[Tensor]:
        """The outputs at these inputs. Both are tensors, where the operation itself has floats."""
        tensors = [pt.as_tensor(each, dtype="float64") for each in inputs]
        outputs = self(*(x if x.ndim else ps.as_scalar(x) for x in tensors), return_list=True)
        return [pt.as_tensor(each) for each in outputs]

    def make_node(self, *inputs: Any) -> Any:
        outputs = [
            pt.tensor(dtype="float64", shape=(None,) * rank) if rank else ps.float64()
            for rank in self.ranks
        ]
        return Apply(self, inputs, outputs)

    def perform(self, node: Any, inputs: Sequence[Any], storage: Any) -> None:
        results = _compiled(self.forward)(*(np.array(each, order="C")[()] for each in inputs))
        for cell, result in zip(storage, results if len(storage) > 1 else [results], strict=True):
            cell[0] = np.asarray(result)[()]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Tensor]:
        assert self.backward is not None
        assert all(isinstance(each.type, DisconnectedType) for each in cotangents[self.results :])
        unknowns = inputs[: self.unknowns]
        adjoint = Kernel(self.backward, tuple(each.ndim for each in unknowns))
        slopes = adjoint(*inputs, *outputs, *cotangents[: self.results], return_list=True)
        fixed = [grad_not_implemented(self, place, each) for place, each in enumerate(inputs)]
        shaped = [
            pt.specify_shape(slope, x.type.shape) if x.ndim else slope
            for slope, x in zip(slopes, unknowns, strict=True)
        ]
        return shaped + fixed[self.unknowns :]


@cache
def _compiled(loop: Loop, inner: bool = False) -> Any:
    """An `inner` loop is called only from other compiled code, and needs no wrapper."""
    return numba.njit(
        loop,
        fastmath={"reassoc", "contract"},
        error_model="numpy",
        no_cpython_wrapper=inner,
        no_cfunc_wrapper=True,
    )


@register_funcify_and_cache_key(Kernel)  # type: ignore[untyped-decorator]
def _for_numba(op: Kernel, **_: Any) -> tuple[Any, str]:
    source = b"".join(Path(inspect.getfile(each)).read_bytes() for each in (op.forward, small))
    return _compiled(op.forward, inner=True), hashlib.sha256(source + str(op).encode()).hexdigest()
