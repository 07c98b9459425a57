"""Benchmarks of bandpowers with errors, and with a pure B."""

import shlex
import sys
from pathlib import Path

import h5py
import healpy as hp
import numpy as np
from harness import compare, require
from sky_cases import SPECTRA, sky_maps, spectra_error

PEER = Path(__file__).resolve().with_name("error_peers.py")
NSIDE = 256


def smooth_mask() -> str:
    name = f"smooth-{NSIDE}.fits"
    height = np.abs(hp.pix2vec(NSIDE, np.arange(hp.nside2npix(NSIDE)))[2])
    weights = np.sin(np.pi / 2 * np.clip(5 * (height - 0.2), 0, 1)) ** 2
    hp.write_map(name, weights, dtype=np.float32, overwrite=True)
    return name


def beside_namaster(case: str, count: int, xspec: str = "", bandpower: str = "") -> None:
    maps, mask = sky_maps(count, NSIDE), smooth_mask()
    stages = [
        f"hslab xspec {' '.join(maps)} --mask {mask} {xspec}",
        f"hslab bandpower --bin-width 8 {bandpower} -o cl.h5",
    ]
    peer = shlex.join([sys.executable, str(PEER), case, "peer.npy", mask, *maps])
    compare(case, stages, "cl.h5", {"NaMaster": peer}, "peer.npy")


def errors() -> None:
    """bandpowers with errors of 2 IQU maps with one mask, nside 256"""
    beside_namaster("errors", 2, bandpower="--errors")
    with h5py.File("cl.h5") as file:
        ours = np.stack([file[f"sigma_{name}"][:] for name in SPECTRA], axis=1)
    require("errors", float(np.abs(ours / np.load("peer.npy") - 1).max()), 1e-7)


def pure() -> None:
    """pure-B bandpowers of 8 such maps"""
    beside_namaster("pure", 8, xspec="--pure-b")
    require("pure", spectra_error(np.load("peer.npy"), lowest=0), 1e-7)


CASES = [errors, pure]
