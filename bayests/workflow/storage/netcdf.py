"""Any groups of labelled arrays to a netCDF file and back, with checksums.

netCDF has no periods or time zones, and few kinds of attribute. Such things are written in the
nearest form that ArviZ reads, beside what it takes to restore them.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayests import limits
from bayests.workflow.storage import labels

_CHECKSUM = "bayests_crc32"
_LABELS = "bayests_labels"
_LEVELS = "bayests_levels"
_TICKS = "_ticks"
_SEAL = b"\nbayests crc32 "


def write(groups: Mapping[str, xr.Dataset], path: Path) -> None:
    """Write `groups`, keyed by their paths, and end the file with a checksum of its bytes."""
    tree = xr.DataTree.from_dict({name: _storable(group) for name, group in groups.items()})
    # Through memory, because HDF5 can crash the interpreter when a write fails.
    content = tree.to_netcdf(engine="h5netcdf")
    with path.open("wb") as file:
        file.write(content)
        file.write(_SEAL + b"%08x" % zlib.crc32(content))


def require_intact(path: Path) -> None:
    """Raise a `ValueError` if the file's bytes are not those that `write` wrote.

    HDF5 can hang on a damaged file, so this comes before opening one. Other programs drop the
    last checksum when they rewrite a file; those of its variables still hold.
    """
    size = path.stat().st_size - len(_SEAL) - 8
    with path.open("rb") as file:
        file.seek(max(size, 0))
        if not (seal := file.read()).startswith(_SEAL):
            return
        file.seek(0)
        checksum = 0
        while block := file.read(min(1 << 20, size - file.tell())):
            checksum = zlib.crc32(block, checksum)
    if seal != _SEAL + b"%08x" % checksum:
        raise ValueError("its checksum is wrong")


def open_tree(path: Path) -> xr.DataTree:
    """The file as it is stored, with no array read yet."""
    return xr.open_datatree(
        path,
        engine="h5netcdf",
        phony_dims="access",
        decode_times=False,
        decode_timedelta=False,
        mask_and_scale=False,
        create_default_indexes=False,
    )


def read(tree: xr.DataTree) -> dict[str, xr.Dataset]:
    """The groups that were written, in memory. A `ValueError` says what is damaged."""
    return {node.path: _restored(node.to_dataset(inherit=False)) for node in tree.subtree}


def _storable(group: xr.Dataset) -> xr.Dataset:
    stacked = {
        dim: list(index.names)
        for dim, index in group.indexes.items()
        if dim in group.dims and isinstance(index, pd.MultiIndex)
    }
    group = group.reset_index(list(stacked))
    stored: dict[Any, Any] = {}
    for name, variable in group.variables.items():
        attrs = _attributes(variable.attrs)
        index = variable.to_index() if variable.ndim == 1 else None
        if isinstance(index, pd.PeriodIndex | pd.DatetimeIndex | pd.TimedeltaIndex):
            ticks, about = labels.encode(index)
            stored[f"{name}{_TICKS}"] = xr.Variable(variable.dims, ticks)
            values, attrs[_LABELS] = _plain_times(index), json.dumps(about)
        elif (values := variable.to_numpy()).dtype.kind == "O":
            values = np.where(pd.isna(values), "", values).astype(str)
        stored[name] = xr.Variable(variable.dims, values, attrs)
    for variable in stored.values():
        if variable.dtype.kind in "biuf":
            variable.attrs[_CHECKSUM] = _checksum(variable)
            variable.encoding["_FillValue"] = None
    attrs = _attributes(group.attrs) | ({_LEVELS: json.dumps(stacked)} if stacked else {})
    data = {name: stored.pop(name) for name in group.data_vars}
    return xr.Dataset(data, stored, attrs)


def _plain_times(index: pd.Index) -> Any:
    """What other programs see: periods as their start, and zoned times in UTC."""
    if isinstance(index, pd.TimedeltaIndex):
        return index.to_numpy()
    assert isinstance(index, pd.PeriodIndex | pd.DatetimeIndex)
    if not (index.year.min() > pd.Timestamp.min.year and index.year.max() < pd.Timestamp.max.year):
        # xarray cannot read such dates without a further package.
        return index.astype(str).to_numpy(str)
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp().to_numpy()
    return (index if index.tz is None else index.tz_convert(None)).to_numpy()


def _attributes(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    """Text, numbers and lists of one of these as they are, and anything else as JSON text."""
    stored = {}
    for key, value in attrs.items():
        entries = value if isinstance(value, list | tuple | np.ndarray) else [value]
        kinds = {np.dtype(type(entry)).kind for entry in entries}
        plain = len(kinds) == 1 and kinds <= set("Uif") and np.asarray(value).dtype != object
        stored[str(key)] = value if plain else json.dumps(value, default=str, skipkeys=True)
    return stored


def _checksum(variable: "xr.Variable[Any, Any]") -> int:
    little_endian = variable.dtype.newbyteorder("<")
    return zlib.crc32(np.ascontiguousarray(variable.to_numpy(), little_endian).data)


def _restored(group: xr.Dataset) -> xr.Dataset:
    variables = {}
    for name, lazy in group.variables.items():
        limits.require_room(f"its variable {name!r}", lazy.size // 2, "No fit holds so much")
        attrs = dict(lazy.attrs)
        expected = attrs.pop(_CHECKSUM, None)
        variables[name] = xr.Variable(lazy.dims, lazy.to_numpy(), attrs)
        if expected is not None and expected != _checksum(variables[name]):
            raise ValueError(f"the checksum of {name!r} is wrong")
    for name, variable in list(variables.items()):
        if about := variable.attrs.pop(_LABELS, None):
            index = labels.decode(variables.pop(f"{name}{_TICKS}").to_numpy(), json.loads(about))
            attrs = {k: v for k, v in variable.attrs.items() if k not in ("units", "calendar")}
            variables[name] = xr.Variable(variable.dims, index, attrs)
    attrs = dict(group.attrs)
    stacked = json.loads(attrs.pop(_LEVELS, "{}"))
    data = {name: variables.pop(name) for name in group.data_vars if name in variables}
    restored = xr.Dataset(data, variables, attrs)
    return restored.set_index(stacked) if stacked else restored
