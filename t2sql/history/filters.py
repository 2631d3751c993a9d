"""Which entries to list or count."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import get_args

from t2sql.errors import Failure, SetupError, StopStatus
from t2sql.history.entry import storable, stored_json
from t2sql.history.reach import ReadableRoles

NO_DOMAIN = NO_ROLE = "(none)"
STATUSES = ("answered", "empty", *get_args(StopStatus))
OUTCOMES = (*STATUSES, "succeeded", "stopped", *get_args(Failure))
# The interfaces whose entries are nobody's questions: canned ones, and the console's previews of rows.
VERIFY, PREVIEW = "verify", "preview"

_SPANS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


@dataclass(frozen=True)
class Filter:
    """Fields hold text as a person types it. None or empty text matches every entry."""

    user: str | None = None
    domain: str | None = None
    outcome: str | None = None  # one of OUTCOMES: a status, `succeeded`, `stopped`, or a reason for stopping
    since: str | None = None  # a local date or time in ISO 8601, `today`, or a span back: 12h, 7d, 4w
    until: str | None = None  # likewise; a date includes its whole day
    role: str | None = None
    interface: str | None = None
    search: str | None = None  # part of the question, in any letter case
    gap_term: str | None = None  # the entries of the `Gap` with this term
    gap_failure: str | None = None  # or of the one with no term and this failure

    def as_sql(self, reach: ReadableRoles | None, *, questions_only: bool) -> tuple[str, list[object]]:
        """A condition on `entries`, with its parameters. Raises SetupError for a bad value.

        With `questions_only`, checks and previews match only where `interface` names them.
        """
        given = {name: storable(text.strip()) for name, text in vars(self).items() if text and text.strip()}
        conditions = [_condition(name, text) for name, text in given.items()]
        if questions_only and "interface" not in given:
            conditions += [("interface != ?", name) for name in (VERIFY, PREVIEW)]
        since, until = given.get("since"), given.get("until")
        if since and until and _moment(since) >= _moment(until, end=True):
            raise SetupError(f"The period from {since} to {until} is empty. Put the earlier one first.")
        allowed, roles = reach.as_sql() if reach else ("true", [])
        sql = " and ".join([allowed, *(sql for sql, _ in conditions)])
        return sql, [*roles, *(value for _, value in conditions)]


def caseless(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def _condition(name: str, text: str) -> tuple[str, object]:
    match name:
        case "domain" if text == NO_DOMAIN:
            return "domains = ?", "[]"
        case "domain":
            return "instr(lower(domains), lower(?))", stored_json(text)
        case "role":
            return "role is ?", None if text == NO_ROLE else text
        case "outcome":
            return _outcome(text.lower())
        case "since":
            return "at >= ?", _moment(text)
        case "until":
            return "at < ?", _moment(text, end=True)
        case "search" if text.isascii():  # SQLite's own `lower` is quicker, and knows only ASCII.
            return "instr(lower(question), lower(?))", text
        case "search":
            return "instr(caseless(question), ?)", caseless(text)
        case "gap_term":
            return "failure is not null and instr(missing, ?)", stored_json(text.casefold())
        case "gap_failure":
            return "missing = '[]' and failure = ?", text
    return f"{name} = ? collate nocase", text


def _outcome(text: str) -> tuple[str, object]:
    if text not in OUTCOMES:
        raise SetupError(f"There is no outcome {text!r}. Use one of: {', '.join(OUTCOMES)}.")
    if text in ("succeeded", "stopped"):
        return ("failure is ?" if text == "succeeded" else "failure is not ?"), None
    return ("status = ?" if text in STATUSES else "failure = ?"), text


def _moment(text: str, end: bool = False) -> float:
    try:
        if span := re.fullmatch(r"(\d{1,4}) ?([hdw])", text.lower()):
            return (datetime.now().astimezone() - int(span[1]) * _SPANS[span[2]]).timestamp()
        if len(text) > len("YYYY-MM-DD"):
            return datetime.fromisoformat(text).timestamp()
        days_ago = {"today": 0, "yesterday": 1}.get(text.lower())
        day = date.fromisoformat(text) if days_ago is None else date.today() - timedelta(days_ago)
        return datetime.combine(day + timedelta(end), time()).timestamp()
    except (ValueError, OverflowError, OSError):
        advice = "Use a date such as 2025-06-01, today, yesterday, or a span such as 12h, 7d or 4w."
        raise SetupError(f"Cannot read {text!r} as a time. {advice}") from None
