"""A warehouse's error, as a reason to stop."""

import re
from typing import Literal

from t2sql.errors import Stop
from t2sql.settings.limits import Limits

Fault = Literal["syntax", "unknown_name", "not_built", "write", "access", "cost", "timeout", "unreachable"]

NOT_A_QUERY = "Only a single read-only query can run."

# Suggestions name columns that the role may not see. Excerpts repeat the query, or a cell.
_TAIL = re.compile(
    r"\s*(Candidate (bindings|tables|functions)|Did you mean|Perhaps you meant|\nHINT:|\nDETAIL:|\nLINE \d+:"
    r"|\nCONTEXT:|\nOriginal Line:|\n[^\n]*\n *\^|\n\s*at |SQLSTATE:|\n\n).*",
    re.S | re.I,
)
_QUOTE = re.compile(r"""(?<!\w)['"`]|['"`](?!\w)""")  # not the apostrophe of "can't"
_QUOTED = re.compile(r"""(?<!\w)(['"`])(.*?)\1(?!\w)""")
_SIGNATURE = re.compile(r"\S+\([A-Z_\d ,()\[\]]*\)")  # sum(VARCHAR)
_TYPE_OR_NUMBER = re.compile(r"[A-Za-z]\w*(?:\([\d, ]+\))?|(?P<number>\d+(?:[-.:+eE]+\d+)*)")
_UNQUOTED_VALUE = re.compile(r"(value: |missing [)\]]: )[^'\"].*")
_MAX_LENGTH = 500


def stop_for(fault: Fault, message: str, sql: str, limits: Limits) -> Stop:
    if fault == "timeout":
        return timed_out(limits)
    detail = " ".join(_TAIL.sub("", message.strip()).split())[:_MAX_LENGTH]
    if fault in ("syntax", "unknown_name"):
        detail = _without_data(detail, sql)
    detail = detail.rstrip(".!?;: ")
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


def message_of(error: BaseException) -> str:
    """Without the heading that dbt puts before the driver's words."""
    return str(getattr(error, "msg", error))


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
    """A failed cast or an overflow shows the cell, and messages go to the audit log and to an LLM."""
    known = set(re.findall(r"\w+", sql.lower()))

    def is_in_query(text: str) -> bool:
        return known.issuperset(re.findall(r"\w+", text.lower()))

    def unless_harmless(quoted: re.Match[str]) -> str:
        return "" if is_in_query(quoted[2]) or _SIGNATURE.fullmatch(quoted[2]) else quoted[0]

    if _QUOTE.search(_QUOTED.sub(unless_harmless, message)):
        # A cell may hold quotes itself, so only the outermost ones are sure to enclose it.
        first, *others = _QUOTE.finditer(message)
        message = f"{message[: first.start()]}'…'{message[others[-1].end() :] if others else ''}"
    message = _UNQUOTED_VALUE.sub(r"\1…", message)
    return _TYPE_OR_NUMBER.sub(lambda it: "…" if it["number"] and not is_in_query(it[0]) else it[0], message)
