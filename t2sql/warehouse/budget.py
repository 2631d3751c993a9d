"""Holding estimates and results against the limits."""

from collections.abc import Callable, Sequence
from typing import Any

from t2sql.errors import Stop
from t2sql.settings.limits import Limits, format_size
from t2sql.warehouse.results import Estimate

_FILTER = "Filter on a date or partition column, or read fewer columns; LIMIT does not make a scan cheap."
_JOIN = "Join on a key, or filter each side before the join."


def refuse_if_over(estimate: Estimate, limits: Limits, advice: str) -> None:
    """`advice` is a sentence that names the filter that would help this query."""
    price = "" if estimate.price_usd is None else f" (${estimate.price_usd:,.2f})"
    actions = {  # by field of Estimate
        "scan_bytes": "scan about {}" + price,
        "scan_rows": "scan about {} rows",
        "join_rows": "build a join of about {} rows",
        "plan_cost": "have a plan cost of {}",
    }
    for name, action in actions.items():
        amount, limit = getattr(estimate, name), getattr(limits, f"max_{name}")
        if amount is not None and amount > limit:
            show = format_size if name == "scan_bytes" else "{:,.0f}".format
            remedy = f"{_JOIN} {advice}".strip() if name == "join_rows" else advice or _FILTER
            reason = f"The query would {action.format(show(amount))}, over the limit of {show(limit)}"
            raise OverLimit(f"{reason} (limits.max_{name}). {remedy}", estimate)
    if estimate.unknown and not limits.allow_unknown_estimate:
        raise OverLimit(
            f"The size of the scan is unknown, so it may be over the limit of "
            f"{format_size(limits.max_scan_bytes)} (limits.max_scan_bytes). {estimate.unknown} "
            f"{advice or _FILTER} To run such queries, set limits.allow_unknown_estimate.",
            estimate,
        )


def refuse_if_unbounded(adapter: str, limits: Limits) -> None:
    """For an adapter that gives no estimate for any query."""
    if not limits.allow_unknown_estimate:
        raise OverLimit(
            f"t2sql cannot estimate a query on the {adapter} adapter, so no limit on scans or cost can "
            "apply, and nothing was run. Put a quota on the login, then set limits.allow_unknown_estimate "
            "to true in t2sql.yml.",
            Estimate(unknown=f"The {adapter} adapter gives no estimate."),
        )


class OverLimit(Stop):
    """A refusal before the run. It keeps the estimate, for the answer and the audit log."""

    def __init__(self, reason: str, estimate: Estimate) -> None:
        super().__init__("blocked", "cost", reason)
        self.estimate = estimate


def take_rows(
    fetch: Callable[[int], Sequence[Sequence[Any]]], count: int, limits: Limits
) -> list[tuple[Any, ...]]:
    """Up to `count` rows. Batches start small, so that huge cells are noticed before they pile up."""
    rows: list[tuple[Any, ...]] = []
    size = 0
    while len(rows) < count and (batch := fetch(min(count - len(rows), len(rows) + 16, 2048))):
        rows += map(tuple, batch)
        size += _size(batch)
        if size > limits.max_result_bytes:
            reason = f"The result is larger than {format_size(limits.max_result_bytes)}"
            raise Stop(
                "blocked", "cost", f"{reason} (limits.max_result_bytes). Ask for fewer rows or columns."
            )
    return rows


def _size(value: Any) -> int:
    if isinstance(value, str | bytes | memoryview):
        return len(value)
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return _size(list(value.items())) if isinstance(value, dict) else 8
