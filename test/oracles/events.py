"""Event files for the tests to convert, made and damaged with h5py."""

import sqlite3
from pathlib import Path

import h5py
import numpy as np

KEYS = ["run", "subrun", "evt"]


def add_table(file, name, keys, width="u4", **columns):
    group = file.create_group(name)
    keys = np.array(keys, width)
    for k, key in enumerate(KEYS[: keys.shape[1]]):
        group[key] = keys[:, k : k + 1]
    for column, values in columns.items():
        group[column] = values
    return group


def make_awkward():
    rng = np.random.default_rng(5)
    h5py.File("empty.h5", "w").close()
    for name, run, width in ("late", 9, "u4"), ("early", 2, "u8"):
        with h5py.File(f"{name}.h5", "w") as file:
            file.attrs["detector"] = "near"
            tables = {"rec.hits": rng.integers(0, 30, 90), "rec.none": [], f"sel/{name}": [40, 41]}
            for table, events in {**tables, "spill": range(45)}.items():
                keys = np.reshape([(run, e % 3, e) for e in events], (-1, 3))
                group = add_table(file, table, keys, width, charge=rng.random((len(keys), 2), "f4"))
                group["evt.seq"] = np.zeros((len(keys), 1), "i8")
                group["charge"].attrs["unit"] = "pC"
                group.attrs["version"] = [1, 2]
            file["spill/evt.seq_cnt"] = np.ones((7, 2), "i8")
            add_table(file, "pot", [(run, 2), (run, 0), (run, 0)], width, protons=rng.random(3))
            add_table(file, 'beam\'s "état"', [(run,)], width, image=rng.random((1, 2, 3)))
            file["geometry/plane"] = np.array([b"top", name.encode()], "S5")
            file["geometry/note"] = np.array(["µ", ""], h5py.string_dtype())


def make_mismatched():
    for name, charge in (
        ("plain", [1, 2]),
        ("real", [0.5, 1]),
        ("short", [1]),
        ("wide", [[1, 2]] * 2),
    ):
        with h5py.File(f"{name}.h5", "w") as file:
            add_table(file, "hits", [(len(name), ord(name[0]), e) for e in (0, 1)], charge=charge)
    with h5py.File("odd.h5", "w") as file:
        file["hits/spill"], file["hits/charge"] = [3, 1, 3], [1, 2, 3]


def make_vector_keys():
    with h5py.File("vector.h5", "w") as file:
        file["hits/event_id"] = np.array([[2, 1, 5], [1, 3, 7], [2, 1, 5]], "i4")
        file["hits/charge"] = [1, 2, 3]


def damage(name, path, row, value):
    """Change one value of a dataset, or delete the dataset."""
    with h5py.File(name, "r+") as file:
        if row == "delete":
            del file[path]
        else:
            file[path][tuple(map(int, row.split(",")))] = float(value)


def swap_references(name, path):
    with h5py.File(name, "r+") as file:
        records = file[path][:2]
        records["ref"] = records["ref"][::-1].copy()
        file[path][:2] = records


def run_sql(main, statement):
    with sqlite3.connect(next(Path().glob(f"{main}.*/*.sqlite"))) as database:
        database.execute(statement)
