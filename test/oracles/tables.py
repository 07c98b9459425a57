"""Tables made and checked with numpy and h5py."""

import json
import math
from pathlib import Path

import h5py
import numpy as np


def check_snapshot(result, stem):
    parts = [h5py.File(f"{stem}.{k}.hdf5") for k in range(2)]
    columns = {c: np.concatenate([p["PartType1"][c] for p in parts]) for c in parts[0]["PartType1"]}
    columns["Masses"] = np.full(32768, parts[0]["Header"].attrs["MassTable"][1])
    order = np.argsort(columns["ParticleIDs"], kind="stable")
    with h5py.File(result) as file:
        assert list(file["/"]) == list(columns)
        original = dict(parts[0]["PartType1/Velocities"].attrs)
        assert dict(file["Velocities"].attrs).items() >= original.items()
        for name, values in columns.items():
            assert file[name].dtype == values.dtype
            np.testing.assert_array_equal(file[name], values[order])


def check_48_bit(result, name):
    with h5py.File(name) as file:
        expected = file["Subhalo/SubhaloIDMostbound"].astype("u8")[:]
    assert expected.size
    np.testing.assert_array_equal(np.loadtxt(result, "u8"), expected)


def make_keys(name, rows):
    n, rng = int(rows), np.random.default_rng(3)
    special = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 5e-324]
    words = ["", "a", "ab", "abcdefgh", "abcdefghi", "abcdefghj", "größe", "two words"]
    with h5py.File(name, "w") as file:
        file["row"] = np.arange(n)
        file["wide"] = 5 * 10**18 + rng.permutation(n)
        file["crowded"] = np.where(rng.random(n) < 0.9, 2**63 - 1, rng.integers(-(2**63), 2**63, n))
        file["unsigned"] = rng.integers(0, 2**64, n, "u8").astype(">u8")
        file["real"] = np.where(rng.random(n) < 0.3, rng.choice(special, n), rng.normal(size=n))
        file["single"] = np.sort(rng.normal(size=n).round(2).astype("f4"))[::-1]
        file.create_dataset("tiny", data=rng.integers(-128, 128, n, "i1"), compression="gzip")
        file["constant"] = np.full(n, 7, "u2")
        file.create_dataset(
            "word", data=rng.choice(words, n).astype(object), dtype=h5py.string_dtype()
        )
        file["pair"] = rng.integers(-9, 9, (n, 2), "i4")
        file["matrix"] = rng.random((n, 2, 3)).astype("f2").astype("f8")


def check_sorted(source, count, *results):
    """Each result is called 'by KEYS.h5'."""
    with h5py.File(source) as file:
        columns = {name: file[name][:] for name in file}
    columns["word"] = columns["word"].astype("S")
    keys = {**columns, "pair[1]": columns["pair"][:, 1]}
    assert len(results) == int(count)
    for result in results:
        order = np.lexsort([keys[key] for key in result[3:-3].split(",")[::-1]])
        with h5py.File(result) as file:
            assert sorted(file) == sorted(columns)
            for name, values in columns.items():
                expected = values[order].astype(values.dtype.newbyteorder("="))
                assert (file[name].dtype.str, file[name].shape) == (
                    expected.dtype.str,
                    expected.shape,
                )
                assert file[name][:].tobytes() == expected.tobytes(), (result, name)


def check_json(result, source):
    rows = [json.loads(line, parse_int=str, parse_float=str) for line in Path(result).open()]
    with h5py.File(source) as file:
        for name, dataset in file.items():
            values, printed = dataset[:], [row[name] for row in rows]
            if name == "word":
                assert printed == [word.decode() for word in values]
            elif name == "real":
                # Python's repr is the shortest text too.
                finite = [
                    None
                    if np.isnan(v)
                    else repr(float(v)).removesuffix(".0").replace("inf", "1e999")
                    for v in values
                ]
                assert printed == finite
            else:
                np.testing.assert_array_equal(
                    np.array(printed, values.dtype).reshape(values.shape), values
                )


def make_odd_files():
    files = {
        "narrow": {"a": np.array([-1], "i2"), "s": np.array([b"x"])},
        "wide": {"a": [2**40], "s": np.array([b"longer"])},
        "real": {"a": [1.5], "s": np.array([b"y"]), "less/a": [1]},
        "uneven": {"a": [1, 2], "b": [1, 2, 3]},
        "compound": {"a": [1], "c": np.zeros(1, "i4,f4")},
        "linked": {"a": h5py.ExternalLink("narrow.h5", "/a")},
    }
    for name, datasets in files.items():
        with h5py.File(f"{name}.h5", "w") as file:
            file.update(datasets)
    layout = h5py.VirtualLayout((1,), "i2")
    layout[:] = h5py.VirtualSource("narrow.h5", "a", (1,))
    with h5py.File("virtual.h5", "w") as file:
        file.create_virtual_dataset("a", layout)


def make_summands(name):
    n, rng = 50001, np.random.default_rng(4)
    half = rng.normal(size=n // 2) * 10.0 ** rng.integers(-20, 305, n // 2)
    with h5py.File(name, "w") as file:
        file["wild"] = rng.normal(size=n) * 10.0 ** rng.integers(-300, 290, n)
        file["cancelling"] = rng.permutation(np.concatenate([half, -half, [1e-200]]))
        file["subnormal"] = rng.integers(-99, 999, n) * 5e-324
        file["single"] = rng.random(n, "f4")
        file["big"] = rng.integers(2**63, 2**64, n, "u8")
        file["negative"] = rng.integers(-(2**63), 9, n)


def check_sums(source, result):
    with h5py.File(source) as file:
        columns = {name: file[name][:].tolist() for name in file}
    expected = {
        f"sum_{n}": (math.fsum if isinstance(v[0], float) else sum)(v) for n, v in columns.items()
    }
    expected.update(min_negative=min(columns["negative"]), max_big=max(columns["big"]))
    assert json.loads(Path(result).read_text()) == expected


def printable():
    return {
        "real": np.array([0.1, -0.0, np.nan, np.inf, 5e-324, 1e22]),
        "id": np.array([0, 1, 2, 2**53 + 1, 2**63, 2**64 - 1], "u8"),
        "a\tname, #1": np.array([b"a b", b'say "x"', b"tab\there", b"line\nbreak", b"#1", b" 7"]),
    }


def make_printable(name):
    with h5py.File(name, "w", track_order=True) as file:
        file.update(printable())


def check_printable(name):
    with h5py.File(name) as file:
        assert set(file) == set(printable())
        for column, values in printable().items():
            assert file[column][:].tobytes() == values.tobytes(), column


def nest(name, group):
    """Move a file's columns into a group, and make it a user's."""
    with h5py.File(name, "r+") as file:
        del file.attrs["hslab"]
        for column in list(file):
            file.require_group("inner")
            file.move(column, f"inner/{column}")
        file.move("inner", group)


def make_unusual():
    with h5py.File("full.h5", "w") as full, h5py.File("gap.h5", "w") as gap:
        full["v"], gap["v"] = [1.0, 2.0], [3.0, -9.0]
        gap["v"].attrs["_FillValue"] = -9.0
    with h5py.File("vector.h5", "w") as file:
        file["Pos"], file["id"] = [[0.0, 1, 2], [5, 5, 5]], [1, 2]
    with h5py.File("eight.h5", "w") as file:
        for column in ["run", "subrun", "evt", *"abcde"]:
            file[f"p/{column}"] = [1, 2]
    with h5py.File("box.hdf5", "w") as file:
        file.create_group("Header").attrs.update(BoxSize=-1.0, NumFilesPerSnapshot=1)
        file["PartType1/Coordinates"] = np.zeros((1, 3))
