"""Text tables, and what Python, numpy and astropy read in them."""

import csv
import json
import subprocess

import h5py
import numpy as np


def rows_of(*arguments):
    printed = subprocess.run(
        ["hslab", "cat", "--json", *arguments], check=True, capture_output=True
    )
    return [json.loads(line) for line in printed.stdout.splitlines()]


def awkward_rows():
    """Most line ends are inside quotes, and many of the lines there look like rows."""
    rng = np.random.default_rng(5)
    notes = ["plain", 'say "x"', "1,2,3,4\n" * 80, '"\n"', "é\r\n#,,,\n" * 9, " padded "]
    for i in range(30000):
        number = None if i % 97 == 5 else int(rng.integers(-(2**62), 2**62))
        real = float(rng.normal() * 10.0 ** rng.integers(-30, 30))
        yield {"i": i, "id": number, "x": real, "note": notes[rng.integers(len(notes))]}


def make_awkward(name):
    with open(name, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["i", "id", "x", "note"])
        writer.writerows(row.values() for row in awkward_rows())


def check_awkward(name):
    with open(name, encoding="utf-8") as file:
        assert [json.loads(line) for line in file] == list(awkward_rows())


def check_plain_lines():
    """Lines of every length, so that cells and line ends fall at every place in a block."""
    rng = np.random.default_rng(6)
    forms = ["%r", "%.3f", "%.9e", "%.18E", "%g", "%.0f."]
    cells = [
        [str(rng.choice(forms)) % x for x in row] for row in rng.normal(size=(999, 9)).tolist()
    ]
    for separators, end in [([","], "\r\n"), ([" ", "\t", "    "], " \n"), ([" ; "], "\r")]:
        with open("plain.txt", "w", newline="") as file:
            for row in cells:
                file.write("".join(cell + rng.choice(separators) for cell in row[:-1]))
                file.write(row[-1] + end)
        read = [list(row.values()) for row in rows_of("plain.txt")]
        assert read == [[float(cell) for cell in row] for row in cells], separators


def check_against_astropy(name, style):
    from astropy.table import Table

    table = Table.read(name, format=style)
    rows = rows_of(name)
    assert len(rows) == len(table)
    for c, (column, key) in enumerate(zip(table.itercols(), rows[0], strict=True)):
        assert column.name in (key, f"{key}({c})")
        for row, value in zip(rows, column):
            if value is np.ma.masked:
                assert row[key] in (None, ""), key
            elif isinstance(value, np.ndarray):
                read = json.loads(row[key]) if isinstance(row[key], str) else row[key]
                read = np.array(read, float if value.dtype.kind == "f" else value.dtype)
                np.testing.assert_array_equal(read.astype(value.dtype), value, key)
            else:
                assert type(value)(row[key]) == value, key


def make_ecsv(name):
    from astropy.table import MaskedColumn, Table

    table = Table(meta={"time": 2.5, "origin": "7"})
    table["code"] = ["007", "1e5", "a b"]
    table["colour"] = ["#ff0000", "red", "#"]
    table["flux"] = MaskedColumn([0.1, 2, 3], dtype="f4", unit="erg / s", mask=[0, 1, 0])
    table["small"] = MaskedColumn([255, 0, 3], dtype="u1", mask=[0, 0, 1])
    table["whole"] = [1.0, 2.0, 3.0]
    table["half"] = np.array([0.1, 65504, 6e-8], "f2")
    table["good"] = [True, False, True]
    table["position"] = np.arange(9.0).reshape(3, 3)
    table.write(name, format="ascii.ecsv")
    check_against_astropy(name, "ascii.ecsv")


def typed():
    return {
        "flag": np.array([True, False, True]),
        "half": np.array([0.1, -np.inf, np.nan], "f2"),
        "single": np.array([0.1, np.inf, 1e-45], "f4"),
        "id": np.array([2**63 - 1, 0, -5]),
        "count": np.array([3, -1, 7], "i2"),
        "it's é": np.array([b"1e5", b"NA", b'a,"b"']),
        "v": np.arange(6, dtype="u1").reshape(3, 2),
    }


def make_typed(name):
    with h5py.File(name, "w", track_order=True) as file:
        file.update(typed())
        file["count"].attrs["_FillValue"] = np.int16(-1)
        phase = h5py.enum_dtype({"cold": 0, "very hot": 5}, basetype="u1")
        file.create_dataset("phase", data=[5, 0, 9], dtype=phase)


def check_typed_npy(name):
    records = np.load(name)
    wanted = typed() | {"count": np.array([3, np.nan, 7]), "phase": np.array([5, 0, 9], "u1")}
    assert records.dtype.names == tuple(wanted)
    for column, values in wanted.items():
        assert records[column].dtype == values.dtype, column
        np.testing.assert_array_equal(records[column], values)


def check_written(name, original):
    with h5py.File(original) as file:
        if name.endswith(".npy"):
            read = np.load(name)
        else:
            separator = "," if name.endswith(".csv") else "\t"
            read = np.genfromtxt(name, delimiter=separator, names=True, dtype=None)
        if read.dtype.names is None:
            (array,) = file.values()
            assert read.dtype == array.dtype
            np.testing.assert_array_equal(read, array)
            return
        assert sorted(read.dtype.names) == sorted(file)
        for column, values in file.items():
            np.testing.assert_array_equal(read[column].astype(values.dtype), values)


def make_records(name):
    fields = [("a", ">i4"), ("b", "u1"), ("c", ">f8", (2,)), ("when", "M8[s]"), ("é", "f2")]
    records = np.zeros(2, np.dtype(fields, align=True))
    records["a"], records["b"], records["c"], records["é"] = [1, -2], 200, [[0.5, 1], [2, 3]], 0.1
    np.save(name, records)
