"""Values that are computed for each row of a model."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.naming import field_name
from t2sql.query.sql.expressions import (
    Expr,
    all_of,
    arithmetic,
    as_type,
    compare,
    is_known,
    one_if,
    only_if,
    or_else,
    over,
)
from t2sql.query.sql.literals import number
from t2sql.query.traits import grows_with_rows
from t2sql.query.types import (
    Arithmetic,
    Buckets,
    Field,
    Formula,
    Group,
    Labels,
    Number,
    Operand,
    Per,
    Position,
    Previous,
    Query,
    Today,
)

if TYPE_CHECKING:
    from t2sql.query.rows.select import Rows

MAX_BANDS = 200
# In floating point 0.3 / 0.1 is just under 3.
_ROUNDING_ERROR = Decimal("0.000000001")


def computed(rows: Rows, formula: Formula) -> Expr:
    name = field_name(Field(rows.model, formula=formula))
    match formula:
        case Arithmetic():
            return arithmetic(_number(rows, formula.left), formula.op, _number(rows, formula.right))
        case Buckets():
            return _band(rows, formula)
        case Labels():
            # Most engines can't group by an expression that holds a subquery.
            return rows.precomputed(name, partial(_label, formula))
        case Today():
            return rows.sql.dates.moment(rows.draft.today, is_date=True)
        case Per():
            return _of_own_group(rows, formula)
        case Position() | Previous():
            return rows.precomputed(name, partial(_in_sequence, formula))


def _number(rows: Rows, operand: Operand) -> Expr:
    if isinstance(operand, Number):
        return number(operand)
    field = operand if isinstance(operand, Field) else Field(rows.model, formula=operand)
    column = rows.graph.column(field)
    if column.kind in ("text", "date", "timestamp", "other"):
        advice = " Use `since` for the time between two dates." * (column.kind in ("date", "timestamp"))
        raise Stop("refused", "unsupported", f"{column.name} is {column.data_type}, not a number.{advice}")
    value = rows.only(field)
    return as_type(value, "int") if column.kind == "boolean" else value


def _band(rows: Rows, buckets: Buckets) -> Expr:
    edges, width = buckets.edges, buckets.width
    rising = list(edges) == sorted(set(edges)) and len(edges) <= MAX_BANDS
    if bool(edges) == (width is not None) or not rising or (width is not None and width <= 0):
        reason = f"Buckets need a positive `width`, or else up to {MAX_BANDS} `edges` in rising order."
        raise Stop("refused", "unsupported", reason)
    value = _number(rows, buckets.value)
    if width:
        steps = arithmetic(value, "/", number(width))
        steps = arithmetic(steps, "+", number(_ROUNDING_ERROR)) if width % 1 else steps
        return arithmetic(as_type(exp.Floor(this=steps), "bigint"), "*", number(width))
    tests = [*(compare(value.copy(), "<", number(edge)) for edge in edges), is_known(value)]
    return _first_met(tests, rows.draft.reader.bands(edges))


def _label(labels: Labels, rows: Rows) -> Expr:
    if not labels.cases:
        raise Stop("refused", "unsupported", "Labels need at least one case.")
    tests = [all_of(rows.tests(case.where)) for case in labels.cases]
    return _first_met(tests, [case.label for case in labels.cases], labels.otherwise)


def _first_met(tests: Sequence[Expr], labels: Sequence[str], otherwise: str | None = None) -> Expr:
    cases = zip(tests, map(exp.Literal.string, labels), strict=True)
    default = None if otherwise is None else exp.Literal.string(otherwise)
    return exp.Case(ifs=[exp.If(this=test, true=label) for test, label in cases], default=default)


def _of_own_group(rows: Rows, formula: Per) -> Expr:
    draft, sql = rows.draft, rows.sql
    per = tuple(dict.fromkeys(group.shown for group in formula.per or map(Group, rows.graph.key(rows.model))))
    if not per:
        reason = f"{rows.model} has no key, so its rows can't be measured one by one."
        raise Stop("refused", "unsupported", reason)
    table = draft.table(Query((formula.measure,), per), "each_")
    if table.outputs[len(per)].role != "measure":
        raise Stop("refused", "unsupported", "A measure that is a series over time is no value of a row.")
    own = [rows.group_value(group, rows.only) for group in per]
    alias = rows.look_up(
        table.name, {each.name: value for each, value in zip(table.outputs, own, strict=False)}
    )
    value = sql.ref(table.outputs[len(per)].name, alias)
    if not grows_with_rows(formula.measure, rows.graph.catalog):
        return value
    # NULL for a row whose key is NULL, and 0 for a key that has no rows to measure.
    known = [is_known(each.copy()) for each in own if formula.per]
    return only_if(all_of(known), or_else(value, 0)) if known else or_else(value, 0)


def _in_sequence(formula: Position | Previous, rows: Rows) -> Expr:
    by = formula.by or rows.resolve(None)
    per = [rows.only(field) for field in formula.per]
    order = [rows.only(field) for field in dict.fromkeys((by, *rows.graph.tiebreak(rows.model)))]
    takes_part = all_of([*(is_known(each.copy()) for each in (*per, order[0])), *rows.tests(formula.where)])
    function = exp.Lag(this=rows.only(formula.value)) if isinstance(formula, Previous) else exp.RowNumber()
    window = over(function, [*per, one_if(takes_part.copy())], order, descending=formula.descending)
    return only_if(takes_part, window)
