"""A PyMC distribution written as plain data."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayests.errors import ModelError
from bayests.priors.settings import Numbers, freeze

#: The location and scale parameters of the commonest families. These are checked without loading
#: PyMC, and the sampler's coordinates allow for them.
LOCATION_SCALE = {
    "Normal": ("mu", "sigma"),
    "StudentT": ("mu", "sigma"),
    "Cauchy": ("alpha", "beta"),
    "Laplace": ("mu", "b"),
    "Logistic": ("mu", "s"),
}
#: The families that can be positive and have a bound other than 0.
BOUNDED = (
    "Beta",
    "Kumaraswamy",
    "LogitNormal",
    "Pareto",
    "Triangular",
    "TruncatedNormal",
    "Uniform",
)
_POSITIVE = {"HalfNormal": "sigma", "HalfCauchy": "beta", "Exponential": "lam"}


@dataclass(frozen=True, init=False, repr=False)
class Dist:
    """A continuous PyMC family by name, with its parameters: `Dist("HalfCauchy", beta=2.5)`.

    A parameter is one number, or an array shaped like the variable that the prior is for.
    """

    family: str
    parameters: dict[str, Numbers]

    def __init__(self, family: str, **parameters: Numbers) -> None:
        object.__setattr__(self, "family", family)
        frozen = {name: freeze(f"{name} of {family}", value) for name, value in parameters.items()}
        object.__setattr__(self, "parameters", frozen)
        if not isinstance(family, str):
            raise ModelError(f'Name the family as text, as in Dist("Normal"), not {family!r}.')
        if family in _POSITIVE and set(frozen) == {_POSITIVE[family]}:
            freeze(f"{_POSITIVE[family]} of {family}", frozen[_POSITIVE[family]], positive=True)
        elif family != "StudentT" and set(frozen) == set(LOCATION_SCALE.get(family, ["?"])):
            scale = LOCATION_SCALE[family][1]
            freeze(f"{scale} of {family}", frozen[scale], positive=True)
        else:
            self._check_with_pymc()

    def __repr__(self) -> str:
        listed = "".join(f", {name}={value!r}" for name, value in self.parameters.items())
        return f"Dist({self.family!r}{listed})"

    def __hash__(self) -> int:
        return hash(repr(self))

    @property
    def is_positive(self) -> bool:
        """Whether the family puts no mass below zero."""
        if self.family in _POSITIVE or self.family in LOCATION_SCALE:
            return self.family in _POSITIVE
        import pymc as pm

        below = pm.logp(self._variable(), -1e-9).eval(mode="FAST_COMPILE")
        return bool(np.all(below == -np.inf))

    def _variable(self) -> Any:
        import pymc as pm

        # One entry of each parameter would hide a bad value elsewhere, so all are passed.
        values = {name: _entries(value) for name, value in self.parameters.items()}
        return getattr(pm, self.family).dist(**values)

    def _check_with_pymc(self) -> None:
        import pymc as pm
        from pymc.distributions import continuous

        families = set(continuous.__all__) - {"Interpolated", "PolyaGamma"}
        if self.family not in families:
            raise ModelError(
                f"{self.family!r} is not a continuous PyMC family. "
                f"Choose one of {', '.join(sorted(families))}."
            )
        # PyMC's constructors swallow keywords that they do not know.
        signature = inspect.signature(getattr(pm, self.family).dist).parameters.values()
        known = [
            each.name
            for each in signature
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        if not set(self.parameters) <= set(known):
            raise ModelError(f"{self!r} has wrong parameters for PyMC: it takes {known}.")
        try:
            pm.logp(self._variable(), 0.5).eval(mode="FAST_COMPILE")
        except (TypeError, ValueError, AssertionError) as error:
            reason = str(error).splitlines()[0]
            raise ModelError(f"{self!r} has wrong parameters for PyMC: {reason}") from None


def _entries(value: Numbers) -> Any:
    """A parameter as an array. Labels are sorted, so that two parameters' entries pair up."""
    if isinstance(value, dict):
        return np.array(np.broadcast_arrays(*(_entries(value[key]) for key in sorted(value))))
    return np.array(value)


def check_dist(name: str, value: object) -> None:
    """Raise a `ModelError` unless `value` is a `Dist` or None."""
    if not isinstance(value, Dist | None):
        raise ModelError(
            f'{name} must be a Dist, such as Dist("Normal", mu=0, sigma=1), not {value!r}.'
        )
