"""Inputs for threads_labels.bats, and scipy's answers for them."""

import sys

import h5py
import numpy as np
from scipy import ndimage, sparse, spatial

SIDE = 128
ROWS = 300_000
LOST_ROW = 200_000  # which has no position


def inputs() -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(5)
    return random.random((ROWS, 3)), random.random((SIDE, SIDE, SIDE), np.float32)


def make() -> None:
    points, cube = inputs()
    points[LOST_ROW] = np.nan
    with h5py.File("points.h5", "w") as file:
        for name, column in zip("xyz", points.T, strict=True):
            file[name] = column
    with h5py.File("cube.h5", "w") as file:
        file["value"] = cube
    with h5py.File("packed.h5", "w") as file:
        file.create_dataset("value", data=cube, chunks=(32, 32, 32), shuffle=True)


def read(name: str, dataset: str) -> np.ndarray:
    with h5py.File(name) as file:
        return np.asarray(file[dataset])


def check_points(points: np.ndarray, cube: np.ndarray) -> None:
    points = np.delete(points, LOST_ROW, axis=0)
    pairs = spatial.cKDTree(points).query_pairs(0.008, output_type="ndarray")
    graph = sparse.coo_matrix((np.ones(len(pairs)), pairs.T), shape=(len(points), len(points)))
    groups = sparse.csgraph.connected_components(graph, directed=False)[1]
    assert np.array_equal(read("friends.h5", "label"), np.insert(groups, LOST_ROW, -1))

    places = points.T * SIDE - 0.5
    samples = ndimage.map_coordinates(cube.astype(float), places, order=1, mode="grid-wrap")
    expected = np.insert(samples, LOST_ROW, np.nan)
    np.testing.assert_allclose(read("samples.h5", "value"), expected, rtol=0, atol=1e-12)


def blocks_of(name: str, field: str, cube: np.ndarray, width: int) -> bool:
    """Whether the blocks of a file are those of a periodic cube, with so many ghost cells."""
    padded = np.pad(cube, width, mode="wrap")
    corners = zip(read(name, "blocks/low"), read(name, "blocks/high") + 2 * width, strict=True)
    blocks = [padded[tuple(map(slice, low, high))].ravel() for low, high in corners]
    return np.array_equal(read(name, f"fields/{field}"), np.concatenate(blocks))


def check() -> None:
    points, cube = inputs()
    check_points(points, cube)
    regions = ndimage.label(cube.astype(float) > 0.6)[0] - 1
    assert np.array_equal(read("regions.h5", "label"), regions)
    assert blocks_of("block_regions.h5", "label", regions, 0)
    assert blocks_of("ghosts.h5", "value", cube, 2)


if __name__ == "__main__":
    {"make": make, "check": check}[sys.argv[1]]()
