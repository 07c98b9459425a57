"""The property that hslab reads the stored values, through each of its readers of HDF5."""

import contextlib
import subprocess
from pathlib import Path

import h5py
import numpy as np
from storage import (
    Store,
    Type,
    any_type,
    assert_same,
    check_with_h5py,
    pick,
    random_values,
    record_type,
)


def hslab(*arguments):
    subprocess.run(["hslab", *arguments], check=True, stdout=subprocess.DEVNULL, timeout=120)


class Trial:
    """The files of one seed, and the values that their datasets should have."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.store = Store(self.rng)
        self.readable_by_h5py = []

    def put(self, group, name, type_, shape=None, values=None):
        """Store random values, some of which may be left unwritten, or all of the given ones."""
        self.store.lossy, self.store.h5py_can_read = values is None, True
        if values is None:
            values = random_values(self.rng, shape, type_)
        expected = self.store.put(group, name, values, type_)
        if self.store.h5py_can_read:
            self.readable_by_h5py += [
                (group.file.filename, f"{group.name}/{name}", expected, type_)
            ]
        return expected

    def ask_h5py(self):
        for dataset in self.readable_by_h5py:
            check_with_h5py(*dataset)

    def row_shape(self):
        return pick(self.rng, [(), (), (3,), (2, 4)])


def check_columns(name, path, expected):
    with h5py.File(name) as file:
        table = file[path]
        for column, values in expected.items():
            assert_same(table[column][...], values, f"{Path.cwd()}/{name}:{path}/{column}")


def try_columns(trial):
    # Some tables are longer than a batch of rows, so that reads end inside chunks.
    rows = pick(trial.rng, [1, 12, 97, 360, 8400])
    with trial.store.new_file("t.h5") as file:
        group, expected = file.create_group("t"), {}
        for k in range(3 if rows > 1000 else 8):
            shape = (rows, *(() if rows > 1000 else trial.row_shape()))
            expected[f"c{k}"] = trial.put(group, f"c{k}", any_type(trial.rng), shape)
    trial.ask_h5py()
    hslab("save", "t.h5:/t", "-o", "out.h5")
    check_columns("out.h5", "/", expected)


def try_records(trial):
    rows = pick(trial.rng, [1, 12, 97, 360, 8400])
    with trial.store.new_file("r.h5") as file:
        expected = trial.put(file, "r", record_type(trial.rng), (rows,))
    trial.ask_h5py()
    hslab("save", "r.h5:/r", "-o", "out.h5")
    check_columns("out.h5", "/", {name: expected[name] for name in expected.dtype.names})


def try_mesh(trial):
    rng = trial.rng
    shape = tuple(pick(rng, [1, 6, 8, 13, 24]) for _ in range(rng.integers(1, 4)))
    with trial.store.new_file("m.h5") as file:
        expected = trial.put(file, "m", any_type(rng, text=False), shape)
    trial.ask_h5py()
    hslab("save", "m.h5:/m", "--block", str(rng.integers(3, 12)), "-o", "out.h5")
    check_columns("out.h5", "/", {"m": expected})

    cuts = [slice(int(rng.integers(n)), None, pick(rng, [1, 2, 3, -1, -2])) for n in shape]
    index = ",".join(f"{cut.start}::{cut.step}" for cut in cuts)
    hslab("save", "m.h5:/m", "--index", index, "-o", "cut.h5")
    check_columns("cut.h5", "/", {"m": expected[tuple(cuts)]})


def put_hits(trial, group, run, columns):
    rows = pick(trial.rng, [4, 30])
    keys = {"run": np.full(rows, run), "subrun": np.ones(rows, int), "evt": np.arange(rows) // 2}
    hits = {k: trial.put(group, k, Type(v.dtype), values=v) for k, v in keys.items()}
    for name, (type_, row_shape) in columns.items():
        hits[name] = trial.put(group, name, type_, (rows, *row_shape))
    return hits


def try_events(trial):
    columns = {f"c{k}": (any_type(trial.rng), trial.row_shape()) for k in range(3)}
    parts = []
    for run in 1, 2:
        with trial.store.new_file(f"e{run}.h5") as file:
            if trial.store.chance(0.3):
                file["hits"] = h5py.ExternalLink(f"hits{run}.h5", "/hits")
                with trial.store.new_file(f"hits{run}.h5") as other:
                    parts.append(put_hits(trial, other.create_group("hits"), run, columns))
            else:
                parts.append(put_hits(trial, file.create_group("hits"), run, columns))
    trial.ask_h5py()
    hslab("h5layout", "convert", "e1.h5", "e2.h5", "--to", "flat", "-o", "out.h5")
    expected = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    check_columns("out.h5", "/hits", expected)


def check(reader, first_seed, count):
    """reader is columns, records, mesh or events."""
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        print("seed", seed, flush=True)
        directory = Path(f"{reader}-{seed}")
        directory.mkdir()
        with contextlib.chdir(directory):
            globals()[f"try_{reader}"](Trial(seed))
