"""The rows of the three tables that the benchmarks print, in Markdown."""

from dataclasses import dataclass
from typing import ClassVar

from benchmarks.timing import Cost


@dataclass(frozen=True)
class Compared:
    HEADER: ClassVar = (
        "| what | t2sql | peer | its time | ratio | goal | CPU ratio | peak MB |\n"
        "|---|--:|---|--:|--:|--:|--:|--:|"
    )
    what: str
    ours: Cost
    peer: str
    theirs: Cost
    goal: float | None = None

    def __str__(self) -> str:
        ours, theirs = self.ours, self.theirs
        ratio = theirs.seconds / ours.seconds
        goal = f"{self.goal:.2g}×{', **missed**' * (ratio < self.goal)}" if self.goal else ""
        cpu = _times(theirs.cpu_seconds / ours.cpu_seconds) if ours.cpu_seconds else ""
        times = _duration(ours), self.peer, _duration(theirs)
        return _row(self.what, *times, _times(ratio), goal, cpu, _megabytes(ours))


@dataclass(frozen=True)
class Alone:
    HEADER: ClassVar = "| what | time | peak MB | goal |\n|---|--:|--:|--:|"
    what: str
    cost: Cost
    max_megabytes: int | None = None

    def __str__(self) -> str:
        limit = self.max_megabytes
        goal = f"{limit:,} MB{', **missed**' * (self.cost.megabytes > limit)}" if limit else ""
        return _row(self.what, _duration(self.cost), _megabytes(self.cost), goal)


@dataclass(frozen=True)
class ByInterface:
    """For each interface, the first call and a later one."""

    HEADER: ClassVar = "| what | command line | console | MCP |\n|---|--:|--:|--:|"
    what: str
    costs: list[tuple[Cost, Cost] | None]

    def __str__(self) -> str:
        return _row(self.what, *(" / ".join(map(_duration, pair or ())) for pair in self.costs))


Row = Compared | Alone | ByInterface


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _times(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 10 else 0}f}×"


def _duration(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s" if cost.seconds >= 0.2 else f"{cost.seconds * 1000:.0f} ms"


def _megabytes(cost: Cost) -> str:
    return f"{cost.megabytes:,.0f}" if cost.megabytes else ""
