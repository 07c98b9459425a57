"""Maps as tables, tapered masks, and resized and smoothed maps, checked with healpy and numpy."""

from pathlib import Path

import healpy as hp
import numpy as np
from astropy.io import fits
from scipy.spatial import cKDTree
from skies import assert_close, noise, write

STOKES = ["I_STOKES", "Q_STOKES", "U_STOKES"]
WINDOWS = "/usr/share/healpy/data/pixel_window_n{:04}.fits"


def read(name, field=None):
    """As healpy reads it, with NaN at the bad pixels. The file itself must have no NaN."""
    pixels = np.array(hp.read_map(name, field=field), dtype=float)
    assert not np.isnan(pixels).any(), name
    return np.where(hp.mask_bad(pixels), np.nan, pixels)


def unseen(pixels):
    return np.where(np.isnan(pixels), hp.UNSEEN, pixels)


def same(name, expected, tolerance=1e-13):
    ours = read(name)
    assert np.array_equal(np.isnan(ours), np.isnan(expected)), name
    assert_close(np.nan_to_num(ours), np.nan_to_num(expected), name, tolerance)


def holed_sky():
    """IQU of nside 16, with single bad pixels and a cap of them."""
    pixels = noise(16).astype(np.float32).astype(float)
    pixels[:, hp.query_disc(16, hp.ang2vec(1, 2), 0.5)] = np.nan
    pixels[:, ::37] = np.nan
    return pixels


def counts():
    return np.random.default_rng(1).integers(0, 256, 3072).astype(np.uint8)


def sharp_masks(nside):
    """A band with scattered holes and uneven weights, and one hole beside longitude 0."""
    random = np.random.default_rng(nside)
    size = hp.nside2npix(nside)
    x, _, z = hp.pix2vec(nside, np.arange(size))
    holes = np.where(np.abs(z - x / 3) < 0.2, 0, random.uniform(0.5, 2, size))
    holes[random.integers(0, size, 9)] = 0
    holes[[17, 24, -19, -12]] = 0  # near the poles, where the rings have unequal lengths
    lone = np.ones(size)
    lone[hp.ang2pix(nside, 359, 70, lonlat=True)] = 0
    return np.array([holes, lone])


def coefficients():
    """T, E and B with lmax 40 and mmax 30."""
    random = np.random.default_rng(2)
    ell, m = hp.Alm.getlm(40, np.arange(hp.Alm.getsize(40, 30)))
    alm = random.normal(size=(3, len(m))) + 1j * random.normal(size=(3, len(m))) * (m > 0)
    alm[1:, ell < 2] = 0
    return alm


def make_inputs():
    sky = unseen(holed_sky())
    labels = {"column_names": STOKES, "column_units": "mK", "coord": "G"}
    hp.write_map("sky.fits", sky, dtype=np.float32, **labels)
    flipped = unseen(holed_sky() * [[1], [1], [-1]])
    iau = [("POLCCONV", "IAU")]
    write("nested.fits", hp.reorder(flipped, r2n=True), nest=True, extra_header=iau, **labels)
    hp.write_map("counts.fits.gz", counts(), dtype=np.uint8, column_names=["hits"])
    write("celestial.fits", sky[0], coord="C")

    partial = fits.BinTableHDU.from_columns(
        [
            fits.Column("PIXEL", "J", array=[7, 3000, 5]),
            fits.Column("flag", "B", array=[255, 0, 3]),
            fits.Column("note", "4A", array=["a", "b", "c"]),
        ]
    )
    partial.header.update(PIXTYPE="HEALPIX", ORDERING="NESTED", NSIDE=16, INDXSCHM="EXPLICIT")
    partial.writeto("partial.fits")

    for nside in (16, 12):
        write(
            f"sharp{nside}.fits",
            sharp_masks(nside),
            column_names=["TMASK", "PMASK"],
            fits_IDL=False,
        )
    write("ones.fits", np.ones(48))
    hp.write_alm("alm.fits", list(coefficients()), lmax=40, mmax=30, mmax_in=30)


def check_rows():
    rows = np.genfromtxt("rows.tsv", names=True, delimiter="\t")
    lon, lat = hp.pix2ang(16, np.arange(3072), lonlat=True)
    assert np.array_equal(rows["pixel"], np.arange(3072))
    assert_close(rows["lon"], lon, "lon", 1e-14)
    assert_close(rows["lat"], lat, "lat", 1e-14)
    assert np.sum(np.abs(rows["lat"]) == 30) == 128
    sky = holed_sky()
    np.testing.assert_array_equal(rows["U_STOKES_1"].astype(np.float32), sky[2])
    np.testing.assert_array_equal(rows["U_STOKES_2"], sky[2])
    assert np.array_equal(rows["hits"], counts())
    flags = np.full(3072, np.nan)
    flags[hp.nest2ring(16, [7, 3000, 5])] = [255, 0, 3]
    np.testing.assert_array_equal(rows["flag"], flags)

    same("copy.fits", sky, 0)
    header = fits.getheader("copy.fits", 1)
    assert [header[key] for key in ("COORDSYS", "TUNIT2", "POLCCONV")] == ["G", "mK", "COSMO"]
    same("cut.fits", np.where(lat > 10, [sky[0] * counts(), counts()], np.nan), 1e-7)
    assert np.array_equal(hp.read_map("mask.fits"), np.abs(lat) > 20)
    assert hp.read_map("hits.fits").dtype == np.uint8
    same("hits.fits", counts(), 0)
    same("flags.fits", flags, 0)


def tapered(mask, radius, taper):
    points = np.transpose(hp.pix2vec(hp.npix2nside(len(mask)), np.arange(len(mask))))
    chords, _ = cKDTree(points[~(mask > 0)]).query(points)
    x = np.minimum(chords / 2 / np.sin(np.radians(radius) / 2), 1)
    if taper == "c1":
        return np.nan_to_num(mask) * (x - np.sin(2 * np.pi * x) / (2 * np.pi))
    return np.nan_to_num(mask) * (1 - np.cos(np.pi * x)) / 2


def check_tapers():
    names = sorted(Path().glob("taper-*.fits"))
    assert names
    for name in names:
        _, nside, radius, taper = name.stem.split("-")
        same(name, [tapered(mask, float(radius), taper) for mask in sharp_masks(int(nside))])
        assert fits.getheader(name, 1)["TTYPE2"] == "PMASK"
    same("bad.fits", tapered(holed_sky()[0], 10, "c1"))
    same("whole.fits", np.ones(48), 0)


def resized(pixels, nside, **options):
    result = hp.ud_grade(unseen(pixels), nside, **options)
    return np.where(hp.mask_bad(result), np.nan, result)


def synthesised(alm, nside, arcmin, pixwin=False, lmax=40, mmax=30):
    if pixwin:
        windows = fits.getdata(WINDOWS.format(nside))
        alm = [
            hp.almxfl(part, windows.field(min(i, 1)).ravel()[: 3 * nside].astype(float), mmax)
            for i, part in enumerate(alm)
        ]
    alm = hp.smoothalm(alm, np.radians(arcmin / 60), mmax=mmax, inplace=False)
    return hp.alm2map(alm, nside, lmax, mmax)


def check_maps():
    sky = holed_sky()
    for nside in (1, 4, 8, 16, 64):
        same(f"nside{nside}.fits", resized(sky, nside))
    same("mean.fits", resized(counts().astype(float), 2))
    same("sum.fits", counts()[hp.nest2ring(16, np.arange(3072))].reshape(12, -1).sum(axis=1))
    same("shared.fits", resized(counts().astype(float), 32, power=-2))
    same("masks.fits", resized(sharp_masks(16), 8))

    smooth = hp.smoothing(unseen(sky), np.radians(10))
    same("smooth.fits", np.where(np.isnan(sky), np.nan, smooth), 1e-11)
    header = fits.getheader("smooth.fits", 1)
    assert (header["COORDSYS"], header["TUNIT3"]) == ("G", "mK")
    alm = hp.map2alm(np.nan_to_num(sky), lmax=30, iter=1)
    both = synthesised(alm, 8, 600, pixwin=True, lmax=30)
    same("both.fits", both + 0 * resized(sky, 8), 1e-11)
    same("qu.fits", read("smooth.fits")[1:], 1e-13)

    same("plain.fits", synthesised(coefficients(), 16, 0), 1e-11)
    same("window.fits", synthesised(coefficients(), 8, 120, pixwin=True), 1e-11)
    same("odd.fits", synthesised(coefficients(), 12, 0), 1e-11)


def check_generated():
    plain = read("plain.fits")
    alm = hp.map2alm(plain, lmax=16, iter=12)
    same("smooth.fits", synthesised(alm, 32, 300, pixwin=True, lmax=16, mmax=16), 1e-10)

    added = np.concatenate([read(f"split{n}.fits") - plain for n in (1, 2)])
    added /= np.array([2, 2, 2, 2, 3, 3])[:, None]
    limit = 5 / np.sqrt(added.shape[1])
    assert np.abs(added.mean(axis=1)).max() < limit
    assert np.abs(np.cov(added) - np.eye(6)).max() < 1.5 * limit
    assert np.abs(np.mean(added[:, 1:] * added[:, :-1], axis=1)).max() < limit
