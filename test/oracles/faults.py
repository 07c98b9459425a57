"""Run commands with the shim that breaks one call, and check what they say and leave.

FAULT_TRIES is how many calls of each kind are broken in each command; 0 means every one.
"""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TRIES = int(os.environ.get("FAULT_TRIES", "-1"))
OPEN_MPI_NOISE = re.compile(r"(?ms)^-{70,}$.*?^-{70,}\n|^\[[^\n]*\n")
OLDER = b"older\n"


class Job:
    def __init__(self, shim, ranks, number, text):
        self.out, source, *words = text.split()
        launcher = [os.environ.get("MPIEXEC", "mpiexec"), "-n", ranks] if ranks != "1" else []
        preload = ["env", f"LD_PRELOAD={shim}"]
        sources = [] if source == "-" else [source]
        end = words.index("--") if "--" in words else len(words)
        words[end:end] = [*sources, "-q", "-o", self.out]
        self.command = [*launcher, *preload, "hslab", *words]
        self.home = Path(f"job-{number}").resolve()
        self.count = self.home.with_suffix(".count")
        self.counts = {}
        self.home.mkdir()

        self.inputs = {path.name for path in Path().iterdir() if path.suffix in (".h5", ".fits")}
        for name in self.inputs:
            os.link(name, self.home / name)

    def run(self, **settings):
        for path in self.extras():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        (self.home / self.out).write_bytes(OLDER)
        settings = {f"FAULT_{name.upper()}": str(value) for name, value in settings.items()}
        self.case = f"{' '.join(f'{k}={v}' for k, v in settings.items())} {' '.join(self.command)}"
        done = self.call(self.command, **settings)
        done.stderr = OPEN_MPI_NOISE.sub("", done.stderr)
        return done

    def call(self, command, **settings):
        return subprocess.run(
            ["timeout", "-k", "5", "30", *command],
            cwd=self.home,
            env={**os.environ, **settings},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )

    def extras(self):
        return [path for path in self.home.iterdir() if path.name not in self.inputs]

    def result(self):
        """The output's bytes and its companions', but for the name of their directory."""
        main = (self.home / self.out).read_bytes()
        shards = [path.read_bytes() for path in sorted(self.home.glob("out.*/*"))]
        if not shards or main == OLDER:
            return main, shards, len(self.extras())
        return self.call(["hslab", "h5layout", "verify", "out"]).stdout, shards, len(self.extras())

    def places(self, calls, rank, tries):
        if (calls, rank) not in self.counts:
            done = self.run(calls=calls, rank=rank, count=self.count)
            assert done.returncode == 0, done
            self.whole, self.counts[calls, rank] = self.result(), int(self.count.read_text())
        count = self.counts[calls, rank]
        assert count > 0

        tries = min((tries if TRIES < 0 else TRIES) or count, count)
        chance = random.Random(zlib.crc32(f"{self.home.name} {calls} {rank}".encode()))
        return sorted(chance.sample(range(1, count + 1), tries))

    def is_sound(self):
        return self.result() in [(OLDER, [], 1), self.whole]


def failures(job, ranks, tries):
    """Either the fault is harmless, or it gives one line, status 1 and no manifest."""
    for calls in "alloc", "io":
        for rank in {0, ranks - 1}:
            for at in job.places(calls, rank, tries):
                done = job.run(calls=calls, rank=rank, at=at)
                cause = "memory" if calls == "alloc" else "Input/output error"
                harmless = (done.returncode, done.stderr, job.result()) == (0, "", job.whole)
                told = done.returncode == 1 and done.stderr.count("\n") == 1 and not done.stdout
                if not harmless and not (told and cause in done.stderr and job.is_sound()):
                    yield done


def signals(job, ranks, tries):
    """One line, but none for SIGKILL; and after that, or on several ranks, nothing that stays."""
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
        for at in job.places("alloc" if number == signal.SIGINT else "io", ranks - 1, tries):
            calls = "alloc" if number == signal.SIGINT else "io"
            if calls == "alloc" and at == 1:
                continue  # the C++ library's, before main() can handle a signal
            rank = random.Random(at).choice(["all", 0, ranks - 1])
            done = job.run(calls=calls, rank=rank, at=at, signal=int(number))
            lines = [line for line in done.stderr.splitlines() if line.startswith("hslab")]
            causes = [] if number == signal.SIGKILL else [f"stopped by {number.name}"]
            if number == signal.SIGKILL or ranks > 1:
                job.call(["hslab", "clean", "--older-than", "0"])
            told = [line.split(": ")[1] for line in lines] == causes
            missed = not done.returncode and not lines and job.result() == job.whole
            if done.returncode == 124 or not (told or (missed and ranks > 1)) or not job.is_sound():
                yield done


def check(kind, shim, ranks, tries, *commands):
    def problems(number):
        job = Job(shim, ranks, number, commands[number])
        return [
            f"{job.case}\n    status {done.returncode}, {done.stderr[:300]!r}, "
            f"leaving {[path.name for path in job.extras()]}"
            for done in globals()[kind](job, int(ranks), int(tries))
        ]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = [line for lines in pool.map(problems, range(len(commands))) for line in lines]
    sys.exit("\n".join(found) or 0)
