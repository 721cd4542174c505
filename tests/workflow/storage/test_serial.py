import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayests as bt
from bayests import priors
from bayests.priors.mixture import Smoothers
from bayests.workflow.storage.serial import model_from_dict, model_to_dict

SPECS = [
    bt.AR(),
    bt.AR([1, 12], trend="ct", seasonal={365.25: 2, 7: 3}, volatility=[1, 2], presample=[0.1]),
    bt.VAR(2, priors.Minnesota(0.2, own_lag={"kind": 1, "family": 0}), transform={"kind": "log"}),
    bt.AR(1, priors.Independent(sigma=priors.Dist("HalfCauchy", beta=2.5)), seasonal=True),
    bt.AR(3, Smoothers(0.5, (2,), {"kind": {"none": 1.0}})),
    bt.AutoAR(seasonal=None, transform=None),
    bt.AutoAR(seasonal=[7, 365.25]),
    priors.Normal([[1, 2]], 1, 0.1),
    priors.NormalInverseWishart(scale=[[2, 1], [1, 2]]),
    priors.Flat(),
    priors.Dist("Normal", mu=[0, 1], sigma=1 / 3),
]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: type(spec).__name__)
def test_a_specification_survives_json(spec):
    assert model_from_dict(json.loads(json.dumps(model_to_dict(spec)))) == spec


def test_toml_takes_bare_names_any_case_and_none():
    text = 'kind = "var"\nlags = [1, 4]\nprior = "FLAT"\nseasonal = {12 = 2}\ntransform = "none"'
    assert model_from_dict(tomllib.loads(text)) == bt.VAR([1, 4], priors.Flat(), seasonal={12: 2})


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({}, "model.kind is missing. Choose one of AR, VAR, AutoAR"),
        ({"kind": "Fit"}, "model.kind='Fit' is not known"),
        ({"kind": "AR", "lag": 2}, "model.lag is not a setting. AR takes lags, prior"),
        ({"kind": "AR", "trend": "t"}, "model.trend='t' is not known. Choose one of 'n'"),
        ({"kind": "AR", "prior": "VAR"}, "model.prior='VAR' is not known. Choose .*Minnesota"),
        ({"kind": "AR", "prior": "normal"}, "model.prior.mean is missing"),
        ({"kind": "AR", "prior": {"kind": "Minnesota", "decay": "x"}}, "model.prior.decay must"),
        ({"kind": "Independent", "sigma": {"beta": 1}}, "model.sigma.family is missing"),
        ({"kind": "AR", "seasonal": {"year": 2}}, "model.seasonal has the key 'year'"),
    ],
)
def test_a_fault_is_named_with_its_place(mapping, message):
    with pytest.raises(bt.ModelError, match=message):
        model_from_dict(mapping, "model")


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


@given(st.sampled_from(["lags", "prior", "seasonal", "transform", "presample"]), values)
def test_any_value_gives_a_model_or_one_line(key, value):
    try:
        outcome = model_from_dict({"kind": "AR", key: value})
    except bt.ModelError as error:
        outcome = str(error)
    assert isinstance(outcome, bt.AR) or len(outcome.splitlines()) == 1
