"""The values that a simple condition leaves for one column: enough to compare two filters."""

import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from sqlglot import exp

from t2sql.check.syntax.conditions import conjuncts

Bound = tuple[Any, bool]  # a constant, and whether it is included

_WRAPPERS = (exp.Paren, exp.Alias)
_ISO_DATE = re.compile(r"\d{4}-\d\d?-\d\d?")
_FLIPPED: dict[type, type] = {exp.LT: exp.GT, exp.LTE: exp.GTE, exp.GT: exp.LT, exp.GTE: exp.LTE}
_NEGATED: dict[type, type] = {
    one: other
    for pair in ((exp.EQ, exp.NEQ), (exp.LT, exp.GTE), (exp.GT, exp.LTE), (exp.NullSafeEQ, exp.NullSafeNEQ))
    for one, other in (pair, pair[::-1])
}


class Range(NamedTuple):
    """NULL is in it only if `among` holds None."""

    among: frozenset[Any] | None = None
    outside: frozenset[Any] = frozenset()
    low: Bound | None = None
    high: Bound | None = None

    @property
    def is_null(self) -> bool:
        return self.among == frozenset({None})

    def within(self, other: "Range") -> bool:
        with suppress(TypeError):  # Constants of two types can't be compared.
            if self.among is not None:
                return all(other.has(value) for value in self.among)
            return (
                other.among is None
                and not any(self.has(value) for value in other.outside)
                and _tighter(self.low, other.low, above=True)
                and _tighter(self.high, other.high, above=False)
            )
        return False

    def excludes(self, other: "Range") -> bool:
        with suppress(TypeError):
            for one, two in ((self, other), (other, self)):
                if one.among is not None:
                    return not any(two.has(value) for value in one.among)
            return _apart(self.high, other.low) or _apart(other.high, self.low)
        return False

    def has(self, value: Any) -> bool:
        if value is None:
            return self.among is not None and None in self.among
        if any(type(other) is not type(value) for other in (self.among or self.outside) - {None}):
            raise TypeError
        if self.among is not None:
            return value in self.among
        point = (value, True)
        return value not in self.outside and not _apart(point, self.low) and not _apart(self.high, point)


class Tested(NamedTuple):
    subject: exp.Expr
    values: Range


def range_of(condition: exp.Expr) -> Tested | None:
    """`x > 3` gives x and its range. The condition is one of `simple_conditions`."""
    negated = isinstance(condition, exp.Not)
    node = bare(condition.this) if negated else condition
    negated ^= bool(node.args.get("negate"))
    if isinstance(node, exp.Column | exp.Coalesce):
        return Tested(node, Range(frozenset({not negated})))
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        return Tested(bare(node.this), Range() if negated else Range(frozenset({None})))
    if isinstance(node, exp.In):
        values = frozenset(map(constant, node.expressions))
        if values and None not in values:
            return Tested(bare(node.this), Range(outside=values) if negated else Range(values))
    if not negated and isinstance(node, exp.EQ | exp.NEQ | exp.Is | exp.LT | exp.LTE | exp.GT | exp.GTE):
        return _compared(type(node), bare(node.this), bare(node.expression))
    return None


def constant(node: exp.Expr) -> Any:
    """The value of a literal, or None."""
    node = bare(node)
    if type(node) is exp.Column:
        return None
    if isinstance(node, exp.Boolean):
        return bool(node.this)
    try:
        if node.is_string:
            return datetime.fromisoformat(node.name) if _ISO_DATE.match(node.name) else node.name
        if node.is_number:
            return Decimal(str(node.to_py()))
    except (ValueError, ArithmeticError):
        return None
    if (
        isinstance(node, exp.Cast)
        and node.this.is_string
        and isinstance(day := constant(node.this), datetime)
    ):
        return day if day.time() == datetime.min.time() or not node.to.is_type("date") else None
    return None


def simple_conditions(condition: exp.Expr | None) -> list[exp.Expr]:
    """The parts that are all true when `condition` is, with NOT pushed inwards and BETWEEN spelled out."""
    found = []
    for node in conjuncts(condition):
        if isinstance(node, exp.Not):
            found += _negated(bare(node.this))
        elif isinstance(node, exp.Between):
            found += _bounds(node)
        else:
            found.append(node)
    return found


def bare(node: exp.Expr) -> exp.Expr:
    while type(node) in _WRAPPERS:
        node = node.this
    return node


def _negated(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Not):
        return simple_conditions(node.this)
    if isinstance(node, exp.Or):
        return [part for option in node.flatten() for part in _negated(option)]
    if type(node) in _NEGATED:
        return [_NEGATED[type(node)](this=node.this.copy(), expression=node.expression.copy())]
    return [node.parent if isinstance(node.parent, exp.Not) else exp.Not(this=node.copy())]


def _bounds(between: exp.Between) -> list[exp.Expr]:
    tested, low, high = between.this, between.args["low"], between.args["high"]
    if low == high:
        return [exp.EQ(this=tested.copy(), expression=low.copy())]
    if between.args.get("symmetric"):
        return [between]
    return [
        exp.GTE(this=tested.copy(), expression=low.copy()),
        exp.LTE(this=tested.copy(), expression=high.copy()),
    ]


def _compared(operator: type, left: exp.Expr, right: exp.Expr) -> Tested | None:
    value = constant(right)
    if value is None:
        operator, left, value = _FLIPPED.get(operator, operator), right, constant(left)
    if value is None:
        return None
    if operator in (exp.EQ, exp.Is):
        return Tested(left, Range(frozenset({value})))
    if operator is exp.NEQ:
        is_truth = isinstance(value, bool)
        return Tested(left, Range(frozenset({not value})) if is_truth else Range(outside=frozenset({value})))
    if isinstance(value, str):
        return None  # Its order depends on the collation, or on the number that it converts to.
    bound = (value, operator in (exp.LTE, exp.GTE))
    return Tested(left, Range(high=bound) if operator in (exp.LT, exp.LTE) else Range(low=bound))


def _apart(high: Bound | None, low: Bound | None) -> bool:
    """Nothing is both under `high` and over `low`."""
    if high is None or low is None:
        return False
    return bool(high[0] < low[0] or (high[0] == low[0] and not (high[1] and low[1])))


def _tighter(bound: Bound | None, other: Bound | None, *, above: bool) -> bool:
    if other is None or bound is None:
        return other is None
    beyond = (other[0], not other[1])
    return _apart(beyond, bound) if above else _apart(bound, beyond)
