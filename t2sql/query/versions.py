"""Models that keep versions of a record. A row is joined to the version that held at its time."""

from sqlglot import exp

from t2sql.catalog.types import Model, Validity
from t2sql.query.dialect import Expr, Sql, as_type, compare, is_null

_USUAL_NAMES = (("dbt_valid_from", "dbt_valid_to"), ("valid_from", "valid_to"))


def validity_of(model: Model) -> Validity | None:
    """As declared, or else by dbt's usual column names, if the start is part of a declared key."""
    found = [model.validity] if model.validity else []
    found += [
        Validity(key.columns - {start}, start, end)
        for start, end in _USUAL_NAMES
        for key in model.keys
        if key.columns > {start}
    ]
    return next((each for each in found if all(map(model.field, (*each.key, each.start, each.end)))), None)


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
