"""Groups, halos, voxels, deposits and power spectra, by brute force."""

import itertools
from pathlib import Path

import h5py
import numpy as np
from arrays import saved
from flows import by_first, components, write
from leaves import table
from scipy.spatial import cKDTree


def read(name):
    with h5py.File(name) as file:
        return {column: file[column][:] for column in file}


def check_friends(result, link, box, least):
    ours = read(result)
    points = ours["Coordinates"].astype(float)
    tree = cKDTree(points % float(box), boxsize=float(box)) if float(box) else cKDTree(points)
    groups = components(len(points), *tree.query_pairs(float(link), output_type="ndarray").T)
    large = np.bincount(groups)[groups] >= int(least)
    expected = np.full(len(points), -1)
    expected[large] = by_first(groups[large])
    assert expected.max() > 0
    np.testing.assert_array_equal(ours["label"], expected)


def make_sparse(count, dimensions):
    write("sparse.h5", Coordinates=np.random.default_rng(5).random((int(count), int(dimensions))))


def make_piles():
    """Two crowds whose boxes are closer than 1 though none of their points are."""
    rng = np.random.default_rng(1)
    t = rng.random((200000, 1)) * 0.3
    piles = [t * [1, -1, 0], t * [1, -1, 0] + [0.72, 0.72, 0], np.full((200000, 3), 5.0)]
    write("piles.h5", Coordinates=np.vstack(piles))


def check_gadget_groups(result, directory):
    parts = [h5py.File(name) for name in sorted(Path(directory).glob("*.hdf5"))]
    starts, lengths = (
        np.concatenate([part[f"Group/{c}"] for part in parts])
        for c in ("GroupOffsetType", "GroupLen")
    )
    expected = np.full(32768, -1)
    for group, (start, length) in enumerate(zip(starts[:, 1], lengths)):
        expected[start : start + length] = group
    assert len(lengths) == 67
    np.testing.assert_array_equal(read(result)["label"], expected)


def make_halos():
    """Halos across walls, one that is longer than half the box, a pile, and a large one."""
    rng = np.random.default_rng(2)
    shapes = [(1, 0.1), (2, 0.1), (40, 0.3), (900, [1.4, 0.1, 0.1]), (3000, 0), (9000, 0.4)]
    points = np.vstack(
        [
            rng.uniform(-2.5, 2.5, (n, 3)) * rng.random((n, 1)) * size + [9.9, 5, 0.1]
            for n, size in shapes
        ]
    )
    labels = np.repeat([7, 0, 3, 2**40, 4, 9], [n for n, _ in shapes])
    order = rng.permutation(len(labels))
    labels[rng.random(len(labels)) < 0.01] = -1
    n = len(labels)
    write(
        "h.h5",
        Coordinates=points[order] % 10,
        label=labels[order],
        Velocities=rng.normal(size=(n, 3)),
        Masses=rng.random(n),
        ParticleIDs=2**63 + np.arange(n, dtype="u8"),
    )


def check_halos(result, softening):
    ours, given = read(result), read("h.h5")
    assert list(ours["label"]) == sorted(set(given["label"]) - {-1})
    for row, label in enumerate(ours["label"]):
        members = {name: values[given["label"] == label] for name, values in given.items()}
        m, v = members["Masses"], members["Velocities"]
        x = (members["Coordinates"] - [4.9, 0, -4.9]) % 10 + [4.9, 0, -4.9]
        centre, drift = np.average(x, 0, m), np.average(v, 0, m)
        expected = {
            "count": len(m),
            "mass": m.sum(),
            "position": centre % 10,
            "velocity": drift,
            "dispersion": np.sqrt(m @ ((v - drift) ** 2).sum(axis=1) / (3 * m.sum())),
            "radius": np.linalg.norm(x - centre, axis=1).max(),
        }
        for name, value in expected.items():
            np.testing.assert_allclose(ours[name][row], value, rtol=0, atol=1e-11, err_msg=name)
        depths = []
        for i, point in enumerate(x):
            squares = ((x - point) ** 2).sum(axis=1) + float(softening) ** 2
            squares[i] = 0
            depths.append(m[squares > 0] @ squares[squares > 0] ** -0.5)
        assert ours["most_bound"][row] == members["ParticleIDs"][np.argmax(depths)]


def check_voxels(result, source, size, pick):
    cloud, size = np.load(source).astype(float), float(size)
    points, low = cloud[:, :3], cloud[:, :3].min(axis=0)
    cells, firsts, groups, counts = np.unique(
        np.floor((points - low) / size), True, True, True, axis=0
    )
    groups = groups.ravel()
    if pick == "centroid":
        expected = np.transpose([np.bincount(groups, column) / counts for column in cloud.T])
    elif pick == "nearest":
        distances = ((points - (low + (cells[groups] + 0.5) * size)) ** 2).sum(axis=1)
        expected = cloud[np.lexsort([distances, groups])[counts.cumsum() - counts]]
    else:
        expected = cloud[firsts]
    ours = read(result)
    np.testing.assert_array_equal(np.transpose([ours[c] for c in "xyzw"]), expected)
    np.testing.assert_array_equal(ours["count"], counts)


def make_cloud():
    rng = np.random.default_rng(3)
    np.save(
        "cloud.npy", np.repeat(rng.random((20000, 4)) * 100, 2, 0) + rng.random((40000, 4)) * 1e-3
    )


def deposit(points, weights, size, reach):
    grid = np.zeros((size,) * points.shape[1])
    for offset in itertools.product(range(-1, 3), repeat=points.shape[1]):
        nodes = np.floor(points) + offset
        d = points - nodes
        s = np.abs(d)
        shares = [
            (-0.5 <= d) & (d < 0.5),
            (1 - s).clip(0),
            np.where(s < 0.5, 0.75 - s * s, (1.5 - s).clip(0) ** 2 / 2),
        ]
        np.add.at(grid, tuple(nodes.astype(int).T % size), weights * shares[reach - 1].prod(axis=1))
    return grid


def power(first, second, side):
    """Every mode has its conjugate, so each counts half unless they are the same."""
    size, axes = first.shape[0], first.ndim
    indices = np.meshgrid(*[np.fft.fftfreq(size, 1 / size)] * axes, indexing="ij")
    k = np.sqrt(np.rint(sum(i * i for i in indices)))
    counts = np.where(np.all([2 * np.rint(i) % size == 0 for i in indices], axis=0), 1, 0.5)
    product = (first * second.conj() / (first.flat[0] * second.flat[0])).real * side**axes
    modes, ks, powers = (
        np.bincount(k.astype(int).ravel(), (counts * v).ravel())[1:] for v in (1, k, product)
    )
    return modes, ks / modes * 2 * np.pi / side, powers / modes


def check_spectra():
    rng = np.random.default_rng(4)
    for axes, size, reach in (
        (3, 12, 1),
        (3, 15, 2),
        (3, 8, 2),
        (3, 9, 3),
        (2, 21, 3),
        (1, 16, 2),
        (3, 2, 3),
    ):
        points, weights = rng.uniform(-1, 8, (4000, axes)), rng.random(4000)
        write("p.h5", position=points, w=weights)
        options = [
            "p.h5",
            "--box-size",
            "7",
            "--size",
            str(size),
            "--scheme",
            ["ngp", "cic", "tsc"][reach - 1],
        ]
        indices = np.meshgrid(*[np.fft.fftfreq(size)] * axes, indexing="ij")
        modes = []
        for name, more, w in (
            ("a.h5", [], 1),
            ("b.h5", ["--weight", "w"] + ["--interlace"] * (size % 2), weights),
        ):
            ours = saved("deposit", *options, *more)
            Path("out.h5").rename(name)
            grids = [
                deposit(points * size / 7 + shift, w, size, reach)
                for shift in (0, 0.5)[: len(ours)]
            ]
            np.testing.assert_allclose(
                list(ours.values()), np.array(grids) * (size / 7) ** axes, rtol=1e-11, atol=1e-11
            )
            shifted = [
                np.fft.fftn(grid) * np.exp(1j * np.pi * k * sum(indices))
                for k, grid in enumerate(grids)
            ]
            modes.append(np.mean(shifted, axis=0) / np.prod(np.sinc(indices), axis=0) ** reach)
        ours = saved("xspec", "a.h5", "b.h5")
        assert list(ours["names"]) == [b"a.h5:density", b"b.h5:density"]
        for pair, (i, j) in enumerate([(0, 0), (0, 1), (1, 1)]):
            np.testing.assert_allclose(
                [ours["modes"], ours["k"], ours["P"][pair]], power(modes[i], modes[j], 7), rtol=1e-9
            )
        np.testing.assert_allclose(
            ours["shot_noise"],
            [7**axes / 4000, 0, 7**axes * (weights @ weights) / weights.sum() ** 2],
            rtol=1e-13,
        )


def make_signed():
    """Weights and a grid that take both signs, each with a mean of half its error."""
    rng = np.random.default_rng(8)
    v, grid = rng.normal(size=2500), rng.normal(size=(50, 50))
    write("signed.h5", position=rng.uniform(0, 7, (2500, 3)), v=v - v.mean() + 0.01)
    np.save("signed.npy", grid - grid.mean() + 0.01)


def check_raw(result):
    given, ours = read("signed.h5"), read(result)
    density = deposit(given["position"] * 8 / 7, given["v"], 8, 2) * (8 / 7) ** 3
    indices = np.meshgrid(*[np.fft.fftfreq(8)] * 3, indexing="ij")
    modes = np.fft.fftn(density) / np.prod(np.sinc(indices), axis=0) ** 2
    np.testing.assert_allclose(ours["P"][0], power(modes, modes, 7)[2] * density.mean() ** 2)
    np.testing.assert_allclose(ours["shot_noise"], given["v"] @ given["v"] / 7**3)


def make_shifted_box():
    """An Enzo output from -1 to 1, with two equal particles on either side of a wall."""
    domain = "GridLeftEdge = -1 -1\nGridRightEdge = 1 1\n"
    Path("DD").write_text(
        "InitialCycleNumber = 0\nTopGridRank = 2\nTopGridDimensions = 2 2\nRefineBy = 2\n"
        "LeftFaceBoundaryCondition = 3 3\nDataLabel[0] = Density\n"
        + domain.replace("Grid", "Domain")
    )
    Path("DD.hierarchy").write_text(
        "Grid = 1\nGridRank = 2\nGridDimension = 8 8\nGridStartIndex = 3 3\nGridEndIndex = 4 4\n"
        + domain
        + "NumberOfBaryonFields = 1\nBaryonFileName = DD.cpu0000\nNumberOfParticles = 2\n"
        "ParticleFileName = DD.cpu0000\nPointer: Grid[1]->NextGridThisLevel = 0\n"
        "Pointer: Grid[1]->NextGridNextLevel = 0\n"
    )
    with h5py.File("DD.cpu0000", "w") as file:
        file.create_group("Grid00000001").update(
            Density=np.ones((2, 2)),
            particle_position_x=[-0.875, 0.9375],
            particle_position_y=[-0.25, -0.25],
            particle_mass=[1.0, 1.0],
        )


def check_near(result, radius, cells):
    """The box is periodic, of side 1, and has cells^3 blocks."""
    points, cells = read("sparse.h5")["Coordinates"], int(cells)
    expected = []
    for block, cell in enumerate(itertools.product(range(cells), repeat=3)):
        low, high = np.array(cell) / cells, (np.array(cell) + 1) / cells
        for shift in itertools.product((-1, 0, 1), repeat=3):
            moved = points + shift
            gap = np.linalg.norm(np.maximum(low - moved, moved - high).clip(0), axis=1)
            expected += [
                (gap[i] > 0, block, *moved[i]) for i in np.flatnonzero(gap <= float(radius))
            ]
    ours = table("cat", result, "--ghosts", "-f", "ghost,block,Coordinates")
    assert ours[:, :2].tolist() == sorted(ours[:, :2].tolist())
    np.testing.assert_array_equal(sorted(ours.tolist()), sorted(expected))


def keyed():
    rng = np.random.default_rng(6)
    n = 60000
    records = np.zeros(n, [("k", ">i2"), ("f", "f4"), ("tag", "S3"), ("v", "f8", (3,))])
    records["k"] = rng.integers(0, 5, n) ** 6
    records["f"] = rng.choice([np.nan, -np.inf, 0.0, -0.0, 1, 2.5], n)
    records["tag"] = rng.choice([b"", b"a", b"ab", b"b"], n)
    records["v"] = rng.random((n, 3))
    return records


def make_records():
    with h5py.File("r.h5", "w") as file:
        file["plain"] = keyed()[:25000]
        file.create_dataset("zipped", data=keyed()[25000:], compression="gzip")


def check_records(result):
    records, ours = keyed(), read(result)
    order = np.lexsort(
        [records["k"], -np.unique(records["tag"], return_inverse=True)[1], -records["f"]]
    )
    np.testing.assert_array_equal(ours["row"], order)
    for name in records.dtype.names:
        np.testing.assert_array_equal(ours[name], records[name][order])


def check_curves():
    for axes in 2, 3:
        cells = np.random.default_rng(7).permutation(np.indices((16,) * axes).reshape(axes, -1).T)
        write("c.h5", position=cells + 0.5)
        hilbert, morton = (
            saved("sort", "c.h5", "--box-size", "16", "--curve", curve)["position"].astype(int)
            for curve in ("hilbert", "morton")
        )
        assert (np.abs(np.diff(hilbert, axis=0)).sum(axis=1) == 1).all()
        for side in 2, 4, 8:
            assert not np.ptp((hilbert // side).reshape(-1, side**axes, axes), axis=1).any()
        places = sum(
            (morton[:, a] >> bit & 1) << (axes * bit + axes - 1 - a)
            for a in range(axes)
            for bit in range(4)
        )
        np.testing.assert_array_equal(places, np.arange(16**axes))
