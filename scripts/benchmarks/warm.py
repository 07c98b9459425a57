"""For a peer that times itself, without the start of Python or the import of its library."""

import os
import time
from collections.abc import Callable
from pathlib import Path


def repeat(work: Callable[[], object], output: str) -> None:
    """Do the work once, then WARM_RUNS times more, and leave the best time in warm.txt."""
    times = []
    for _ in range(1 + int(os.environ.get("WARM_RUNS", "0"))):
        Path(output).unlink(missing_ok=True)
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    Path("warm.txt").write_text(str(min(times)))
