"""The sets of keys that a GROUP BY stands for: one, or several under ROLLUP, CUBE and GROUPING SETS."""

from itertools import chain, combinations, islice, product

from sqlglot import exp

from t2sql.check.grain.algebra.ranges import bare, range_of, simple_conditions
from t2sql.check.grain.ownership.functions import Call, call_of, own_nodes

Keys = list[exp.Expr]

MAX_KEYS = 6  # With no more keys than this, every set is listed.
_MAX_SETS = 2**MAX_KEYS


def grouping_sets(select: exp.Expr) -> list[Keys]:
    clause = select.args.get("group")
    if clause is None:
        return [[]]
    items = list(clause.iter_expressions())
    if clause.args.get("all") and not items:
        items = [item for item in select.expressions if not item.is_star and not _is_computed_later(item)]
    if items and isinstance(items[-1], exp.Rollup | exp.Cube) and not items[-1].expressions:  # WITH ROLLUP
        items = [type(items[-1])(expressions=[item.copy() for item in items[:-1]])]
    options = [_sets_of(item) for item in items]
    sets = [list(chain.from_iterable(each)) for each in islice(product(*options), _MAX_SETS + 1)]
    if len(sets) > _MAX_SETS:  # The finest and the coarsest stand for them all.
        plain = [key for each in options if len(each) == 1 for key in each[0]]
        return [[key for item in items for key in _keys_of(item)], plain]
    return sets


def _sets_of(item: exp.Expr) -> list[Keys]:
    if isinstance(item, exp.GroupingSets):
        return [keys for each in item.expressions for keys in _sets_of(each)]
    if not isinstance(item, exp.Rollup | exp.Cube):
        return [_keys_of(item)]
    parts = [_keys_of(each) for each in item.expressions]
    sizes = range(len(parts), -1, -1)
    if isinstance(item, exp.Rollup):
        return [list(chain.from_iterable(parts[:size])) for size in sizes]
    chosen = chain.from_iterable(combinations(parts, size) for size in sizes)
    return [list(chain.from_iterable(each)) for each in islice(chosen, _MAX_SETS + 1)]


def _keys_of(item: exp.Expr) -> Keys:
    item = bare(item)
    if isinstance(item, exp.Tuple | exp.Rollup | exp.Cube | exp.GroupingSets):
        return [key for each in item.expressions for key in _keys_of(each)]
    return [item]


def _is_computed_later(item: exp.Expr) -> bool:
    return any(isinstance(node, exp.Window | exp.Grouping) or call_of(node) for node in own_nodes(item))


def guard_of(call: Call) -> exp.Expr | None:
    """In `case when grouping(a) = 1 then sum(x) end`, the condition."""
    branch = call.node.parent
    if not isinstance(branch, exp.If) or call.node.arg_key != "true" or not branch.this.find(exp.Grouping):
        return None
    return None if isinstance(branch.parent, exp.Case) and branch.parent.this else branch.this


def is_used(call: Call, keys: Keys) -> bool:
    """False if its guard keeps the call out of this set."""
    return all(
        int(bare(tested.expressions[0]) not in keys) in values.among
        for tested, values in filter(None, map(range_of, simple_conditions(guard_of(call))))
        if isinstance(tested, exp.Grouping) and len(tested.expressions) == 1 and values.among
    )
