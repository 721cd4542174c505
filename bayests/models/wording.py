"""A model in words and as an equation."""

from collections.abc import Mapping
from itertools import groupby
from typing import TYPE_CHECKING

from bayests.data.transforms import WORDS
from bayests.errors import counted

if TYPE_CHECKING:
    from bayests.models.specification import Autoregression


def model_name(model: "Autoregression") -> str:
    """Such as "AR(2)" or "VAR(lags 1, 2, 12)"."""
    lags = model.lags if isinstance(model.lags, int) else f"lags {', '.join(map(str, model.lags))}"
    return f"{type(model).__name__}({lags})"


def equation(model: "Autoregression", exog: bool = False) -> str:
    """The model's equation as plain text."""
    lags = []
    # Only consecutive lags are left to an ellipsis, which would otherwise imply the absent ones.
    for _, run in groupby(enumerate(model.lag_list), lambda pair: pair[1] - pair[0]):
        own = [f"coefs[{lag}] y[t-{lag}]" for _, lag in run]
        lags += [own[0], "...", own[-1]] if len(own) > 3 else own
    terms = ["intercept"] * (model.trend != "n") + lags
    terms += ["beta x[t]"] * bool(exog or model.trend == "ct" or model.seasonal)
    scale = "sigma²" if model.univariate else "cov"
    scale = "volatility[t]² " * (model.volatility is not None) + scale
    law = f"N(0, {scale})" if model.innovations == "normal" else f"StudentT(nu, 0, {scale})"
    return f"y[t] = {' + '.join([*terms, 'e[t]'])},   e[t] ~ {law}"


def describe_model(model: "Autoregression", exog: bool = False) -> str:
    """The model's name and terms, its equation and its prior, on a line each."""
    features = {"n": ["no intercept"], "c": ["an intercept"], "ct": ["an intercept", "a trend"]}[
        model.trend
    ]
    if isinstance(model.seasonal, Mapping):
        features += [
            f"{counted(k, 'harmonic')} of period {period:g}" for period, k in model.seasonal.items()
        ]
    elif model.seasonal:
        features += [
            "seasonal effects" + ("" if model.seasonal is True else f" of period {model.seasonal}")
        ]
    features += ["exogenous regressors"] * exog
    features += ["changing volatility"] * (model.volatility is not None)
    listed = ", ".join(features[:-1]) + " and " * (len(features) > 1) + features[-1]
    scale = ""
    if isinstance(model.transform, Mapping):
        named = [f"{name} in {WORDS[kind]}" for name, kind in model.transform.items() if kind]
        scale = f" ({', '.join(named)})" if named else ""
    elif model.transform:
        scale = f", in {WORDS[model.transform]}"
    return (
        f"{model_name(model)} with {listed}{scale}\n{equation(model, exog)}\nPrior: {model.prior}"
    )
