"""From a `Query` to its SQL."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.dialect import Sql
from t2sql.query.draft import Draft
from t2sql.query.graph import JoinGraph
from t2sql.query.metrics.saved import saved_query
from t2sql.query.reading import Reader
from t2sql.query.statement import list_rows, measure_groups
from t2sql.query.types import Compiled, Output, Query

if TYPE_CHECKING:
    from t2sql.check.checker import Checker


class Compiler:
    def __init__(self, checker: Checker) -> None:
        self.catalog = checker.access.visible
        self.graph = JoinGraph(self.catalog, checker.keys)

    def compile(self, query: Query, today: date, language: str = "en") -> Compiled:
        """Labels and notes are in `language`. Raises Stop if the query has no one right SQL."""
        sql = Sql(self.catalog.dialect)
        draft = Draft(self.graph, sql, Reader(self.catalog, language), today, _build)
        try:
            select, outputs = _build(draft, query)
        except OverflowError as error:
            raise Stop("refused", "unsupported", "A date in the question is out of range.") from error
        except RecursionError as error:
            raise Stop("refused", "unsupported", "The query is nested too deeply. Simplify it.") from error
        if draft.ctes:
            select.set("with_", exp.With(expressions=draft.ctes))
        return Compiled(sql.text(select), tuple(outputs), tuple(draft.notes))


def _build(draft: Draft, query: Query) -> tuple[exp.Select, list[Output]]:
    if query.saved_query:
        if query != Query(saved_query=query.saved_query):
            raise Stop("refused", "unsupported", "A saved query runs as declared, with nothing added.")
        return saved_query(draft, query.saved_query)
    return list_rows(draft, query) if query.rows_of else measure_groups(draft, query)
