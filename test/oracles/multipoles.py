"""Multipoles of P(k), from numpy's full transform of a grid."""

import numpy as np
from flows import write
from particles import read
from scipy.special import eval_legendre

SIDES = 2.0, 3.0, 2.5


def make_grid():
    """Two fields, each smoothed along one axis, so that their power depends on direction."""
    noise = np.random.default_rng(2).random((12, 9, 10))
    write("grid.h5", a=noise + np.roll(noise, 1, 0), b=noise + np.roll(noise, 1, 2))


def check_grid(result, axis, low, high, count):
    grid, ours = read("grid.h5"), read(result)
    shape = grid["a"].shape
    along = [2 * np.pi * np.fft.fftfreq(n, side / n) for n, side in zip(shape, SIDES)]
    vectors = np.array(np.meshgrid(*along, indexing="ij"))
    k = np.linalg.norm(vectors, axis=0)
    mu = vectors["xyz".index(axis)] / np.where(k > 0, k, 1)

    # A mode and its conjugate count once together, and a mode that is its own counts once.
    own = (2 * np.indices(shape).T % shape == 0).all(axis=-1).T
    weights = np.where(own, 1, 0.5) * (k > 0)

    def total(values):
        bins = {"bins": int(count), "range": (float(low), float(high))}
        return np.histogram(k, weights=weights * values, **bins)[0]

    modes = total(1)
    np.testing.assert_array_equal(ours["modes"], modes)
    assert 0 < (modes == 0).sum() < 3
    modes[modes == 0] = np.nan
    np.testing.assert_allclose(ours["k"], total(k) / modes, rtol=1e-12)

    a, b = (np.fft.fftn(grid[name]) / grid[name].sum() for name in "ab")
    for pair, (first, second) in enumerate([(a, a), (a, b), (b, b)]):
        power = (first * second.conj()).real * np.prod(SIDES)
        for name, order in ("P", 0), ("P0", 0), ("P2", 2), ("P4", 4), ("P8", 8):
            expected = (2 * order + 1) * total(power * eval_legendre(order, mu)) / modes
            np.testing.assert_allclose(ours[name][pair], expected, rtol=1e-9, atol=1e-16)
