"""What follows when a condition is true of both rows. `given` holds wherever the condition does."""

import re
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from t2sql.check.grain.algebra.declared import unqualified
from t2sql.check.grain.algebra.facts import Reason, all_of
from t2sql.check.grain.algebra.ranges import Range, bare, constant, range_of, simple_conditions
from t2sql.check.grain.algebra.relation import Value
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership.expressions import is_scalar, value_of
from t2sql.check.grain.ownership.functions import own_nodes
from t2sql.check.grain.ownership.latest import assume_latest
from t2sql.check.grain.ownership.results import COLLATED
from t2sql.check.grain.ownership.spans import ORDERINGS, assume_spans
from t2sql.check.syntax.conditions import tables_in

_NESTED = (exp.Window, exp.Query)
_LISTS = (exp.Query, exp.Values, exp.Array, exp.Unnest, exp.Explode)  # `x in (values (1), (2))`
_CURRENT_FLAG = re.compile(r"(^|_)(current|latest|newest|primary|default|most_recent)(_|$)")
_END_OF_VALIDITY = re.compile(
    r"(^|_)(to|until|thru|through|end|ended|expiry|expires|expired|expiration)(_|$)"
)


class Equality(NamedTuple):
    sides: tuple[exp.Expr, exp.Expr]
    null_safe: bool  # NULL equals NULL


def assume(condition: exp.Expr | None, scope: Scope, given: int = 0) -> None:
    nodes = own_nodes(condition)
    queries = [node for node in nodes if isinstance(node, _NESTED)]
    for node in queries:  # `simple_conditions` may copy these, and findings need the originals.
        if isinstance(node, exp.Window) or is_scalar(node):
            value_of(node, scope)
        else:
            scope.subquery(node)
    parts = simple_conditions(condition)
    for part in parts:
        _assume_one(part, scope, given)
    if any(value_of(node, scope).watches for node in nodes if type(node) is exp.Column):
        for part in parts:
            _unlock_watches(part, scope, given)
    if len(parts) > 1:
        assume_spans(parts, scope, given)


def when(condition: exp.Expr, scope: Scope) -> int:
    """A bit for the rows that meet the condition."""
    if condition not in scope.conditions:
        scope.conditions[condition] = scope.facts.bit()
        assume(condition, scope, scope.conditions[condition])
    return scope.conditions[condition]


def unless(condition: exp.Expr, scope: Scope) -> int:
    """A bit for the rows that fail the condition, which is its opposite where nothing is NULL."""
    node = bare(condition)
    if not isinstance(node, exp.NEQ | exp.GT | exp.GTE | exp.Is | exp.Not) or node.find(exp.Query):
        return 0
    tested = [value_of(each, scope) for each in own_nodes(node) if isinstance(each, exp.Column | exp.Window)]
    if not all(isinstance(each, exp.Column | exp.Literal | exp.Null) for each in _operands(node)):
        return 0
    failed = scope.facts.bit()
    is_two_valued = isinstance(bare(node.this) if isinstance(node, exp.Not) else node, exp.Is)
    assume(
        exp.Not(this=node.copy()), scope, failed | (0 if is_two_valued else all_of(v.filled for v in tested))
    )
    return failed


def equality(condition: exp.Expr) -> Equality | None:
    """Also reads `a = b or (a is null and b is null)`, and PostgreSQL's `array[a] = array[b]` for it."""
    if isinstance(condition, exp.EQ | exp.NullSafeEQ):
        sides = bare(condition.this), bare(condition.expression)
        lone = [side.expressions for side in sides if isinstance(side, exp.Array)]
        if len(lone) == 2 and all(len(each) == 1 and isinstance(each[0], exp.Column) for each in lone):
            return Equality((lone[0][0], lone[1][0]), null_safe=True)
        if not any(map(_is_quantifier, sides)):
            return Equality(sides, null_safe=isinstance(condition, exp.NullSafeEQ))
    if isinstance(condition, exp.Or):
        for equal, nulls in (condition.unnest_operands(), condition.unnest_operands()[::-1]):
            if isinstance(equal, exp.EQ):
                sides = bare(equal.this), bare(equal.expression)
                both_null = {exp.Is(this=side.copy(), expression=exp.Null()) for side in sides}
                if set(simple_conditions(nulls)) == both_null:
                    return Equality(sides, null_safe=True)
    return None


def _is_quantifier(node: exp.Expr) -> bool:
    """ANY, SOME or ALL. Before an array, sqlglot reads the last two as functions."""
    if isinstance(node, exp.Anonymous):
        return node.name.lower() in ("any", "some", "all")
    return isinstance(node, exp.SubqueryPredicate)


def _assume_one(node: exp.Expr, scope: Scope, given: int) -> None:
    if found := range_of(node):
        _assume_range(value_of(found.subject, scope), found.values, scope, given)
        _assume_defaulted(node, found.subject, found.values, scope, given)
    if equal := equality(node):
        _assume_equal(*equal.sides, scope, given, null_safe=equal.null_safe)
    elif isinstance(node, exp.Or):
        first, *others = (simple_conditions(option) for option in node.flatten())
        for shared in (part for part in first if all(part in option for option in others)):
            assume(shared, scope, given)
        _assume_where_matched(node, scope, given)
        filled = [_filled_by(option, scope) for option in (first, *others)]
        scope.facts.add(given, all_of(bits for bits in filled[0] if all(bits in each for each in filled)))
    elif isinstance(node, exp.In) and not node.args.get("negate"):
        _assume_in(node, scope, given)
    elif isinstance(node, exp.Exists):
        scope.facts.add(given, scope.subquery(node.this).present)
    elif isinstance(node, exp.Not) and isinstance(bare(node.this), exp.Exists):
        assume_latest(bare(node.this).this, scope, given)
    scope.facts.add(given, all_of(_filled_by([node], scope)))


def _assume_range(value: Value, values: Range, scope: Scope, given: int) -> None:
    facts = scope.facts
    if values.is_null:
        facts.add(given, value.same | value.empty)
    else:
        facts.add(given, value.filled)
    if _is_truth(values) and value.kind != "number":
        facts.add(given, value.same)
    is_rank = value.range is not None and value.range.low is not None
    if is_rank and values.within(Range(high=(2, False))):
        facts.add(given, value.same)
    if value.origins and _picks_current_row(value, values, scope):
        origin = value.origins[-1]
        text = f"No test says that this filter on {origin.column} leaves one row of {origin.model}."
        facts.guess(given, origin.row, Reason(text))


def _is_truth(values: Range) -> bool:
    return values.among is not None and [type(each) for each in values.among] == [bool]


def _assume_defaulted(node: exp.Expr, subject: exp.Expr, values: Range, scope: Scope, given: int) -> None:
    """`coalesce(x, 0) = 1` is `x = 1`, and `coalesce(x, 1) = 1` is `x = 1 or x is null`."""
    if not isinstance(subject, exp.Coalesce) or len(subject.expressions) != 1:
        return
    default = constant(subject.expressions[0])
    if default is not None and not values.is_null:
        plain = node.transform(lambda each: subject.this.copy() if each == subject else each)
        is_rejected = Range(frozenset({default})).excludes(values)
        assume(plain if is_rejected else exp.or_(plain, subject.this.is_(exp.null())), scope, given)


def _assume_where_matched(either: exp.Or, scope: Scope, given: int) -> None:
    """`r.n = 1 or r.id is null` is about an outer join: wherever r is there, r.n is 1."""
    tables = tables_in(either)
    source = scope.sources.get(tables.pop()) if len(tables) == 1 else None
    options = [bare(option) for option in either.flatten()]
    if (
        source is None
        or not source.sides
        or len(options) != 2
        or either.find(exp.Query, exp.Window, exp.AggFunc)
    ):
        return
    inside = Scope(scope.derivation, scope.link, scope.node, {source.alias: replace(source, sides=[])})
    for condition, missing in (options, options[::-1]):
        found = range_of(missing)
        if found and found.values.is_null:
            assume(condition, inside, given | value_of(found.subject, inside).filled)


def _picks_current_row(value: Value, values: Range, scope: Scope) -> bool:
    """Looks like `is_current` or `valid_to is null`."""
    origin = value.origins[-1]
    if values.among is None or len(values.among) != 1:
        return False
    (only,) = values.among
    is_versioned = any(key.where for key in scope.derivation.catalog.models[origin.model].keys)
    if only is None or getattr(only, "year", 0) >= 2900:
        return bool(_END_OF_VALIDITY.search(origin.column)) or (
            is_versioned and value.kind in ("date", "timestamp")
        )
    is_yes = only == 1 or str(only).lower() in ("y", "yes", "true")
    return is_yes and (
        bool(_CURRENT_FLAG.search(origin.column)) or (is_versioned and value.kind == "boolean")
    )


def _assume_equal(left: exp.Expr, right: exp.Expr, scope: Scope, given: int, *, null_safe: bool) -> None:
    if isinstance(left, exp.Tuple) and isinstance(right, exp.Tuple):
        # DuckDB compares rows as structs, in which NULL equals NULL.
        for one, other in zip(left.expressions, right.expressions, strict=False):
            _assume_equal(
                one, other, scope, given, null_safe=null_safe or scope.derivation.dialect == "duckdb"
            )
        return
    ours, theirs = value_of(left, scope), value_of(right, scope)
    _equate(ours, theirs, scope, given, null_safe=null_safe)
    if not null_safe and (ours.witnesses or theirs.witnesses):
        _meet_witnesses(left, theirs, scope, given)
        _meet_witnesses(right, ours, scope, given)


def _meet_witnesses(node: exp.Expr, picked: Value, scope: Scope, given: int) -> None:
    """In `id in (select max(id) from t group by k)`, our row's k is its group's k."""
    source = scope.source(node.table) if isinstance(node, exp.Column) else None
    if source is None:
        return
    for witness in picked.witnesses:
        rows = value_of(node, scope).rows_of(witness.model, witness.key)
        for name in source.names() if rows else ():
            ours = scope.column(source.alias, name)
            if rows & ours.rows_of(witness.model, witness.column):
                scope.facts.add(given | ours.same, witness.same)


def _equate(left: Value, right: Value, scope: Scope, given: int, *, null_safe: bool = False) -> None:
    facts = scope.facts
    facts.equate(left.filled, right.filled, given)
    facts.add(given, 0 if null_safe else left.filled | right.filled)
    for one, other in ((left, right), (right, left)):
        if COLLATED in (one.type, other.type):
            facts.guess(given | one.same, other.same, Reason("Under COLLATE, different texts can be equal."))
        elif other.kind == "text" and one.kind in ("number", "date", "timestamp"):
            reason = Reason(
                f"Text is compared with a {one.kind}, and different texts can convert to the same one."
            )
            facts.guess(given | one.same, other.same, reason)
        else:
            facts.add(given | one.same, other.same)


def _assume_in(node: exp.In, scope: Scope, given: int) -> None:
    if len(node.expressions) == 1 and not isinstance(bare(node.expressions[0]), _LISTS):
        _assume_equal(bare(node.this), bare(node.expressions[0]), scope, given, null_safe=False)
    elif query := node.args.get("query"):
        # Each row has a witness in the subquery, and its facts hold between the two witnesses.
        relation = scope.subquery(query)
        scope.facts.add(given, relation.present)
        tested = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
        for each, witness in zip(tested, relation.columns.values(), strict=False):
            _equate(value_of(each, scope), witness, scope, given, null_safe=len(tested) > 1)
            if len(tested) == 1:
                _meet_witnesses(bare(each), witness, scope, given)


def _filled_by(conditions: list[exp.Expr], scope: Scope) -> set[int]:
    """The `filled` bits of the values that these conditions reject when NULL."""
    tested: list[exp.Expr] = []
    for node in conditions:
        if isinstance(node, (exp.EQ, exp.NEQ, exp.Like, exp.ILike, *ORDERINGS)):
            if not _is_quantifier(node.expression):
                tested += [node.this, node.expression]
        elif isinstance(node, exp.In) and not node.args.get("negate"):
            tested.append(node.this)
    return {value_of(each, scope).filled for each in tested}


def _unlock_watches(condition: exp.Expr, scope: Scope, given: int) -> None:
    columns = {each: value_of(each, scope) for each in own_nodes(condition) if isinstance(each, exp.Column)}
    for watch in {watch for value in columns.values() for watch in value.watches}:
        carried = {
            column: each
            for column, value in columns.items()
            for each in value.watches
            if each.gives == watch.gives
        }
        if len(carried) == len(columns) and not condition.find(exp.Query):
            stated = unqualified(condition, {column: each.column for column, each in carried.items()})
            if _implies(stated, watch.condition):
                scope.facts.add(given | all_of(each.given for each in carried.values()), watch.gives)


def _implies(stated: exp.Expr, wanted: exp.Expr) -> bool:
    if stated == wanted:
        return True
    if isinstance(wanted, exp.Or):
        options = [bare(option) for option in wanted.flatten()]
        cases = [bare(case) for case in stated.flatten()] if isinstance(stated, exp.Or) else [stated]
        return all(any(_implies(case, option) for option in options) for case in cases)
    ours, theirs = range_of(stated), range_of(wanted)
    return bool(ours and theirs and ours.subject == theirs.subject and ours.values.within(theirs.values))


def _operands(node: exp.Expr) -> list[exp.Expr]:
    node = bare(node)
    if isinstance(node, exp.Not | exp.Predicate):
        return [leaf for child in node.iter_expressions() for leaf in _operands(child)]
    return [node]
