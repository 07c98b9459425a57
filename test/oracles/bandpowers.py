"""Bandpowers by the MASTER method as it is usually written, with Wigner 3j symbols."""

from functools import cache
from itertools import combinations_with_replacement
from math import factorial, sqrt
from pathlib import Path

import h5py
import healpy as hp
import numpy as np
from scipy.optimize import brentq
from skies import SPECTRA, assert_close, noise, write

LMAX = 23
ELL = np.arange(LMAX + 1)
EDGES = [2, 5, 9, 16, 24]


def make_gaussian_beams(*widths):
    for width in widths:
        np.savetxt(f"{width}.txt", hp.gauss_beam(np.radians(float(width) / 60), 95))


def check_wmap(result, expected):
    ours, theirs = (np.genfromtxt(name, names=True) for name in (result, expected))
    assert ours.dtype.names == (*theirs.dtype.names, "first_name", "second_name")
    np.testing.assert_array_equal(
        ours[["first", "second", "ell"]], theirs[["first", "second", "ell"]]
    )
    table = theirs.reshape(3, -1)
    for name in SPECTRA:
        scale = np.sqrt(np.abs(table[name[0] * 2][[0, 0, 2]] * table[name[1] * 2][[0, 2, 2]]))
        assert np.max(np.abs(ours[name] - theirs[name]) / scale.ravel()) < 1e-8, name


def inputs():
    """Each map's pixels, and its weights and beams for T and for P. The last has bad Q pixels."""
    x, _, z = hp.pix2vec(8, np.arange(768))
    north, band = np.clip(z + 0.8, 0, 1), 1.0 * (np.abs(x) > 0.2)
    holed = noise(8, 2)
    holed[1, 100:160] = hp.UNSEEN
    return [
        (noise(8, 0), north, north, hp.gauss_beam(np.radians(90.5 / 60), LMAX, pol=True).T),
        (noise(8, 1), band, band, [1 / (1 + ELL / 30)] * 2),
        (holed, None, 1.0 * (holed[1] != hp.UNSEEN), np.ones((2, LMAX + 1))),
    ]


def make_maps(directory):
    Path(directory).mkdir()
    sets = inputs()
    for name, (pixels, *_) in zip("abc", sets):
        write(f"{directory}/{name}.fits", pixels)
    write(f"{directory}/north.fits", sets[0][1])
    write(f"{directory}/band.fits", sets[1][1])
    longer = np.arange(LMAX + 20)
    np.savetxt(
        f"{directory}/beam.txt", np.transpose([longer, 1 / (1 + longer / 30)]), header="l b_l"
    )


def three_j(a, b, c, m):
    """(a b c; m -m 0), by Racah's formula."""
    if not abs(a - b) <= c <= a + b or m > min(a, b):
        return 0
    f = factorial
    total = 0
    for k in range(a + b - c + 1):
        terms = [k, a + b - c - k, a - m - k, b - m - k, c - b + m + k, c - a + m + k]
        if min(terms) >= 0:
            total += (-1) ** k * (f(a + b + c) // np.prod([f(t) for t in terms], dtype=object))
    square = f(a + b - c) * f(a - b + c) * f(b + c - a) * f(a + m) * f(a - m) * f(b + m) * f(b - m)
    return (-1) ** (a + b) * total / f(a + b + c) * sqrt(square * f(c) ** 2 / f(a + b + c + 1))


@cache
def symbols(m):
    span = range(LMAX + 1)
    return np.array([[[three_j(a, b, c, m) for c in span] for b in span] for a in span])


def mask_alm(weights):
    if weights is None:
        return np.sqrt(4 * np.pi) * (np.arange(hp.Alm.getsize(LMAX)) == 0) + 0j
    return hp.map2alm(weights, LMAX)


def binned_coupling(first, second, beams, spins, parity):
    power = hp.alm2cl(mask_alm(first), mask_alm(second))
    keep = (ELL[:, None, None] + ELL[:, None] + ELL) % 2 == parity
    matrix = (symbols(spins[0]) * symbols(spins[1]) * keep) @ ((2 * ELL + 1) * power)
    return binning()[0] @ (matrix * (2 * ELL + 1) / (4 * np.pi) * beams) @ binning()[1]


def binning():
    inside = np.array([(low <= ELL) & (ELL < high) for low, high in zip(EDGES, EDGES[1:])])
    scale = np.maximum(ELL * (ELL + 1), 1) / (2 * np.pi)
    return inside * scale / inside.sum(axis=1, keepdims=True), (inside / scale).T


def decoupled(a, b):
    alm = [hp.map2alm(p * [np.ones(768) if t is None else t, w, w], LMAX) for p, t, w, _ in (a, b)]
    cl = {
        x + y: binning()[0] @ hp.alm2cl(alm[0][i], alm[1][j])
        for i, x in enumerate("TEB")
        for j, y in enumerate("TEB")
    }
    result = {}
    for name in "TT", "TE", "TB", "ET", "BT":
        p, q = (int(field != "T") for field in name)
        beams = a[3][p] * b[3][q]
        result[name] = np.linalg.solve(
            binned_coupling(a[1 + p], b[1 + q], beams, (2 * p, 2 * q), 0), cl[name]
        )
    beams = a[3][1] * b[3][1]
    even, odd = (binned_coupling(a[2], b[2], beams, (2, 2), parity) for parity in (0, 1))
    for x, y, sign in ("EE", "BB", 1), ("EB", "BE", -1):
        matrix = np.block([[even, sign * odd], [sign * odd, even]])
        result[x], result[y] = np.split(np.linalg.solve(matrix, np.concatenate([cl[x], cl[y]])), 2)
    return result


def make_offsets():
    """White noise with means that move its first bandpower by 0.9 and 1.5 sampling errors."""
    mask = 1.0 * (np.abs(hp.pix2vec(16, np.arange(3072))[2]) > 0.3)
    plain = noise(16)[0]
    plain -= plain[mask > 0].mean()

    # The coupling of l' to l is the integral of the mask's correlation function times P_l P_l'.
    ell = np.arange(48)
    nodes, weights = np.polynomial.legendre.leggauss(80)
    legendre = np.polynomial.legendre.legvander(nodes, 47)
    correlation = legendre @ ((2 * ell + 1) * hp.anafast(mask)) / (4 * np.pi)
    coupling = legendre.T @ (legendre * (weights * correlation)[:, None]) * (ell + 0.5)
    inside = np.array([(low <= ell) & (ell < low + 8) for low in range(2, 42, 8)])

    def first_bandpower(offset):
        pseudo = hp.anafast((plain + offset) * mask)
        return np.linalg.solve(inside @ coupling @ inside.T, inside @ pseudo)[0]

    level = first_bandpower(0)
    error = level * np.sqrt(2 / ((10**2 - 2**2) * mask.mean()))
    for name, errors in ("under", 0.9), ("over", 1.5):
        offset = brentq(lambda x, n=errors: first_bandpower(x) - level - n * error, 0, 10)
        write(f"{name}.fits", plain + offset)
    write("mask.fits", mask)
    write("plain.fits", plain)
    write("large.fits", plain + 100)
    write("holed.fits", np.where(mask > 0, plain + 100, hp.UNSEEN))


def check_three_j(result):
    with h5py.File(result) as file:
        assert list(file["names"]) == [b"first one", b"b.fits", b"c.fits"]
        assert list(file["ell"]) == [3, 6.5, 12, 19.5]
        for row, (a, b) in enumerate(combinations_with_replacement(inputs(), 2)):
            for name, expected in decoupled(a, b).items():
                assert_close(file[name][row], expected, f"{name} of pair {row}", 1e-10)
