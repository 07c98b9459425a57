"""Derivatives and samples of known functions, on refined, staggered and stretched meshes."""

import subprocess
from pathlib import Path

import h5py
import numpy as np
from geometries import centres, write
from images import project
from leaves import overlaps, table

VELOCITY = "x-velocity,y-velocity,z-velocity"
WAVES = 2 * np.pi * np.array([[1, 1, -1], [1, -1, 1], [-1, 1, 1], [1, 1, 1]])
NAMES = [*VELOCITY.split(","), "Density"]


def run(command):
    subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, stdout=subprocess.DEVNULL)


def wave(field, points):
    return np.sin(points @ WAVES[field] + field)


def parabola(field, points):
    x, y, z = np.moveaxis(points, -1, 0)
    return (field + 1) * x * x + x * y - 2 * y * y + 4 * z * z + z * x


def write_enzo(name, root, ratio, grids, function, extra="HydroMethod = 2\n", means=False):
    """A periodic unit box. Each grid after the root is (parent, low, high), as fractions."""
    Path(name).write_text(
        f"TopGridRank = 3\nTopGridDimensions = {root} {root} {root}\n"
        f"RefineBy = {' '.join(map(str, np.atleast_1d(ratio)))}\n"
        "DomainLeftEdge = 0 0 0\nDomainRightEdge = 1 1 1\n"
        f"LeftFaceBoundaryCondition = 3 3 3\n{extra}"
    )
    text, levels, youngest, pointers = "", {0: -1}, {}, set()
    with h5py.File(f"{name}.cpu0000", "w") as file:
        for number, (parent, low, high) in enumerate([(0, [0] * 3, [1] * 3), *grids], start=1):
            levels[number] = levels[parent] + 1
            if parent:
                pointer = (youngest[parent], "This") if parent in youngest else (parent, "Next")
                text += f"Pointer: Grid[{pointer[0]}]->NextGrid{pointer[1]}Level = {number}\n"
                pointers.add(pointer)
            youngest[parent] = number
            cells = root * np.broadcast_to(ratio, 3) ** levels[number]
            size = np.rint(np.subtract(high, low) * cells).astype(int)
            text += f"\nGrid = {number}\nGridStartIndex = 3 3 3\nBaryonFileName = {name}.cpu0000\n"
            for key, values in ("EndIndex", size + 2), ("LeftEdge", low), ("RightEdge", high):
                text += f"Grid{key} = {' '.join(map(str, values))}\n"
            centres = low + (np.moveaxis(np.indices(size), 0, -1) + 0.5) / cells
            for field, label in enumerate(NAMES):
                values = function(field, centres - (np.arange(3) == field) / (2 * cells))
                if means and label == "Density":
                    values *= np.sinc(1 / cells).prod()
                file[f"Grid{number:08d}/{label}"] = values.T
    for number in range(1, len(levels)):
        for kind in "This", "Next":
            if (number, kind) not in pointers:
                text += f"Pointer: Grid[{number}]->NextGrid{kind}Level = 0\n"
    Path(f"{name}.hierarchy").write_text(text)


# An L of two grids, one of them at a periodic wall, and a finer grid at the edge of its parent.
NESTED = [
    (1, [0, 0.25, 0.25], [0.5, 0.5, 0.5]),
    (1, [0.25, 0.5, 0.25], [0.5, 0.75, 0.5]),
    (3, [0.25, 0.5, 0.25], [0.375, 0.625, 0.375]),
]
EVERYTHING = (
    "--bare --gradient Density,x-velocity --laplacian Density,y-velocity "
    f"--divergence {VELOCITY} --curl {VELOCITY}"
)


def wave_errors(name):
    """The greatest error of each kind of derivative on the refined levels."""
    run(f"hslab stencil {name} {EVERYTHING} -o d.h5")
    columns = "Density_dz,x-velocity_dx,x-velocity_dy,Density_laplacian,y-velocity_laplacian"
    rows = table("cat", "d.h5", "--where", "level > 0", "-f", f"x,y,z,{columns},divergence,curl_x")
    points = rows[:, :3]
    slope = [np.cos(points @ WAVES[f] + f)[:, None] * WAVES[f] for f in range(4)]
    expected = [slope[3][:, 2], slope[0][:, 0], slope[0][:, 1]]
    expected += [-12 * np.pi**2 * wave(f, points) for f in (3, 1)]
    expected += [sum(slope[a][:, a] for a in range(3)), slope[2][:, 1] - slope[1][:, 2]]
    return np.abs(rows[:, 3:] - np.transpose(expected)).max(axis=0)


def check_order():
    """Halving the cells quarters every error, for point values and for the means of cells."""
    for ratio, means, roots in (
        (2, False, (16, 32)),
        (2, True, (16, 32)),
        ((3, 4, 2), False, (8, 16)),
    ):
        errors = []
        for root in roots:
            write_enzo("run", root, ratio, NESTED, wave, means=means)
            errors.append(wave_errors("run"))
        orders = np.log2(errors[0] / errors[1])
        assert orders.min() > 1.75, (ratio, means, orders)


def check_thin_grids():
    """A grid of two cells across, in another, still has a parabola's Laplacian."""
    thin = [(1, [0.5, 0.25, 0.25], [0.625, 0.75, 0.375])]
    thin += [(2, [0.5, 0.25, 0.25], [0.5625, 0.3125, 0.375])]
    write_enzo("run", 8, 2, thin, parabola)
    run("hslab stencil run --laplacian Density,x-velocity -o d.h5")
    rows = table(
        "cat", "d.h5", "--where", "level > 0", "-f", "Density_laplacian,x-velocity_laplacian"
    )
    np.testing.assert_allclose(rows, np.tile([12, 6], (len(rows), 1)), rtol=1e-9)


def make_nested():
    write_enzo("run", 8, 2, NESTED, wave)


def check_staggered_samples():
    """A velocity that is linear in space is sampled exactly, and carries points as it should."""
    matrix = np.array([[0.2, -1, 0], [1, 0.3, 0], [0, 0.5, -0.4], [1, 1, 1]])
    write_enzo(
        "run",
        8,
        2,
        [(1, [0.25] * 3, [0.5, 0.75, 0.5])],
        lambda field, points: (points - 0.5) @ matrix[field],
    )
    points = np.random.default_rng(1).uniform(0.22, 0.78, (400, 3))
    np.savetxt("points.csv", points, delimiter=",", header="x,y,z", comments="")
    run("hslab route run --points points.csv --sample linear -o s.h5")
    ours = table("cat", "s.h5", "-f", ",".join(NAMES))
    np.testing.assert_allclose(ours, (points - 0.5) @ matrix.T, rtol=0, atol=1e-14)

    run("hslab route run --max-level 0 --points points.csv -o s.h5")
    nearest = (np.floor(points * 8) + 0.5) / 8
    nearest[:, 0] = np.rint(points[:, 0] * 8) / 8
    ours = table("cat", "s.h5", "-f", "x-velocity")[:, 0]
    np.testing.assert_allclose(ours, (nearest - 0.5) @ matrix[0], rtol=0, atol=1e-14)

    from scipy.linalg import expm

    run(f"hslab advect run --points points.csv --velocity {VELOCITY} --dt .01 --steps 10 -o a.h5")
    ends = 0.5 + (points - 0.5) @ expm(0.1 * matrix[:3]).T
    np.testing.assert_allclose(table("cat", "a.h5", "-f", "x,y,z"), ends, rtol=0, atol=1e-10)


def check_uneven_cells(name):
    """Linear fields are interpolated, and parabolas differenced, exactly away from walls."""
    leaves = write(name)
    middle = centres(leaves)
    source = f"{name} --periodic none --define f=x+2*y-3*z --define g=x*x+x*y-3*z*z"
    run(f"hslab ghost {source} -f f --boundary extrapolate --width 2 -o g.h5")
    rows = table("cat", "g.h5", "--ghosts", "-f", "x,y,z,f")
    np.testing.assert_allclose(rows[:, 3], rows[:, :3] @ [1, 2, -3], rtol=0, atol=1e-12)

    coarsest = middle[leaves.level == 0]
    low, high = coarsest.min(axis=0), coarsest.max(axis=0)
    points = np.random.default_rng(2).uniform(
        0.8 * low + 0.2 * high, 0.2 * low + 0.8 * high, (300, 3)
    )
    np.savetxt("points.csv", points, delimiter=",", header="x,y,z", comments="")
    run(f"hslab route {source} -f f --points points.csv --sample linear -o s.h5")
    np.testing.assert_allclose(
        table("cat", "s.h5", "-f", "f")[:, 0], points @ [1, 2, -3], atol=1e-12
    )

    run(f"hslab stencil {source} --gradient f,g --laplacian g -o d.h5")
    rows = table("cat", "d.h5", "-f", "x,y,z,f_dx,f_dy,f_dz,g_dx,g_laplacian")
    np.testing.assert_allclose(rows[:, 3:6], np.tile([1, 2, -3], (len(rows), 1)), rtol=1e-10)
    rows = rows[((rows[:, :3] > low + 1e-9) & (rows[:, :3] < high - 1e-9)).all(axis=1)]
    np.testing.assert_allclose(rows[:, 6], 2 * rows[:, 0] + rows[:, 1], rtol=0, atol=1e-10)
    np.testing.assert_allclose(rows[:, 7], -4, rtol=1e-8)

    for axis, across in enumerate([(1, 2), (0, 2), (0, 1)]):
        ours, edges = project(name, "-f", leaves.field, "--axis", "xyz"[axis], "--size", "9,31")
        shares = [
            np.hstack(
                [
                    overlaps(np.array(ends), side)
                    for ends in zip(leaves.low[:, a], leaves.high[:, a])
                ]
            )
            for a, side in zip(across, edges)
        ]
        columns = leaves.value * (leaves.high - leaves.low)[:, axis]
        np.testing.assert_allclose(ours[leaves.field], shares[0] * columns @ shares[1].T, rtol=1e-5)


def make_odd_enzo():
    """Only the second grid has particles and their density. Both have active particles."""
    write_enzo("run", 4, 2, [(1, [0, 0, 0], [0.5, 0.5, 0.5])], wave, extra="")
    root, child = Path("run.hierarchy").read_text().split("Grid = 2\n")
    root = root.replace("Grid = 1\n", "Grid = 1\nNumberOfParticles = 0\n" + types(0, 1, 0))
    child = "Grid = 2\nNumberOfParticles = 1\n" + types(1, 2, 1) + child
    Path("run.hierarchy").write_text(root + child)
    with h5py.File("run.cpu0000", "r+") as file:
        file["Grid00000002/Dark_Matter_Density"] = np.full((4, 4, 4), 3, "f4")
        groups = {
            "Grid00000001/Active Particles/SmartStar": [64],
            "Grid00000002": [512],
            "Grid00000002/Active Particles/SmartStar": [1024, 1536],
            "Grid00000002/Particles/CenOstriker": [2048],
        }
        for group, masses in groups.items():
            file[f"{group}/particle_mass"] = np.array(masses, float)
            for axis in "xyz":
                file[f"{group}/particle_position_{axis}"] = [0.25] * len(masses)


def types(*counts):
    return (
        "PresentParticleTypes = DarkMatter SmartStar CenOstriker \n"
        f"ParticleTypeCounts = {' '.join(map(str, counts))} \n"
    )


def check_mixed_places():
    """A density times a velocity on faces has derivatives and samples of second order."""
    define = "--define 'm=Density*`x-velocity`'"
    points = np.random.default_rng(3).uniform(0, 1, (300, 3))
    np.savetxt("points.csv", points, delimiter=",", header="x,y,z", comments="")
    errors = []
    for root in 16, 32:
        write_enzo("run", root, 2, NESTED, wave)
        run(f"hslab stencil run {define} --bare --gradient m -o d.h5")
        rows = table("cat", "d.h5", "--where", "level > 0", "-f", "x,y,z,m_dx")
        at = rows[:, :3]
        slope = 2 * np.pi * np.sin(at @ (WAVES[0] + WAVES[3]) + 3)
        run(f"hslab route run {define} -f m --points points.csv --sample linear -o s.h5")
        samples = table("cat", "s.h5", "-f", "m")[:, 0] - wave(0, points) * wave(3, points)
        errors.append([np.abs(rows[:, 3] - slope).max(), samples.std()])
    assert np.log2(np.divide(*errors)).min() > 1.75, errors
