"""Arrays stored in every way that HDF5 has, chosen at random.

Each way of storing returns the values that it should read as, worked out with numpy. They are
checked against h5py wherever h5py has the filters.
"""

import ctypes
import ctypes.util
import itertools
import math
import os
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t, h5z

BLOSC, ZSTD = 32001, 32015
TEXT = h5py.string_dtype()
NUMBERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


@dataclass
class Type:
    """A type in memory, and the stored one if h5py would not choose it."""

    dtype: np.dtype
    unusual: h5t.TypeID = None

    def stored(self):
        return self.unusual or h5t.py_create(self.dtype, logical=True)

    def in_memory(self):
        """HDF5 converts no bit fields to integers."""
        return self.unusual if isinstance(self.unusual, h5t.TypeBitfieldID) else None

    def is_plain_number(self):
        return not self.unusual and self.dtype.kind in "iuf" and not self.dtype.metadata


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def number_type(rng):
    return Type(np.dtype(pick(rng, "<>") + pick(rng, NUMBERS)))


def simple_type(rng, text=True):
    """Any type that h5py makes from a numpy type, except records."""
    kind = rng.integers(10 if text else 7)
    if kind < 5:
        return number_type(rng)
    if kind == 5:
        return Type(np.dtype(bool))
    if kind == 6:
        base = pick(rng, ["i1", "<u2", ">i4"])
        return Type(h5py.enum_dtype({"gas": 0, "star": 4, "hole": 100}, base))
    return Type(TEXT if kind == 7 else np.dtype(f"S{rng.integers(1, 12)}"))


def any_type(rng, text=True):
    kind = rng.integers(12)
    if kind == 0:
        narrow = pick(rng, [h5t.STD_I32LE, h5t.STD_I32BE]).copy()
        narrow.set_size(3)
        return Type(np.dtype("i4"), narrow)
    if kind == 1:
        return pick(rng, [Type(np.dtype("u1"), h5t.STD_B8LE), Type(np.dtype(">u2"), h5t.STD_B16BE)])
    if kind == 2 and text:
        padded = h5t.C_S1.copy()
        padded.set_size(6)
        padded.set_strpad(h5t.STR_SPACEPAD)
        return Type(np.dtype("S6"), padded)
    return simple_type(rng, text)


def record_type(rng):
    members = []
    for k in range(rng.integers(1, 6)):
        dtype = simple_type(rng).dtype
        shape = () if dtype.hasobject else pick(rng, [(), (), (3,), (2, 2)])
        members.append((f"m{k}", dtype, shape))
    return Type(np.dtype(members, align=bool(rng.integers(2))))


def zeros(shape, dtype):
    values = np.zeros(shape, dtype)
    for name in dtype.names or ():
        values[name] = zeros(values[name].shape, dtype[name].base)
    if dtype.kind == "O":
        values[...] = b""
    return values


def random_values(rng, shape, type_):
    dtype, values = type_.dtype, zeros(shape, type_.dtype)
    if dtype.names:
        for name in dtype.names:
            values[name] = random_values(rng, values[name].shape, Type(dtype[name].base))
    elif dtype.kind in "SO":
        words = np.array([b"", b"a", b"bc", b"muon", b"electron", b"x" * 40], object)
        values[...] = words[rng.integers(len(words), size=shape)]
    elif dtype.kind == "b":
        values[...] = rng.random(shape) < 0.5
    elif dtype.metadata:
        values[...] = rng.choice([0, 4, 100], shape)
    elif dtype.kind == "f":
        special = rng.choice([0, -0.0, np.inf, np.nan, 6e-8], shape)
        values[...] = np.where(rng.random(shape) < 0.1, special, rng.normal(size=shape).round(1))
    else:
        bits = rng.integers(2, 8 * type_.stored().get_size() + 1)
        low = -(1 << int(bits - 1)) if dtype.kind == "i" else 0
        values[...] = rng.integers(low, low + (1 << int(bits)), shape, dtype.newbyteorder("="))
    return values


def library(name):
    return ctypes.CDLL(ctypes.util.find_library(name))


def compress(filter_, data, item_size):
    size, out = ctypes.c_size_t, ctypes.create_string_buffer(2 * len(data) + 512)
    if filter_ == ZSTD:
        length = library("zstd").ZSTD_compress(out, size(len(out)), data, size(len(data)), 3)
    else:
        arguments = (size(item_size), size(len(data)), data, out, size(len(out)), b"lz4", size(0))
        length = library("blosc").blosc_compress_ctx(5, 1, *arguments, 1)
    assert length > 0
    return out.raw[:length]


def select(shape, *slabs, limits=None):
    """A space with the union of hyperslabs, each of which is (start, count, stride, block)."""
    space = h5s.create_simple(shape, limits)
    for k, slab in enumerate(slabs):
        space.select_hyperslab(*map(tuple, slab), op=h5s.SELECT_OR if k else h5s.SELECT_SET)
    return space


def indices(slab):
    """The numpy index of a hyperslab."""
    axes = zip(*slab)
    return np.ix_(*[[a + i * s + j for i in range(n) for j in range(b)] for a, n, s, b in axes])


def along(shape, axis, start, count, stride, block):
    """A hyperslab that takes all of every other axis."""
    slab = [[0] * len(shape), [1] * len(shape), [1] * len(shape), list(shape)]
    for part, value in zip(slab, (start, count, stride, block)):
        part[axis] = value
    return slab


def with_axis(shape, axis, extent):
    return (*shape[:axis], extent, *shape[axis + 1 :])


class Store:
    """Writes arrays. If lossy is false, every value reads back as it was given."""

    def __init__(self, rng):
        self.rng, self.numbers, self.lossy = rng, itertools.count(), True
        self.h5py_can_read = True
        self.virtual_depth = 0

    def chance(self, probability):
        return self.rng.random() < probability

    def new_file(self, name):
        Path(name).parent.mkdir(exist_ok=True)
        block = 512 if self.chance(0.1) else None
        return h5py.File(name, "w", libver=pick(self.rng, [None, "v110"]), userblock_size=block)

    def name_beside(self, group, suffix=".h5"):
        """The directory of a group's file, and a new name relative to it."""
        name = pick(self.rng, ["", "sub/"]) + f"f{next(self.numbers)}{suffix}"
        return Path(group.file.filename).parent, name

    def put(self, group, name, values, type_, depth=0):
        ways = [self.contiguous, self.compact, self.chunked, self.chunked, self.chunked]
        if not type_.dtype.hasobject:
            ways += [self.raw_file]
        if not type_.dtype.hasobject and not type_.unusual:
            ways += [self.precompressed]
        if depth < 2:
            ways += [self.soft_link, self.external_link, self.virtual, self.virtual]
            ways += [self.unlimited, self.series]
        way = pick(self.rng, ways)

        # HDF5 1.10 does not bring the size of a source up to date if that is virtual too.
        grows = way in (self.unlimited, self.series)
        self.h5py_can_read &= not (grows and self.virtual_depth > 0)
        is_virtual = grows or way == self.virtual
        self.virtual_depth += is_virtual
        expected = way(group, name, values, type_, depth + 1)
        self.virtual_depth -= is_virtual
        return expected

    @staticmethod
    def create(group, name, shape, type_, creation=None, limits=None):
        space = h5s.create_simple(shape, limits)
        return h5d.create(group.id, name.encode(), type_.stored(), space, dcpl=creation)

    def contiguous(self, group, name, values, type_, _, creation=None):
        dataset = self.create(group, name, values.shape, type_, creation)
        if creation is None and self.lossy and self.chance(0.1):
            return zeros(values.shape, type_.dtype)
        dataset.write(h5s.ALL, h5s.ALL, values.copy(), type_.in_memory())
        return values

    def compact(self, group, name, values, type_, depth):
        creation = h5p.create(h5p.DATASET_CREATE)
        if values.nbytes < 16000:
            creation.set_layout(h5d.COMPACT)
        return self.contiguous(group, name, values, type_, depth, creation)

    def raw_file(self, group, name, values, type_, depth):
        creation = h5p.create(h5p.DATASET_CREATE)
        raw = Path(f"f{next(self.numbers)}.raw")
        raw.touch()
        creation.set_external(bytes(raw), 7, h5py.h5f.UNLIMITED)
        return self.contiguous(group, name, values, type_, depth, creation)

    def set_fill(self, creation, shape, type_):
        """Perhaps set a fill value. Returns an array that is full of it."""
        filled = zeros(shape, type_.dtype)
        if type_.is_plain_number() and self.chance(0.5):
            filled[...] = 7
            creation.set_fill_value(np.array(7, type_.dtype))
        return filled

    def start_chunks(self, shape, type_):
        """Creation properties, the shape of a chunk, the limits of the shape, and the fill."""
        whole_rows = self.chance(0.5)
        chunk = [int(self.rng.integers(n // 8 + 1, n + 1)) for n in shape]
        chunk = (chunk[0], *shape[1:]) if whole_rows else tuple(chunk)
        limits = tuple(pick(self.rng, [n, n, n + 5, h5s.UNLIMITED]) for n in shape)
        creation = h5p.create(h5p.DATASET_CREATE)
        creation.set_chunk(chunk)
        filled = self.set_fill(creation, shape, type_)
        if not type_.dtype.hasobject and self.chance(0.3):
            creation.set_fill_time(h5d.FILL_TIME_NEVER)
            filled = zeros(shape, type_.dtype)
        return creation, chunk, limits, filled

    def written_chunks(self, shape, chunk):
        """The corner and the index of each chunk that is not to be absent."""
        absent = 0.3 if self.lossy and self.chance(0.5) else 0
        for corner in itertools.product(*map(range, [0] * len(shape), shape, chunk)):
            if not self.chance(absent):
                yield corner, tuple(slice(a, a + n) for a, n in zip(corner, chunk))

    def chunked(self, group, name, values, type_, _):
        creation, chunk, limits, expected = self.start_chunks(values.shape, type_)
        filters = [
            creation.set_shuffle,
            pick(self.rng, [creation.set_deflate, lambda: creation.set_filter(h5z.FILTER_LZF, 1)]),
        ]
        if not type_.dtype.hasobject:
            filters.insert(pick(self.rng, [0, 2]), creation.set_fletcher32)
        if type_.is_plain_number() and self.chance(0.2):
            filters = [lambda: creation.set_filter(h5z.FILTER_NBIT, 1), creation.set_deflate]
        for add in filters:
            if self.chance(0.6):
                add()

        dataset = self.create(group, name, values.shape, type_, creation, limits)
        for corner, index in self.written_chunks(values.shape, chunk):
            part, space = values[index].copy(), dataset.get_space()
            space.select_hyperslab(corner, part.shape)
            dataset.write(h5s.create_simple(part.shape), space, part, type_.in_memory())
            expected[index] = part
        return expected

    def precompressed(self, group, name, values, type_, _):
        """With a filter that Debian's h5py lacks. Some chunks skip it."""
        creation, chunk, limits, expected = self.start_chunks(values.shape, type_)
        filter_ = pick(self.rng, [BLOSC, ZSTD])
        item_size = type_.dtype.itemsize
        parameters = (3,) if filter_ == ZSTD else (2, 2, item_size, item_size * math.prod(chunk))
        creation.set_filter(filter_, h5z.FLAG_OPTIONAL, parameters)
        self.h5py_can_read &= h5z.filter_avail(filter_)

        dataset = self.create(group, name, values.shape, type_, creation, limits)
        for corner, index in self.written_chunks(values.shape, chunk):
            part, whole = values[index], np.zeros(chunk, type_.dtype)
            whole[tuple(map(slice, part.shape))] = expected[index] = part
            if self.chance(0.2):
                dataset.write_direct_chunk(corner, whole.tobytes(), 1)
            else:
                data = compress(filter_, whole.tobytes(), item_size)
                dataset.write_direct_chunk(corner, data)
        return expected

    def put_aside(self, group, values, type_, depth):
        """Store an array in the same file, where no table or event reader looks."""
        name = f"d{next(self.numbers)}"
        aside = group.file.require_group("_index")
        return f"/_index/{name}", self.put(aside, name, values, type_, depth)

    def put_in_file(self, name, values, type_, depth):
        with self.new_file(name) as file:
            return self.put(file, "d", values, type_, depth)

    def soft_link(self, group, name, values, type_, depth):
        path, expected = self.put_aside(group, values, type_, depth)
        group[name] = h5py.SoftLink(path)
        return expected

    def external_link(self, group, name, values, type_, depth):
        directory, target = self.name_beside(group)
        group[name] = h5py.ExternalLink(target, "/d")
        return self.put_in_file(directory / target, values, type_, depth)

    def source_type(self, type_):
        """The type of a source, which may have another byte order, or be wider."""
        if type_.is_plain_number() and type_.dtype.itemsize > 2 and self.chance(0.2):
            return Type(np.dtype(pick(self.rng, "<>") + type_.dtype.kind + "8"))
        return type_

    def add_source(self, group, creation, target, wanted, type_, depth):
        """Map an array to a selection. It may be reshaped, or be every other row of its source."""
        type_ = self.source_type(type_)
        shape = pick(self.rng, [wanted.shape, wanted.shape, (wanted.size,), (1, *wanted.shape)])
        values, index = wanted.reshape(shape).astype(type_.dtype), ...
        space = h5s.create_simple(shape)
        if self.chance(0.3):
            values, index = np.repeat(values, 2, axis=0), np.s_[1::2]
            space = select(values.shape, along(values.shape, 0, 1, shape[0], 2, 1))

        if self.chance(0.2):
            name, (path, stored) = ".", self.put_aside(group, values, type_, depth)
        else:
            (directory, name), path = self.name_beside(group, "%.h5"), "d"
            stored = self.put_in_file(directory / name, values, type_, depth)
        creation.set_virtual(target, name.replace("%", "%%").encode(), path.encode(), space)
        return stored[index]

    def divide(self, shape):
        """Selections, as lists of hyperslabs, that together cover a shape."""
        axis = self.rng.integers(len(shape))
        n, kind = shape[axis], self.rng.integers(3)
        if kind == 0 and n % 2 == 0:
            block = 2 if n % 4 == 0 else 1
            count = n // (2 * block)
            return [[along(shape, axis, k * block, count, 2 * block, block)] for k in range(2)]
        edges = sorted({0, n, *map(int, self.rng.integers(n, size=3))})
        boxes = [along(shape, axis, a, 1, 1, b - a) for a, b in itertools.pairwise(edges)]
        if kind == 1 and len(boxes) > 2:
            return [boxes[::2], boxes[1::2]]
        return [[box] for box in boxes]

    def virtual(self, group, name, values, type_, depth):
        creation = h5p.create(h5p.DATASET_CREATE)
        expected = self.set_fill(creation, values.shape, type_)
        parts = self.divide(values.shape)
        if self.lossy and len(parts) > 1 and self.chance(0.3):
            parts.pop(self.rng.integers(len(parts)))
        if self.chance(0.3):
            parts.reverse()

        for slabs in parts:
            mask = np.zeros(values.shape, bool)
            for slab in slabs:
                mask[indices(slab)] = True
            wanted = values[indices(slabs[0])] if len(slabs) == 1 else values[mask]
            target = select(values.shape, *slabs)
            expected[mask] = self.add_source(group, creation, target, wanted, type_, depth).ravel()
        self.create(group, name, values.shape, type_, creation)
        return expected

    def create_growing(self, group, name, shape, axis, type_, creation):
        """The dataset's header says that it is empty, as it was when it was made."""
        limits = with_axis(shape, axis, h5s.UNLIMITED)
        self.create(group, name, with_axis(shape, axis, 0), type_, creation, limits)

    @staticmethod
    def endless(shape, axis, start, stride, block):
        slab = along(shape, axis, start, h5s.UNLIMITED, stride, block)
        return select(with_axis(shape, axis, 0), slab, limits=with_axis(shape, axis, h5s.UNLIMITED))

    def unlimited(self, group, name, values, type_, depth):
        """Sources that can grow take turns along an axis."""
        creation, expected = h5p.create(h5p.DATASET_CREATE), values.copy()
        shape, axis = values.shape, int(self.rng.integers(values.ndim))
        turns = min(int(self.rng.integers(1, 4)), shape[axis])
        for turn in range(turns):
            index = (slice(None),) * axis + (slice(turn, None, turns),)
            directory, source = self.name_beside(group)
            with self.new_file(directory / source) as file:
                expected[index] = self.chunked(file, "d", values[index], type_, depth)
            target = self.endless(shape, axis, turn, turns, 1)
            creation.set_virtual(target, source.encode(), b"d", self.endless(shape, axis, 0, 1, 1))
        self.create_growing(group, name, shape, axis, type_, creation)
        return expected

    def series(self, group, name, values, type_, depth):
        """Numbered files each have a block of rows."""
        creation, shape = h5p.create(h5p.DATASET_CREATE), values.shape
        count = max(n for n in (1, 2, 3) if shape[0] % n == 0)
        directory, pattern = self.name_beside(group, "-%b.h5")
        parts = [
            self.put_in_file(directory / pattern.replace("%b", str(k)), part, type_, depth)
            for k, part in enumerate(np.split(values, count))
        ]
        rows = shape[0] // count
        source = h5s.create_simple(parts[0].shape)
        creation.set_virtual(self.endless(shape, 0, 0, rows, rows), pattern.encode(), b"d", source)
        self.create_growing(group, name, shape, 0, type_, creation)
        return np.concatenate(parts).astype(type_.dtype)


def assert_same(got, expected, what):
    """The same values, whatever the byte order, and whether or not strings have one length."""
    assert got.shape == expected.shape, (what, got.shape, expected.shape)
    for name in expected.dtype.names or ():
        assert_same(got[name], expected[name], f"{what}.{name}")
    if expected.dtype.kind in "SO":
        assert got.tolist() == expected.tolist(), what
    elif not expected.dtype.names:
        np.testing.assert_array_equal(got, expected, what)
        if expected.dtype.kind == "f":
            real = ~np.isnan(expected)
            np.testing.assert_array_equal(np.signbit(got[real]), np.signbit(expected[real]), what)


def check_with_h5py(name, path, expected, type_):
    with h5py.File(os.path.abspath(name)) as file:
        dataset = file[path].id
        values = zeros(dataset.get_space().shape, type_.dtype)
        dataset.read(h5s.ALL, h5s.ALL, values, type_.in_memory())
    assert_same(values, expected, f"h5py's {name}:{path}")
