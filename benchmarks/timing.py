"""Timing whole commands and single calls, side by side."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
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


# A child's peak memory starts at its parent's, so a small process stands between.
_PRINT_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@dataclass(frozen=True)
class Command:
    folder: Path
    arguments: Callable[[int], Sequence[object]]
    exit_codes: tuple[int, ...] = (0,)

    def prepared(self, turn: int) -> Callable[[], str]:
        """Making the arguments may set the scene, such as emptying a cache. That is not timed."""
        return partial(self._run, [*map(str, self.arguments(turn))])

    def _run(self, command: list[str]) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", check=False)
        if done.returncode not in self.exit_codes:
            raise SystemExit(f"{' '.join(command)} failed:\n{(done.stdout + done.stderr)[-2000:]}")
        return done.stdout

    def megabytes(self) -> float:
        return int(self._run([sys.executable, "-c", _PRINT_PEAK, *map(str, self.arguments(99))])) / 1024


def medians(rounds: int, *steps: Step | Command) -> list[float]:
    """One round to fill each tool's caches, then `rounds` timed ones in which the steps take turns."""
    times: list[list[float]] = [[] for _ in steps]
    for turn in range(rounds + 1):
        for step, taken in zip(steps, times, strict=True):
            work = step.prepared(turn) if isinstance(step, Command) else partial(step, turn)
            started = time.perf_counter()
            work()
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[1:]) for taken in times]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if seconds >= 0.2 else f"{seconds * 1000:.3g} ms"
