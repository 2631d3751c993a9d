"""What became of one case."""

from dataclasses import dataclass
from typing import Literal

from t2sql.answer import Answer
from t2sql.verified.entry import Entry
from t2sql.verify.cases import Case
from t2sql.verify.compare import Grade

Stage = Literal["retrieval", "generation", "validation", "cost", "access", "data"]
MendKind = Literal["synonym", "description", "test", "metric", "verified", "case", "setting", "warehouse"]


@dataclass(frozen=True)
class Diagnosis:
    stage: Stage
    mend_kind: MendKind
    mend: str  # a sentence or two


@dataclass(frozen=True)
class CaseResult:
    case: Case
    grade: Grade
    difference: str = ""
    expected: Answer | None = None  # of the case's own SQL
    answer: Answer | None = None  # None if the case itself is at fault
    diagnosis: Diagnosis | None = None  # None if it is correct
    sql: str = ""  # the answer's, with ref() for relation names
    metrics: tuple[str, ...] = ()  # those that the answer rests on

    @property
    def passed(self) -> bool:
        return self.grade == "correct"

    @property
    def stage(self) -> Stage | None:
        return self.diagnosis.stage if self.diagnosis else None

    @property
    def mend(self) -> str:
        return self.diagnosis.mend if self.diagnosis else ""

    @property
    def models(self) -> tuple[str, ...]:
        answers = filter(None, (self.expected, self.answer))
        return tuple(sorted({name for answer in answers for name in answer.models}))

    @property
    def level(self) -> str:
        """As the case states it; or else by whether its SQL needs a join."""
        entry = self.case.entry
        if isinstance(entry, Entry) and (entry.level or entry.expects_stop):
            return entry.level or "stop"
        return "complex" if self.expected and len(self.expected.models) > 1 else "simple"
