"""Inputs that grow with the ranks, or that crowd their work into one place."""

import h5py
import numpy as np


def make_snapshot(ranks):
    """Two files for each rank, each with a slab of a box that grows along x."""
    files, rows = 2 * int(ranks), 20000
    rng = np.random.default_rng(1)
    for k in range(files):
        with h5py.File(f"snap.{k}.hdf5", "w") as file:
            header = file.create_group("Header").attrs
            header["NumFilesPerSnapshot"] = files
            header["BoxSize"] = [float(files), 1, 1]
            file["PartType1/Coordinates"] = rng.random((rows, 3)) + [k, 0, 0]
            file["PartType1/ParticleIDs"] = k * rows + np.arange(rows)


def make_crowd():
    """Points in a cube of 32 cells: evenly spread, or nearly all in one block of 8."""
    rng = np.random.default_rng(2)
    np.save("cube.npy", rng.random((32, 32, 32)))
    even = rng.random((200000, 3)) * 32
    crowd = 17 + even / 8
    crowd[::50] = even[::50]
    for name, points in ("even", even), ("crowd", crowd):
        with h5py.File(f"{name}.h5", "w") as file:
            file["position"] = points


def check_crowd(name):
    with h5py.File("crowd.h5") as points, h5py.File(name) as samples:
        cells = points["position"][:].astype(int)
        assert np.array_equal(samples["value"][:], np.load("cube.npy")[tuple(cells.T)])


def make_thin():
    rng = np.random.default_rng(3)
    np.save("line.npy", rng.random((5000, 1, 1), "f4"))
    np.save("rod.npy", rng.random((3, 700, 2)))
    np.save("turned.npy", np.asfortranarray(rng.integers(0, 2, (2, 900))))


def check_thin(name, output):
    from scipy import ndimage

    with h5py.File(output) as file:
        assert np.array_equal(file["label"][:], ndimage.label(np.load(name) > 0.5)[0] - 1)


def make_integers():
    with h5py.File("i.h5", "w") as file:
        file["id"] = 2**53 + 1 + 2 * np.arange(4)
        file["flag"] = np.array([True, False, True, True])
        file["gappy"] = np.array([5, -9, 7, 8], "i2")
        file["gappy"].attrs["_FillValue"] = np.int16(-9)
        file["lowest"] = np.full(4, -(2**63))
