"""Reads the forms of CASE and COALESCE alike."""

from sqlglot import exp

from t2sql.check.grain.algebra.ranges import bare, constant

CASES = (exp.Case, exp.If, exp.Nvl2, exp.DecodeCase)


def alternatives(node: exp.Expr) -> list[exp.Expr]:
    """The arguments of a COALESCE, with those of any inside it."""
    node = bare(node)
    if not isinstance(node, exp.Coalesce):
        return [node]
    return [leaf for argument in (node.this, *node.expressions) for leaf in alternatives(argument)]


def branches(node: exp.Expr) -> list[tuple[exp.Expr | None, exp.Expr]]:
    """The conditions and results of a CASE or an IF. The last has no condition."""
    if isinstance(node, exp.If):
        return [(node.this, node.args["true"]), (None, node.args.get("false") or exp.Null())]
    if isinstance(node, exp.Nvl2):
        return [
            (is_not_null(node.this), node.args["true"]),
            (None, node.args.get("false") or exp.Null()),
        ]
    if isinstance(node, exp.DecodeCase):
        tested, *rest = node.expressions
        pairs = zip(rest[::2], rest[1::2], strict=False)
        matches = [
            (exp.NullSafeEQ(this=tested.copy(), expression=each.copy()), result) for each, result in pairs
        ]
        return [*matches, (None, rest[-1] if len(rest) % 2 else exp.Null())]
    found: list[tuple[exp.Expr | None, exp.Expr]] = [
        (
            exp.EQ(this=node.this.copy(), expression=each.this.copy()) if node.this else each.this,
            each.args["true"],
        )
        for each in node.args["ifs"]
    ]
    return [*found, (None, node.args.get("default") or exp.Null())]


def peeled(argument: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]]:
    """`case when c then x else 0 end` is x, under the condition c. So is `x * c::int`."""
    node = bare(argument)
    if isinstance(node, exp.Coalesce) and [constant(each) for each in node.expressions] == [0]:
        return peeled(node.this)
    if isinstance(node, exp.Cast) and isinstance(bare(node.this), exp.Predicate):
        return exp.Literal.number(1), [bare(node.this)]
    if isinstance(node, CASES) and (found := _one_result(branches(node))):
        core, conditions = peeled(found[0])
        return core, [found[1], *conditions]
    if isinstance(node, exp.Mul):
        factors = [peeled(node.this), peeled(node.expression)]
        for (flag, conditions), (core, more) in (factors, factors[::-1]):
            if conditions and flag.is_number:
                return core, conditions + more
    return node, []


def is_not_null(node: exp.Expr) -> exp.Expr:
    return node.is_(exp.null()).not_()


def _one_result(options: list[tuple[exp.Expr | None, exp.Expr]]) -> tuple[exp.Expr, exp.Expr] | None:
    """If all branches give one value or nothing: that value, and when."""
    is_live = [not isinstance(bare(result), exp.Null) and constant(result) != 0 for _, result in options]
    results = {result for (_, result), live in zip(options, is_live, strict=True) if live}
    if len(results) != 1:
        return None
    if options[0][0] and not any(is_live[1:]):
        return results.pop(), options[0][0]
    chosen = exp.case().else_(str(int(is_live[-1])))
    for (condition, _), live in zip(options, is_live, strict=True):
        chosen = chosen.when(condition, str(int(live))) if condition else chosen
    return results.pop(), chosen.eq(1)
