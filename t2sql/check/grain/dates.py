"""Periods: a day determines its week and month, and a month its quarter and year."""

import re

from sqlglot import exp

from t2sql.check.grain.facts import Facts
from t2sql.check.grain.relation import Value

MONTHS = ("MONTH", "QUARTER", "YEAR")
TRUNCATIONS = (exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc)
PARTS = (exp.Extract, exp.Year, exp.Quarter, exp.Month, exp.Week, exp.Day, exp.DayOfWeek, exp.Hour)
MOMENTS = (exp.CurrentTimestamp, exp.TimeToUnix, exp.StrToUnix, exp.UnixSeconds, exp.UnixMillis, exp.UnixDate)

_FINER = {"WEEK": "DAY", "MONTH": "DAY", "QUARTER": "MONTH", "YEAR": "QUARTER"}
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
    if (
        not moment.same
        or (moment.kind == "date" and unit == "DAY")
        or (moment.monthly and unit in ("DAY", "MONTH"))
    ):
        return moment.same
    if (moment.same, unit) in facts.periods:
        return facts.periods[moment.same, unit]
    finer = period(facts, moment, _FINER[unit]) if unit in _FINER else moment.same
    if (finer, unit) not in facts.periods:
        same = facts.periods[finer, unit] = facts.bit()
        facts.periods[same, unit] = same
        facts.add(finer, same)
    return facts.periods[finer, unit]


def unit_of(node: exp.Expr) -> str:
    in_text = node.name.partition(" ")[2] if isinstance(node, exp.Interval) else ""
    return (node.text("unit") or in_text).upper()
