"""Joins of awkward tables, checked against a dictionary of Python's exact values."""

import os
import subprocess
from collections import defaultdict

import h5py
import numpy as np
from reductions import read

HOWS = "inner", "left", "semi", "anti"
MISSING = -77  # the fill value of the columns that have one


def hslab(*words, ranks=1):
    """The columns that a tool writes, as lists with None for a missing value."""
    launcher = [os.environ.get("MPIEXEC", "mpiexec"), "-n", str(ranks)] if ranks > 1 else []
    subprocess.run(
        [*launcher, "hslab", *words, "-q", "-o", "out.h5"],
        check=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL if "--bins" in words else None,
        timeout=120,
    )
    return read("out.h5")


def write(name, **columns):
    """A column whose name starts with "gappy" has missing values."""
    with h5py.File(name, "w", track_order=True) as file:
        for key, values in columns.items():
            file[key] = values
            if key.startswith("gappy"):
                file[key].attrs["_FillValue"] = np.array(MISSING, values.dtype)


def pairs(left, right, keys, how):
    """The left and the right row of each row of a join. Python compares ints and floats exactly."""
    ours, theirs = zip(*[(key.split("=")[0], key.split("=")[-1]) for key in keys.split(",")])
    rows = defaultdict(list)
    for row, key in enumerate(zip(*[right[name] for name in theirs])):
        if None not in key:
            rows[key].append(row)
    for row, key in enumerate(zip(*[left[name] for name in ours])):
        matches = rows.get(key, [])
        if how in ("inner", "left"):
            yield from ((row, match) for match in matches)
        if (how == "semi" and matches) or (how in ("left", "anti") and not matches):
            yield row, None


def check(keys, how, *options, ranks=1):
    """Join a.h5 to b.h5, adding its columns "place" and "vector"."""
    left, right = read("a.h5"), read("b.h5")
    found = list(pairs(left, right, keys, how))
    expected = {name: [values[row] for row, _ in found] for name, values in left.items()}
    if how in ("inner", "left"):
        options += "--with-fields", "place,vector", "--prefix", "b_"
        expected["b_place"] = [match for _, match in found]
        expected["b_vector"] = [
            [-5, -5] if match is None else right["vector"][match] for _, match in found
        ]
    if how == "left":
        options += "--fill", "vector=-5"
    words = "join", "a.h5", "--with", "b.h5", "--key", keys, "--how", how, *options
    assert hslab(*words, ranks=ranks) == expected, (words, ranks)
    return len(found)


def carried(n):
    return {"place": np.arange(n, dtype="u2" if n < 65536 else "u4"), "vector": vectors(n)}


def vectors(n):
    return np.arange(2 * n, dtype="f4").reshape(n, 2)


def awkward(seed, n, text_width):
    rng = np.random.default_rng(seed)
    near = rng.integers(-40, 40, n)
    ends = [-(2**63), -1, 2**53, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1, *range(200)]
    reals = [np.nan, np.inf, -0.0, 0.5, 2.0**53, 2.0**63, -(2.0**63), 2.0**64, -1, *range(200)]

    def choose(values, dtype):
        return np.array(values, dtype)[rng.integers(0, len(values), n)]

    words = [f"{'a long start to the name ' * 6}{i}"[i % 140 :] for i in range(300)]
    return {
        "signed": choose([v for v in ends if v < 2**63], "i8"),
        "unsigned": choose([v for v in ends if v >= 0], "u8"),
        "real": choose(reals, "f8"),
        "single": choose(reals, "f4"),
        "small": near.astype("i1"),
        "gappy": np.where(rng.random(n) < 0.2, MISSING, near * 3).astype("i4"),
        "word": choose(words, f"S{text_width}"),
    }


def check_types():
    write("a.h5", **awkward(1, 700, 150))
    write("b.h5", **awkward(2, 500, 160), **carried(500))
    keys = (
        "signed signed=unsigned unsigned=signed signed=real real=unsigned real=single gappy "
        "small=gappy word small,gappy"
    ).split()
    for i, key in enumerate(keys):
        for j, memory in enumerate(("1G", "16K")):
            assert check(key, "left" if i % 2 else HOWS[(i // 2 + j) % 4], "--memory", memory) > 0


def make_skewed(n, side):
    """Half of one side has one key, of which the other side has three rows."""
    rng = np.random.default_rng(3)
    crowded = np.where(rng.random(n) < 0.5, n // 3, rng.integers(0, n, n))
    spread = rng.integers(0, n, n)
    spread[spread == n // 3] = 0
    spread[[5, n // 2, n - 1]] = n // 3
    ours, theirs = (crowded, spread) if side == "left" else (spread, crowded)
    write("a.h5", key=ours, x=np.arange(n) / 7)
    write("b.h5", key=theirs, **carried(n))


def check_skew(rows, memory, ranks):
    for side in "left", "right":
        make_skewed(int(rows), side)
        for how in HOWS:
            check("key", how, "--memory", memory, ranks=int(ranks))


def check_equal_hashes():
    """Keys of two columns whose hashes are equal, by the formula in lib/table/join/index.c."""
    golden, mask = 0x9E3779B97F4A7C15, 2**64 - 1

    def stream(first):
        z = (first * golden + golden) & mask
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & mask
        z = (z ^ z >> 27) * 0x94D049BB133111EB & mask
        return z ^ z >> 31

    firsts = [1, 2, 1, 3]
    seconds = [-stream(first) * pow(golden, -1, 2**64) & mask for first in firsts]
    keys = {"p": np.array(firsts, "u8"), "q": np.array(seconds, "u8")}
    write("a.h5", **keys)
    for rows, total in (1, 2), (3, 5):
        write("b.h5", **{name: values[:rows] for name, values in keys.items()}, **carried(rows))
        assert check("p,q", "inner") == total


def make_typed():
    kinds = h5py.enum_dtype({"gas": 0, "star": 4}, "i1")
    others = h5py.enum_dtype({"star": 1, "dark": 4}, "u1")
    write("a.h5", k=np.array([1, 2], "i4"), kind=np.array([0, 4], kinds))
    write(
        "b.h5",
        k=np.array([2], "i4"),
        n=np.array([255], "u1"),
        f=np.array([0.5], "f4"),
        flag=np.array([True]),
        type=np.array([1], others),
        tag=np.array([b"ab"]),
    )


def make_vectors():
    write("a.h5", id=[[1, 2], [1, 3], [1, 2]], x=[5, 6, 7])
    write("b.h5", id=np.array([[2, 1], [1, 2]], "u2"), y=[20, 10])
