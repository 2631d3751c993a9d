"""Periods: a day determines its week and month, and a month its quarter and year."""

import re

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Facts, Reason
from t2sql.check.grain.algebra.ranges import bare
from t2sql.check.grain.algebra.relation import Value

MONTHS = ("MONTH", "QUARTER", "YEAR")
TRUNCATIONS = (exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc)
PARTS = (exp.Extract, exp.Year, exp.Quarter, exp.Month, exp.Week, exp.Day, exp.DayOfWeek, exp.Hour)
MOMENTS = (exp.CurrentTimestamp, exp.TimeToUnix, exp.StrToUnix, exp.UnixSeconds, exp.UnixMillis, exp.UnixDate)

_FINER = {"WEEK": "DAY", "MONTH": "DAY", "QUARTER": "MONTH", "YEAR": "QUARTER"}
_WITHIN = {"DAY": "MONTH", "MONTH": "YEAR", "QUARTER": "YEAR"}
_MAY_BE_NULL = Reason("No test says that the two dates of a difference are never NULL.")
_FORMATS = {"%Y": "YEAR", "%Y%m": "MONTH", "%Y%m01": "MONTH", "%Y%m%d": "DAY"}


def named_period(node: exp.Expr) -> tuple[exp.Expr, str] | None:
    """For an expression that has one value for each period of a moment: that moment, and the period."""
    if node.args.get("zone"):
        return None
    if isinstance(node, TRUNCATIONS):
        moment, unit = node.this, unit_of(node)
    elif isinstance(node, exp.TimeToStr):
        moment, unit = node.this, _FORMATS.get(re.sub(r"[-/. ]", "", node.text("format")), "")
    elif isinstance(node, exp.Year | exp.Extract):
        is_year = isinstance(node, exp.Year) or node.name.upper() == "YEAR"
        moment, unit = node.this if isinstance(node, exp.Year) else node.expression, "YEAR" if is_year else ""
    else:
        return None
    return (moment, unit) if unit == "DAY" or unit in _FINER else None


def period(facts: Facts, moment: Value, unit: str) -> int:
    """The two rows' moments are in one such period."""
    if not moment.same or is_start(moment, unit):
        return moment.same
    if (moment.same, unit) in facts.periods:
        return facts.periods[moment.same, unit]
    finer = period(facts, moment, _FINER[unit]) if unit in _FINER else moment.same
    if (finer, unit) not in facts.periods:
        same = facts.periods[finer, unit] = facts.bit()
        facts.periods[same, unit] = same
        facts.add(finer, same)
    return facts.periods[finer, unit]


def is_start(moment: Value, unit: str) -> bool:
    """It is always the first instant of such a period."""
    starts = moment.starts or ("DAY" if moment.kind == "date" else "")
    while starts and starts != unit:
        starts = _FINER.get(starts, "")
    return bool(starts)


def shared_start(moments: list[Value]) -> str:
    return next((unit for unit in ("MONTH", "WEEK") if all(is_start(each, unit) for each in moments)), "")


def note_part(node: exp.Expr, part: Value, moment: Value, facts: Facts) -> None:
    """`month(x)` and `year(x)` together tell the month of x."""
    unit = (node.name if isinstance(node, exp.Extract) else node.key).upper()
    if unit in _WITHIN:
        own = period(facts, moment, unit)
        facts.add(own, part.same)
        facts.add(part.same | period(facts, moment, _WITHIN[unit]), own)
        facts.add(moment.filled, part.filled)


def note_distance(unit: str, distance: Value, one: Value, other: Value, facts: Facts) -> None:
    """The months between two month starts, and either of those, tell the other."""
    if is_start(one, unit) and is_start(other, unit):
        facts.add(one.filled | other.filled, distance.filled)
        for known, unknown in ((one, other), (other, one)):
            facts.add(distance.same | distance.filled | known.same, unknown.same)
            facts.guess(distance.same | known.same, unknown.same, _MAY_BE_NULL)


def shifted_type(left: Value, right: Value, units: set[str]) -> str | None:
    """A date and some hours make a timestamp. Two moments make no moment."""
    moments = [each for each in (left, right) if each.kind in ("date", "timestamp")]
    if len(moments) != 1:
        return None
    is_by_days = units <= {"DAY", *_FINER} and "other" not in (left.kind, right.kind)
    return moments[0].type if is_by_days or moments[0].kind == "timestamp" else "timestamp"


def steps_of(shift: exp.Expr) -> exp.Expr:
    """The n of `interval (n) day` and of `n * interval 1 day`."""
    shift = bare(shift)
    if isinstance(shift, exp.Mul):
        for length, count in (shift.unnest_operands(), shift.unnest_operands()[::-1]):
            if length_of(length):
                return count
    return shift.this if isinstance(shift, exp.Interval) else shift


def length_of(node: exp.Expr) -> tuple[int, str] | None:
    """Of a constant, positive interval."""
    if (
        isinstance(node, exp.Interval)
        and re.fullmatch(r"[1-9][0-9]*", node.name)
        and not node.find(exp.Column)
    ):
        return int(node.name), unit_of(node)
    return None


def period_until(start: exp.Expr, end: exp.Expr, *, inclusive: bool) -> str | None:
    """The unit, if `end` is one period after `start`."""
    if inclusive:
        is_month_end = isinstance(end, exp.LastDay) and not unit_of(end) and bare(end.this) == start
        return "MONTH" if is_month_end else None
    if not isinstance(end, exp.Add) or bare(end.this) != start:
        return None
    count, unit = length_of(bare(end.expression)) or (0, "")
    return unit if count == 1 else "WEEK" if (count, unit) == (7, "DAY") else None


def units_of(shift: exp.Expr) -> set[str]:
    """Those that it adds, without those that its first operand has added already."""
    added = shift.this if isinstance(bare(shift.this), exp.Interval) else shift.expression
    return {unit_of(each) for each in (shift, *added.find_all(exp.Interval))} - {""}


def unit_of(node: exp.Expr) -> str:
    in_text = node.name.partition(" ")[2] if isinstance(node, exp.Interval) else ""
    return (node.text("unit") or in_text).upper().removesuffix("S")
