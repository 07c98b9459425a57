"""The scripts that hslab replaces, written to be as fast as their libraries allow.

usage: peers.py NAME OUTPUT ARGUMENT...

Each imports only what it needs, since its time counts from start to exit.
"""

import gc
import os
import sys
import time
from collections.abc import Callable
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np

THREADS = int(os.environ.get("OMP_NUM_THREADS", "1"))
FIELDS = [(0, 0), (1, 1), (2, 2), (0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)]


def numpy_sort(output: str, table: str) -> None:
    import h5py

    with h5py.File(table) as source, h5py.File(output, "w") as result:
        key = source["id"][:]
        order = np.argsort(key, kind="stable")
        for name in source:
            result[name] = (key if name == "id" else source[name][:]).take(order)


def polars_sort(output: str, table: str) -> None:
    import h5py
    import polars as pl

    with h5py.File(table) as source, h5py.File(output, "w") as result:
        frame = pl.DataFrame({name: source[name][:] for name in source})
        for column in frame.sort("id", maintain_order=True):
            result[column.name] = column.to_numpy()


def friends(output: str, table: str) -> None:
    import h5py
    from scipy import sparse, spatial

    with h5py.File(table) as source, h5py.File(output, "w") as result:
        points = source["Coordinates"][:].astype(float) % 100
        tree = spatial.cKDTree(points, boxsize=100, balanced_tree=False, compact_nodes=False)
        pairs = tree.query_pairs(0.2 * np.cbrt(100**3 / len(points)), output_type="ndarray")
        graph = sparse.coo_matrix((np.ones(len(pairs), bool), pairs.T), (len(points),) * 2)
        result["label"] = sparse.csgraph.connected_components(graph, directed=False)[1]


def power(output: str, table: str) -> None:
    import h5py
    from scipy import fft

    with h5py.File(table) as source:
        cells = source["Coordinates"][:].T.astype(float, order="C") / 100 * 512
    below = cells.astype(int)
    shares, nodes = [1 - (cells - below), cells - below], [below & 511, (below + 1) & 511]
    grid = np.zeros(512**3)
    for i, j, k in np.ndindex(2, 2, 2):
        np.add.at(
            grid,
            nodes[i][0] << 18 | nodes[j][1] << 9 | nodes[k][2],
            shares[i][0] * shares[j][1] * shares[k][2],
        )
    modes = fft.rfftn(grid.reshape(512, 512, 512), workers=THREADS)
    index = np.rint(fft.fftfreq(512) * 512)
    window = np.sinc(index / 512) ** -4
    squares, counts = index[:, None] ** 2 + index[:257] ** 2, np.ones((512, 257))
    counts[:, [0, 256]] = 0.5
    sums = np.zeros((2, 444))
    for x, plane in enumerate(modes):
        bins, weights = np.sqrt(squares + index[x] ** 2).astype(int).ravel(), counts.copy()
        weights[::256, ::256] *= 1 + (x % 256 == 0)
        powers = (plane.real**2 + plane.imag**2) * (window[x] * window[:, None]) * window[:257]
        sums += [np.bincount(bins, values.ravel(), 444) for values in (weights, weights * powers)]
    np.save(output, sums[1, 1:] / sums[0, 1:] * 100**3 / modes[0, 0, 0].real ** 2)


def probes(output: str, array: str, table: str) -> None:
    import h5py
    from scipy.ndimage import map_coordinates

    with h5py.File(array) as source, h5py.File(table) as points, h5py.File(output, "w") as result:
        cells = [points[axis][:] * 256 - 0.5 for axis in "xyz"]
        result["value"] = map_coordinates(source["value"][:], cells, order=1, mode="grid-wrap")


def diffusion(output: str, array: str) -> None:
    import h5py

    with h5py.File(array) as source, h5py.File(output, "w") as result:
        u = np.pad(source["value"][:], 1)
        inside, total = u[1:-1, 1:-1, 1:-1], np.empty((256, 256, 256))
        for _ in range(100):
            for view in (u.swapaxes(0, axis) for axis in range(3)):
                view[0], view[-1] = view[-2], view[1]
            np.add(u[:-2, 1:-1, 1:-1], u[2:, 1:-1, 1:-1], out=total)
            for part in (
                u[1:-1, :-2, 1:-1],
                u[1:-1, 2:, 1:-1],
                u[1:-1, 1:-1, :-2],
                u[1:-1, 1:-1, 2:],
            ):
                total += part
            total *= 0.1
            inside *= 0.4
            inside += total
        result["value"] = inside


def regions(output: str, array: str, threshold: str) -> None:
    import h5py
    from scipy.ndimage import label

    with h5py.File(array) as source, h5py.File(output, "w") as result:
        labels = label(source["value"][:] > float(threshold))[0]
        labels -= 1
        result["label"] = labels


def ghost(output: str, array: str) -> None:
    import dask.array as da
    import h5py

    with h5py.File(array) as source, h5py.File(output, "w") as result:
        blocks = da.from_array(source["value"], chunks=64)
        padded = da.overlap.overlap(blocks, depth=2, boundary="periodic")
        stored = result.create_dataset("value", padded.shape, "f8", chunks=padded.chunksize)
        da.store(padded, stored, num_workers=THREADS)


def with_yt(output: str, name: str, work: Callable[[Any], Any]) -> None:
    """Do the work once, then WARM_RUNS times more, and note the best time from yt.load on."""
    import yt

    yt.set_log_level("error")
    yt.config.ytcfg["yt", "suppress_stream_logging"] = True
    times = []
    for _ in range(1 + int(os.environ.get("WARM_RUNS", "0"))):
        gc.collect()  # or yt.load would find the last dataset, with its index
        start = time.perf_counter()
        np.save(output, np.asarray(work(yt.load(name))))
        times.append(time.perf_counter() - start)
    Path("warm.txt").write_text(str(min(times)))


def yt_mass(output: str, name: str) -> None:
    def work(ds: Any) -> Any:
        return ds.sphere([0.5] * 3, 0.1).sum(("gas", "cell_mass")).to("code_mass")

    with_yt(output, name, work)


def yt_projection(output: str, name: str) -> None:
    def work(ds: Any) -> Any:
        image = ds.proj(("enzo", "Density"), "z").to_frb(1, 1024, center=[0.5] * 3)
        return image["enzo", "Density"]

    with_yt(output, name, work)


def yt_profile(output: str, name: str) -> None:
    def work(ds: Any) -> Any:
        radius, density = ("index", "radius"), ("enzo", "Density")
        profile = ds.sphere([0.5] * 3, 0.1).profile(
            radius,
            density,
            n_bins=64,
            extrema={radius: (0, 0.1)},
            logs={radius: False},
            units={radius: "code_length"},
            weight_field=("gas", "cell_mass"),
        )
        return profile[density].to("code_mass/code_length**3")

    with_yt(output, name, work)


def yt_amr_ghost(output: str, name: str) -> None:
    def work(ds: Any) -> Any:
        field = ("enzo", "Density")
        grids = (g.retrieve_ghost_zones(1, [field], smoothed=True) for g in ds.index.grids)
        return np.concatenate([grid[field].d.ravel("F") for grid in grids])

    with_yt(output, name, work)


def mean(output: str, name: str) -> None:
    np.save(output, np.memmap(name, "f8", "r").mean())


def healpy(output: str, lmax: str, *maps: str) -> None:
    import healpy as hp

    sets = [hp.map2alm(hp.read_map(name, field=None), lmax=int(lmax), iter=0) for name in maps]
    pairs = combinations_with_replacement(sets, 2)
    np.save(output, [[hp.alm2cl(a[i], b[j]) for i, j in FIELDS] for a, b in pairs])


def gram_spectra(rows: Any, count: int, lmax: int) -> Any:
    """All nine spectra of all pairs, by one BLAS product of rows(l) for each l."""
    first, second = np.triu_indices(count)
    picks = np.array([(3 * first + i) * 3 * count + 3 * second + j for i, j in FIELDS]).T
    spectra = np.empty((lmax + 1, *picks.shape))
    for degree in range(lmax + 1):
        panel = np.ascontiguousarray(rows(degree)).view(float)
        panel[:, :2] *= np.sqrt(0.5)
        spectra[degree] = (panel @ panel.T).take(picks) * (2 / (2 * degree + 1))
    return spectra.transpose(1, 2, 0)


def ducc(output: str, lmax_text: str, *maps: str) -> None:
    import ducc0
    from astropy.io import fits

    lmax = int(lmax_text)
    m = np.arange(lmax + 1)
    alm = np.empty((3 * len(maps), (lmax + 1) * (lmax + 2) // 2), complex)
    for k, name in enumerate(maps):
        with fits.open(name) as file:
            nside = file[1].header["NSIDE"]
            pixels = np.empty((3, 12 * nside**2))
            for c in range(3):
                column = file[1].data.field(c)
                pixels[c].reshape(column.shape)[...] = column
        geometry = ducc0.healpix.Healpix_Base(nside, "RING").sht_info()
        for spin, part in (0, slice(0, 1)), (2, slice(1, 3)):
            ducc0.sht.adjoint_synthesis(
                map=pixels[part],
                alm=alm[3 * k : 3 * k + 3][part],
                lmax=lmax,
                spin=spin,
                nthreads=THREADS,
                **geometry,
            )
    starts = m * (2 * lmax + 1 - m) // 2
    spectra = gram_spectra(lambda n: alm.take(starts[: n + 1] + n, axis=1), len(maps), lmax)
    pixel_area = 4 * np.pi / pixels.shape[1]
    np.save(output, np.asarray(spectra) * pixel_area**2)


def gram(output: str, sets: str) -> None:
    import h5py

    with h5py.File(sets) as file:
        count, lmax = len(file["alm"]), int(file.attrs["lmax"])
        alm = np.empty((count, *file["alm/0"].shape))
        for k in range(count):
            file[f"alm/{k}"].read_direct(alm[k])
    rows = alm.view(complex).reshape(3 * count, -1)
    spectra = gram_spectra(lambda n: rows[:, n * (n + 1) // 2 :][:, : n + 1], count, lmax)
    np.save(output, spectra.transpose(2, 0, 1))


def namaster(output: str, mask_file: str, *maps: str) -> None:
    import healpy as hp
    import pymaster as nmt

    mask = hp.read_map(mask_file)
    bins = nmt.NmtBin.from_nside_linear(hp.npix2nside(mask.size), 8)
    sets = []
    for name in maps:
        pixels = hp.read_map(name, field=None)
        sets.append([nmt.NmtField(mask, part, n_iter=3) for part in (pixels[:1], pixels[1:])])
    t, p = sets[0]
    tt, tp, pp = (nmt.NmtWorkspace.from_fields(a, b, bins) for a, b in [(t, t), (t, p), (p, p)])
    result = []
    for (t1, p1), (t2, p2) in combinations_with_replacement(sets, 2):
        (t_t,) = tt.decouple_cell(nmt.compute_coupled_cell(t1, t2))
        te, tb = tp.decouple_cell(nmt.compute_coupled_cell(t1, p2))
        et, bt = tp.decouple_cell(nmt.compute_coupled_cell(t2, p1))
        ee, eb, be, bb = pp.decouple_cell(nmt.compute_coupled_cell(p1, p2))
        result.append([t_t, ee, bb, te, et, tb, bt, eb, be])
    np.save(output, result)


def merge_events(output: str, level: str, *names: str) -> None:
    """Concatenate each column, and number each row's event by its place in the table spill."""
    import h5py

    tables: dict[str, dict[str, list[np.ndarray]]] = {}
    for name in names:
        with h5py.File(name) as file:
            for table, group in file.items():
                columns = tables.setdefault(table, {})
                if columns and not len(group["evt"]):
                    continue
                for column, values in group.items():
                    columns.setdefault(column, []).append(values[:])

    def keys(table: str) -> np.ndarray:
        run, subrun, evt = (np.concatenate(tables[table][key]) for key in ("run", "subrun", "evt"))
        return run.astype("i8") << 44 | subrun.astype("i8") << 32 | evt

    events = keys("spill").ravel()
    with h5py.File(output, "w") as file:
        for table, columns in tables.items():
            for column, parts in {**columns, "evt.seq": [events.searchsorted(keys(table))]}.items():
                values = np.concatenate(parts)
                file.create_dataset(
                    f"{table}/{column}",
                    data=values,
                    chunks=(min(max(len(values), 1), 2**16), 1),
                    maxshape=(None, 1),
                    compression=int(level),
                    shuffle=True,
                )


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
