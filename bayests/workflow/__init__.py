"""Checks, comparisons, backtests, automatic models, many series and saving."""
