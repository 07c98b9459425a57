"""Snapshots of Gadget and its kin, written as the codes write them, and read by h5py and numpy."""

import itertools
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
from arrays import saved


def snapshot(name, box=10.0, masses=(0,) * 6, files=1, **header):
    file = h5py.File(name, "w")
    file.create_group("Header").attrs.update(
        BoxSize=box, MassTable=np.array(masses, float), NumFilesPerSnapshot=files, **header
    )
    return file


def make_types():
    """Gas with its own masses and a column more, and two types with masses in the header."""
    for name, heavy in ("a.hdf5", 16), ("b.hdf5", 64):
        with snapshot(name, masses=(0, 2, heavy, 0, 0, 0)) as file:
            for kind in range(3):
                file[f"PartType{kind}/Coordinates"] = np.full((kind + 1, 3), 5.0)
            file["PartType0/Masses"] = np.array([0.5], "f4")
            file["PartType0/Density"] = [3.0]
            file["PartType5/Coordinates"] = np.ones((1, 3))
            file["PartType5/DynamicalMasses"] = [996.0]
            file["DMParticles"] = h5py.SoftLink("/PartType1")
            file["PartType0/ElementAbundance/Iron"] = [0.125]


def make_set(flaw="none"):
    """Three files with 2, 0 and 3 particles. The flaw is in the last."""
    for k, count in enumerate((2, 0, 3)):
        flawed = flaw if k == 2 else "none"
        with snapshot(
            f"s.{k}.hdf5",
            files=3,
            Time=2.0 if flawed == "stale" else 1.0,
            NumPart_ThisFile=[0, count],
            NumPart_Total=[0, 6 if flaw == "total" else 5],
        ) as file:
            if count and flawed != "no-group":
                file["PartType1/ParticleIDs"] = np.arange(count - (flawed == "short")) + k


def make_boxes():
    """Points at x, y, z = 0.5 and at 1.5, which are one place only along a side of 1."""
    settings = {
        "cube": {},
        "long": {"Config": {"LONG_X": 2.0, "LONG_Z": "4.0"}},
        "formula": {"Config": {"LONG_X": "(4./2.)"}},
        "walled": {"Config": {"REFLECTIVE_Y": 1}},
        "halved": {"Config": {"PERIODIC": "", "NSOFTCLASSES": 1, "LONG_Z_BITS": 1}},
        "isolated": {"Parameters": {"PeriodicBoundariesOn": 0}},
        "gadget4": {"Config": {"NSOFTCLASSES": 1}},
        "swift": {"Parameters": {"InitialConditions:periodic": np.bytes_("0")}},
    }
    for name, groups in settings.items():
        with snapshot(f"{name}.hdf5", box=1.0) as file:
            for group, attributes in groups.items():
                file.create_group(group).attrs.update(attributes)
            file["PartType1/Coordinates"] = np.vstack([np.eye(3), [0, 0, 0.5]]) + 0.5
            file["PartType1/ParticleIDs"] = [1, 10, 100, 1000]


def make_codes():
    """One pair of particles as each code names it, at a = 0.25 with h = 0.5."""
    spellings = {
        "tng": ("Masses", "Velocities", "to_cgs", "a_scaling", "h_scaling"),
        "eagle": (
            "Mass",
            "Velocity",
            "CGSConversionFactor",
            "aexp-scale-exponent",
            "h-scale-exponent",
        ),
        "swift": (
            "DynamicalMasses",
            "Velocities",
            "Conversion factor to CGS (not including cosmological corrections)",
            "a-scale exponent",
            "h-scale exponent",
        ),
    }
    for code, (mass, velocity, *keys) in spellings.items():
        with snapshot(f"{code}.hdf5", Time=0.25, Redshift=3.0, HubbleParam=0.5) as file:
            file.create_group("Parameters").attrs["Softening"] = 0.75
            group = file.create_group("PartType5")
            group["ParticleIDs"] = np.array([7, 2**63 + 1], "u8")
            for name, values, unit in (
                ("Coordinates", [[9.75, 5, 5], [0.25, 5, 5]], (8.0, 1, -1)),
                (mass, [3.0, 1.0], (100.0, 0, -1)),
                (velocity, [[0.0, 0, 0], [4, 0, 0]], (10.0, 0.5, 0)),
            ):
                group[name] = values
                group[name].attrs.update(zip(keys, unit))


def make_lattice():
    """4,096 points, one apart."""
    points = np.indices((16,) * 3).reshape(3, -1).T + 0.5
    with snapshot("lattice.hdf5", box=16.0, masses=(0, 1)) as file:
        file["PartType1/Coordinates"] = points
    with snapshot("cutout.hdf5", box=16.0, masses=(0, 1), CutoutID=3) as file:
        file["PartType1/Coordinates"] = points[:20]


def make_catalogue():
    with snapshot("groups.hdf5") as file:
        file["Group/GroupPos"] = [[1.0, 1, 1], [1.5, 1, 1], [6, 6, 6]]
        file["Group/GroupCM"] = [[3.0, 1, 1], [8, 1, 1], [8.5, 1, 1]]


def check_table(name, group):
    def check_column(column, values):
        if isinstance(values, h5py.Dataset):
            # numpy has no integers of 48 bits, so HDF5 converts.
            expected = np.empty(values.shape, ours[column].dtype)
            values.id.read(h5py.h5s.ALL, h5py.h5s.ALL, expected)
            assert expected.itemsize >= values.id.get_type().get_size()
            np.testing.assert_array_equal(ours[column], expected, err_msg=column)

    command = ["hslab", "save", f"{name}:{group.name}", "--only-named", "-o", "out.h5"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with h5py.File("out.h5") as ours:
        group.visititems(check_column)


def check_real_files(directory):
    """Every column of every table in the directory."""
    tables = 0
    for name in Path(directory).rglob("*.hdf5"):
        with h5py.File(name) as file:
            for group in filter(len, file.values()):
                check_table(name, group)
                tables += 1
    assert tables == 13


def check_expected(shared):
    """The rows for Gadget-2 in the table of answers from yt."""
    lines = Path(shared, "expected/codes.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if line.startswith("particles/gadget2")]
    assert rows
    for name, column, selection, count, _, total, _, least, most, _ in rows:
        words = ["hslab", "stats", f"{shared}/data/{name}", "--count", "--no-header"]
        words += ["--sum", column, "--min", column, "--max", column]
        words += selection.split() if selection != "-" else []
        ours = [float(word) for word in subprocess.check_output(words).split()]
        assert ours[0] == int(count)
        np.testing.assert_allclose(ours[1], float(total), rtol=1e-12)
        np.testing.assert_array_equal(np.float32(ours[2:]), np.float32([least, most]))


HEADER_MASSES = (0, 0.25, 0, 0, 0, 0)
BLOCKS = [
    ("POS", "Coordinates", (0, 1, 4)),
    ("VEL", "Velocities", (0, 1, 4)),
    ("ID", "ParticleIDs", (0, 1, 4)),
    ("MASS", "Masses", (0, 4)),
    ("U", "InternalEnergy", (0,)),
    ("RHO", "Density", (0,)),
    ("HSML", "SmoothingLength", (0,)),
]


def write_binary(name, counts, order="<", labelled=False, width=4, files=1):
    """Write one file of Gadget-2's, and return its columns by type."""

    def record(data):
        length = struct.pack(order + "I", len(data))
        return length + data + length

    def block(label, data):
        tag = record(label.ljust(4).encode() + struct.pack(order + "I", len(data) + 8))
        return (tag if labelled else b"") + record(data)

    rng = np.random.default_rng(sum(counts))
    header = struct.pack(
        order + "6I8d2i6I2i4d", *counts, *HEADER_MASSES, 0.5, 1, 0, 0, *counts, 0, files, 8, 0, 0, 1
    )
    content = block("HEAD", header.ljust(256, b"\0"))
    columns = {kind: {} for kind in (0, 1, 4)}
    for label, column, kinds in BLOCKS:
        data = b""
        for kind in kinds:
            values = 1 + 6 * rng.random(
                (counts[kind], 3) if label in ("POS", "VEL") else counts[kind]
            )
            if label == "ID":
                values = values * 2 ** (8 * width - 3)
            columns[kind][column] = values.astype(f"{order}{'u' if label == 'ID' else 'f'}{width}")
            data += columns[kind][column].tobytes()
        content += block(label, data) if data else b""
    Path(name).write_bytes(content)
    columns[1]["Masses"] = np.full(counts[1], HEADER_MASSES[1])
    return columns


def check_binary():
    """Both formats, byte orders and widths, in three files of which one has no gas."""
    counts = (3, 4, 0, 0, 2, 0), (0, 5, 0, 0, 0, 0), (2, 0, 0, 0, 7, 0)
    for order, labelled, width in itertools.product("<>", (False, True), (4, 8)):
        parts = [write_binary(f"s.{k}", counts[k], order, labelled, width, 3) for k in range(3)]
        for kind in 0, 1, 4:
            ours = saved("save", f"s.1:/PartType{kind}")
            assert set(ours) == set(parts[0][kind])
            for column, values in ours.items():
                expected = np.concatenate([part[kind][column] for part in parts])
                np.testing.assert_array_equal(values, expected, err_msg=column)
                assert values.dtype == expected.dtype


def make_other_blocks():
    """A file in format 2, with 3 + 4 + 2 particles, and blocks that Gadget-2 does not write."""
    write_binary("snap", (3, 4, 0, 0, 2, 0), labelled=True)
    blocks = {
        "TEMP": np.array([10, 20, 30], "<f4"),
        "TNGB": np.array([0, 64, -1], "<i4"),
        "iM": np.array([0.5, 0.25], "<f4"),
        "Zs": np.ones((5, 11), "<f4"),
    }
    with open("snap", "ab") as file:
        for label, values in blocks.items():
            file.write(struct.pack("<I4s2I", 8, label.ljust(4).encode(), values.nbytes + 8, 8))
            length = struct.pack("<I", values.nbytes)
            file.write(length + values.tobytes() + length)


def make_binary():
    write_binary("snap", (3, 4, 0, 0, 2, 0))
