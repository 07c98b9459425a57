"""Meshes made and checked with numpy and h5py."""

import re
from pathlib import Path

import h5py
import numpy as np


def make_enzo(directory, ratio):
    """Random data on three levels, periodic in x and y, with grids at walls and at each other."""
    ratio, root, rng = int(ratio), np.array([6, 5, 4]), np.random.default_rng(1)
    # The level, the box in its parent's cells, and the pointer that leads to the grid.
    grids = [
        (0, [0, 0, 0], root, None),
        (1, [0, 1, 0], [2, 5, 3], "1]->NextGridNextLevel"),
        (1, [2, 0, 1], [6, 2, 4], "2]->NextGridThisLevel"),
        (2, [5 * ratio, 0, ratio], [6 * ratio, ratio + 1, 4 * ratio], "3]->NextGridNextLevel"),
    ]
    out = Path(directory)
    out.mkdir()
    (out / "out").write_text(
        f"InitialTime = 0\nTopGridRank = 3\nTopGridDimensions = 6 5 4\nRefineBy = {ratio}\n"
        "DomainLeftEdge = 0 0 0\nDomainRightEdge = 1 1 1\nLeftFaceBoundaryCondition = 3 3 0\n"
    )
    text = ""
    for number, (level, low, high, pointer) in enumerate(grids, start=1):
        parent_cells = root * ratio ** max(level - 1, 0)
        size = np.subtract(high, low) * (ratio if level else 1)
        text += f"Pointer: Grid[{pointer} = {number}\n" if pointer else ""
        text += f"\nGrid = {number}\nGridStartIndex = 3 3 3\n"
        rows = [("EndIndex", size + 2), ("LeftEdge", low / parent_cells)]
        for key, values in [*rows, ("RightEdge", high / parent_cells)]:
            text += f"Grid{key} = {' '.join(f'{v:.5g}' for v in values)}\n"
        text += f"BaryonFileName = /stale/out.cpu000{number % 2 ^ 1}\n"
        with h5py.File(out / f"out.cpu000{number % 2 ^ 1}", "a") as file:
            file[f"Grid{number:08d}/Density"] = rng.random(size[::-1]).astype(">f8")
    for number, kind in (4, "This"), (4, "Next"), (3, "This"), (2, "Next"), (1, "This"):
        text += f"Pointer: Grid[{number}]->NextGrid{kind}Level = 0\n"
    (out / "out.hierarchy").write_text(text)


def numbers(text, key):
    return np.array(re.search(rf"^{key}\s*=(.*)$", text, re.MULTILINE)[1].split(), float)


def pad(array, width, periodic):
    for axis, wraps in enumerate(periodic):
        widths = [(width, width) if a == axis else (0, 0) for a in range(array.ndim)]
        array = np.pad(array, widths, "wrap" if wraps else "edge")
    return array


def refine(coarse, ratio, periodic, interp):
    fine = pad(coarse, 1, periodic)
    for axis, cells in enumerate(coarse.shape):
        place = (np.arange(cells * ratio) + 0.5) / ratio + 0.5
        below = np.floor(place if interp == "linear" else place + 0.5).astype(int)
        t = (place - below) * (interp == "linear")
        t = t.reshape([-1 if a == axis else 1 for a in range(fine.ndim)])
        fine = (1 - t) * fine.take(below, axis) + t * fine.take(below + 1, axis)
    return fine


def read_enzo(name, interp):
    """Density on each whole level, each grid's level and slices, and the periodic axes."""
    text = Path(name).read_text()
    root, ratio = numbers(text, "TopGridDimensions"), int(numbers(text, "RefineBy")[0])
    left, right = numbers(text, "DomainLeftEdge"), numbers(text, "DomainRightEdge")
    periodic = numbers(text, "LeftFaceBoundaryCondition") == 3
    grids, values = [], []
    hierarchy = Path(f"{name}.hierarchy").read_text()
    for number, grid in enumerate(hierarchy.split("\nGrid = ")[1:], start=1):
        size = (numbers(grid, "GridEndIndex") - numbers(grid, "GridStartIndex") + 1).astype(int)
        low, high = (
            (numbers(grid, f"Grid{e}Edge") - left) / (right - left) for e in ("Left", "Right")
        )
        level = round(np.log(size[0] / (high - low)[0] / root[0]) / np.log(ratio))
        first = np.rint(low * root * ratio**level).astype(int)
        data_file = Path(re.search(r"BaryonFileName = (\S+)", grid)[1]).name
        with h5py.File(Path(name).with_name(data_file)) as file:
            data = file[f"Grid{number:08d}/Density"][:].T
        zones = (data.shape - size) // 2
        values.append(data[tuple(map(slice, zones, zones + size))])
        grids.append((level, tuple(map(slice, first, first + size))))
    levels = [np.zeros(root.astype(int))]
    for level in range(max(level for level, _ in grids) + 1):
        if level:
            levels.append(refine(levels[-1], ratio, periodic, interp))
        for (own, box), data in zip(grids, values):
            if own == level:
                levels[level][box] = data
    return levels, grids, periodic


def blocks_of(name):
    """Each block's level, its slices of its level once that is padded, and its values."""
    with h5py.File(name) as file:
        halo, order = file.attrs["halo"], file.attrs["order"].decode()
        (flat,) = (field[:] for field in file["fields"].values())
        table = [file["blocks"][column][:] for column in ("level", "low", "high", "offset")]
    blocks = []
    for level, low, high, offset in zip(*table):
        shape = high - low + 2 * halo
        values = flat[offset : offset + shape.prod()].reshape(shape, order=order)
        blocks.append((level, tuple(map(slice, low, low + shape)), values))
    return halo, blocks


def check_enzo_ghosts(result, name, interp):
    levels, grids, periodic = read_enzo(name, interp)
    halo, blocks = blocks_of(result)
    padded = [pad(level, halo, periodic) for level in levels]
    assert len(blocks) == len(grids)
    for (level, box, values), grid in zip(blocks, grids):
        assert grid == (level, tuple(slice(s.start, s.stop - 2 * halo) for s in box))
        rounding = 8 * np.finfo(values.dtype).eps * values.max() * (interp == "linear")
        np.testing.assert_allclose(values, padded[level][box], rtol=0, atol=rounding)


def check_enzo_samples(result, name):
    from scipy.ndimage import map_coordinates

    levels, grids, periodic = read_enzo(name, "linear")
    with h5py.File(result) as file:
        points, ours, blocks = (
            np.array([file[a] for a in "xyz"]),
            file["Density"][:],
            file["block"][:],
        )
    expected, holders = np.full(ours.shape, np.nan), np.full(ours.shape, -1)
    for number, (level, box) in enumerate(grids):
        cells = points * np.array(levels[level].shape)[:, None]
        inside = np.all([(s.start <= c) & (c < s.stop) for s, c in zip(box, cells)], axis=0)
        padded = pad(levels[level], 1, periodic)
        expected[inside] = map_coordinates(padded, cells[:, inside] + 0.5, order=1)
        holders[inside] = number
    assert len(set(holders)) == len(grids)
    np.testing.assert_array_equal(blocks, holders)
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-14)


def check_totals(result, expected, name):
    row = next(
        r for r in Path(expected).read_text().splitlines() if r.startswith(f"{name}\tDensity\t-\t")
    )
    cells, total, mass, largest = map(float, row.split("\t")[3:])
    header, values = (line.split("\t") for line in Path(result).read_text().splitlines())
    assert header == ["count", "sum_Density", "max_Density", "sum_cell_mass"]
    assert (int(values[0]), float(values[2])) == (cells, largest)
    np.testing.assert_allclose([float(values[1]), float(values[3])], [total, mass], rtol=1e-12)


def check_probes(result, probes):
    expected = np.genfromtxt(probes, names=True)
    with h5py.File(result) as file:
        assert list(file["/"]) == [*expected.dtype.names, "Density", "block"]
        assert file["Density"].dtype == "f8"
        for column in expected.dtype.names:
            np.testing.assert_array_equal(file[column], expected[column])
        np.testing.assert_array_equal(file["Density"], expected["yt_Density"])


def arrays():
    rng = np.random.default_rng(2)
    cube = rng.normal(size=(9, 7, 11))
    small = rng.integers(2**60, 2**62, (2, 5))
    return {"cube": cube, "packed": cube, "small": small, "line": np.arange(-4, 5).astype(">i2")}


def make_arrays():
    made = arrays()
    made["cube"].tofile("cube.bin")
    made["line"].tofile("line.bin")
    with h5py.File("arrays.h5", "w") as file:
        file.create_dataset("packed", data=made["packed"], chunks=(2, 5, 3), compression="gzip")
        file["small"] = made["small"]
        file["ramp"] = np.arange(100, dtype="u1")


def check_padding(count, *results):
    """Each result is called 'ARRAY BOUNDARY.h5'."""
    modes = {"periodic": "wrap", "edge": "edge", "reflect": "symmetric"}
    assert len(results) == int(count)
    for result in results:
        name, boundary = Path(result).stem.split()
        array = arrays()[name]
        halo, blocks = blocks_of(result)
        how = {"mode": modes[boundary]} if boundary in modes else {"constant_values": int(boundary)}
        padded = np.pad(array, halo, **how)
        assert sum(np.prod(np.subtract(v.shape, 2 * halo)) for _, _, v in blocks) == array.size
        for _, box, values in blocks:
            assert values.dtype == array.dtype.newbyteorder("=")
            np.testing.assert_array_equal(values, padded[box], result)


def check_cells(result):
    cube = arrays()["cube"]
    expected = np.column_stack([*np.indices(cube.shape).reshape(3, -1), cube.ravel()])
    np.testing.assert_array_equal(np.loadtxt(result), expected)
