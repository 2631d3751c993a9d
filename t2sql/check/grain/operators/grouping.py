"""GROUP BY and DISTINCT.

The facts of the input stay in force, and are read as "for any member of each of the two groups". That
is what lets a sum of totals be checked against the rows inside them.
"""

from __future__ import annotations

import re
from itertools import chain

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Reason, all_of, holds
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.ranges import bare
from t2sql.check.grain.algebra.relation import Flaw, Owner, Term, Value, Witness, unique
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.operators.grouping_sets import MAX_KEYS, Keys, grouping_sets, guard_of, is_used
from t2sql.check.grain.ownership import terms
from t2sql.check.grain.ownership.aggregates import Case, Input, input_of, judged
from t2sql.check.grain.ownership.expressions import value_of
from t2sql.check.grain.ownership.functions import Call, call_of, is_windowed, output_clauses, own_nodes
from t2sql.check.grain.ownership.totals import owned_by, parts_of, passes_on, result_of

_LABELS = ("_name", "_description", "_desc", "_label", "_title")
_KIND_OF_COLUMN = re.compile(rf"(_id|_code|_key|{'|'.join(_LABELS)})$")
_PERIOD = re.compile(r"(?:^|_)(?:(?:first|last)_day|start|end)_of_(week|month|quarter|year)$")
_PLAIN_PICKS = (exp.Min, exp.Max, exp.AnyValue, exp.First)
_YARDSTICKS = (exp.Avg, exp.Median, exp.PercentileCont, exp.PercentileDisc, exp.Quantile, exp.Stddev)


def group(select: exp.Select, output_nodes: list[exp.Expr], scope: Scope) -> None:
    """Turns the scope's rows into its groups, if the query has any."""
    calls = _aggregate_calls(output_nodes)
    if not (calls or select.args.get("group") or select.args.get("having")):
        return
    facts, sets = scope.facts, grouping_sets(select)
    keys = {key: value_of(key, scope) for key in chain.from_iterable(sets)}
    inputs = [input_of(call, scope) for call in calls]
    cases = [
        [judged(call, read, each, scope) for each in sets if call.minds_repeats and is_used(call, each)]
        for call, read in zip(calls, inputs, strict=True)
    ]
    scope.derivation.stop_if_proved()
    _guess_labels([(key.name, value) for key, value in keys.items() if isinstance(key, exp.Column)], scope)
    # Without keys there is a row even if there is no input.
    members = 0 if all(sets) else scope.link.detach()
    owner = Owner(facts.bit(), _name(sets[0] if len(sets) == 1 else list(keys)), "group")
    shared = all_of(value.same for key, value in keys.items() if all(key in each for each in sets))
    holder = owner._replace(row=owner.row | _compared_rows(select, scope))
    results = {
        call.node: _result(call, read, each, holder, shared, members, scope)
        for call, read, each in zip(calls, inputs, cases, strict=True)
    }
    identity = shared | scope.link.fixed
    if len(sets) > 1:
        identity |= _subtotals(keys, sets, scope)
    if select.args.get("group") and select.args["group"].args.get("all") and select.is_star:
        identity |= scope.row  # It groups by columns that are not known.
    facts.equate(owner.row, identity)
    facts.add(owner.row, all_of(value.same for value in results.values()))
    if len(sets) == 1:
        scope.values.update({key: _merging(value, identity, scope) for key, value in keys.items()})
    scope.values.update(results)
    scope.row, scope.units, scope.is_grouped = owner.row, (owner,), True


def distinct(columns: dict[str, Value], scope: Scope, rest: Value | None = None) -> dict[str, Value]:
    identity = (
        all_of(value.same for value in columns.values()) | scope.link.fixed | (rest.same if rest else 0)
    )
    _guess_labels(list(columns.items()), scope)
    columns = {name: _merging(value, identity, scope) for name, value in columns.items()}
    owner = Owner(scope.facts.bit(), "the distinct rows", "group")
    scope.facts.equate(owner.row, identity)
    scope.row, scope.units = owner.row, (owner,)
    return columns


def _guess_labels(keys: list[tuple[str, Value]], scope: Scope) -> None:
    """A name is grouped by beside its id only to carry it along, and so is the first day of a month."""
    stems = [(name, value, _KIND_OF_COLUMN.sub("", name)) for name, value in keys if value.same]
    for name, value, stem in stems:
        is_label, period = name.endswith(_LABELS), _PERIOD.search(name)
        for other, known, its_stem in stems if is_label or period else ():
            is_its_id = is_label and stem == its_stem and not other.endswith(_LABELS)
            is_its_period = (
                period and other != name and period[1] in other.split("_") and _share_a_row(value, known)
            )
            if is_its_id or is_its_period:
                reason = Reason(f"No test says that each {other} has one {name}.", columns=frozenset({other}))
                scope.facts.guess(known.same, value.same, reason)


def _share_a_row(one: Value, other: Value) -> bool:
    return bool(one.origins and other.origins) and one.origins[-1].row == other.origins[-1].row


def _aggregate_calls(nodes: list[exp.Expr]) -> list[Call]:
    """Each once, however often it is written; without those under OVER."""
    found: dict[tuple[exp.Expr, exp.Expr | None], Call] = {}
    for call in filter(None, map(call_of, nodes)):
        if not is_windowed(call):
            found.setdefault((call.node, guard_of(call)), call)
    return list(found.values())


def _compared_rows(select: exp.Select, scope: Scope) -> int:
    """The rows outside that own a correlated total, if it has a condition such as `p.day < o.day`.

    Under equalities alone it is a total of one key's rows, and that key owns it.
    """
    if not scope.link.reads:
        return 0
    outside = [
        node
        for node in own_nodes(select.args.get("where"))
        if isinstance(node, exp.Column) and node.table in scope.link.reads
    ]
    if all(isinstance(node.find_ancestor(exp.Predicate), exp.EQ | exp.NullSafeEQ) for node in outside):
        return 0
    return all_of(
        owner.row for node in outside for term in value_of(node, scope).terms for owner in term.owners
    )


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
    are_distinct = len({frozenset(each) for each in sets}) == len(sets) and len(keys) <= MAX_KEYS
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
    """`keys` are those that every set has, and `members` holds where the group has any."""
    facts, keys = scope.facts, keys | scope.link.fixed
    value = result_of(call, read, facts)
    if call.kind == "pick" and read.values:
        picked, is_plain = read.values[0], isinstance(call.function, _PLAIN_PICKS) and not call.conditions
        if is_plain and keys != scope.link.fixed and facts.implies(keys, picked.same):
            return picked  # The whole group has one value.
        # It is some member's value: the last day of a month tells the month.
        told = (keys | scope.link.copied) & facts.closure(picked.same | picked.filled) & ~scope.link.fixed
        facts.add(value.filled, members)
        facts.add(value.same | value.filled, told)
        if is_plain and isinstance(call.function, exp.Min | exp.Max):
            facts.add(members | picked.filled, value.filled)
        value = value._replace(starts=picked.starts, witnesses=_witnesses(picked, told, scope))
    given = read.given | members
    if passes_on(call, read, cases, keys | given, scope):
        return value._replace(terms=tuple(term._replace(given=term.given | given) for term in read.terms))
    parts = unique(each._replace(given=each.given | given) for each in parts_of(call, read, cases, facts))
    is_yardstick = isinstance(call.function, _YARDSTICKS) or (
        call.kind == "pick" and keys == scope.link.fixed
    )
    total = owner._replace(trait="statistic" if is_yardstick else "group", parts=parts)
    return value._replace(terms=owned_by(total, call, read, cases, scope))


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
    facts = scope.facts
    judge = Judge(facts, identity | scope.unkeyed, scope.row, scope.units, guesses=facts.guesses)

    def marked(term: Term) -> Term:
        if term.tally or term.rate or {owner.trait for owner in term.owners} not in ({"row"}, {"overlap"}):
            return term
        known = facts.closure(identity | term.given | all_of(o.given for o in term.owners), facts.guesses)
        if any(holds(owner.row, known) for owner in term.owners) or judge.owners(term) is not None:
            return term
        text = f"repeats were removed without the key of {term.owners[0].name}, which merges equal amounts"
        return term._replace(owners=tuple(o._replace(flaw=Flaw("merged-amounts", text)) for o in term.owners))

    return value._replace(terms=tuple(map(marked, value.terms)))


def _name(keys: Keys) -> str:
    names = dict.fromkeys(column.name for key in keys for column in key.find_all(exp.Column))
    return f"the totals by {', '.join(names)}" if names else "the grand totals"
