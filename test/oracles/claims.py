"""Small files whose headers claim a great deal."""

import json
import re
from pathlib import Path

import h5py
import healpy as hp
import meshes
import numpy as np
from astropy.io import fits


def with_card(name, key, value):
    hp.write_map(name, np.zeros(12))
    data = Path(name).read_bytes()
    start = data.index(f"{key:8}=".encode()) + 10
    Path(name).write_bytes(data[:start] + f"{value:20}".encode() + data[start + 20 :])


def make():
    with Path("huge.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 3}
        np.lib.format.write_array_header_1_0(file, header)
    Path("header.npy").write_bytes(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{")
    with_card("nside.fits", "NSIDE", 2**29)
    with_card("rows.fits", "NAXIS2", 12 * 4**13)
    table = np.array([(2**31 - 1, 0, 0)], [("index", "i4"), ("real", "f8"), ("imag", "f8")])
    fits.BinTableHDU(table).writeto("index.fits")
    with h5py.File("files.0.hdf5", "w") as file:
        file.create_group("Header").attrs["NumFilesPerSnapshot"] = 2**31 - 1
        file["PartType1/Coordinates"] = np.zeros((1, 3))
    with h5py.File("cells.h5", "w") as file:
        file.create_dataset("value", (10**5,) * 3, "f8", chunks=(8, 8, 8))
    meshes.make_enzo("enzo", 2)
    hierarchy = Path("enzo/out.hierarchy")
    hierarchy.write_text(re.sub(r"Grid = 4", "Grid = 2000000000", hierarchy.read_text()))
    Path("amrex").mkdir()
    Path("amrex/Header").write_text("HyperCLaw-V1.1\n2000000000\nrho\n3\n0\n2000000000\n")


def make_circle():
    with h5py.File("circle.h5", "w") as file:
        file["hits/evt"] = [1]
        file["hits/again"] = file["hits"]


def set_version(name, version):
    with h5py.File(name, "r+") as file:
        manifest = json.loads(file.attrs["hslab"])
        file.attrs["hslab"] = np.bytes_(json.dumps({**manifest, "hslab": int(version)}))
