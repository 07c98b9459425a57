"""The scripts that hslab group replaces. Like it, they give the groups in order of key.

usage: table_peers.py NAME OUTPUT TABLE KEY

Their warm times include the reading and writing of HDF5.
"""

import os
import sys
from typing import Any

import h5py
from warm import repeat

THREADS = int(os.environ.get("OMP_NUM_THREADS", "1"))


def load(name: str, key: str) -> dict[str, Any]:
    with h5py.File(name) as file:
        return {column: file[column][:] for column in (key, "x", "y")}


def polars_group(output: str, table: str, key: str) -> None:
    import polars as pl

    def work() -> None:
        groups = pl.DataFrame(load(table, key)).group_by(key)
        with h5py.File(output, "w") as result:
            for column in groups.agg(sum_x=pl.sum("x"), mean_y=pl.mean("y")).sort(key):
                result[column.name] = column.to_numpy()

    repeat(work, output)


def duckdb_group(output: str, table: str, key: str) -> None:
    import duckdb

    database = duckdb.connect(config={"threads": THREADS})
    query = f'SELECT "{key}", sum(x) AS sum_x, avg(y) AS mean_y FROM t GROUP BY 1 ORDER BY 1'

    def work() -> None:
        database.register("t", load(table, key))
        with h5py.File(output, "w") as result:
            result.update(database.sql(query).fetchnumpy())

    repeat(work, output)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
