"""Who owns the result of a scalar function. One that is not classified here proves nothing of a mix."""

import re
from functools import reduce

from sqlglot import exp
from sqlglot.typing import EXPRESSION_METADATA

from t2sql.catalog.roles.naming import names_a_quantity
from t2sql.check.grain.algebra.ranges import bare
from t2sql.check.grain.algebra.relation import Value
from t2sql.check.grain.ownership import dates, terms
from t2sql.check.grain.ownership.casts import scale

ROUNDINGS = (exp.Round, exp.Floor, exp.Ceil, exp.Abs, exp.Trunc)

_ARITHMETIC = (exp.Mul, exp.SafeMultiply, exp.Div, exp.SafeDivide, exp.IntDiv, exp.Pow)
_DISTANCES = (exp.DateDiff, exp.DatetimeDiff, exp.TimestampDiff, exp.TimeDiff, exp.MonthsBetween)
# Each makes a new value of all its arguments together, which is as fine as the finest of them.
_COMBINING = (
    *(exp.DPipe, exp.Concat, exp.ConcatWs, exp.Struct, exp.PropertyEQ, exp.JSONObject, exp.JSONKeyValue),
    *(exp.Format, exp.Interval, exp.AtTimeZone, exp.ConvertTimezone, exp.AddMonths, exp.DateFromParts),
)
_COMBINING_NAMES = re.compile(
    r"age|hash|row|multiply|divide|try_(multiply|divide)|div0\w*|date_?(diff|sub|add)"
)
_TESTS = (
    *(exp.RegexpLike, exp.RegexpILike, exp.RegexpFullMatch, exp.ArrayContains, exp.ArrayContainsAll),
    *(exp.ArrayOverlaps, exp.ArrayAny, exp.ArrayAll, exp.JSONBContains, exp.JSONBExists, exp.JSONExists),
    *(exp.EqualNull, exp.ToBoolean, exp.Booland, exp.Boolor, exp.Boolnot, exp.MapContainsKey),
)
_TEST_NAMES = re.compile(r"(\w+_)?(contains|has|exists|matches|i?like|valid)(_\w+)?|is_?\w+|prefix|suffix")


def owned_by_function(node: exp.Expr, inputs: list[Value]) -> terms.Terms:
    if isinstance(node, ROUNDINGS):
        return inputs[0].terms
    read = [terms.nonzero(each.terms) for each in inputs if any(t.owners or t.given for t in each.terms)]
    finest = reduce(terms.multiplied, read, terms.CONSTANT)
    if is_test(node) or isinstance(node, exp.Sign) or (isinstance(node, exp.Mod) and not inputs[1].same):
        return terms.as_flag(finest)
    if is_distance(node):
        return terms.without_totals(finest)
    if len(read) < 2 or is_classified(node):
        return finest
    return terms.added(finest, *map(terms.in_doubt, read))


def owned_by_cast(node: exp.Cast, inner: Value, type_: str) -> terms.Terms:
    """`x::int` may turn a boolean into 0 or 1, and the type of x is not always known."""
    if "boolean" in (inner.kind, type_):
        return terms.as_flag(inner.terms)
    if inner.kind != "unknown" or scale(type_) != 0 or _is_a_number(bare(node.this)):
        return inner.terms
    return terms.as_flag(inner.terms, "maybe")


def is_test(node: exp.Expr) -> bool:
    """It gives a boolean."""
    if isinstance(node, exp.Anonymous):
        return bool(_TEST_NAMES.fullmatch(node.name.lower()))
    return isinstance(node, _TESTS) or _returns(node) is exp.DType.BOOLEAN


def is_distance(node: exp.Expr) -> bool:
    return isinstance(node, _DISTANCES)


def is_classified(node: exp.Expr) -> bool:
    if isinstance(node, exp.Anonymous):
        return bool(_COMBINING_NAMES.fullmatch(node.name.lower()))
    return isinstance(node, (*_ARITHMETIC, *_DISTANCES, *_COMBINING, *dates.TRUNCATIONS))


def _is_a_number(node: exp.Expr) -> bool:
    if isinstance(node, exp.Column):
        return names_a_quantity(node.name)
    is_computed = isinstance(node, (exp.Add, exp.Sub, exp.Sum, exp.Avg, *_ARITHMETIC, *ROUNDINGS))
    return is_computed or _returns(node) not in (None, exp.DType.UNKNOWN)


def _returns(node: exp.Expr) -> exp.DType | None:
    """The type that sqlglot's annotator gives. Running it would cost a pass over every query."""
    returns: exp.DType | None = EXPRESSION_METADATA.get(type(node), {}).get("returns")
    return returns
