"""The ArviZ groups that a fit gains on request, and the draws and densities behind them."""
