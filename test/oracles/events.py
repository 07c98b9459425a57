"""Event files made and checked with h5py."""

from pathlib import Path

import h5py
import numpy as np

KEYS = ["run", "subrun", "evt"]


def make_awkward():
    rng = np.random.default_rng(5)
    h5py.File("empty.h5", "w").close()
    for name, subrun, width in ("late", 9, "u4"), ("early", 2, "u8"), ("nested", 1, "u4"):
        with h5py.File(f"{name}.h5", "w") as file:
            file.attrs["detector"] = "near"
            for table, events in ("hits", rng.integers(0, 30, 90)), ("none", []), (name, [40, 41]):
                n = len(events)
                for key, values in zip(KEYS, [[1] * n, [subrun] * n, events]):
                    file[f"{table}/{key}"] = np.array(values, width).reshape(n, 1)
                file[f"{table}/charge"] = rng.random((n, 2), "f4")
                file[f"{table}/charge"].attrs["unit"] = "pC"
                file[table].attrs["version"] = [1, 2]
            file["geometry/plane"] = np.array([b"top", name.encode()])
            if name == "nested":
                file["hits/more/depth"] = [1]


def check_set(main, shard_count, *names):
    inputs, file = [h5py.File(name) for name in names], h5py.File(main)
    events, seen = file["events"][:], set()
    assert len(list(Path().glob(f"{main}.*/*"))) == int(shard_count)
    assert set(file["products"]) == {table for source in inputs for table in source}
    assert all(file.attrs[k] == v for source in inputs for k, v in source.attrs.items())
    for name, product in file["products"].items():
        tables = [source[name] for source in inputs if name in source]
        shards = [product[link] for link in product if link != "extents"]
        columns = {c: np.concatenate([shard[c] for shard in shards]) for c in shards[0]}
        assert list(columns) == list(tables[0])
        np.testing.assert_equal(dict(shards[0].attrs), dict(tables[0].attrs))
        for c, values in columns.items():
            expected = np.concatenate([table[c] for table in tables])
            assert values.dtype.str == expected.dtype.str or not values.size
            np.testing.assert_array_equal(values, expected)
            np.testing.assert_equal(dict(shards[-1][c].attrs), dict(tables[0][c].attrs))
        extents = product["extents"][:]
        if "evt" not in columns:
            assert not len(extents)
            continue
        keys = np.hstack([columns[key] for key in KEYS]).astype("i8")
        indexed = np.full(keys.shape, -1)
        for event, begin, end in extents:
            indexed[begin:end] = events[event]
        np.testing.assert_array_equal(indexed, keys)
        assert (extents[:, 2] - extents[:, 1]).sum() == len(keys)
        assert extents.tolist() == sorted(extents.tolist())
        cuts = np.cumsum([len(shard["evt"]) for shard in shards[:-1]], dtype=int)
        assert set(cuts) <= set(extents[:, 1])
        seen |= set(map(tuple, keys))
    assert list(map(tuple, events)) == sorted(seen)
