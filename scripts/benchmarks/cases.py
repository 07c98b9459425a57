"""The benchmark cases. Run through scripts/bench."""

import os
import subprocess
import sys
from collections.abc import Callable

import array_cases
import error_cases
import event_cases
import image_cases
import join_cases
import map_cases
import mesh_cases
import near_cases
import sky_cases
import table_cases
import text_cases
from harness import generated, measure, print_row


def info() -> None:
    """hslab info on a small file, start to exit"""
    table = generated("small.h5", "table --rows 100")
    print_row("info", "hslab alone", measure([f"hslab info {table}"], "none", runs=30))


def kernels() -> None:
    """each kernel's share of one core's FMA peak"""
    subprocess.run(["bench-kernels"], check=True)


def main(directory: str, *names: str) -> None:
    every: list[Callable[[], None]] = [
        *table_cases.CASES,
        *text_cases.CASES,
        *join_cases.CASES,
        *mesh_cases.CASES,
        *array_cases.CASES,
        *image_cases.CASES,
        *near_cases.CASES,
        *sky_cases.CASES,
        *error_cases.CASES,
        *map_cases.CASES,
        *event_cases.CASES,
        info,
        kernels,
    ]
    cases = {case.__name__: case for case in every}
    if not set(names) <= set(cases):
        for name, case in cases.items():
            print(f"{name:10} {case.__doc__}")
        sys.exit(0 if names == ("--list",) else 2)
    os.makedirs(directory, exist_ok=True)
    os.chdir(directory)
    for name in names or cases:
        cases[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
