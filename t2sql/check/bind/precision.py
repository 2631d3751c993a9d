"""PostgreSQL adds up `real` values in single precision, so 100,000 times 0.1 comes to 9,998.56."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sqlglot import exp

if TYPE_CHECKING:
    from t2sql.check.bind.statement import Statement

_KEEPS_TYPE = (exp.Paren, exp.Neg, exp.Abs, exp.Alias, exp.Max, exp.Min, exp.Nullif, exp.Window, exp.Filter)


def double_precision_sums(statement: Statement) -> Iterator[tuple[int, tuple[int, str]]]:
    """Edits to the text that cast the argument of each such sum."""
    script = statement.script
    for total in statement.find(exp.Sum) if statement.dialect == "postgres" else ():
        start = total.meta_get("start")
        is_distinct = isinstance(total.this, exp.Distinct)
        if start is not None and _is_real(
            total.this.expressions[0] if is_distinct else total.this, statement
        ):
            opener = script.index_at(start) + 1
            before, closer = script.tokens[opener + is_distinct], script.tokens[script.closer_of(opener)]
            yield before.start, (before.end + 1, "distinct cast(" if is_distinct else "(cast(")
            yield closer.start, (closer.end + 1, " as double precision))")


def _is_real(node: exp.Expr | None, statement: Statement) -> bool:
    if isinstance(node, exp.Column):
        if column := statement.declared(node):
            return (column.data_type or "").lower() in ("real", "float4")
        return _is_real(statement.made_by(node), statement)
    if isinstance(node, exp.Cast):
        return node.to.is_type("real") and not node.to.expressions
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Coalesce | exp.Greatest | exp.Least):
        return any(_is_real(each, statement) for each in node.iter_expressions())
    if isinstance(node, exp.Case):
        results = (*(each.args["true"] for each in node.args["ifs"]), node.args.get("default"))
        return any(_is_real(each, statement) for each in results)
    return isinstance(node, _KEEPS_TYPE) and _is_real(node.this, statement)
