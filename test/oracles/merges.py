"""Merges and skims, checked against the file that h5py writes for the events that should result."""

import subprocess

import h5py
import numpy as np
from events import add_table

LAYOUTS = [
    "tree",
    "sqlite",
    "per-product",
    "per-product --extents attributes",
    "per-sequence --compress 1",
    "shared",
    "master",
    "sharded --writers 7",
    "flat --compress 1",
]
KEY_FIELDS = [("run", "u4"), ("subrun", "u4"), ("evt", "u4")]
TEXT = h5py.string_dtype()
PARTICLE = h5py.enum_dtype({"mu": 13, "e": 11}, "i2")


def hslab(command, status=0, launcher=""):
    """Run a command, check its status, and return all that it printed."""
    words = [*launcher.split(), "hslab", *command.split()]
    done = subprocess.run(
        words, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False
    )
    assert done.returncode == status, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def convert(arguments, output="out.h5", layout="flat", launcher=""):
    hslab(f"h5layout convert --to {layout} {arguments} -o {output}", launcher=launcher)
    return output


def read(name, path):
    with h5py.File(name) as file:
        return file[path][()]


def refused(arguments, words):
    said = hslab(f"h5layout convert --to flat {arguments} -o refused.h5", status=1)
    assert words in said, said


def ragged(rows, dtype):
    values = np.empty(len(rows), h5py.vlen_dtype(dtype))
    for i, row in enumerate(rows):
        values[i] = np.array(row, dtype)
    return values


def write_types(file, keys):
    """A row for each event, of every kind of type."""
    numbers = np.array([key[2] for key in keys])
    spill = add_table(file, "spill", np.reshape(keys, (-1, 3)))
    spill["good"] = numbers % 2 == 0
    spill["half"] = (numbers / 4).astype("f2")
    spill["long"] = numbers.astype(np.longdouble) / 3
    spill["phase"] = numbers * 1j
    spill.create_dataset("kind", data=11 + numbers % 2 * 2, dtype=PARTICLE)
    spill.create_dataset("note", data=["é" * (n % 4) for n in numbers], dtype=TEXT)
    spill["samples"] = ragged([range(n % 5) for n in numbers], "i2")
    spill["evt.seq_cnt"] = np.array([(i, 1) for i in range(len(keys))])
    spill["half"].attrs["units"] = "ns"
    spill["half"].make_scale("time")
    spill["long"].dims[0].attach_scale(spill["half"])

    fields = [("ok", "?"), ("h", "f2", 2), ("at", [("x", "f4"), ("y", "i1")]), ("tag", "S3")]
    fields += [("name", TEXT), ("adc", h5py.vlen_dtype("u1"))]
    rows = [
        (*key, n > 3, (n, -n), (n, 1), b"abc"[: n % 4], "x" * n, np.arange(n % 3, dtype="u1"))
        for key, n in zip(keys, numbers.tolist())
    ]
    file["reco/vertex"] = np.array(rows, KEY_FIELDS + fields)
    file["reco/vertex"].attrs.update(CLASS=np.bytes_("TABLE"), NROWS=len(keys))
    file["reco/padded"] = np.array(keys, np.dtype([*KEY_FIELDS[:2], ("evt", "u8")], align=True))

    # These have no keys, and follow the rows of spill.
    file["raw/waveform"] = np.multiply.outer(numbers, np.ones((2, 3), "i2"))
    file["images"] = np.multiply.outer(numbers, np.arange(4.0))
    file["constituents"] = np.array([[(n, k) for k in range(3)] for n in numbers], "i4,f4")


def write_pointers(file, keys):
    """Tables with from 0 to 3 rows for each event, and every way of pointing to them."""
    counts = np.array([key[2] % 4 for key in keys])
    ends = np.cumsum(counts)
    starts = ends - counts
    owners = np.repeat(np.arange(len(keys)), counts)
    row_keys = np.reshape(keys, (-1, 3))[owners]
    within = np.arange(len(owners)) - starts[owners]
    values = row_keys[:, 2] + within / 8

    def index(name, **columns):
        fields = KEY_FIELDS + [(column, data.dtype) for column, data in columns.items()]
        file[name] = np.array([(*k, *row) for k, *row in zip(keys, *columns.values())], fields)

    file["mc/particles"] = values.astype([("e", "f8")])
    index("mc/extents", last_particle=ends - 1)
    file["pulses/time"] = values
    file["pulses/_indices"] = np.array([*zip(starts, counts)], [("index", "i8"), ("n_items", "i8")])
    file["traces/flattened_data"], file["traces/cumulative_length"] = values, ends
    file["muons/pt"] = values
    file["steps/length"], file["steps/spill_row"] = values, owners

    add_table(file, "hits", row_keys, charge=values)
    add_table(file, "tracks", row_keys, hit_index=np.arange(len(owners)), hit_idx=within)
    index("summary", hit_start=starts, hit_stop=ends, n_muons=counts)
    index("__I3Index__/hits", start=starts * (counts > 0), stop=ends * (counts > 0))

    file["clusters"] = values.astype([("q", "f8")])
    fields = [*KEY_FIELDS, ("clusters", h5py.regionref_dtype), ("of", h5py.ref_dtype)]
    links = file.create_dataset("links", (len(keys),), fields)
    for i, key in enumerate(keys):
        region = file["clusters"].regionref[starts[i] : ends[i]]
        links[i] = (*key, region, file["hits"].ref)


def write_events(name, keys):
    with h5py.File(name, "w") as file:
        write_types(file, keys)
        write_pointers(file, keys)
        file["meta/detector"] = "near"
        file["hits/threshold"] = 2.5
        file["meta"].attrs["nothing"] = h5py.Empty("f4")
        file["meta/placeholder"] = h5py.Empty("i2")


def plain(value, file):
    """Something that can be compared, with references as what they lead to."""
    if isinstance(value, h5py.RegionReference):
        return file[value].name, plain(file[value][value], file)
    if isinstance(value, h5py.Reference):
        return file[value].name
    if isinstance(value, np.void):
        return [plain(value[name], file) for name in value.dtype.names]
    if isinstance(value, np.ndarray):
        return [plain(item, file) for item in value]
    return value


def kinds(dtype):
    """numpy takes enumerations, text and ragged values for equal if they have the same size."""
    if dtype.names:
        return [kinds(dtype[name]) for name in dtype.names]
    return dtype, h5py.check_enum_dtype(dtype), h5py.check_vlen_dtype(dtype)


def assert_same(name, expected_name):
    with h5py.File(name) as file, h5py.File(expected_name) as expected:

        def compare(path, wanted):
            got = file[path]
            own = {key for key in got.attrs if key.startswith("hslab")}
            assert set(got.attrs) - own == set(wanted.attrs), path
            for key, value in wanted.attrs.items():
                assert plain(got.attrs[key], file) == plain(value, expected), (path, key)
            if isinstance(wanted, h5py.Dataset):
                assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype), path
                assert kinds(got.dtype) == kinds(wanted.dtype), path
                assert plain(got[()], file) == plain(wanted[()], expected), path

        expected.visititems(compare)


LATE = [(2, 1, e) for e in (8, 3, 4, 9, 6)]
EARLY = [(1, 5, e) for e in (4, 5, 6, 7, 8, 11)]


def make_inputs():
    write_events("late.h5", LATE)
    write_events("early.h5", EARLY)
    write_events("all.h5", sorted(LATE + EARLY))


def check_flat():
    make_inputs()
    assert_same(convert("late.h5 early.h5"), "all.h5")
    hslab("h5layout verify out.h5")
    assert hslab("cat late.h5:/raw --events 2:1:9 -f waveform[0] --no-header") == "9\n"
    assert hslab("cat out.h5:/mc/particles --events 2:1:6 --no-header") == "6\n6.125\n"
    assert hslab("stats late.h5:/pulses --count --no-header") == "6\n"

    with h5py.File("few.h5", "w") as file, h5py.File("all.h5") as whole:
        for product in "raw", "muons", "traces":
            whole.copy(product, file)
    assert_same(convert("late.h5 early.h5 --products raw,muons,traces"), "few.h5")
    convert("late.h5", "late_set.h5")
    assert_same(convert("late_set.h5 early.h5"), "all.h5")


def check_layouts(launcher):
    make_inputs()
    for layout in LAYOUTS:
        print(layout)
        convert("late.h5 early.h5", "set.h5", layout, launcher)
        hslab("h5layout verify set.h5")
        hslab("h5layout diff set.h5 early.h5 late.h5")
        assert_same(convert("set.h5"), "all.h5")
        shown = hslab("cat set.h5:/reco/vertex --events 2:1:3 -f name,h --no-header")
        assert shown == "xxx\t3\t-3\n"


def check_skims(launcher=""):
    make_inputs()
    kept = [(1, 5, 4), (1, 5, 7), (2, 1, 6), (2, 1, 8), (2, 1, 9)]
    write_events("kept.h5", kept)
    rows = [*reversed(kept), kept[0], (7, 7, 7)]
    np.savetxt("cut.csv", rows, "%d", ",", header="run,subrun,evt", comments="")
    assert_same(convert("late.h5 early.h5 --events-from cut.csv", launcher=launcher), "kept.h5")
    convert("late.h5 early.h5", "set.h5", "per-product --extents attributes")
    assert_same(convert("set.h5 --events-from cut.csv"), "kept.h5")

    np.savetxt("runs.csv", [2], "%d", header="run", comments="")
    write_events("kept.h5", sorted(LATE))
    assert_same(convert("set.h5 --events-from runs.csv"), "kept.h5")
    for layout in "tree", "sharded --writers 2", "flat":
        convert(convert("late.h5 --events 9", "none.h5", layout) + " early.h5")
        assert_same("out.h5", "early.h5")
    np.savetxt("events.csv", [2], "%d", header="evt", comments="")
    refused("set.h5 --events-from events.csv", "has no column 'run'")
    refused("set.h5 --events 2 --whole mc/particles", "name both or neither with --whole")
    refused("set.h5 --events 2 --whole mc/extent", "nearest: mc/extents")


def write_exposure(name, subrun, events, pot, **tables):
    with h5py.File(name, "w") as file:
        add_table(file, "spill", [(1, subrun, e) for e in events])
        add_table(file, "exposure", [(1, subrun)], pot=[pot])
        add_table(file, "settings", [(1,)], voltage=[400])
        file["job/livetime"], file["meta/pot"], file.attrs["n_events"] = [pot], pot, 10
        for table, values in tables.items():
            add_table(file, table, [(1, subrun, e) for e in events], value=values)


def exposures(name):
    with h5py.File(name) as file:
        totals = file["exposure/pot"], file["job/livetime"], file["meta/pot"]
        return [np.sum(total[()]) for total in totals], np.sum(file.attrs["n_events"])


def check_exposure():
    write_exposure("a.h5", 1, [1, 2, 3, 4], 5.0)
    write_exposure("b.h5", 2, [1, 2], 5.0)
    assert exposures(convert("a.h5 b.h5")) == ([10, 10, 10], 20)
    assert len(read("out.h5", "settings/voltage")) == 1
    hslab("h5layout diff out.h5 a.h5 b.h5")

    convert("a.h5 --events 1:1:1-1:1:2", "first.h5", "master")
    convert("a.h5 --events 1:1:3-1:1:4", "second.h5", "tree")
    assert exposures(convert("second.h5 first.h5")) == ([5, 5, 5], 10)
    assert exposures(convert("second.h5 b.h5 first.h5")) == ([10, 10, 10], 20)
    convert("first.h5 b.h5", "mixed.h5")
    refused("mixed.h5 second.h5", "come from some of the same files")

    assert read(convert("a.h5 b.h5 --events 1:2"), "exposure/pot").tolist() == [5]
    assert read(convert("a.h5 b.h5 --events 1:2 --whole exposure"), "exposure/pot").sum() == 10

    write_exposure("other.h5", 1, [5, 6], 2.0)
    assert exposures(convert("a.h5 other.h5"))[0] == [7, 7, 7]
    write_exposure("same.h5", 1, [5, 6], 5.0)
    refused("a.h5 same.h5", "have the same rows for 1:1; use --repeated once")
    assert exposures(convert("a.h5 same.h5 --repeated once"))[0] == [5, 5, 5]
    assert exposures(convert("a.h5 same.h5 --repeated each"))[0] == [10, 10, 10]


def check_uniting(launcher=""):
    for subrun in 1, 2:
        write_exposure(f"reco{subrun}.h5", subrun, [1, 2], 5.0, reco=[subrun, 10])
        write_exposure(f"cvn{subrun}.h5", subrun, [2, 1], 5.0, cvn=[subrun, 20])
    convert("cvn2.h5 reco1.h5 reco2.h5 cvn1.h5", launcher=launcher)
    assert exposures("out.h5") == ([10, 10, 10], 20)
    assert read("out.h5", "spill/evt").ravel().tolist() == [1, 2, 1, 2]
    assert read("out.h5", "reco/value").tolist() == [1, 10, 2, 10]
    assert read("out.h5", "cvn/value").tolist() == [20, 1, 20, 2]
    assert read("out.h5", "cvn/evt.seq").ravel().tolist() == [0, 1, 2, 3]

    write_exposure("rival.h5", 1, [1, 2], 5.0, reco=[1, 11], cvn=[0, 0])
    refused("reco1.h5 rival.h5", "1:1:2 is in both reco1.h5 and rival.h5, with other rows of reco")
    refused("reco1.h5 cvn1.h5 reco1.h5", "1:1:1 is in both reco1.h5 and reco1.h5")


def check_attributes():
    for name, subrun, attributes in (
        ("a", 1, {"seed": np.int16(7), "host": "one", "odd": 1, "gain": [1, 2], "same": "x"}),
        ("b", 2, {"seed": 2.5, "host": np.bytes_("other"), "odd": "x", "gain": [3, 4], "new": 1}),
        ("mev", 3, {"energy_unit": "MeV"}),
        ("gev", 4, {"energy_unit": "GeV"}),
    ):
        with h5py.File(f"{name}.h5", "w") as file:
            hits = add_table(file, "hits", [(1, subrun, 1)], charge=[1.0])
            for holder in file, hits, hits["charge"], file.create_group("info"):
                holder.attrs.update(attributes)
    with h5py.File(convert("b.h5 a.h5")) as file:
        for path in "/", "hits", "hits/charge", "info":
            got = {key: np.array(value).tolist() for key, value in file[path].attrs.items()}
            wanted = {"seed": [7, 2.5], "host": ["one", "other"], "gain": [[1, 2], [3, 4]]}
            wanted |= {"odd#1": 1, "odd#2": "x", "same": "x", "new": 1}
            assert wanted.items() <= got.items(), got
    refused("mev.h5 gev.h5", "energy_unit")

    hslab("h5layout diff out.h5 a.h5 b.h5")
    with h5py.File("mev.h5", "r+") as file:
        file.attrs["best"] = file["hits/charge"].regionref[:1]
    assert "best@regions is text" in hslab("h5layout convert --to flat mev.h5 -o out.h5")
    with h5py.File("out.h5") as file:
        assert file.attrs["best@regions"] == "/hits/charge 0:1"
    for path, line in (
        ("hits", "hits: the attribute new differs\n"),
        ("hits/charge", "hits: the attribute new of charge differs\n"),
        ("/", "/: the attribute new differs\n"),
    ):
        with h5py.File(convert("a.h5 b.h5"), "r+") as file:
            file[path].attrs["new"] = 2
        assert hslab("h5layout diff out.h5 a.h5 b.h5", status=1) == line


def check_diff_of_types():
    for name, good, samples in (
        ("a", [True], [[1, 2]]),
        ("longer", [True], [[1, 2, 0]]),
        ("integer", np.ones(1, "i1"), [[1, 2]]),
    ):
        with h5py.File(f"{name}.h5", "w") as file:
            add_table(file, "hits", [(1, 1, 1)], good=good, samples=ragged(samples, "i2"))
    assert "samples differs in row 0 of 1:1:1" in hslab("h5layout diff a.h5 longer.h5", status=1)
    assert "good has another type" in hslab("h5layout diff a.h5 integer.h5", status=1)


def check_keys():
    with h5py.File("partial.h5", "w") as file:
        add_table(file, "spill", [(1, 1, 5), (1, 2, 6), (1, 2, 7)])
        file["cvn/run"], file["cvn/evt"], file["cvn/score"] = [1, 1], [7, 5], [70, 50]
    assert read(convert("partial.h5 --events 1:2"), "cvn/score").tolist() == [70]
    assert hslab("cat partial.h5:/cvn --events 1:1:5 -f score --no-header") == "50\n"
    with h5py.File("partial.h5", "r+") as file:
        file["spill/evt"][1] = 5
    refused("partial.h5", "/cvn has no 'subrun', and row 1 fits no single event")

    with h5py.File("loose.h5", "w") as file:
        file["run"], file["evt"], file["energy"] = [1, 1], [2, 1], [20, 10]
    refused("loose.h5", "run and evt look like keys")
    assert read(convert("loose.h5 --keys evt"), "energy").tolist() == [10, 20]

    for run in 2, 1:
        with h5py.File(f"obs{run}.h5", "w") as file:
            file["trigger"] = np.array([(run, 100)], [("obs_id", "i4"), ("event_id", "i8")])
    assert read(convert("obs2.h5 obs1.h5"), "trigger").tolist() == [(1, 100), (2, 100)]


def check_narrow_row_numbers():
    for event in 1, 2:
        with h5py.File(f"{event}.h5", "w") as file:
            file["MC/extents"] = np.array([(event, 99)], [("evt_number", "i4"), ("last_hit", "i1")])
            file["MC/hits"] = np.zeros(100, [("e", "f4")])
    assert read(convert("2.h5 1.h5"), "MC/extents").tolist() == [(1, 99), (2, 199)]


def check_broken_inputs():
    for name, subrun, events, waveforms in (
        ("a", 1, [1, 2], 2),
        ("short", 2, [1, 2, 3, 4], 3),
        ("killed", 3, [1, 2], 0),
        ("twice", 4, [1, 2, 1], 3),
    ):
        with h5py.File(f"{name}.h5", "w") as file:
            add_table(file, "spill", [(1, subrun, e) for e in events])
            if waveforms:
                add_table(file, "hits", [(1, subrun, 1)] * 2)
                file["raw/waveform"] = np.arange(waveforms)
    hslab("info a.h5 short.h5")
    refused("a.h5 short.h5", "short.h5:/raw has no keys and 3 rows")
    assert len(read(convert("a.h5 short.h5 --whole raw"), "raw/waveform")) == 5
    refused("a.h5 killed.h5", "raw has no keys and follows spill")
    said = hslab("h5layout convert --to flat a.h5 killed.h5 --products hits -o out.h5")
    assert "killed.h5 lacks the table hits, which a.h5 has" in said
    assert "lists the event 1:4:1 2 times" in hslab("h5layout verify twice.h5", status=1)

    with h5py.File("rivals.h5", "w") as file:
        add_table(file, "jets", [(1, 1, 2), (1, 1, 1)])
        add_table(file, "muons", [(1, 1, 1), (1, 1, 2)])
        file["scores"] = [20, 10]
    refused("rivals.h5", "could follow jets or muons")
    assert read(convert("rivals.h5 --follow scores=jets"), "scores").tolist() == [10, 20]


def check_pytables_index():
    """As PyTables looks a value up: by the slices' ranges and bounds, and then in their chunks."""
    size = 131072
    values = np.random.default_rng(1).integers(0, 1000, size + 3000)
    with h5py.File("a.h5", "w") as file:
        file["hits"] = np.rec.fromarrays(
            [np.arange(len(values))[::-1] // 9, values], names="event,q"
        )
        file.create_group("_i_hits/q")
    with h5py.File(convert("a.h5")) as file:
        column, index = file["hits"]["q"], file["_i_hits/q"]
        assert index.attrs["slicesize"] == size
        first, last = np.sort(column[:size]), np.sort(column[size:])
        for name, wanted in {
            "sorted": [first],
            "ranges": [first[[0, -1]]],
            "bounds": [first[1024::1024]],
            "abounds": first[::1024],
            "zbounds": first[1023::1024],
        }.items():
            np.testing.assert_array_equal(index[name], wanted)
        np.testing.assert_array_equal(column[index["indices"][0]], first)
        np.testing.assert_array_equal(column[index["indicesLR"][:3000]], last)
        np.testing.assert_array_equal(index["sortedLR"][:3004], [*last, *last[::1024], last[-1]])
        assert index["sortedLR"].attrs["nelements"] == 3000
