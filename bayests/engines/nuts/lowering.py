"""Turn a target's graph into numba functions."""

from typing import Any

import pytensor
import pytensor.tensor as pt
from pytensor.graph import rewrite_graph
from pytensor.graph.rewriting.basic import dfs_rewriter, node_rewriter
from pytensor.link.numba.dispatch import numba_funcify
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.math import Dot

from bayests.engines.nuts.target import Target
from bayests.maths.small import dot, transposed_dot
from bayests.priors.kernel import Kernel

#: Where among PyTensor's rewrites ours runs: after the algebra, before loops are fused.
_POSITION = 2.5


def lower(target: Target) -> list[Any]:
    """Two functions of the graph's inputs: the log density with its gradient, and the report."""
    inputs, logp, report = target.graph()
    # Checks of parameters are left out: the settings were checked, and the chart keeps to bounds.
    unchecked = "local_remove_check_parameter"
    logp = rewrite_graph(logp, include=["canonicalize", "stabilize", unchecked])
    mode = pytensor.compile.get_mode("NUMBA").including("local_remove_all_assert", unchecked)
    if target.small:
        mode = mode.register((dfs_rewriter(_dot_by_loops), _POSITION))
    functions = []
    # Our cache holds the whole, so PyTensor's own would only add a wrapper around each operation.
    with pytensor.config.change_flags(numba__cache=False):
        for outputs in ([logp, pytensor.grad(logp, inputs[0])], report):
            made = pytensor.function(inputs, outputs, mode=mode, on_unused_input="ignore")
            functions.append(numba_funcify(made.maker.fgraph))
    return functions


@node_rewriter([Dot])  # type: ignore[untyped-decorator]
def _dot_by_loops(_: Any, node: Any) -> list[Any]:
    """Small products need no BLAS, whose lock holds up the chains and which is slow to compile."""
    (left, right), loop = node.inputs, dot
    if left.owner and isinstance(left.owner.op, DimShuffle) and left.owner.op.new_order == (1, 0):
        left, loop = left.owner.inputs[0], transposed_dot
    (product,) = Kernel(loop, (2,)).on(left, right)
    return [pt.specify_shape(product, node.outputs[0].type.shape)]
