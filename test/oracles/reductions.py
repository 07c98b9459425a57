"""Awkward tables for expressions, aggregates, bins and sorts, checked in exact arithmetic."""

import bisect
import io
import json
import math
import subprocess
from decimal import Decimal
from fractions import Fraction

import h5py
import numpy as np

KINDS = {"gas": 0, "dark": 1, "star": 4}


def run(*words):
    """The columns that a tool writes, as lists with None for a missing value."""
    subprocess.run(["hslab", *words, "-q", "-o", "out.h5"], check=True, stdout=subprocess.DEVNULL)
    return read("out.h5")


def read(name):
    columns = {}
    with h5py.File(name) as file:
        for key, dataset in file.items():
            fill = dataset.attrs.get("_FillValue")
            fill = None if fill is None else np.ravel(fill)[0].item()
            columns[key] = [None if v == fill or v != v else v for v in dataset[:].tolist()]
    return columns


def stats(*words):
    return json.load(io.BytesIO(subprocess.check_output(["hslab", "stats", *words, "--json"])))


def gappy():
    """Each column's values with None where missing, its type, and its fill value."""
    rng, n = np.random.default_rng(7), 20000

    def holes(values):
        return [None if gone else v for v, gone in zip(values.tolist(), rng.random(n) < 0.2)]

    ends = np.array([-(2**63), 2**63 - 1, -10000, -9998, 2**53 + 1])
    return {
        "id": (holes(2**62 + rng.integers(0, 5000, n)), "i8", -9999),
        "end": (holes(rng.choice(ends, n)), "i8", -9999),
        "big": (holes(np.uint64(2**64 - 9) + rng.integers(0, 9, n, "u8")), "u8", 0),
        "small": (holes(rng.integers(-3, 4, n)), "i2", 99),
        "real": (holes(rng.normal(size=n)), "f8", -1e30),
        "full": (rng.integers(-2, 3, n).tolist(), "i4", None),
    }


def make_gappy():
    with h5py.File("t.h5", "w") as file:
        for name, (values, dtype, fill) in gappy().items():
            file[name] = np.array([fill if v is None else v for v in values], dtype)
            if fill is not None:
                file[name].attrs["_FillValue"] = np.array(fill, dtype)


def gappy_values():
    return {name: values for name, (values, _, _) in gappy().items()}


def known(function):
    """The function, but missing if any of its arguments is."""
    return lambda *arguments: None if None in arguments else function(*arguments)


def both(a, b):
    return False if False in (a, b) else known(lambda a, b: True)(a, b)


def either(a, b):
    return True if True in (a, b) else known(lambda a, b: False)(a, b)


def check_gappy_expressions():
    c = gappy_values()
    positive = known(lambda x: x > 0)
    cases = {
        "id + small": (known(lambda a, b: a + b), "id", "small"),
        "big - 2**64 + 5": (known(lambda a: a - 2**64 + 5), "big"),
        "id // full": (known(lambda a, b: a // b if b else None), "id", "full"),
        "full % small": (known(lambda a, b: a % b if b else None), "full", "small"),
        "-max(small, full)": (known(lambda a, b: -max(a, b)), "small", "full"),
        "id * 0.5": (known(lambda a: a * 0.5), "id"),
        "real ^ 0": (known(lambda a: 1), "real"),
        "end < 0": (known(lambda a: a < 0), "end"),
        "end != 2**53 + 1": (known(lambda a: a != 2**53 + 1), "end"),
        "end == 9007199254740993.0": (known(lambda a: a == 2**53 + 1), "end"),
        "not real > 0": (known(lambda a: a <= 0), "real"),
        "small > 0 && real > 0": (lambda a, b: both(positive(a), positive(b)), "small", "real"),
        "small > 0 || real > 0": (lambda a, b: either(positive(a), positive(b)), "small", "real"),
        "isnan(id)": (lambda a: a is None, "id"),
        "where(small > 0, id, -1)": (lambda a, b: b if positive(a) else -1, "small", "id"),
        "where(real > 0, 1.5, full)": (lambda a, b: 1.5 if positive(a) else b, "real", "full"),
    }
    definitions = [f"--define=r{i}={text}" for i, text in enumerate(cases)]
    ours = run("save", "t.h5", *definitions)
    for i, (text, (function, *names)) in enumerate(cases.items()):
        expected = [function(*row) for row in zip(*(c[name] for name in names))]
        assert ours[f"r{i}"] == expected, text
        assert stats("t.h5", "--where", text, "--count")["count"] == sum(map(bool, expected)), text


def deviation(values, weights=None):
    values = list(map(Fraction, values))
    weights = list(map(Fraction, weights or [1] * len(values)))
    mean = sum(w * v for w, v in zip(weights, values)) / sum(weights)
    variance = sum(w * (v - mean) ** 2 for w, v in zip(weights, values)) / sum(weights)
    return float((Decimal(variance.numerator) / variance.denominator).sqrt())


def assert_close(ours, expected):
    assert ours == expected or math.isclose(ours, expected, rel_tol=4e-16), (ours, expected)


def check_gappy_groups(result):
    """The groups are by end and small."""
    c, ours = gappy_values(), read(result)
    groups = {}
    for *key, value in zip(c["end"], c["small"], c["id"]):
        groups.setdefault(tuple(key), []).append(value)
    keys = sorted(groups, key=lambda key: [(k is None, k) for k in key])
    assert list(zip(ours["end"], ours["small"])) == keys
    for row, key in enumerate(keys):
        values = [v for v in groups[key] if v is not None]
        assert ours["count"][row] == len(groups[key])
        assert (ours["min_id"][row], ours["max_id"][row]) == (min(values), max(values))
        assert_close(ours["mean_id"][row], sum(values) / len(values))
        assert_close(ours["std_id"][row], deviation(values))


def check_gappy_totals():
    c = gappy_values()
    present = {name: [v for v in values if v is not None] for name, values in c.items()}
    assert stats("t.h5", "--sum", "big,small", "--min", "end,big", "--max", "small") == {
        "sum_big": sum(present["big"]),
        "sum_small": sum(present["small"]),
        "min_end": -(2**63),
        "min_big": 2**64 - 9,
        "max_small": 3,
    }
    bins = run("group", "t.h5", "--by", "small", "--bins=-4:100:2", "--count", "--max", "id")
    assert bins["count"] == [len(present["small"]), 0]
    ids = [i for i, small in zip(c["id"], c["small"]) if None not in (i, small)]
    assert bins["max_id"] == [max(ids), None]


def check_gappy_sorts():
    c = gappy_values()
    for memory in "1G", "64K":
        for name, sign in ("end", 1), ("end", -1), ("big", 1), ("small", -1):
            key = name + (":desc" if sign < 0 else "")
            ours = run("sort", "t.h5", "--key", key, "--row-numbers", "--memory", memory)
            places = [(v is None, sign * (v or 0)) for v in c[name]]
            order = sorted(range(len(places)), key=places.__getitem__)
            assert ours["row"] == order, key
            assert ours["id"] == [c["id"][row] for row in order], key


def make_meanings():
    with h5py.File("t.h5", "w") as file:
        file["kind"] = np.array([4, 0, 1, 4], h5py.enum_dtype(KINDS, "u1"))
        file["flag"] = [True, False, True, True]
        file["half"] = np.array([0.1, 0.7, 0.3, 0.1], "f2")
        file["mass"], file["day"] = [1.0, 2, 3, 4], [10.0, 20, 30, 40]
        file["mass"].attrs["units"] = "kg"
        file["day"].attrs["units"] = "days since 2000-01-01"


def check_meanings():
    aggregates = "--min flag,half,mass --max kind --sum flag,mass,day --mean day --std day,mass"
    ours = run(
        "group", "t.h5", "--define", "heavy=mass>3", "--by", "kind,heavy", *aggregates.split()
    )
    assert (ours["kind"], ours["heavy"]) == ([0, 1, 4, 4], [False, False, False, True])
    assert ours["sum_flag"] == [0, 1, 1, 1]
    with h5py.File("out.h5") as file:
        assert [h5py.check_enum_dtype(file[n].dtype) for n in ("kind", "max_kind")] == [KINDS] * 2
        types = [file[name].dtype for name in ("heavy", "min_flag", "min_half", "sum_flag")]
        assert types == [bool, bool, "f2", "i8"]
        units = {name: np.asarray(d.attrs.get("units", ""), "U").item() for name, d in file.items()}
    assert {name: unit for name, unit in units.items() if unit} == {
        "min_mass": "kg",
        "sum_mass": "kg",
        "std_mass": "kg",
        "mean_day": "days since 2000-01-01",
    }


def make_snapshot(name, time):
    with h5py.File(name, "w") as file:
        header = file.create_group("Header").attrs
        header.update(BoxSize=10.0, NumFilesPerSnapshot=1, MassTable=np.zeros(6))
        header.update(Time=float(time), Redshift=1 / float(time) - 1, HubbleParam=0.5)
        file["PartType0/Coordinates"] = np.ones((2, 3))
        file["PartType0/Masses"], file["PartType0/Other"] = [1.0, 2.0], [1.0, 2.0]
        file["PartType0/Masses"].attrs.update(to_cgs=1e10, a_scaling=0.0, h_scaling=-1.0)


def check_deviations():
    """Values and weights of every size, alone and mixed, and integers that doubles would round."""
    rng, n = np.random.default_rng(8), 150
    scales = [5e-324, 1e-300, 1e-160, 1, 1e160, 1e305]
    columns = {f"s{i}": rng.integers(1, 999, n) * scale for i, scale in enumerate(scales)}
    columns["mixed"] = rng.normal(size=n) * 10.0 ** rng.integers(-320, 305, n)
    columns["largest"] = rng.choice([-1.7e308, 1.7e308], n)
    columns["ticks"] = 1700000000000000000 + rng.integers(0, 99, n)
    columns["negative"] = -(2**63) + rng.integers(0, 9999, n)
    columns["equal"] = np.full(n, 0.1)
    with h5py.File("t.h5", "w") as file:
        file.update(columns)

    names = ",".join(columns)
    for weight in None, "s0", "s3", "s5":
        weights = columns[weight].tolist() if weight else [1] * n
        ours = stats("t.h5", "--std", names, "--mean", names, "--weight", weight or "1")
        for name, values in columns.items():
            assert_close(ours[f"std_{name}"], deviation(values.tolist(), weights))
        for name in "s1", "s3", "s5", "ticks":
            pairs = zip(map(Fraction, weights), map(Fraction, columns[name].tolist()))
            mean = sum(w * v for w, v in pairs) / sum(map(Fraction, weights))
            assert_close(ours[f"mean_{name}"], float(mean))


def count_exactly(values, edges):
    counts = [0] * (len(edges) - 1)
    for value in values:
        if edges[0] <= value <= edges[-1]:
            counts[min(bisect.bisect_right(edges, value), len(counts)) - 1] += 1
    return counts


def binned(values, dtype, bins):
    with h5py.File("t.h5", "w") as file:
        file["v"] = np.array(values, dtype)
    words = "group", "t.h5", "--by", "v", f"--bins={bins}"
    result = run(*words)
    assert run(*words, "--memory", "100") == result, bins
    return result


def check_edges():
    """Values that lie on edges, as they would be typed."""
    for bins, dtype in [
        ("0:1:10", "f8"),
        ("0:1:100", "f4"),
        ("0:1:10", "f2"),
        ("-0.3:0.7:20", "f8"),
        ("1000.1:1000.9:80", "f8"),
        ("1e-30:9e-30:80", "f8"),
        ("1.1e40:3.1e40:20", "f8"),
        ("0:1:7", "f8"),
    ]:
        low, high, count = map(Fraction, bins.split(":"))
        edges = [float(low + (high - low) * i / count) for i in range(int(count) + 1)]
        ours = binned(edges[:-1], dtype, bins)
        assert ours["count"] == [1] * int(count), bins
        assert ours["v_low"] == edges[:-1] and ours["v_high"] == edges[1:], bins

    for bins, edges in [
        ("1:1024:10:log", [2**k for k in range(10)]),
        ("2e-9:2e31:40:log", [float(f"2e{k}") for k in range(-9, 31)]),
        ("0.3:24.3:4:log", [0.3, 0.9, 2.7, 8.1]),
    ]:
        ours = binned(edges, "f8", bins)
        assert ours["count"] == [1] * len(edges) and ours["v_low"] == edges, bins

    for start, dtype in (17 * 10**17, "i8"), (-(2**63), "i8"), (2**64 - 1001, "u8"):
        values = [start + k for k in range(1001)]
        edges = [start + 3 + Fraction(990 * i, 7) for i in range(8)]
        ours = binned(values, dtype, f"{start + 3}:{start + 993}:7")
        assert ours["count"] == count_exactly(values, edges)
        assert ours["v_low"] == [math.ceil(edge) for edge in edges[:-1]]
    assert binned([10**18 - 1, 10**18], "i8", "1e17:1e19:2:log")["count"] == [1, 1]


def make_wide():
    rng = np.random.default_rng(9)
    with h5py.File("wide.h5", "w") as file:
        file["images/id"] = rng.permutation(1500)
        images = file.create_dataset("images/image", (1500, 65536), "u1", chunks=(1, 65536))
        images[7, :] = 7
        notes = [b"%d" % k for k in rng.integers(0, 3000, 6000)]
        file.create_dataset("notes/note", data=np.array(notes, "S10000"), compression="gzip")
        file["spread/k"] = np.arange(60000) // 2
        file["spread/w"] = 10 ** rng.uniform(-150, 150, 60000)


def check_wide(result, group, key):
    """The result has a group's keys in order, each once if it is a grouping."""
    with h5py.File("wide.h5") as source, h5py.File(result) as file:
        keys = source[group][key][:].tolist()
        assert file[key][:].tolist() == sorted(set(keys) if "count" in file else keys)


def check_enzo_factors(parameters, *factors):
    """The box is in comoving Mpc/h, and Enzo writes the factor of its first field, the density."""
    lines = (line.split("=") for line in open(parameters) if "=" in line)
    values = {key.strip(): value for key, value in lines}
    box, h, z = (
        float(values[f"Cosmology{name}"])
        for name in ("ComovingBoxSize", "HubbleConstantNow", "CurrentRedshift")
    )
    length, density = 3.0857e24 * box / h / (1 + z), float(values["#DataCGSConversionFactor[0]"])
    expected = [length, length**3, density, density * length**3]
    np.testing.assert_allclose(list(map(float, factors)), expected, rtol=1e-3)
