"""The benchmark of hslab join."""

import shlex
import sys
from pathlib import Path

import h5py
import numpy as np
from harness import compare, generated, require, run

PEERS = Path(__file__).resolve().with_name("join_peers.py")


def join() -> None:
    """two tables of 2^24 rows, each an int64 id and three float64 columns, in different orders"""
    left = generated("join-left.h5", f"table --rows {2**24}")
    right = "join-right.h5"
    if not Path(right).exists():
        run(f"hslab sort {left} --key x -q -o {right}")

    peers = {
        name: shlex.join([sys.executable, str(PEERS), f"{name}_join", "peer.h5", left, right])
        for name in ("duckdb", "polars")
    }
    stage = f"hslab join {left} --with {right} --key id --prefix r_ -o out.h5"
    compare("join", [stage], "out.h5", peers, "peer.h5")

    # The peers are free to give the rows in any order.
    with h5py.File("out.h5") as ours, h5py.File("peer.h5") as theirs:
        our_order, their_order = np.argsort(ours["id"][:]), np.argsort(theirs["id"][:])
        same = [np.array_equal(ours[c][:][our_order], theirs[c][:][their_order]) for c in theirs]
    require("join", same.count(False))


CASES = [join]
