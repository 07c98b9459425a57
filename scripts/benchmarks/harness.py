"""Timing whole commands, and printing how they compare."""

import os
import resource
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

RUNS = int(os.environ.get("HSLAB_BENCH_RUNS", "3"))
CORES = 2
ENOUGH_SECONDS = 20  # a slow command is not run a third time after this long
PEERS = Path(__file__).resolve().with_name("peers.py")
SHARED = Path(os.environ.get("HSLAB_TEST_DATA", PEERS.parents[3] / "shared")).resolve()
YT_PYTHON = os.environ["YT_PYTHON"]
WARM = Path("warm.txt")  # where a peer that times itself in its own process leaves the seconds


@dataclass
class Timing:
    seconds: float
    megabytes: float
    processor_seconds: float = 0


def run(command: str) -> None:
    subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        check=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        env={"OMP_NUM_THREADS": str(CORES), **os.environ},
    )


def generated(name: str, arguments: str) -> str:
    if not Path(name).exists():
        run(f"hslab gen {arguments} -q -o {name}")
    return name


def remove(path: Path) -> None:
    """Delete a result and its shards. Replacing one would also time the disk."""
    path.unlink(missing_ok=True)
    for shards in path.parent.glob(f"{path.name}.{'[0-9a-f]' * 16}"):
        shutil.rmtree(shards)


def processor_seconds() -> float:
    """Of all the commands that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(stages: list[str], output: str, ranks: int = 1, runs: int = RUNS) -> Timing:
    """The best of a warm-up and several runs, and the heaviest stage's peak over its ranks."""
    launcher = f"OMP_NUM_THREADS=1 {os.environ['MPIEXEC']} -n {ranks} " if ranks > 1 else ""
    logs = [Path(f"memory-{i}.log") for i in range(len(stages))]
    command = " | ".join(
        f"{launcher}env time -a -f %M -o {log} {stage}" for stage, log in zip(stages, logs)
    )
    timings = []
    for _ in range(runs + 1):
        for path in [Path(output), *logs]:
            remove(path)
        used = processor_seconds()
        start = time.perf_counter()
        run(command)
        seconds = time.perf_counter() - start
        kilobytes = max(sum(map(int, log.read_text().split())) for log in logs)
        timings.append(Timing(seconds, kilobytes / 1000, processor_seconds() - used))
        if len(timings) >= 2 and sum(timing.seconds for timing in timings) > ENOUGH_SECONDS:
            break
    return min(timings, key=lambda timing: timing.seconds)


def serial_share(timing: Timing) -> float:
    """The part of the work that ran on one core, if all the rest ran on every core (Amdahl)."""
    share = (CORES * timing.seconds / timing.processor_seconds - 1) / (CORES - 1)
    return min(share, 1)


def peer_command(name: str, *arguments: object, python: str = sys.executable) -> str:
    return shlex.join([python, str(PEERS), name, *map(str, arguments)])


def print_row(case: str, who: str, timing: Timing, note: str = "") -> None:
    print(
        f"{case:10} {who:22} {timing.seconds:8.3f} s {timing.megabytes:7.0f} MB  {note}", flush=True
    )


def compare(
    case: str, stages: list[str], output: str, peers: Mapping[str, str | Timing], answer: str
) -> dict[str, Timing]:
    """Time each peer, which writes answer, and then hslab alone and on all the cores' ranks.

    Returns the peers' timings, which another comparison can take in place of their commands.
    """
    theirs = {}
    for name, peer in peers.items():
        if isinstance(peer, Timing):
            theirs[name] = peer
            continue
        WARM.unlink(missing_ok=True)
        theirs[name] = measure([peer], answer)
        print_row(case, name, theirs[name])
        if WARM.exists():
            run(f"WARM_RUNS={RUNS} {peer}")
            theirs[f"warm {name}"] = Timing(float(WARM.read_text()), theirs[name].megabytes)
            print_row(case, f"warm {name}", theirs[f"warm {name}"])
    for ranks in (1, CORES):
        ours = measure([f"{stage} -q" for stage in stages], output, ranks)
        notes = [f"{t.seconds / ours.seconds:.1f}x {name}" for name, t in theirs.items()]
        if ranks == 1:
            notes.append(f"{serial_share(ours):.0%} serial")
        who = "hslab alone" if ranks == 1 else f"hslab, {ranks} ranks"
        print_row(case, who, ours, ", ".join(notes))
    return theirs


def require(case: str, error: float, limit: float = 0) -> None:
    if not error <= limit:
        sys.exit(f"{case}: the answers differ by {error:.1e}, more than {limit:g}")
    print(
        f"{case:10} the answers " + (f"agree to {error:.1e}" if error else "are equal"), flush=True
    )


def difference(dataset: str) -> float:
    """The largest between out.h5 and peer.h5."""
    with h5py.File("out.h5") as ours, h5py.File("peer.h5") as theirs:
        return float(np.abs(ours[dataset][:] - theirs[dataset][:]).max())
