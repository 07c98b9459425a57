"""Merges of enough events to start five threads, checked against numpy."""

import h5py
import numpy as np

EVENTS = 40_000
FILES = ["c.h5", "a.h5", "b.h5"]  # in order of subrun
TABLES = ["spill", "hits", "tracks", "shuffled", "rare"]


def make():
    rng = np.random.default_rng(5)
    for subrun, name in enumerate(FILES):
        events = np.arange(EVENTS, dtype="u4")
        rows = {
            "spill": events,
            "hits": np.repeat(events, rng.poisson(3, EVENTS)),
            "tracks": np.repeat(events, rng.poisson(1, EVENTS)),
            "shuffled": rng.choice(events, EVENTS // 2),
            "rare": events[::1000],
        }
        with h5py.File(name, "w") as file:
            for table, evt in rows.items():
                columns = {
                    "run": np.full(len(evt), 7, "u4"),
                    "subrun": np.full(len(evt), subrun, "i2"),
                    "evt": evt,
                    "energy": rng.random(len(evt)),
                    "half": rng.random(len(evt)).astype("f2"),
                }
                for column, values in columns.items():
                    compression = "gzip" if table == "tracks" else None
                    file.create_dataset(f"{table}/{column}", data=values, compression=compression)


def merged(table):
    files = [h5py.File(name) for name in FILES]
    columns = {
        column: np.concatenate([file[table][column][:] for file in files])
        for column in files[0][table]
    }
    order = np.lexsort([columns["evt"], columns["subrun"]])
    return {column: values[order] for column, values in columns.items()}


def check_flat(*names):
    for table in TABLES:
        expected = merged(table)
        expected["evt.seq"] = expected["subrun"].astype(int) * EVENTS + expected["evt"]
        for name in names:
            with h5py.File(name) as file:
                for column, values in expected.items():
                    assert np.array_equal(file[table][column][:].ravel(), values), (table, column)


def check_shards(*names):
    """The shards are given in order."""
    shards = [h5py.File(name) for name in names]
    for table in TABLES:
        for column, values in merged(table).items():
            pieces = [shard[table][column][:] for shard in shards if table in shard]
            assert np.array_equal(np.concatenate(pieces), values), (table, column)
