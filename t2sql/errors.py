"""The two exceptions that users see."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal

StopStatus = Literal["clarify", "refused", "blocked", "error"]
Failure = Literal[
    "ambiguous",  # more than one reading
    "not_understood",  # a word or a construction that no route could account for
    "off_topic",
    "help",  # an empty question, or "what can I ask?", whose reason `Pipeline` makes the answer
    "write",
    "access",
    "syntax",  # does not parse, or the warehouse rejected it
    "unknown_name",  # no such model, column or metric
    "unknown_value",
    "unsupported",  # understood, but it has no safe SQL
    "grain",
    "cost",
    "timeout",
    "warehouse",  # locked, unreachable or not built: no rewrite of the SQL would help
    "llm",
    "cancelled",  # by whoever asked
    "internal",  # a fault in t2sql
]
# These say nothing about the question: asked again, it may well be answered.
INTERRUPTIONS: tuple[Failure, ...] = ("warehouse", "llm", "cancelled")


class SetupError(Exception):
    """Bad usage or set-up (exit 2). The message names the cause and the next step."""


class Stop(Exception):
    """One question ends without a number (exit 1). Any stage may raise it.

    `choices` are whole questions that can be asked as they stand. `meanings` has, for each choice, the
    glossary entry that would settle it for good, or None. `missing` are the terms that were not understood.
    `code` says which of the planner's reasons it is.
    """

    def __init__(
        self,
        status: StopStatus,
        failure: Failure,
        reason: str,
        *,
        choices: Iterable[str] = (),
        meanings: Iterable[Mapping[str, str] | None] = (),
        missing: Iterable[str] = (),
        code: str | None = None,
    ) -> None:
        super().__init__(reason)
        self.status: StopStatus = status
        self.failure: Failure = failure
        self.reason = reason
        self.choices = tuple(choices)
        self.meanings = tuple(meaning and dict(meaning) for meaning in meanings)
        self.missing = tuple(missing)
        self.code = code


def internal_error(error: Exception) -> Stop:
    """Leaves out the error's own message, which may quote hidden data."""
    if os.environ.get("T2SQL_DEBUG"):
        raise error
    advice = "Please report it, with the traceback that T2SQL_DEBUG=1 prints."
    return Stop("error", "internal", f"t2sql failed on this ({type(error).__name__}). {advice}")
