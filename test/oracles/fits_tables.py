"""FITS tables, made and checked with astropy."""

import gzip
from pathlib import Path

import h5py
import numpy as np
from astropy.io import fits
from astropy.table import MaskedColumn, Table

ROWS = 50
INTEGERS = ["u1", "i2", "u2", "i4", "u4", "i8", "u8"]


def extremes(dtype):
    """Random integers that start with the least and the greatest of their type."""
    limits = np.iinfo(dtype)
    values = np.random.default_rng(1).integers(limits.min, limits.max, ROWS, dtype)
    values[:2] = limits.min, limits.max
    return values


def every_type():
    random = np.random.default_rng(0)
    hidden = np.arange(ROWS) % 7 == 3
    table = Table({name: extremes(name) for name in INTEGERS})
    for name in INTEGERS:
        table[f"masked_{name}"] = MaskedColumn(np.arange(ROWS, dtype=name), mask=hidden)
    table["single"] = MaskedColumn(random.random(ROWS, "f4"), mask=hidden, unit="km/s")
    table["double"] = random.normal(size=ROWS)
    table["flag"] = hidden
    table["it's text"] = [f"{' ' * (i % 2)}row {i**3}" for i in range(ROWS)]
    table["vector"] = random.integers(0, 2**16, (ROWS, 3), "u2")
    table["matrix"] = random.normal(size=(ROWS, 2, 3))
    table["flags"] = random.random((ROWS, 4)) < 0.5
    table["words"] = [[f"a{i}", "bc"] for i in range(ROWS)]
    return table


def raw_table(kind, columns, **keywords):
    hdu = kind.from_columns([fits.Column(n, form, array=array) for n, form, array in columns])
    hdu.header.update(keywords)
    return hdu


def edit(name, old, new):
    data = Path(name).read_bytes()
    assert old in data and len(old) == len(new)
    Path(name).write_bytes(data.replace(old, new))


def make():
    catalogue = fits.table_to_hdu(every_type())
    catalogue.header.update(EXTNAME="Catalogue", EXPTIME=2.5, REDSHIFT=0.5, FILTER="7")
    catalogue.header["HIERARCH Omega_matter"] = 0.3
    primary = fits.PrimaryHDU(np.ones((30, 50)))
    primary.header.update(EXPTIME=9, GAIN=4)
    varying = np.array([np.ones(n) for n in (1, 900, 3)], object)
    odd = raw_table(fits.BinTableHDU, [("n", "J", [1, 2, 3]), ("list", "PD()", varying)])
    last = raw_table(fits.BinTableHDU, [("n", "J", [10, 20])], EXTNAME="LAST")
    image = fits.CompImageHDU(np.ones((4, 4), "i4"))
    fits.HDUList([primary, image, catalogue, odd, last]).writeto("all.fits")
    data = Path("all.fits").read_bytes()
    Path("joined.gz").write_bytes(gzip.compress(data[:9000]) + gzip.compress(data[9000:]))
    Table({"n": [100]}).write("more.fits")
    Table({"index": [1], "ra": [2.0], "dec": [3.0]}).write("indexed.fits")
    Table({"x": np.arange(300000)}).write("large.fits.gz")

    # As the standard has them, and astropy does not write them.
    columns = [
        ("scaled", "I", [-3, 7, 99]),
        ("unsigned", "I", [-32768, 0, 32767]),
        ("signed", "B", [0, 128, 255]),
        ("bits", "10X", np.eye(3, 10, 7, bool)),
        ("complex", "C", [1 + 2j, 3, -4j]),
    ]
    raw_table(fits.BinTableHDU, columns, AAAAA1=0.5, BBBBB1=10, TNULL1=99, BBBBB2=32768,
              TNULL2=32767, BBBBB3=-128).writeto("raw.fits")  # fmt: skip
    edit("raw.fits", b"AAAAA", b"TSCAL")
    edit("raw.fits", b"BBBBB", b"TZERO")

    columns = [("name", "A5", ["a", "b c", "d"]), ("n", "I6", [111, -222, 333])]
    columns.append(("x", "E12.4", [1.5, 2.5, 3.5]))
    raw_table(fits.TableHDU, columns, TNULL2="-222").writeto("ascii.fits")
    edit("ascii.fits", b"1.5000E+00", b"1.5000D+02")
    edit("ascii.fits", b"2.5000E+00", b"2.5000-100")
    edit("ascii.fits", b"3.5000E+00", b"          ")

    with h5py.File("types.h5", "w") as file:
        file["tiny"] = extremes("i1")
        file["half"] = np.arange(ROWS, dtype="f2") / 3
        kinds = h5py.enum_dtype({"star": 1, "galaxy": 5}, "u1")
        file.create_dataset("kind", data=1 + np.arange(ROWS) % 2 * 4, dtype=kinds)


def assert_same(ours, mask, expected, name):
    hidden = np.ma.getmaskarray(expected)
    if expected.dtype.kind in "SU":
        ours, expected = (np.char.rstrip(np.ma.filled(x, "").astype("S")) for x in (ours, expected))
    else:
        assert np.array_equal(mask, hidden), name
        ours, expected = np.asarray(ours)[~hidden], np.asarray(expected)[~hidden]
    assert ours.shape == expected.shape and np.array_equal(ours, expected), name


def check_saved(result, source, hdu=1):
    """An HDF5 file has the columns, types, missing values and units that astropy reads."""
    expected = Table.read(source, hdu=int(hdu), unit_parse_strict="silent")
    units = {c.name: c.unit for c in fits.open(source)[int(hdu)].columns}
    with h5py.File(result) as file:
        assert sorted(file) == sorted(expected.colnames)
        for name, dataset in file.items():
            ours = dataset[:]
            mask = np.zeros(ours.shape, bool)
            if ours.dtype.kind == "f":
                mask = np.isnan(ours)
            elif "_FillValue" in dataset.attrs:
                mask = ours == dataset.attrs["_FillValue"]
            assert_same(ours, mask, expected[name], name)
            if ours.dtype.kind != "S":
                assert ours.dtype == expected[name].dtype.newbyteorder("="), name
            unit = dataset.attrs.get("units")
            assert (unit.decode() if isinstance(unit, bytes) else unit) == units[name], name


def check_written(result, types):
    expected = every_type()
    expected.sort("double")
    with fits.open(result) as file:
        file.verify("exception")
        assert file[0].header.cards[4].image.startswith("HISTORY hslab ")
        header = file[1].header
        keys = "EXPTIME", "GAIN", "REDSHIFT", "Omega_matter"
        assert [header[key] for key in keys] == [2.5, 4, 0.5, 0.3]
    ours = Table.read(result)
    assert ours.colnames == expected.colnames
    for name in ours.colnames:
        assert_same(ours[name], np.ma.getmaskarray(ours[name]), expected[name], name)
        assert ours[name].unit == expected[name].unit
    assert [ours[name].dtype.str[1:] for name in [*INTEGERS, "flag"]] == [*INTEGERS, "b1"]

    ours = Table.read(types)
    assert list(ours["tiny"]) == list(extremes("i1")) and ours["tiny"].dtype.kind == "i"
    assert list(ours["half"]) == list(np.arange(ROWS, dtype="f2") / 3)
    assert list(ours["kind"][:3]) == ["star", "galaxy", "star"]
