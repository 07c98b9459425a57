"""Files that other programs wrote, which -o must spare, and checks of what -o writes."""

import csv

import h5py
import netCDF4
import numpy as np
from astropy.io import fits


def make_foreign():
    with h5py.File("raw.h5", "w") as file:
        file["t/x"] = np.arange(5.0)
    with h5py.File("block.h5", "w", userblock_size=512) as file:
        file["x"] = np.arange(5.0)
    for name, form in ("classic", "NETCDF3_CLASSIC"), ("cdf5", "NETCDF3_64BIT_DATA"):
        with netCDF4.Dataset(name, "w", format=form) as file:
            file.createDimension("x", 2)
    image = fits.PrimaryHDU(np.zeros((2, 2)))
    image.header["HISTORY"] = "hslab is only mentioned here"
    image.writeto("image.fits")


def make_links():
    """A link and a virtual dataset, whose data is in linked.h5 and mapped.h5."""
    for name in "linked.h5", "mapped.h5":
        with h5py.File(name, "w") as file:
            file["d"] = np.arange(6.0)
    with h5py.File("top.h5", "w") as file:
        file["link"] = h5py.ExternalLink("linked.h5", "/d")
        layout = h5py.VirtualLayout((6,), "f8")
        layout[:] = h5py.VirtualSource("mapped.h5", "d", (6,))
        file.create_virtual_dataset("virtual", layout)


def read_columns(name):
    suffix = name.rsplit(".", 1)[1].lower()
    if suffix == "h5":
        with h5py.File(name) as file:
            return {key: value[:] for key, value in file.items() if hasattr(value, "shape")}
    if suffix in ("csv", "tsv"):
        with open(name, newline="") as file:
            header, *rows = csv.reader(file, delimiter="," if suffix == "csv" else "\t")
        return dict(zip(header, zip(*rows)))
    table = np.load(name) if suffix == "npy" else fits.getdata(name, 1)
    return {key: table[key] for key in table.dtype.names}


def check_same_columns(columns, reference, *names):
    """Each file is of the format that its name says, and has the reference's values."""
    expected = read_columns(reference)
    for name in names:
        found = read_columns(name)
        for column in columns.split(","):
            wanted = expected[column].ravel()
            assert wanted.size > 0
            np.testing.assert_array_equal(np.array(found[column], wanted.dtype).ravel(), wanted)


def check_same_array(reference, dataset, name):
    with h5py.File(reference) as file:
        np.testing.assert_array_equal(np.load(name), file[dataset][:], strict=True)
