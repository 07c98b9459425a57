"""Benchmarks of NetCDF arrays. Run as a script, this is the peer that uses xarray with dask."""

import os
import shlex
import sys
from pathlib import Path

import numpy as np
from harness import CORES, compare, measure, print_row, require


def weather(name: str, field: str, first_day: int, shape: tuple[int, ...]) -> str:
    """A smooth field with noise, deflated in a chunk for each step, as climate models write it."""
    import netCDF4

    if Path(name).exists():
        return name
    days, *levels, lats, lons = shape
    coordinates = {
        "time": first_day + np.arange(days) + 0.5,
        **({"level": 1000 - 50.0 * np.arange(levels[0])} if levels else {}),
        "lat": (np.arange(lats) + 0.5) * 180 / lats - 90,
        "lon": np.arange(lons) * 360 / lons,
    }
    units = {
        "time": "days since 2000-01-01",
        "level": "hPa",
        "lat": "degrees_north",
        "lon": "degrees_east",
    }
    climate = 250 + 50 * np.cos(np.radians(coordinates["lat"]))[:, None]
    rng = np.random.default_rng(first_day)
    with netCDF4.Dataset(f"{name}.part", "w") as file:
        for axis, values in coordinates.items():
            file.createDimension(axis, None if axis == "time" else len(values))
            file.createVariable(axis, "f8", (axis,))[:] = values
            file[axis].units = units[axis]
        variable = file.createVariable(
            field,
            "f4",
            tuple(coordinates),
            zlib=True,
            complevel=4,
            chunksizes=(1, *shape[1:]),
            fill_value=1e20,
        )
        for day in range(days):
            variable[day] = climate + 3 * rng.standard_normal(shape[1:], "f4")
    os.rename(f"{name}.part", name)
    return name


def xarray_mean(output: str, field: str, *files: str) -> None:
    import dask.config
    import xarray

    dask.config.set(scheduler="threads", num_workers=CORES)
    chunks = {"time": 32 if len(files) == 1 else 8}
    with xarray.open_mfdataset(files, chunks=chunks, data_vars="minimal") as data:
        data[field].mean("time").to_netcdf(output)


def xarray_command(field: str, files: list[str]) -> str:
    return shlex.join([sys.executable, __file__, "peer.nc", field, *files])


def require_same_means(case: str, field: str) -> None:
    """xarray sums in float32."""
    import netCDF4

    with netCDF4.Dataset("out.nc") as ours, netCDF4.Dataset("peer.nc") as theirs:
        require(case, float(np.abs(ours[field][:] / theirs[field][:] - 1).max()), 1e-5)


def timmean() -> None:
    """the time mean of 365 x 360 x 720 float32 values, deflated in a chunk for each step"""
    year = weather("tas.nc", "tas", 0, (365, 360, 720))
    cdo = shlex.quote(str(Path(sys.executable).with_name("cdo")))
    peers = {
        "cdo": f"{cdo} -s -P {CORES} timmean {year} peer.nc",
        "xarray": xarray_command("tas", [year]),
    }
    stage = f"hslab project {year} -f tas --axis time --mean -o out.nc"
    compare("timmean", [stage], "out.nc", peers, "peer.nc")
    require_same_means("timmean", "tas")


def years() -> None:
    """the time mean of ten deflated files of 36 x 8 x 180 x 360 float32 values, and its memory"""
    files = [weather(f"ta_{i}.nc", "ta", 36 * i, (36, 8, 180, 360)) for i in range(10)]
    stage = "hslab project {} -f ta --axis time --mean -o out.nc"
    few = measure([stage.format(" ".join(files[:2])) + " -q"], "out.nc", runs=1)
    print_row("years", "hslab, two files", few)
    peers = {"xarray": xarray_command("ta", files)}
    compare("years", [stage.format(" ".join(files))], "out.nc", peers, "peer.nc")
    require_same_means("years", "ta")


CASES = [timmean, years]

if __name__ == "__main__":
    xarray_mean(*sys.argv[1:])
