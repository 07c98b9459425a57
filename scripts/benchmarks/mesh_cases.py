"""Benchmarks of the tools for meshes and arrays."""

import os
import sys
from pathlib import Path

import h5py
import numpy as np
from harness import (
    SHARED,
    YT_PYTHON,
    compare,
    difference,
    generated,
    measure,
    peer_command,
    print_row,
    require,
    run,
)

SPHERE = "--sphere 0.5,0.5,0.5,0.1"


def ghost() -> None:
    """ghosts of width 2 on a periodic 512^3 float64 array in blocks of 64"""
    array = generated("array.h5", "array --shape 512,512,512")
    command = f"hslab ghost {array}:/value --block 64 --periodic xyz --width 2 -o out.h5"
    compare(
        "ghost", [command], "out.h5", {"dask": peer_command("ghost", "peer.h5", array)}, "peer.h5"
    )
    with h5py.File("out.h5") as ours, h5py.File("peer.h5") as theirs:
        blocks = ours["fields/value"][:].reshape(8, 8, 8, 68, 68, 68).transpose(0, 3, 1, 4, 2, 5)
        require("ghost", np.count_nonzero(blocks != theirs["value"][:].reshape(blocks.shape)))


def galaxy() -> str:
    """The index of yt's IsolatedGalaxy, with synthetic fields."""
    if not Path("galaxy").exists():
        run(
            f"{sys.executable} {SHARED}/tools/fill-enzo {SHARED}/data/enzo/galaxy/galaxy0030 galaxy"
        )
    return "galaxy/galaxy0030"


def against_yt(case: str, command: str, output: str) -> None:
    compare(
        case,
        [command],
        output,
        {"yt": peer_command(f"yt_{case}", "peer.npy", galaxy(), python=YT_PYTHON)},
        "peer.npy",
    )


def mass() -> None:
    """the mass in a sphere of an Enzo galaxy"""
    against_yt(
        "mass", f"hslab stats {galaxy()} {SPHERE} --sum cell_mass --no-header >out.txt", "out.txt"
    )
    require("mass", abs(np.loadtxt("out.txt") / np.load("peer.npy") - 1), 1e-12)


def projection() -> None:
    """its density, projected onto 1024^2 pixels"""
    against_yt("projection", f"hslab project {galaxy()} -f Density --size 1024 -o out.h5", "out.h5")
    with h5py.File("out.h5") as ours:
        require("projection", np.abs(ours["Density"][:].T / np.load("peer.npy") - 1).max(), 1e-12)


def profile() -> None:
    """its mean density, weighted by mass, in 64 bins of radius"""
    bins = "--by radius --bins 0:0.1:64 --mean Density --weight cell_mass"
    against_yt("profile", f"hslab group {galaxy()} {SPHERE} {bins} -o out.h5", "out.h5")
    with h5py.File("out.h5") as ours:
        require("profile", np.abs(ours["mean_Density"][:] / np.load("peer.npy") - 1).max(), 1e-10)


def mean() -> None:
    """the exact mean of a 1 GiB float64 file, whole and in blocks of 10,000"""
    if not Path("raw.bin").exists():
        np.random.default_rng(1).random(2**27).tofile("raw.bin")
    peers = {"numpy": peer_command("mean", "peer.npy", "raw.bin")}
    for case, blocks in ("mean", ""), ("mean-block", "--block 10000"):
        command = f"hslab stats raw.bin --dtype f8 {blocks} --mean value --no-header >out.txt"
        compare(case, [command], "out.txt", peers, "peer.npy")
        require(case, abs(np.loadtxt("out.txt") / np.load("peer.npy") - 1), 1e-13)


def sparse() -> None:
    """the first ten values of a 1 TB sparse file"""
    Path("sparse.bin").touch()
    os.truncate("sparse.bin", 10**12)
    stages = ["hslab chunk sparse.bin --dtype i8 --index 0:10", "hslab cat"]
    print_row("sparse", "hslab alone", measure(stages, "none", runs=30))
    Path("sparse.bin").unlink()


def write_hierarchy(name: str, grids: int) -> None:
    """An Enzo index: a root grid, with children of 8^3 cells in some of its cubes of 4^3."""
    Path(name).write_text(
        "InitialTime = 0\nTopGridRank = 3\nTopGridDimensions = 256 256 256\nRefineBy = 2\n"
        "DomainLeftEdge = 0 0 0\nDomainRightEdge = 1 1 1\nDataLabel[0] = Density\n"
        "LeftFaceBoundaryCondition = 3 3 3\n"
    )
    cubes = np.unravel_index(np.random.default_rng(1).permutation(64**3)[:grids], (64, 64, 64))
    with open(f"{name}.hierarchy", "w") as file:
        for number, corner in enumerate(np.transpose(cubes) / 64, start=1):
            low, high, last = (
                (corner, corner + 1 / 64, 10) if number > 1 else ([0] * 3, [1] * 3, 258)
            )
            following = number + 1 if 1 < number < grids else 0
            file.write(
                f"\nGrid = {number}\nGridStartIndex = 3 3 3\nGridEndIndex = {last} {last} {last}\n"
                f"GridLeftEdge = {' '.join(map(str, low))}\n"
                f"GridRightEdge = {' '.join(map(str, high))}\n"
                f"BaryonFileName = {name}.cpu{number % 64:04d}\n"
                f"Pointer: Grid[{number}]->NextGridThisLevel = {following}\n"
                f"Pointer: Grid[{number}]->NextGridNextLevel = {2 if number == 1 else 0}\n"
            )


def hierarchy() -> None:
    """counting the leaf cells of 10,000 grids, and of 100,000"""
    timings = []
    for grids in 10**4, 10**5:
        write_hierarchy("grids", grids)
        timings.append(measure(["hslab stats grids --count --no-header >out.txt"], "out.txt"))
        print_row("hierarchy", f"{grids} grids", timings[-1])
        require("hierarchy", abs(np.loadtxt("out.txt") - 256**3 - (grids - 1) * (8**3 - 4**3)))
    few, many = timings
    time, memory = many.seconds / few.seconds, many.megabytes / few.megabytes
    print(f"hierarchy  {time:.1f}x the time, {memory:.1f}x the memory")


def amr_ghost() -> None:
    """linear ghosts of width 1 on every grid of the galaxy"""
    against_yt("amr_ghost", f"hslab ghost {galaxy()} -f Density -o out.h5", "out.h5")
    with h5py.File("out.h5") as ours:
        require(
            "amr_ghost", np.abs(ours["fields/Density"][:] / np.load("peer.npy") - 1).max(), 1e-12
        )


def cube() -> str:
    return generated("cube.h5", "array --shape 256,256,256 --domain 0:1,0:1,0:1 --periodic xyz")


def probes() -> None:
    """2^24 linear probes of a periodic 256^3 array"""
    points = generated("points.h5", f"table --rows {2**24}")
    command = f"hslab route {cube()} --points {points} --sample linear --bare -o out.h5"
    compare(
        "probes",
        [command],
        "out.h5",
        {"scipy": peer_command("probes", "peer.h5", cube(), points)},
        "peer.h5",
    )
    require("probes", difference("value"), 1e-12)


def diffusion() -> None:
    """100 steps of diffusion on that array"""
    command = f"hslab stencil {cube()} --diffuse 0.1 --steps 100 -o out.h5"
    compare(
        "diffusion",
        [command],
        "out.h5",
        {"numpy": peer_command("diffusion", "peer.h5", cube())},
        "peer.h5",
    )
    require("diffusion", difference("value"), 1e-13)


def regions() -> None:
    """regions above a threshold in 512^3 of smoothed noise, and of plain noise"""
    noise = generated("array.h5", "array --shape 512,512,512")
    if not Path("smooth.h5").exists():
        run(f"hslab stencil {noise} --diffuse 0.15 --steps 20 -q -o smooth.h5")
    for case, name, threshold in ("regions", "smooth.h5", 0.51), ("speckle", noise, 0.5):
        command = f"hslab label {name} --above value={threshold} --bare -o out.h5"
        compare(
            case,
            [command],
            "out.h5",
            {"scipy": peer_command("regions", "peer.h5", name, threshold)},
            "peer.h5",
        )
        require(case, difference("label"))


CASES = [ghost, amr_ghost, mass, projection, profile, mean, sparse, hierarchy]
CASES += [probes, diffusion, regions]
