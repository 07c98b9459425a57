"""Selections, projections and profiles by brute force, from a list of every leaf cell."""

import math
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
from meshes import numbers, read_enzo


def enzo_field(name, number, grid, field):
    path = Path(name).with_name(Path(re.search(r"BaryonFileName = (\S+)", grid)[1]).name)
    if not h5py.is_hdf5(path):
        from pyhdf.SD import SD

        return SD(str(path)).select(labels_of(name).index(field))[:].T
    with h5py.File(path) as file:
        return file[f"Grid{number:08d}/{field}"][:].T


def labels_of(name):
    return re.findall(r"^DataLabel\[\d+\]\s*= (\S+)", Path(name).read_text(), re.MULTILINE)


def enzo_grids(name, field):
    text = Path(name).read_text()
    left, right = numbers(text, "DomainLeftEdge"), numbers(text, "DomainRightEdge")
    grids = []
    hierarchy = Path(f"{name}.hierarchy").read_text()
    for number, grid in enumerate(hierarchy.split("\nGrid = ")[1:], start=1):
        size = (numbers(grid, "GridEndIndex") - numbers(grid, "GridStartIndex") + 1).astype(int)
        low, high = (numbers(grid, f"Grid{e}Edge") for e in ("Left", "Right"))
        root, ratio = numbers(text, "TopGridDimensions"), numbers(text, "RefineBy")[0]
        level = round(math.log((size * (right - left) / (high - low) / root)[0], ratio))
        cells = (root * ratio**level).astype(int)
        data = enzo_field(name, number, grid, field)
        zones = (data.shape - size) // 2
        first = np.rint((low - left) / (right - left) * cells).astype(int)
        grids.append((level, cells, first, data[tuple(map(slice, zones, zones + size))]))
    return left, right, numbers(text, "LeftFaceBoundaryCondition") == 3, grids


def amrex_grids(name, field):
    lines = Path(name, "Header").read_text().splitlines()
    count = int(lines[1])
    left, right = (np.array(line.split(), float) for line in lines[count + 5 : count + 7])
    tops = re.findall(r"\(\([\d,]+\) \(([\d,]+)\)", lines[count + 8])
    grids = []
    for level, top in enumerate(tops):
        index = Path(name, f"Level_{level}", "Cell_H")
        for part, offset in re.findall(r"FabOnDisk: (\S+) (\d+)", index.read_text()):
            head, body = index.with_name(part).read_bytes()[int(offset) :].split(b"\n", 1)
            low, high = np.array(
                [c.split(b",") for c in re.findall(rb"\(([\d,]+)\)", head)[:2]], int
            )
            size = high - low + 1
            data = np.frombuffer(body, "<f8", count * size.prod()).reshape(count, *size[::-1])
            cells = np.array(top.split(","), int) + 1
            grids.append((level, cells, low, data[lines[2:].index(field)].T))
    return left, right, np.zeros(len(left), bool), grids


class Leaves:
    def __init__(self, name, field, finest=99):
        reader = amrex_grids if Path(name).is_dir() else enzo_grids
        self.left, self.right, self.periodic, grids = reader(name, field)
        grids = [grid for grid in grids if grid[0] <= finest]
        parts = []
        for level, cells, first, data in grids:
            bare = np.ones(data.shape, bool)
            for _, finer, start, child in (g for g in grids if g[0] == level + 1):
                low, high = (
                    np.maximum(e * cells // finer - first, 0) for e in (start, start + child.shape)
                )
                bare[tuple(map(slice, low, high))] = False
            index = np.argwhere(bare) + first
            parts.append(
                (
                    np.full(len(index), level),
                    index,
                    np.tile(cells, (len(index), 1)),
                    data[bare].astype(float),
                )
            )
        self.level, self.index, self.cells, self.value = map(np.concatenate, zip(*parts))
        self.width = (self.right - self.left) / self.cells
        self.centre = self.left + (self.index + 0.5) * self.width

    def radius(self, centre):
        offset, size = np.abs(self.centre - centre), self.right - self.left
        return np.linalg.norm(
            np.where(self.periodic, np.minimum(offset, size - offset), offset), axis=1
        )

    def holds(self, point):
        return np.floor((point - self.left) / self.width) == self.index

    def crossing(self, start, end):
        faces = [(self.centre + side * self.width - start) / (end - start) for side in (-0.5, 0.5)]
        enter, leave = (
            np.minimum(*faces).max(axis=1).clip(0),
            np.maximum(*faces).min(axis=1).clip(None, 1),
        )
        return enter, leave - enter


def table(*arguments):
    text = subprocess.run(["hslab", *map(str, arguments)], check=True, capture_output=True).stdout
    header, *rows = text.decode().splitlines()
    return np.array([row.split("\t") for row in rows], float).reshape(-1, len(header.split("\t")))


def commas(values):
    return ",".join(map(str, values))


def check_expected(expected, data):
    rows = [line.split("\t") for line in Path(expected).read_text().splitlines()[1:]]
    assert len(rows) == 25
    for name, field, selection, *answers in rows:
        options = [
            *selection.split()[: 2 * (selection != "-")],
            "--define",
            f"m={field}*cell_volume",
        ]
        (ours,) = table(
            "stats", f"{data}/{name}", *options, "--count", "--sum", f"{field},m", "--max", field
        )
        np.testing.assert_allclose(ours, np.array(answers, float), rtol=1e-13, err_msg=selection)


def check_selections(name, field):
    """Every kind of selection has exactly the cells, and the values, that brute force finds."""
    cells, rng = Leaves(name, field), np.random.default_rng(3)
    size, axes = cells.right - cells.left, len(cells.left)

    def check(leaves, chosen, *options):
        ours = table(
            "cat", name, "-f", "level,icoords,wide", "--define", f"wide=1.0*`{field}`", *options
        )
        theirs = np.column_stack([leaves.level, leaves.index, leaves.value])[chosen]
        np.testing.assert_array_equal(
            *(rows[np.lexsort(rows.T)] for rows in (ours, theirs)), str(options)
        )

    check(cells, slice(None))
    check(Leaves(name, field, 1), slice(None), "--max-level", 1)
    deepest = cells.centre[cells.level.argmax()]
    for centre in cells.left + size * 0.013, deepest + size * 1e-4, deepest - size * 0.031:
        centre, radius = centre.clip(cells.left, cells.right), size.min() * rng.uniform(0.05, 0.4)
        in_sphere = (cells.radius(centre) <= radius) | cells.holds(centre).all(axis=1)
        sphere = ["--sphere", commas([*centre, radius])]
        check(cells, in_sphere, *sphere)
        low, high = (
            centre - size * rng.uniform(0, 0.3, axes),
            centre + size * rng.uniform(0, 0.3, axes),
        )
        past = np.where(cells.periodic, (cells.centre - low) % size, cells.centre - low)
        in_box = ((past >= 0) & (past < high - low)).all(axis=1)
        box = ["--box", commas(f"{a}:{b}" for a, b in zip(low, high))]
        check(cells, in_box, *box)
        check(cells, in_box & in_sphere & (cells.level > 0), *box, *sphere, "--where", "level > 0")
        check(cells, cells.holds(centre)[:, 1], "--slice", f"y={centre[1]}")
        check(cells, cells.holds(centre).all(axis=1), "--point", commas(centre))
        start = cells.left + size * rng.uniform(-0.2, 1.2, axes)
        enter, length = cells.crossing(start, centre)
        ours = table("cat", name, "-f", "tcoords,dts", "--ray", f"{commas(start)}:{commas(centre)}")
        theirs = np.column_stack([enter, length])[length > 0]
        np.testing.assert_allclose(ours, theirs[theirs[:, 0].argsort()], rtol=0, atol=1e-12)


def overlaps(edges, pixels):
    """The share of each pixel that each interval between edges covers."""
    return (
        np.minimum(edges[1:], pixels[1:, None]) - np.maximum(edges[:-1], pixels[:-1, None])
    ).clip(0) / np.diff(pixels)[:, None]


def check_projection(result, name, field, axis, kind):
    """Add up the leaves on a plane of the finest columns, and then average those over pixels."""
    cells, axis = Leaves(name, field), "xyz".index(axis)
    kept = cells.radius(np.array([0.7, 0.7, 0.7])) <= 0.2 if kind == "sphere" else cells.level >= 0
    weight = kept * (np.ones_like(cells.value) if kind == "plain" else cells.value)
    across = [a for a in range(len(cells.left)) if a != axis]
    finest = cells.cells.max(axis=0)[across]
    sums = np.zeros((2, *finest))
    for level in np.unique(cells.level):
        mine = cells.level == level
        planes = np.zeros((2, *cells.cells[mine][0][across]))
        for plane, terms in zip(planes, (cells.value * weight, weight)):
            np.add.at(
                plane, tuple(cells.index[mine][:, across].T), (terms * cells.width[:, axis])[mine]
            )
        sums += np.kron(planes, np.ones((1, *finest // planes.shape[1:])))
    with h5py.File(result) as file, np.errstate(invalid="ignore"):
        ours, low, high = file[field][:], file.attrs["domain_left"], file.attrs["domain_right"]
        covered = (sums[1] != 0).astype(float)
        image = np.nan_to_num(sums[0] / (1 if kind == "plain" else sums[1]))
        for side, a in enumerate(across):
            edges = np.linspace(cells.left[a], cells.right[a], finest[side] + 1)
            shares = overlaps(edges, np.linspace(low[side], high[side], ours.shape[side] + 1))
            image, covered = (
                (shares @ array.swapaxes(0, side)).swapaxes(0, side) for array in (image, covered)
            )
        np.testing.assert_allclose(ours, image / covered, rtol=1e-11)
    assert np.isnan(ours).any() == (kind == "sphere")


def check_profile(result, name):
    cells, centre = Leaves(name, "Density"), [0.75, 0.75, 0.75]
    radius, mass = cells.radius(centre), cells.value * cells.width.prod(axis=1)
    with h5py.File(result) as file:
        assert list(file["/"]) == [
            "radius",
            "radius_low",
            "radius_high",
            "count",
            "mean_Density",
            "std_Density",
        ]
        edges = np.geomspace(0.002, 0.1, 9)
        np.testing.assert_allclose(
            [file["radius_low"], file["radius_high"]], [edges[:-1], edges[1:]], rtol=1e-15
        )
        for k in range(8):
            inside = (edges[k] <= radius) & (radius < edges[k + 1])
            mean = np.average(cells.value[inside], weights=mass[inside])
            spread = np.average((cells.value[inside] - mean) ** 2, weights=mass[inside]) ** 0.5
            assert file["count"][k] == inside.sum()
            np.testing.assert_allclose(
                [file["mean_Density"][k], file["std_Density"][k]], [mean, spread], rtol=1e-13
            )


def check_covering(result, name, level, interp):
    with h5py.File(result) as file:
        ours, expected = file["Density"][:], read_enzo(name, interp)[0][int(level)]
        first = np.rint(file.attrs["domain_left"] * expected.shape).astype(int)
    kept = ~np.isnan(ours)
    np.testing.assert_allclose(
        ours[kept],
        expected[tuple(map(slice, first, first + ours.shape))][kept],
        rtol=0,
        atol=1e-15 * (interp == "linear"),
    )
    print(*ours.shape, kept.sum())


def check_particles(result, name):
    left, right, _, grids = enzo_grids(name, "Density")
    columns = {"x": [], "particle_index": [], "particle_mass": []}
    with h5py.File(f"{name}.cpu0000") as file:
        for number, (_, cells, _, _) in enumerate(grids, start=1):
            grid = file[f"Grid{number:08d}"]
            if "particle_mass" in grid:
                columns["x"] += list(grid["particle_position_x"])
                columns["particle_index"] += list(grid["particle_index"])
                columns["particle_mass"] += list(
                    grid["particle_mass"][:].astype(float) * np.prod((right - left) / cells)
                )
    with h5py.File(result) as file:
        for column, values in columns.items():
            np.testing.assert_array_equal(file[column], values)
