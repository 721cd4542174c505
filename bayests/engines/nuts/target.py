"""The density that NUTS samples: a prior and a likelihood as numbers, and as a PyTensor graph."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayests.data.design import Design
from bayests.engines.draws import Draws
from bayests.engines.nuts.likelihood import add_likelihood, likelihood_numbers
from bayests.maths.arrays import Array, times
from bayests.maths.conjugate import invert_lower
from bayests.priors.base import Bound, Form, Tensor

#: The most coordinates for which a dense correction of the chart pays.
_REFITTED = 400
#: The most multiplications in the likelihood for which loops beat calls to BLAS.
_FEW = 4000


@dataclass(frozen=True, eq=False)
class Target:
    """A posterior in the sampler's coordinates: the prior's first, then the likelihood's.

    Attributes
    ----------
    numbers : every array that the graph reads. Other data or settings change only these.
    extras : the name and shape of each unknown that is reported beside `B` and `cov`.
    """

    design: Design
    form: Form
    numbers: dict[str, NDArray[Any]]
    extras: tuple[tuple[str, tuple[int, ...]], ...]

    @classmethod
    def of(cls, prior: Bound, design: Design, student_t: bool, gaps: bool) -> "Target":
        """The posterior of a design, with its missing values as unknowns if `gaps`."""
        form = prior.form(design.bridged if gaps else design)
        likelihood = likelihood_numbers(design, student_t, gaps)
        assert not likelihood.keys() & form.numbers.keys()
        extras = form.extras + (("nu", ()),) * student_t
        if gaps:
            extras += (("missing", likelihood["guess"].shape),)
        numbers = {**form.numbers, **likelihood}
        if len(extras) > len(form.extras):
            numbers["split"] = np.intp(form.size)
        if student_t and not (gaps or form.rough or "mix" in numbers) and form.size < _REFITTED:
            # The prior's chart assumes Gaussian shocks. `laplace.recentred` will correct it.
            numbers |= {"outer_shift": np.zeros(form.size + 1), "outer_mix": np.eye(form.size + 1)}
        return cls(design, form, {k: np.asarray(v, order="C") for k, v in numbers.items()}, extras)

    @property
    def size(self) -> int:
        """The number of coordinates."""
        own = self.extras[len(self.form.extras) :]
        return self.form.size + sum(math.prod(shape) for _, shape in own)

    @property
    def reported(self) -> int:
        """The length of the graph's report of one draw."""
        design = self.design
        return (design.k + design.n) * design.n + sum(math.prod(shape) for _, shape in self.extras)

    @property
    def rough(self) -> bool:
        """Whether the coordinates are only roughly standard normal."""
        return self.form.rough or ("split" in self.numbers and "outer_mix" not in self.numbers)

    @property
    def safer(self) -> "Target":
        """The same posterior in the prior's safer chart, or in the same one if it has no other."""
        return replace(self, numbers={**self.numbers, **self.form.safer})

    @cached_property
    def types(self) -> tuple[tuple[str, str, int], ...]:
        """The name, dtype and rank of each input. All lengths are free."""
        return tuple((name, each.dtype.name, each.ndim) for name, each in self.numbers.items())

    @property
    def small(self) -> bool:
        """Whether its matrices are so small that loops multiply them best."""
        return self.numbers["rows"].size * self.design.n <= _FEW

    @property
    def structure(self) -> Hashable:
        """All that the compiled code depends on."""
        build = self.form.build
        return build.__module__, build.__name__, self.form.options, self.types, self.small

    def graph(self) -> tuple[list[Tensor], Tensor, list[Tensor]]:
        """The inputs (`z`, then `numbers`), the log density of `z`, and a draw's reported parts."""
        import pymc as pm
        import pytensor.tensor as pt
        from pytensor.graph import graph_replace

        z = pt.dvector("z")
        numbers = {
            name: pt.tensor(name, dtype=dtype, shape=(None,) * rank)
            for name, dtype, rank in self.types
        }
        ours = theirs = z
        if "outer_mix" in numbers:
            ours = numbers["outer_shift"] + numbers["outer_mix"] @ z
        if "split" in numbers:
            ours, theirs = ours[: numbers["split"]], ours[numbers["split"] :]
        with pm.Model(model=None, check_bounds=False) as model:
            piece = self.form.build(numbers, ours, *self.form.options)
            piece = add_likelihood(numbers, theirs, piece)
        values = {
            model.rvs_to_values[variable]: model.rvs_to_values[variable].type.filter_variable(value)
            for variable, value in piece.values.items()
        }
        outputs = [model.logp(), *model.replace_rvs_by_values([piece.stacked, *piece.extras])]
        logp, *report = graph_replace(outputs, values, strict=False)
        return [z, *numbers.values()], logp + piece.log_jacobian, report

    def draws(self, reports: Array) -> Draws:
        """Parameters from the graph's reports (chain, draw, reported)."""
        k, n = self.design.k, self.design.n
        flat = reports.reshape(-1, reports.shape[-1])
        stacked = flat[:, : (k + n) * n].reshape(len(flat), k + n, n)
        root = invert_lower(stacked[:, k:].mT)
        extras, start = {}, (k + n) * n
        for name, shape in self.extras:
            extras[name] = (
                flat[:, start : start + math.prod(shape)].reshape(len(flat), *shape).copy()
            )
            start += math.prod(shape)
        weights = times(-root, stacked[:, :k].mT).mT
        return Draws(self.design, weights, times(root, root.mT), extras, len(reports))
