import json
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import bayests as bt
from bayests import priors
from bayests.data.unknowns import Unknowns
from bayests.workflow.storage import labels, netcdf

ROWS = 60
FEW = {"draws": 20, "chains": 2, "seed": 0}
NAMES = ["a/b", "温度", "kind"]
MONTHS = pd.period_range("2001-01", periods=ROWS, freq="M", name="month")


def walk(index=MONTHS, n=1):
    steps = np.random.default_rng(0).normal(size=(len(index), n))
    return pd.DataFrame(50 + steps.cumsum(axis=0), index, NAMES[:n])


def reloaded(fit, folder):
    """The fit after saving and loading, once it has proved to be the same."""
    fit.save(folder / "fit.nc")
    loaded = bt.load(folder / "fit.nc")
    assert (loaded.model, loaded.problem.requested) == (fit.model, fit.problem.requested)
    assert (loaded.sampling, loaded.method) == (fit.sampling, fit.method)
    assert (loaded.notes, loaded.cautions) == (fit.notes, fit.cautions)
    pd.testing.assert_frame_equal(loaded.data, fit.data)
    xr.testing.assert_equal(loaded.idata, fit.idata)
    ours, theirs = (each.forecast(8, seed=1) for each in (loaded, fit))
    assert_array_equal(ours.paths, theirs.paths)
    pd.testing.assert_index_equal(ours.index, theirs.index)
    return loaded


@pytest.mark.parametrize(
    ("model", "n"),
    [
        (bt.AR(0, trend="n"), 1),
        (bt.AR([1, 12], priors.Flat(), "ct", {12: 2}, "logdiff"), 1),
        (bt.AR(3, priors.Normal(0, 1, 1)), 1),
        (bt.AR(2, priors.NormalInverseGamma()), 1),
        (bt.VAR(4, transform={"kind": "log"}, seasonal=True), 3),
        (bt.VAR(1, priors.NormalInverseWishart()), 2),
        (bt.VAR(2, priors.Normal(0, 1, [1, 2])), 2),
    ],
    ids=repr,
)
def test_every_model_comes_back(model, n, tmp_path):
    reloaded(model.fit(walk(n=n), **FEW), tmp_path)


@pytest.mark.parametrize(("name", "n"), [("AutoAR", 1), ("AutoVAR", 2)])
def test_an_automatic_choice_is_not_made_again(name, n, tmp_path, monkeypatch):
    fit = getattr(bt, name)().fit(walk(n=n), **FEW)
    monkeypatch.delattr(getattr(bt, name), "choose")
    assert reloaded(fit, tmp_path).log_evidence == pytest.approx(fit.log_evidence, rel=1e-12)


INDEXES = {
    "steps of five": pd.RangeIndex(10, 10 + 5 * ROWS, 5),
    "decimal years with a gap": pd.Index(np.round(1990 + np.arange(ROWS) / 12, 3)).delete(7),
    "fiscal quarters": pd.period_range("1990Q1", periods=ROWS, freq="Q-MAR"),
    "ancient years": pd.period_range("0622", periods=ROWS, freq="Y"),
    "year ends in nanoseconds": pd.date_range("1950", periods=ROWS, freq="YE", unit="ns"),
    "a clock change": pd.date_range("2021-10-28 10:00", periods=ROWS, freq="h", tz="Europe/Paris"),
    "a fixed offset": pd.date_range("2021-01-25 00:00+05:30", periods=ROWS, freq="15min"),
    "half months": pd.date_range("2020", periods=ROWS, freq="SMS"),
    "durations": pd.timedelta_range(0, periods=ROWS, freq="250ms"),
}


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_every_calendar_continues(index, tmp_path):
    fit = bt.AR().fit(walk(index), **FEW)
    ours, theirs = reloaded(fit, tmp_path).design.table.calendar, fit.design.table.calendar
    far = ours.future(1500), theirs.future(1500)
    assert_allclose(*far, rtol=1e-12) if index.dtype == float else assert_array_equal(*far)
    # Other programs decode the dates, which `load` does not.
    with xr.open_dataset(tmp_path / "fit.nc", group="observed_data") as observed:
        assert observed["time"].to_index().is_monotonic_increasing


def test_a_dateutil_zone_is_saved_by_its_name():
    index = pd.date_range("2021-03-10", periods=9, tz="dateutil/America/New_York")
    restored = labels.decode(*labels.encode(index))
    assert (list(restored), str(restored.tz)) == (list(index), "America/New_York")


def test_holidays_stay_holidays_even_at_the_end(tmp_path):
    data = walk(pd.bdate_range("2021-01-04", periods=ROWS))
    data.iloc[[2, 30, -1]] = np.nan
    loaded = reloaded(bt.AR(seasonal=True).fit(data, **FEW), tmp_path)
    assert loaded.forecast(1).index[0] == data.index[-1] + pd.offsets.BDay()


def test_regressors_exclusions_and_a_ragged_edge_come_back(tmp_path):
    data = walk(n=3)
    data.iloc[-1, 0] = data.iloc[-3, 1] = np.nan
    dates = pd.period_range("2000-06", periods=ROWS + 20, freq="M")
    exog = pd.DataFrame({"x/y": np.sin(np.arange(len(dates)))}, dates)
    fit = bt.VAR(2).fit(data, exog, "exact", exclude="2002", **FEW)
    loaded = reloaded(fit, tmp_path)
    pd.testing.assert_frame_equal(loaded.design.exog, exog)
    assert_array_equal(loaded.design.excluded, MONTHS.year == 2002)


def test_a_sampled_fit_keeps_its_gaps_statistics_and_findings(tmp_path):
    data = walk()
    data.iloc[[10, -2]] = np.nan
    exact, rng = bt.AR(2).fit(data, method="exact", **FEW), np.random.default_rng(1)
    prior = priors.Independent(sigma=priors.Dist("HalfCauchy", beta=2.5))
    problem = bt.AR(2, prior, innovations="student_t").problem(data)
    gaps = Unknowns(problem.design).mask.sum()
    extras = {"nu": rng.uniform(3, 9, 40), "missing": rng.normal(50, 1, (40, gaps))}
    draws = replace(exact.draws, design=problem.design, extras=extras)
    stats = {"diverging": rng.random((2, 20)) < 0.2, "depth": np.ones((2, 20), np.uint64)}
    fit = bt.Fit(problem, exact.sampling, "nuts", draws, stats, ["8 of 40 draws diverged."])
    loaded = reloaded(fit, tmp_path)
    for name, values in stats.items():
        assert_array_equal(loaded.stats[name], values, strict=True)


@pytest.mark.parametrize(
    ("prior", "extra", "shape"),
    [("Stationary", "long_run_mean", (40, 2)), ("Horseshoe", "global_scale", (40,))],
)
def test_a_priors_own_unknowns_come_back(prior, extra, shape, tmp_path):
    exact = bt.VAR(2).fit(walk(n=2), **FEW)
    problem = bt.VAR(2, getattr(priors, prior)()).problem(walk(n=2))
    values = np.random.default_rng(1).random(shape)
    draws = replace(exact.draws, design=problem.design, extras={extra: values})
    loaded = reloaded(bt.Fit(problem, exact.sampling, "nuts", draws), tmp_path)
    assert_array_equal(loaded.draws.extras[extra], values)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "fit.nc"
    bt.AR(2).fit(walk(), **FEW).save(path)
    return path


def test_added_groups_come_back_twice_and_edits_do_not_reach_the_draws(saved, tmp_path):
    fit = bt.load(saved)
    fit.idata["predictions"] = fit.forecast(3, seed=0).idata["predictions"]
    fit.idata["stacked"] = fit.idata["predictions"].to_dataset().stack(entry=["draw", "time"])
    fit.idata["posterior"]["twice"] = 2 * fit.idata["posterior"]["sigma"]
    fit.idata.attrs = {"note": "mine", "odd": {"a": None}}
    again = reloaded(reloaded(fit, tmp_path), tmp_path)
    assert again.idata.attrs == {"note": "mine", "odd": '{"a": null}'}
    fit.idata["posterior"] = fit.idata["posterior"].isel(draw=slice(5))
    fit.save(tmp_path / "thin.nc")
    assert_array_equal(bt.load(tmp_path / "thin.nc").draws.weights, fit.draws.weights)


def test_arviz_opens_the_file_and_its_copy_loads(saved, tmp_path):
    import arviz as az

    with az.from_netcdf(saved) as tree:
        assert tree["observed_data"]["time"][0] == np.datetime64("2001-03-01")
        means = az.summary(tree, kind="stats", round_to="none")["mean"]
        assert json.loads(tree.attrs["bayests_fit"])["model"]["prior"]["kind"] == "Minnesota"
        tree.to_netcdf(tmp_path / "copy.nc")
    summary = bt.load(tmp_path / "copy.nc").summary()
    assert_allclose(summary["mean"], means[summary.index])


def test_format_1_keeps_opening():
    """The file is never written again: it stands for those that users hold."""
    fit = bt.load(Path(__file__).with_name("format_1.nc"))
    assert fit.model == bt.VAR(2, priors.Minnesota(), seasonal=True, transform={"gdp": "log"})
    assert fit.design.exog_names == ("x/y",)
    assert fit.notes[0].startswith("2 rows are excluded")
    forecast = fit.forecast(4, seed=1)
    assert list(forecast.index.astype(str)) == ["2009Q4", "2010Q1", "2010Q2", "2010Q3"]
    # The file holds the forecast of the fit before it was saved.
    assert_allclose(forecast.draws, fit.idata["predictions"]["y"], rtol=1e-9)


@pytest.mark.parametrize("name", ["format_1_clock_change.nc", "format_2.nc"])
def test_a_saved_fit_keeps_its_seasons_across_a_clock_change(name, tmp_path):
    """Neither file is written again. Each holds its forecast and evidence from before saving."""
    fit = bt.load(Path(__file__).with_name(name))
    fit.save(tmp_path / "again.nc")
    for each in (fit, bt.load(tmp_path / "again.nc")):
        assert_allclose(each.forecast(4, seed=1).draws, fit.idata["predictions"]["y"], rtol=1e-9)
        assert each.log_evidence == pytest.approx(fit.idata["predictions"].attrs["log_evidence"])


def test_any_changed_byte_or_lost_end_is_refused(saved, tmp_path):
    whole, path = saved.read_bytes(), tmp_path / "bad.nc"
    for at in range(8, len(whole) - 30, len(whole) // 15):
        for damaged in (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], whole[:at]):
            path.write_bytes(damaged)
            with pytest.raises(bt.DataError, match=r"bad\.nc is damaged"):
                bt.load(path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda file: file.attrs.modify("bayests_format", 3), "format 3.*Upgrade"),
        (lambda file: file.attrs.pop("bayests_format"), "not a saved fit"),
        (lambda file: file.attrs.modify("bayests_fit", "{}"), "checksum of its specification"),
        (lambda file: file["posterior/sigma"].write_direct(np.ones((2, 20))), "of 'sigma'"),
        (lambda file: file.pop("posterior"), "damaged"),
    ],
)
def test_an_edited_file_is_refused_with_the_reason(saved, tmp_path, edit, message):
    (path := tmp_path / "edited.nc").write_bytes(saved.read_bytes())
    with h5py.File(path, "r+") as file:
        edit(file)
    with pytest.raises(bt.DataError, match=message):
        bt.load(path)


def test_other_files_are_refused(tmp_path):
    with pytest.raises(bt.DataError, match="cannot be opened"):
        bt.load(tmp_path / "fit.nc")
    walk().to_pickle(tmp_path / "fit.nc")
    with pytest.raises(bt.DataError, match="not a saved fit"):
        bt.load(tmp_path / "fit.nc")


def test_an_interrupted_save_leaves_the_older_file(saved, monkeypatch):
    def interrupted(groups, path):
        path.write_text("half")
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(netcdf, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        bt.load(saved).save(saved)
    assert [each.read_bytes() for each in saved.parent.iterdir()] == [before]


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit = bt.AR(1).fit(walk(), **FEW)
    fit.save("~no such user.nc")
    assert [file.name for file in tmp_path.iterdir()] == ["~no such user.nc"]
    assert_array_equal(bt.load("~no such user.nc").draws.weights, fit.draws.weights)
