"""Measures the figures of `docs/performance.md` again, by running the commands that the page shows.

Usage: python figures.py PROGRAM HEADING... Each heading picks the section whose title starts with it. The commands run
in the working folder, with no saved profile.
"""

import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
# A `run` that takes less than this is repeated, and its figures are medians.
MAX_REPEATED_SECONDS = 6
REPEATS = 3
# The keys of a row of `bench` or `race` that say what was timed, and the endings of those that are figures.
LABELS = ("scene", "size", "backend", "threads", "policy")
FIGURE_ENDINGS = ("ms_per_step", "window_ms", "upload_s", "setup_s", "regret", "_per_s")


def commands_under(heading: str) -> list[list[str]]:
    """The arguments of each command in the sections whose titles start with `heading`, unless it needs a file."""
    sections = re.split(r"^#+ ", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)
    text = "".join(section for section in sections if section.startswith(heading))
    lines = re.findall(r"`tandem ((?:run|bench|race) [^`]+)`", text)
    return [shlex.split(line) for line in lines if "FILE" not in line]


def measure(program: str, arguments: list[str]) -> dict[str, Any]:
    """What one command prints, and its whole wall time as `total_s`."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "TANDEM_CACHE_DIR": cache}
        began = time.perf_counter()
        printed = subprocess.run([program, *arguments, "--json"], env=environment, check=True, capture_output=True)
        return {**json.loads(printed.stdout), "total_s": time.perf_counter() - began}


def describe_run(program: str, arguments: list[str]) -> list[str]:
    """The times of a `run`, and the notes that give one."""
    runs = [measure(program, arguments)]
    while len(runs) < REPEATS and runs[0]["total_s"] < MAX_REPEATED_SECONDS:
        runs.append(measure(program, arguments))
    setup, stepping, total = (statistics.median(run[key] for run in runs) for key in ("setup_s", "wall_s", "total_s"))
    last = runs[-1]
    times = f"set-up {setup:.3g} s, stepping {stepping:.3g} s, in all {total:.3g} s"
    rate = f"{stepping / last['sim_time']:.3g} s per simulated s" if last["sim_time"] else ""
    notes = [note for note in [last["finding"], *last["notes"]] if note and re.search(r"\d s\b", note)]
    return [f"size {last['size']} on {last['backend']}: {times}; {rate}", *notes]


def describe_rows(program: str, arguments: list[str]) -> list[str]:
    """A line for each size and backend that a command has timed."""
    result = measure(program, arguments)
    rows = next(result[key] for key in ("results", "lanes", "regret") if key in result)
    lines = []
    for row in rows:
        labels = [str(row[key]) for key in LABELS if row.get(key) is not None]
        figures = [f"{key} {row[key]:.3g}" for key in row if key.endswith(FIGURE_ENDINGS) and row[key] is not None]
        lines.append(f"{' '.join(labels)}: {', '.join(figures)}")
    return lines


if __name__ == "__main__":
    for heading in sys.argv[2:]:
        for arguments in commands_under(heading):
            print("tandem", shlex.join(arguments))
            describe = describe_run if arguments[0] == "run" else describe_rows
            try:
                print("".join(f"    {line}\n" for line in describe(sys.argv[1], arguments)), end="", flush=True)
            except subprocess.CalledProcessError as error:
                print(f"    failed: {error.stderr.decode()}")
