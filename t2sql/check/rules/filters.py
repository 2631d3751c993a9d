"""Filters that don't select what they seem to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal, InvalidOperation

from sqlglot import exp

from t2sql.check.bind.statement import Statement
from t2sql.check.rejection import did_you_mean
from t2sql.check.report import Finding
from t2sql.check.syntax.conditions import row_conditions, rules_out_null

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def unknown_values(statement: Statement) -> Iterator[Finding]:
    """A literal that the column's `accepted_values` test rules out."""
    for test in statement.find(exp.EQ, exp.NEQ, exp.In, exp.Case):
        subject, values = _compared(test)
        column = statement.declared(subject)
        if not column or not column.accepted_values:
            continue
        accepted = column.accepted_values
        known = set(map(_canonical, accepted))
        literals = [value for value in values if isinstance(value, exp.Literal)]
        unknown = [value for value in literals if _canonical(value.name) not in known]
        excludes = isinstance(test, exp.NEQ) or isinstance(test.parent, exp.Not)
        # Leaving out a value that can't occur does no harm, and neither does one more in a list.
        decides = len(unknown) == len(values) and not excludes and not test.find_ancestor(exp.Or, exp.Case)
        for value in unknown[:10]:
            meant = [each for each in accepted if each.strip().lower() == value.name.strip().lower()]
            meant_is_absent = meant and not any(other.name in meant for other in literals)
            yield Finding(
                "unknown-value",
                "error" if meant_is_absent or (decides and not isinstance(test, exp.Case)) else "warning",
                f"{column.name} is never {value.sql()}.",
                statement.span(value),
                (f"Its accepted values are: {', '.join(accepted[:30])}{', ...' * (len(accepted) > 30)}",),
                did_you_mean(value.sql(), (f"'{each}'" for each in meant or accepted)),
            )


def inclusive_date_bounds(statement: Statement) -> Iterator[Finding]:
    """A date stands for its midnight, so an upper bound leaves out the rest of that day."""
    for test in statement.find(exp.LTE, exp.GTE, exp.Between, exp.EQ):
        subject, bound = test.this, test.args.get("high") or test.expression
        if type(test) is exp.GTE or (type(test) is exp.EQ and not statement.origin(subject)):
            subject, bound = bound, subject
        column = statement.declared(subject)
        if column and column.kind == "timestamp" and (day := date_of(bound)) and day < date.max:
            start = f"{column.name} >= '{day}' and " if isinstance(test, exp.EQ) else ""
            message = f"{column.name} is a timestamp, so this leaves out {day} after 00:00."
            advice = f"Write {start}{column.name} < '{day + timedelta(days=1)}'."
            yield Finding("inclusive-date-bound", "warning", message, statement.span(test), help=advice)


def not_in_over_nulls(statement: Statement) -> Iterator[Finding]:
    """One NULL in the list makes NOT IN true for no row."""
    for test in statement.find(exp.In):
        holder = test.parent.parent if isinstance(test.parent, exp.Paren) else test.parent
        if not isinstance(holder, exp.Not):
            continue
        query = test.args["query"].unnest() if test.args.get("query") else None
        if any(isinstance(value, exp.Null) for value in test.expressions):
            message = "NOT IN with NULL in its list is true for no row."
            advice = "Take NULL out of the list, and test for it with IS NOT NULL."
            yield Finding("not-in-null", "error", message, statement.span(test), help=advice)
        elif isinstance(query, exp.Select) and (name := _nullable_output(query, statement)):
            message = f"{name} may be NULL, and one NULL makes NOT IN true for no row."
            advice = f"Use NOT EXISTS, or add `where {name} is not null` to the subquery."
            yield Finding("not-in-null", "warning", message, statement.span(test), help=advice)


def date_of(node: exp.Expr) -> date | None:
    """Of `'2024-03-31'`, with or without a cast."""
    while isinstance(node, exp.Cast | exp.Paren | exp.Date | exp.TsOrDsToDate) and node.this:
        node = node.this
    if node.is_string and _DATE.fullmatch(node.name):
        with suppress(ValueError):
            return date.fromisoformat(node.name)
    return None


def _compared(test: exp.Expr) -> tuple[exp.Expr | None, list[exp.Expr]]:
    if isinstance(test, exp.Case):
        return test.this, [branch.this for branch in test.args["ifs"]]
    if isinstance(test, exp.In):
        return test.this, test.expressions
    if isinstance(test.this, exp.Literal):
        return test.expression, [test.this]
    return test.this, [test.expression]


def _canonical(value: str) -> str | Decimal:
    try:
        return number if (number := Decimal(value)).is_finite() else value
    except InvalidOperation:
        return value.lower() if value.lower() in ("true", "false") else value


def _nullable_output(select: exp.Select, statement: Statement) -> str | None:
    output = select.expressions[0].unalias() if select.expressions else None
    column = statement.declared(output)
    if not output or not column:
        return None
    if any(rules_out_null(condition, output) for condition in row_conditions(select)):
        return None
    padded = any(
        join.side in ("RIGHT", "FULL") or (join.side and join.this.alias == output.text("table"))
        for join in select.args.get("joins") or ()
    )
    return column.name if padded or not column.not_null else None
