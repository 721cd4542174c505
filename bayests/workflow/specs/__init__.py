"""TOML specs: the data, the models, and what to do with them."""
