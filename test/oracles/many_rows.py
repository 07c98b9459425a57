"""stats, group and sort of enough rows for five threads, checked against math.fsum and numpy."""

import math

import h5py
import numpy as np

ROWS = 700_000


def make():
    rng = np.random.default_rng(3)
    with h5py.File("t.h5", "w") as file:
        file["few"] = rng.integers(-50, 50, ROWS).astype("i2")
        # One key has more rows than a batch, and most have one or two.
        file["many"] = np.where(rng.random(ROWS) < 0.03, 77, rng.integers(0, ROWS, ROWS))
        file["tag"] = np.array([b"mu", b"electron", b"tau and more"])[rng.integers(0, 3, ROWS)]
        file["x"] = rng.normal(size=ROWS) * 10.0 ** rng.integers(-20, 20, ROWS)
        file["n"] = rng.integers(-(2**40), 2**40, ROWS)
        file["v"] = rng.random((ROWS, 2)).astype("f4")


def load(name):
    with h5py.File(name) as file:
        return {key: file[key][:] for key in file}


def selected_rows():
    """Those of --where 'row > 300000 || row < 9000 && n > 0', which leaves whole batches out."""
    table = load("t.h5")
    row = np.arange(ROWS)
    passes = (row > 300_000) | (row < 9000) & (table["n"] > 0)
    return {name: values[passes] for name, values in table.items()}


def aggregates(table, keys):
    """For each distinct key in order, and the first row of each."""
    order = np.lexsort(keys[::-1])
    changes = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
    starts = np.flatnonzero(np.r_[True, changes])
    edges = [*starts.tolist(), len(order)]
    x = table["x"][order].tolist()
    sums = np.array([math.fsum(x[begin:end]) for begin, end in zip(edges, edges[1:])])
    return order[starts], {
        "count": np.diff(edges),
        "sum_x": sums,
        "sum_twice": 2 * sums,
        "mean_x": sums / np.diff(edges),
        "sum_n": np.add.reduceat(table["n"][order], starts),
        "max_v[1]": np.maximum.reduceat(table["v"][order, 1], starts),
    }


def check_groups(result, by):
    table = selected_rows()
    names = by.split(",")
    firsts, expected = aggregates(table, [table[name] for name in names])
    expected.update({name: table[name][firsts] for name in names})
    ours = load(result)
    for name, values in expected.items():
        assert np.array_equal(ours[name], values), name


def check_stats(text):
    table = selected_rows()
    _, expected = aggregates(table, [np.zeros(len(table["x"]))])
    with open(text) as file:
        names, values = (line.split() for line in file)
    for name, value in zip(names, values):
        assert expected[name].dtype.type(value) == expected[name][0], name
    assert len(names) == len(expected)


def check_sorted(result):
    table = load("t.h5")
    order = np.lexsort([table["few"], table["tag"]])
    ours = load(result)
    for name, values in table.items():
        assert np.array_equal(ours[name], values[order]), name


def check_all():
    check_stats("stats.txt")
    for by in "few", "many", "tag,many":
        check_groups(f"{by}.h5", by)
    check_groups("bins.h5", "tag,few")

    check_sorted("sorted.h5")
    check_sorted("spilled.h5")
