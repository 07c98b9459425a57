"""Benchmarks of the sky tools."""

import os
import shlex
from pathlib import Path
from typing import Any

import h5py
import healpy as hp
import numpy as np
from harness import compare, peer_command, require, run

SPECTRA = ["TT", "EE", "BB", "TE", "ET", "TB", "BT", "EB", "BE"]
CMB = "/usr/share/healpy/data/totcls.dat"


def sky_maps(count: int, nside: int) -> list[str]:
    """IQU maps of a CMB sky with some noise, in float32 as healpy writes them."""
    names = [f"sky-{nside}-{seed}.fits" for seed in range(count)]
    ell = np.arange(3 * nside)
    table = np.loadtxt(CMB)
    cl = [np.interp(ell, table[:, 0], column) / (ell * (ell + 1) + 1) for column in table.T[1:]]
    np.savetxt("cmb.txt", np.transpose([ell, *cl]))
    for seed, name in enumerate(names):
        if not Path(name).exists():
            recipe = f"--nside {nside} --lmax {ell[-1]} --spectrum cmb.txt --seed {seed}"
            run(f"hslab gen sky {recipe} -q -o new.fits")
            pixels = hp.read_map("new.fits", field=None)
            pixels += np.random.default_rng(seed).normal(0, 0.1, pixels.shape)
            hp.write_map("new.fits", pixels, dtype=np.float32, overwrite=True)
            Path("new.fits").rename(name)
    return names


def spectra_error(expected: Any, lowest: int = 2) -> float:
    """The largest difference from cl.h5, relative to sqrt(|XX YY|)."""
    with h5py.File("cl.h5") as file:
        ours = np.stack([file[name][:] for name in SPECTRA], axis=1)
        first, second = file["first"][:], file["second"][:]
    autos = np.abs(expected[first == second])
    scales = [autos[first, "TEB".index(s[0])] * autos[second, "TEB".index(s[1])] for s in SPECTRA]
    scale = np.sqrt(np.stack(scales, axis=1))
    return float(np.max(np.abs(ours - expected)[..., lowest:] / scale[..., lowest:]))


def maps_to_spectra(case: str, peer: str, count: int, nside: int) -> None:
    maps = sky_maps(count, nside)
    command = f"hslab xspec {' '.join(maps)} --lmax {2 * nside} --iter 0 -o cl.h5"
    peers = {peer: peer_command(peer, "peer.npy", 2 * nside, *maps)}
    native = os.environ.get("HSLAB_NATIVE_DUCC")
    if peer == "ducc" and native:
        peers["native ducc"] = f"env PYTHONPATH={shlex.quote(native)} {peers[peer]}"
    compare(case, [command], "cl.h5", peers, "peer.npy")
    require(case, spectra_error(np.load("peer.npy")), 1e-10)


def spectra() -> None:
    """spectra of 4 IQU maps, nside 512, lmax 1024, no iterations"""
    maps_to_spectra("spectra", "healpy", 4, 512)


def maps16() -> None:
    """spectra of 16 IQU maps, nside 1024, lmax 2048, no iterations"""
    maps_to_spectra("maps16", "ducc", 16, 1024)


def map1() -> None:
    """spectra of one such map"""
    maps_to_spectra("map1", "ducc", 1, 1024)


def map2048() -> None:
    """spectra of one IQU map, nside 2048, lmax 4096, no iterations"""
    maps_to_spectra("map2048", "ducc", 1, 2048)


def pairs() -> None:
    """all 2,080 pairs of 64 TEB sets of lmax 1024, from one HDF5 file"""
    if not Path("sets.h5").exists():
        for seed in range(64):
            sky = f"hslab gen sky --nside 512 --seed {seed}"
            run(f"{sky} | hslab alm --lmax 1024 --iter 0 -o set-{seed}.h5")
        run("hslab alm set-*.h5 -q -o sets.h5 && rm set-*.h5")
    peers = {"numpy": peer_command("gram", "peer.npy", "sets.h5")}
    compare("pairs", ["hslab xspec sets.h5 -o cl.h5"], "cl.h5", peers, "peer.npy")
    require("pairs", spectra_error(np.load("peer.npy").transpose(1, 2, 0)), 1e-12)


def bandpower() -> None:
    """bandpowers of 4 IQU maps with one mask, nside 256, 3 iterations"""
    maps = sky_maps(4, 256)
    height = np.abs(hp.pix2vec(256, np.arange(hp.nside2npix(256)))[2])
    hp.write_map("mask.fits", np.clip(5 * (height - 0.2), 0, 1), dtype=np.float32, overwrite=True)
    stages = [
        f"hslab xspec {' '.join(maps)} --mask mask.fits",
        "hslab bandpower --bin-width 8 -o cl.h5",
    ]
    peers = {"NaMaster": peer_command("namaster", "peer.npy", "mask.fits", *maps)}
    compare("bandpower", stages, "cl.h5", peers, "peer.npy")
    require("bandpower", spectra_error(np.load("peer.npy"), lowest=0), 1e-8)


CASES = [spectra, maps16, map1, map2048, pairs, bandpower]
