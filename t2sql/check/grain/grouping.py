"""GROUP BY and DISTINCT.

The facts of the input stay in force, and are read as "for any member of each of the two groups". That
is what lets a sum of totals be checked against the rows inside them.
"""

from __future__ import annotations

from itertools import chain, combinations, islice, product

from sqlglot import exp

from t2sql.check.grain import terms
from t2sql.check.grain.aggregates import Case, Input, finest_owner, flaw_in, input_of, is_fixed, judged
from t2sql.check.grain.expressions import branches, value_of
from t2sql.check.grain.facts import all_of, holds
from t2sql.check.grain.functions import Call, call_of, is_windowed, output_clauses, own_nodes
from t2sql.check.grain.judge import Judge
from t2sql.check.grain.ranges import bare, conjuncts, range_of
from t2sql.check.grain.relation import Flaw, Owner, Term, Value, Witness, unique
from t2sql.check.grain.scope import Scope

Keys = list[exp.Expr]

_MAX_SETS = 64
_YARDSTICKS = (exp.Avg, exp.Median, exp.PercentileCont, exp.PercentileDisc, exp.Quantile, exp.Stddev)


def group(select: exp.Select, scope: Scope) -> bool:
    """Turns the scope's rows into its groups, if the query has any."""
    calls = aggregate_calls(select)
    if not (calls or select.args.get("group") or select.args.get("having")):
        return False
    facts, sets = scope.facts, grouping_sets(select)
    keys = {key: value_of(key, scope) for key in chain.from_iterable(sets)}
    inputs = [input_of(call, scope) for call in calls]
    cases = [
        [judged(call, read, each, scope) for each in sets if call.minds_repeats and _is_used(call, each)]
        for call, read in zip(calls, inputs, strict=True)
    ]
    # Without keys there is a row even if there is no input.
    members = 0 if all(sets) else scope.link.detach()
    owner = Owner(facts.bit(), _name(sets[0] if len(sets) == 1 else list(keys)), "group")
    shared = all_of(value.same for key, value in keys.items() if all(key in each for each in sets))
    results = {
        call.node: _result(call, read, each, owner, shared, members, scope)
        for call, read, each in zip(calls, inputs, cases, strict=True)
    }
    identity = shared | scope.link.fixed
    if len(sets) > 1:
        identity |= _subtotals(keys, sets, scope)
    if any(item.is_star for item in select.expressions) and select.args.get("group", exp.Null()).args.get(
        "all"
    ):
        identity |= scope.row
    facts.equate(owner.row, identity)
    if len(sets) == 1:
        scope.values.update({key: _merging(value, identity, scope) for key, value in keys.items()})
    scope.values.update(results)
    scope.row, scope.units, scope.is_grouped = owner.row, (owner,), True
    return True


def distinct(columns: dict[str, Value], scope: Scope, rest: Value | None = None) -> dict[str, Value]:
    identity = (
        all_of(value.same for value in columns.values()) | scope.link.fixed | (rest.same if rest else 0)
    )
    columns = {name: _merging(value, identity, scope) for name, value in columns.items()}
    owner = Owner(scope.facts.bit(), "the distinct rows", "group")
    scope.facts.equate(owner.row, identity)
    scope.row, scope.units = owner.row, (owner,)
    return columns


def aggregate_calls(select: exp.Select) -> list[Call]:
    """Each once, however often it is written; without those under OVER."""
    calls = filter(None, map(call_of, own_nodes(*output_clauses(select))))
    found: dict[tuple[exp.Expr, exp.Expr | None], Call] = {}
    for call in calls:
        if not is_windowed(call):
            found.setdefault((call.node, _grouping_case(call)), call)
    return list(found.values())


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


def _subtotals(keys: dict[exp.Expr, Value], sets: list[Keys], scope: Scope) -> int:
    """A key is NULL in the sets that leave it out. Gives what two rows agree on if they are one."""
    facts = scope.facts
    same_set, masked = facts.bit(), {}
    for key, inner in keys.items():
        if not all(key in each for each in sets):
            outer = masked[key] = Value(facts.bit(), facts.bit(), inner.terms, inner.type)
            facts.add(outer.filled, inner.filled)
            facts.add(outer.filled | outer.same, inner.same)
            facts.add(same_set | inner.same, outer.same)
    are_distinct = len({frozenset(each) for each in sets}) == len(sets) and len(keys) < _MAX_SETS.bit_length()
    if are_distinct:
        facts.add(all_of(value.filled for value in masked.values()), same_set)
        facts.add(all_of(value.same | keys[key].filled for key, value in masked.items()), same_set)
    identity = same_set | all_of(value.same for value in masked.values())
    marks = {
        node: Value(facts.bit(), 0, terms.CONSTANT, "integer")
        for node in own_nodes(*output_clauses(scope.node))
        if isinstance(node, exp.Grouping | exp.GroupingId)
    }
    facts.add(same_set, all_of(mark.same for mark in marks.values()))
    if are_distinct and masked.keys() <= {bare(key) for node in marks for key in node.expressions}:
        facts.add(all_of(mark.same for mark in marks.values()), same_set)
    scope.conditions.clear()
    scope.values = keys | masked | marks
    return identity


def _result(
    call: Call, read: Input, cases: list[Case], owner: Owner, keys: int, members: int, scope: Scope
) -> Value:
    read = read._replace(given=read.given | members)
    facts, inner = scope.facts, read.values[0] if read.values else None
    keys |= scope.link.fixed
    counts = call.kind in ("count", "distinct")
    keeps_type = inner and (call.kind == "pick" or isinstance(call.function, exp.Sum))
    value = Value(
        facts.bit(),
        0 if counts else facts.bit(),
        type="bigint" if counts else inner.type if inner and keeps_type else None,
    )
    facts.add(owner.row, value.same)
    carried = tuple(term._replace(given=term.given | read.given) for term in read.terms)
    if call.kind == "pick" and inner:
        if not call.conditions and keys != scope.link.fixed and facts.implies(keys, inner.same):
            if isinstance(call.function, exp.Min | exp.Max | exp.AnyValue | exp.First):
                return inner  # The whole group has one value.
        # It is some member's value: the last day of a month tells the month.
        told = (keys | scope.link.copied) & facts.closure(inner.same | inner.filled) & ~scope.link.fixed
        facts.add(value.filled, members)
        facts.add(value.same | value.filled, told)
        value = value._replace(monthly=inner.monthly, witnesses=_witnesses(inner, told, scope))
    flaw = flaw_in(call, read, cases, scope)
    is_doubted = flaw or any(each.trait == "inner" for case in cases for each in case.entering)
    if not counts and not is_doubted and carried and all(is_fixed(term, keys, facts) for term in carried):
        return value._replace(terms=carried)
    if call.kind == "distinct":
        name = f"the values that {call.function.sql_name()}(DISTINCT) counted"
        parts = [Owner(all_of(each.same for each in read.values), name, "distinct", read.given)]
    elif call.kind == "pick":
        parts = [
            o
            for term in carried
            if term.owners and not (term.tally or term.rate)
            for o in finest_owner(term, facts)
        ]
    else:
        parts = [each._replace(given=each.given | read.given) for case in cases for each in case.entering]
    trait = (
        "statistic"
        if isinstance(call.function, _YARDSTICKS) or (call.kind == "pick" and keys == scope.link.fixed)
        else owner.trait
    )
    total = owner._replace(trait=trait, parts=unique(parts), flaw=flaw)
    columns = frozenset().union(*(term.columns for term in read.terms))
    return value._replace(terms=(Term((total,), columns=columns),))


def _witnesses(picked: Value, told: int, scope: Scope) -> tuple[Witness, ...]:
    """If a model's key was picked, then the row that has it elsewhere in the query has this group's keys."""
    models = scope.derivation.catalog.models
    keyed = [
        origin
        for origin in picked.origins
        if any(
            key.proves and not key.where and key.columns == {origin.column}
            for key in models[origin.model].keys
        )
    ]
    return tuple(
        Witness(key.model, key.column, origin.column, value.same)
        for key in keyed
        for source in scope.sources.values()
        for _, value in source.read()
        for origin in value.origins
        if (origin.model, origin.row) == (key.model, key.row) and holds(value.same, told)
    )


def _merging(value: Value, identity: int, scope: Scope) -> Value:
    """Removing repeats without the owner's key is SUM(DISTINCT) by other means: it merges equal amounts."""
    if value.kind not in ("number", "unknown"):
        return value
    facts, marked = scope.facts, []
    for term in value.terms:
        if term.owners and not term.tally and not term.rate:
            known = facts.closure(identity | term.given | all_of(o.given for o in term.owners), facts.guesses)
            judge = Judge(facts, identity | scope.unkeyed, scope.row, scope.units, guesses=facts.guesses)
            if (
                not any(holds(o.row, known) or o.trait != "row" for o in term.owners)
                and judge.owners(term) is None
            ):
                text = f"repeats were removed without the key of {term.owners[0].name}, which also merges equal amounts"
                term = term._replace(
                    owners=tuple(o._replace(flaw=Flaw("merged-amounts", text)) for o in term.owners)
                )
        marked.append(term)
    return value._replace(terms=tuple(marked))


def _grouping_case(call: Call) -> exp.Expr | None:
    """The branch of a CASE on GROUPING() that holds the call."""
    branch = call.node.parent
    if isinstance(branch, exp.If) and call.node.arg_key == "true" and branch.this.find(exp.Grouping):
        return branch
    return None


def _is_used(call: Call, keys: Keys) -> bool:
    """In `case when grouping(a) = 1 then sum(x) end` only some sets use the sum."""
    branch = _grouping_case(call)
    if branch is None or (isinstance(branch.parent, exp.Case) and branch.parent.this):
        return True
    for tested, values in filter(None, map(range_of, conjuncts(branches(branch)[0][0]))):
        if isinstance(tested, exp.Grouping) and len(tested.expressions) == 1 and values.among:
            if int(bare(tested.expressions[0]) not in keys) not in values.among:
                return False
    return True


def _name(keys: Keys) -> str:
    names = [key.name if isinstance(key, exp.Column) else key.sql() for key in keys]
    return f"the groups by {', '.join(names)}" if keys else "the grand total"
