"""Inputs for threads_meshes.bats, and the answers of numpy and scipy for them."""

import h5py
import numpy as np
from scipy import ndimage, spatial
from threaded_labels import read

SHAPE = (128, 96, 112)
CENTRE, RADIUS = (60, 50, 40), 55
SEEDS, STEPS, DT = 3000, 10, 2
HALO_SIZES = [17000] + [30] * 300  # the first is large enough for all the threads to share


def make() -> None:
    random = np.random.default_rng(8)
    with h5py.File("cube.h5", "w") as file:
        for name in "value", "u", "v", "w":
            file[name] = random.random(SHAPE, np.float32)
        packed = random.random(SHAPE, np.float32)
        file.create_dataset("packed", data=packed, chunks=(32, 32, 32), fletcher32=True)
    with h5py.File("seeds.h5", "w") as file:
        file.update(zip("xyz", (random.random((SEEDS, 3)) * SHAPE).T, strict=True))
    with h5py.File("members.h5", "w") as file:
        labels = random.permutation(np.repeat(np.arange(len(HALO_SIZES)), HALO_SIZES))
        file.update(zip("xyz", random.normal(size=(3, len(labels))), strict=True))
        file.update(label=labels, id=np.arange(len(labels)))


def damage() -> None:
    """Spoil a chunk in the middle of the field packed."""
    with h5py.File("cube.h5") as file:
        offset = file["packed"].id.get_chunk_info(20).byte_offset
    with open("cube.h5", "r+b") as stream:
        stream.seek(offset + 100)
        stream.write(b"damaged")


def cube(name: str) -> np.ndarray:
    return read("cube.h5", name).astype(float)


def expect(name: str, dataset: str, values: np.ndarray) -> None:
    np.testing.assert_allclose(read(name, dataset), values, rtol=1e-11, atol=1e-11)


def check_selections() -> None:
    value, u = cube("value"), cube("u")
    offsets = [
        (np.arange(n) + 0.5 - centre + n / 2) % n - n / 2
        for n, centre in zip(SHAPE, CENTRE, strict=True)
    ]
    radii = np.sqrt(sum(offset**2 for offset in np.ix_(*offsets)))
    kept = (radii <= RADIUS) & (u < 0.9)
    sums = np.histogram(radii[kept], np.linspace(0, RADIUS, 12), weights=value[kept])[0]
    np.testing.assert_allclose(read("profile.h5", "sum_value"), sums, rtol=1e-9)

    ball = read("ball.h5", "twice")
    assert np.array_equal(np.sort(ball[~np.isnan(ball)]), np.sort(2 * value[kept]))
    expect("image.h5", "value", (value * u).sum(axis=1) / u.sum(axis=1))


def check_ghosts() -> None:
    """The field Linear is 1 + x + 2 y + 3 z, which interpolation and extrapolation keep."""
    corners = zip(*(read("ghosts.h5", f"blocks/{name}") for name in ("level", "low", "high")))
    blocks = []
    for level, low, high in corners:
        sides = (np.arange(a - 1, b + 1) + 0.5 for a, b in zip(low, high, strict=True))
        x, y, z = np.ix_(*sides)
        blocks.append((1 + (x + 2 * y + 3 * z) / (64 << level)).ravel())
    expect("ghosts.h5", "fields/Linear", np.concatenate(blocks))


def check_meshes() -> None:
    value, packed = cube("value"), cube("packed")
    expect("slopes.h5", "value", value)
    expect("slopes.h5", "value_laplacian", ndimage.laplace(value, mode="wrap"))
    for axis, name in enumerate("xyz"):
        slope = (np.roll(packed, -1, axis) - np.roll(packed, 1, axis)) / 2
        expect("slopes.h5", f"packed_d{name}", slope)
    for _ in range(2):
        value = value + 0.1 * ndimage.laplace(value, mode="wrap")
    expect("smooth.h5", "value", value)
    check_selections()
    check_ghosts()


def check_paths() -> None:
    fields = [cube(name) for name in "uvw"]

    def velocity(points: np.ndarray) -> np.ndarray:
        return np.array(
            [ndimage.map_coordinates(f, points - 0.5, order=1, mode="grid-wrap") for f in fields]
        )

    vertices = [np.array([read("seeds.h5", name) for name in "xyz"])]
    for _ in range(STEPS):
        start = vertices[-1]
        first = velocity(start)
        second = velocity(start + DT / 2 * first)
        third = velocity(start + DT / 2 * second)
        fourth = velocity(start + DT * third)
        end = start + DT / 6 * (first + 2 * second + 2 * third + fourth)
        vertices.append(end % np.array(SHAPE)[:, None])
    for name, coordinates in zip("xyz", np.transpose(vertices, (1, 2, 0)), strict=True):
        np.testing.assert_allclose(read("paths.h5", name), coordinates.ravel(), atol=1e-8)


def most_bound(points: np.ndarray) -> int:
    """By the direct sum. In a normal cloud the deepest point is among the 500 most central."""
    central = np.argsort(np.linalg.norm(points, axis=1))[:500]
    distances = spatial.distance.cdist(points[central], points)
    distances[distances == 0] = np.inf
    return int(central[np.argmax((1 / distances).sum(axis=1))])


def check_particles() -> None:
    check_paths()
    points = np.transpose([read("members.h5", name) for name in "xyz"])
    labels = read("members.h5", "label")
    halos = [np.flatnonzero(labels == label) for label in range(len(HALO_SIZES))]
    expect("halos.h5", "position", np.array([points[rows].mean(axis=0) for rows in halos]))
    deepest = [rows[most_bound(points[rows])] for rows in halos]
    assert np.array_equal(read("halos.h5", "most_bound"), deepest)
