"""Benchmarks of stacked profiles, and of P(k) straight from particles."""

import shlex
import sys
from pathlib import Path

import h5py
import numpy as np
from harness import compare, generated, peer_command, require, run

PEERS = Path(__file__).resolve().with_name("near_peers.py")


def stack() -> None:
    """a stacked profile out to 3% of the box around 10,000 of 2^24 particles: 21 million pairs"""
    points = generated("particles.h5", f"particles --rows {2**24}")
    if not Path("centres.h5").exists():
        run(f"hslab save {points} --where 'ParticleIDs <= 10000' -f Coordinates -q -o centres.h5")
    stages = [
        f"hslab near {points} --points centres.h5 --radius 3",
        "hslab group --by radius --bins 0.05:3:20:log -o out.h5",
    ]
    peer = shlex.join([sys.executable, str(PEERS), "peer.npy", points, "centres.h5"])
    compare("stack", stages, "out.h5", {"scipy": peer}, "peer.npy")
    with h5py.File("out.h5") as ours:
        require("stack", np.abs(ours["count"][:] - np.load("peer.npy")).max())


def pk() -> None:
    """P(k) of 2^24 particles on 512^3, with no mesh in a file"""
    points = generated("particles.h5", f"particles --rows {2**24}")
    peers = {"scipy": peer_command("power", "peer.npy", points)}
    compare("pk", [f"hslab xspec {points} --size 512 -o out.h5"], "out.h5", peers, "peer.npy")
    with h5py.File("out.h5") as ours:
        require("pk", np.abs(ours["P"][0] / np.load("peer.npy") - 1).max(), 1e-8)


CASES = [stack, pk]
