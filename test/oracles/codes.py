"""Writers of small refined FLASH, Athena++ and AMReX outputs. Each returns its leaf cells."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

AXES = {
    "cartesian": ("x", "y", "z"),
    "cylindrical": ("r", "z", "phi"),
    "polar": ("r", "phi", "z"),
    "spherical": ("r", "theta", "phi"),
}


@dataclass
class Leaves:
    name: str
    field: str
    geometry: str
    dimensions: int
    periodic: tuple
    low: np.ndarray  # by cell, and then by all three axes
    high: np.ndarray
    level: np.ndarray
    value: np.ndarray


def density(centres):
    return 3 + np.sin(centres[0]) + 0.5 * np.cos(centres[1] + 2 * centres[2])


def cells_of(faces, level, dtype):
    """The corners, level and density of a block's cells, in x, y, z order."""
    low = np.array(np.meshgrid(*[np.asarray(f[:-1], float) for f in faces], indexing="ij"))
    high = np.array(np.meshgrid(*[np.asarray(f[1:], float) for f in faces], indexing="ij"))
    values = density((low + high) / 2).astype(dtype)
    return low.reshape(3, -1).T, high.reshape(3, -1).T, np.full(values.size, level), values


def collect(name, field, geometry, dimensions, periodic, blocks):
    low, high, level = (np.concatenate([b[i] for b in blocks]) for i in range(3))
    value = np.concatenate([b[3].ravel() for b in blocks]).astype(float)
    return Leaves(name, field, geometry, dimensions, periodic, low, high, level, value)


def make_tree(roots, depth, everywhere=0):
    """Blocks as (level, place, children), parents first. Those that hold one point are refined."""
    blocks = []
    point = 0.61 * np.array(roots)

    def add(level, place):
        number = len(blocks)
        blocks.append((level, place, []))
        if level < everywhere or (level < depth and (place == np.floor(point * 2**level)).all()):
            for corner in itertools.product((0, 1), repeat=len(roots)):
                blocks[number][2].append(add(level + 1, 2 * place + corner[::-1]))
        return number

    for root in itertools.product(*map(range, roots[::-1])):
        add(0, np.array(root[::-1]))
    return blocks


def whole_domain(geometry, domain):
    """With the axes that are left out: angles go all the way round, and lengths are 1."""
    absent = {"theta": (0, np.pi), "phi": (0, 2 * np.pi)}
    return [*domain, *[absent.get(axis, (0, 1)) for axis in AXES[geometry][len(domain) :]]]


def even_faces(domain, cells, first, count):
    return domain[0] + (domain[1] - domain[0]) * (first + np.arange(count + 1)) / cells


def write_parameters(file, name, kind, items):
    dtype = np.dtype([("value", kind), ("name", "S80")])
    pad = (lambda value: value.ljust(80)) if kind == "S80" else (lambda value: value)
    file[name] = np.array([(pad(value), key.ljust(80)) for key, value in items.items()], dtype)


def write_flash_run(file, geometry, domain, roots, side, periodic, count):
    dimensions = len(roots)
    sides = {f"n{a}b": side if i < dimensions else 1 for i, a in enumerate("xyz")}
    scalars = {**sides, "dimensionality": dimensions, "globalnumblocks": count, "nstep": 12}
    write_parameters(file, "integer scalars", "<i4", scalars)
    write_parameters(file, "real scalars", "<f8", {"time": 2.5, "redshift": 0})
    write_parameters(file, "logical scalars", "<i4", {"corners": 0})
    counts = {f"nblock{a}": n for a, n in zip("xyz", [*roots, 1, 1])}
    write_parameters(file, "integer runtime parameters", "<i4", {**counts, "lrefine_min": 1})
    limits = {}
    for i, (a, ends) in enumerate(zip("xyz", [*domain, (0, 1), (0, 1)])):
        is_angle = AXES[geometry][i] in ("theta", "phi") and i < dimensions
        limits[f"{a}min"], limits[f"{a}max"] = np.degrees(ends) if is_angle else ends
    write_parameters(file, "real runtime parameters", "<f8", limits)
    walls = {
        f"{a}l_boundary_type": "periodic" if i in periodic or i >= dimensions else "outflow"
        for i, a in enumerate("xyz")
    }
    write_parameters(file, "string runtime parameters", "S80", {"geometry": geometry, **walls})
    file["sim info"] = np.array([(9,)], [("file format version", "<i4")])


def write_flash(name, geometry, domain, roots, depth, dtype="<f4", periodic=(), **storage):
    """Parents hold -1, which no result may show."""
    side, dimensions = 4, len(roots)
    tree = make_tree(roots, depth)
    ranges = whole_domain(geometry, domain)
    boxes, data, leaves = np.zeros((len(tree), 3, 2)), [], []
    gid = np.full((len(tree), 2 * dimensions + 1 + 2**dimensions), -1, "<i4")
    for b, (level, place, children) in enumerate(tree):
        faces = list(ranges)
        for axis in range(dimensions):
            cells = roots[axis] * side * 2**level
            faces[axis] = even_faces(domain[axis], cells, place[axis] * side, side)
            boxes[b, axis] = faces[axis][[0, -1]]
        block = cells_of(faces, level, dtype)
        data.append(np.full_like(block[3].T, -1) if children else block[3].T)
        if children:
            gid[b, -len(children) :] = np.array(children) + 1
        else:
            leaves.append(block)

    with h5py.File(name, "w") as file:
        write_flash_run(file, geometry, domain, roots, side, periodic, len(tree))
        file["bounding box"] = boxes.astype(dtype)
        file["refine level"] = np.array([block[0] + 1 for block in tree], "<i4")
        file["node type"] = np.array([2 if block[2] else 1 for block in tree], "<i4")
        file["gid"] = gid
        file["unknown names"] = np.array([[b"dens"], [b"c12 "]])
        file.create_dataset("dens", data=np.array(data, dtype), **storage)
        file["c12 "] = np.full(np.shape(data), 0.25, dtype)
    return collect(name, "dens", geometry, dimensions, periodic, leaves)


def add_flash_particles(file):
    """Three particles, of which the first two are 0.125 apart through the wall of x at 0 and 2."""
    names = ["mass", "posx", "posy", "posz", "tag", "velx", "vely", "velz"]
    file["particle names"] = np.array([[name.ljust(24).encode()] for name in names])
    file["tracer particles"] = [
        [1, 0.0625, 0.5, 0, 7, 4, 0, 0],
        [3, 1.9375, 0.5, 0, 8, 8, 0, 0],
        [5, 1, 0.25, 0, 9, 0, 1, 0],
    ]


def athena_faces(limits, cells, level, first, count):
    low, high, ratio = limits
    if ratio == 1:
        return even_faces(limits, cells * 2**level, first, count)
    place = (first + np.arange(count + 1)) / 2**level
    if ratio == -1:  # a user's function
        return low + (high - low) * (place / cells + np.sin(place / cells * np.pi) / 4)
    return low + (high - low) * (ratio**place - 1) / (ratio**cells - 1)


def write_athena(name, geometry, limits, roots, depth, dtype="<f4", ghosts=0, **options):
    """limits has (low, high, ratio) for all three axes. Ghost zones hold -1."""
    side, dimensions = 4, len(roots)
    tree = [b for b in make_tree(roots, depth, options.get("everywhere", 0)) if not b[2]]
    stored_faces, data, leaves = [], [], []
    for level, place, _ in tree:
        faces = [np.array(ends[:2]) for ends in limits]
        for axis in range(dimensions):
            first, cells = place[axis] * side - ghosts, roots[axis] * side
            faces[axis] = athena_faces(limits[axis], cells, level, first, side + 2 * ghosts)
        stored_faces.append([f.astype(dtype) for f in faces])
        inner = [
            f[ghosts : len(f) - ghosts] if axis < dimensions else f
            for axis, f in enumerate(stored_faces[-1])
        ]
        leaves.append(cells_of(inner, level, dtype))
        widths = [(ghosts if axis < dimensions else 0,) * 2 for axis in range(3)]
        data.append(np.pad(leaves[-1][3], widths, constant_values=-1).T)

    usual = {"cartesian": "cartesian", "polar": "cylindrical", "spherical": "spherical_polar"}
    data = np.array(data)
    with h5py.File(name, "w") as file:
        file.attrs["Coordinates"] = np.array(options.get("coordinates", usual[geometry]), "S21")
        file.attrs["DatasetNames"] = np.array(["prim", "B"], "S21")
        file.attrs["VariableNames"] = np.array(["press", "rho", "Bcc1"], "S21")
        sizes = {
            "NumVariables": [2, 1],
            "RootGridSize": [*(side * np.array(roots)), 1, 1][:3],
            "MeshBlockSize": data.shape[:0:-1],
            "MaxLevel": depth,
            "NumCycles": 12,
            "NumMeshBlocks": len(tree),
        }
        file.attrs.update({key: np.array(value, ">i4") for key, value in sizes.items()})
        file.attrs["Time"] = np.array(2.5, dtype)
        for axis in range(3):
            file.attrs[f"RootGridX{axis + 1}"] = np.array(limits[axis], dtype)
            file[f"x{axis + 1}f"] = np.array([faces[axis] for faces in stored_faces], dtype)
        file["Levels"] = np.array([block[0] for block in tree], ">i4")
        file["LogicalLocations"] = np.array([[*block[1], 0, 0][:3] for block in tree], ">i8")
        prim = np.array([2 * data, data], dtype)
        file.create_dataset("prim", data=prim, compression=options.get("compression"))
        file["B"] = np.array([-data], dtype)
    phi = [i for i, axis in enumerate(AXES[geometry][:dimensions]) if axis == "phi"]
    periodic = tuple(i for i in phi if np.isclose(limits[i][1] - limits[i][0], 2 * np.pi))
    return collect(name, "rho", geometry, dimensions, periodic, leaves)


def amrex_box(low, high):
    corners = (low, np.array(high) - 1, 0 * np.array(low))
    return "(" + " ".join("(" + ",".join(map(str, corner)) + ")" for corner in corners) + ")"


def write_amrex(name, geometry, domain, ratios, periodic=()):
    """Eight cells along each axis, of which the middle four are refined."""
    dimensions, ratios = len(domain), np.array(ratios)
    ranges = whole_domain(geometry, domain)
    ones = np.ones(dimensions, int)
    levels = [(8 * ones, 0 * ones, 8 * ones), (8 * ratios, 2 * ratios, 6 * ratios)]
    left, right = np.array(domain, float).T
    header = ["HyperCLaw-V1.1", 1, "density", dimensions, 2.5, 1]
    header += [" ".join(map(str, corner)) for corner in (left, right)]
    header += [ratios[0], " ".join(amrex_box(0 * ones, level[0]) for level in levels), "12 24"]
    header += [" ".join(map(str, (right - left) / level[0])) for level in levels]
    header += [["cartesian", "cylindrical", "spherical"].index(geometry), 0]

    blocks = []
    for level, (cells, low, high) in enumerate(levels):
        faces = list(ranges)
        for axis in range(dimensions):
            faces[axis] = even_faces(domain[axis], cells[axis], low[axis], high[axis] - low[axis])
        blocks.append(cells_of(faces, level, "<f8"))
        header += [f"{level} 1 2.5", 12, *(f"{f[0]} {f[-1]}" for f in faces[:dimensions])]
        header += [f"Level_{level}/Cell"]
        folder, box = Path(name, f"Level_{level}"), amrex_box(low, high)
        folder.mkdir(parents=True)
        (folder / "Cell_H").write_text(
            f"1\n1\n1\n0\n(1 0\n{box}\n)\n1\nFabOnDisk: Cell_D_00000 0\n"
        )
        head = f"FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1))){box} 1\n"
        (folder / "Cell_D_00000").write_bytes(head.encode() + blocks[-1][3].tobytes("F"))
    Path(name, "Header").write_text("".join(f"{line}\n" for line in header))
    flags = " ".join(str(int(axis in periodic)) for axis in range(dimensions))
    Path(name, "job_info").write_text(f"geometry.is_periodic = {flags}\n")

    covered = np.zeros(blocks[0][3].shape, bool)
    covered[(slice(2, 6),) * dimensions] = True
    bare = ~covered.ravel()
    blocks[0] = (*(part[bare] for part in blocks[0][:3]), blocks[0][3].ravel()[bare])
    return collect(name, "density", geometry, dimensions, periodic, blocks)
