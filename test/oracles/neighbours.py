"""The particles near points, and spherical overdensities, by brute force and from scipy."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
from flows import write
from particles import read
from scipy.spatial import cKDTree


def run(command, ranks=1, threads=2):
    launcher = [os.environ.get("MPIEXEC", "mpiexec"), "-n", str(ranks)] if ranks > 1 else []
    subprocess.run(
        ["timeout", "120", *launcher, "hslab", *command.split(), "-q", "-o", "out.h5"],
        check=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        env={**os.environ, "OMP_NUM_THREADS": str(threads)},
    )
    return read("out.h5")


def offsets(particles, centre, periods):
    steps = particles - centre
    wraps = periods > 0
    steps[:, wraps] -= periods[wraps] * np.rint(steps[:, wraps] / periods[wraps])
    return steps


def brute_force(particles, points, periods, radii=None, nearest=None):
    """The point and the row of each pair."""
    finite = np.isfinite(particles).all(axis=1)
    found = []
    for point, centre in enumerate(points):
        squares = (offsets(particles, centre, periods) ** 2).sum(axis=1)
        if not np.isfinite(centre).all():
            found.append(np.arange(0))
        elif nearest:
            order = np.argsort(squares, kind="stable")
            found.append(np.sort(order[finite[order]][:nearest]))
        else:
            found.append(np.flatnonzero(np.sqrt(squares) <= radii[point]))
    return np.repeat(np.arange(len(points)), [len(rows) for rows in found]), np.concatenate(found)


def scenes():
    """Particles, points with their radii, and the periods."""
    rng = np.random.default_rng(7)

    # Cores within cores, across a corner, with radii from 0 to more than the box.
    scales = 10 ** rng.uniform(-6, 0.5, (9000, 1))
    cores = (rng.normal(size=(9000, 3)) * scales).astype(np.float32)
    cores[[5, 800]] = np.nan, np.inf, 1
    points = cores[:1300].astype(float)
    radii = scales[:1300, 0] * rng.random(1300) / 4
    radii[:5] = 0, 20, np.nan, 4.9, 5.1
    yield cores, points, radii, [10, 10, 12]
    points[9] = 1e30, 0, -1e12
    yield cores, points, radii, [0, 0, 0]

    # A lattice, with ties everywhere, particles exactly at the radius, and a pile.
    lattice = np.indices((12, 12, 12)).reshape(3, -1).T
    lattice = rng.permutation(np.vstack([lattice, np.full((700, 3), 3)]))
    yield lattice, lattice[:200] + [0.0, 12, -24], rng.integers(0, 6, 200), [12, 12, 12]
    yield lattice, lattice[:200] + 0.5, rng.integers(0, 6, 200), [12, 0, 12]

    yield rng.random((5000, 2)), rng.random((300, 2)), rng.random(300) / 20, [1, 1]
    yield rng.random((5000, 1)), rng.random((300, 1)), rng.random(300) / 50, [1]
    yield rng.random((2, 3)), rng.random((1, 3)), np.array([9.0]), [0, 0, 0]


def check_pairs(ours, particles, points, periods, expected):
    numbers, rows = expected
    np.testing.assert_array_equal(ours["point"], numbers)
    np.testing.assert_array_equal(ours["id"], rows)
    np.testing.assert_array_equal(ours["Coordinates"].reshape(len(rows), -1), particles[rows])
    np.testing.assert_array_equal(ours["tag"], rows.astype("S5"))

    # At exactly half a period, both images are the nearest.
    steps = offsets(particles[rows].astype(float), points[numbers], periods)
    given = ours["offset"].reshape(steps.shape)
    steps = np.where(2 * abs(steps) == periods, np.copysign(steps, given), steps)
    np.testing.assert_allclose(given, steps, rtol=1e-15, atol=4e-15)
    np.testing.assert_array_equal(ours["radius"], np.sqrt((given**2).sum(axis=1)))


def check_scenes(*settings):
    """Each of the settings is RANKS,THREADS,MEMORY."""
    for particles, points, radii, periods in scenes():
        rows = np.arange(len(particles))
        write("particles.h5", Coordinates=particles, id=rows, tag=rows.astype("S5"))
        write("points.h5", centre=points, reach=radii)
        box = ",".join(map(str, periods))
        common = f"near particles.h5 --box-size {box} --points points.h5 --points-position centre"
        periods = np.array(periods, float)
        for option, search in ("--radius reach", {"radii": radii}), ("--nearest 7", {"nearest": 7}):
            with np.errstate(invalid="ignore"):
                expected = brute_force(particles.astype(float), points, periods, **search)
            results = []
            for setting in settings:
                ranks, threads, memory = setting.split(",")
                results.append(run(f"{common} {option} --memory {memory}", int(ranks), threads))
            check_pairs(results[0], particles, points, periods, expected)
            for other in results[1:]:
                assert all(other[name].tobytes() == results[0][name].tobytes() for name in other)


def check_same(first, second):
    with h5py.File(first) as one, h5py.File(second) as other:
        assert list(one) == list(other)
        for name in one:
            assert one[name].dtype == other[name].dtype
            assert one[name][:].tobytes() == other[name][:].tobytes()
        for name in set(one.attrs) - {"hslab"}:
            np.testing.assert_equal(one.attrs[name], other.attrs[name], name)


def check_against_scipy(name, box):
    """Every particle of a file is a point too."""
    particles = read(name)["Coordinates"].astype(float)
    tree = cKDTree(particles % float(box), boxsize=float(box))
    ours = run(f"near {name} --points {name} --radius 0.6 -f ParticleIDs")
    lists = tree.query_ball_point(particles, 0.6, return_sorted=True)
    np.testing.assert_array_equal(ours["ParticleIDs"] - 1, np.concatenate(lists))
    ours = run(f"near {name} --points {name} --nearest 16 --bare")
    distances = np.sort(ours["radius"].reshape(-1, 16))
    np.testing.assert_allclose(distances, tree.query(particles, 16)[0], rtol=1e-12)


def sphere(radii, masses, density, reach):
    order = np.argsort(radii, kind="stable")
    radii, inside = radii[order], np.cumsum(masses[order])
    if len(radii) == 0 or inside[-1] / (4 / 3 * np.pi * reach**3) >= density:
        return np.nan, np.nan
    dense = np.flatnonzero(inside / (4 / 3 * np.pi * radii**3) >= density)
    return (inside[dense[-1]], radii[dense[-1]]) if len(dense) else (0, 0)


def make_clumps():
    """Clumps of many sizes in a thin background, and points in them, beside them and in voids."""
    rng = np.random.default_rng(3)
    centres = rng.random((60, 3)) * 20
    members = np.repeat(centres[:30], rng.integers(5, 400, 30), axis=0)
    members += rng.normal(size=members.shape) * 0.2
    positions = rng.permutation(np.vstack([members, rng.random((1500, 3)) * 20])) % 20
    write("clumps.h5", Coordinates=positions, Masses=rng.random(len(positions)))
    centres = np.vstack([centres[30:45], centres[:30], centres[45:]])
    reach = rng.uniform(0.3, 1.5, 60)
    reach[[0, 1, 58, 59]] = 1e-3
    write("centres.h5", position=centres, reach=reach)


def check_spheres(result, density, radius):
    clumps, centres = read("clumps.h5"), read("centres.h5")
    reaches = centres["reach"] if radius == "reach" else np.full(60, float(radius))
    expected = []
    for centre, reach in zip(centres["position"], reaches):
        radii = np.linalg.norm(offsets(clumps["Coordinates"], centre, np.full(3, 20.0)), axis=1)
        near = radii <= reach
        expected.append(sphere(radii[near], clumps["Masses"][near], float(density), reach))
    masses, radii = np.transpose(expected)
    assert min(np.isnan(masses).sum(), (masses == 0).sum(), (masses > 0).sum()) > 3

    ours = read(result)
    np.testing.assert_array_equal(ours["point"], np.arange(60))
    np.testing.assert_allclose(ours["so_mass"], masses, rtol=1e-14)
    np.testing.assert_allclose(ours["so_radius"], radii, rtol=1e-14)


def check_gadget_masses(result, directory):
    parts = [h5py.File(name) for name in sorted(Path(directory).glob("groups_001/*.hdf5"))]
    theirs = np.concatenate([part["Group/Group_M_Crit200"] for part in parts])
    with h5py.File(f"{directory}/snapdir_001/snapshot_001.0.hdf5") as snapshot:
        particle = snapshot["Header"].attrs["MassTable"][1]
    assert (abs(read(result)["so_mass"] - theirs) <= 1.001 * particle).sum() >= 63
