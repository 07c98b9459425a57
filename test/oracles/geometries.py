"""Volumes and selections of curved, stretched and refined meshes, by brute force from each leaf."""

import csv
import subprocess
from pathlib import Path

import h5py
import numpy as np
from codes import AXES, add_flash_particles, write_amrex, write_athena, write_flash, write_flash_run

TURN = 2 * np.pi
STRETCHED = [(0, 2, 1.2), (-1, 1, -1), (0, 1, 1)]
DISK = [(0.5, 3, 1.1), (0, TURN, 1), (-0.25, 0.5, 1)]
GLOBE = [(0.5, 3, 1.1), (0, np.pi, -1), (0, TURN, 1)]

# By name: the writer, its arguments, and its options.
SAMPLES = {
    "flash-box": (
        write_flash,
        ("cartesian", [(0, 2), (-0.3, 1), (0, 1)], (2, 1, 3), 2),
        {"periodic": (0,)},
    ),
    "flash-checkpoint": (
        write_flash,
        ("cartesian", [(0, 2), (0, 1)], (2, 1), 3, ">f8"),
        {"periodic": (0,), "compression": "gzip"},
    ),
    "flash-rz": (write_flash, ("cylindrical", [(0, 2), (-1, 1.1)], (2, 3), 2), {"periodic": (1,)}),
    "flash-cylinder": (
        write_flash,
        ("cylindrical", [(0, 2), (-1, 1), (0, TURN)], (1, 1, 2), 1),
        {"periodic": (2,)},
    ),
    "flash-wedge": (write_flash, ("polar", [(1, 2), (0, TURN / 4)], (2, 2), 2), {"periodic": (1,)}),
    "flash-star": (write_flash, ("spherical", [(0, 3)], (3,), 4), {}),
    "flash-meridian": (write_flash, ("spherical", [(0, 3), (0, np.pi)], (2, 2), 2), {}),
    "athena-box": (
        write_athena,
        ("cartesian", [(0, 2, 1), (-1, 1, 1), (0, 0.5, 1)], (2, 2), 3),
        {"everywhere": 1},
    ),
    "athena-stretched": (write_athena, ("cartesian", STRETCHED, (2, 2, 1), 2), {}),
    "athena-disk": (write_athena, ("polar", DISK, (2, 3), 2), {"ghosts": 2}),
    "athena-cylinder": (
        write_athena,
        ("polar", DISK, (1, 2, 2), 1, ">f8"),
        {"ghosts": 1, "compression": "gzip"},
    ),
    "athena-globe": (write_athena, ("spherical", GLOBE, (2, 2, 2), 2), {}),
    "athena-one-level": (write_athena, ("spherical", GLOBE, (2, 2), 0), {}),
    "amrex-ratios": (
        write_amrex,
        ("cartesian", [(0, 1), (0, 2), (-1, 1)], (1, 4, 2)),
        {"periodic": (1,)},
    ),
    "amrex-rz": (write_amrex, ("cylindrical", [(0, 1), (0, 2)], (4, 2)), {}),
    "amrex-star": (write_amrex, ("spherical", [(0, 2)], (2,)), {}),
}


def write(name):
    writer, arguments, options = SAMPLES[name]
    return writer(name, *arguments, **options)


def make(*names):
    for name in names:
        write(name)


def hslab(command):
    done = subprocess.run(
        f"set -o pipefail; hslab {command}",
        shell=True,
        executable="bash",
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return done.stdout


def rows(command):
    lines = hslab(f"{command} --no-header").splitlines()
    return np.array([line.split("\t") for line in lines], float)


def same(command, expected, tolerance=1e-12):
    np.testing.assert_allclose(
        rows(command), np.atleast_2d(expected), tolerance, 1e-14, err_msg=command
    )


def listed(numbers):
    return ",".join(repr(float(number)) for number in numbers)


def volumes(leaves):
    shares = leaves.high - leaves.low
    if leaves.geometry in ("cylindrical", "polar"):
        shares[:, 0] = (leaves.high[:, 0] ** 2 - leaves.low[:, 0] ** 2) / 2
    if leaves.geometry == "spherical":
        shares[:, 0] = (leaves.high[:, 0] ** 3 - leaves.low[:, 0] ** 3) / 3
        shares[:, 1] = np.cos(leaves.low[:, 1]) - np.cos(leaves.high[:, 1])
    return shares.prod(axis=1)


def centres(leaves):
    """With 0 along the axes that the mesh lacks."""
    middle = (leaves.low + leaves.high) / 2
    middle[:, leaves.dimensions :] = 0
    return middle


def cartesian(geometry, points):
    if geometry == "cartesian":
        return points
    named = dict(zip(AXES[geometry], points.T))
    r, phi = named["r"], named["phi"]
    across = r * np.sin(named["theta"]) if geometry == "spherical" else r
    z = r * np.cos(named["theta"]) if geometry == "spherical" else named["z"]
    return np.array([across * np.cos(phi), across * np.sin(phi), z]).T


def distances(leaves, point):
    images = np.zeros((1, 3))
    images[0, : leaves.dimensions] = point
    for axis in leaves.periodic:
        period = np.eye(3)[axis] * (leaves.high[:, axis].max() - leaves.low[:, axis].min())
        if not np.isclose(period[axis], TURN):
            images = np.concatenate([images - period, images, images + period])
    places = cartesian(leaves.geometry, centres(leaves))
    return np.min(
        [np.linalg.norm(places - image, axis=1) for image in cartesian(leaves.geometry, images)],
        axis=0,
    )


def holds(leaves, axis, place):
    return (leaves.low[:, axis] <= place) & (place < leaves.high[:, axis])


def domain(leaves):
    return leaves.low.min(axis=0)[: leaves.dimensions], leaves.high.max(axis=0)[: leaves.dimensions]


def random_centre(leaves, random):
    """A mesh that lacks phi has distances only from its axis."""
    point = random.uniform(*domain(leaves))
    if leaves.geometry != "cartesian" and "phi" not in AXES[leaves.geometry][: leaves.dimensions]:
        point[1 if (leaves.geometry, leaves.dimensions) == ("spherical", 2) else 0] = 0
    return point


def random_selections(leaves, random):
    """Options, each with the cells that it selects."""
    left, right = domain(leaves)
    axes = range(leaves.dimensions)
    point, radius = random_centre(leaves, random), random.uniform(0.3, 1.2)
    at_point = np.all([holds(leaves, axis, point[axis]) for axis in axes], axis=0)
    yield f"--sphere {listed([*point, radius])}", (distances(leaves, point) <= radius) | at_point

    axis = random.integers(leaves.dimensions)
    place = random.uniform(left[axis], right[axis])
    yield f"--slice {AXES[leaves.geometry][axis]}={place!r}", holds(leaves, axis, place)

    lows = left + (right - left) * random.uniform(0, 0.4, len(axes))
    highs = right - (right - left) * random.uniform(0, 0.4, len(axes))
    middle = centres(leaves)[:, : len(axes)]
    inside = (lows <= middle) & (middle < highs)
    for axis in leaves.periodic:  # from the high end through the wall to the low one
        lows[axis], highs[axis], inside[:, axis] = highs[axis], lows[axis], ~inside[:, axis]
    yield "--box " + ",".join(f"{a}:{b}" for a, b in zip(lows, highs)), inside.all(axis=1)


def totals(leaves):
    return f"--count --sum cell_volume,cell_mass --mean {leaves.field} --std {leaves.field}"


def expected_totals(leaves, selected):
    volume, value = volumes(leaves)[selected], leaves.value[selected]
    if not selected.any():
        return [0, 0, 0, np.nan, np.nan]
    mean = np.average(value, weights=volume)
    deviation = np.sqrt(np.average((value - mean) ** 2, weights=volume))
    return [selected.sum(), volume.sum(), (volume * value).sum(), mean, deviation]


def check_cells(leaves, source, random):
    """Every cell's place, size, level and value, and its distance from a point."""
    n = leaves.dimensions
    point = random_centre(leaves, random)
    names = [*AXES[leaves.geometry][:n], "fwidth", "cell_volume", "level", "widened", "radius"]
    columns = [centres(leaves)[:, :n], (leaves.high - leaves.low)[:, :n], volumes(leaves)]
    columns += [leaves.level, leaves.value, distances(leaves, point)]
    if n == 3 and leaves.geometry != "cartesian":
        names += ["x", "y", "height"]
        source += " --define height=z"  # a cylinder's z is among the names already
        columns += [cartesian(leaves.geometry, centres(leaves))]
    source += f" --center {listed(point)} --define widened={leaves.field}+0"
    got = rows(f"cat {source} -f {','.join(names)}")
    expected = np.column_stack(columns)
    ordered = [table[np.lexsort(table[:, :n].round(9).T)] for table in (got, expected)]
    np.testing.assert_allclose(*ordered, 1e-11, 1e-13, err_msg=source)


def check_profile(leaves, random):
    point = random_centre(leaves, random)
    bins = (distances(leaves, point) / 0.37).astype(int)
    volume = np.bincount(bins, volumes(leaves))
    mass = np.bincount(bins, volumes(leaves) * leaves.value)
    used = np.flatnonzero(volume)
    command = f"group {leaves.name} --center {listed(point)} --define 'bin=floor(radius/0.37)'"
    same(
        f"{command} --by bin --mean {leaves.field} | hslab cat",
        np.c_[used, mass[used] / volume[used]],
    )


def check_levels(leaves):
    """Every level has all the mass. AMReX's own parents do not, since they are not averages."""
    finest = leaves.level.max()
    expected = expected_totals(leaves, leaves.level >= 0)[1:4]
    asked = f"--sum cell_volume,cell_mass --mean {leaves.field}"
    same(f"save {leaves.name} --level {finest} | hslab stats {asked}", expected)
    if leaves.name.startswith("amrex"):
        return
    same(f"stats {leaves.name} --max-level 0 {asked}", expected, 1e-7)  # parents are float32 too
    same(f"save {leaves.name} --level {finest // 2} | hslab stats {asked}", expected, 1e-7)


def check_samples(rounds, *names):
    """With no names, check them all."""
    random = np.random.default_rng(14)
    for name in names or SAMPLES:
        leaves = write(name)
        hslab(f"save {name} -o {name}.h5")
        check_cells(leaves, name, random)
        check_cells(leaves, f"{name}.h5", random)
        check_profile(leaves, random)
        check_levels(leaves)
        for _ in range(int(rounds)):
            for option, selected in random_selections(leaves, random):
                expected = expected_totals(leaves, selected)
                same(f"stats {name} {option} {totals(leaves)}", expected, 1e-11)
            same(f"save {name}.h5 {option} | hslab stats {totals(leaves)}", expected, 1e-11)


def check_spheres(*names):
    """Spheres of many sizes, so that whole blocks lie inside some and outside others."""
    random = np.random.default_rng(14)
    for leaves in map(write, names):
        for radius in np.linspace(0.8, 3, 12):
            point = random_centre(leaves, random)
            inside = (distances(leaves, point) <= radius).sum()
            same(f"stats {leaves.name} --sphere {listed([*point, radius])} --count", inside)


def check_parents():
    """Each cell of level 0 is the mean, by volume, of the leaves in it."""
    leaves = write("athena-globe")
    got = rows("cat athena-globe --max-level 0 -f rho,fcoords,fwidth")
    middle, volume = centres(leaves), volumes(leaves)
    inside = (np.abs(middle - got[:, None, 1:4]) < got[:, None, 4:] / 2).all(axis=2)
    np.testing.assert_allclose(
        got[:, 0], inside @ (volume * leaves.value) / (inside @ volume), 3e-7
    )


def check_rays(*names):
    for leaves in map(write, names):
        left, right = domain(leaves)
        start, end = left + (right - left) * np.array([[0.97, 0.03, 0.11], [-0.1, 0.93, 0.96]])
        crossings = (np.array([leaves.low, leaves.high]) - start) / (end - start)
        enter = crossings.min(axis=0).max(axis=1).clip(0, 1)
        length = crossings.max(axis=0).min(axis=1).clip(0, 1) - enter
        hits = np.c_[enter, length, leaves.value][length > 0]
        assert len(hits) > 3
        ray = f"--ray {listed(start)}:{listed(end)} --define v={leaves.field}+0"
        same(f"cat {leaves.name} {ray} -f tcoords,dts,v", hits[np.argsort(hits[:, 0])], 1e-10)


def check_deep_flash():
    """float32 cannot tell the corners of the finest blocks apart."""
    leaves = write_flash("deep", "cartesian", [(0, 3), (0, 1)], (3, 1), 30)
    finest = leaves.level == 30
    expected = [finest.sum(), *centres(leaves)[finest, :2].min(axis=0), leaves.value[finest].sum()]
    same("stats deep --where 'level == 30' --count --min x,y --sum dens", expected, 1e-14)
    same("stats deep --sum cell_volume", 3)


def check_expected(table, data):
    lines = [line for line in Path(table).read_text().splitlines() if not line.startswith("#")]
    meshes = [row for row in csv.DictReader(lines, delimiter="\t") if row["volume"] != "-"]
    assert meshes
    for row in meshes:
        field, selection = row["field"], row["selection"].removesuffix("-")
        command = f"stats {data}/{row['dataset']} {selection} --define 'w={field}*cell_volume'"
        sums = [float(row[key]) for key in ("volume", "sum", "sum_times_cell_volume")]
        same(f"{command} --sum cell_volume,{field},w", sums)
        exact = [float(row[key]) for key in ("rows", "min", "max")]
        assert rows(f"{command} --count --min {field} --max {field}").tolist() == [exact]


def make_particles():
    for name in ("flash-checkpoint", "flash-rz"):
        with h5py.File(write(name).name, "r+") as file:
            add_flash_particles(file)
    write("flash-box")
    with h5py.File("run_hdf5_part_0001", "w") as file:
        write_flash_run(file, "cartesian", [(0, 2), (0, 1)], (2, 1), 4, (0,), 2)
        file["unknown names"] = np.array([[b"dens"]])
        add_flash_particles(file)


def changed(name, sample):
    Path(write(sample).name).rename(name)
    return h5py.File(name, "r+")


def set_parameter(file, path, name, value):
    records = file[path][:]
    records["value"][np.char.strip(records["name"]) == name] = value
    file[path][:] = records


def replace(file, path, values):
    del file[path]
    file[path] = values


def make_unreadable():
    """Outputs that are damaged, or that are of kinds that hslab does not read."""
    with changed("corners", "flash-rz") as file:
        set_parameter(file, "logical scalars", b"corners", 1)
    with changed("split", "flash-rz") as file:
        set_parameter(file, "integer scalars", b"globalnumblocks", 1000)
    with changed("guards", "flash-rz") as file:
        replace(file, "dens", np.pad(file["dens"], [(0, 0), (0, 0), (4, 4), (4, 4)]))
    with changed("flash2", "flash-rz") as file:
        file["simulation parameters"] = [0]
    with changed("astray", "flash-rz") as file:
        file["bounding box"][1, 0] += np.float32([0.4, 0])
    with changed("all-leaves", "flash-rz") as file:
        file["node type"][:] = 1
    with changed("slice", "athena-disk") as file:
        file.attrs["MeshBlockSize"] = [8, 1, 1]
    with changed("twice", "athena-box") as file:
        file["LogicalLocations"][1] = file["LogicalLocations"][2]
        file["LogicalLocations"][2] = [0, 0, 0]
        file["Levels"][2] = 0
    with changed("folded", "athena-one-level") as file:
        file["x1f"][:, 2] = 0
    write_athena("kerr", "spherical", GLOBE, (2, 2), 1, coordinates="kerr-schild")
    with h5py.File("out.phdf", "w") as file:
        file.create_group("Info").attrs["NumMeshBlocks"] = 1
        file["density"] = [1.5, 2]


def make_cube():
    """The digits of each value are its indices."""
    np.save("a.npy", np.arange(1000).reshape(10, 10, 10))
