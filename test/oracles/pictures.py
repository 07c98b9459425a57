"""What plot draws, read back from its scripts, its SVG and its pixels."""

import re
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from matplotlib.image import imread
from matplotlib.path import Path as Outline
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D


def panels(name):
    """Of each image in a script: x, y, the values by y and then x, and the two scales."""
    text = Path(name).read_text()
    blocks = re.findall(r"<< END\n(.*?)END\n", text, re.S)
    size = re.search(r"^set terminal pngcairo size (\d+),(\d+)", text, re.M).groups()
    for block, commands in zip(blocks, text.split("# Panel")[1:], strict=True):
        values = np.array([line.split() for line in block.splitlines()], dtype=float)
        centres, scales = [], []
        for axis, sides, count, whole in zip("xy", ("lr", "bt"), values.shape[::-1], size):
            low, high = map(float, re.search(rf"set {axis}range \[(.*):(.*)\]", commands).groups())
            ends = [float(re.search(rf"set {s}margin at screen (.*)", commands)[1]) for s in sides]
            centres.append(low + (np.arange(count) + 0.5) * (high - low) / count)
            scales.append((ends[1] - ends[0]) * int(whole) / (high - low))
        yield *np.meshgrid(*centres), values, scales


def check_sky(script, picture):
    from healpy.projector import MollweideProj

    (x, y, lons, scales), (_, _, lats, _) = panels(script)
    assert abs(scales[0] / scales[1] - 1) < 0.01
    radius = x**2 / 4 + y**2
    lon, lat = np.zeros((2, *x.shape))
    within = radius < 0.99
    lon[within], lat[within] = MollweideProj().xy2ang(x[within], y[within], lonlat=True)
    lon %= 360
    assert np.isnan(lats[radius > 1.01]).all()
    inner = (radius < 0.9) & (np.abs(lon - 180) < 178)
    assert np.isnan(lats[inner & (np.abs(lat) < 4.5) & (lon > 181)]).all()
    kept = inner & ((np.abs(lat) > 5.5) | (lon < 179))
    assert np.abs(lats - lat)[kept].max() < 0.3
    assert np.abs((lons - lon) * np.cos(np.radians(lat)))[kept].max() < 0.4

    pixels = imread(picture)[..., :3] * 255
    grey = np.argwhere(np.abs(pixels - 0xB4).max(axis=2) < 1)
    assert len(grey) > 250000 and np.median(grey[:, 1]) > pixels.shape[1] * 0.6
    column = pixels[: int(grey[:, 0].max()), pixels.shape[1] * 9 // 20].sum(axis=1)
    assert column[len(column) // 8] < 200 and column[len(column) * 7 // 8] > 500


def check_planes():
    for name in ("zoom", "wall", "strip", "bins"):
        [(_, _, values, scales)] = panels(f"{name}.gp")
        assert abs(scales[0] / scales[1] - 1) < 0.03, name
        assert not np.isnan(values).any(), name

    # Linear is 1 + x + 2y + 3z at the centre of a cell, which is at most 1/8 wide.
    [(x, y, values, _)] = panels("zoom.gp")
    assert np.allclose([x.min(), x.max(), y.min(), y.max()], [0.08, 0.92, 0.2, 0.55], atol=1 / 64)
    assert np.abs(values - (1 + x + 2 * y + 3 * 0.51)).max() < 6 / 16
    assert (
        np.abs(values - (1 + x + 2 * y + 3 * 0.51))[np.hypot(x - 0.5, y - 0.5) < 0.05].max() < 0.02
    )
    [(x, _, values, _)] = panels("wall.gp")
    assert np.array_equal(values, (np.floor(x % 1 * 8) + 0.5) / 8) and x.min() < -0.24


def check_disc(script):
    [(x, y, values, scales)] = panels(script)
    assert abs(scales[0] / scales[1] - 1) < 0.01
    radius = np.hypot(x, y)
    assert np.isnan(values[(radius > 70.1) | (radius < 1.3)]).all()
    within = (radius < 69.9) & (radius > 1.5)
    assert (np.abs(values - y) < 0.1 + 0.03 * radius)[within].all()


def make_climate(name):
    from netCDF4 import Dataset

    axes = {
        "time": (np.arange(360.0), "days since 2000-01-01"),
        "lat": (np.array([80.0, 30, 10, 0, -60]), "degrees_north"),
        "lon": (np.arange(0.0, 360, 45), "degrees_east"),
    }
    with Dataset(name, "w") as file:
        for axis, (values, unit) in axes.items():
            file.createDimension(axis, len(values))
            file.createVariable(axis, "f8", axis)[:] = values
            file[axis].units = unit
        file["time"].calendar = "360_day"
        time, lat, lon = np.ix_(*(values for values, _ in axes.values()))
        file.createVariable("tas", "f8", tuple(axes))[:] = 1e6 * time + 1000 * lat + lon
        file.createDimension("station", 4)
        file.createVariable("height", "f8", "station")[:] = 2


def check_climate(script):
    [(x, y, values, scales)] = panels(script)
    assert abs(scales[0] / scales[1] - 1) < 0.01
    lats = np.array([-60, 0, 10, 30, 80])
    nearest = lats[np.abs(y[..., None] - lats).argmin(axis=-1)]
    inside = np.abs(y[..., None] - (lats[1:] + lats[:-1]) / 2).min(axis=-1) > 0.2
    assert np.allclose(values[inside], (59e6 + 1000 * nearest + x)[inside], rtol=1e-12)
    assert '"lon [degrees_east]"' in Path(script).read_text()


def outlines(root):
    """The outline of each text in an SVG, as DejaVu Sans draws it."""
    for group in root.iterfind(".//{*}g[@transform]"):
        text = group.find("{*}text")
        if text is None or not "".join(text.itertext()).strip():
            continue
        words = "".join(text.itertext()).strip().replace("\n", "")
        glyphs = TextPath((0, 0), words, size=float(group.get("font-size")))
        box = glyphs.get_extents()
        shift = {"start": 0, "middle": 0.5, "end": 1}[group.get("text-anchor")] * box.x1
        x, y, *angle = map(float, re.findall(r"-?[\d.]+", group.get("transform")))
        place = Affine2D().translate(-shift, 0).scale(1, -1).rotate_deg(sum(angle)).translate(x, y)
        corners = [box.p0, (box.x1, box.y0), box.p1, (box.x0, box.y1), box.p0]
        yield words, Outline(place.transform(corners))


def check_layout(*names):
    for name in names:
        if name.endswith(".png"):
            ink = np.argwhere(imread(name)[..., :3].min(axis=2) < 0.9)
            margins = [*ink.min(axis=0), *(imread(name).shape[:2] - ink.max(axis=0))]
            assert min(margins) > 2 and max(margins) < 30, (name, margins)
            continue
        root = ElementTree.parse(name).getroot()
        size = [float(number) for number in root.get("viewBox").split()[2:]]
        texts = list(outlines(root))
        assert len(texts) >= 10, name
        for words, outline in texts:
            assert (outline.vertices > 0).all() and (outline.vertices < size).all(), (name, words)
        for (a, first), (b, second) in combinations(texts, 2):
            assert not first.intersects_path(second), (name, a, b)
