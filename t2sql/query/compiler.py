"""From a `Query` to its SQL."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.calendar import Calendar
from t2sql.query.compiled import Compiled, Lookahead
from t2sql.query.coverage import coverage_query
from t2sql.query.draft import Built, Names, SqlDraft
from t2sql.query.graph import JoinGraph
from t2sql.query.measures.timeline import Timeline
from t2sql.query.metrics.saved import saved_query
from t2sql.query.named_formulas import with_formulas_spelled_out
from t2sql.query.reading import Reader
from t2sql.query.rows.precomputed import pass_columns_through
from t2sql.query.scope import MeasureScope
from t2sql.query.sql.dialect import Sql
from t2sql.query.stages import add_stage
from t2sql.query.statement import list_rows, measure_groups
from t2sql.query.types import Period, Query
from t2sql.query.walk import rewritten
from t2sql.query.wording import sentence_case
from t2sql.settings import Settings

if TYPE_CHECKING:
    from t2sql.check.checker import Checker
    from t2sql.check.report import Probe


class Compiler:
    def __init__(
        self, checker: Checker, settings: Settings | None = None, probe: Probe | None = None
    ) -> None:
        """`probe` runs the one query that the compiler may need for itself, on a fiscal calendar's table."""
        self._checker, self._settings, self._probe = checker, settings or Settings(), probe
        self.catalog = checker.access.visible
        self.graph = JoinGraph(self.catalog, checker.keys)
        self.calendar = Calendar(self._settings, self.catalog, self._read)

    def compile(self, query: Query, today: date, language: str = "en") -> Compiled:
        """Labels and notes are in `language`. Raises Stop if the query has no one right SQL."""
        sql = Sql(self.catalog.dialect, self.calendar)
        draft = SqlDraft(self.graph, sql, Reader(self.catalog, language), today, _build)
        try:
            query = rewritten(with_formulas_spelled_out(query, self.catalog), partial(self._dated, today))
            built = _build(draft, query)
            reading = sentence_case(draft.reader.query(query))
        except OverflowError as error:
            raise Stop("refused", "unsupported", "A date in the question is out of range.") from error
        except RecursionError as error:
            raise Stop("refused", "unsupported", "The query is nested too deeply. Simplify it.") from error
        if draft.ctes:
            built.select.set("with_", exp.With(expressions=draft.ctes))
        lookahead = _lookahead(sql, built) if built.ranked_by else None
        pass_columns_through(built.select)
        return Compiled(
            sql.text(built.select),
            reading,
            tuple(built.outputs),
            tuple(draft.notes),
            lookahead,
            tuple(draft.inner_limits),
            query,
            _coverage(draft, query),
            tuple(draft.version_counts),
        )

    def _dated(self, today: date, part: object) -> object:
        return self.calendar.dated(part, today) if isinstance(part, Period) else part

    def _read(self, query: Query) -> Sequence[Sequence[Any]]:
        report = self._checker.check(
            self.compile(query, self._settings.current_date()).sql, probe=self._probe
        )
        if not (self._probe and report.sql and report.may_run):
            raise Stop("refused", "unsupported", "The calendar's table can't be read here.")
        return self._probe(report.sql)


def _build(draft: SqlDraft, query: Query) -> Built:
    if query.explain:
        raise Stop("refused", "unsupported", "Only the outermost query can `explain` a change.")
    if query.saved_query:
        if query != Query(saved_query=query.saved_query):
            raise Stop("refused", "unsupported", "A saved query runs as declared, with nothing added.")
        return saved_query(draft, query.saved_query)
    for stage in query.stages:
        add_stage(draft, stage)
    return list_rows(draft, query) if query.rows_of else measure_groups(draft, query)


def _coverage(draft: SqlDraft, query: Query) -> Query | None:
    scope = MeasureScope(query.groups, query.where)
    group = scope.time_group or next((each for each in query.groups if each.part == "year"), None)
    if not (query.measures and group) or query.stages or query.rows_of:
        return None
    line = Timeline(draft, query.measures[0], scope, group)
    return coverage_query(line.field, line.asked, draft.today)


def _lookahead(sql: Sql, built: Built) -> Lookahead:
    limit, names = int(built.select.args["limit"].expression.name), Names(built.select.named_selects)
    values = [sql.alias(value.copy(), names.take("ranked_by")) for value in built.ranked_by]
    select = built.select.select(*values).limit(limit + 1)
    pass_columns_through(select)
    return Lookahead(sql.text(select), limit, len(built.outputs))
