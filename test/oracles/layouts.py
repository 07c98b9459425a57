"""Each layout read with h5py as hslab-layouts(7) describes it, and compared with the inputs."""

import re
import sqlite3
from bisect import bisect
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

import h5py
import numpy as np

MISSING = -(2**63)
FOLLOWERS = "RD", "Run/runInfo"
INDEX = re.compile(r"(.*\.)?_index|_i_.*|.*\.seq(_cnt)?")


def as_key(parts):
    return tuple(int(part) for part in parts if part is not None and part != MISSING)


def plain(values, file):
    """Strings as bytes of no fixed width, and region references as their text."""
    if values.dtype.kind not in "OS":
        return values

    def text(value):
        if not isinstance(value, h5py.RegionReference):
            return bytes(value)
        if not value:
            return b""
        rows = np.arange(len(file[value]))
        space = h5py.h5r.get_region(value, file.id)
        if space.get_select_type() == h5py.h5s.SEL_POINTS:
            rows = space.get_select_elem_pointlist()[:, 0]
        elif space.get_select_type() != h5py.h5s.SEL_ALL:
            blocks = (
                space.get_select_hyper_blocklist()[..., 0] if space.get_select_npoints() else []
            )
            rows = [row for low, high in blocks for row in range(low, int(high) + 1)]
        runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
        return (
            file[value].name + "".join(f" {r[0]}:{int(r[-1]) + 1}" for r in runs if len(r))
        ).encode()

    return np.array([text(value) for value in values], object)


def columns_of(table):
    if isinstance(table, h5py.Dataset):
        return {name: plain(table[:][name], table.file) for name in table.dtype.names}
    return {
        unquote(name): plain(column[:], table.file)
        for name, column in table.items()
        if isinstance(column, h5py.Dataset)
        and not column.dtype.names
        and not INDEX.fullmatch(name)
        and "hslab_added" not in column.attrs
    }


def tables_of(group):
    for name, member in group.items():
        if INDEX.fullmatch(name):
            continue
        if isinstance(member, h5py.Group):
            yield from tables_of(member)
        if (isinstance(member, h5py.Group) or member.dtype.names) and columns_of(member):
            yield member.name[1:], member


def keys_of(columns, names):
    rows = len(next(iter(columns.values())))
    if names == ["event_id[]"]:
        return list(map(as_key, columns["event_id"]))
    found = [columns[name].ravel() for name in names if name in columns]
    if len(found) == len(names):
        found[-1:-1] = [np.zeros(rows, int)] * (3 - len(names))
    return list(map(as_key, zip(*found))) if found else [()] * rows


def pointed_keys(name, table, columns):
    """The keys in the real files whose tables lack the main key column, or None."""
    file = table.file
    if name in ("MC/hits", "MC/particles"):
        index = file["MC/extents"][:]
        counts = np.diff(index[f"last_{name[3:-1]}"].astype(int), prepend=-1)
        return [(0, 0, e) for e in np.repeat(index["evt_number"], counts).tolist()]
    if name in FOLLOWERS or name.endswith("/_indices"):
        leader = columns_of(file["Run/events" if name in FOLLOWERS else "event_info"])
        return keys_of(leader, ["evt_number" if name in FOLLOWERS else "group_id"])
    if "evt_number" in columns:
        return keys_of(columns, ["evt_number"])
    if len(columns.get("event_ref", [])):
        return [(0, 0, int(file["events"][ref]["evid"][0])) for ref in table[:]["event_ref"]]
    return None


def join(parts):
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def read_inputs(key_names, names):
    """For each product its columns and its rows' keys, in a stable order of key, and its tables."""
    found = defaultdict(list)
    for name in names:
        for product, table in tables_of(h5py.File(name)):
            found[product].append(table)
    for product, tables in found.items():
        parts, keys = [columns_of(table) for table in tables], []
        for table, part in zip(tables, parts):
            keys += pointed_keys(product, table, part) or keys_of(part, key_names)
        order = sorted(range(len(keys)), key=keys.__getitem__)
        columns = {name: values[order] for name, values in join(parts).items()}
        yield product, columns, sorted(keys), tables


def renumber_last_rows(products):
    """NEXT's extents have the last row of each event in the merged tables."""
    if "MC/extents" in products:
        columns, keys, _ = products["MC/extents"]
        for name in "hit", "particle":
            last = [bisect(products[f"MC/{name}s"][1], key) - 1 for key in keys]
            columns[f"last_{name}"] = np.array(last, columns[f"last_{name}"].dtype)


def referred_rows(group, reference):
    column = group.file[reference]
    beside = group.name.removesuffix("._index")
    assert column == (
        group.parent[next(iter(group.parent))] if beside == group.name else group.file[beside]
    )
    (low, *_), (high, *_) = h5py.h5r.get_region(reference, group.file.id).get_select_bounds()
    np.testing.assert_array_equal(column[reference].ravel(), column[low : high + 1].ravel())
    return low, high + 1


def read_extents(main, name, entry, refers):
    if "hslab_database" in main.attrs:
        database = sqlite3.connect(
            Path(main.filename).parent / main.attrs["hslab_database"].decode()
        )
        rows = database.execute(
            'SELECT Run, SubRun, Event, "Begin", "End" FROM EXTENTS'
            " JOIN EV_INFO ON EV_ID = EV_INFO.ID JOIN DP_INFO ON DP_ID = DP_INFO.ID"
            " WHERE Name = ? ORDER BY 4",
            [name],
        )
        return [(as_key(row[:3]), *row[3:]) for row in rows]
    stored = entry["extents"]
    if isinstance(stored, h5py.Group):
        extents = []
        for text, record in stored.attrs.items():
            assert referred_rows(stored, record["ref"]) == (record["begin"], record["end"])
            key = () if text == "file" else as_key(text.split(":"))
            extents.append((key, record["begin"], record["end"]))
        return sorted(extents)
    extents = [(as_key(row[:3]), *row[3:]) for row in stored[:].tolist()]
    if refers:
        shard = next(entry[link] for link in entry if link != "extents")
        index = shard["_index"] if isinstance(shard, h5py.Group) else stored.parent
        step = 1 + len(extents) // 300
        assert extents[::step] == [
            (as_key(record.tolist()[:3]), *referred_rows(index, record["ref"]))
            for record in index["references"][::step]
        ]
    return extents


def read_tree(main, name, extents, empty):
    parts = [empty]
    for key, _, _ in extents:
        path = "".join(f"/{level}_{n}" for level, n in zip(["run", "subrun", "event"], key))
        records = main[path or "file"][re.split("[./]", name)[0]][name.replace("/", "%2F")][:]
        parts.append({c: plain(records[c], main).reshape(-1, *empty[c].shape[1:]) for c in empty})
    return join(parts)


def read_catalogued(main, layout):
    for link, entry in main["_index/products"].items():
        name = unquote(link)
        shards = [entry[link] for link in entry if link.startswith("shard-")]
        columns = join([columns_of(shard) for shard in shards])
        if not columns:
            continue
        extents = read_extents(main, name, entry, layout.startswith(("per-", "shared")))
        if layout == "tree":
            columns = read_tree(main, name, extents, columns)
        ends = [0] + [end for _, _, end in extents]
        assert [begin for _, begin, _ in extents] == ends[:-1]
        assert set(np.cumsum([len(next(iter(columns_of(s).values()))) for s in shards])) <= set(
            ends
        )
        yield name, columns, [key for key, a, b in extents for _ in range(a, b)], shards[-1]


def keys_of_records(main, name, key_names):
    extents = main.get(f"_index/products/{name.replace('/', '%2F')}/extents")
    if extents:
        return [as_key(key) for *key, begin, end in extents[:].tolist() for _ in range(begin, end)]
    columns = columns_of(main[name])
    return keys_of(columns, ["evt_number"] if "evt_number" in columns else key_names)


def read_flat(main, key_names, events):
    for name, table in tables_of(main):
        if isinstance(table, h5py.Dataset):
            yield name, columns_of(table), keys_of_records(main, name, key_names), table
            continue
        stored = {c: table[c][:] for c in table if isinstance(table[c], h5py.Dataset)}
        keys = keys_of(stored, ["evt_number"] if "evt_number" in stored else key_names)
        if any(len(key) == 3 for key in keys):
            numbers = stored[f"{key_names[-1].removesuffix('[]')}.seq"]
            assert (numbers.dtype, numbers.shape) == ("i8", (len(keys), 1))
            assert [events[n] if n >= 0 else k[:2] for n, k in zip(numbers[:, 0], keys)] == keys
            keys = [key if n >= 0 else () for n, key in zip(numbers[:, 0], keys)]
        yield name, columns_of(table), keys, table


def keeps_attributes(result, source):
    for name, value in source.attrs.items():
        if name == "NROWS":
            assert result.attrs[name] == len(result)
        elif not name.startswith("hslab") and not isinstance(value, h5py.Empty):
            np.testing.assert_equal(result.attrs[name], value)


def compare(name, layout, key_names, inputs, products):
    main = h5py.File(name)
    expected = {product: rest for product, *rest in products}
    renumber_last_rows(expected)
    events = sorted({key for _, keys, _ in expected.values() for key in keys if len(key) == 3})
    assert main.attrs["hslab_events"] == len(events)
    if layout != "flat":
        assert list(map(as_key, main["_index/events"][:])) == events
    for source in reversed(inputs):
        keeps_attributes(main, h5py.File(source))
    found = (
        read_flat(main, key_names, events) if layout == "flat" else read_catalogued(main, layout)
    )
    for product, columns, keys, group in found:
        wanted, wanted_keys, tables = expected.pop(product)
        assert keys == wanted_keys, product
        assert list(columns) == list(wanted), product
        keeps_attributes(group, tables[0])
        assert type(group) is type(tables[0]), product
        if isinstance(group, h5py.Dataset) and (layout == "flat" or not group.dtype.hasobject):
            assert group.dtype == tables[0].dtype, product
        for column, values in columns.items():
            assert (values.dtype == wanted[column].dtype) or not len(values), (product, column)
            np.testing.assert_array_equal(values, wanted[column], f"{product} {column}")
            if isinstance(tables[0], h5py.Group):
                keeps_attributes(group[column], tables[0][column])
    assert not expected


def check_set(name, layout, key_list, *inputs):
    keys = key_list.split(",")
    compare(name, layout, keys, inputs, read_inputs(keys, inputs))


def check_layouts(layouts, key_list, *inputs):
    """Check LAYOUT.h5 for each, reading the inputs once."""
    keys = key_list.split(",")
    products = list(read_inputs(keys, inputs))
    for layout in layouts.split():
        print(layout)
        compare(f"{layout}.h5", layout, keys, inputs, products)
