"""What a function's result keeps of its arguments, and what type it has."""

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Reason, all_of
from t2sql.check.grain.algebra.relation import Value
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership import dates
from t2sql.check.grain.ownership.functions import own_nodes
from t2sql.check.grain.ownership.scalars import ROUNDINGS, is_test

COLLATED = "text collate"

DATE_SHIFTS = (
    *(exp.DateAdd, exp.TimestampAdd, exp.DatetimeAdd),
    *(exp.DateSub, exp.TimestampSub, exp.DatetimeSub),
)
# Functions that merge values by design. Of any other, only the data can tell.
MERGING = (
    *(*dates.TRUNCATIONS, *dates.PARTS, *ROUNDINGS, exp.Mod, exp.IntDiv, exp.Div, exp.Sign, exp.Length),
    *(exp.Left, exp.Right, exp.Substring, exp.SplitPart, exp.LastDay, exp.TimeToStr, exp.DateDiff),
    *(exp.Date, exp.TsOrDsToDate),
)
NULL_ON_NULL = (*MERGING, *DATE_SHIFTS, exp.Upper, exp.Lower, exp.Trim, exp.DPipe, exp.MD5, exp.Mul)


def guess_inverse(node: exp.Expr, value: Value, inputs: list[Value], scope: Scope) -> None:
    if any(each.same for each in inputs):
        names = ", ".join(dict.fromkeys(n.name for n in own_nodes(node) if isinstance(n, exp.Column)))
        function = node.name if isinstance(node, exp.Anonymous) else node.key
        reason = Reason(f"{function.upper()} may give one result for different values of {names}.")
        scope.facts.guess(value.same, all_of(each.same for each in inputs), reason)


def result_type(node: exp.Expr) -> str | None:
    if is_test(node):
        return "boolean"
    if isinstance(node, dates.MOMENTS) or (isinstance(node, exp.Extract) and node.name.upper() == "EPOCH"):
        return "timestamp"
    if isinstance(node, (*dates.PARTS, exp.DateDiff, exp.Length)):
        return "integer"
    if isinstance(node, exp.Date | exp.TsOrDsToDate | exp.CurrentDate | exp.LastDay):
        return "date"
    return COLLATED if isinstance(node, exp.Collate) else None
