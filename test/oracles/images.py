"""Images of particles and of cells, by adding up many lines of sight through each pixel."""

import itertools
import subprocess

import h5py
import numpy as np
from leaves import Leaves, commas


def project(*arguments):
    """The fields of an image, and the edges of its pixels along each side."""
    command = ["hslab", "project", *map(str, arguments), "-o", "image.h5"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with h5py.File("image.h5") as file:
        fields = {name: file[name][:] for name in file}
        shape = next(iter(fields.values())).shape
        ends = zip(file.attrs["domain_left"], file.attrs["domain_right"], shape)
        return fields, [np.linspace(low, high, count + 1) for low, high, count in ends]


def total(image, edges):
    return image.sum() * np.prod([(side[-1] - side[0]) / (len(side) - 1) for side in edges])


def write(name, **columns):
    with h5py.File(name, "w") as file:
        file.update(columns)


def spline_through(distances):
    """The cubic spline of radius 1, integrated along lines that pass its centre."""
    depth = (np.arange(1000) + 0.5) / 1000
    q = np.hypot(distances[:, None], depth)
    spline = np.where(q < 0.5, 1 - 6 * q**2 + 6 * q**3, 2 * (1 - q).clip(0) ** 3)
    return 2 * 8 / np.pi * spline.mean(axis=1)


DISTANCES = np.linspace(0, 1, 2001)
PROFILE = spline_through(DISTANCES)


def smoothed(places, radii, amounts, edges, period=0):
    image = np.zeros([len(side) - 1 for side in edges])
    shifts = np.arange(-2, 3) * period if period else [0]
    for place, radius, amount in zip(places, radii, amounts):
        for shift in itertools.product(shifts, shifts):
            offsets, spans = [], []
            for side, centre in zip(edges, place + shift):
                first = max(np.searchsorted(side, centre - radius) - 1, 0)
                end = min(np.searchsorted(side, centre + radius), len(side) - 1)
                lines = int(max(150 * (side[1] - side[0]) / radius, 4))
                within = (np.arange(lines) + 0.5) / lines * (side[1] - side[0])
                offsets.append((side[first:end, None] + within - centre) / radius)
                spans.append(slice(first, end))
            if offsets[0].size and offsets[1].size:
                distances = np.hypot(offsets[0][:, :, None, None], offsets[1])
                values = np.interp(distances, DISTANCES, PROFILE).mean(axis=(1, 3))
                image[tuple(spans)] += amount / radius**2 * values
    return image


def assert_close(ours, expected, fraction):
    np.testing.assert_allclose(ours, expected, rtol=0, atol=fraction * np.nanmax(expected))


def sides_of(axis, up):
    right = np.cross(up, axis)
    sides = np.array([right, np.cross(axis, right), axis], float)
    return sides / np.linalg.norm(sides, axis=1)[:, None]


def check_one_particle():
    """Each way of painting has the spline's shape, ends at its radius, and keeps the mass."""
    place = np.array([0.07, 9.9, 3.0])
    write("one.h5", Coordinates=[place], Masses=[2.0])
    cases = [(radius, "40") for radius in (0.02, 0.2, 0.9, 1.01, 1.6, 4.9, 13)]
    for radius, size in [*cases, (1.5, "40,170"), (3, "170,40"), (5, "700"), (3, "3,4000")]:
        ours, edges = project("one.h5", "--box-size", 10, "--smooth", radius, "--size", size)
        expected = smoothed([place[:2]], [radius], [2], edges, 10)
        assert_close(ours["Masses"], expected, 8e-3 if size == "3,4000" else 3e-3)
        assert ours["Masses"].min() >= 0
        assert not ours["Masses"][expected == 0].max(initial=0) > 1e-6 * expected.max()
        np.testing.assert_allclose(total(ours["Masses"], edges), 2, rtol=1e-11)

    # Half of it lies on each side of its centre, and a zoom can reach through the wall.
    for radius, size in (0.001, 16), (0.1, 16), (0.9, 16), (0.9, 1000):
        options = ["--box-size", 10, "--smooth", radius, "--size", size]
        for extent in "0.07:1.07,-1:1", "-1:1,-0.1:0.9":
            ours, edges = project("one.h5", *options, "--extent", extent)
            np.testing.assert_allclose(total(ours["Masses"], edges), 1, rtol=1e-9)


def make_gas(count=60):
    rng = np.random.default_rng(5)
    count = int(count)
    gas = {
        "Coordinates": rng.uniform(-0.1, 10.1, (count, 3)),
        "Masses": rng.uniform(1, 2, count),
        "heat": rng.uniform(1, 9, count).astype("f4"),
        "h": 10 ** rng.uniform(-2, 0.5, count),
    }
    write("gas.h5", **gas)
    return gas.values()


def check_gas():
    x, mass, heat, h = make_gas()
    smooth = ["gas.h5", "--smooth", "h"]
    for axis, across in ("x", [1, 2]), ("y", [0, 2]):
        ours, edges = project(*smooth, "--box-size", 10, "--axis", axis, "--size", 50)
        assert set(ours) == {"Masses", "heat"}
        assert_close(ours["heat"], smoothed(x[:, across], h, heat, edges, 10), 1e-3)

    ours, edges = project(*smooth, "-f", "heat", "--weight", "Masses", "--size", "60,50")
    sums, weights = (smoothed(x[:, :2], h, amounts, edges) for amounts in (heat * mass, mass))
    solid = weights > 1e-3
    np.testing.assert_allclose(ours["heat"][solid], sums[solid] / weights[solid], rtol=0.03)
    assert np.isnan(ours["heat"][weights == 0]).mean() > 0.99
    np.testing.assert_allclose(edges[0][[0, -1]], [min(x[:, 0] - h), max(x[:, 0] + h)])

    sides = sides_of([1, -2, 3], [0, 1, 1])
    tilt = ["--axis", "1,-2,3", "--up", "0,1,1", "--size", 64, "-f", "Masses"]
    ours, edges = project(*smooth, *tilt, "--where", "heat > 3")
    kept = heat > 3
    assert_close(ours["Masses"], smoothed(x[kept] @ sides[:2].T, h[kept], mass[kept], edges), 1e-3)
    np.testing.assert_allclose(total(ours["Masses"], edges), mass[kept].sum(), rtol=1e-12)

    ours, edges = project(
        *smooth, *tilt, "--box-size", 10, "--center", "9,1,5", "--extent=-4:4,-3:3"
    )
    offsets = (x - [9, 1, 5] + 5) % 10 - 5
    assert_close(ours["Masses"], smoothed(offsets @ sides[:2].T, h, mass, edges), 1e-3)


def check_fitted_slant():
    """Along a slanting line, the image fits the particles, and holds them all."""
    x, mass, _, h = make_gas()
    for box, smooth in itertools.product([10, 1000], [0, "h"]):
        write("clump.h5", Coordinates=x + 5, Masses=mass, h=h)
        ours, edges = project("clump.h5", "--box-size", box, "--axis", "1,1,0", "--smooth", smooth)
        assert edges[1][-1] - edges[1][0] <= min(box, 17)
        np.testing.assert_allclose(total(ours["Masses"], edges), mass.sum(), rtol=1e-11)


def check_points():
    """Points make numpy's histogram, those on edges too."""
    rng = np.random.default_rng(6)
    x, y = rng.integers(0, 101, (2, 5000))
    mass = rng.integers(1, 9, 5000)
    write("points.h5", x=x / 100, y=y / 100, mass=mass)
    ours, _ = project("points.h5", "--size", 100)
    bins = np.arange(101)
    np.testing.assert_allclose(ours["mass"], np.histogram2d(x, y, bins, weights=mass)[0] * 1e4)
    ours, _ = project("points.h5", "--size", 100, "--box-size", 1)
    wrapped = np.histogram2d(x % 100, y % 100, bins, weights=mass)[0]
    np.testing.assert_allclose(ours["mass"], wrapped * 1e4)
    ours, _ = project("points.h5", "--size", 100, "--axis", "x")
    np.testing.assert_allclose(ours["mass"], np.histogram(y, bins, weights=mass)[0] * 100)


def through_cells(centres, widths, values, sides, edges, lines):
    """The mean integral along lines x lines rays through each pixel."""
    within = (np.arange(lines) + 0.5) / lines
    u, v = ((side[:-1, None] + within * (side[1] - side[0])).ravel() for side in edges)
    image = np.zeros((len(u), len(v)))
    for centre, width, value in zip(centres, widths, values):
        place, reach = sides[:2] @ centre, np.abs(sides[:2]) @ width / 2
        rows, columns = (
            slice(*np.searchsorted(rays, [p - r, p + r]))
            for rays, p, r in zip((u, v), place, reach)
        )
        starts = u[rows, None, None] * sides[0] + v[columns, None] * sides[1] - centre
        with np.errstate(divide="ignore"):
            walls = [(sign * width / 2 - starts) / sides[2] for sign in (-1, 1)]
        length = np.maximum(*walls).min(axis=2) - np.minimum(*walls).max(axis=2)
        image[rows, columns] += value * length.clip(0)
    return image.reshape(len(edges[0]) - 1, lines, -1, lines).mean(axis=(1, 3))


def check_tilted_mesh(name):
    cells = Leaves(name, "Density")
    mass = (cells.value * cells.width.prod(axis=1)).sum()
    for axis, up, size, lines in ([1, 2, 3], [0, 0, 1], 20, 24), ([-3, 1, 0.2], [1, 1, 1], 110, 6):
        tilt = ["--axis", commas(axis), "--up", commas(up), "--size", size]
        ours, edges = project(name, *tilt)
        sides = sides_of(axis, up)
        expected = through_cells(cells.centre, cells.width, cells.value, sides, edges, lines)
        assert_close(ours["Density"], expected, 2e-3)
        np.testing.assert_allclose(total(ours["Density"], edges), mass, rtol=1e-12)

    # The mean of a constant is that constant where the domain shows, and missing elsewhere.
    ours, edges = project(name, *tilt, "--define", "c=7", "-f", "c", "--weight", "Density")
    np.testing.assert_allclose(ours["c"][expected > 0], 7, rtol=1e-12)
    assert np.isnan(ours["c"][0, 0])

    # Seen from behind, the image is mirrored.
    front, _ = project(name, "--size", 24)
    back, _ = project(name, "--size", 24, "--axis", "0,0,-1")
    assert_close(back["Density"], front["Density"][::-1], 1e-12)


def check_straight_mesh(name):
    """Zooms across periodic walls, and the least and greatest values."""
    whole, _ = project(name, "--size", "24,20")
    moved, _ = project(name, "--size", "24,40", "--extent", "-0.25:0.75,0.5:2.5")
    expected = np.tile(np.roll(whole["Density"], (6, 10), (0, 1)), (1, 2))
    assert_close(moved["Density"], expected, 1e-13)

    cells = Leaves(name, "Density")
    finest = cells.cells.max(axis=0)
    painted = np.empty(finest)
    for index, counts, value in zip(cells.index, cells.cells, cells.value):
        scale = finest // counts
        painted[tuple(map(slice, index * scale, (index + 1) * scale))] = value
    for axis, option in enumerate(["min", "max", "min"]):
        ours, _ = project(name, "--axis", "xyz"[axis], f"--{option}")
        np.testing.assert_array_equal(ours["Density"], getattr(painted, option)(axis))
    ours, _ = project(name, "--max", "--size", "6,5")
    np.testing.assert_array_equal(ours["Density"], painted.reshape(6, 4, 5, -1).max(axis=(1, 3)))
    ours, _ = project(name, "--mean")
    assert_close(ours["Density"], painted.mean(2), 1e-13)
