"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """`path` with a leading tilde as the home folder. A name such as `~old.csv` stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  (pathlib raises on an unknown user)
