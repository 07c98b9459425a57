"""The script that hslab apodize replaces.

usage: map_peers.py OUTPUT MASK RADIUS
"""

import sys

import healpy as hp
import numpy as np
import pymaster


def main(output: str, mask: str, radius: str) -> None:
    tapered = pymaster.mask_apodization(hp.read_map(mask, dtype=np.float64), float(radius), "C1")
    hp.write_map(output, tapered, dtype=np.float64, overwrite=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
