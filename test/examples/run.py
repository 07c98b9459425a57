"""Run the examples in some pages of the manual, and compare what they print with what is shown.

usage: run.py PAGE...

A PAGE is a man page, or plain text whose examples are indented. Each gets a shell of its own, in a
new directory. hslab(7) says how to write an example.
"""

import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
SECONDS_FOR_A_PAGE = 300
NO_REAL_DATA = 77  # the status of supply
BROKEN_PIPE = 128 + signal.SIGPIPE
ESCAPES = {r"\e": "\\", r"\&": "", r"\-": "-", r"\(aq": "'", r"\(dq": '"', r"\(ga": "`"}

RUNS_HSLAB = re.compile(r"(^|[|;&(]|\bdo |\b(mpiexec|srun) .*)\s*hslab [a-z-]")
MANIFEST = re.compile(r'\{"hslab":')
PROGRESS = re.compile(r"hslab \w+: .*, \d+% after \d+ s$")
MESSAGE = re.compile(r"hslab( \w+)?: ")


class Mismatch(Exception):
    """An example did not do what its page says."""


@dataclass
class Block:
    lines: list[str] = field(default_factory=list)
    comment: str = ""  # of the page's source, on the line before the block


@dataclass
class Command:
    text: str
    shown: list[str] | None  # what the page says that it prints, if the page says


def unescape(line):
    return re.sub(r"\\(\(..|.)", lambda match: ESCAPES.get(match[0], match[0]), line)


def blocks_of_man_page(lines):
    blocks = []
    inside = False
    for previous, line in zip(["", *lines], lines):
        comment = previous[3:].strip() if previous.startswith('.\\"') else ""
        if line.startswith(".Bd -literal"):
            blocks.append(Block([], comment))
            inside = True
        elif line.startswith(".Ed"):
            inside = False
        elif line.startswith(".Dl "):
            blocks.append(Block([unescape(line[4:])], comment))
        elif inside:
            blocks[-1].lines.append(unescape(line))
    return blocks


def blocks_of_text(lines):
    blocks = []
    inside = False
    for line in lines:
        if line.startswith("    "):
            if not inside:
                blocks.append(Block())
            blocks[-1].lines.append(line[4:])
            inside = True
        elif line:
            inside = False
    return blocks


def is_whole(text):
    """Whether a shell would run the text, rather than wait for another line."""
    if text.endswith(("\\", "|", "&&")):
        return False
    check = subprocess.run(["bash", "-n"], input=text, text=True, capture_output=True, check=False)
    return not check.stderr


def commands_in(block):
    """In a transcript, commands follow "$ " and the other lines are output."""
    is_transcript = block.lines[0].startswith("$ ")
    if not is_transcript and not any(RUNS_HSLAB.search(line) for line in block.lines):
        return []

    commands = []
    whole = True
    for line in block.lines:
        if not whole:
            commands[-1].text += "\n" + line
        elif is_transcript and line.startswith("$ "):
            commands.append(Command(line[2:], []))
        elif is_transcript:
            commands[-1].shown.append(line)
            continue
        else:
            commands.append(Command(line, None))
        whole = is_whole(commands[-1].text)
    if not whole:
        raise Mismatch(f"this command does not end:\n{commands[-1].text}")
    return commands


def squeeze(lines):
    """Leave out empty lines, and make each run of spaces and tabs one space."""
    return [" ".join(line.split()) for line in lines if line.strip()]


def agree(shown, printed):
    """A line of three dots stands for any lines, and three dots in a line for any characters."""
    pattern = ""
    for line in squeeze(shown):
        if line == "...":
            pattern += r"(?:.*\n)*"
        else:
            pattern += ".*".join(re.escape(part) for part in line.split("...")) + r"\n"

    printed = [line for line in squeeze(printed) if not PROGRESS.match(line)]
    if not any(MANIFEST.match(line) for line in shown):
        printed = [line for line in printed if not MANIFEST.match(line)]
    return re.fullmatch(pattern, "".join(line + "\n" for line in printed)) is not None


def may_fail(command, status):
    if status == BROKEN_PIPE and re.search(r"\|\s*head\b", command.text):
        return True
    return any(MESSAGE.match(line) for line in command.shown or [])


def words_in(text):
    return set(re.findall(r"[\w*][\w.*-]*", text))


def outputs_of(text):
    return set(re.findall(r"(?:\s-o |>) *([\w.-]+)", text))


class Shell:
    """One bash, which keeps its variables and its directory from one command to the next."""

    END = "the command ended with status"

    def __init__(self, directory):
        path = f"{HERE}/bin:{os.environ['PATH']}"
        self.process = subprocess.Popen(
            ["bash"],
            cwd=directory,
            env={**os.environ, "PATH": path, "SLURM_ARRAY_TASK_ID": "0"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        # The trap also sees a failure in the middle of a loop.
        self.run("set -o pipefail; trap 'example_status=$?' ERR")

    def run(self, text):
        """Return a command's exit status, and the lines that it printed."""
        self.process.stdin.write(
            f"example_status=0; {{ :\n{text}\n}} </dev/null\n"
            f"printf '\\n{self.END} %d\\n' $(($? ? $? : example_status))\n"
        )
        self.process.stdin.flush()
        printed = []
        for line in self.process.stdout:
            if line.startswith(self.END):
                return int(line.split()[-1]), printed
            printed.append(line.rstrip("\n"))
        raise Mismatch(f"this command hung, or ended the shell:\n{text}")

    def kill(self, *_):
        os.killpg(self.process.pid, signal.SIGKILL)


def supply_inputs(shell, text):
    """Make the files that some commands read but do not write. False if real data is absent."""
    names = " ".join(f"'{word}'" for word in sorted(words_in(text) - outputs_of(text)))
    status, printed = shell.run(f"supply {names}")
    if status not in (0, NO_REAL_DATA):
        raise Mismatch("\n".join([f"cannot supply the inputs of:\n{text}", *printed]))
    return status == 0


def check(shell, command):
    status, printed = shell.run(command.text)
    if status != 0 and not may_fail(command, status):
        report = [f"$ {command.text}", f"ended with status {status}, and printed:", *printed[-20:]]
        raise Mismatch("\n".join(report))
    if command.shown is not None and not agree(command.shown, printed):
        report = [f"$ {command.text}", "the page shows:", *command.shown, "it printed:"]
        raise Mismatch("\n".join(report + printed[:40]))


def run_blocks(shell, blocks):
    """Return how many commands ran, and how many could not for want of real data."""
    ran = 0
    skipped = 0
    never_made = set()
    for block in blocks:
        if block.comment.startswith("not run:"):
            continue
        if block.comment.startswith("file:"):
            name = block.comment.removeprefix("file:").strip()
            lines = [f"cat >{name} <<'END OF FILE'", *block.lines, "END OF FILE"]
            commands = [Command("\n".join(lines), None)]
        else:
            commands = commands_in(block)

        for command in commands:
            outputs = outputs_of(command.text)
            inputs = words_in(command.text) - outputs
            if inputs & never_made or not supply_inputs(shell, command.text):
                never_made |= outputs
                skipped += 1
                continue
            check(shell, command)
            never_made -= outputs
            ran += 1
    return ran, skipped


def run_page(page):
    lines = page.read_text().splitlines()
    is_man_page = page.suffix[1:].isdigit()
    blocks = blocks_of_man_page(lines) if is_man_page else blocks_of_text(lines)

    directory = Path(f"{page.name}.run")
    directory.mkdir()
    shell = Shell(directory)
    signal.signal(signal.SIGALRM, shell.kill)
    signal.alarm(SECONDS_FOR_A_PAGE)
    try:
        ran, skipped = run_blocks(shell, blocks)
    finally:
        signal.alarm(0)
        shell.process.communicate()

    if ran + skipped == 0:
        raise Mismatch("it has no example")
    leftovers = [*directory.rglob("*hslab-scratch-*"), *directory.rglob(".hslab-*")]
    if leftovers:
        raise Mismatch(f"its examples leave {leftovers[0].name}")
    print(f"{page.name}: {ran} commands ran, and {skipped} lacked real data")


def main():
    failed = False
    for name in sys.argv[1:]:
        try:
            run_page(Path(name))
        except Mismatch as mismatch:
            print(f"FAILED {Path(name).name}: {mismatch}\n")
            failed = True
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
