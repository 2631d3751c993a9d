"""Reading a SELECT's conditions."""

from collections.abc import Iterator

from sqlglot import exp


def conjuncts(condition: exp.Expr | None) -> Iterator[exp.Expr]:
    waiting = [condition] if condition else []
    while waiting:
        node = waiting.pop()
        if isinstance(node, exp.And):
            waiting += (node.expression, node.this)
        elif isinstance(node, exp.Paren | exp.Where):
            waiting.append(node.this)
        else:
            yield node


def is_inner(join: exp.Expr) -> bool:
    return not join.args.get("side") and join.text("kind").upper() in ("", "INNER", "CROSS")


def row_conditions(select: exp.Expr) -> list[exp.Expr]:
    """Those that every row of the result has met: WHERE, and the ON of inner joins."""
    joins = (join for join in select.args.get("joins") or () if is_inner(join))
    clauses = (select.args.get("where"), *(join.args.get("on") for join in joins))
    return [condition for clause in clauses for condition in conjuncts(clause)]


def rules_out_null(condition: exp.Expr, column: exp.Expr) -> bool:
    negated = isinstance(condition, exp.Not)
    test = condition.this.unnest() if negated else condition
    if isinstance(test, exp.Is):
        is_not = negated != bool(test.args.get("negate"))
        return is_not and isinstance(test.expression, exp.Null) and test.this == column
    strict = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between, exp.Like, exp.ILike)
    return isinstance(test, strict) and column in (test.this, test.args.get("expression"))


def tables_in(node: exp.Expr) -> set[str]:
    return {column.table for column in node.find_all(exp.Column)}
