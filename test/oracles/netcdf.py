"""NetCDF files, with the answers of netCDF4, cftime and numpy about them."""

import subprocess

import cftime
import h5py
import netCDF4
import numpy as np

LEVELS = np.array([1000, 850, 500], "f4")
LATS = np.array([60.0, 25, 20, 0.1, -20, -45])
LONS = np.arange(5, dtype="f4") * 72 + 0.1
AXES = ("time", "level", "lat", "lon")


def hslab(command, status=0):
    """Run a pipe of tools, and return what it prints, or its complaint."""
    line = "set -o pipefail; hslab " + command.replace(" | ", " | hslab ")
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True, check=False)
    assert done.returncode == status, (command, done.stderr)
    return done.stderr if status else done.stdout


def rows(command):
    return np.array(
        [line.split("\t") for line in hslab(command + " --no-header").splitlines()], "f8"
    )


def refused(command, cause):
    complaint = hslab(command, 1)
    assert cause in complaint and complaint.count("\n") == 1, (command, complaint)


def same(ours, theirs, rtol=1e-14):
    theirs = np.ma.filled(np.ma.asarray(theirs).astype("f8"), np.nan)
    ours = np.ma.filled(np.ma.asarray(ours).astype("f8"), np.nan)
    assert ours.shape == theirs.shape, (ours.shape, theirs.shape)
    np.testing.assert_allclose(ours, theirs, rtol=rtol)


def written(command):
    """The variables of a command's output, as netCDF4 reads them, and the axes of each."""
    hslab(command + " -o out.nc")
    with netCDF4.Dataset("out.nc") as file:
        values = {name: variable[...] for name, variable in file.variables.items()}
        return values, {name: variable.dimensions for name, variable in file.variables.items()}


def write(name, coordinates, variables, form="NETCDF4", **storage):
    """Coordinates are values or (values, attributes). Variables are (axes, values, attributes)."""
    with netCDF4.Dataset(name, "w", format=form) as file:
        for axis, given in coordinates.items():
            values, attributes = given if isinstance(given, tuple) else (given, {})
            file.createDimension(axis, None if axis == "time" else len(values))
            coordinate = file.createVariable(axis, np.asarray(values).dtype, (axis,))
            coordinate.setncatts(attributes)
            coordinate[:] = values
        for key, (axes, values, attributes) in variables.items():
            own = storage if len(axes) == len(coordinates) else {}
            fill = attributes.get("_FillValue")
            variable = file.createVariable(key, values.dtype, axes, fill_value=fill, **own)
            variable.setncatts({k: v for k, v in attributes.items() if k != "_FillValue"})
            variable.set_auto_maskandscale(False)
            variable[...] = values


def check_file(name):
    """Every variable of numbers reads as netCDF4 reads it, which unpacks in float32."""
    with netCDF4.Dataset(name) as file:
        for key, variable in file.variables.items():
            if variable.dtype.kind == "S":
                continue
            packs = hasattr(variable, "scale_factor")
            ours = rows(f"cat {name} -f {key}").ravel()
            theirs = np.ma.filled(np.ma.ravel(variable[...]).astype("f8"), np.nan)
            if variable.dtype == "f4":
                ours = ours.astype("f4")
            slack = 2e-7 * np.nanmax(np.abs(theirs)) if packs else 0
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=slack, err_msg=key)


def check_conventions():
    short = np.array([1, -32767, 7, -5, 200, -20000], "i2")
    real = np.array([1.5, 9.969209968386869e36, 1e20, -3, 0, np.nan], "f4")
    byte = np.array([1, -127, -1, 100, -100, 0], "i1")
    unsigned = {"_Unsigned": "true", "_FillValue": np.int16(-5)}
    kinds = {
        "unfilled": (short, {}),
        "filled": (short, {"_FillValue": np.int16(7), "missing_value": np.int16([1, 200])}),
        "ranged": (short, {"valid_range": np.int16([0, 100])}),
        "packed": (short, {"scale_factor": 0.5, "add_offset": 3.0, "valid_min": np.int16(-5)}),
        "wide": (short, {**unsigned, "valid_range": np.int16([2, -25000]), "scale_factor": 0.25}),
        "floats": (real, {"missing_value": np.float32(1e20)}),
        "capped": (real.astype("f8"), {"_FillValue": 0.0, "valid_max": 2.0}),
        "bytes": (byte, {}),
        "octets": (byte, {"_Unsigned": "true", "_FillValue": np.int8(-1)}),
    }
    for form in "NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA":
        variables = {k: (("time", "n"), v.reshape(2, 3), at) for k, (v, at) in kinds.items()}
        variables["fixed"] = (("n",), np.int32([4, 5, 6]), {})
        variables["scalar"] = ((), np.float64(2.5), {})
        write("a.nc", {"time": [0.0, 1], "n": np.int32([7, 8, 9])}, variables, form)
        check_file("a.nc")

    # A lone record variable has no padding, and a NetCDF-4 variable may stop short.
    with netCDF4.Dataset("lone.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("record", None)
        file.createDimension("n", 3)
        file.createVariable("v", "i2", ("record", "n"))[:] = np.arange(12).reshape(4, 3)
    with netCDF4.Dataset("short.nc", "w") as file:
        file.createDimension("record", None)
        file.createVariable("long", "f4", ("record",))[:] = np.arange(5)
        file.createVariable("short", "i4", ("record",))[:2] = [3, 4]
        group = file.createGroup("inner")
        group.createDimension("n", 2)
        group.createVariable("n", "f4", ("n",))[:] = [10, 30]
        group.createVariable("v", "f4", ("record", "n"))[:] = np.arange(10).reshape(5, 2)
    same(rows("stats short.nc:/inner --sel n=30 --sum v"), [[25]])
    check_file("lone.nc")
    check_file("short.nc")
    with open("lone.nc", "r+b") as file:
        file.truncate(file.seek(0, 2) - 4)
    refused("stats lone.nc", "is cut short")


def check_calendars():
    days = np.arange(-2000, 300000, 97.25)
    clocks = [
        ("standard", "days since 1500-02-28 12:00:00", 1),
        ("gregorian", "hours since 1-1-1 00:00:0.0", 60),
        ("proleptic_gregorian", "seconds since 1582-10-04T06:00:00+06:00", 86400),
        ("julian", "minutes since 0003-01-01_06:00:00", 1440),
        ("noleap", "days since 0000-01-01", 1),
        ("all_leap", "days since 1999-02-29", 1),
        ("360_day", "months since 1850-02-30", 1 / 32),
    ]
    for calendar, units, factor in clocks:
        time = (days * factor, {"units": units, "calendar": calendar})
        write("a.nc", {"time": time}, {"v": (("time",), days, {})})
        dates = cftime.num2date(time[0], units, calendar)
        same(rows("cat a.nc -f year,month,day"), [(d.year, d.month, d.day) for d in dates])
    write("a.nc", {"time": ([0.0], {"units": "months since 2000-01-01"})}, {})
    refused("cat a.nc -f month", "no fixed length")


def make_years():
    """Three files of one variable, which differ in all but the meaning of their values."""
    rng = np.random.default_rng(3)
    ta = np.round(rng.uniform(200, 300, (36, 3, 6, 5)) * 4).astype("f4") / 4
    ta[rng.random(ta.shape) < 0.1] = np.nan
    ta[:, :, 2, 3] = np.nan
    area = rng.uniform(1, 2, (6, 5))
    for year, form in enumerate(("NETCDF4", "NETCDF3_CLASSIC", "NETCDF4")):
        units = {"units": f"days since {1999 + year}-01-01", "calendar": "360_day"}
        coordinates = {"time": (np.arange(12) * 30 + 15.5, units), "level": LEVELS}
        coordinates.update(lat=(LATS, {"units": "degrees_north"}), lon=LONS)
        values = ta[12 * year :][:12]
        variable = (AXES, np.nan_to_num(values, nan=1e20), {"_FillValue": np.float32(1e20)})
        storage = {"zlib": True, "chunksizes": (5, 2, 4, 5)} if year == 0 else {}
        if year == 1:
            packed = np.nan_to_num((values - 250) * 4, nan=-999).astype("i2")
            packing = {"_FillValue": np.int16(-999), "scale_factor": 0.25, "add_offset": 250.0}
            variable = (AXES, packed, packing)
        if year == 2:
            coordinates["level"] = LEVELS[[1, 0, 2]]
            turned = variable[1][:, [1, 0, 2]].swapaxes(1, 3)
            variable = (("time", "lon", "lat", "level"), turned, variable[2])
            storage = {"zlib": True, "chunksizes": (1, 5, 6, 3)}
        variable[2]["units"] = "K"
        variables = {"ta": variable, "area": (("lat", "lon"), area, {})}
        write(f"ta_{year}.nc", coordinates, variables, form, **storage)
    # The third file's levels neither rise nor fall, so the joined axis rises.
    return np.ma.masked_invalid(ta[:, ::-1].astype("f8")), area


def make_examples():
    """The files that the manual speaks of."""
    for year in 2000, 2001:
        time = (np.arange(12) * 30 + 15.0, {"units": f"days since {year}-01-01"})
        ta = np.full((12, 3, 6, 5), 280, "f4")
        grid = {"lat": LATS, "lon": LONS}
        write(f"ta_{year}.nc", {"time": time, "level": LEVELS, **grid}, {"ta": (AXES, ta, {})})
        surface = (("time", "lat", "lon"), ta[:, 0], {})
        write(f"tas_{year}.nc", {"time": time, **grid}, {"tas": surface})


def check_joins():
    ta, area = make_years()
    files = "ta_0.nc ta_2.nc ta_1.nc"
    values, axes = written(f"save {files}")
    same(values["ta"], ta)
    assert axes["ta"] == AXES
    same(values["time"], np.arange(36) * 30 + 15.5)
    same(values["lat"], LATS)
    with netCDF4.Dataset("out.nc") as file:
        assert (file["time"].units, file["time"].calendar) == ("days since 1999-01-01", "360_day")
        assert (file["ta"].units, file["lat"].units) == ("K", "degrees_north")
    same(rows(f"cat {files} -f ta").ravel(), ta.ravel())
    same(written(f"save {files} --index 30:5:-7,::2,1,::-2")[0]["ta"], ta[30:5:-7, ::2, 1, ::-2])
    weights = np.broadcast_to(area, ta.shape)
    same(rows(f"stats {files} --mean ta --weight area"), [[np.ma.average(ta, weights=weights)]])
    same(rows("stats ta_1.nc --count --sum area"), [[30, area.sum()]])
    refused("stats ta_1.nc --mean ta --sum area", "count many times")
    refused("stats ta_1.nc --define a=2*area --define b=a+1 --mean ta --sum b", "count many times")
    warm = weights[(ta > 250).filled(False)].sum()
    same(rows(f"stats {files} --define 'warm=ta>250' --where warm --sum area"), [[warm]])
    same(rows(f"stats {files} --define 'a=area*(ta>250)' --sum a"), [[warm]])
    refused(f"stats {files} ta_1.nc --mean ta", "overlap")

    grid = {"lat": LATS, "lon": LONS}
    write("model.nc", grid, {"model": (("lat", "lon"), area, {})})
    turned = {"lon": np.roll(LONS, 2).astype("f8"), "lat": LATS[::-1]}
    write("obs.nc", turned, {"obs": (("lon", "lat"), np.roll(area, 2, 1)[::-1].T, {})})
    same(rows("stats model.nc obs.nc --define 'd=abs(model-obs)' --count --max d"), [[30, 0]])
    write("part.nc", {"lat": LATS[1:], "lon": LONS}, {"obs": (("lat", "lon"), area[1:], {})})
    refused("cat model.nc part.nc", "differ in their coordinates of 'lat'")
    same(rows("cat model.nc part.nc --sel lat=:30 -f obs").ravel(), area[1:].ravel())
    write("twin.nc", grid, {"model": (("lat", "lon"), area + 1, {})})
    refused("stats model.nc twin.nc --mean model", "`twin.nc:model`")
    same(rows("stats model.nc twin.nc --mean twin.nc:model"), [[area.mean() + 1]])
    with netCDF4.Dataset("ta_2.nc", "a") as file:
        file["area"][0, 0] = 5
    refused(f"stats {files} --mean ta --weight area", "different values of 'area'")
    with netCDF4.Dataset("ta_2.nc", "a") as file:
        file["time"].calendar = "noleap"
    refused(f"stats {files}", "calendars differ")


def check_mixed_files():
    """Text joins as numbers do, and files that the command has no use for are passed over."""
    members = {"a.nc": ["r2", "r10i1"], "b.nc": ["r1"], "c.nc": ["r3", "r10"]}
    for name, texts in members.items():
        with netCDF4.Dataset(name, "w") as file:
            file.createDimension("member", len(texts))
            file.createVariable("member", str, ("member",))[:] = np.array(texts, object)
            file.createVariable("v", "i4", ("member",))[:] = [int(text[1:3]) for text in texts]
    joined = hslab("cat c.nc a.nc b.nc --no-header").split()
    assert joined == ["1", "r1", "10", "r10", "10", "r10i1", "2", "r2", "3", "r3"], joined
    refused("cat a.nc b.nc a.nc", "overlap")

    make_examples()
    same(rows("stats ta_*.nc a.nc tas_*.nc --count --sum tas"), [[720, 720 * 280]])
    same(rows("stats tas_*.nc ta_*.nc --count --mean ta"), [[2160, 280]])
    refused("save tas_*.nc ta_*.nc -o all.nc", "read them one at a time")


def check_selections():
    ta, _ = make_years()
    selections = {
        "--sel level=850 --sel lat=-20:20": ta[:, 1, 2:5],
        "--sel lat=20:-20 --sel lon=72.1": ta[:, :, 2:5, 1],
        "--sel time=2000-06-01:2000-08-31": ta[17:20],
        "--sel time=2000-06-16T12:00:2000-08-16": ta[17:20],
        "--sel time=2000-06-16T12:01:2000-08-16T11": ta[18:19],
        "--sel time=20000601:20000831": ta[17:20],
        "--sel time=2000": ta[12:24],
        "--sel time=2001-02": ta[25],
        "--sel time=45.5:": ta[1:],
        "--sel lat=70:80": ta[:, :, :0],
        "--sel time=:1999-03 --box :,600:,0.1:25,:": ta[:3, 1:, 2:4],
        "--slice lat=11 --slice level=925": ta[:, 2:, 2:3],
    }
    for options, expected in selections.items():
        same(written(f"save ta_?.nc {options}")[0]["ta"], expected)
    values, axes = written(
        "chunk ta_?.nc --sel level=850 | save --sel time=1999-01 --where 'lat>0'"
    )
    same(values["ta"], np.ma.masked_where(np.outer(LATS <= 0, LONS), ta[0, 1]))
    assert (values["level"], axes["level"], axes["ta"]) == (850, (), ("lat", "lon"))
    refused("cat ta_?.nc --sel level=800", "has 500 and 850")
    refused("cat ta_?.nc --sel lon=300:10", "runs backwards")
    refused("cat ta_?.nc --sel depth=1", "(time, level, lat, lon)")
    refused("ghost ta_?.nc", "has 4 axes")

    summer = ta[17:20, :, 2:5]
    weights = np.broadcast_to(np.cos(np.radians(LATS[2:5]))[:, None], summer.shape)
    command = "stats ta_?.nc --sel lat=-20:20 --sel time=2000-06-01:2000-08-31"
    ours = rows(command + " --define 'w=cos(lat*pi/180)' --mean ta --weight w")
    same(ours, [[np.ma.average(summer, weights=weights)]])


def check_reductions():
    ta, area = make_years()
    for axis, name in enumerate(AXES):
        for how in "mean", "min", "max":
            values, axes = written(f"project ta_?.nc --axis {name} --{how}")
            same(values["ta"], getattr(ta, how)(axis))
            assert axes["ta"] == AXES[:axis] + AXES[axis + 1 :]
    values, _ = written("project ta_?.nc -f ta --sel level=850 --axis time --mean")
    same(values["ta"], ta[:, 1].mean(0))
    chain = "project ta_0.nc --sel level=850 --axis time --mean | project --axis lon --max"
    same(written(chain + " | project --axis lat --min")[0]["ta"], ta[:12, 1].mean(0).max(1).min())
    values, _ = written("project ta_0.nc --index :,:,:,:4 --axis time --mean")
    same(values["ta"], ta[:12, ::-1, :, :4].mean(0))
    summer = np.isin(np.arange(36) % 12, (5, 6, 7))
    values, _ = written(
        "project ta_?.nc --where '6<=month<=8' --define c=ta-273 --axis time --mean"
    )
    same(values["c"], (ta[summer] - 273).mean(0))
    values, _ = written("project ta_?.nc -f ta --axis lat --mean --weight area")
    same(values["ta"], np.ma.average(ta, 2, np.broadcast_to(area, ta.shape)))
    values, _ = written("project ta_?.nc -f ta --axis lat --weight area")
    same(values["ta"], np.ma.average(ta, 2, np.broadcast_to(area, ta.shape)))
    refused("project ta_0.nc --sel level=850 --periodic lon --axis time --mean", "uneven 'lat'")
    widths = np.array([350, 250, 150])[:, None, None]
    same(written("project ta_?.nc --axis level")[0]["ta"], (ta.filled(0) * widths).sum(1))

    whole = np.arange(2 * 3 * 4 * 5 * 2).reshape(2, 3, 4, 5, 2) + 2**60
    np.save("f.npy", np.asfortranarray(whole))
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("v", data=whole, chunks=(1, 2, 3, 2, 2), compression="gzip")
    for source in "f.npy", "a.h5:/v":
        hslab(f"project {source} --axis dim_3 --max -o out.npy")
        np.testing.assert_array_equal(np.load("out.npy"), whole.max(3))


def check_large():
    """More cells than are read at once, in chunks that the selection cuts through."""
    values = np.random.default_rng(4).integers(0, 99, (25, 330, 310)).astype("f4")
    values[values == 0] = -1
    coordinates = {"time": np.arange(25.0), "lat": -np.arange(330.0), "lon": np.arange(310.0)}
    variables = {"v": (("time", "lat", "lon"), values, {"_FillValue": np.float32(-1)})}
    part = np.ma.masked_less(values, 0).astype("f8")[1:, 3:]
    for chunks in (1, 330, 310), (25, 40, 50), (4, 100, 310):
        write("a.nc", coordinates, variables, zlib=True, complevel=1, chunksizes=chunks)
        source = "a.nc --sel time=1: --sel lat=:-3"
        same(written(f"save {source}")[0]["v"], part)
        same(written(f"project {source} --axis time --mean")[0]["v"], part.mean(0))
        doubled = written(f"project {source} --define w=2*v -f w --axis lat --max")[0]["w"]
        same(doubled, 2 * part.max(1))
        times, lats, lons = np.ogrid[1:25, 3:330, 0:310]
        total = rows(f"stats {source} --define 'w=v*(time-lat*lon)' --sum w")
        same(total, [[(part * (times + lats * lons)).sum()]])

    with h5py.File("a.nc") as file:
        place = file["v"].id.get_chunk_info(3).byte_offset
    with open("a.nc", "r+b") as file:
        file.seek(place + 50)
        file.write(bytes(200))
    refused("project a.nc --axis time --mean -o out.nc", "a.nc")


def check_keys():
    ta, _ = make_years()
    grouped = "group ta_?.nc --sel level=500 --by month,lat,lon --mean ta --count"
    values, axes = written(grouped + " | save --axes month,lat,lon")
    same(values["mean_ta"], ta[:, 0].reshape(3, 12, 6, 5).mean(0)[:, ::-1])
    assert axes["count"] == ("month", "lat", "lon")
    same(values["month"], np.arange(1, 13))
    with netCDF4.Dataset("out.nc") as file:
        assert file["lat"].units == "degrees_north"
    same(rows("cat out.nc --sel month=2 --sel lat=60 -f mean_ta").ravel(), ta[1::12, 0, 0].mean(0))

    with open("t.csv", "w") as file:
        file.write("site,depth,n\nb,5,1\na,10,2\nb,10,3\n")
    values, _ = written("save t.csv --axes site,depth")
    same(values["n"], [[np.nan, 2], [1, 3]])
    assert list(values["site"]) == ["a", "b"]
    same(rows("cat out.nc --sel site=b"), [[1], [3]])
    refused("save t.csv --axes site -o out.nc", "two rows have site=b")


def check_meshes():
    """Tools that need space use the coordinates, and their results keep the file's order."""
    lats, lons = np.arange(40.0, -41, -10), np.arange(6) * 2.0
    field = 3 * lats[:, None] + lons
    time = (np.array([30.0, 31]), {"units": "days since 2000-01-01"})
    coordinates = {"time": time, "lat": (lats, {"units": "degrees_north"}), "lon": lons}
    write("a.nc", coordinates, {"v": (("time", "lat", "lon"), np.stack([field, -field]), {})})
    values, axes = written("stencil a.nc --sel time=2000-01-31 --gradient v")
    same(values["lat"], lats)
    same(values["v"], field)
    slopes = sorted(values[name][2, 2] for name in values if name.startswith("v_"))
    same(slopes, [1, 3])
    assert axes["v"] == ("lat", "lon")
    same(rows("ghost a.nc | stats --where 'lat>=30 && month==2' --sum v"), [[-field[:2].sum()]])
    same(rows("cat a.nc --point 31,-20,4 -f lat,v,day"), [[-20, 56, 1]])
    values, axes = written("save a.nc --sel time=2000-01-31 --sphere 0,0,10.1")
    lat, lon = np.meshgrid(values["lat"], values["lon"], indexing="ij")
    same(values["v"], np.where(np.hypot(lat, lon) < 10.1, 3 * lat + lon, np.nan))
    assert np.ma.count(np.ma.masked_invalid(values["v"])) == 8

    with netCDF4.Dataset("a.nc", "a") as file:
        file["time"].calendar = "noleap"
    hslab("project a.nc --axis lat --size 2,6 -o image.nc")
    with netCDF4.Dataset("image.nc") as file:
        assert file["time"].calendar == "noleap"

    hslab("save a.nc --sel time=2000-01-31 -o day.nc")
    same(rows("stats day.nc --where time==30 --count"), [[field.size]])


def check_lettered_axes():
    """On the axes (z, y, x), points go by their columns' names, and a curl keeps its sign."""
    grid = {"z": np.array([0.0, 1, 3]), "y": np.arange(4.0) * 10, "x": np.arange(5.0) * 2}
    z, y, x = np.meshgrid(*grid.values(), indexing="ij")
    fields = {"u": -y, "v": x, "w": 3 * y, "f": x + 10 * y + 100 * z}
    write("a.nc", grid, {name: (tuple(grid), values, {}) for name, values in fields.items()})
    with open("points.csv", "w") as file:
        file.write("x,y,z\n3,12,2\n")
    same(rows("route a.nc -f f --points points.csv --sample linear | cat -f f"), [[323]])
    same(rows("stencil a.nc --curl w,v,u | stats --mean curl_x,curl_z"), [[3, 2]])
    same(rows("stencil a.nc --sel x=2 --curl w,v | stats --mean curl_x"), [[3]])

    same(written("project a.nc -f f --max --size 4,5")[0]["f"], fields["f"].max(0))

    with h5py.File("points.h5", "w") as file:
        file["Coordinates"] = [[3.0, 12, 2]]
        file["id"] = [1]
    refused("route a.nc --points points.h5", "has the axes z,y,x")


def check_names():
    """A name that has another one in it names only its own variable."""
    small, large = np.arange(3.0), np.ones((2, 3))
    variables = {name: (("n",), small, {}) for name in ("u-wind", "air temp")}
    variables.update({name: (("time", "n"), large, {}) for name in ("u", "wind", "temp")})
    write("a.nc", {"time": [0.0, 1], "n": small}, variables)
    same(rows("stats a.nc --count --sum 'u-wind,air temp'"), [[3, 3, 3]])
    same(rows("stats a.nc --define 'q=`u-wind`*2' --count --sum q"), [[3, 6]])
    same(rows("stats a.nc --define 'q=u-wind' --count --sum q"), [[6, 0]])

    with netCDF4.Dataset("text.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("site", 2)
        file.createDimension("letters", 4)
        sites = file.createVariable("site", "S1", ("site", "letters"))
        sites[:] = np.array([list("Oslo"), list("Bern")], "S1")
        sites.setncattr("_Encoding", "utf-8")
        file.createVariable("v", "f4", ("site",))[:] = [1, 2]
    assert list(written("save text.nc")[0]["site"]) == ["Oslo", "Bern"]
    with netCDF4.Dataset("out.nc") as file:
        assert "_Encoding" not in file["site"].ncattrs()  # xarray would decode the strings again
