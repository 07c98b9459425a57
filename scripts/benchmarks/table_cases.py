"""Benchmarks of the tools for tables and particles."""

import shlex
import sys
from pathlib import Path

import h5py
import numpy as np
from harness import compare, difference, generated, measure, peer_command, print_row, require, run

GROUP_PEERS = Path(__file__).resolve().with_name("table_peers.py")


def sort() -> None:
    """2^25 rows of an int64 key and three float64 columns, in memory and with --memory 128M"""
    table = generated("table.h5", f"table --rows {2**25}")
    peers = {name: peer_command(f"{name}_sort", "peer.h5", table) for name in ("numpy", "polars")}
    for case, limit in ("sort", ""), ("spill", "--memory 128M"):
        others: dict[str, str] = {} if limit else peers
        compare(
            case,
            [f"hslab sort {table} --key id {limit} -o out.h5"],
            "out.h5",
            others,
            "peer.h5",
        )
        require(case, sum(difference(column) for column in ("id", "x", "y", "z")))


def growth() -> None:
    """sorting 3 and 30 million rows with random, sorted, reversed, constant or clustered keys"""
    for kind in "random", "sorted", "reversed", "constant", "clustered":
        times = []
        for rows in 3 * 10**6, 3 * 10**7:
            keys = np.random.default_rng(1).integers(0, 2**62, rows)
            keys = {
                "sorted": np.arange(rows),
                "reversed": -np.arange(rows),
                "constant": 0 * keys,
                "clustered": keys >> keys % 62,
            }.get(kind, keys)
            with h5py.File("keys.h5", "w") as file:
                file.update(id=keys, x=keys / 3)
            times.append(measure(["hslab sort keys.h5 --key id -q -o out.h5"], "out.h5"))
        print_row("growth", kind, times[1], f"{times[1].seconds / times[0].seconds:.1f}x the time")


def group() -> None:
    """a sum and a mean of 2^24 rows, by 1,000 keys, by 2^20, and by keys that are all distinct"""
    table = "groups.h5"
    if not Path(table).exists():
        rows, rng = 2**24, np.random.default_rng(1)
        with h5py.File(table, "w") as file:
            file.update(few=rng.integers(0, 1000, rows), many=rng.integers(0, 2**20, rows))
            file.update(all=rng.integers(0, 2**62, rows), x=rng.random(rows), y=rng.random(rows))

    for key in "few", "many", "all":
        case = f"group_{key}"
        peers = {
            name: shlex.join(
                [sys.executable, str(GROUP_PEERS), f"{name}_group", "peer.h5", table, key]
            )
            for name in ("duckdb", "polars")
        }
        stage = f"hslab group {table} --by {key} --sum x --mean y -o out.h5"
        compare(case, [stage], "out.h5", peers, "peer.h5")
        require(case, sum(difference(column) for column in (key, "sum_x", "mean_y")), 1e-8)


def friends() -> None:
    """friends of friends on 2^23 clustered points"""
    points = generated("clustered.h5", f"particles --rows {2**23}")
    peers = {"scipy": peer_command("friends", "peer.h5", points)}
    compare(
        "friends", [f"hslab label {points} --fof 0.2 --bare -o out.h5"], "out.h5", peers, "peer.h5"
    )
    require("friends", difference("label"))


def power() -> None:
    """a CIC deposit of 2^24 particles on 512^3, and its P(k)"""
    points = generated("particles.h5", f"particles --rows {2**24}")
    stages = [f"hslab deposit {points} --size 512", "hslab xspec -o out.h5"]
    compare(
        "power", stages, "out.h5", {"scipy": peer_command("power", "peer.npy", points)}, "peer.npy"
    )
    with h5py.File("out.h5") as ours:
        require("power", np.abs(ours["P"][0] / np.load("peer.npy") - 1).max(), 1e-8)


def halo() -> None:
    """one uniform halo of a million members, the hardest shape in which to find the most bound"""
    if not Path("halo.h5").exists():
        ball = "--sphere 0.5,0.5,0.5,0.5 --define label=0"
        run(f"hslab gen table --rows 1910000 | hslab save {ball} -o halo.h5")
    print_row("halo", "hslab alone", measure(["hslab halos halo.h5 -q -o out.h5"], "out.h5"))


CASES = [sort, growth, group, friends, power, halo]
