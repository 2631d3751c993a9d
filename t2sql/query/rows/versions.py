"""The join to the version of a record that held at some time."""

from sqlglot import exp

from t2sql.catalog.roles.versions import validity_of
from t2sql.catalog.types import Model
from t2sql.query.sql.dialect import Sql
from t2sql.query.sql.expressions import Expr, as_type, compare, is_null


def held_at(sql: Sql, model: Model, alias: str, time: Expr, *, is_date: bool) -> list[Expr]:
    """On the day of a change, an event with no time of day gets the new version."""
    validity = validity_of(model)
    assert validity
    by_day = validity.by_day or is_date

    def bound(name: str) -> Expr:
        column = model.field(name)
        assert column
        value = sql.column(column, alias)
        return as_type(value, "date") if by_day and column.kind != "date" else value

    time = as_type(time, "date") if by_day and not is_date else time
    not_ended = exp.or_(compare(time.copy(), "<", bound(validity.end)), is_null(bound(validity.end)))
    return [compare(time, ">=", bound(validity.start)), not_ended]
