"""Benchmarks of the tools that make sky maps."""

import shlex
import sys
from pathlib import Path

import healpy as hp
import numpy as np
from harness import compare, require

PEER = Path(__file__).resolve().with_name("map_peers.py")


def sharp_mask(nside: int) -> str:
    """A galactic cut with a wavy edge, and 500 holes with a radius of half a degree."""
    name = f"sharp-{nside}.fits"
    if not Path(name).exists():
        lon, lat = hp.pix2ang(nside, np.arange(hp.nside2npix(nside)), lonlat=True)
        mask = np.abs(lat) > 15 + 5 * np.cos(np.radians(lon)) + 2 * np.sin(np.radians(7 * lon))
        for centre in np.random.default_rng(0).normal(size=(500, 3)):
            mask[hp.query_disc(nside, centre / np.linalg.norm(centre), np.radians(0.5))] = False
        hp.write_map(name, mask, dtype=np.float32)
    return name


def apodize() -> None:
    """a C1 taper of 5 degrees, nside 512"""
    mask = sharp_mask(512)
    peers = {"NaMaster": shlex.join([sys.executable, str(PEER), "peer.fits", mask, "5"])}
    command = f"hslab apodize {mask} --radius 5 -o out.fits"
    compare("apodize", [command], "out.fits", peers, "peer.fits")
    difference = hp.read_map("out.fits") - hp.read_map("peer.fits")
    require("apodize", float(np.abs(difference).max()), 1e-10)


CASES = [apodize]
