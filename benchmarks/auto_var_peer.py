"""Forecasts by the `bvar` package, run in its own environment by auto_var.py.

    python auto_var_peer.py PANEL.csv FOLDER STEPS ROWS...

Saves the deciles (9, steps, series) from the first ROWS rows as FOLDER/ROWS.npz; NaN if it fails.
"""

import sys
import time
from pathlib import Path

import bvar
import numpy as np
import pandas as pd

LAGS, DRAWS = 5, 1000

panel = pd.read_csv(sys.argv[1], index_col=0, parse_dates=True).to_period("Q")
folder, steps = Path(sys.argv[2]), int(sys.argv[3])
for rows in map(int, sys.argv[4:]):
    start, past = time.process_time(), panel.iloc[:rows]
    model = bvar.BVAR(LAGS, bvar.NaturalConjugate(), stationary=False, random_state=rows)
    # The other backend compiles afresh for each length of data, which takes longer than it saves.
    model.optimise_hyperparameters(past, optimisation_backend="numpy")
    try:
        model.sample(past, N_draws=DRAWS, progressbar=False)
        paths = model.recursive_forecast(steps, N_draws=DRAWS).forecast_unconditional[:, -steps:]
    except np.linalg.LinAlgError:
        paths = np.full((1, steps, panel.shape[1]), np.nan)
    deciles = np.quantile(paths, np.arange(1, 10) / 10, axis=0)
    np.savez(folder / f"{rows}.npz", deciles=deciles, seconds=time.process_time() - start)
