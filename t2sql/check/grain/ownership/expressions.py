"""The value of an expression: what determines it, when it is NULL, and who owns it."""

from collections.abc import Callable
from functools import cache
from typing import Any

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Reason, all_of
from t2sql.check.grain.algebra.ranges import Range, bare, constant
from t2sql.check.grain.algebra.relation import Term, Value, kind_of_type
from t2sql.check.grain.algebra.scope import Scope, Side, computed
from t2sql.check.grain.ownership import dates, shares, terms
from t2sql.check.grain.ownership.casts import fidelity, scale, type_name
from t2sql.check.grain.ownership.columns import column_value
from t2sql.check.grain.ownership.conditionals import CASES, alternatives, branches
from t2sql.check.grain.ownership.functions import is_volatile, own_nodes
from t2sql.check.grain.ownership.intervals import overlap_edges, owned_by_overlap
from t2sql.check.grain.ownership.results import DATE_SHIFTS, MERGING, NULL_ON_NULL, guess_inverse, result_type
from t2sql.check.grain.ownership.scalars import (
    is_distance,
    owned_by_cast,
    owned_by_function,
)
from t2sql.check.grain.ownership.surrogates import HASHES, binary_digits, ingredients
from t2sql.check.syntax.conditions import tables_in


def value_of(node: exp.Expr, scope: Scope) -> Value:
    node = bare(node)
    if type(node) is exp.Column and not (scope.is_grouped or scope.is_join_condition):
        return column_value(node, scope)
    found = scope.values.get(node)
    if found is None:
        if is_volatile(node):
            return _volatile(scope)
        kind: type = type(node)
        found = _outside(node, scope) or _rule_for(kind)(node, scope)
        if not isinstance(node, exp.Column):
            scope.values[node] = found
    return found


def _outside(node: exp.Expr, scope: Scope) -> Value | None:
    """In an outer join's ON, an expression over one side is that side's value: GROUP BY may name it too."""
    if not scope.is_join_condition or scope.link.outer is None or node.find(exp.Query):
        return None
    aliases = tables_in(node)
    sides = {scope.link.guards.get(alias) for alias in aliases}
    if len(sides) != 1 or "" in aliases or any(map(is_volatile, own_nodes(node))):
        return None
    return scope.link.value(value_of(node, scope.link.outer), aliases.pop())


def _literal(node: exp.Expr, scope: Scope) -> Value:
    known = constant(node)
    type_ = "boolean" if isinstance(known, bool) else "integer" if node.is_int else None
    if node.is_number and not node.is_int:
        type_ = "decimal(38, 18)"
    values = None if known is None else Range(frozenset({known}))
    return Value(0, 0, terms.ZERO if known == 0 else terms.CONSTANT, type_, range=values)


def _null(node: exp.Expr, scope: Scope) -> Value:
    return Value(0, scope.facts.bit())


def _volatile(scope: Scope) -> Value:
    if scope.is_join_condition or scope.link.reads:
        scope.link.reads[""] = scope.facts.bit()
    is_joining = scope.sources and not scope.units  # Its rows are not known yet.
    return computed(scope, [Value(scope.facts.bit() if is_joining else scope.identity, 0)], terms.CONSTANT)


def _cast(node: exp.Cast, scope: Scope) -> Value:
    inner = value_of(node.this, scope)
    type_ = type_name(node.to)
    inner = inner._replace(terms=owned_by_cast(node, inner, type_))
    if (inner.kind, kind_of_type(type_)) == ("boolean", "number"):
        inner = inner._replace(terms=_where_true(node.this, inner, scope))
    kept = fidelity(inner.type, type_)
    may_fail = isinstance(node, exp.TryCast) or node.args.get("format")
    if not inner.same and not may_fail:
        known = constant(node) if node.this.is_string else None
        values = Range(frozenset({known})) if known else inner.range if kept == "exact" else None
        return inner._replace(type=type_, range=values, watches=(), origins=())
    if kept == "exact" and not may_fail:
        converted = inner._replace(type=type_)
        return converted if converted.kind == inner.kind else converted._replace(watches=(), range=None)
    value = computed(scope, [inner], inner.terms, type_)._replace(starts=inner.starts, spread=inner.spread)
    scope.facts.add(value.filled, inner.filled)
    if not may_fail:
        scope.facts.add(inner.filled, value.filled)
    if inner.starts and value.kind in ("date", "timestamp"):
        scope.facts.add(value.same | value.filled, inner.same)
    elif (inner.kind, value.kind) == ("timestamp", "date"):
        scope.facts.equate(value.same, dates.period(scope.facts, inner, "DAY"))
    elif kept != "lossy":
        guess_inverse(node, value, [inner], scope)
    return value


def _where_true(flag: exp.Expr, value: Value, scope: Scope) -> terms.Terms:
    """As a number, a boolean adds nothing where it is false."""
    is_true = scope.derivation.when(flag, scope)
    scope.facts.add(is_true, value.same | value.filled)
    trues = (term if term.zero else term._replace(given=term.given | is_true) for term in value.terms)
    return terms.added(trues, (term._replace(zero=True) for term in value.terms if term.owners))


def _negative(node: exp.Neg, scope: Scope) -> Value:
    inner = value_of(node.this, scope)
    return Value(inner.same, inner.filled, terms.negated(inner.terms), inner.type)


def _sum(node: exp.Expr, scope: Scope) -> Value:
    left, right = value_of(node.this, scope), value_of(node.expression, scope)
    is_timed = any(each.kind in ("date", "timestamp") for each in (left, right))
    if is_timed or isinstance(node, DATE_SHIFTS) or isinstance(bare(node.expression), exp.Interval):
        return _shifted(node, left, right, scope)
    second = terms.negated(right.terms) if isinstance(node, exp.Sub) else right.terms
    owned = _overlap(node, scope) or terms.offset(left.terms, second)
    exact = scale(left.type) is not None and scale(right.type) is not None
    whole = "bigint" if scale(left.type) == scale(right.type) == 0 else None
    value = computed(scope, [left, right], owned, left.type if exact and left.type == right.type else whole)
    digits = [value_of(each, scope) for each in binary_digits(node)]
    if digits and all(each.range and each.range.among == frozenset({0, 1}) for each in digits):
        scope.facts.add(value.same, all_of(each.same for each in digits))
        value = value._replace(type="bigint")
    elif exact:
        scope.facts.add(value.same | right.same | right.filled, left.same)
        scope.facts.add(value.same | left.same | left.filled, right.same)
    elif not (left.same and right.same):
        guess_inverse(node, value, [left, right], scope)
    return value._replace(filled=scope.facts.one_bit(left.filled | right.filled))


def _shifted(node: exp.Expr, left: Value, right: Value, scope: Scope) -> Value:
    """Date arithmetic takes the grain of its finer operand."""
    facts, units = scope.facts, dates.units_of(node)
    owned = terms.multiplied(terms.nonzero(left.terms), terms.nonzero(right.terms))
    if isinstance(node, exp.Sub) and right.kind in ("date", "timestamp"):
        owned = _overlap(node, scope) or terms.without_totals(owned)
    value = computed(scope, [left, right], owned, dates.shifted_type(left, right, units))
    value = value._replace(filled=scope.facts.one_bit(left.filled | right.filled))
    is_monthly = dates.is_start(left, "MONTH")
    # Adding a month takes both 30 and 31 January to the end of February.
    if is_monthly or (units.isdisjoint(dates.MONTHS) and right.kind != "other"):
        facts.add(value.same | right.same | right.filled, left.same)
    elif not (left.same and right.same):
        guess_inverse(node, value, [left, right], scope)
    if isinstance(node, exp.Sub) and right.kind == "date":
        dates.note_distance("DAY", value, left, right, facts)
    elif right.same and scale((steps := value_of(dates.steps_of(node.expression), scope)).type) == 0:
        facts.add(value.same | value.filled | left.same, steps.same)
    return value._replace(starts="MONTH" if is_monthly and units and units <= {*dates.MONTHS} else "")


def _overlap(difference: exp.Expr, scope: Scope) -> terms.Terms | None:
    edges = None if isinstance(difference, exp.Add) else overlap_edges(difference.this, difference.expression)
    if edges is None:
        return None
    ends, starts = ([value_of(each, scope) for each in pair] for pair in edges)
    return owned_by_overlap(ends, starts, scope.derivation.catalog)


def _quotient(node: exp.Expr, scope: Scope) -> Value:
    dividend, divisor = value_of(node.this, scope), value_of(node.expression, scope)
    return shares.divided(_function(node, scope), dividend, divisor, scope)


def _product(node: exp.Expr, scope: Scope) -> Value:
    left, right = value_of(node.this, scope), value_of(node.expression, scope)
    value = _function(node, scope)._replace(terms=shares.multiplied(left, right, scope))
    if scale(left.type) == scale(right.type) == 0 and (constant(node.this) or constant(node.expression)):
        return value._replace(same=left.same | right.same, filled=left.filled | right.filled, type="bigint")
    return value


def _coalesce(node: exp.Coalesce, scope: Scope) -> Value:
    arguments = alternatives(node)
    if merged := scope.merged.get(frozenset(arguments)):
        return merged
    inputs = [value_of(argument, scope) for argument in arguments]
    first = inputs[0]
    value = computed(scope, inputs, terms.with_defaults(*(each.terms for each in inputs)), first.type)
    scope.facts.equate(value.same, first.same, given=first.filled)
    for each in inputs:
        scope.facts.add(each.filled, value.filled)
    source = scope.sources.get(arguments[0].table) if isinstance(arguments[0], exp.Column) else None
    if source and source.sides and arguments[0].name in source.layers:
        # The default only labels the rows that an outer join did not match.
        inner = source.layers[arguments[0].name][0]
        scope.facts.add(value.same | inner.filled | all_of(side.same for side in source.sides), inner.same)
    if len(inputs) == 2 and first.same and inputs[1].range and isinstance(arguments[0], exp.Column):
        reason = Reason(f"No test says that {arguments[0].name} is never {arguments[1].sql()}.")
        scope.facts.guess(value.same, first.same, reason)
    return value


def _either(node: exp.Expr, scope: Scope) -> Value:
    inputs = [value_of(argument, scope) for argument in node.iter_expressions()]
    type_ = None if isinstance(node, exp.Array | exp.Tuple) else inputs[0].type
    return computed(scope, inputs, terms.added(*(each.terms for each in inputs)) or terms.CONSTANT, type_)


def _field(node: exp.Expr, scope: Scope) -> Value:
    """A struct belongs to the finest of its fields, but a field that is taken out may be any of them."""
    value, whole = _function(node, scope), value_of(node.this, scope)
    if isinstance(node.this, exp.Identifier) or all(
        term.tally or len(term.owners) < 2 for term in whole.terms
    ):
        return value
    return value._replace(terms=tuple(t._replace(owners=(owner,)) for t in whole.terms for owner in t.owners))


def _null_if(node: exp.Nullif, scope: Scope) -> Value:
    inner = value_of(node.this, scope)
    value = computed(scope, [inner, value_of(node.expression, scope)], inner.terms, inner.type)
    scope.facts.add(value.filled, inner.filled)
    scope.facts.add(value.filled | value.same, inner.same)
    return value._replace(spread=inner.spread)


def _case(node: exp.Expr, scope: Scope) -> Value:
    """A condition owns nothing, but it binds the value of its branch."""
    inputs, owned, passed = [], [], 0
    results = []
    for condition, result in branches(node):
        results.append(value_of(result, scope))
        chosen = passed
        if condition is not None:
            inputs.append(value_of(condition, scope))
            if any(not term.zero for term in results[-1].terms):
                chosen |= scope.derivation.when(condition, scope)
            passed |= scope.derivation.unless(condition, scope)
        owned.append(results[-1].given(chosen))
    value = computed(scope, inputs + results, terms.offset(*owned), results[0].type)
    scope.facts.add(all_of(result.filled for result in results), value.filled)
    return value


def _condition(node: exp.Expr, scope: Scope) -> Value:
    operands = node.flatten() if isinstance(node, exp.Connector) else node.iter_expressions()
    inputs = [value_of(operand, scope) for operand in operands]
    # As a number it is 0 or 1, and counts the rows that meet it.
    return computed(scope, inputs, (Term(given=scope.derivation.when(node, scope)), *terms.ZERO), "boolean")


def _subquery(node: exp.Expr, scope: Scope) -> Value:
    relation = scope.subquery(node)
    if not is_scalar(node) or not relation.columns:
        return computed(scope, [Value(relation.reads, 0)], terms.CONSTANT)
    side = Side(scope.facts, relation.row)
    scope.facts.add(side.present, relation.present)
    scope.facts.add(relation.reads, side.same | relation.row)
    value = side.value(next(iter(relation.columns.values())))
    return value.moved(int, "(subquery)")._replace(watches=(), origins=(), range=None)


def is_scalar(subquery: exp.Expr) -> bool:
    parent = subquery.parent
    return subquery.arg_key != "query" and not isinstance(parent, exp.SubqueryPredicate | exp.Array)


def _date_function(node: exp.Expr, scope: Scope) -> Value:
    value, found = _function(node, scope), dates.named_period(node)
    if isinstance(node, exp.DateDiff):
        ends = value_of(node.this, scope), value_of(node.expression, scope)
        dates.note_distance(dates.unit_of(node) or "DAY", value, *ends, scope.facts)
    elif found is None and isinstance(node, dates.PARTS):
        whole = node.expression if isinstance(node, exp.Extract) else node.this
        dates.note_part(node, value, value_of(whole, scope), scope.facts)
    if found is None:
        return value
    moment = value_of(found[0], scope)
    value = value._replace(same=dates.period(scope.facts, moment, found[1]), filled=moment.filled)
    if isinstance(node, dates.TRUNCATIONS):
        is_unchanged = moment.starts and dates.is_start(moment, found[1])
        return value._replace(type=moment.type, starts=moment.starts if is_unchanged else found[1])
    return value


def _window(node: exp.Window, scope: Scope) -> Value:
    return scope.derivation.window(node, scope)


def _function(node: exp.Expr, scope: Scope) -> Value:
    spelled = _OPERATORS.get(node.name.lower()) if isinstance(node, exp.Anonymous) else None
    if spelled and len(node.expressions) == 2:
        left, right = (each.copy() for each in node.expressions)
        return _sum(spelled(this=left, expression=right), scope)
    arguments = [
        each for each in node.iter_expressions() if not isinstance(each, exp.Identifier | exp.DataType)
    ]
    inputs = [value_of(argument, scope) for argument in arguments]
    overlap = _overlap(node, scope) if is_distance(node) else None
    value = computed(scope, inputs, overlap or owned_by_function(node, inputs))
    if isinstance(node, NULL_ON_NULL):
        scope.facts.add(value.filled, all_of(each.filled for each in inputs))
    if isinstance(node, (exp.DPipe, exp.Upper, exp.Lower, exp.Trim, exp.Concat, exp.ConcatWs, *HASHES)):
        scope.facts.add(all_of(each.filled for each in inputs), value.filled)
    is_date = isinstance(node, exp.Date | exp.TsOrDsToDate)
    if parts := ingredients(node):
        made_of = [value_of(part, scope) for part in parts]
        scope.facts.add(value.same | value.filled, all_of(each.same for each in made_of))
        value = value._replace(made_of=tuple(each.range for each in made_of))
    elif isinstance(node, exp.DPipe) and not all(each.same for each in inputs):  # A fixed prefix or suffix.
        scope.facts.add(value.same | value.filled, all_of(each.same for each in inputs))
    elif not isinstance(node, MERGING) or (is_date and inputs and inputs[0].kind != "timestamp"):
        guess_inverse(node, value, inputs, scope)
    return value._replace(type=result_type(node))


_OPERATORS = {"add": exp.Add, "subtract": exp.Sub, "try_add": exp.Add, "try_subtract": exp.Sub}
Rule = Callable[[Any, Scope], Value]
_RULES: list[tuple[Any, Rule]] = [
    (exp.Column, column_value),
    (exp.Literal | exp.Boolean, _literal),
    (exp.Null, _null),
    (exp.Cast, _cast),
    (exp.Neg, _negative),
    ((exp.Add, exp.Sub, *DATE_SHIFTS), _sum),
    (exp.Div | exp.SafeDivide, _quotient),
    (exp.Mul, _product),
    (exp.Coalesce, _coalesce),
    (exp.Greatest | exp.Least | exp.Array | exp.Tuple, _either),
    ((exp.Dot, exp.Bracket, exp.JSONExtract, exp.JSONExtractScalar, exp.StructExtract), _field),
    (exp.Nullif, _null_if),
    (CASES, _case),
    (exp.Query, _subquery),
    (exp.Predicate | exp.Connector | exp.Not, _condition),
    ((*dates.TRUNCATIONS, *dates.PARTS, exp.TimeToStr, exp.DateDiff), _date_function),
    (exp.Window, _window),
]


@cache
def _rule_for(kind: type) -> Rule:
    return next((rule for kinds, rule in _RULES if issubclass(kind, kinds)), _function)
