"""A warehouse's error, as a reason to stop."""

import re
from typing import Literal

from t2sql.errors import Stop
from t2sql.settings.limits import Limits

Fault = Literal["syntax", "unknown_name", "not_built", "write", "access", "cost", "timeout", "unreachable"]

NOT_A_QUERY = "Only a single read-only query can run."

# Suggestions name columns that the role may not see, and excerpts repeat the query.
_TAIL = re.compile(
    r"\s*(Candidate bindings|Candidate tables|Did you mean|Perhaps you meant|\nHINT:|\nDETAIL:|\nLINE \d+:"
    r"|\nCONTEXT:|\nOriginal Line:|\n\s*at |SQLSTATE:|\n\n).*",
    re.S | re.I,
)
_QUOTED = re.compile(r"""(?<!\w)(['"`])(.*?)(?:\1(?!\w)|$)""", re.S)
_MAX_LENGTH = 500


def stop_for(fault: Fault, message: str, sql: str, limits: Limits) -> Stop:
    if fault == "timeout":
        return timed_out(limits)
    detail = " ".join(_TAIL.sub("", message.strip()).split())[:_MAX_LENGTH]
    if fault in ("syntax", "unknown_name"):
        detail = _without_data(detail, sql)
    detail = detail.rstrip(".!;: ")
    match fault:
        case "not_built":
            reason = f"A table is missing from the warehouse: {detail}. Build it with `dbt build`."
            return Stop("error", "warehouse", reason)
        case "unreachable":
            return Stop("error", "warehouse", f"The warehouse failed: {detail}. Check it with `dbt debug`.")
        case "write":
            return Stop("blocked", "write", f"The connection is read-only: {detail}.")
        case "access":
            return Stop("blocked", "access", f"The warehouse denied access: {detail}.")
        case "cost":
            reason = f"The query hit a limit while it ran: {detail}. Narrow it with a filter."
            return Stop("blocked", "cost", reason)
    return Stop("error", fault, f"The warehouse rejected the query: {detail}.")


def timed_out(limits: Limits, outcome: str = "was cancelled") -> Stop:
    reason = f"The query ran past the limit of {limits.timeout_seconds:g} s (limits.timeout_seconds)"
    return Stop("blocked", "timeout", f"{reason} and {outcome}. Narrow it with a filter, or raise the limit.")


def causes(error: BaseException | None) -> list[BaseException]:
    """dbt wraps the driver's error, which has the code."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def fault_by_text(message: str, patterns: dict[Fault, str]) -> Fault:
    """For drivers whose errors have no type or code."""
    return next((fault for fault, pattern in patterns.items() if re.search(pattern, message)), "syntax")


def _without_data(message: str, sql: str) -> str:
    """A failed cast quotes the cell, and messages go to the audit log and to an LLM."""
    known = sql.lower()

    def mask(quoted: re.Match[str]) -> str:
        words = re.findall(r"\w+", quoted[2].lower())
        is_signature = re.fullmatch(r"\S+\([A-Z_\d ,()\[\]]*\)", quoted[2])
        return quoted[0] if is_signature or all(word in known for word in words) else "'…'"

    return _QUOTED.sub(mask, message)
