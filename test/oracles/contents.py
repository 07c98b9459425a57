"""HDF5 files that are not one table or mesh."""

import h5py
import numpy as np


def make():
    with h5py.File("odd.h5", "w") as file:
        file.create_group("empty")
        file["flags"] = [True, False, True]
        file["hits/energy"] = np.array([1, 2, 4, 8], "f2")
        file["hits/energy"].attrs["units"] = "MeV"
        file["hits/id"] = [1, 2, -1, 4]
        file["hits/id"].attrs["_FillValue"] = -1
        file["image"] = np.arange(30, dtype="f4").reshape(5, 6)
        file["image"].attrs["units"] = "K"
        file["lost"] = h5py.SoftLink("/nowhere")
        file["records"] = np.zeros(2, [("a", "i4"), ("b", "f8")])
        file["version"] = 3
    with h5py.File("snap.hdf5", "w") as file:
        header = {"NumFilesPerSnapshot": 1, "BoxSize": 25.0, "Time": 0.5, "Redshift": 1.0}
        file.create_group("Header").attrs.update(header, Omega0=0.3)
        file["PartType1/Coordinates"] = np.ones((2, 3))
