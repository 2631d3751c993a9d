"""A condition on one column, with its values as literals of the column's type."""

from datetime import date, datetime
from decimal import Decimal, InvalidOperation

from sqlglot import exp

from t2sql.catalog.types import Column
from t2sql.errors import Stop
from t2sql.query.periods import DAY
from t2sql.query.sql.dialect import Sql
from t2sql.query.sql.expressions import Expr, all_of, as_type, compare, is_null
from t2sql.query.types import Compare, Period, Value

_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_MAX_EXPONENT = 100


def comparison(sql: Sql, value: Expr, column: Column, condition: Compare) -> Expr:
    op, values = condition.op, condition.values
    if op in ("is_null", "not_null"):
        return is_null(value) if op == "is_null" else exp.Not(this=is_null(value))
    if not values or (len(values) > 1 and op in ("<", "<=", ">", ">=")):
        raise Stop("refused", "unsupported", f"`{op}` on {column.name} has {len(values)} values.")
    if op in ("contains", "starts_with", "ends_with"):
        text = value if column.kind == "text" else as_type(value, "text")
        return exp.or_(*(_text_match(text.copy(), op, str(each)) for each in values), copy=False)
    if condition.part:
        value, column = (
            sql.dates.part(as_time(value, column, condition.part), condition.part),
            Column(column.name, "integer"),
        )
    typed = [_typed(each, column) for each in values]
    if column.kind == "timestamp" and all(type(each) is date for each in typed):
        # A date stands for its whole day.
        if op in ("<=", ">") and isinstance(typed[0], date):
            op, typed = "<" if op == "<=" else ">=", [typed[0] + DAY]
        elif op not in ("<", ">="):
            value, column = as_type(value, "date"), Column(column.name, "date")
    return _against(value, op, [_literal(sql, each, column) for each in typed])


def within(sql: Sql, value: Expr, column: Column, period: Period) -> Expr:
    value = as_time(value, column)
    bounds = ((">=", period.start), ("<", period.end))
    return all_of([compare(value.copy(), op, _literal(sql, day, column)) for op, day in bounds if day])


def as_time(value: Expr, column: Column, unit: str | None = None) -> Expr:
    """Refuses a column that holds no time, or none as fine as `unit`."""
    if column.kind == "date" and unit in ("hour", "minute"):
        raise Stop("refused", "unsupported", f"{column.name} has no time of day.")
    if column.kind in ("number", "boolean"):
        raise Stop("refused", "unsupported", f"{column.name} is {column.data_type}, not a date or time.")
    return as_type(value, "timestamp") if column.kind == "text" else value


def _against(value: Expr, op: str, literals: list[Expr]) -> Expr:
    if op not in ("=", "in", "!=", "not_in"):
        return compare(value, op, literals[0])
    negated = op in ("!=", "not_in")
    if len(literals) == 1:
        test = compare(value, "!=" if negated else "=", literals[0])
    else:
        test = exp.In(this=value, expressions=literals)
        test = exp.Not(this=test) if negated else test
    return exp.or_(test, is_null(value.copy()), copy=False) if negated else test


def _text_match(text: Expr, op: str, part: str) -> Expr:
    """Without LIKE, whose wildcards and escapes differ from engine to engine."""
    lowered, wanted = exp.Lower(this=text), exp.Lower(this=exp.Literal.string(part))
    if op == "contains":
        return compare(exp.StrPosition(this=lowered, substr=wanted), ">", exp.Literal.number(0))
    end = exp.Left if op == "starts_with" else exp.Right
    return compare(end(this=lowered, expression=exp.Literal.number(len(part))), "=", wanted)


def _typed(value: Value, column: Column) -> Value | date:
    text = str(value).strip()
    try:
        if column.kind in ("date", "timestamp"):
            return (
                date.fromisoformat(text) if len(text) <= len("2000-01-01") else datetime.fromisoformat(text)
            )
        if column.kind == "boolean":
            return _TRUTH[text.lower()]
        if column.kind == "number":
            return _finite(Decimal(int(value) if isinstance(value, bool) else text))
    except (ValueError, KeyError, InvalidOperation):
        reason = f"{column.name} is {column.data_type}, so it can't be compared with '{value}'."
        raise Stop("refused", "unknown_value", reason, missing=[text]) from None
    if column.kind == "text":
        return text.lower() if isinstance(value, bool) else str(value)
    return value


def _finite(number: Decimal) -> Decimal:
    if not number.is_finite() or abs(number.adjusted()) > _MAX_EXPONENT:
        raise Stop("refused", "unknown_value", f"{number} is not a number that SQL can hold.")
    return number


def number(value: int | Decimal) -> Expr:
    return exp.Literal.number(format(_finite(Decimal(str(value))), "f"))


def _literal(sql: Sql, value: Value | date, column: Column) -> Expr:
    if isinstance(value, date):
        return sql.dates.moment(value, is_date=column.kind == "date" and type(value) is date)
    if isinstance(value, bool):
        return exp.Boolean(this=value)
    return exp.Literal.string(value) if isinstance(value, str) else number(value)
