"""Inputs that are in many files, or that are replaced while they are read."""

import os
import shutil

import h5py
import numpy as np


def make_tables(count):
    """File k has the ids from 10 k to 10 k + 9: as a table, as text and as part of a snapshot."""
    for k in range(int(count)):
        ids = np.arange(10 * k, 10 * k + 10)
        with h5py.File(f"table{k:04}.h5", "w") as file:
            file["t/id"], file["t/x"] = ids, ids / 2
        with h5py.File(f"snap.{k}.hdf5", "w") as file:
            file.create_group("Header").attrs["NumFilesPerSnapshot"] = int(count)
            file["PartType1/id"] = ids
        np.savetxt(f"text{k:04}.csv", ids, "%d", header="id", comments="")


def make_linked_snapshot(count):
    """Each file has one particle of mass 1. They are hard links, of which an inode has few."""
    with h5py.File("snap.0.hdf5", "w") as file:
        file.create_group("Header").attrs["NumFilesPerSnapshot"] = int(count)
        file["PartType1/Masses"] = [1.0]
    shutil.copy("snap.0.hdf5", "snap.1.hdf5")
    for k in range(2, int(count)):
        os.link(f"snap.{k % 2}.hdf5", f"snap.{k}.hdf5")


def make_subruns(count):
    """File k is subrun k. It has 20 events, each with a hit whose charge is k."""
    for k in range(int(count)):
        with h5py.File(f"subrun{k:04}.h5", "w") as file:
            file.attrs[f"seen{k % 3}"] = k % 3
            hits = file.create_group("hits")
            hits["run"], hits["subrun"] = np.full(20, 1), np.full(20, k)
            hits["evt"], hits["charge"] = np.arange(20), np.full(20, float(k))
            # An empty table, and a table that only later files have.
            file.create_group("none")["x"] = np.zeros(0)
            if k % 5 == 4:
                late = file.create_group(f"late{k % 2}")
                late["run"], late["subrun"], late["gain"] = [1], [k], [0.5]


def make_links():
    """The tables of top.h5 are in the first two files of make_subruns()."""
    with h5py.File("top.h5", "w") as file:
        file["hits"] = h5py.ExternalLink("subrun0000.h5", "/hits")
        file["more"] = h5py.ExternalLink("subrun0001.h5", "/hits")


def make_meanings():
    with h5py.File("meanings.h5", "w") as file:
        hits = file.create_group("hits")
        hits["run"], hits["subrun"], hits["evt"] = [1, 1, 1], [1, 1, 1], [3, 1, 2]
        hits["good"] = np.array([True, False, True])
        kinds = h5py.enum_dtype({"muon": 13, "pion": 211}, basetype="i2")
        hits.create_dataset("kind", data=[13, 211, 13], dtype=kinds)
        hits["time"] = np.array([0.5, 1.5, 2.5], "f2")
        hits["track"] = np.array([2**62 + 1, -1, 7])
        hits["track"].attrs["_FillValue"] = np.int64(-1)


def make_packed():
    """Each file has the stored charges 2 and -9, which marks a missing one."""
    files = ("half", "i2", 0.5), ("wider", "i4", 0.5), ("twice", "i2", 2.0)
    for subrun, (name, width, scale) in enumerate(files):
        with h5py.File(f"{name}.h5", "w") as file:
            hits = file.create_group("hits")
            hits["run"], hits["subrun"], hits["evt"] = [1, 1], [subrun] * 2, [0, 1]
            hits["charge"] = np.array([2, -9], width)
            hits["charge"].attrs.update(_FillValue=np.array(-9, width), scale_factor=scale)


def check_meanings(*names):
    """Each file has the hits of make_meanings() as a table, in order of event."""
    for name in names:
        check_saved_hits(name)


def check_saved_hits(name):
    with h5py.File(name) as file:
        assert file["good"].dtype == bool
        assert list(file["good"]) == [False, True, True]
        assert h5py.check_enum_dtype(file["kind"].dtype) == {"muon": 13, "pion": 211}
        assert list(file["kind"]) == [211, 13, 13]
        assert file["time"].dtype == np.float16
        assert list(file["time"]) == [1.5, 2.5, 0.5]
        assert list(file["track"]) == [file["track"].attrs["_FillValue"], 7, 2**62 + 1]


def make_old_and_new():
    """All the values of an old file are 1, and those of a new one are 2."""
    for name, value in ("old", 1), ("new", 2):
        np.save(name, np.full(100000, value))
        with h5py.File(f"{name}.h5", "w") as file:
            for c in range(150):
                file.create_dataset(f"t/c{c}", data=np.full(10000, value), compression="gzip")
