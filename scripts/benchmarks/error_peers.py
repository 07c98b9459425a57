"""The NaMaster scripts that bandpowers with errors, and with a pure B, replace.

usage: error_peers.py errors|pure OUTPUT MASK MAP...
"""

import sys
from itertools import combinations_with_replacement, product

import healpy as hp
import numpy as np
import pymaster as nmt

SPECTRA = ["TT", "EE", "BB", "TE", "ET", "TB", "BT", "EB", "BE"]
PARTS = ["T", "EB"]


def main(task: str, output: str, mask_file: str, *maps: str) -> None:
    """Save the errors or the bandpowers, by pair, spectrum and bin.

    All maps have one mask, so each workspace is made once.
    """
    mask = hp.read_map(mask_file)
    bins = nmt.NmtBin.from_nside_linear(hp.npix2nside(mask.size), 8)
    sets = []
    for name in maps:
        pixels = hp.read_map(name, field=None)
        temperature = nmt.NmtField(mask, pixels[:1], n_iter=3)
        sets.append(
            [temperature, nmt.NmtField(mask, pixels[1:], n_iter=3, purify_b=task == "pure")]
        )

    couplings, covariances = {}, {}
    for parts in combinations_with_replacement(range(2), 2):
        a, b = (sets[0][part] for part in parts)
        couplings[parts] = nmt.NmtWorkspace.from_fields(a, b, bins)
        if task == "errors":
            covariances[parts] = nmt.NmtCovarianceWorkspace.from_fields(a, b, a, b)

    result = []
    for first, second in combinations_with_replacement(sets, 2):
        spectra: dict[str, np.ndarray] = {}
        for p, q in product(range(2), repeat=2):
            a, b = first[p], second[q]
            if p > q:  # ET is TE of the sets in the other order
                a, b = b, a
            parts = min(p, q), max(p, q)
            values = couplings[parts].decouple_cell(nmt.compute_coupled_cell(a, b))
            if task == "errors":
                inputs = [nmt.get_iNKA_cell(x, y) for x, y in product((a, b), repeat=2)]
                matrix = covariances[parts].gaussian_covariance(*inputs, couplings[parts])
                values = np.sqrt(np.diag(matrix)).reshape(-1, len(values)).T
            spectra.update(zip(map("".join, product(PARTS[p], PARTS[q])), values))
        result.append([spectra[name] for name in SPECTRA])
    np.save(output, result)


if __name__ == "__main__":
    main(*sys.argv[1:])
