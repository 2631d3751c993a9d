"""Expressions that are the same on every engine."""

from collections.abc import Sequence
from typing import cast

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from t2sql.errors import Stop

Expr = exp.Expr
COMPARISONS: dict[str, type[exp.Expression]] = {
    "=": exp.EQ,
    "!=": exp.NEQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
}

_ARITHMETIC: dict[str, type[exp.Expression]] = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul}


def parsed(text: str, dialect: str) -> Expr:
    try:
        return parse_one(text, dialect=dialect)
    except SqlglotError as error:
        raise Stop("error", "syntax", f"The project's SQL `{text[:200]}` does not parse.") from error


def as_type(value: Expr, name: str) -> Expr:
    if isinstance(value, exp.Cast) and value.to.is_type(name):
        return value
    return exp.Cast(this=value, to=exp.DataType.build(name))


def day_key(select: exp.Select, key: Expr) -> Expr:
    """A truncated time as a date. BigQuery wants the very same expression in GROUP BY."""
    day = as_type(key.copy(), "date")
    for each in select.args["group"].expressions if select.args.get("group") else ():
        if each == key:
            each.replace(day.copy())
    return day


def divide(left: Expr, right: Expr) -> Expr:
    """True division, and NULL for a zero divisor."""
    divisor = right if right.is_number else exp.Nullif(this=right, expression=exp.Literal.number(0))
    return exp.Div(this=as_type(left, "double"), expression=divisor, typed=True)


def arithmetic(left: Expr, op: str, right: Expr) -> Expr:
    return (
        divide(left, right) if op == "/" else _ARITHMETIC[op](this=grouped(left), expression=grouped(right))
    )


def with_zeros(terms: list[tuple[str, Expr]]) -> Expr:
    """A sum of signed terms. A missing term counts as 0, but if all are missing there is no data."""
    first, *others = (value for _, value in terms)
    total = or_else(first.copy(), 0)
    for sign, value in terms[1:]:
        total = _ARITHMETIC[sign](this=total, expression=or_else(value.copy(), 0))
    if any(map(never_null, (first, *others))):
        return total
    return only_if(is_known(exp.Coalesce(this=first, expressions=others)), total)


def over(
    function: Expr,
    partition: Sequence[Expr],
    order: Sequence[Expr],
    *,
    descending: bool = False,
    then: Sequence[Expr] = (),
    preceding: str | None = None,
) -> Expr:
    """`then` breaks ties, in ascending order. With `preceding` it reads so many rows up to this one."""
    sorting = [
        exp.Ordered(this=value, desc=down or None, nulls_first=False)
        for values, down in ((order, descending), (then, False))
        for value in values
    ]
    spec = exp.WindowSpec(kind="ROWS", start=preceding, start_side="PRECEDING", end="CURRENT ROW")
    return exp.Window(
        this=function,
        partition_by=list(partition),
        order=exp.Order(expressions=sorting) if sorting else None,
        spec=spec if preceding else None,
    )


def compare(left: Expr, op: str, right: Expr) -> Expr:
    return COMPARISONS[op](this=grouped(left), expression=grouped(right))


def or_else(value: Expr, fallback: object) -> Expr:
    return (
        value if never_null(value) else exp.Coalesce(this=value, expressions=[exp.Literal.number(fallback)])
    )


def never_null(value: Expr) -> bool:
    return isinstance(value, exp.Count) or (
        isinstance(value, exp.Coalesce) and value.expressions[-1].is_number
    )


def one_if(condition: Expr) -> Expr:
    return exp.Case(ifs=[exp.If(this=condition, true=exp.Literal.number(1))], default=exp.Literal.number(0))


def only_if(condition: Expr, value: Expr) -> Expr:
    return exp.Case(ifs=[exp.If(this=condition, true=value)])


def is_known(value: Expr) -> Expr:
    return exp.Not(this=is_null(value))


def is_null(value: Expr) -> Expr:
    return exp.Is(this=grouped(value), expression=exp.Null())


def grouped(value: Expr) -> Expr:
    """In parentheses if an operator beside it could bind more tightly."""
    loose = isinstance(value, exp.Binary | exp.Not | exp.Between | exp.In)
    return exp.Paren(this=value) if loose else value


def all_of(conditions: list[Expr]) -> Expr:
    return cast(Expr, exp.and_(*conditions, copy=False)) if conditions else exp.true()
