"""Whether a prior, a fit or an engine can be trusted."""
