"""`list_sum(list(distinct x))` is SUM(DISTINCT) by other means."""

import re

from sqlglot import exp

_TOTAL = re.compile(r"((list|array)_?)?(sum|avg|median|product|reduce|stddev\w*|var_\w+)|aggregate")
_ENDS = (exp.Length, exp.ArraySize, exp.Predicate, exp.From, exp.Join, exp.CTE, exp.Group, exp.Where)


def is_added_up(node: exp.Expr, seen: set[str], is_unnested: bool = False) -> bool:
    """The list's elements reach a sum or an average. Columns are followed by name, each `seen` once."""
    while (parent := node.parent) and not isinstance(parent, _ENDS):
        if _TOTAL.fullmatch(_name(parent)) and (is_unnested or not isinstance(parent, exp.AggFunc)):
            return True
        is_unnested |= isinstance(parent, exp.Unnest | exp.Explode)
        if isinstance(parent, exp.Alias | exp.Unnest) and (alias := parent.args.get("alias")):
            names = {each.name for each in alias.find_all(exp.Identifier)} - seen
            seen |= names
            readers = (each for each in parent.root().find_all(exp.Column) if each.name in names)
            if names and any(is_added_up(each, seen, is_unnested) for each in readers):
                return True
        node = parent
    return False


def _name(function: exp.Expr) -> str:
    if not isinstance(function, exp.Anonymous):
        return function.key
    name = function.name.lower()
    is_by_name = "_aggr" in name and len(function.expressions) > 1  # list_aggregate(x, 'sum')
    return str(function.expressions[1].name).lower() if is_by_name else name
