"""Maps, masks, beams and theories as people save them, beside plain files that mean the same."""

import h5py
import healpy as hp
import numpy as np
from astropy.io import fits
from astropy.table import Table
from skies import assert_close, noise, write

NSIDE = 4
ELL = np.arange(3 * NSIDE)
X, _, Z = hp.pix2vec(NSIDE, np.arange(12 * NSIDE**2))
NORTH, EAST = 1.0 * (Z > -0.5), 1.0 * (X > -0.6)


def table(columns, name=None, **keywords):
    hdu = fits.table_to_hdu(Table(columns))
    hdu.header.update({"PIXTYPE": "HEALPIX", "ORDERING": "RING", "NSIDE": NSIDE, **keywords})
    if name:
        hdu.name = name
    return hdu


def save(name, *tables):
    fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(name)


def make_maps():
    i, q, u = iqu = noise(NSIDE)
    junk = 100 + i
    write("iqu.fits", iqu)
    write("i.fits", i)
    write("qu.fits", iqu[1:])
    save("iqu-stray.fits", table({"SIGMA_I": junk, "TEMPERATURE": i, "Q_POL": q, "U_POL": u}))
    save("iqu-turned.fits", table({"Q_err": junk, "u": u, "U_err": junk, "q": q, "i": i}))
    save("iqu-joined.fits", table({"signal": i, "QStokes": q, "UStokes": u}))
    save("iqu-sibling.fits", table({"I_RAW": junk, "I_ML": i, "Q_ML": q, "U_ML": u}))
    save("iqu-noise.fits", table({"T_NOISE": i, "Q_NOISE": q, "U_NOISE": u, "HITS": junk}))
    save("iqu-polar.fits", table({"a": i, "b": q, "c": u}, POLAR=True))
    save("iqu-tables.fits", *(table({"T": m}, n) for n, m in [("U", u), ("I", i), ("Q", q)]))
    save("i-hits.fits", table({"N_OBS": junk, "value": i}))
    save("i-polar.fits", table({"SIGNAL": i, "N_OBS": junk, "SERROR": junk}, POLAR=True))
    save("i-dust.fits", table({"EBV": i, "T_DUST": junk}))
    save("i-delta.fits", table({"COVERAGE": junk, "DELTA_G": i, "NGAL": junk}))
    backwards = np.arange(i.size)[::-1]
    save("i-numbered.fits", table({"hpix": backwards, "value": i[backwards]}))
    save("uniq.fits", table({"UNIQ": i.size // 3 + backwards, "value": i}))
    save("qu-hits.fits", table({"HITS": junk, "Q": q, "U": u}))
    Table({"value": i}).write("i-bare.fits")
    nested = table({"T": hp.reorder(i, r2n=True)})
    del nested.header["ORDERING"]
    save("i-primary.fits", nested)
    fits.setval("i-primary.fits", "ORDERING", value="NESTED")
    save("two.fits", table({"T": junk}), table({"T": i}, "CLEAN"))

    write("cut.fits", np.where(NORTH, iqu, hp.UNSEEN))
    pixels = np.flatnonzero(NORTH)[::-1]
    part = {"INDXSCHM": "EXPLICIT", "POLAR": True}
    hits = junk[pixels]
    cut4 = [table({"PIXEL": pixels, "SIGNAL": m[pixels], "N_OBS": hits}, **part) for m in iqu]
    save("cut-tables.fits", *cut4)
    last = {"I": i[pixels], "Q": q[pixels], "U": u[pixels], "PIXEL": pixels}
    save("cut-last.fits", table(last, OBJECT="PARTIAL"))

    write("north.fits", NORTH)
    write("east.fits", EAST)
    save("logical.fits", table({"T": NORTH > 0}))
    save("masks.fits", table({"I_STOKES": i, "PMASK": EAST, "TMASK": NORTH}), table({"m": EAST}))

    save("plain-masks.fits", table({"P": EAST, "T": NORTH}))

    write("cmb.fits", iqu, column_units="uK_CMB")
    write("dust.fits", q, column_units="MJy/sr")
    write("odd.fits", iqu, column_units=["K", "K", "mK"])


def check_maps(masked, mixed, mixed_fits):
    iqu = noise(NSIDE)
    with h5py.File(masked) as file:
        expected = hp.anafast(iqu * [NORTH, EAST, EAST])
        assert_close([file[name][0] for name in ("TT", "EE", "BB", "TE")], expected[:4], masked)
        assert file["sets/mask"][:].tolist() == [[0, 1]]

    units = ["uK_CMB^2", "uK_CMB*(MJy/sr)", "(MJy/sr)^2"]
    with h5py.File(mixed) as file:
        assert_close(file["TT"][1], hp.anafast(iqu[0], iqu[1]), mixed)
        assert [unit.decode() for unit in file["unit"]] == units
        assert "units" not in file["TT"].attrs
    with fits.open(mixed_fits) as file:
        assert [hdu.columns["TT"].unit for hdu in file[1:]] == units


def make_functions():
    t, p = 1 / (1 + ELL / 16), 1 / (1 + ELL / 8)
    error = 0.005 + 0 * t
    np.savetxt("t.txt", t)
    np.savetxt("t-wmap.txt", np.c_[ELL, t, error], header="Column 3 = fractional error\n")
    np.savetxt("t-named.txt", np.c_[0.9 + error, t, ELL], header="sigma b_l ell")
    Table({"ELL": ELL, "BL": t}).write("t-ell.fits")
    Table({"BL": t.reshape(3, 4)}).write("t-vector.fits")
    np.savetxt("tp.txt", np.c_[t, p])
    np.savetxt("tp-named.txt", np.c_[ELL, p, error, t][2:], header="l b_P err b_T")
    np.savetxt("tp-plain.txt", np.c_[ELL, p, t], header="l bl_pol bl")
    np.savetxt("t-pandas.csv", np.c_[ELL, ELL, t], header=",l,b", delimiter=",", comments="")
    Table({"T": t, "E": p, "B": p}).write("tp-planck.fits")
    hp.write_cl("tp-healpy.fits", [t, p])
    np.savetxt("unclear.txt", np.c_[ELL, t, p], header="l b_90 b_150")

    ell = ELL[2:]
    cl = dict(zip(["TT", "EE", "BB", "TE"], np.outer([4, 1, 0.25, -1], 1 / ell)))
    scale = ell * (ell + 1) / (2 * np.pi)

    def text(name, header, order, factor=1):
        columns = [cl.get(key, ell * 1.0) * factor for key in order.split()]
        np.savetxt(name, np.transpose([ell, *columns]), header=header)

    text("cl.txt", "", "TT EE BB TE")
    text("cl-planck.txt", "L TT TE EE BB PP", "TT TE EE BB PP")
    text("cl-class.txt", "1:l 2:TT 3:EE 4:TE 5:BB 6:phiphi", "TT EE TE BB PP")
    text("cl-dl.txt", "ell DlEE sigma_TT D_TT Dl_BB DL_TE", "EE PP TT BB TE", scale)
    hp.write_cl("cl-healpy.fits", [np.r_[0, 0, values] for values in cl.values()])
    text("camb.txt", "L TT EE BB TE", "TT EE BB TE", scale)
    text("cl-units.txt", "l TT [uK^2] TE [uK^2] EE [uK^2] BB [uK^2]", "TT TE EE BB")
    text("cl-remark.txt", "L TT TE EE BB\nunits to be square microkelvin", "TT TE EE BB")
    text("cl-legend.txt", "from a.txt\n2: TE\n3: TT\n4: BB\n5: EE", "TE TT BB EE")
    text("cl-crossed.txt", "L TxT TxE ExE BxB", "TT TE EE BB")
    text("cl-one-dl.txt", "L D_TT TE EE BB", "TT TE EE BB", scale)
    text("class.txt", "total [l(l+1)/2pi] C_l's\n1:l 2:TT 3:EE 4:TE 5:BB", "TT EE TE BB", scale)
    text("vague.txt", "TT and TE", "TT TE EE BB")
    text("tt.txt", "", "TT")
    text("tt-error.txt", "l C_l error", "TT PP")
    text("tt-lensing.txt", "L PP TT", "PP TT")


def check_same_maps(*names):
    """Each map is the one made from cl.txt or from tt.txt, as its name begins."""
    assert names
    for name in names:
        plain = "tt.txt.fits" if name.startswith("tt") else "cl.txt.fits"
        assert_close(hp.read_map(name, None), hp.read_map(plain, None), name, 1e-6)


def make():
    make_maps()
    make_functions()
