"""Maps, coefficients and spectra, made and checked with healpy."""

from functools import cache
from itertools import combinations_with_replacement
from pathlib import Path

import h5py
import healpy as hp
import numpy as np
from astropy.io import fits

SPECTRA = ["TT", "EE", "BB", "TE", "ET", "TB", "BT", "EB", "BE"]


def noise(nside, seed=0):
    return np.random.default_rng(seed).normal(size=(3, 12 * nside**2))


def write(name, pixels, **options):
    hp.write_map(name, pixels, dtype=np.float64, **options)


def compare_fortran(file, pair, table, names):
    """Within 1e-6 of sqrt(XX YY), from l = 2."""
    first, second = file["first"][:], file["second"][:]
    autos = [np.flatnonzero((first == s) & (second == s))[0] for s in (first[pair], second[pair])]
    for name, expected in zip(names, np.atleast_2d(hp.read_cl(table))):
        scale = np.sqrt(file[name[0] * 2][autos[0], 2:] * file[name[1] * 2][autos[1], 2:])
        assert np.max(np.abs(file[name][pair, 2:] - expected[2:]) / scale) < 1e-6, name


def check_fortran(result, table):
    with h5py.File(result) as file:
        compare_fortran(file, 0, table, ["TT", "EE", "BB", "TE", "TB", "EB"])


def check_wmap(result, directory):
    table = directory + "/cl_wmap_band_iqumap_r9_7yr_{}_v4_udgraded32_{}_lmax64_rmmono_3iter.fits"
    check_fortran(result, table.format("W", "IQU"))
    with h5py.File(result) as file:
        assert (list(file["first"]), list(file["second"])) == ([0, 0, 1], [0, 1, 1])
        assert list(file["ell"]) == list(range(65))
        assert [b"_W_" in name for name in file["names"]] == [True, False]
        assert all(file[name].shape == (3, 65) for name in SPECTRA)
        compare_fortran(file, 1, table.format("WVxspec", "II"), ["TT"])


def assert_close(ours, expected, name, tolerance=1e-11):
    np.testing.assert_allclose(ours, expected, 0, tolerance * np.abs(expected).max(), err_msg=name)


def stored_alm(name):
    """The first set of an HDF5 file, in healpy's order."""
    with h5py.File(name) as file:
        lmax, mmax = file.attrs["lmax"], file.attrs["mmax"]
        values = file["alm/0"][:].view(complex)[..., 0]
    order = [hp.Alm.getidx(lmax, n, m) for n in range(lmax + 1) for m in range(min(n, mmax) + 1)]
    return values[:, np.argsort(order)]


def check_real_files(*names):
    columns = {"many_columns": (1, 2, 3), "hpx_ccube_explicit": 0}
    for number, name in enumerate(names):
        stem, ours = Path(name).name.split(".")[0], stored_alm(f"{number}.h5")
        if "lm" in stem.split("_")[0][-3:] and "column" not in stem:
            with fits.open(name) as file:
                expected = [hp.read_alm(name, hdu) for hdu in range(1, len(file))]
        else:
            if stem == "hpx_ccube_explicit":
                table, pixels = fits.getdata(name, 1), np.zeros(12 * 16**2)
                pixels[hp.nest2ring(16, table["PIX"])] = table["CHANNEL0"]
            else:
                pixels = hp.read_map(name, columns.get(stem))
            pixels = np.atleast_2d(np.where(hp.mask_bad(pixels), 0, pixels)).astype(float)
            if len(pixels) == 2:
                expected = hp.map2alm([0 * pixels[0], *pixels], 8, iter=0)[1:]
            else:
                expected = np.atleast_2d(hp.map2alm(np.squeeze(pixels), 8, iter=0))
        assert_close(ours, expected, name)


def make_noise(*nsides):
    for nside in nsides:
        write(f"noise{nside}.fits", noise(int(nside)), fits_IDL=False)


@cache
def analysed(nside, lmax, mmax, iterations):
    return hp.map2alm(noise(nside), lmax, mmax, iter=iterations)


def check_alm(*results):
    """Each result is called 'NSIDE LMAX MMAX ITERATIONS ...'."""
    assert results
    for result in results:
        expected = analysed(*map(int, result.split()[:4]))
        assert_close(hp.read_alm(result, (1, 2, 3)), expected, result, 1e-10)


def mixed_sets():
    alm = [hp.map2alm(noise(8, seed), 20) for seed in range(3)]
    short = hp.map2alm(noise(8, 3), 20)
    short[:, hp.Alm.getlm(20)[1] > 5] = 0
    parts = [(0, "TEB"), (1, "T"), (1, "TEB"), (2, "EB"), (3, "TEB"), (2, "TEB"), (0, "TEB")]
    return [{f: [*alm, short][k]["TEB".index(f)] for f in fields} for k, fields in parts]


def make_mixed():
    for seed in range(3):
        write(f"iqu{seed}.fits", noise(8, seed))
    write("i.fits", noise(8, 1)[:2], column_names=["TEMPERATURE", "N_OBS"])
    write("qu.fits", noise(8, 2)[1:], column_names=["Q_STOKES", "U_STOKES"])
    hp.write_alm("alm.fits", list(mixed_sets()[4].values()), mmax=5)


def check_mixed(result):
    with h5py.File(result) as file:
        for row, (a, b) in enumerate(combinations_with_replacement(mixed_sets(), 2)):
            for name in SPECTRA:
                if name[0] in a and name[1] in b:
                    assert_close(file[name][row], hp.alm2cl(a[name[0]], b[name[1]]), name)
                else:
                    assert np.isnan(file[name][row]).all()
        assert row + 1 == len(file["TT"])


def check_fits_output(spectra, alm):
    a, _, b = mixed_sets()[:3]
    order = ["TT", "EE", "BB", "TE", "TB", "EB", "ET", "BT", "BE"]
    assert_close(hp.read_cl(spectra), [hp.alm2cl(a[x], a[y]) for x, y in order], spectra)
    with fits.open(spectra) as file:
        file.verify("exception")
        assert (file[2].header["NAME1"], file[2].header["NAME2"]) == ("iqu0.fits", "iqu1.fits")
        assert_close(file[2].data["TB"], hp.alm2cl(a["T"], b["B"]), spectra)
    assert_close(hp.read_alm(alm, (1, 2, 3)), list(a.values()), alm)


def check_schedules(*results):
    """Each result is called 'schedule GANGS SETS'."""
    assert results
    for result in results:
        gangs, sets = map(int, result.split()[1:])
        assert Path(result).read_text().startswith("gang\tfirst\tsecond\n")
        rows = np.loadtxt(result, int, skiprows=1, ndmin=2)
        assert sorted(map(tuple, rows[:, 1:])) == list(
            combinations_with_replacement(range(sets), 2)
        )
        if sets % gangs == 0:
            each = sets // gangs
            visits = [(gangs + 1) // 2 + (gangs % 2 == 0 and g < gangs // 2) for g in range(gangs)]
            assert list(np.bincount(rows[:, 0])) == [
                v * each**2 - each * (each - 1) // 2 for v in visits
            ]


def make_t_equals_b(name):
    ones = np.ones(hp.Alm.getsize(8), complex)
    hp.write_alm(name, [ones, 0 * ones, ones])


def make_copies():
    pixels = noise(8)
    mask = np.clip(hp.pix2vec(8, np.arange(768))[0] + 0.5, 0, 1)
    write("mask.fits", mask)
    write("zero.fits", 0 * mask)
    write("ring.fits", pixels, coord="G")
    write("celestial.fits", pixels, coord="C")
    write("nested.fits", hp.reorder(pixels, r2n=True), nest=True)
    fits.setval("nested.fits", "ORDERING", value="nest", ext=1)
    write("iau.fits", pixels * [[1], [1], [-1]], extra_header=[("POLCCONV", "IAU")])
    write("partial.fits", np.where(mask > 0, pixels, hp.UNSEEN), partial=True)
    write("nan.fits", np.where(mask > 0, pixels, np.nan))
    write("huge.fits", np.where(mask > 0, pixels, 1e30))
    write("constant.fits", np.where(mask > 0, 2.7255, hp.UNSEEN))


def check_generated(name):
    ell = np.arange(2, 201)
    found = hp.anafast(hp.read_map(name, None), lmax=210)
    modes = 2 * ell + 1
    means = found[:, ell] * ell @ modes / modes.sum()
    # The variance of a mean of XY is (XX YY + XY^2) / modes.
    sigmas = np.sqrt(np.array([32, 2, 0.125, 5, 0.25, 1]) / modes.sum())
    assert np.all(np.abs(means - [4, 1, 0.25, -1, 0, 0]) < 4 * sigmas), means
    assert found[:3, 201:].max() < 1e-12
