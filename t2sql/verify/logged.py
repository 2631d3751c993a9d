"""What a canned question takes from an answer in the history: its wording, and what it expects."""

from datetime import timedelta

from t2sql.errors import SetupError, Stop
from t2sql.history.entry import LogEntry
from t2sql.verified.template import holds_dates
from t2sql.verified.units import names_fixed_period
from t2sql.verify.refs import with_refs
from t2sql.workspace import Workspace

Fields = dict[str, object]  # of one entry, as its file has them


def logged_wording(logged: LogEntry, workspace: Workspace) -> str:
    advice = "Say what it asks with --question."
    if logged.route is None or logged.question == logged.trace["checked_sql"]:
        raise SetupError(f"That answer is of SQL, not of a question. {advice}")
    if whole := logged.trace.get("whole_question"):
        return str(whole)
    if logged.route == "llm" and logged.follows:
        raise SetupError(f"The LLM was shown the question before it too, so it may be a follow-up. {advice}")
    if logged.route == "builtin" and logged.interface != "cli" and not _stands_alone(logged, workspace):
        raise SetupError(f"That was a follow-up: its words alone ask for something else. {advice}")
    return logged.question


def _stands_alone(logged: LogEntry, workspace: Workspace) -> bool:
    if logged.query is None:
        return True
    planner = workspace.with_warehouse_columns().planner
    try:
        return planner.plan(logged.question, logged.asked_on).query == logged.query
    except Stop:
        return False


def expectation(logged: LogEntry, workspace: Workspace) -> Fields:
    if logged.status == "error":
        reason = logged.trace["reason"]
        raise SetupError(f"That question ended in an error, so there is nothing to save: {reason}")
    if logged.status not in ("answered", "empty"):
        return {"expect": logged.status}
    if logged.sql is None:
        raise SetupError("That answer ran no query, so there is nothing to save. Ask about the data first.")
    if logged.trace["truncated"]:
        raise SetupError("That result was cut at the row limit, and a cut result never passes. Narrow it.")
    if logged.query and logged.query.explain:
        raise SetupError("An explained change takes several queries, so it has no one SQL to save.")
    sql = with_refs(logged.sql, logged.trace["models"], workspace.catalog).strip()
    dated: Fields = {"today": logged.asked_on} if holds_dates(sql) else {}
    return dated | {"sql": sql} | ({"expect": "empty"} if logged.status == "empty" else {})


def require_lasting_sql(logged: LogEntry, question: str, expected: Fields, workspace: Workspace) -> None:
    if "sql" not in expected:
        raise SetupError(f"That question was not answered ({logged.status}), so it has no SQL to verify.")
    if "today" in expected and (not names_fixed_period(question) or _stops_at_today(logged, workspace)):
        raise SetupError(
            "Its SQL holds dates that count from the day it was asked, so it would go stale. "
            "Write it in a verified file, with {{ today }} or a parameter of type period."
        )


def _stops_at_today(logged: LogEntry, workspace: Workspace) -> bool:
    """As a running total does, even where the question names a whole year."""
    day = logged.asked_on
    if logged.query is None:
        return day.isoformat() in (logged.sql or "")
    compiler = workspace.with_warehouse_columns().compiler
    then, later = (compiler.compile(logged.query, each).sql for each in (day, day + timedelta(400)))
    return then != later
