"""What a prior is: settings, which the data turn into numbers, which feed both engines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from bayests.data.design import Design
from bayests.errors import ModelError
from bayests.maths.posterior import Law, Posterior

#: A PyTensor variable. PyTensor loads only when a model is built, and has no static types.
type Tensor = Any


def call_text(settings: Any) -> str:
    """The call that makes a dataclass, leaving out its defaults and shortening long tuples."""
    shown = []
    for each in fields(settings):
        value = getattr(settings, each.name)
        if each.repr and (each.default is MISSING or value != each.default):
            long = isinstance(value, tuple) and len(repr(value)) > 200
            shown.append(f"{each.name}={f'<{len(value)} values>' if long else repr(value)}")
    return f"{type(settings).__name__}({', '.join(shown)})"


class Prior(ABC):
    """The settings of a prior. Subclasses are frozen dataclasses of plain, JSON-able values."""

    @abstractmethod
    def bind(self, design: Design) -> "Bound":
        """Fix every number of the prior, reading default scales from the data."""

    def __repr__(self) -> str:
        return call_text(self)


class Layout(Protocol):
    """Declares variables in the readable PyMC model, under the names and dims of the posterior."""

    design: Design
    #: Whether the model is an AR, whose variables have no `series` dimension.
    univariate: bool

    def block(
        self,
        name: str,
        family: str,
        parameters: Mapping[str, Any],
        part: str,
        unit: NDArray[Any] | None = None,
    ) -> Tensor:
        """Declare `name` with the dims of `part` ("intercept", "beta" or "coefs").

        The parameters and the result are shaped like that part's rows of `B`: (rows, n). So is
        `unit`, the size of a step in each entry for `pm.sample`, which suits unbounded families.
        """


class Piece(NamedTuple):
    """A prior inside the sampler's model, as a function of the sampler's coordinates.

    Attributes
    ----------
    stacked : (k + n, n) `[-B W; W]`, with `W` the upper triangle whose `W W'` is the inverse of
        `cov`. The standardized shocks are `[X Y] @ stacked`.
    values : for each free variable of the PyMC model, its unconstrained value.
    log_jacobian : of the map from the coordinates to `values`, up to a constant.
    extras : further variables to report, in the order of `Form.extras`.

    `stacked` and `extras` may be written in terms of the free variables.
    """

    stacked: Tensor
    values: dict[Tensor, Tensor]
    log_jacobian: Tensor = 0.0
    extras: tuple[Tensor, ...] = ()


@dataclass(frozen=True, eq=False)
class Form:
    """A prior as the NUTS engine takes it.

    `build(numbers, z, *options)` runs inside a PyMC model, with `numbers` as symbolic inputs and
    `z` the sampler's `size` coordinates, under which the posterior should be near a standard
    normal. Its code is compiled once for each `options`, so it may use no other state.

    Attributes
    ----------
    extras : the name and shape of each of `Piece.extras`.
    rough : whether the coordinates are only roughly standard, so that tuning needs longer.
    safer : replacements for some `numbers`, which give a slower chart for when this one fails.
    findings : reasons to doubt the draws, which the draws themselves would not show.
    """

    build: Callable[..., Piece]
    options: tuple[Hashable, ...]
    numbers: Mapping[str, NDArray[Any] | float]
    size: int
    extras: tuple[tuple[str, tuple[int, ...]], ...] = ()
    rough: bool = False
    safer: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    findings: tuple[str, ...] = ()


class Bound:
    """A prior with all its numbers fixed. It serves any design with the same columns."""

    #: Whether `posterior` exists.
    has_closed_form = False
    #: Whether `posterior` fills gaps where they are lags, and so loses only their own rows.
    bridges_gaps = False
    #: Whether the prior adds the density of the rows before the first equation.
    models_first_rows = False

    @property
    def has_pymc_form(self) -> bool:
        """Whether NUTS can sample under this prior."""
        return type(self).form is not Bound.form

    @property
    def law(self) -> Law | None:
        """The prior itself, where it is proper and can be drawn from without PyMC."""
        return None

    def posterior(self, design: Design) -> Posterior:
        """The exact posterior after the design's complete rows, under Gaussian shocks.

        The evidence is that of `design.factor`: the weighted rows on the model's scale.
        """
        raise ModelError('This prior has no closed form. Use method="nuts".')

    def declare(self, layout: Layout) -> tuple[Tensor, Tensor]:
        """Add the prior to the readable PyMC model; return `B` and the Cholesky factor of `cov`."""
        raise ModelError('This prior has no PyMC form. Use method="exact".')

    def form(self, design: Design) -> Form:
        """The prior for the NUTS engine, in coordinates fitted to `design`."""
        raise ModelError('This prior has no PyMC form. Use method="exact".')
