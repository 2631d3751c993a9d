"""Window functions. They see the rows after grouping and before QUALIFY."""

from decimal import Decimal

from sqlglot import exp

from t2sql.check.grain.algebra.facts import all_of, holds
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.ranges import Range, bare
from t2sql.check.grain.algebra.relation import Owner, Term, Trait, Value, unique
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership import terms
from t2sql.check.grain.ownership.aggregates import Input, input_of, judged
from t2sql.check.grain.ownership.expressions import value_of
from t2sql.check.grain.ownership.functions import RANKS, Call, call_of, unwrapped
from t2sql.check.grain.ownership.totals import owned_by, parts_of, passes_on, result_of


def window(node: exp.Window, scope: Scope) -> Value:
    facts, function = scope.facts, unwrapped(node.this)
    keys = [bare(key) for key in _clause(node, "partition_by", scope.node) or ()]
    pieces = [*(value_of(key, scope).same for key in keys), scope.link.fixed]
    ordering = _clause(node, "order", scope.node)
    order = all_of(value_of(each.this, scope).same for each in (ordering.expressions if ordering else ()))
    if isinstance(function, RANKS):
        value = _rank(function, all_of(pieces), order, scope)
    else:
        call = call_of(function) or Call(node.this, function, "pick", (function.this,), (), distinct=False)
        value = _aggregate(call, keys, pieces, covers_partition(node, scope.node), scope)
    facts.add(scope.identity, value.same)
    return value


def _rank(function: exp.Expr, partition: int, order: int, scope: Scope) -> Value:
    value = Value(scope.facts.bit(), 0, terms.CONSTANT)
    if not isinstance(function, exp.RowNumber | exp.Rank | exp.DenseRank):
        return value
    # Only row_number() breaks ties.
    scope.facts.add(partition | value.same, scope.row if isinstance(function, exp.RowNumber) else order)
    return value._replace(type="bigint", range=Range(low=(Decimal(1), True)))


def _aggregate(call: Call, keys: list[exp.Expr], pieces: list[int], is_whole: bool, scope: Scope) -> Value:
    facts, partition, read = scope.facts, all_of(pieces), input_of(call, scope)
    if is_whole and _is_a_partitions_size(call, keys, scope):
        read = read._replace(terms=(Term((Owner(scope.identity, "the partition's rows"),)),))
    cases = [judged(call, read, keys, scope)] if call.minds_repeats else []
    value = result_of(call, read, facts)
    facts.add(partition, value.same if is_whole else 0)
    if is_whole and call.kind == "count" and not call.arguments and not call.conditions:
        value = value._replace(spread=scope.identity)
    # The conditions on a term were met by other rows than the one that gets the result.
    unbound = read._replace(terms=tuple(term._replace(given=0) for term in read.terms))
    if passes_on(call, unbound, cases, partition, scope):
        return value._replace(terms=unbound.terms)
    parts = unique(_reaching(owner, pieces, scope) for owner in parts_of(call, read, cases, facts))
    owner = Owner(scope.identity, "the window's rows", parts=parts)
    if is_whole:
        trait: Trait = "statistic" if call.kind in ("statistic", "pick") else "group"
        owner = Owner(partition, "the window's partitions", trait, parts=parts)
    elif isinstance(call.function, exp.Lag | exp.Lead) and parts:  # Each row's value moves to one other row.
        if not _occurs_once(unbound, scope, opens_totals=False):
            owner = parts[0]
        elif _occurs_once(unbound, scope, opens_totals=True):
            owner = owner._replace(parts=())
    return value._replace(terms=owned_by(owner, call, read, cases, scope))


def _is_a_partitions_size(call: Call, keys: list[exp.Expr], scope: Scope) -> bool:
    """Models use `count(*) over (partition by ..)` to find and number the rows at hand, repeats included."""
    is_count = call.kind == "count" and not call.arguments and not call.conditions
    return is_count and bool(keys) and not scope.derivation.is_statement


def _occurs_once(read: Input, scope: Scope, *, opens_totals: bool) -> bool:
    judge = Judge(scope.facts, scope.link.fixed, scope.row, scope.units, opens_totals)
    return all(judge.owners(term) is not None for term in read.terms)


def _reaching(owner: Owner, partition: list[int], scope: Scope) -> Owner:
    """Two windows that take in one row agree on the partition keys that this row determines, and no more."""
    if owner.trait == "inner":
        return owner
    known = scope.facts.closure(owner.row | owner.given)
    reach = Owner(scope.facts.bit(), owner.name, "running")
    scope.facts.add(reach.row, all_of(piece for piece in partition if holds(piece, known)))
    return reach


def covers_partition(node: exp.Expr, select: exp.Expr) -> bool:
    """Every row of a partition gets the same result."""
    function, frame = unwrapped(node.this), _clause(node, "spec", select)
    if isinstance(function, exp.Lag | exp.Lead) or (frame and frame.args.get("exclude")):
        return False
    takes_first = isinstance(function, exp.FirstValue) and not node.find(exp.IgnoreNulls)
    if frame is None:
        return takes_first or not _clause(node, "order", select)
    start, end = (str(frame.args.get(each) or "CURRENT ROW").upper() for each in ("start", "end"))
    return start == "UNBOUNDED" and (end == "UNBOUNDED" or (takes_first and end == "CURRENT ROW"))


def _clause(node: exp.Expr, name: str, select: exp.Expr) -> exp.Expr | None:
    """Of the window itself, or of a named window that it builds on."""
    named = {each.name.lower(): each for each in select.args.get("windows") or ()}
    while not node.args.get(name) and node.alias.lower() in named:
        node = named.pop(node.alias.lower())
    return node.args.get(name)
