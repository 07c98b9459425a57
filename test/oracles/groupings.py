"""Picked rows, quantiles, aggregates of vectors and the forms of bins, checked against numpy."""

import itertools
import json
import math
import subprocess
from collections import defaultdict

import h5py
import numpy as np
from joins import MISSING, hslab, write
from reductions import read

FRACTIONS = 0, 0.1, 0.5, 0.77, 1


def make(rows="6000"):
    n, rng = int(rows), np.random.default_rng(5)
    write(
        "t.h5",
        place=np.arange(n),
        key=np.where(rng.random(n) < 0.5, 7, rng.integers(0, n // 4, n)),
        tag=np.array([b"mu", b"electron", b"tau and more"])[rng.integers(0, 3, n)],
        x=rng.normal(size=n) * 10.0 ** rng.integers(-3, 4, n),
        u=rng.random(n),
        single=rng.normal(size=n).astype("f4"),
        ties=rng.integers(-3, 4, n).astype("i2"),
        gappy=np.where(rng.random(n) < 0.4, MISSING, rng.integers(-99, 99, n)).astype("i4"),
        holed=np.where(rng.random(n) < 0.01, np.nan, rng.random(n)),
        v=rng.integers(-9, 9, (n, 2, 3)).astype("f4"),
    )


def members(*keys):
    """The rows of each group, in order of key, with a missing key last."""
    groups = defaultdict(list)
    for row, key in enumerate(zip(*keys)):
        groups[key].append(row)
    return [groups[key] for key in sorted(groups, key=lambda key: [(v is None, v) for v in key])]


def bin_numbers(values, edges):
    """As numpy.histogram counts them, with -1 for none."""
    numbers = np.searchsorted(edges, values, "right") - 1
    numbers[np.equal(values, edges[-1])] = len(edges) - 2
    return np.where(numbers == len(edges) - 1, -1, numbers).tolist()


def check_picks(memory, ranks):
    table = read("t.h5")
    options = {"ranks": int(ranks)}

    def best(rows, rule):
        if rule in ("first", "last"):
            return rows[0 if rule == "first" else -1]
        present = [row for row in rows if table[rule[4:]][row] is not None]
        choose = min if rule.startswith("min") else max  # both give the first of equals
        return choose(present, key=table[rule[4:]].__getitem__) if present else rows[0]

    def check(groups, rule, *words):
        rows = [best(group, rule) for group in groups]
        picked = hslab("group", "t.h5", "--pick", rule, *words, "--memory", memory, **options)
        assert picked == {name: [values[r] for r in rows] for name, values in table.items()}, rule

    for rule in "first", "last", "max:ties", "min:gappy", "max:holed", "max:tag":
        check(members(table["key"]), rule, "--by", "key")
    check(members(table["tag"], table["gappy"]), "min:x", "--by", "tag,gappy")
    check([[r for r in table["place"] if table["ties"][r] < 2]], "max:ties", "--where", "ties < 2")
    bins = bin_numbers(table["u"], [0.2, 0.3, 0.9])
    check(members(bins)[1:], "max:x", "--by", "u", "--bins", "0.2/0.3/0.9")


def numpy_quantiles(values, field):
    """The median, and the quantiles of FRACTIONS. Only the field "gappy" has missing values."""
    values = [v for v in values if v is not None or field != "gappy"]
    if not values or None in values:
        return [None] * (1 + len(FRACTIONS))
    return [np.median(values), *np.quantile(values, FRACTIONS)]


def check_quantiles(memory, ranks):
    table = read("t.h5")
    fields = "x", "single", "ties", "gappy", "holed"
    asked = ["--median", ",".join(fields), "--count"]
    for field in fields:
        asked += ["--quantile", ",".join(f"{field}:{q}" for q in FRACTIONS)]

    def compare(result, groups):
        assert result["count"] == [len(rows) for rows in groups]
        for field in fields:
            names = [f"median_{field}", *(f"quantile_{q}_{field}" for q in FRACTIONS)]
            expected = [numpy_quantiles([table[field][r] for r in rows], field) for rows in groups]
            assert [list(row) for row in zip(*map(result.get, names))] == expected, field

    words = "group", "t.h5", *asked, "--memory", memory
    by_key = hslab(*words, "--by", "key", "--where", "key < 300", ranks=int(ranks))
    compare(by_key, [rows for rows in members(table["key"]) if table["key"][rows[0]] < 300])

    bins = bin_numbers(table["u"], [0.1, 0.5, 1, 2])
    by_bin = hslab(*words, "--by", "u", "--bins", "0.1/0.5/1/2", ranks=int(ranks))
    compare(by_bin, [*members(bins)[1:], []])

    whole = json.loads(subprocess.check_output(["hslab", "stats", "t.h5", *asked, "--json"]))
    compare({name: [value] for name, value in whole.items()}, [table["place"]])


def check_many_values():
    """More values than stats keeps in memory, most of which share their leading digits."""
    values = 1 + np.random.default_rng(1).random(5_000_001) * 1e-9
    values[:10] = -1e300
    write("t.h5", x=values)
    words = "hslab", "stats", "t.h5", "--median", "x", "--quantile", "x:0.3", "--json"
    expected = {"median_x": np.median(values), "quantile_0.3_x": np.quantile(values, 0.3)}
    assert json.loads(subprocess.check_output(words)) == expected


def check_vectors(memory, ranks):
    table = read("t.h5")
    functions = {"sum": np.sum, "mean": np.mean, "min": np.min, "median": np.median}
    asked = [word for name in functions for word in (f"--{name}", "v")]
    words = "group", "t.h5", "--by", "ties,tag", *asked, "--count", "--memory", memory
    result = hslab(*words, ranks=int(ranks))
    vectors, groups = np.array(table["v"]), members(table["ties"], table["tag"])
    assert result["count"] == [len(rows) for rows in groups]
    whole = json.loads(subprocess.check_output(["hslab", "stats", "t.h5", *asked, "--json"]))
    for name, function in functions.items():
        assert result[f"{name}_v"] == [function(vectors[rows], axis=0).tolist() for rows in groups]
        assert whole[f"{name}_v"] == function(vectors, axis=0).ravel().tolist()


def check_bins(memory, ranks):
    table = read("t.h5")

    def group(keys, bins, *words):
        words = "group", "t.h5", "--by", keys, "--bins", bins, "--memory", memory, *words
        return hslab(*words, ranks=int(ranks))

    def compare(result, key, counts, edges):
        assert result["count"] == counts.tolist(), key
        assert np.allclose(result[f"{key}_low"], edges[:-1], rtol=1e-13, atol=0)
        assert np.allclose(result[f"{key}_high"], edges[1:], rtol=1e-13, atol=0)

    edges = [-np.inf, -3, -0.001, 0, 0.5, 1000]
    compare(group("x", "/".join(map(str, edges))), "x", *np.histogram(table["x"], edges))
    for key in "holed", "gappy":
        values = [v for v, u in zip(table[key], table["u"]) if v is not None and u < 0.01]
        compare(group(key, "7", "--where", "u < 0.01"), key, *np.histogram(values, 7))
    positive = [v for v in table["x"] if v > 0]
    edges = np.geomspace(min(positive), max(positive), 12)
    compare(group("x", "11:log"), "x", *np.histogram(positive, edges))

    # Every bin has a row for each value of the unbinned keys, of which neighbours go together.
    bins = bin_numbers(table["u"], np.arange(5) / 8)
    pairs = list(zip(table["gappy"], table["ties"]))
    sums = defaultdict(int)
    for place, key in enumerate(zip(table["tag"], bins, pairs)):
        sums[key] += place
    present = [pairs[rows[0]] for rows in members(table["gappy"], table["ties"])]
    cells = list(itertools.product(sorted(set(table["tag"])), range(4), present))
    result = group("tag,u,gappy,ties", "-,0:0.5:4,-,-", "--sum", "place")
    assert result["sum_place"] == [sums[cell] for cell in cells]
    shown = zip(result["tag"], result["u_low"], zip(result["gappy"], result["ties"]))
    assert list(shown) == [(tag, b / 8, pair) for tag, b, pair in cells]


def check_all(memory, ranks):
    make()
    for check in check_picks, check_quantiles, check_vectors, check_bins:
        check(memory, ranks)


def make_snapshots():
    """Three times, the last in two files; the masses of time t are t, 2t ... and differ in type."""
    for name, time, rows, files in (
        ("a", 1, 4, 1),
        ("b", 2, 6, 1),
        ("c.0", 3, 2, 2),
        ("c.1", 3, 3, 2),
    ):
        with h5py.File(f"{name}.hdf5", "w") as file:
            counts = np.array([rows, 0, 0, 0, 0, 0])
            total = counts if files == 1 else np.array([5, 0, 0, 0, 0, 0])
            file.create_group("Header").attrs.update(
                NumPart_ThisFile=counts,
                NumPart_Total=total,
                MassTable=np.zeros(6),
                NumFilesPerSnapshot=files,
                Time=float(time),
                BoxSize=10.0,
            )
            file["PartType0/Coordinates"] = np.ones((rows, 3))
            file["PartType0/Masses"] = time * np.arange(1, rows + 1, dtype=f"f{4 * min(time, 2)}")


def splitmix(stream, index):
    mask = 2**64 - 1
    z = (stream + (index + 1) * 0x9E3779B97F4A7C15) & mask
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & mask
    z = (z ^ z >> 27) * 0x94D049BB133111EB & mask
    return z ^ z >> 31


def check_hash():
    """It is pinned, since users' splits depend on it; and it is even, and free of the types."""
    n = 20000
    a, b = np.arange(n) // 100 - 50, np.arange(n) % 100
    write("t.h5", a=a, b=b, a2=a.astype("f4"), b2=b.astype("u1"))
    definitions = "h=hash(a, b)", "same=hash(a2, b2)", "swapped=hash(b, a)", "one=hash(row)"
    result = hslab("save", "t.h5", *(word for text in definitions for word in ("--define", text)))
    first = [splitmix(0, v) >> 11 for v in a.tolist()]
    assert result["h"] == [(splitmix(s, v) >> 11) / 2**53 for s, v in zip(first, b.tolist())]
    assert result["same"] == result["h"]
    for name in "h", "one":
        counts = np.histogram(result[name], 20, (0, 1))[0]
        assert np.abs(counts - n / 20).max() < 4 * math.sqrt(n / 20)
    assert abs(np.corrcoef(result["h"], result["swapped"])[0, 1]) < 4 / math.sqrt(n)


def check_index():
    make("20000")
    table = read("t.h5")
    for text in "3:9000", "-1", "::-1", "19000:100:-8193", "5:5", "-7::3":
        parts = [int(part) if part else None for part in text.split(":")]
        rows = table["place"][slice(*parts)] if ":" in text else [table["place"][int(text)]]
        result = hslab("save", "t.h5", f"--index={text}", "--define", "r=row", "-f", "r,row,tag,v")
        assert result.pop("r") == result.pop("row") == rows, text
        assert result == {name: [table[name][r] for r in rows] for name in ("tag", "v")}, text
