"""Timing whole commands and single calls, side by side."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

Step = Callable[[int], object]  # takes the round's number, so that no round repeats a question

# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL)
seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{code} {seconds} {used.ru_utime + used.ru_stime} {used.ru_maxrss / 1024}")"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float = 0
    megabytes: float = 0  # the peak of its largest process


@dataclass(frozen=True)
class Command:
    folder: Path
    arguments: Callable[[int], Sequence[object]]  # It may also set the scene, which is not timed.
    exit_codes: tuple[int, ...] = (0,)

    def cost(self, turn: int = 0) -> Cost:
        command = [*map(str, self.arguments(turn))]
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, *command], cwd=self.folder, capture_output=True, text=True
        )
        output, _, figures = done.stdout.rstrip().rpartition("\n")
        code, *cost = figures.split() or ["-1"]
        # A crash and a finding both exit with 1.
        if int(code) not in self.exit_codes or "Traceback" in done.stderr:
            raise SystemExit(f"{' '.join(command)} failed:\n{(output + done.stderr)[-2000:]}")
        return Cost(*map(float, cost))


def cost_of(step: Step | Command, turn: int = 0) -> Cost:
    if isinstance(step, Command):
        return step.cost(turn)
    started, used = time.perf_counter(), time.process_time()
    step(turn)
    return Cost(time.perf_counter() - started, time.process_time() - used)


def medians(rounds: int, *steps: Step | Command, warm_up: bool = True) -> list[Cost]:
    """The steps take turns. With `warm_up`, a first round fills each tool's caches and is not counted."""
    costs = [[cost_of(step, turn) for step in steps] for turn in range(rounds + warm_up)]
    return [median(each) for each in zip(*costs[warm_up:], strict=True)]


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))
