"""Benchmarks of the tools for tables."""

import h5py
import numpy as np
from harness import compare, generated, peer_command, require


def sort() -> None:
    """2^25 rows of an int64 key and three float64 columns"""
    table = generated("table.h5", f"table --rows {2**25}")
    peers = {"numpy": peer_command("sort", "peer.h5", table)}
    compare("sort", [f"hslab sort {table} --key id -o out.h5"], "out.h5", peers, "peer.h5")
    with h5py.File("out.h5") as ours, h5py.File("peer.h5") as theirs:
        require("sort", sum(np.count_nonzero(ours[c][:] != theirs[c][:]) for c in theirs))


CASES = [sort]
