"""The SQL in a definition. It may read one model's columns, and nothing else."""

from collections.abc import Callable
from decimal import Decimal

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types

from t2sql.catalog.types import Measure, MeasureFormula, Model
from t2sql.text import nearest

_AGGREGATES: dict[type[exp.Expr], str] = {
    exp.Sum: "sum",
    exp.Count: "count",
    exp.Avg: "average",
    exp.Min: "min",
    exp.Max: "max",
    exp.Median: "median",
}
_OPERATORS: dict[type[exp.Expr], str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}

# From the function, its argument (None for `*`) and the condition of its FILTER.
MakeMeasure = Callable[[str, exp.Expr | None, exp.Expr | None], Measure]


class BadDefinition(Exception):
    """Its message says what is wrong and what to do, as sentences."""


def sql_of(model: Model, text: str, dialect: str) -> exp.Expr:
    """`text` is SQL, or the bare name of a column, which may need quotes or be computed."""
    if column := model.columns.get(text.lower()):
        return exp.column(column.name, quoted=column.quoted)
    computed = model.computed.get(text.lower())
    return parse_over(model, (computed and computed.expression) or text, dialect)


def parse_over(model: Model, sql: str, dialect: str, *, aggregates: bool = False) -> exp.Expr:
    try:
        tree, *others = sqlglot.parse(sql, read=dialect)
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise BadDefinition(f"`{sql}` is not valid SQL. Check its quotes and brackets.") from error
    if others or not isinstance(tree, exp.Condition | exp.Filter) or tree.find(exp.Query, exp.Window):
        raise BadDefinition(f"`{sql}` should be one expression over the columns of {model.name}.")
    if not aggregates and tree.find(exp.AggFunc):
        raise BadDefinition(f"`{sql}` has an aggregate. Put it under `measure`.")
    for node in tree.walk():
        node.pop_comments()
    for column in tree.find_all(exp.Column):
        if column.table and column.table.lower() != model.name.lower():
            raise BadDefinition(f"`{sql}` reads {column.table}. A term can read only {model.name}.")
        column.set("table", None)
        column_key(model, column.name)
    return tree


def column_key(model: Model, name: str) -> str:
    if model.columns_complete and name.lower() not in model.columns:
        close = nearest(name, model.columns, 0.6, limit=1)
        advice = f"Did you mean {close[0]}?" if close else "Use one that it has."
        raise BadDefinition(f"{model.name} has no column {name}. {advice}")
    return name.lower()


def type_of(tree: exp.Expr, model: Model, dialect: str) -> str | None:
    typed = tree.copy()
    for column in typed.find_all(exp.Column):
        known = model.columns.get(column.name.lower())
        column.type = exp.DataType.build((known and known.data_type) or "unknown", dialect=dialect, udt=True)
    found = annotate_types(typed, dialect=dialect, overwrite_types=False).type
    return None if found is None or found.is_type("unknown") else found.sql(dialect)


def formula_of(tree: exp.Expr, measure: MakeMeasure) -> MeasureFormula | Measure | Decimal:
    tree = tree.unnest()
    if operator := _OPERATORS.get(type(tree)):
        right = tree.expression.unnest()
        if operator == "/" and isinstance(right, exp.Nullif) and right.expression.sql() == "0":
            right = right.this  # Division by zero gives NULL anyway.
        return MeasureFormula(formula_of(tree.this, measure), operator, formula_of(right, measure))
    if tree.is_number:
        return Decimal(tree.to_py())
    if isinstance(tree, exp.Neg):
        return MeasureFormula(Decimal(-1), "*", formula_of(tree.this, measure))
    call, condition = (tree.this, tree.expression.this) if isinstance(tree, exp.Filter) else (tree, None)
    function, argument = _AGGREGATES.get(type(call)), call.args.get("this")
    if isinstance(argument, exp.Distinct) and function == "count" and len(argument.expressions) == 1:
        function, argument = "count_distinct", argument.expressions[0]
    is_plain = argument and not call.expressions and not argument.find(exp.AggFunc, exp.Distinct, exp.Order)
    if not function or not is_plain or (isinstance(argument, exp.Star) and function != "count"):
        raise BadDefinition(
            f"`{tree.sql()}` is not a measure. Use sum, count, count(distinct), avg, min, max or median, "
            "with `+ - * /` and numbers between them."
        )
    return measure(function, None if isinstance(argument, exp.Star) else argument, condition)
