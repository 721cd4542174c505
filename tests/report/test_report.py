import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import bayests as bt
from bayests.models.display import format_number
from bayests.plots.canvas import panels
from bayests.report import sections, svg

NAMES = ["<script>alert(1)</script>", "$x$", "=SUM(A1)", "温度"]
FEW = {"draws": 50, "chains": 2, "seed": 0}


def noise(names, rows=60):
    values = np.random.default_rng(0).normal(size=(rows, len(names)))
    return pd.DataFrame(values, pd.period_range("2000Q1", periods=rows, freq="Q"), names)


@pytest.fixture(scope="module")
def fit():
    return bt.VAR().fit(noise(NAMES), **FEW)


@pytest.fixture(scope="module")
def page(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    # Marked as sampled, so that the comparison with the closed form is on the page too.
    replace(fit, method="nuts").report(path, steps=3, seed=1)
    assert not plt.get_fignums()
    return path.read_text("utf-8")


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(sections, "chart", lambda draw, size, name: svg.Chart(size, [], []))


def test_the_page_holds_the_fits_own_numbers(fit, page):
    for table in (fit.forecast(3, seed=1).summary(), fit.summary()):
        for value in table["eti90_ub"]:
            assert f"<td>{format_number(value)}</td>" in page
    assert fit.check().verdict in page
    assert "NUTS agrees with the closed form" in page
    assert "y<sub>t&minus;1</sub>" in page


def test_an_exact_fit_has_no_section_on_the_sampler(no_figures, tmp_path):
    bt.VAR().fit(noise(list("abcd")), **FEW).report(tmp_path / "exact.html")
    page = (tmp_path / "exact.html").read_text("utf-8")
    assert "NUTS" not in page
    assert "<h1>a, b, c, d</h1>" in page


def test_the_page_refers_only_to_itself(page):
    targets = set(re.findall(r'(?:href="|src="|url\()([^")]+)', page))
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert {each for each in targets if not each.startswith("data:")} <= {f"#{i}" for i in ids}


PROBE = """
onload = () => document.body.textContent = JSON.stringify([0, 1].map(i => {
  const page = frames[i].document, all = query => [...page.querySelectorAll(query)];
  const box = element => element.getBoundingClientRect();
  const cut = text => box(text).left < box(text.ownerSVGElement).left - 1
    || box(text).right > box(text.ownerSVGElement).right + 1
    || box(text).top < box(text.ownerSVGElement).top - 1
    || box(text).bottom > box(text.ownerSVGElement).bottom + 1;
  return {
    scripts: all("script").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    columns: new Set(all("#forecast .panels svg").map(panel => box(panel).left)).size,
    drawn: all("#forecast svg text").map(text => text.textContent),
    listed: all("#data tbody th").map(cell => cell.textContent),
    smallest: Math.min(...all(".panels text").map(text => text.getScreenCTM())
      .map(m => 10 * Math.hypot(m.a, m.b))),
    cut: all("svg text").filter(cut).map(text => text.textContent),
  };
}));
"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_browser_shows_names_as_text_wide_and_narrow(page, tmp_path):
    frames = "".join(
        f'<iframe width={w} srcdoc="{html.escape(page)}"></iframe>' for w in (1200, 360)
    )
    probe = tmp_path / "probe.html"
    probe.write_text(
        f'<!DOCTYPE html><meta charset="utf-8">{frames}<script>{PROBE}</script>', "utf-8"
    )
    command = [
        *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"),
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        *("--dump-dom", probe.as_uri()),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    wide, narrow = json.loads(html.unescape(re.search("<body>(.*)</body>", dom.stdout, re.S)[1]))
    assert (wide["columns"], narrow["columns"]) == (2, 1)
    for seen in (wide, narrow):
        assert (seen["scripts"], seen["overflow"], seen["cut"]) == (0, 0, [])
        assert set(NAMES) <= set(seen["drawn"])
        assert seen["listed"] == NAMES
        assert seen["smallest"] >= 8


def test_a_large_model_is_bounded_and_says_so(tmp_path, no_figures):
    fit = bt.VAR(2).fit(noise([f"s{i}" for i in range(12)]), **FEW)
    fit.report(tmp_path / "report.html", steps=30)
    page = (tmp_path / "report.html").read_text("utf-8")
    for said in ("first 6 of the 12 series", "10 of the 30 steps", "37 of the 457 parameters"):
        assert said in page
    assert "autocorrelations of so many series" in page
    own = format_number(fit.summary().loc["coefs[1, s7, s7]", "mean"])
    assert re.search(rf"own_lag\[s7\]</span></th>\s*<td>{own}<", page)


@pytest.mark.parametrize(("ahead", "said"), [(0, "There is no forecast"), (3, "2015Q1 to 2015Q3")])
def test_the_forecast_goes_as_far_as_the_regressors(tmp_path, no_figures, ahead, said):
    exog = noise(["x"], 60 + ahead) ** 2
    bt.AR(0).fit(noise(["y"]), exog, **FEW).report(tmp_path / "report.html")
    assert said in (tmp_path / "report.html").read_text("utf-8")


def test_a_bad_request_writes_nothing(fit, tmp_path):
    other = bt.AR().fit(noise(["y"]), **FEW).forecast(1)
    for options in ({"steps": 0}, {"forecast": other}, {"steps": 1, "forecast": fit.forecast(1)}):
        with pytest.raises(bt.ModelError):
            fit.report(tmp_path / "report.html", **options)
    assert not list(tmp_path.iterdir())


def test_a_long_line_becomes_an_image_and_control_characters_are_harmless():
    def draw():
        figure, (ax,) = panels(1)
        ax.plot(np.arange(10_000))
        ax.set_title("a\x07b")
        return figure

    (panel,) = svg.chart(draw, "half", "long").panels
    assert "<image" in panel
    assert ">a\ufffdb<" in panel


def test_a_forecast_comes_with_what_it_assumes(tmp_path):
    data, path = noise(list("abcdefgh")), tmp_path / "report.html"
    exog = noise(["x"], 70).cumsum()
    fit = bt.VAR(0).fit(data, exog, **FEW)
    scenario = fit.forecast(2, given={"h": [1.234]})
    words = [part for part in sections.forecast_parts(scenario, fit) if isinstance(part, str)]
    assert words[1] == "It takes the future values of x as known."
    bt.VAR(0).fit(data, **FEW).report(path, forecast=scenario)
    page = path.read_text("utf-8")
    assert "does not come from the fit" in page
    assert re.search(r"(?s)given</th>.*?>h<.*?<td>1\.234</td>", page)
    assert ">90%</text>" in page
