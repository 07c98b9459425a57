"""The benchmark of an image of particles. Run as a script, this file is its peer."""

import shlex
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from harness import YT_PYTHON, compare, generated, require

PIXELS = 1024
BOX = 100.0
NEIGHBOURS = 32


def make_gas(name: str, rows: int) -> None:
    """A Gadget snapshot of clustered gas, in which each particle reaches its 32nd neighbour."""
    from scipy.spatial import cKDTree

    with h5py.File(generated(f"points-{rows}.h5", f"particles --rows {rows}")) as file:
        points = file["Coordinates"][:] % BOX
    tree = cKDTree(points, boxsize=BOX, balanced_tree=False)
    radii = np.empty(rows, "f4")
    radii[tree.indices] = tree.query(points[tree.indices], [NEIGHBOURS], workers=-1)[0][:, 0]
    counts = np.array([rows, 0, 0, 0, 0, 0], "u4")
    with h5py.File(name, "w") as file:
        file.create_group("Header").attrs.update(
            BoxSize=BOX,
            NumPart_ThisFile=counts,
            NumPart_Total=counts,
            NumPart_Total_HighWord=0 * counts,
            MassTable=np.zeros(6),
            NumFilesPerSnapshot=1,
            Time=1.0,
            Redshift=0.0,
            Omega0=0.3,
            OmegaLambda=0.7,
            HubbleParam=0.7,
        )
        file.create_group("PartType0").update(
            Coordinates=points,
            Masses=np.ones(rows, "f4"),
            Density=NEIGHBOURS / (4 / 3 * np.pi * radii**3),
            SmoothingLength=radii,
            ParticleIDs=np.arange(rows),
        )


def yt_image(output: str, name: str) -> None:
    from peers import with_yt

    def work(ds: Any) -> Any:
        field = ("PartType0", "Density")
        image = ds.proj(field, "z").to_frb(ds.domain_width[0], PIXELS)
        return image[field].to("code_mass/code_length**2").T

    with_yt(output, name, work)


def gas_image(rows: int = 2**22) -> None:
    """a 1024^2 image of 2^22 clustered particles with smoothing lengths"""
    name = f"gas-{rows}.hdf5"
    if not Path(name).exists():
        make_gas(name, rows)
    stage = f"hslab project {name}:/PartType0 -f Masses --smooth SmoothingLength --size {PIXELS}"
    peer = shlex.join([YT_PYTHON, "-B", __file__, "peer.npy", name])
    compare("gas_image", [f"{stage} -o out.h5"], "out.h5", {"yt": peer}, "peer.npy")

    with h5py.File("out.h5") as file:
        ours = file["Masses"][:]
    require("gas_image", abs(ours.mean() * BOX**2 / rows - 1), 1e-12)

    # yt samples each pixel at its centre, which is rough for small particles, so compare squares.
    ours, theirs = (x.reshape(64, 16, 64, 16).sum((1, 3)) for x in (ours, np.load("peer.npy")))
    require("gas_image", np.abs(theirs / ours - 1).max(), 0.01)


CASES = [gas_image]

if __name__ == "__main__":
    yt_image(*sys.argv[1:])
