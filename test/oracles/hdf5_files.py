"""HDF5 files with links, virtual datasets, filters and large chunks, for hdf5.bats."""

import shutil
from pathlib import Path

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t, h5z
from storage import Store


def write_source(name, value=1):
    Path(name).parent.mkdir(exist_ok=True)
    with h5py.File(name, "w") as file:
        file.create_dataset("a", data=np.full(10, value), maxshape=(None,))


def write_virtual(name, *sources, rows=10):
    layout = h5py.VirtualLayout((rows * len(sources),), "i8")
    for k, source in enumerate(sources):
        layout[rows * k : rows * (k + 1)] = h5py.VirtualSource(str(source), "a", (rows,))
    with h5py.File(name, "w") as file:
        file.create_virtual_dataset("a", layout)


def write_link(name, target):
    with h5py.File(name, "w") as file:
        file["a"] = h5py.ExternalLink(str(target), "/a")


def write_growing(name, source, block):
    """With a block of 1 the source may grow, and otherwise it is a series."""
    creation, target = h5p.create(h5p.DATASET_CREATE), Store.endless((0,), 0, 0, block, block)
    selection = target if block == 1 else h5s.create_simple((block,))
    creation.set_virtual(target, source.encode(), b"a", selection)
    with h5py.File(name, "w") as file:
        h5d.create(file.id, b"a", h5t.NATIVE_INT64, target, dcpl=creation)


def make_chain():
    """Each file but s0.h5, s1.h5 and s2.h5, which sum to 10, 20 and 30, leads to others."""
    for k in range(3):
        write_source(f"s{k}.h5", k + 1)
    write_link("link.h5", "s1.h5")
    write_virtual("middle.h5", "s0.h5", "link.h5")
    write_virtual("top.h5", "middle.h5", rows=20)
    write_growing("growing.h5", "s0.h5", 1)
    write_growing("series.h5", "s%b.h5", 10)
    write_link("loop.h5", "loop.h5")
    write_virtual("circle.h5", "circle.h5")
    write_virtual("short.h5", "s0.h5", rows=11)
    with h5py.File("events.h5", "w") as file:
        file["hits"] = h5py.ExternalLink("absent.h5", "/hits")
    np.arange(4).tofile("values.raw")
    with h5py.File("raw.h5", "w") as file:
        file.create_dataset("a", (4,), "i8", external="values.raw")


def make_scattered():
    """Files that are not where their names say. The right one holds ones, and any other twos."""
    for write, stem in (write_virtual, "virtual"), (write_link, "link"):
        write_source("run/s.h5")
        write_source("elsewhere/far.h5")
        write(f"run/{stem}-beside.h5", "s.h5")
        write(f"run/{stem}-moved.h5", Path("old/s.h5").absolute())
        write(f"run/{stem}-from-here.h5", "run/s.h5")
        write(f"run/{stem}-prefixed.h5", "far.h5")
        write(f"run/{stem}-near.h5", "near.h5")
        Path(f"{stem}-symlink.h5").symlink_to(f"run/{stem}-near.h5")
    write_source("run/near.h5")
    write_source("s.h5", 2)


def make_many_sources(count):
    write_source("s0.h5")
    names = [shutil.copy("s0.h5", f"s{k}.h5") for k in range(1, int(count))]
    write_virtual("many.h5", "s0.h5", *names)


def make_wide_virtual(count):
    """Six columns with the same sources. In the last source, the last column is a link."""
    names = [f"s{k}.h5" for k in range(int(count))]
    with h5py.File(names[0], "w") as file:
        for column in "abcdef":
            file[f"t/{column}"] = [1]
    for name in names[1:]:
        shutil.copy(names[0], name)
    shutil.copy(names[0], "far.h5")
    with h5py.File(names[-1], "r+") as file:
        del file["t/f"]
        file["t/f"] = h5py.ExternalLink("far.h5", "/t/f")

    with h5py.File("wide.h5", "w") as file:
        for column in "abcdef":
            layout = h5py.VirtualLayout((len(names),), "i8")
            for k, name in enumerate(names):
                layout[k : k + 1] = h5py.VirtualSource(name, f"t/{column}", (1,))
            file.create_virtual_dataset(column, layout)


def make_filtered():
    values = np.arange(4000) % 50
    with h5py.File("filters.h5", "w") as file:
        file.create_dataset("t/offset", data=values, scaleoffset=0)
        file.create_dataset("t/szip", data=values, compression="szip")
        creation = h5p.create(h5p.DATASET_CREATE)
        creation.set_chunk((4000,))
        creation.set_filter(32008, h5z.FLAG_OPTIONAL)
        space = h5s.create_simple((4000,))
        other = h5d.create(file["t"].id, b"other", h5t.NATIVE_INT64, space, dcpl=creation)
        other.write_direct_chunk((0,), values.tobytes())

        for name, style in {"summed": {"fletcher32": True}, "lzf": {"compression": "lzf"}}.items():
            dataset = file.create_dataset(name, data=values, chunks=(4000,), **style).id
            data = bytearray(dataset.read_direct_chunk((0,))[1])
            data[8] ^= 1
            dataset.write_direct_chunk((0,), bytes(data[:-9] if name == "lzf" else data))


def make_large_mesh():
    """48 chunks of 1 MiB."""
    values = np.arange(192 * 256 * 256, dtype="f4").reshape(192, 256, 256) // 1000
    with h5py.File("mesh.h5", "w") as file:
        file.create_dataset("a", data=values, chunks=(64, 64, 64), compression=1)


def make_large_chunks():
    """Every value is 1."""
    packed = {"compression": 1, "shuffle": True, "fletcher32": True}
    with h5py.File("chunks.h5", "w") as file:
        rows = 1_500_000
        file.create_dataset("big/x", data=np.ones((rows, 3)), chunks=(rows // 2, 3), **packed)
        file.create_dataset("wide/c0", data=np.ones(1 << 19), chunks=(1 << 19,), **packed)
        for k in range(1, 20):
            file.copy("wide/c0", f"wide/c{k}")
        records = np.ones(100_000, [(f"m{k}", ">f4") for k in range(30)])
        file.create_dataset("records", data=records, chunks=(25_000,), **packed)
        for name, side in ("one", 128), ("cubes", 32):
            file.create_dataset(name, data=np.ones((128,) * 3, "f4"), chunks=(side,) * 3, **packed)


def make_strings():
    with h5py.File("strings.h5", "w") as file:
        file["t/id"] = np.arange(3)
        file["t/name"] = np.array(["a", "longest", "b"], h5py.string_dtype())
        file["r"] = np.array([(1, "muon")], [("id", "i4"), ("name", h5py.string_dtype())])


def make_logical():
    with h5py.File("logical.h5", "w") as file:
        file["t/ok"] = [True, False]
        file["t/half"] = np.array([0.1, 65504], ">f2")
        file["t/kind"] = np.array([-3, 9], h5py.enum_dtype({"gas": -3, "star": 9}, ">i2"))
        record = h5t.create(h5t.COMPOUND, 1)
        record.insert(b"flag", 0, h5t.STD_B8LE)
        for name, values in ("pytables", [1, 0]), ("bits", [200, 1]):
            dataset = h5d.create(file.id, name.encode(), record, h5s.create_simple((2,)))
            dataset.write(h5s.ALL, h5s.ALL, np.array(values, "u1"), record)
        file["pytables"].attrs["CLASS"] = np.bytes_("TABLE")
        file.create_dataset("arrays", (2,), ("i4", (2, 3)))[...] = np.arange(12).reshape(2, 2, 3)


def check_logical():
    with h5py.File("t.h5") as file:
        assert file["ok"].dtype == bool and list(file["ok"]) == [True, False]
        assert file["half"].dtype == "f2" and list(file["half"]) == [np.float16(0.1), 65504]
        assert h5py.check_enum_dtype(file["kind"].dtype) == {"gas": -3, "star": 9}
        assert list(file["kind"]) == [-3, 9]
    with h5py.File("pytables.h5") as file:
        assert file["flag"].dtype == bool and list(file["flag"]) == [True, False]
    with h5py.File("bits.h5") as file:
        assert file["flag"].dtype == "u1" and list(file["flag"]) == [200, 1]
