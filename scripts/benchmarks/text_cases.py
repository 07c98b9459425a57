"""Benchmarks of reading and printing text tables."""

import shlex
import sys
from pathlib import Path

import numpy as np
from harness import compare, generated, require, run

PEERS = Path(__file__).resolve().with_name("text_peers.py")


def peers(task: str, output: str, source: str) -> dict[str, str]:
    return {
        name: shlex.join([sys.executable, str(PEERS), f"{name}_{task}", output, source])
        for name in ("duckdb", "polars")
    }


def binary_table() -> str:
    return generated("text.h5", "table --rows 4000000")


def text_table() -> str:
    if not Path("text.tsv").exists():
        run(f"hslab save {binary_table()} -q -o text.tsv")
    return "text.tsv"


def require_same_numbers(case: str) -> None:
    """The peers spell small numbers otherwise, so compare what numpy reads in both files."""
    columns = [("id", "i8"), ("x", "f8"), ("y", "f8"), ("z", "f8")]
    ours, theirs = (np.loadtxt(name, columns, skiprows=1) for name in ("out.tsv", "peer.tsv"))
    require(case, int(np.count_nonzero(ours != theirs)))


def text_sum() -> None:
    """the sum of one column of a text table: 4 million rows of an int64 and three float64"""
    text = text_table()
    stage = f"hslab stats {text} --sum x --no-header >out.txt"
    compare("text_sum", [stage], "out.txt", peers("sum", "peer.txt", text), "peer.txt")
    ours, theirs = (float(Path(name).read_text()) for name in ("out.txt", "peer.txt"))
    require("text_sum", abs(ours / theirs - 1), 1e-12)


def cat() -> None:
    """that table from HDF5 to text"""
    table = binary_table()
    stage = f"hslab cat {table} >out.tsv"
    compare("cat", [stage], "out.tsv", peers("print", "peer.tsv", table), "peer.tsv")
    require_same_numbers("cat")


def text_cat() -> None:
    """that table from text to text"""
    text = text_table()
    stage = f"hslab cat {text} >out.tsv"
    compare("text_cat", [stage], "out.tsv", peers("copy", "peer.tsv", text), "peer.tsv")
    require_same_numbers("text_cat")


CASES = [text_sum, cat, text_cat]
