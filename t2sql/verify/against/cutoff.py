"""Leaving out the rows from a date on, so that one target's fresher data is not taken for a change."""

from collections.abc import Collection
from datetime import date

import sqlglot
from sqlglot import TokenType, exp

from t2sql.catalog.types import Model, relation_parts
from t2sql.check.bind.resolve import resolve
from t2sql.query.types import AnyOf, Compare, Field, Not, Period, Query
from t2sql.workspace import Workspace

_ALIAS_STARTS = (TokenType.ALIAS, TokenType.VAR, TokenType.IDENTIFIER)


def before_cutoff(sql: str, cutoff: date, workspace: Workspace) -> str:
    """With each dated model replaced by its earlier rows. `sql` has passed the gate, and the result must."""
    statement = resolve(sql, workspace.catalog)
    script, read = statement.script, statement.columns_read()
    for use in sorted(statement.tables, key=lambda use: -use.span.start):
        if rows := _earlier_rows(use.model, read, cutoff, workspace):
            following = next((token for token in script.tokens if token.start >= use.span.end), None)
            has_alias = following is not None and following.token_type in _ALIAS_STARTS
            own = exp.to_identifier(relation_parts(use.model.relation or use.model.name)[-1])
            alias = "" if has_alias else f" as {use.alias or own.sql(statement.dialect)}"
            sql = f"{sql[: use.span.start]}({rows}){alias}{sql[use.span.end :]}"
    return sql


def _earlier_rows(
    model: Model, read: Collection[tuple[str, str]], cutoff: date, workspace: Workspace
) -> str | None:
    """A row is left out if it has a date, and all that it has are on or after the cut-off."""
    compiler = workspace.compiler
    dates = () if model.is_time_spine else compiler.graph.time_fields(model.name)
    if not dates:
        return None
    late = [Period(cutoff, field=field) for field in dates]
    none_early = [
        AnyOf((period, Compare(field, "is_null"))) for period, field in zip(late, dates, strict=True)
    ]
    fresh = (AnyOf(tuple(late)), *none_early) if len(dates) > 1 else (late[0],)
    visible = compiler.catalog.models[model.name].columns
    names = [name for name in visible if (model.name, name) in read] or list(visible)[:1]
    query = Query(
        rows_of=model.name, columns=tuple(Field(model.name, it) for it in names), where=(Not(fresh),)
    )
    dialect = workspace.catalog.dialect
    select = sqlglot.parse_one(compiler.compile(query, cutoff).sql, dialect)
    select.set("order", None)
    own_names = (exp.to_identifier(visible[name].name, visible[name].quoted) for name in names)
    select.set(
        "expressions",
        [it.unalias().as_(name) for it, name in zip(select.expressions, own_names, strict=True)],
    )
    return select.sql(dialect)
