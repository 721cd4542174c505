"""A fit as one netCDF file. docs/saving.md describes the format."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import bayests
from bayests.data.design import Design
from bayests.data.paths import expanded
from bayests.data.table import Table
from bayests.errors import DataError
from bayests.models.fit import Fit
from bayests.models.groups import build_idata
from bayests.models.problem import Problem, Sampling
from bayests.workflow.storage import labels, netcdf
from bayests.workflow.storage.atomic import replacing
from bayests.workflow.storage.serial import model_from_dict, model_to_dict

#: Raise this whenever an older release would misread a file, and keep reading every older format.
FORMAT = 2

_INPUTS = "/bayests_inputs"
_HDF5 = b"\x89HDF\r\n\x1a\n"


def save(fit: Fit, path: str | PathLike[str]) -> None:
    """See `Fit.save`."""
    for name in (*fit.design.table.names, *fit.design.exog_names):
        if "\0" in name:
            raise DataError(f"netCDF cannot hold the null character in {name!r}. Rename it.")
    inputs, layout = _inputs(fit.design)
    record = json.dumps(
        {
            "requested": model_to_dict(fit.problem.requested),
            "model": model_to_dict(fit.model),
            "sampling": asdict(fit.sampling),
            "method": fit.method,
            "extras": list(fit.draws.extras),
            "stats": list(fit.stats),
            "findings": list(fit.findings),
            **layout,
        },
        default=float,
    )
    groups = _groups(fit) | {_INPUTS: inputs}
    groups["/"] = groups["/"].assign_attrs(
        bayests_format=FORMAT,
        bayests_version=bayests.__version__,
        bayests_fit=record,
        bayests_fit_crc32=zlib.crc32(record.encode()),
    )
    with replacing(path) as temporary:
        netcdf.write(groups, temporary)


def load(path: str | PathLike[str]) -> Fit:
    """Open a fit that `Fit.save` wrote, in this release or an earlier one.

    Nothing is sampled or chosen again, and nothing in the file is run as code.

    Raises
    ------
    DataError
        If the file is absent, damaged, not a saved fit, or of a newer format.
    """
    file = expanded(path)
    foreign = f"{path} is not a saved fit. Pass a file that fit.save wrote"
    try:
        with file.open("rb") as opened:
            start = opened.read(len(_HDF5))
    except OSError as error:
        raise DataError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error
    if start != _HDF5:
        raise DataError(f"{foreign}; for a table of data, use bayests.read.")
    try:
        netcdf.require_intact(file)
        with netcdf.open_tree(file) as tree:
            attrs = dict(tree.attrs)
            if 1 <= (found := int(attrs.get("bayests_format", 0))) <= FORMAT:
                return _fit(netcdf.read(tree))
    except MemoryError:
        raise
    except Exception as error:  # HDF5 and xarray raise every kind of error on a damaged file.
        reason = " ".join(str(error).split())[:200].rstrip(".")
        raise DataError(
            f"{path} is damaged or was altered ({reason}). Copy it or save the fit again."
        ) from error
    if found > FORMAT:
        raise DataError(
            f"{path} has format {found}, from bayests {attrs.get('bayests_version')}, which is "
            f"newer than this release's format {FORMAT}. Upgrade bayests to open it."
        )
    raise DataError(f"{foreign}; for other draws, use model.from_posterior.")


def _groups(fit: Fit) -> dict[str, xr.Dataset]:
    """The groups of `fit.idata`. What the fit itself holds is written even if edited there."""
    groups = {node.path: node.to_dataset(inherit=False) for node in fit.idata.subtree}
    for node in build_idata(fit.schema, fit.draws, fit.stats).children.values():
        own = node.to_dataset()
        edited = groups.get(node.path, own)
        added = edited.drop_vars(list(own.data_vars), errors="ignore")
        merged = own.assign(added.data_vars) if added.data_vars else own
        groups[node.path] = merged.assign_attrs(edited.attrs)
    return groups


def _inputs(design: Design) -> tuple[xr.Dataset, dict[str, Any]]:
    """The data, regressors and excluded rows as arrays, and the facts that label them."""
    table, calendar = design.table, design.table.calendar
    arrays: dict[str, Any] = {"data": (("row", "column"), table.values)}
    indexes = {"row": table.index, "grid": labels.grid_of(calendar)}
    if design.exog is not None:
        arrays["exog"] = ("exog_row", "exog_column"), design.exog.to_numpy()
        indexes["exog_row"] = design.exog.index
    if design.excluded is not None:
        arrays["excluded"] = "row", design.excluded
    described = {}
    for dim, index in indexes.items():
        ticks, described[dim] = labels.encode(index)
        arrays[f"{dim}_label"] = dim, ticks
    layout = {"series": table.names, "exog": design.exog_names, "labels": described}
    period = None if calendar.period is None else int(calendar.period)
    steps = {"end": int(calendar.end), "period": period, "centred": calendar.centred}
    return xr.Dataset(arrays), layout | steps


def _fit(groups: dict[str, xr.Dataset]) -> Fit:
    attrs = groups["/"].attrs
    own = {key: attrs.pop(key) for key in list(attrs) if key.startswith("bayests_")}
    if zlib.crc32(own["bayests_fit"].encode()) != own["bayests_fit_crc32"]:
        raise ValueError("the checksum of its specification is wrong")
    record = json.loads(own["bayests_fit"])
    problem = _problem(record, groups.pop(_INPUTS))
    fit = Fit(
        problem,
        Sampling(**record["sampling"]),
        record["method"],
        problem.schema.draws(groups["/posterior"], tuple(record["extras"])),
        {name: groups["/sample_stats"][name].to_numpy() for name in record["stats"]},
        record["findings"],
    )
    # This fills the cached property, so that groups added before saving are there again.
    vars(fit)["idata"] = xr.DataTree.from_dict(groups)
    return fit


def _problem(record: Mapping[str, Any], inputs: xr.Dataset) -> Problem:
    index = {
        dim: labels.decode(inputs[f"{dim}_label"].to_numpy(), about)
        for dim, about in record["labels"].items()
    }
    calendar = labels.calendar_on(index["grid"], index["row"], record["end"], record["period"])
    # The seasonal effects of format 1 were fitted to slots that a clock change could shift.
    calendar = replace(calendar, centred=record.get("centred", False))
    table = Table(inputs["data"].to_numpy(), tuple(record["series"]), calendar)
    exog = excluded = None
    if "exog" in inputs:
        exog = pd.DataFrame(inputs["exog"].to_numpy(), index["exog_row"], record["exog"])
    if "excluded" in inputs:
        excluded = np.asarray(inputs["excluded"], dtype=bool)
    requested = model = model_from_dict(record["model"], "model")
    if record["requested"] != record["model"]:
        requested = model_from_dict(record["requested"], "requested")
    design = model.design(table, exog, excluded)
    return Problem(requested, model, design, model.prior.bind(design))
