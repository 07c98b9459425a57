"""Windows, covariances, averages and pure B, from whole matrices of Wigner 3j symbols."""

from functools import cache
from itertools import combinations_with_replacement, product
from pathlib import Path

import h5py
import healpy as hp
import numpy as np
from astropy.io import fits
from bandpowers import EDGES, ELL, LMAX, binning, symbols
from skies import SPECTRA, assert_close, noise, write

NSIDE = 8
PARTNERS = {"EE": "BB", "BB": "EE", "EB": "BE", "BE": "EB"}
STARRED = {
    "EE": {"BE": 1, "EB": -1},
    "BB": {"BE": 1, "EB": -1},
    "EB": {"EE": 1, "BB": 1},
    "BE": {"EE": -1, "BB": -1},
}
THEORY = dict(zip(SPECTRA, np.outer([4, 1, 0.25, -1, -1, 0, 0, 0, 0], 1 / (ELL + 1))))
TWICE = np.sqrt(np.maximum((ELL + 2) * (ELL + 1) * ELL * (ELL - 1), 0))

X, Y, Z = hp.pix2vec(NSIDE, np.arange(12 * NSIDE**2))
MASKS = {
    "": np.ones_like(X),
    "north": np.clip(Z + 0.8, 0, 1) ** 2,
    "east": np.clip(Y + 0.9, 0, 1),
    "band": np.clip(3 * (np.abs(X) - 0.1), 0, 1),
}

# Each map's group, its masks for T and for P, and its beam in arcmin. Two of a's are alike.
SETS = [
    ("a", "north", "east", 0),
    ("b", "band", "band", 200),
    ("a", "north", "east", 0),
    ("b", "", "", 100),
    ("a", "east", "north", 150),
]


def pixels(s):
    return noise(NSIDE, 10) + noise(NSIDE, s)


def mask_name(s, field):
    return SETS[s][1 if field == "T" else 2]


def beam(s, field):
    return hp.gauss_beam(np.radians(SETS[s][3] / 60), LMAX, pol=True)[:, int(field != "T")]


def make_inputs():
    for name, weights in MASKS.items():
        if name:
            write(f"{name}.fits", weights)
    rows = ["map,group,mask,mask_pol,beam"]
    for s, (group, *masks, width) in enumerate(SETS):
        write(f"{s}.fits", pixels(s))
        files = [name and f"{name}.fits" for name in masks]
        rows.append(",".join([f"{s}.fits", group, *files, str(width)]))
    Path("list.csv").write_text("\n".join(rows))
    for s, row in enumerate(rows[1:]):
        Path(f"{s}.csv").write_text(f"{rows[0]}\n{row}")
    table = np.transpose([ELL, *(THEORY[name] for name in SPECTRA[:4])])
    np.savetxt("theory.txt", table, header="l TT EE BB TE")


def analyse_vector(maps):
    """With 3 iterations. healpy's E of spin 1 is that of the gradient."""
    alm = np.array(hp.map2alm_spin(maps, 1, LMAX))
    for _ in range(3):
        alm += hp.map2alm_spin(maps - hp.alm2map_spin(alm, NSIDE, 1, LMAX), 1, LMAX)
    return alm


def purification(s):
    w = hp.map2alm(MASKS[mask_name(s, "B")], LMAX)
    once = np.sqrt(ELL * (ELL + 1))
    w1 = np.dot([1, 1j], hp.alm2map_spin([hp.almxfl(w, -once), 0 * w], NSIDE, 1, LMAX))
    w2 = np.dot([1, 1j], hp.alm2map_spin([hp.almxfl(w, TWICE), 0 * w], NSIDE, 2, LMAX))
    p = np.dot([0, 1, 1j], pixels(s))
    vector = np.conj(w1) * p
    curl = analyse_vector(np.array([vector.real, vector.imag]))[1]
    scalar = hp.map2alm((np.conj(w2) * p).imag, LMAX)
    return hp.almxfl(hp.almxfl(curl, 2 * once) + scalar, (ELL > 1) / np.maximum(TWICE, 1))


@cache
def coefficients(s, pure):
    alm = hp.map2alm(pixels(s) * [MASKS[mask_name(s, field)] for field in "TEB"], LMAX)
    if pure:
        alm[2] += purification(s)
    return dict(zip("TEB", alm))


@cache
def observed(a, b, name, pure=()):
    return hp.alm2cl(coefficients(a, a in pure)[name[0]], coefficients(b, b in pure)[name[1]])


@cache
def product_alm(names):
    if not any(names):
        return np.sqrt(4 * np.pi) * (np.arange(hp.Alm.getsize(LMAX)) == 0) + 0j
    return hp.map2alm(np.prod([MASKS[name] for name in names], axis=0), LMAX)


@cache
def kernel(first, second, spins, parity=0):
    """For two products of masks."""
    power = hp.alm2cl(product_alm(first), product_alm(second))
    keep = (ELL[:, None, None] + ELL[:, None] + ELL) % 2 == parity
    return (symbols(spins[0]) * symbols(spins[1]) * keep) @ ((2 * ELL + 1) * power / (4 * np.pi))


def coupling(a, b, to, source, pure):
    masks = (mask_name(a, to[0]),), (mask_name(b, to[1]),)
    purified = [field == "B" and s in pure for s, field in zip((a, b), to)]
    spins = tuple(0 if field == "T" or p else 2 for field, p in zip(to, purified))
    if source == to:
        ratio = np.outer((ELL > 1) / np.maximum(TWICE, 1), TWICE)
        matrix = kernel(*masks, spins) * ratio ** sum(purified)
    elif source == PARTNERS.get(to) and not any(purified):
        matrix = kernel(*masks, spins, 1) * (1 if to[0] == to[1] else -1)
    else:
        return np.zeros((LMAX + 1, LMAX + 1))
    return matrix * (2 * ELL + 1) * beam(a, to[0]) * beam(b, to[1])


@cache
def estimator(a, b, pure):
    """The matrices that turn all nine observed spectra, and all nine true ones, into bandpowers."""
    matrix = np.block([[coupling(a, b, to, other, pure) for other in SPECTRA] for to in SPECTRA])
    average, spread = (np.kron(np.eye(len(SPECTRA)), part) for part in binning())
    decoupling = np.linalg.solve(average @ matrix @ spread, average)
    return decoupling, decoupling @ matrix


def symmetric(u, v):
    return (np.outer(u, v) + np.outer(v, u)) / 2


@cache
def term(*inputs):
    """Each of the two inputs is two sets and the name of a spectrum of theirs."""
    masks = [(mask_name(a, name[0]), mask_name(b, name[1])) for a, b, name in inputs]
    means = np.prod([np.mean(MASKS[first] * MASKS[second]) for first, second in masks])
    plain = symmetric(*(observed(*one) for one in inputs)) / means
    spins = tuple(0 if "T" in name else 2 for *_, name in inputs)
    if 0 in spins:
        return kernel(*masks, spins) * plain
    starred = [
        sum(sign * observed(a, b, other) for other, sign in STARRED[name].items())
        for a, b, name in inputs
    ]
    return kernel(*masks, spins) * plain - kernel(*masks, spins, 1) * symmetric(*starred) / means


def covariance(a, b, c, d):
    def block(x, y, z, v):
        return term((a, c, x + z), (b, d, y + v)) + term((a, d, x + v), (b, c, y + z))

    matrix = np.block([[block(*row, *column) for column in SPECTRA] for row in SPECTRA])
    return estimator(a, b, ())[0] @ matrix @ estimator(c, d, ())[0].T


def check_pair(file, row, pairs, pure):
    """One row of a file is the mean over some pairs of sets."""
    bins = len(EDGES) - 1
    values = [
        estimator(a, b, pure)[0] @ np.concatenate([observed(a, b, n, pure) for n in SPECTRA])
        for a, b in pairs
    ]
    assert_close(np.ravel([file[n][row] for n in SPECTRA]), np.mean(values, 0), "values", 1e-10)

    windows = np.mean([estimator(a, b, pure)[1] for a, b in pairs], 0)
    theory = windows @ np.concatenate(list(THEORY.values()))
    assert_close(np.ravel([file[f"theory_{n}"][row] for n in SPECTRA]), theory, "theory", 1e-10)

    def stored(to, source):
        name = to if to == source else f"{to}_from_{source}"
        return file["windows"][name][row] if name in file["windows"] else np.zeros((bins, LMAX + 1))

    ours = np.block([[stored(to, source) for source in SPECTRA] for to in SPECTRA])
    assert_close(ours, windows, "windows", 1e-10)


def check_file(name, estimates, pure=()):
    with h5py.File(name) as file:
        assert len(file["TT"]) == len(estimates)
        for row, pairs in enumerate(estimates):
            check_pair(file, row, pairs, pure)
        if pure:
            assert "sigma_TT" not in file
            return

        def between(first, second):
            return np.mean([covariance(*p, *q) for p, q in product(first, second)], 0)

        expected = np.block(
            [[between(first, second) for second in estimates] for first in estimates]
        )
        ours = file["covariance"][:]
        scale = np.sqrt(np.diag(expected))
        assert np.abs((ours - expected) / np.outer(scale, scale)).max() < 1e-9
        assert (ours == ours.T).all()
        errors = np.stack([file[f"sigma_{n}"][:] for n in SPECTRA], axis=1)
        np.testing.assert_allclose(errors.ravel(), scale, 1e-9)


def every_pair(sets):
    return [[pair] for pair in combinations_with_replacement(sets, 2)]


def cross_pairs():
    groups = [[s for s, one in enumerate(SETS) if one[0] == name] for name in "ab"]
    return [
        [(a, b) for a, b in product(first, second) if a != b]
        for first, second in combinations_with_replacement(groups, 2)
    ]


def check_results():
    check_file("pairs.h5", every_pair([0, 1, 3]))
    check_file("cross.h5", cross_pairs())
    check_file("pure.h5", every_pair([0, 1, 2]), pure=(0, 2))
    check_file("pure-cross.h5", cross_pairs(), pure=(0, 1, 2, 4))
    with fits.open("pairs.fits") as tables, h5py.File("pairs.h5") as file:
        for row, table in enumerate(tables[1:]):
            for name in "TB", "sigma_EB", "theory_ET":
                np.testing.assert_array_equal(table.data[name], file[name][row])


def check_wmap(result, expected):
    lines = Path(expected).read_text().splitlines()
    theirs = np.genfromtxt([line for line in lines if line[0] != "#"], names=True)
    with h5py.File(result) as file:
        for name in SPECTRA:
            np.testing.assert_allclose(file[f"sigma_{name}"][:].ravel(), theirs[name], 1e-7)


def make_coarse_mask():
    """One mask at two resolutions, and maps for both."""
    coarse = 1.0 * (np.random.default_rng(0).random(12 * 4**2) > 0.2)
    for nside in 4, 8:
        write(f"mask{nside}.fits", hp.ud_grade(coarse, nside))
        write(f"map{nside}.fits", noise(nside)[0])


def check_coarse_mask(result):
    """The error of the cross-spectrum of the two maps, in one bin from l = 2 to 5."""
    ell = ELL[:6]
    masks = [hp.read_map(f"mask{nside}.fits") for nside in (4, 8)]
    alm = [hp.map2alm(mask * noise(nside)[0], 5) for mask, nside in zip(masks, (4, 8))]
    coarse, fine = (hp.map2alm(mask, 10) for mask in masks)  # each is its own square

    def summed(first, second):
        power = hp.alm2cl(first, second) * (2 * ELL[:11] + 1) / (4 * np.pi)
        return (symbols(0)[:6, :6, :11] ** 2 @ power)[2:, 2:]

    def spectrum(a, b):
        return hp.alm2cl(alm[a], alm[b])[2:] / masks[0].mean()

    variance = np.mean(
        summed(coarse, fine) * symmetric(spectrum(0, 0), spectrum(1, 1))
        + summed(fine, fine) * symmetric(spectrum(0, 1), spectrum(0, 1))
    )
    gain = np.mean(summed(coarse, fine) @ (2 * ell[2:] + 1))
    with h5py.File(result) as file:
        np.testing.assert_allclose(file["sigma_TT"][1], np.sqrt(variance) / gain, 1e-10)


def make_e_only():
    """A sky with no B, and a smooth mask."""
    np.random.seed(0)
    ell = np.arange(96)
    spectrum = (ell > 1) * (ell < 48) / (ell + 1) ** 2
    write(
        "e.fits",
        hp.synfast([0 * ell, spectrum, 0 * ell, 0 * ell], 32, new=True)[1:],
        column_names=["Q", "U"],
    )
    height = np.abs(hp.pix2vec(32, np.arange(12288))[2])
    write("smooth.fits", np.sin(np.pi / 2 * np.clip(3 * (height - 0.2), 0, 1)) ** 2)


def make_simulations(count):
    """Skies with TT = 10 EE = 100 BB = 1 / l (l + 1), each observed in two noisy splits."""
    np.random.seed(0)
    ell = np.arange(96)
    spectra = np.outer([1, 0.1, 0.01, 0], (ell > 1) / np.maximum(ell * (ell + 1), 1))
    np.savetxt("theory.txt", np.transpose([ell, *spectra]), header="l TT EE BB TE")
    rows = ["map,group"]
    for number in range(int(count)):
        sky = hp.synfast(spectra, 32, new=True)
        write(f"sky{number}.fits", sky)
        for split in "ab":
            noisy = sky + np.random.normal(size=sky.shape) * [[0.6], [0.15], [0.15]]
            write(f"split{number}{split}.fits", noisy)
            rows.append(f"split{number}{split}.fits,{number}")
    Path("splits.csv").write_text("\n".join(rows))


def check_scatter(mask, *results):
    """Below l = 2 nside, the figures of hslab-bandpower(1), give or take the sampling error."""
    for result, name in product(results, SPECTRA[:4]):
        with h5py.File(result) as file:
            values, errors, theory = (file[s + name][:, :8] for s in ("", "sigma_", "theory_"))
        scatter = values.std(axis=0, ddof=1)
        ratios = errors.mean(axis=0) / scatter
        most = np.full(8, 1.15 if mask == "smooth" else 1.55)
        if mask == "smooth" and name == "BB":
            most = np.array([2.1, *[1.35] * 7])
        assert (ratios > 0.85).all() and (ratios < most).all(), (result, name, ratios)
        if mask == "smooth":
            assert (np.abs((values - theory).mean(axis=0)) < 0.25 * scatter).all(), (result, name)
