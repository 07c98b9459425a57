"""Row numbers in merges and skims, checked against the file that h5py writes for the result."""

import h5py
import numpy as np
from events import add_table
from merges import EARLY, LATE, assert_same, convert, hslab, read, refused

DECLARED = (
    "--pointer spill:+mult=photons --pointer spill:a,b=flashes --pointer tracks:seed=hits "
    "--pointer clusters:owner=tracks"
)


def write_events(name, keys):
    """Tables with from 0 to 3 rows for each event, and less usual ways of pointing to them."""
    counts = np.array([key[2] % 4 for key in keys])
    ends = np.cumsum(counts)
    starts = ends - counts
    owners = np.repeat(np.arange(len(keys)), counts)
    rows = np.arange(len(owners))
    row_keys = np.reshape(keys, (-1, 3))[owners]
    within = rows - starts[owners]
    values = row_keys[:, 2] + within / 8
    mirrored = ends[owners] - 1 - within

    with h5py.File(name, "w") as file:
        spill = add_table(file, "spill", keys, mult=counts, a=starts, b=ends)
        spill["firstDigit"], spill["nDigits"] = starts, counts
        spill["first_cell"], spill["last_cell"] = starts + 1, ends
        spill["pulse_range"] = np.stack([starts, ends], 1)
        spill["event_index"] = np.arange(len(keys))
        for table in "Digits", "cells", "pulses", "photons", "flashes":
            file[f"{table}/value"] = values
        file["jets/pt"], file["jets/offsets"] = values, starts
        file["taus/pt"], file["taus/counts"] = values, counts
        file["rings"], file["rings_index"] = values, np.stack([starts, ends], 1)

        hits = add_table(file, "hits", row_keys, charge=values, sensor_index=within)
        hits["parent_index"] = np.where(within > 0, rows - 1, -1)
        file["sensors/x"] = np.arange(5.0)
        tracks = add_table(file, "tracks", row_keys, leading_hit_row=mirrored, seed=mirrored)
        tracks["hit_indices"] = np.stack([rows, mirrored, rows], 1)
        tracks["fortran_hit_idx"] = mirrored + 1
        tracks["local_hit_index"], tracks["best_hit_index"] = within, within
        tracks["track_index"] = 3 * within
        file["steps/track_index"], file["steps/value"] = np.repeat([rows, values], 2, 1).astype(int)
        file["clusters/owner"] = np.repeat(rows, 3)


def check_conventions(launcher=""):
    write_events("late.h5", LATE)
    write_events("early.h5", EARLY)
    write_events("all.h5", sorted(LATE + EARLY))
    convert(f"late.h5 early.h5 {DECLARED}", launcher=launcher)
    assert_same_events("out.h5", "all.h5")
    hslab(f"h5layout diff out.h5 late.h5 early.h5 {DECLARED}")

    kept = [(1, 5, 4), (1, 5, 7), (2, 1, 3), (2, 1, 6), (2, 1, 8)]
    write_events("kept.h5", kept)
    np.savetxt("cut.csv", kept, "%d", ",", header="Run,subrun,event", comments="")
    convert("late.h5 early.h5 " + DECLARED, "set.h5", "sharded --writers 2")
    for inputs in "late.h5 early.h5", "set.h5":
        convert(f"{inputs} --events-from cut.csv {DECLARED}", launcher=launcher)
        assert_same_events("out.h5", "kept.h5")


def assert_same_events(name, expected_name):
    """Each of the two inputs keeps its own copy of the sensors."""
    with h5py.File(expected_name, "r+") as file:
        del file["sensors/x"]
        file["sensors/x"] = np.tile(np.arange(5.0), 2)
    assert_same(name, expected_name)


def write_tracks(name, subrun, events, **columns):
    with h5py.File(name, "w") as file:
        keys = [(1, subrun, event) for event in events]
        add_table(file, "hits", keys, charge=10 * subrun + np.arange(len(keys)))
        if columns:
            add_table(file, "tracks", keys, **columns)


def check_doubts():
    for events, numbers, renumbered, options in (
        ([1, 1], [1, 0], [1, 0, 3, 2], ""),  # each file has one event
        ([1, 1, 2], [1, 0, 0], [1, 0, 3, 2], "--events-from first.csv"),
        ([1, 2, 3], [2, 0, 1], [2, 0, 1, 5, 3, 4], ""),  # they point into other events
    ):
        write_tracks("a.h5", 1, events, hit_index=numbers)
        write_tracks("b.h5", 2, events, hit_index=numbers)
        np.savetxt("first.csv", [(1, 1, 1), (1, 2, 1)], "%d", header="run subrun evt", comments="")
        inputs = f"b.h5 a.h5 {options}"
        refused(inputs, "--pointer tracks:hit_index=hits, and if not, --pointer tracks:hit_index=")
        convert(f"{inputs} --pointer tracks:hit_index=hits")
        assert read("out.h5", "tracks/hit_index").tolist() == renumbered
        convert(f"{inputs} --pointer tracks:hit_index=none")
        assert read("out.h5", "tracks/hit_index").tolist() == 2 * renumbered[: len(renumbered) // 2]

    assert read(convert("a.h5"), "tracks/hit_index").tolist() == [2, 0, 1]
    refused("a.h5 --events 1:1:1 --pointer tracks:hit_index=hits", "name both with --whole")
    refused("a.h5 --pointer tracks:hit_idx=hits", "nearest: hit_index")
    refused("a.h5 --pointer hits:charge=tracks", "points to rows that tracks lacks")
    hslab("h5layout convert --to flat a.h5 --pointer tracks=hits -o out.h5", status=2)

    write_tracks("a.h5", 1, [1, 1, 1], first_hit=[0, 2, 0], last_hit=[1, 2, 0])
    write_tracks("b.h5", 2, [1, 1], first_hit=[1, 0], last_hit=[1, 0])
    refused("a.h5 b.h5", "--pointer tracks:first_hit,last_hit=none")
    convert("a.h5 b.h5 --pointer tracks:first_hit=hits")
    assert read("out.h5", "tracks/last_hit").tolist() == [1, 2, 0, 4, 3]


def check_weak_evidence():
    """Lengths that are equal by chance, ranges with gaps, and rows in a file with no keys."""
    for name, subrun in ("a", 1), ("b", 2):
        with h5py.File(f"{name}.h5", "w") as file:
            add_table(file, "spill", [(1, subrun, 2), (1, subrun, 1)], start=[0, 3], stop=[2, 4])
            file["pulses"] = 10 * subrun + np.arange(5)
            file["rings"], file["rings_index"] = [subrun, 7], [[0, 2], [2, 0]]
            file["header"] = np.array((3, 2.5), [("version", "i4"), ("pot", "f8")])
    refused("b.h5 a.h5", "use --pointer spill:start=pulses")
    with h5py.File(convert("b.h5 a.h5 --pointer spill:start=pulses")) as file:
        ranges = zip(file["spill/start"], file["spill/stop"])
        assert [file["pulses"][a:b].tolist() for a, b in ranges] == [[13], [10, 11], [23], [20, 21]]
        assert file["rings"][:].tolist() == [1, 7, 2, 7]
        assert file["rings_index"][:].tolist() == [[0, 0], [0, 2], [2, 0], [2, 2]]
        assert file["header"]["pot"].sum() == 5

    with h5py.File("scores.h5", "w") as file:
        file["scores"] = [0.2, 0.1]
    refused("a.h5 scores.h5", "scores.h5:/scores has as many rows as spill")
    assert read(convert("a.h5 scores.h5 --whole scores"), "scores").tolist() == [0.2, 0.1]


def check_copies(launcher=""):
    """A later program has copied the hits, and its tracks point into its own copy."""
    write_tracks("raw.h5", 2, [2, 1, 1])
    write_tracks("reco.h5", 2, [2, 1, 1], hit_index=[0, 2, 1], best_hit_index=[0, 1, 0])
    for inputs in "raw.h5 reco.h5", "reco.h5 raw.h5":
        convert(inputs, launcher=launcher)
        assert read("out.h5", "hits/charge").tolist() == [21, 22, 20]
        assert read("out.h5", "tracks/hit_index").tolist() == [1, 0, 2]
        assert read("out.h5", "tracks/best_hit_index").tolist() == [1, 0, 0]

    for subrun, names in (1, ["brem", "ioni"]), (2, ["decay", "brem"]), (3, ["brem", "ioni"]):
        with h5py.File(f"{subrun}.h5", "w") as file:
            add_table(file, "steps", [(1, subrun, 2), (1, subrun, 1)], process_index=[0, 1])
            file["processes"] = np.array(names, "S5")
    convert("2.h5 3.h5 1.h5", launcher=launcher)
    names = read("out.h5", "processes")[read("out.h5", "steps/process_index")]
    assert names.tolist() == [b"ioni", b"brem", b"brem", b"decay", b"ioni", b"brem"]


def check_other_keys():
    for name, subruns in ("late", [5, 4, 6]), ("early", [2, 1]):
        with h5py.File(f"{name}.h5", "w") as file:
            add_table(file, "spill", [(1, s, e) for s in subruns for e in (1, 2)])
            add_table(file, "subruns", [(1, s) for s in subruns])
            file["beam/current"] = 10 * np.array(subruns)
            rows = [(1, s, e) for s in subruns for e in (2, 1)]
            file["cvn"] = np.array(rows, [("run", "i4"), ("SubRun", "i4"), ("event", "i4")])
            file.attrs["pot"] = 5
    assert read(convert("late.h5 early.h5"), "beam/current").tolist() == [10, 20, 40, 50, 60]
    convert("late.h5 early.h5 --events 1:2:2-1:4:1", "middle.h5")
    assert read("middle.h5", "beam/current").tolist() == [20, 40]
    assert read("middle.h5", "cvn").tolist() == [(1, 2, 2), (1, 4, 1)]
    hslab("h5layout verify middle.h5")

    convert("late.h5 --events 1:6 --follow beam=subruns", "last.h5")
    refused("middle.h5 last.h5", "attributes 'pot' may overlap")
