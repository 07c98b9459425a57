"""Derivatives, diffusion, paths and regions, by numpy and scipy."""

import h5py
import numpy as np
from arrays import saved
from leaves import Leaves, table
from scipy import ndimage, sparse


def write(name, **fields):
    with h5py.File(name, "w") as file:
        file.update(fields)
    return [f"{name}:/{field}" for field in fields]


def check_derivatives():
    rng = np.random.default_rng(1)
    u, v, w = rng.normal(size=(3, 40, 300, 131))
    fields = write("f.h5", u=u, v=v.astype("f4"), w=(100 * w).astype("i2"))
    v, w = v.astype("f4").astype(float), (100 * w).astype("i2").astype(float)
    options = "--domain 0:20,0:75,0:131 --gradient u --laplacian v --divergence u,v,w --curl u,v,w"
    ours = saved("stencil", *fields, *options.split())
    du, dv, dw = (np.gradient(field, 0.5, 0.25, 1) for field in (u, v, w))
    second = [ndimage.correlate1d(v, [1, -2, 1], a, mode="nearest") for a in range(3)]
    expected = {
        **{f"u_d{axis}": du[a] for a, axis in enumerate("xyz")},
        "v_laplacian": 4 * second[0] + 16 * second[1] + second[2],
        "divergence": du[0] + dv[1] + dw[2],
        "curl_x": dw[1] - dv[2],
        "curl_y": du[2] - dw[0],
        "curl_z": dv[0] - du[1],
        **{"u": u, "v": v, "w": w},
    }
    assert set(ours) == set(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(ours[name], values, rtol=0, atol=1e-12, err_msg=name)
    ours = saved(
        "stencil", fields[0], "--index", "3", "--periodic", "yz", "--gradient", "u", "--bare"
    )
    assert set(ours) == {"u_dx", "u_dy"}
    np.testing.assert_array_equal(ours["u_dy"], (np.roll(u[3], -1, 1) - np.roll(u[3], 1, 1)) / 2)


def diffusing():
    rng = np.random.default_rng(2)
    return {
        "cube": np.asfortranarray(rng.normal(size=(13, 9, 21))),
        "sheet": rng.normal(size=(5, 37)),
        "line": rng.normal(size=50),
    }


def make_diffusing():
    for name, values in diffusing().items():
        np.save(f"{name}.npy", values)


def check_diffusion(result, name, boundary):
    u = diffusing()[name]
    modes = {"periodic": {"mode": "wrap"}, "edge": {"mode": "edge"}, "3": {"constant_values": 3}}
    inside = (slice(1, -1),) * u.ndim
    for _ in range(7):
        padded = np.pad(u, 1, **modes[boundary])
        terms = [np.roll(padded, 1, a) - 2 * padded + np.roll(padded, -1, a) for a in range(u.ndim)]
        u = u + 0.15 * sum(terms)[inside]
    with h5py.File(result) as file:
        np.testing.assert_array_equal(file["value"], u)


def flow():
    rng = np.random.default_rng(3)
    velocity = ndimage.gaussian_filter(rng.normal(size=(3, 16, 12, 14)), (0, 2, 2, 2), mode="wrap")
    return 12 * velocity, rng.random((300, 3)) * [16, 12, 14]


def make_flow():
    velocity, seeds = flow()
    write("flow.h5", u=velocity[0], v=velocity[1], w=velocity[2])
    write("seeds.h5", position=np.vstack([seeds, [[np.nan, 1, 1], [1, 1, 99]]]), id=np.arange(302))


def check_paths(paths, ends):
    """The flow wraps in x and y, and has walls in z."""
    velocity, x = flow()
    padded = np.pad(
        np.pad(velocity, [(0, 0), (1, 1), (1, 1), (0, 0)], "wrap"), [(0, 0)] * 3 + [(1, 1)], "edge"
    )

    def at(p):
        cells = np.column_stack([p[:, :2] % [16, 12], p[:, 2]]).T + 0.5
        values = np.transpose(
            [ndimage.map_coordinates(part, np.nan_to_num(cells), order=1) for part in padded]
        )
        return np.where((p[:, 2:] >= 0) & (p[:, 2:] <= 14), values, np.nan)

    steps = [x]
    for _ in range(40):
        a = at(x)
        b = at(x + 0.25 * a)
        c = at(x + 0.25 * b)
        steps.append(x := x + 0.5 * (a + 2 * b + 2 * c + at(x + 0.5 * c)) / 6)
    expected = np.stack(steps, axis=1)
    expected[..., :2] %= [16, 12]
    reached = ~np.isnan(expected[..., 0])
    with h5py.File(paths) as file, h5py.File(ends) as last:
        np.testing.assert_allclose(file["position"][:-2], expected[reached], rtol=0, atol=1e-9)
        np.testing.assert_array_equal([file["id"][:-2], file["step"][:-2]], np.nonzero(reached))
        np.testing.assert_array_equal(file["row"], file["id"])
        stops = np.where(np.isnan(at(x)[:, 0]), b"outside", b"done")
        assert list(last["stop"]) == [*stops, b"no-position", b"outside"]
        assert 20 < (stops == b"done").sum() < 280
        for name in "position", "time", "id":
            np.testing.assert_array_equal(last[name], file[name][:][file["stop"][:] != b"moving"])


def by_first(labels):
    """Number the groups from 0 as they first appear."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[inverse]


def components(count, first, second):
    graph = sparse.coo_matrix((np.ones(len(first)), (first, second)), (count, count))
    return by_first(sparse.csgraph.connected_components(graph, directed=False)[1])


def make_speckle():
    np.save("s.npy", np.asfortranarray(np.random.default_rng(4).random((70, 260, 150), "f4")))
    maze = np.ones((401, 401))
    maze[1::4, :-1] = maze[3::4, 1:] = 0
    np.save("maze.npy", maze)


def check_speckle(result, periodic):
    labels, count = ndimage.label(np.load("s.npy").astype(float) > 0.69)
    pairs = [[], []]
    if periodic == "xz":
        pairs = np.hstack([labels.take([0, -1], a).swapaxes(0, a).reshape(2, -1) for a in (0, 2)])
        pairs = pairs[:, pairs.all(axis=0)]
    with h5py.File(result) as file:
        np.testing.assert_array_equal(file["label"], components(count + 1, *pairs)[labels] - 1)


def check_regions(result, name, threshold):
    """Paint each leaf's number on the finest level, where neighbours are plain to see."""
    cells = Leaves(name, "Density")
    order = np.lexsort([*cells.index.T[::-1], cells.level])
    order = order[cells.value[order] > float(threshold)]
    finest = cells.cells.max(axis=0)
    painted = np.full(finest, -1)
    for number, leaf in enumerate(order):
        scale = finest // cells.cells[leaf]
        painted[tuple(map(slice, cells.index[leaf] * scale, (cells.index[leaf] + 1) * scale))] = (
            number
        )
    pairs = []
    for axis, wraps in enumerate(cells.periodic):
        both = np.stack([painted, np.roll(painted, -1, axis)]).swapaxes(1, axis + 1)
        pairs.append(both[:, : None if wraps else -1].reshape(2, -1))
    pairs = np.hstack(pairs)
    expected = components(len(order), *pairs[:, (pairs >= 0).all(axis=0)])
    ours = table("cat", result, "-f", "level,icoords,label")
    assert len(ours) == len(cells.level) and expected.max() > 0
    ours = ours[np.lexsort(ours.T[::-1][1:])]
    np.testing.assert_array_equal(
        ours[ours[:, -1] >= 0], np.column_stack([cells.level[order], cells.index[order], expected])
    )
