"""The script that hslab near and group replace.

usage: near_peers.py OUTPUT PARTICLES CENTRES
"""

import sys

import h5py
import numpy as np
from scipy.spatial import cKDTree


def positions(name: str) -> np.ndarray:
    with h5py.File(name) as file:
        points: np.ndarray = file["Coordinates"][:].astype(float)
    points[points >= 100] -= 100
    return points


def stack(output: str, particles: str, centres: str) -> None:
    # Unbalanced trees are the quickest to build, and lone centres prune the most.
    tree = cKDTree(positions(particles), boxsize=100, balanced_tree=False, compact_nodes=False)
    around = cKDTree(positions(centres), boxsize=100, leafsize=1)
    np.save(output, around.count_neighbors(tree, np.geomspace(0.05, 3, 21), cumulative=False)[1:])


if __name__ == "__main__":
    stack(*sys.argv[1:])
