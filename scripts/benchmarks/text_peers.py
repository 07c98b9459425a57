"""What polars and DuckDB do with text tables.

usage: text_peers.py NAME OUTPUT INPUT

Their warm times do not include the loading of HDF5.
"""

import os
import sys
from pathlib import Path

from warm import repeat

THREADS = int(os.environ.get("OMP_NUM_THREADS", "1"))


def polars_sum(output: str, text: str) -> None:
    import polars as pl

    query = pl.scan_csv(text, separator="\t").select(pl.col("x").sum())
    repeat(lambda: Path(output).write_text(str(query.collect().item())), output)


def duckdb_sum(output: str, text: str) -> None:
    import duckdb

    database = duckdb.connect(config={"threads": THREADS})
    query = "SELECT sum(x) FROM read_csv(?)"

    def work() -> None:
        Path(output).write_text(str(database.execute(query, [text]).fetchall()[0][0]))

    repeat(work, output)


def polars_print(output: str, table: str) -> None:
    import h5py
    import polars as pl

    with h5py.File(table) as file:
        frame = pl.DataFrame({name: file[name][:] for name in file})
    repeat(lambda: frame.write_csv(output, separator="\t"), output)


def duckdb_print(output: str, table: str) -> None:
    import duckdb
    import h5py

    database = duckdb.connect(config={"threads": THREADS})
    with h5py.File(table) as file:
        database.register("t", {name: file[name][:] for name in file})
    repeat(lambda: database.sql("SELECT * FROM t").write_csv(output, sep="\t"), output)


def polars_copy(output: str, text: str) -> None:
    import polars as pl

    repeat(lambda: pl.scan_csv(text, separator="\t").sink_csv(output, separator="\t"), output)


def duckdb_copy(output: str, text: str) -> None:
    import duckdb

    database = duckdb.connect(config={"threads": THREADS})
    repeat(lambda: database.read_csv(text).write_csv(output, sep="\t"), output)


if __name__ == "__main__":
    os.environ["POLARS_MAX_THREADS"] = str(THREADS)
    globals()[sys.argv[1]](*sys.argv[2:])
