"""The differences that were accepted, in a file that is fit to commit: it holds digests, and no figures."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from t2sql.answer import Answer
from t2sql.files import digest
from t2sql.verify.against.compared import Compared
from t2sql.verify.baseline import read_versioned
from t2sql.verify.cells import coarse, comparable, sort_key

FILE_NAME = "t2sql-accepted.json"
VERSION = 1


@dataclass(frozen=True)
class Acceptance:
    """It lasts while either digest is unchanged, since the data may grow under the same edit."""

    results: str  # of both sides
    edits: str | None = None  # of the changed models and metrics that reach it

    @classmethod
    def of(cls, result: Compared, edits: str | None) -> "Acceptance":
        results = digest(result.conclusion, *map(_sorted_rows, (result.before, result.after)))
        return cls(results, edits and digest(result.conclusion, edits))

    def covers(self, other: "Acceptance") -> bool:
        return self.results == other.results or (self.edits is not None and self.edits == other.edits)


@dataclass(frozen=True)
class Accepted:
    version: int = VERSION
    checks: dict[str, Acceptance] = field(default_factory=dict)

    def updated(self, ran: Iterable[str], accepted: dict[str, Acceptance]) -> "Accepted":
        gone = set(ran)
        kept = {name: each for name, each in self.checks.items() if name not in gone}
        return Accepted(VERSION, dict(sorted((kept | accepted).items())))


def read_accepted(path: Path) -> Accepted:
    if not path.exists():
        return Accepted()
    return read_versioned(path, Accepted, VERSION, "a file of accepted changes", "--against TARGET --accept")


def _sorted_rows(answer: Answer | None) -> object:
    if answer is None or not answer.ok:
        return answer and answer.failure
    rows = ([coarse(comparable(cell)) for cell in row] for row in answer.rows)
    return [list(map(str, row)) for row in sorted(rows, key=lambda row: list(map(sort_key, row)))]
