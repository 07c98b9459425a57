"""Particles that crowd into one place, as in zoom runs, jets and the cores of halos."""

import h5py
import numpy as np
from arrays import saved
from flows import write
from particles import deposit, read
from scipy.spatial.distance import cdist


def make_crowds():
    """The same number of points: even, nearly all in a small cube, and in a sheet across x."""
    rng = np.random.default_rng(1)
    even = rng.random((48000, 3))
    zoom = 0.52 + 0.1 * even
    zoom[::50] = even[::50]
    sheet = even * [0, 1, 1] + [0.3, 0, 0]
    for name, points in ("even", even), ("zoom", zoom), ("sheet", sheet):
        write(f"{name}.h5", Coordinates=points, Masses=rng.random(len(points)))


def check_deposit(result, source):
    given = read(source)
    expected = deposit(given["Coordinates"] * 12, given["Masses"], 12, 3) * 12**3
    np.testing.assert_allclose(read(result)["density"], expected, rtol=1e-11, atol=1e-9)


def check_drift(result, source):
    """Every point has moved by 0.25 along x, around a periodic box."""
    expected = (read(source)["Coordinates"] + [0.25, 0, 0]) % 1
    np.testing.assert_allclose(read(result)["Coordinates"], expected, rtol=0, atol=1e-12)


def core(rng, count, centre):
    directions = rng.normal(size=(count, 3))
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    return centre + 0.3 * directions * rng.random((count, 1)) ** 3


def check_cores():
    """A cusp, two cusps, a halo with one mass that is nearly all, and one of massless tracers."""
    rng = np.random.default_rng(2)
    count = 2200
    points = np.vstack([core(rng, count // 2, centre) for centre in (0, 0, 1, 1.1, 2, 2, 3, 3)])
    masses = rng.uniform(1, 1.001, len(points))
    masses[2 * count + 7] = 1e9
    masses[3 * count + 3 :] = 0
    write("cores.h5", position=points, mass=masses, label=np.arange(len(points)) // count)

    softenings = 0, 0.04, 3
    found = [saved("halos", "cores.h5", "--softening", str(e))["most_bound"] for e in softenings]
    for halo in range(4):
        rows = slice(halo * count, (halo + 1) * count)
        squares = cdist(points[rows], points[rows], "sqeuclidean")
        np.fill_diagonal(squares, np.inf)
        for softening, ours in zip(softenings, found):
            depths = (masses[rows] / np.sqrt(squares + softening**2)).sum(axis=1)
            assert ours[halo] == rows.start + np.argmax(depths >= depths.max() * (1 - 2e-12))


def make_large_halos():
    """A direct sum over either would take minutes."""
    count = 1000000
    points = core(np.random.default_rng(3), count, 0)
    with h5py.File("large.h5", "w") as file:
        for name, mass in ("cusp", 1.0), ("massless", 0.0):
            file.create_group(name).update(
                position=points, mass=np.full(count, mass), label=np.zeros(count, "i4")
            )
