"""Answering one check on one side."""

from dataclasses import dataclass, replace
from datetime import date

from t2sql.answer import Answer
from t2sql.errors import Stop
from t2sql.pipeline import Pipeline
from t2sql.query.types import Query
from t2sql.verify.against.cutoff import before_cutoff


@dataclass(frozen=True)
class Reply:
    answer: Answer
    unproved: str = ""  # why the gate stopped it. It ran even so, to show what the fault does


@dataclass(frozen=True)
class Asker:
    pipeline: Pipeline
    today: date
    cutoff: date | None = None
    may_run_unproved: bool = True

    def ask(self, question: str) -> Reply:
        return self._finished(self.pipeline.ask(question, today=self.today, dry_run=bool(self.cutoff)))

    def run(self, query: str | Query) -> Reply:
        return self._finished(self.pipeline.run(query, today=self.today, dry_run=bool(self.cutoff)))

    def _finished(self, answer: Answer) -> Reply:
        source = answer.query or answer.checked_sql
        if source and answer.failure == "grain" and self.may_run_unproved:
            lenient = replace(
                self, pipeline=replace(self.pipeline, prove_grain=False), may_run_unproved=False
            )
            return Reply(lenient.run(source).answer, answer.summary)
        if not (self.cutoff and answer.ok and answer.checked_sql):
            return Reply(answer)
        whole = replace(self, cutoff=None)
        if answer.query and answer.query.explain:  # It has closed periods, and no one SQL.
            return whole.run(answer.query)
        try:
            cut = whole.run(before_cutoff(answer.checked_sql, self.cutoff, self.pipeline.workspace))
        except Stop as stop:
            answer.stop(stop)
            return Reply(answer)
        asked = {name: getattr(answer, name) for name in ("query", "outputs", "reading", "route", "models")}
        return replace(cut, answer=replace(cut.answer, **asked))
