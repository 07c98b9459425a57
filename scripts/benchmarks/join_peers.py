"""The scripts that hslab join replaces. Neither is asked to keep the rows in order.

usage: join_peers.py NAME OUTPUT LEFT RIGHT
"""

import os
import sys
from typing import Any

import h5py

THREADS = int(os.environ.get("OMP_NUM_THREADS", "1"))


def load(name: str, prefix: str) -> dict[str, Any]:
    with h5py.File(name) as file:
        return {key if key == "id" else prefix + key: file[key][:] for key in file}


def polars_join(output: str, left: str, right: str) -> None:
    import polars as pl

    joined = pl.DataFrame(load(left, "")).join(pl.DataFrame(load(right, "r_")), on="id")
    with h5py.File(output, "w") as result:
        for column in joined:
            result[column.name] = column.to_numpy()


def duckdb_join(output: str, left: str, right: str) -> None:
    import duckdb

    database = duckdb.connect(config={"threads": THREADS, "preserve_insertion_order": False})
    database.register("a", load(left, ""))
    database.register("b", load(right, "r_"))
    joined = database.sql("SELECT * FROM a JOIN b USING (id)").fetchnumpy()
    with h5py.File(output, "w") as result:
        result.update(joined)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
