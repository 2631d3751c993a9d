"""The grades of an earlier run, in a file that is fit to commit: no times, no data, no relation names."""

import json
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from difflib import unified_diff
from pathlib import Path
from typing import Any, Literal, TypeVar

from t2sql.errors import SetupError
from t2sql.files import read_text, write_atomically
from t2sql.settings.section import refuse_newer, validated
from t2sql.verify.compare import Grade
from t2sql.verify.result import CaseResult

T = TypeVar("T")
BaselineChange = Literal["broken", "fixed", "new", "known", "same"]

FILE_NAME = "t2sql-baseline.json"
VERSION = 1

_RANK = {"incorrect": 0, "partial": 1, "correct": 2}


@dataclass(frozen=True)
class Record:
    grade: Grade
    fingerprint: str  # of the case
    models: tuple[str, ...] = ()
    sql: tuple[str, ...] = ()  # line by line, so that a diff of the file can be read


@dataclass(frozen=True)
class Baseline:
    version: int = VERSION
    setup: str = ""  # a digest of what dbt's manifest does not hold: settings and verified questions
    questions: dict[str, Record] = field(default_factory=dict)

    def change(self, result: CaseResult) -> BaselineChange:
        """`known` is a failure that the baseline has too. An edited case that still fails is `new`."""
        before = self.questions.get(result.case.id)
        if before is None:
            return "new"
        if _RANK[result.grade] < _RANK[before.grade]:
            return "broken"
        if result.passed:
            return "same" if before.grade == "correct" else "fixed"
        return "known" if before.fingerprint == result.case.fingerprint else "new"

    def sql_difference(self, result: CaseResult) -> str:
        before = self.questions.get(result.case.id)
        if before is None or result.answer is None:
            return ""
        return "\n".join(unified_diff(before.sql, _lines(result.sql), "baseline", "now", n=2, lineterm=""))

    def updated(self, results: Iterable[CaseResult], setup: str, kept: Collection[str]) -> "Baseline":
        """`kept` are the ids of cases that were not run, and whose records stay."""
        records = {name: record for name, record in self.questions.items() if name in kept}
        # Records from another set-up must not pass for current ones.
        setup = setup if not records or setup == self.setup else ""
        for result in results:
            records[result.case.id] = Record(
                result.grade, result.case.fingerprint, result.models, _lines(result.sql)
            )
        return Baseline(VERSION, setup, dict(sorted(records.items())))


def read_baseline(path: Path) -> Baseline:
    return read_versioned(path, Baseline, VERSION, "a baseline", "--update-baseline")


def read_versioned(path: Path, kind: type[T], version: int, what: str, options: str) -> T:
    """`options` are those with which `t2sql verify` writes the file."""
    try:
        data = json.loads(read_text(path))
        if not isinstance(data, dict) or "version" not in data:
            raise ValueError("it has no `version`")
        refuse_newer(path, data["version"], version)
        return validated(kind, data)
    except (ValueError, RecursionError) as error:
        advice = f"Restore it, or delete it and run `t2sql verify {options}`."
        raise SetupError(f"{path} is not {what}: {error}. {advice}") from error


def write_versioned(path: Path, contents: Any) -> None:
    write_atomically(path, (json.dumps(asdict(contents), ensure_ascii=False, indent=2) + "\n").encode())


def _lines(sql: str) -> tuple[str, ...]:
    return tuple(line.rstrip() for line in sql.splitlines() if line.strip())
