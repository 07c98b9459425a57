"""An Enzo output whose grids are stored in many ways, for enzo_files.bats."""

from pathlib import Path

import h5py
import numpy as np

GRIDS = 1200  # of 2 x 2 cells, side by side. A file's share needs a B-tree of two levels.
ODD_STORAGE = [
    {"dtype": ">f8"},
    {"chunks": (1, 2), "compression": "gzip"},
    {"external": [("raw", 0, 32)]},
]


def write_index(files: list[str]) -> None:
    Path("out").write_text(
        f"InitialTime = 0\nTopGridRank = 2\nTopGridDimensions = {2 * GRIDS} 2\nRefineBy = 2\n"
        f"DomainLeftEdge = 0 0\nDomainRightEdge = {2 * GRIDS} 2\nDataLabel[0] = Density\n"
        "LeftFaceBoundaryCondition = 3 3\n"
    )
    with open("out.hierarchy", "w") as text:
        for n, name in enumerate(files, start=1):
            text.write(
                f"\nGrid = {n}\nGridStartIndex = 3 3\nGridEndIndex = 4 4\n"
                f"GridLeftEdge = {2 * n - 2} 0\nGridRightEdge = {2 * n} 2\n"
                f"BaryonFileName = {name}\n"
                f"Pointer: Grid[{n}]->NextGridThisLevel = {n + 1 if n < GRIDS else 0}\n"
                f"Pointer: Grid[{n}]->NextGridNextLevel = 0\n"
            )


def add_grid(file: h5py.File, number: int, **storage: object) -> None:
    """Density counts the cells from 0. Names and attributes around it have to be passed over."""
    grid = file.create_group(f"Grid{number:08d}")
    grid.attrs["Time"] = 0.0
    values = 4 * (number - 1) + np.arange(4.0).reshape(2, 2)
    grid.create_dataset("Density", data=values, **storage).attrs["Label"] = np.bytes_("Density")
    grid["Dens"] = grid["Density2"] = -values.astype(np.float32)


def make() -> None:
    """Files 0 and 1 are as Enzo writes them. 2 has odd datasets, and 3 the newest format."""
    files = ["cpu0", "cpu1"] * (GRIDS // 2 - 3) + ["cpu2"] * 5 + ["cpu3"]
    write_index(files)
    with h5py.File("cpu0", "w") as first, h5py.File("cpu1", "w") as second:
        for number in range(1, GRIDS - 5):
            add_grid(first if number % 2 else second, number)
    with h5py.File("cpu2", "w") as file:
        for number, storage in enumerate([*ODD_STORAGE, {}, {}], start=GRIDS - 5):
            add_grid(file, number, **storage)
        linked = f"/Grid{GRIDS - 1:08d}/Density"
        file.move(linked, "/elsewhere")
        file[linked] = h5py.SoftLink("/elsewhere")
    with h5py.File("cpu3", "w", libver="latest") as file:
        add_grid(file, GRIDS)
