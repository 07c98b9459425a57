"""Files whose values have meanings, and checks that outputs still have them, by h5py alone."""

import h5py
import numpy as np

KINDS = {"gas": 0, "star": 4, "hole": 5}
KIND = h5py.enum_dtype(KINDS, basetype="u1")
BIG = 2**60 + 1  # float64 would round it


def write(name, datasets, **attributes):
    """A dataset is its values, or a pair of its values and its attributes."""
    with h5py.File(name, "w", track_order=True) as file:
        file.attrs.update(attributes)
        for path, content in datasets.items():
            values, own = content if isinstance(content, tuple) else (content, {})
            file[path] = values
            file[path].attrs.update(own)


def quantity(values, unit, to_cgs, **attributes):
    return values, {"units": unit, "hslab_to_cgs": to_cgs, **attributes}


def special_columns(shape):
    """One of each logical type. Every value follows from serial."""
    serial = np.arange(np.prod(shape)).reshape(shape)
    return {
        "serial": serial,
        "flag": serial % 3 == 0,
        "kind": np.array([0, 4, 5])[serial % 3].astype(KIND),
        "half": ((serial - 20) / 7).astype("f2"),
        "parent": (np.where(serial % 4 == 1, -9, BIG + serial), {"_FillValue": -9}),
        "count": ((serial % 5).astype("i2"), {"_FillValue": np.int16(3), "long_name": "hits"}),
        "heat": quantity(serial + 0.5, "keV", 1.5e-9, comment=[1, 2, 3]),
    }


def make_inputs():
    rng = np.random.default_rng(1)
    points = special_columns((60,)) | {
        "where": quantity(rng.random((60, 3)) * 4, "kpc", 3e21, hslab_role="position"),
        "speed": quantity(rng.random((60, 3)), "km/s", 1e5, hslab_role="velocity"),
        "load": quantity(np.ones(60), "Msun", 2e33, hslab_role="mass"),
        "metals/iron": np.arange(60) / 64,
    }
    own = {"hslab": '{"hslab":1,"kind":"table","format":"columns","sources":[],"history":[]}'}
    write("points.h5", points, time=2.5, run="A", box_size=[4.0] * 3, box_low=[-1.0, 0, 0], **own)
    write("cells.h5", special_columns((4, 4, 4)), time=2.5, run="A")


def text(value):
    return value.decode() if isinstance(value, bytes) else value


def constants(file):
    names = map(text, file.attrs["hslab_constant_names"])
    return dict(zip(names, file.attrs["hslab_constant_values"]))


def check_facts(file):
    assert constants(file)["time"] == 2.5
    assert text(file.attrs["run"]) == "A"


def check_carried(source, *names):
    """Every row or cell of each output has the values, types and attributes of its input's."""
    given = h5py.File(source)
    columns = []
    given.visititems(lambda path, item: columns.append(path) if hasattr(item, "shape") else None)
    for name in names:
        print(name)
        file = h5py.File(name)
        check_facts(file)
        if "box_size" in given.attrs:
            assert list(file.attrs["box_size"]) == [4, 4, 4]
            assert list(file.attrs["box_low"]) == [-1, 0, 0]

        group = file.get("fields", file)
        serial = group["serial"][()]
        assert serial.size > 0
        for column in columns:
            old, new = given[column], group[column]
            for key, value in old.attrs.items():
                assert np.all(text(new.attrs[key]) == value), (column, key)
            assert new.dtype == old.dtype, column
            assert h5py.check_enum_dtype(new.dtype) == h5py.check_enum_dtype(old.dtype), column
            if column != "where":  # some tools move the points
                rows = old[()].reshape(-1, *old.shape[given["serial"].ndim :])
                assert np.array_equal(new[()], rows[serial]), column


def check_derived(listing):
    """Each line has a file, a dataset, and its unit and factor, or - for none."""
    for line in open(listing):
        name, path, unit, factor = (part.strip() for part in line.split("|"))
        file = h5py.File(name)
        check_facts(file)
        attributes = dict(file[path].attrs)
        assert text(attributes.get("units", "-")) == unit, (line, attributes)
        if factor == "-":
            assert "hslab_to_cgs" not in attributes, line
        else:
            assert np.isclose(attributes["hslab_to_cgs"], float(factor), 1e-12, 0), line


def check_holes(name):
    """The cells of cells.h5 whose serial is odd have been cut out."""
    file, given = h5py.File(name), h5py.File("cells.h5")
    kept = given["serial"][()] % 2 == 0
    for column in ("serial", "flag", "kind", "parent", "count"):
        values, fill = file[column][()], file[column].attrs["_FillValue"]
        assert values.dtype.kind in "iu", column
        assert np.array_equal(values[kept], given[column][()][kept]), column
        assert np.all(values[~kept] == fill), column
    assert h5py.check_enum_dtype(file["kind"].dtype) == KINDS
    assert file["half"].dtype == "f2" and np.all(np.isnan(file["half"][()][~kept]))


def make_halves():
    every = np.arange(2**16, dtype="u2").view("f2")
    np.save("little.npy", every.reshape(256, 256))
    np.save("big.npy", np.asfortranarray(every.reshape(256, 256).astype(">f2")))
    np.save("bool.npy", np.array([True, False, True]))


def check_halves():
    every = np.load("little.npy")
    for name, wanted in (("little", every), ("big", every[::-3, 5:])):
        values = h5py.File(f"{name}.h5")["value"][()]
        assert values.dtype == "f2" and np.array_equal(values, wanted, equal_nan=True)
        numbers = ~np.isnan(wanted)
        assert np.array_equal(np.signbit(values[numbers]), np.signbit(wanted[numbers]))
    values = h5py.File("bool.h5")["value"][()]
    assert values.dtype == bool and list(values) == [True, False, True]


def make_operands():
    """Files with one column v, named for what it is."""
    for name, column in {
        "i1": np.array([-128, 5], "i1"),
        "u1": np.array([255], "u1"),
        "u1-gap": (np.array([0, 7], "u1"), {"_FillValue": np.uint8(0)}),
        "u1-zero": np.array([0], "u1"),
        "i8": [BIG],
        "i8-round": [2**60],
        "i8-least": [-(2**63)],
        "i8-gap": ([-1, 3], {"_FillValue": -1}),
        "u8": np.array([2**64 - 2], "u8"),
        "f4": np.array([0.5], "f4"),
        "text": np.array([b"x"]),
        "pairs": [[1, 2]],
        "km": ([1.0], {"units": "km"}),
        "m": ([1.0], {"units": "m"}),
        "early": quantity([1.0], "ckpc", 1e21),
        "late": quantity([2.0], "ckpc", 3e21),
        "stars": np.array([4], h5py.enum_dtype({"star": 4}, basetype="u1")),
        "gas": np.array([0], h5py.enum_dtype({"gas": 0}, basetype="u1")),
        "dust": np.array([4], h5py.enum_dtype({"dust": 4}, basetype="u1")),
    }.items():
        write(f"{name}.h5", {"v": column})
    write("more.h5", {"w": [9], "v": [1]}, time=1.0, h=0.7, run="A", code="X")
    write("less.h5", {"v": [2]}, time=2.0, h=0.7, run="B", code="X")
    write("empty.h5", {})


def check_merged_attributes(name):
    attributes = h5py.File(name).attrs
    assert text(attributes["code"]) == "X" and "run" not in attributes and "time" not in attributes


def make_conventions():
    scaled = {"scale_factor": 0.25}
    write("plain.h5", {"real": ([8.0], scaled), "whole": ([8], scaled | {"add_offset": 1})})
    write("netcdf.h5", {"real": ([8.0], scaled)}, _NCProperties="version=2")
    write("snap.hdf5", {"PartType1/real": ([8.0], scaled), "PartType1/whole": ([8], scaled)})
    with h5py.File("snap.hdf5", "a") as file:
        file.create_group("Header").attrs.update(NumFilesPerSnapshot=1, BoxSize=1.0)
    write(
        "fills.h5",
        {
            "several": (
                np.array([1, -1, -2, -3], "i2"),
                {"_FillValue": -1, "missing_value": [-2.0, -3]},
            ),
            "near": ([BIG, BIG + 1, BIG - 1, BIG], {"_FillValue": BIG}),
            "beyond": (np.array([255, 1, 2, 3], "u1"), {"_FillValue": -1}),
            "single": (np.array([1e20, 1, 2, 3], "f4"), {"missing_value": 1e20}),
        },
    )


def make_subgroups():
    columns = {"id": [1, 2], "a/x": [3, 4], "a/b/y": [[5, 6], [7, 8]], "other/z": [1, 2, 3]}
    write("nested.h5", columns | {"step": 12, "title": "run A", "a/up": h5py.SoftLink("/")})
    write("broken.h5", {"id": [1, 2], "a/x": [3, 4]})
    with h5py.File("broken.h5", "a") as file:
        file["a/lost"] = h5py.ExternalLink("absent.h5", "/x")


def check_subgroups(name):
    file = h5py.File(name)
    assert list(file["a/x"]) == [3, 4] and file["a/b/y"][()].tolist() == [[5, 6], [7, 8]]


def make_huge():
    with h5py.File("huge.h5", "w") as file:
        huge = file.create_dataset("d", (2**14,) * 3, "f4", chunks=(64,) * 3)
        huge[9000, 9000, 9000] = 3


def make_long():
    values = np.random.default_rng(2).integers(0, 99, (2**22 + 77, 2), "u1")
    np.save("tall.npy", values[:, None, :])
    np.save("wide.npy", values[None, :, :])


def check_long():
    sums = np.load("tall.npy").sum(axis=2)
    assert np.array_equal(h5py.File("tall.h5")["value"], sums)
    assert np.array_equal(h5py.File("wide.h5")["value"], sums.T / 2)
