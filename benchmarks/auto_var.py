"""AutoVAR beside the `bvar` package, in a backtest on quarterly panels from 1985 to 2019.

    python benchmarks/auto_var.py [PANEL.csv ...] [--every 4] [--offset 0] [--wide]

Prints the figures of docs/auto-var.md. A panel has dates in its first column, and series in levels
or logs. The default is seven series of `bayests.datasets.macro()`. The peer takes a second or two
for each origin, once: its forecasts are kept in benchmarks/.peers/auto_var.
"""

import argparse
import hashlib
import os
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from peers import HOME, python_for
from scoringrules import quantile_score
from threadpoolctl import threadpool_limits

import bayests as bt

DECILES = np.arange(1, 10) / 10
HORIZONS = (1, 4, 8)


def macro() -> pd.DataFrame:
    """Five US series in 100 logs, and two rates."""
    data = bt.datasets.macro()
    logs = 100 * np.log(data[["realgdp", "cpi", "realcons", "realinv", "realdpi"]])
    return logs.join(data[["tbilrate", "unemp"]])


def peer(panel: pd.DataFrame, origins: list[int]) -> tuple[np.ndarray, float]:
    """Deciles (origins, 9, steps, series) by `bvar`, and its median CPU seconds for each."""
    script, text = Path(__file__).with_name("auto_var_peer.py"), panel.to_csv()
    folder = HOME / "auto_var" / hashlib.sha256(text.encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "panel.csv").write_text(text)
    if todo := [str(rows) for rows in origins if not (folder / f"{rows}.npz").exists()]:
        subprocess.run(
            [python_for("bvar"), script, folder / "panel.csv", folder, str(HORIZONS[-1]), *todo],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            check=True,
        )
    saved = [dict(np.load(folder / f"{rows}.npz")) for rows in origins]
    return np.array([s["deciles"] for s in saved]), np.median([s["seconds"] for s in saved])


def auto_var(panel: pd.DataFrame, origins: list[int]) -> tuple[np.ndarray, float]:
    """The same by `AutoVAR()`, with as many draws as the peer."""
    deciles, seconds = [], []
    for rows in origins:
        start = time.process_time()
        fit = bt.AutoVAR().fit(panel.iloc[:rows], draws=250, seed=rows)
        deciles.append(np.quantile(fit.forecast(HORIZONS[-1], seed=rows).paths, DECILES, axis=0))
        seconds.append(time.process_time() - start)
    return np.array(deciles), np.median(seconds)


def score(panel: pd.DataFrame, origins: list[int], deciles: np.ndarray) -> tuple[np.ndarray, ...]:
    """The quantile loss and the 80% interval's coverage, each (horizons, series)."""
    losses, covered = [], []
    for step in HORIZONS:
        rows = np.array(origins) + step - 1
        known = rows < len(panel)
        actual, said = panel.to_numpy()[rows[known], None], deciles[known, :, step - 1]
        losses.append(quantile_score(actual, said, DECILES[:, None]).mean((0, 1)))
        covered.append(np.mean((said[:, :1] <= actual) & (actual <= said[:, -1:]), axis=(0, 1)))
    return np.array(losses), np.array(covered)


def backtest(panel: pd.DataFrame, every: int, offset: int) -> dict[str, float]:
    """AutoVAR's loss as a share of the peer's, averaged over series; coverage and time of both."""
    panel = panel.loc[:"2019"]
    origins = list(range(len(panel.loc[:"1984"]) + offset, len(panel), every))
    theirs, slow = peer(panel, origins)
    worked = np.isfinite(theirs).all(axis=(1, 2, 3))
    origins, theirs = np.array(origins)[worked].tolist(), theirs[worked]
    ours, quick = auto_var(panel, origins)
    (loss, covered), (peer_loss, peer_covered) = (score(panel, origins, d) for d in (ours, theirs))
    ratios = (loss / peer_loss).mean(axis=1)
    return {
        "origins": len(origins),
        "bvar failed": np.sum(~worked),
        **{f"loss ratio {step}": ratio for step, ratio in zip(HORIZONS, ratios, strict=True)},
        "mean": ratios.mean(),
        "coverage": covered.mean(),
        "bvar coverage": peer_covered.mean(),
        "seconds": quick,
        "bvar seconds": slow,
    }


def widening(panel: pd.DataFrame, model: bt.AutoVAR | bt.VAR) -> float:
    """The first series' one-step 90% band from the end of 2022, over that from the end of 2018."""
    fits = (model.fit(panel.loc[:year], seed=1) for year in ("2018", "2022"))
    before, after = (
        np.ptp(fit.forecast(1, seed=1).quantiles([0.05, 0.95]).iloc[0]) for fit in fits
    )
    return after / before


def wide() -> str:
    """The cost of 100 series at 4 lags: random walks with three common factors."""
    rng = np.random.default_rng(1)
    shocks = rng.normal(size=(240, 3)) @ rng.normal(size=(3, 100)) + rng.normal(size=(240, 100))
    start = time.process_time()
    bt.AutoVAR(lags=4).fit(shocks.cumsum(axis=0), seed=1).forecast(8, seed=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return f"100 series, 4 lags, 4,000 draws: {time.process_time() - start:.1f} s, {peak:.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panels", nargs="*", type=Path, help="CSV files of quarterly series")
    parser.add_argument("--every", type=int, default=4, help="quarters between origins")
    parser.add_argument("--offset", type=int, default=0, help="quarters before the first origin")
    parser.add_argument("--wide", action="store_true", help="only measure a 100-series fit")
    options = parser.parse_args()
    if options.wide:
        print(wide())
        return
    panels = {p.stem: pd.read_csv(p, index_col=0, parse_dates=True) for p in options.panels}
    panels = panels or {"macro": macro()}
    rows = {name: backtest(panel, options.every, options.offset) for name, panel in panels.items()}
    print(pd.DataFrame(rows).T.round(3).to_string())
    for name, panel in panels.items():
        if panel.index[-1].year > 2022:
            auto, plain = widening(panel, bt.AutoVAR()), widening(panel, bt.VAR(5))
            print(
                f"{name}: the band widens {auto:.2f} times from 2018 to 2022; VAR(5), {plain:.2f}"
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
