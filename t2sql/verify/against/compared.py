"""What became of one check, and of the whole comparison. It is plain data, for any kind of report."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from t2sql.answer import Answer
from t2sql.verify.against.checks import Check
from t2sql.verify.against.figures import Movement, Movements

# new: only the change can answer it. skipped: there is nothing to compare, through no fault.
Conclusion = Literal["same", "moved", "empty", "stopped", "new", "skipped"]
FAILING = ("moved", "empty", "stopped")


@dataclass(frozen=True)
class ChangedNode:
    """A changed model or metric that a figure is computed from."""

    kind: Literal["model", "metric"]
    name: str
    path: str
    before: int | str | None = None  # a model's row count, or a metric's definition
    after: int | str | None = None
    findings: tuple[str, ...] = ()  # of `check --state`, in it or between it and the figure


@dataclass(frozen=True)
class Compared:
    check: Check
    conclusion: Conclusion
    before: Answer | None = None
    after: Answer | None = None
    reason: str = ""  # why it is stopped, empty, new or skipped; or why a figure is not proved
    movements: Movements = Movements(None, ())  # noqa: RUF009 (it is frozen)
    by: str = ""  # the dimension of `groups`
    groups: tuple[Movement, ...] = ()  # those that account for most of the difference
    causes: tuple[ChangedNode, ...] = ()  # the nearest first
    accepted: bool = False

    @property
    def fails(self) -> bool:
        return self.conclusion in FAILING and not self.accepted

    @property
    def headline(self) -> Movement | None:
        return self.movements.total or next(iter(self.movements.figures), None)


@dataclass(frozen=True)
class Impact:
    against: str
    results: list[Compared]
    unreached: list[Check]
    faults: list[str]  # entries that could not be read
    unbuilt: list[str]  # edited models that this target lacks, or has an older build of
    reasons: tuple[str, ...]  # why the job fails
    notes: tuple[str, ...]
    cutoff: date | None = None
    tolerance: float | None = None
    written: Path | None = None  # the file of accepted changes
