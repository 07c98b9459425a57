"""Arrays in every format, and numpy's answers about them."""

import math
import subprocess
from fractions import Fraction

import h5py
import numpy as np


def saved(*arguments):
    subprocess.run(["hslab", *arguments, "-o", "out.h5"], check=True, stdout=subprocess.DEVNULL)
    with h5py.File("out.h5") as file:
        return {name: file[name][:] for name in file}


def check_indexing():
    cube = np.random.default_rng(1).normal(size=(7, 12, 9)).astype("f4")
    cube.tofile("c.bin")
    with open("f.bin", "wb") as file:
        file.write(b"a header!" + cube.astype(">f4").tobytes("F"))
    np.save("c.npy", cube)
    np.save("f.npy", np.asfortranarray(cube.astype(">f4")))
    with h5py.File("a.h5", "w") as file:
        file["plain"] = cube
        file.create_dataset("zipped", data=cube, chunks=(3, 5, 4), compression="gzip", shuffle=True)
    sources = [
        "c.bin --dtype f4 --shape 7,12,9",
        "f.bin --dtype >f4 --shape 7,12,9 --order F --offset 9",
        *["c.npy --block 2", "f.npy", "a.h5:/plain", "a.h5:/zipped"],
    ]
    indices = ":", "0:0", "-5:", "::3", "::-1", "2", "-1,3:100", "5:1:-2,::-5,4", "...,1", "1,:,2"
    for source in sources:
        for index in indices:
            (ours,) = saved("save", *source.split(), "--index", index).values()
            expected = eval(f"cube[{index}]")
            assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype), (source, index)
            np.testing.assert_array_equal(ours, expected, f"{source} {index}")
        (ours,) = saved("save", *source.split(), "--index", "::-1,1:", "--index", "1::2,3").values()
        np.testing.assert_array_equal(ours, cube[::-1, 1:][1::2, 3])


def check_netcdf():
    import netCDF4

    rng = np.random.default_rng(2)
    values = np.ma.masked_where(rng.random((2, 3, 8, 9)) < 0.2, rng.uniform(250, 300, (2, 3, 8, 9)))
    with netCDF4.Dataset("t.nc", "w") as file:
        for name, size in zip(("time", "depth", "lat", "lon"), values.shape):
            file.createDimension(name, size)
        file.createVariable("lat", "f4", ("lat",))[:] = np.arange(8)
        packed = file.createVariable("t", "i2", tuple(file.dimensions), zlib=True, fill_value=-999)
        packed.scale_factor, packed.add_offset = 0.01, 273.15
        packed[:] = values
    with netCDF4.Dataset("t.nc") as file:
        expected = file["t"][1]
    np.testing.assert_array_equal(
        saved("save", "t.nc", "--index", "1")["t"], expected.filled(np.nan)
    )
    image = saved("project", "t.nc:/t", "--index", "1", "--axis", "x")["t"]
    np.testing.assert_allclose(image, expected.filled(0).sum(axis=0), rtol=1e-15)
    printed = subprocess.check_output(
        "hslab stats t.nc --index 1 --sum t --min t --no-header".split()
    )
    assert list(map(float, printed.split())) == [math.fsum(expected.compressed()), expected.min()]


def check_projections():
    cube = np.random.default_rng(3).normal(size=(37, 20, 45))
    np.save("c.npy", cube)
    np.save("f.npy", np.asfortranarray(cube))
    for axis, letter in enumerate("xyz"):
        for source in "c.npy", "f.npy --block 5,16,7":
            image = saved("project", *source.split(), "--axis", letter)["value"]
            np.testing.assert_array_equal(image, cube.cumsum(axis).take(-1, axis))
    line = saved("project", "c.npy", "--index", "3", "--axis", "y", "--size", "4")["value"]
    np.testing.assert_allclose(line, cube[3].sum(axis=1).reshape(4, 5).mean(axis=1), rtol=1e-13)


def columns():
    rng = np.random.default_rng(4)
    n = 20000
    return {
        "px": rng.normal(size=n) * 10.0 ** rng.integers(-8, 8, n),
        "x-velocity": rng.normal(size=n).astype("f4"),
        "w": rng.random(n),
        "n": rng.integers(-9, 9, n).astype("i2"),
        "id": (2**63 + rng.permutation(n).astype("u8")),
        "v": rng.normal(size=(n, 3)),
        "tag": rng.choice([b"e", b"muon", b"tau"], n),
    }


def make_columns():
    with h5py.File("t.h5", "w") as file:
        file.update(columns())


def check_expressions():
    c = columns()
    px, vx, n, ids = c["px"], c["x-velocity"].astype(float), c["n"].astype(int), c["id"]
    cases = {
        "sqrt(px^2 + `x-velocity`**2)": np.sqrt(px * px + vx * vx),
        "-2^2 + 1 - 3 - 4 / 2 * w": -6 - 2 * c["w"],
        "n // 4 + 10 * (n % 4)": n // 4 + 10 * (n % 4),
        "n * n * n * n * n * 1000003": n**5 * 1000003,
        "id - 9223372036854775808": ids - np.uint64(2**63),
        "id & 255": ids & np.uint64(255),
        "where(-1 < v[2] <= 0.5 && !(n == 0), floor(px), max(n, 2))": np.where(
            (-1 < c["v"][:, 2]) & (c["v"][:, 2] <= 0.5) & (n != 0), np.floor(px), np.maximum(n, 2)
        ),
        "tag == 'muon' or n > 7": (c["tag"] == b"muon") | (n > 7),
        "atan2(px, w) + log10(abs(px))": [
            math.atan2(p, w) + math.log10(abs(p)) for p, w in zip(px, c["w"])
        ],
    }
    for text, expected in cases.items():
        ours = saved("save", "t.h5", "--define", f"r={text}", "-f", "r")["r"]
        np.testing.assert_array_equal(ours, expected, text)
    kept = saved("save", "t.h5", "--where", f"id > {2**63 + 19990} || id == {2**63 + 1}")
    for name, values in c.items():
        np.testing.assert_array_equal(
            kept[name], values[(ids > np.uint64(2**63 + 19990)) | (ids == np.uint64(2**63 + 1))]
        )


def check_groups(result):
    """Sums by tag and n are the exact ones, rounded."""
    c = columns()
    with h5py.File(result) as file:
        keys = list(zip(file["tag"], file["n"]))
        assert keys == sorted(set(zip(c["tag"], c["n"])))
        for row, (tag, n) in enumerate(keys):
            mine = (c["tag"] == tag) & (c["n"] == n)
            values = list(map(Fraction, c["px"][mine]))
            mean = sum(values) / len(values)
            spread = math.sqrt(sum((v - mean) ** 2 for v in values) / len(values))
            assert (file["count"][row], file["sum_px"][row], file["max_id"][row]) == (
                len(values),
                float(sum(values)),
                c["id"][mine].max(),
            )
            np.testing.assert_allclose(
                [file["mean_px"][row], file["std_px"][row]], [float(mean), spread], rtol=1e-15
            )


def check_histogram(result):
    c = columns()
    edges = [np.linspace(-2, 2, 8), np.geomspace(0.01, 1, 6)]
    with h5py.File(result) as file:
        for name, weights in ("count", None), ("sum_n", c["n"]):
            expected = np.histogram2d(c["v"][:, 0], c["w"], edges, weights=weights)[0]
            np.testing.assert_array_equal(file[name], expected.ravel())


def check_picture(name):
    """[[0, 3], [1, 4]] is dark at lower left, blue at lower right and yellow at upper right."""
    from matplotlib.image import imread

    pixels = imread(name)[..., :3] * 255
    left = pixels[:, : pixels.shape[1] * 3 // 4]
    dark, bright = (
        np.argwhere(np.abs(left - colour).max(axis=2) < 2).mean(axis=0)
        for colour in ([0x44, 0x01, 0x54], [0xFD, 0xE7, 0x25])
    )
    assert dark[0] > bright[0] + 200 and dark[1] < bright[1] - 200
    blue = np.argwhere(np.abs(left - [0x3B, 0x52, 0x8B]).max(axis=2) < 2).mean(axis=0)
    assert abs(blue[0] - dark[0]) < 5 and abs(blue[1] - bright[1]) < 60


def make_cube(name):
    np.save(name, np.random.default_rng(1).random((24, 20, 16)))
