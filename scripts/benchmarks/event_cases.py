"""Benchmarks of h5layout."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
from harness import CORES, compare, generated, measure, peer_command, print_row, require, run

LEVEL = 6  # NOvA's own, and ph5concat's default


def write_subrun(name: str, events: int, groups: int, full: int, packed: bool) -> None:
    """Like NOvA's: a group for each table, with (n, 1) columns of keys, counts and measurements."""
    rng = np.random.default_rng(events)
    style = {"compression": LEVEL, "shuffle": True, "maxshape": (None, 1)} if packed else {}
    with h5py.File(name, "w") as file:
        for g in range(groups):
            counts = rng.poisson((g < full) * (1 + g % 4), events) if g else np.ones(events, int)
            evt = np.repeat(np.arange(events, dtype="u4"), counts)
            columns = {"run": 0 * evt + 11981, "subrun": 0 * evt, "evt": evt}
            for c in range(3 if g >= full else 12):
                values = rng.exponential(10, len(evt))
                columns[f"value{c}"] = values.astype("f4" if c % 2 else "u2" if c % 4 else "i4")
            for column, values in columns.items():
                file.create_dataset(
                    f"rec.table{g}/{column}" if g else f"spill/{column}",
                    data=values[:, None],
                    chunks=(min(max(len(evt), 1), 2**18), 1) if packed else None,
                    **style,
                )


def subruns(stem: str, files: int, events: int, groups: int, full: int, packed: bool) -> list[str]:
    names = [f"{stem}_{k:03}.h5" for k in range(files)]
    if not Path(names[-1]).exists():
        write_subrun("model.h5", events, groups, full, packed)
        for k, name in enumerate(names):
            with h5py.File(shutil.copy("model.h5", name), "r+") as file:
                for g in range(full):
                    column = file[f"rec.table{g}/subrun" if g else "spill/subrun"]
                    column[:] = np.full(column.shape, k)
    return names


def merge(case: str, names: list[str]) -> None:
    peers = {"h5py": peer_command("merge_events", "peer.h5", LEVEL, *names)}
    if shutil.which("ph5_concat"):
        Path("list.txt").write_text("".join(f"{name}\n" for name in names))
        peers = {
            "ph5concat": f"{os.environ['MPIEXEC']} -n {CORES} ph5_concat -q -i list.txt "
            f"-o peer.h5 -k evt -z {LEVEL}",
            **peers,
        }
    convert = f"hslab h5layout convert --compress {LEVEL} {' '.join(names)} -o out.h5"
    theirs = compare(case, [f"{convert} --to flat"], "out.h5", peers, "peer.h5")
    with h5py.File("out.h5") as ours, h5py.File("peer.h5") as peer:
        require(
            case,
            sum(
                not np.array_equal(ours[table][column], peer[table][column])
                for table in peer
                for column in peer[table]
            ),
        )
    sizes = [Path(name).stat().st_size / 1e6 for name in ("out.h5", "peer.h5")]
    print(f"{case:10} {sizes[0]:.0f} MB, against {sizes[1]:.0f} MB from h5py")
    compare("sharded", [f"{convert} --to sharded --writers {CORES}"], "out.h5", theirs, "none")
    run("hslab h5layout diff out.h5 peer.h5 && hslab gen table -o out.h5")


def nova() -> None:
    """merge and index 16 compressed files that hold 1 GB, to flat and then to sharded"""
    merge("nova", subruns("nova", 16, 25000, 20, 20, True))


def groups() -> None:
    """the same for 200 small files, each with 1,000 groups of which 20 have rows"""
    merge("groups", subruns("groups", 200, 100, 1000, 20, True))


def copy() -> None:
    """merge and index 1 GB with no compression, beside cat"""
    names = " ".join(subruns("plain", 16, 25000, 20, 20, False))
    theirs = compare(
        "copy",
        [f"hslab h5layout convert --to flat {names} -o out.h5"],
        "out.h5",
        {"cat": f"cat {names} >peer.h5"},
        "peer.h5",
    )
    sharded = f"hslab h5layout convert --to sharded --writers {CORES} {names} -o out.h5"
    compare("sharded", [sharded], "out.h5", theirs, "none")
    limited = measure([f"{sharded} --memory 64M -q"], "out.h5")
    print_row("sharded", "hslab, --memory 64M", limited)
    run("hslab h5layout diff out.h5 " + names + " && hslab gen table -o out.h5")


def one_event() -> None:
    """hslab cat of one event out of ten million, start to exit"""
    source = generated("events.h5", f"events --rows {10**7}")
    for layout in "sqlite", "master", "sharded", "flat":
        run(f"hslab h5layout convert --to {layout} --compress 1 {source} -q -o out.h5")
        command = "hslab cat out.h5:/rec.hits --events 1:1:7654323"
        run(f"[ $({command} | wc -l) = 4 ]")
        print_row("one_event", layout, measure([command], "none", runs=10))


def layouts() -> None:
    """hslab h5layout bench on 20,000 events with ten products"""
    source = generated("simulated.h5", "events --rows 20000 --sequences 2 --tables 4")
    run(f"hslab h5layout bench {source} --writers {CORES} -q >&2")


def generators() -> None:
    """8 ranks that make and write 100,000 events, in 2, 3 and 4 sequences"""
    source = generated("generated.h5", "events --rows 100000 --sequences 3 --tables 4")
    run(f"$MPIEXEC -n 8 hslab h5layout bench {source} --sequences 2,3,4 -q >&2")


CASES = [nova, groups, copy, one_event, layouts, generators]
