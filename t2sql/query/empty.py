"""Why a result is empty: which condition left no rows, and what values or dates there are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

from t2sql.errors import Stop
from t2sql.query.compiler import Compiler
from t2sql.query.reading import Reader, shown_value
from t2sql.query.types import (
    Aggregate,
    Compare,
    Condition,
    Field,
    Group,
    MetricRef,
    Order,
    Period,
    Query,
    Rollup,
)
from t2sql.query.walk import measures_of, parts_of
from t2sql.query.wording import sentence_case

Run = Callable[[str], Sequence[Sequence[Any]]]
MAX_TRIES = 6
MAX_VALUES = 8


def explain_empty(
    query: Query, compiler: Compiler, today: date, run: Run, language: str = "en"
) -> str | None:
    """`run` gives the rows of a small query, or raises Stop. None: there is nothing sure to say."""
    try:
        text = _Inquiry(query, compiler, today, run, Reader(compiler.catalog, language)).explain()
    except Stop:
        return None
    return text and sentence_case(text)


@dataclass
class _Inquiry:
    query: Query
    compiler: Compiler
    today: date
    run: Run
    reader: Reader

    def explain(self) -> str | None:
        if self.query.having and (text := self._threshold()):
            return text
        subject = self._subject()
        if subject is None:
            return None
        model, time, own = subject
        # The period goes last, so that the dates named are those that the other conditions leave.
        asked = sorted((*self.query.where, *own), key=lambda each: isinstance(each, Period))
        where = [replace(c, field=time) if isinstance(c, Period) and not c.field else c for c in asked]
        # Drop conditions from the end until some rows are left. The last one dropped emptied the result.
        for kept in range(len(where), -1, -1)[:MAX_TRIES]:
            if not self._rows(Query((Aggregate("count", model),), where=tuple(where[:kept])))[0][0]:
                continue
            if kept < len(where):
                text = self._culprit(model, where[kept], asked[kept], tuple(where[:kept]))
                rest = self.reader.conditions(asked[:kept])
                return text + (self.reader.say("empty.among_rest", conditions=rest) if kept else "")
            measure = self.reader.listed(map(self.reader.measure, self.query.measures))
            return self._say("no_values", model, measure=measure) if measure else None
        return self._say("model", model) if len(where) < MAX_TRIES else None

    def _subject(self) -> tuple[str, Field | None, tuple[Condition, ...]] | None:
        """The model whose rows are missing, its time if a metric names one, and the measure's conditions."""
        if self.query.rows_of:
            return self.query.rows_of, None, ()
        for part in (part for measure in measures_of(self.query) for part in parts_of(measure)):
            if isinstance(part, Aggregate):
                return part.model, None, part.where
            if isinstance(part, MetricRef):
                first = self.compiler.catalog.metrics[part.name].measures[0]
                return (
                    first.model,
                    Field(first.model, first.time_column) if first.time_column else None,
                    part.where,
                )
        return next(((group.field.model, None, ()) for group in self.query.groups if group.field), None)

    def _threshold(self) -> str | None:
        query = self.query
        if len(query.having) > 1 or not query.groups or query.rows_of:
            return None
        measure = query.having[0].measure
        extremes = (Rollup("min", measure, query.groups), Rollup("max", measure, query.groups))
        low, high = self._rows(Query(extremes, where=query.where))[0][:2]
        if low is None:
            return None
        condition = self.reader.threshold(query.having[0])
        return self.reader.say("empty.threshold", condition=condition, low=_shown(low), high=_shown(high))

    def _culprit(
        self, model: str, culprit: Condition, as_asked: Condition, rest: tuple[Condition, ...]
    ) -> str:
        graph, condition = self.compiler.graph, self.reader.condition(as_asked)
        if not isinstance(culprit, Compare | Period):
            return self._say("condition", model, condition=condition)
        field = culprit.field or graph.time_field(model)
        words = {"condition": condition, "field": sentence_case(self.reader.field(field))}
        known, group = (*rest, Compare(field, "not_null")), Group(field)
        if graph.column(field).kind in ("number", "date", "timestamp") or isinstance(culprit, Period):
            listing = Query(rows_of=model, columns=(field,), where=known, limit=1)
            ends = [self._rows(replace(listing, order=(Order(group, last),))) for last in (False, True)]
            if all(ends):
                key = "period" if isinstance(culprit, Period) else "range"
                return self._say(key, model, low=_shown(ends[0][0][0]), high=_shown(ends[1][0][0]), **words)
        elif rows := self._rows(
            Query((Aggregate("count", model),), (group,), where=known, limit=MAX_VALUES + 1)
        ):
            values = ", ".join(_shown(row[0]) for row in rows[:MAX_VALUES])
            values = self.reader.say("empty.more", values=values) if len(rows) > MAX_VALUES else values
            return self._say("values", model, values=values, **words)
        return self._say("condition", model, condition=condition)

    def _rows(self, query: Query) -> Sequence[Sequence[Any]]:
        return self.run(self.compiler.compile(query, self.today).sql)

    def _say(self, key: str, model: str, **parts: object) -> str:
        return self.reader.say(f"empty.{key}", model=self.reader.model(model), **parts)


def _shown(value: object) -> str:
    if isinstance(value, datetime):
        return str(value.date())
    return shown_value(
        round(value, 4) if isinstance(value, float) else value[:60] if isinstance(value, str) else value
    )
