"""Timing whole commands and single calls, side by side."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Step = Callable[[int], object]  # takes the round's number, so that no round repeats a question


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    goal: float | None = None
    megabytes: float | None = None

    def __str__(self) -> str:
        ratio = f"{self.theirs / self.ours:.2f}×" if self.theirs else ""
        cells = [self.what, _duration(self.ours), self.peer, _duration(self.theirs), ratio]
        cells += [f"{self.goal:.3g}×" if self.goal else "", f"{self.megabytes:.0f}" if self.megabytes else ""]
        return f"| {' | '.join(cells)} |"


HEADER = "| what | t2sql | peer | its time | ratio | goal | peak MB |\n|---|--:|---|--:|--:|--:|--:|"


@dataclass
class Command:
    folder: Path
    arguments: Callable[[int], Sequence[object]]
    megabytes: float = 0
    exit_codes: tuple[int, ...] = (0,)

    def __call__(self, turn: int) -> None:
        command = [str(argument) for argument in self.arguments(turn)]
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in self.exit_codes:
                output.seek(0)
                raise SystemExit(f"{' '.join(command)} failed:\n{output.read().decode()[-2000:]}")
        self.megabytes = max(self.megabytes, usage.ru_maxrss / 1024)


def medians(rounds: int, *steps: Step) -> list[float]:
    """One round to fill each tool's caches, then `rounds` timed ones in which the steps take turns."""
    times: list[list[float]] = [[] for _ in steps]
    for turn in range(rounds + 1):
        for step, taken in zip(steps, times, strict=True):
            started = time.perf_counter()
            step(turn)
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[1:]) for taken in times]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if seconds >= 0.2 else f"{seconds * 1000:.3g} ms"
