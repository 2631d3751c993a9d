"""Window functions. They see the rows after grouping and before QUALIFY."""

from decimal import Decimal

from sqlglot import exp

from t2sql.check.grain import terms
from t2sql.check.grain.aggregates import finest_owner, flaw_in, input_of, is_fixed, judged
from t2sql.check.grain.expressions import value_of
from t2sql.check.grain.facts import all_of, holds
from t2sql.check.grain.functions import RANKS, Call, call_of, unwrapped
from t2sql.check.grain.judge import Judge
from t2sql.check.grain.ranges import Range, bare
from t2sql.check.grain.relation import Owner, Term, Value, unique
from t2sql.check.grain.scope import Scope


def window(node: exp.Window, scope: Scope) -> Value:
    facts, function = scope.facts, unwrapped(node.this)
    keys = partition_of(node, scope.node)
    pieces = [*(value_of(key, scope).same for key in keys), scope.link.fixed]
    partition = all_of(pieces)
    ordering = _clause(node, "order", scope.node)
    order = all_of(value_of(each.this, scope).same for each in (ordering.expressions if ordering else ()))
    value = Value(facts.bit(), facts.bit())
    facts.add(scope.identity, value.same)
    if isinstance(function, RANKS):
        if isinstance(function, exp.RowNumber | exp.Rank | exp.DenseRank):  # Only row_number() breaks ties.
            facts.add(partition | value.same, scope.row if isinstance(function, exp.RowNumber) else order)
            return value._replace(
                filled=0, terms=terms.CONSTANT, type="bigint", range=Range(low=(Decimal(1), True))
            )
        return value._replace(terms=terms.CONSTANT)
    is_whole = covers_partition(node, scope.node)
    if is_whole:
        facts.add(partition, value.same)
    call = call_of(function) or Call(node.this, function, "pick", (function.this,), (), distinct=False)
    read = input_of(call, scope)
    for argument in function.iter_expressions():
        if argument.find(exp.Query):
            value_of(argument, scope)
    cases = [judged(call, read, keys, scope)] if call.minds_repeats else []
    entering, flaw = [owner for case in cases for owner in case.entering], flaw_in(call, read, cases, scope)
    counts = call.kind in ("count", "distinct")
    if counts and is_whole and not call.arguments and not call.conditions:
        value = value._replace(same=value.same, spread=scope.identity)
    if call.kind == "pick" and read.values:
        value = value._replace(type=read.values[0].type)
    is_doubted = flaw or any(owner.trait == "inner" for owner in entering)
    if (
        not counts
        and not is_doubted
        and read.terms
        and all(is_fixed(term, partition, facts) for term in read.terms)
    ):
        return value._replace(terms=_of_another_row(read.terms, partition, scope))
    if call.kind == "distinct":
        entering = [Owner(all_of(each.same for each in read.values), "the distinct values", "distinct")]
    elif call.kind == "pick":
        entering = [
            o for t in read.terms if t.owners and not (t.tally or t.rate) for o in finest_owner(t, facts)
        ]
    parts = unique(_reaching(owner, pieces, scope) for owner in entering)
    columns = frozenset().union(*(term.columns for term in read.terms))
    if is_whole:
        trait = "statistic" if call.kind in ("statistic", "pick") else "group"
        owner = Owner(partition, "the window's partitions", trait, parts=parts)
    elif isinstance(function, exp.Lag | exp.Lead):
        once = Judge(facts, scope.link.fixed, scope.row, scope.units)
        moved = all(once.owners(term._replace(given=0)) is not None for term in read.terms)
        owner = Owner(scope.identity, "the window's rows", parts=parts) if moved or not parts else parts[0]
        owner = (
            owner._replace(parts=())
            if moved and not any(o.parts for t in read.terms for o in t.owners)
            else owner
        )
    else:
        owner = Owner(scope.identity, "the window's rows", parts=parts)
    return value._replace(terms=(Term((owner._replace(flaw=flaw),), columns=columns),))


def partition_of(node: exp.Expr, select: exp.Expr) -> list[exp.Expr]:
    return [bare(key) for key in _clause(node, "partition_by", select) or ()]


def _of_another_row(read: tuple[Term, ...], partition: int, scope: Scope) -> tuple[Term, ...]:
    """The value is its owner's, but a condition that it met was met by another row of the partition."""
    if all(scope.facts.implies(partition, all_of(owner.row for owner in term.owners)) for term in read):
        return tuple(term._replace(given=0) for term in read)
    columns = frozenset().union(*(term.columns for term in read))
    pieces = [1 << at for at in range(partition.bit_length()) if partition >> at & 1]
    parts = unique(_reaching(o, pieces, scope) for term in read for o in finest_owner(term, scope.facts))
    return (Term((Owner(partition, "the window's partitions", "group", parts=parts),), columns=columns),)


def _reaching(owner: Owner, partition: list[int], scope: Scope) -> Owner:
    """Two windows that take in one row agree on the partition keys that this row determines, and no more."""
    if owner.trait == "inner":
        return owner
    known = scope.facts.closure(owner.row | owner.given)
    reach = Owner(scope.facts.bit(), owner.name, "running")
    scope.facts.add(reach.row, all_of(piece for piece in partition if holds(piece, known)))
    return reach


def covers_partition(node: exp.Window, select: exp.Expr) -> bool:
    """Every row of a partition gets the same result."""
    function, frame = unwrapped(node.this), _clause(node, "spec", select)
    if isinstance(function, exp.Lag | exp.Lead) or (frame and frame.args.get("exclude")):
        return False
    if frame is None:
        takes_first = isinstance(function, exp.FirstValue) and not node.find(exp.IgnoreNulls)
        return takes_first or not _clause(node, "order", select)
    return all(str(frame.args.get(end)).upper() == "UNBOUNDED" for end in ("start", "end"))


def _clause(node: exp.Expr, name: str, select: exp.Expr) -> exp.Expr | None:
    """Of the window itself, or of a named window that it builds on."""
    named = {each.name.lower(): each for each in select.args.get("windows") or ()}
    while not node.args.get(name) and node.alias.lower() in named:
        node = named.pop(node.alias.lower())
    return node.args.get(name)
