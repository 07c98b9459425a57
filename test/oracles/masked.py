"""Tables whose masks astropy has stored as columns."""

import numpy as np
from astropy.table import MaskedColumn, Table


def make_tables():
    middle = [False, True, False]
    table = Table()
    table["count"] = MaskedColumn([1, 20, 3], mask=middle)
    table["flux"] = MaskedColumn([1.5, 20, 3], mask=middle, unit="Jy")
    table["name"] = MaskedColumn(["x", "y", "z"], mask=middle)
    table["good"] = MaskedColumn([True, True, False], mask=middle)
    table["byte"] = MaskedColumn(np.array([0, 7, 255], "u1"), mask=middle)
    table["pair"] = MaskedColumn([[1, 2], [3, 4], [5, 6]], mask=[[0, 1], [0, 0], [0, 0]])
    table["lone.mask"] = middle
    table.write("t.fits", serialize_method="data_mask")
    table.write("t.ecsv", serialize_method="data_mask")
    table.write("t.h5", path="t", serialize_meta=True)
