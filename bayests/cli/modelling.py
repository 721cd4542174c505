"""The model that the options of `bayests forecast` spell out."""

import tomllib
from dataclasses import fields, replace
from typing import Any

import pandas as pd

import bayests
from bayests.cli.options import Fitting, numbers
from bayests.cli.terminal import say
from bayests.errors import ModelError
from bayests.models.specification import Autoregression, Specification
from bayests.workflow.storage.serial import model_from_dict


def model_of(fitting: Fitting, frame: pd.DataFrame | None) -> Specification:
    """The model for `frame`, or else for each of many series."""
    settings = _settings(fitting)
    kind = "AR" if frame is None or frame.shape[1] == 1 else "VAR"
    # The automatic models set their own prior, trend and differences, and need no sampler.
    automatic = {field.name for field in fields(getattr(bayests, f"Auto{kind}"))} - {"lags"}
    differenced = fitting.transform in ("diff", "logdiff")
    by_hand = settings.keys() - automatic or differenced or fitting.method == "nuts"
    model: Specification = model_from_dict({"kind": kind if by_hand else f"Auto{kind}", **settings})
    if not isinstance(model, Autoregression) or "lags" in settings:
        return model
    if frame is None:
        raise ModelError("These options set the model for every series. Give its --lags too.")
    chosen = bayests.AutoVAR(transform=model.transform).problem(frame).model
    say("The lags are chosen by their evidence. Use --lags to set them.")
    return replace(model, lags=chosen.lags)


def _settings(fitting: Fitting) -> dict[str, Any]:
    """The model's arguments that are given, as a TOML spec would hold them."""
    settings: dict[str, Any] = {"trend": fitting.trend, "transform": fitting.transform}
    if fitting.lags is not None:
        settings["lags"] = _one_or_several("--lags", fitting.lags)
    if fitting.prior is not None:
        settings["prior"] = _prior(fitting.prior)
    if fitting.seasonal in ("auto", "none"):
        settings["seasonal"] = True if fitting.seasonal == "auto" else "none"
    elif fitting.seasonal is not None:
        settings["seasonal"] = _one_or_several("--seasonal", fitting.seasonal)
    return {name: value for name, value in settings.items() if value is not None}


def _one_or_several(option: str, text: str) -> float | list[float]:
    values = numbers(option, text)
    return values if len(values) > 1 else values[0]


def _prior(text: str) -> dict[str, Any] | str:
    """`name` or `name(key=value, ...)`, whose settings are read as an inline TOML table."""
    name, _, settings = text.strip().removesuffix(")").partition("(")
    if not settings:
        return name
    try:
        return {**tomllib.loads(f"prior = {{{settings}}}")["prior"], "kind": name.strip()}
    except tomllib.TOMLDecodeError:
        raise ModelError(
            f"--prior {text!r} cannot be read. Write a name, or a name with settings as in "
            "'minnesota(tightness=0.2, own_lag=\"auto\")'."
        ) from None
