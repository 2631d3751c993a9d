"""From a `Query` to its SQL."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.dialect import Sql
from t2sql.query.draft import Built, Draft, Names
from t2sql.query.graph import JoinGraph
from t2sql.query.metrics.saved import saved_query
from t2sql.query.reading import Reader
from t2sql.query.statement import list_rows, measure_groups
from t2sql.query.types import Compiled, Lookahead, Query
from t2sql.query.wording import sentence_case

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
            built = _build(draft, query)
            reading = sentence_case(draft.reader.query(query))
        except OverflowError as error:
            raise Stop("refused", "unsupported", "A date in the question is out of range.") from error
        except RecursionError as error:
            raise Stop("refused", "unsupported", "The query is nested too deeply. Simplify it.") from error
        if draft.ctes:
            built.select.set("with_", exp.With(expressions=draft.ctes))
        lookahead = _lookahead(sql, built) if built.ranked_by else None
        return Compiled(
            sql.text(built.select),
            reading,
            tuple(built.outputs),
            tuple(draft.notes),
            lookahead,
            tuple(draft.inner_limits),
        )


def _build(draft: Draft, query: Query) -> Built:
    if query.saved_query:
        if query != Query(saved_query=query.saved_query):
            raise Stop("refused", "unsupported", "A saved query runs as declared, with nothing added.")
        return saved_query(draft, query.saved_query)
    return list_rows(draft, query) if query.rows_of else measure_groups(draft, query)


def _lookahead(sql: Sql, built: Built) -> Lookahead:
    limit, names = int(built.select.args["limit"].expression.name), Names(built.select.named_selects)
    values = [sql.alias(value.copy(), names.take("ranked_by")) for value in built.ranked_by]
    return Lookahead(sql.text(built.select.select(*values).limit(limit + 1)), limit, len(built.outputs))
