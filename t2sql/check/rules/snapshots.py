"""How many snapshots of a balance one sum takes in."""

import re
from datetime import date
from typing import Literal

from sqlglot import exp

from t2sql.catalog.roles.naming import is_flag
from t2sql.check.bind.scope import Origin
from t2sql.check.bind.statement import Statement
from t2sql.check.rules.filters import date_of
from t2sql.check.rules.picks import (
    RANKINGS,
    SHIFTS,
    defined,
    end_picker,
    is_day_of_month,
    is_tested,
    picks_one,
)
from t2sql.check.syntax.conditions import conjuncts

Snapshots = Literal["one", "several", "unknown"]

_BOUNDS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_PERIOD_NAME = re.compile(
    r"((fiscal|calendar|date|iso|year)_)?(year|quarter|month|week)(_(start|name|number))?(_date)?"
)
_PERIODS = {"YEAR", "QUARTER", "MONTH", "WEEK"}


def snapshots_in(statement: Statement, total: exp.Expr, over: Origin, *, is_raw: bool) -> Snapshots:
    """It counts as one if each sum holds one value of `over`, or one snapshot of each thing.

    `is_raw`: it adds up the model's own column, which no aggregate has picked.
    """
    model, keys = statement.catalog.models[over[0]], _group_keys(total)
    groups = grouped_by(statement, total)
    grouped = {origin[1] for origin in groups if origin and origin[0] == model.name}
    if over in groups or any(key.proves and key.columns <= grouped for key in model.keys):
        return "one"
    uses = [_with_day_cast(column) for column in statement.columns() if over in statement.origins(column)]
    calendars = {id(use): day for use in uses if (day := _calendar_day(statement, use))}
    picks = [
        use
        for use in uses
        if id(use) not in calendars and (picks_one(statement, use) or (end_picker(use) and not is_raw))
    ]
    if _spans_one_day(uses) or not all(_picks_in_each_period(statement, use, over) for use in picks):
        return "one"
    if not all(_only_labels_periods(statement, day, keys) for day in calendars.values()):
        return "one"
    if not picks:
        return "unknown" if _may_be_narrowed(statement, over) else "several"
    # The query keeps one snapshot of each period, as with month ends.
    if any(_rests_on(statement, key, over) for key in keys):
        return "one"
    holders = {id(_holder(use)) for use in picks}
    narrowed = any(is_tested(use) and id(_holder(use)) not in holders for use in uses)
    return "unknown" if narrowed or statement.find(exp.Limit) else "several"


def grouped_by(statement: Statement, aggregate: exp.Expr) -> set[Origin | None]:
    return {statement.origin(_without_day_cast(defined(statement, key))) for key in _group_keys(aggregate)}


def _calendar_day(statement: Statement, use: exp.Expr) -> exp.Expr | None:
    """The other side, if `use` is joined to the key of a model. That keeps every snapshot."""
    for side in use.parent.iter_expressions() if isinstance(use.parent, exp.EQ) else ():
        origin = statement.origin(_without_day_cast(side)) if side is not use else None
        model = statement.catalog.models.get(origin[0]) if origin else None
        if origin and model and any(key.columns == {origin[1]} for key in model.keys):
            return _without_day_cast(side)
    return None


def _only_labels_periods(statement: Statement, day: exp.Expr, keys: list[exp.Expr]) -> bool:
    """The query filters and groups on nothing finer in the calendar than a week, a month or the like."""
    calendar, _ = statement.origin(day) or ("", "")
    grouped = [each for key in keys if not _is_period(statement, key) for each in key.find_all(exp.Column)]
    tested = [
        each
        for each in statement.columns()
        if each is not day and (is_tested(each) or picks_one(statement, each))
    ]
    return all(
        _PERIOD_NAME.fullmatch(name)
        for column in (*grouped, *tested)
        for model, name in statement.origins(column)
        if model == calendar
    )


def _picks_in_each_period(statement: Statement, use: exp.Expr, over: Origin) -> bool:
    """Whether `use` keeps a snapshot for each month or the like, and not one in all."""
    test, keys = use.parent, []
    if is_day_of_month(test):
        return True
    if isinstance(window := use.find_ancestor(exp.Window, exp.Select), exp.Window):
        keys = list(window.args.get("partition_by") or ())
    elif picker := end_picker(use):
        keys = _group_keys(picker)
    elif isinstance(test, exp.In | exp.EQ):
        for side in test.iter_expressions():
            if side is not use and side.find(exp.Column) == use and not side.find(exp.Query):
                keys.append(side)  # day = last_day(day)
            if end := defined(statement, side).find(exp.Max, exp.Min, *RANKINGS):
                keys += _group_keys(end)
    return any(_is_period(statement, key) and _rests_on(statement, key, over) for key in keys)


def _holder(use: exp.Expr) -> exp.Expr | None:
    return use.find_ancestor(exp.Window) or use.find_ancestor(exp.Predicate, exp.Select)


def _rests_on(statement: Statement, node: exp.Expr, over: Origin) -> bool:
    return any(over in statement.origins(column) for column in node.find_all(exp.Column))


def _is_period(statement: Statement, node: exp.Expr) -> bool:
    node = _without_day_cast(defined(statement, node))
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc | exp.Extract):
        return node.text("this" if isinstance(node, exp.Extract) else "unit").upper() in _PERIODS
    if isinstance(node, exp.TimeToStr):
        return node.text("format") in ("%Y", "%Y-%m", "%Y%m")
    return node.key.upper() in _PERIODS or isinstance(node, exp.LastDay)


def _spans_one_day(uses: list[exp.Expr]) -> bool:
    lows, highs = [date.min.toordinal()], [date.max.toordinal()]
    for test in (use.parent for use in uses if isinstance(use.parent, _BOUNDS) and use.arg_key == "this"):
        assert test is not None
        low = date_of(test.args.get("low") or test.expression)
        high = date_of(test.args.get("high") or test.expression)
        if low and isinstance(test, exp.GT | exp.GTE | exp.Between):
            lows.append(low.toordinal() + isinstance(test, exp.GT))
        if high and isinstance(test, exp.LT | exp.LTE | exp.Between):
            highs.append(high.toordinal() - isinstance(test, exp.LT))
    return min(highs) <= max(lows)


def _may_be_narrowed(statement: Statement, over: Origin) -> bool:
    """By something that we can't follow: a flag such as `is_latest`, or a value computed from `over`."""
    for column in statement.columns():
        declared, made_by = statement.declared(column), defined(statement, column)
        if isinstance(made_by, exp.Window) and isinstance(made_by.this, RANKINGS + SHIFTS):
            continue  # `picks_one` has followed it.
        if (
            declared
            and is_flag(declared)
            and isinstance(column.find_ancestor(exp.Where, exp.Select), exp.Where)
        ):
            return True
        if (
            over in statement.origins(column)
            and not declared
            and (is_tested(column) or not _is_period(statement, column))
        ):
            return True
    filters = (test for where in statement.find(exp.Where) for test in conjuncts(where))
    return any(test.find(exp.Select) and over in statement.origins(test.this) for test in filters)


def _group_keys(total: exp.Expr) -> list[exp.Expr]:
    holder = total.parent.parent if isinstance(total.parent, exp.Filter) else total.parent
    if isinstance(holder, exp.Window):
        return list(holder.args.get("partition_by") or ())
    select = total.parent_select
    group = select and select.args.get("group")
    if not select or not group:
        return []
    if group.args.get("all"):
        return [item.unalias() for item in select.expressions if not item.find(exp.AggFunc)]
    return list(group.expressions)


def _is_day_cast(node: exp.Expr | None) -> bool:
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return node.text("unit").upper() == "DAY"
    return isinstance(node, exp.Cast | exp.Date | exp.TsOrDsToDate | exp.Paren)


def _without_day_cast(node: exp.Expr) -> exp.Expr:
    return _without_day_cast(node.this) if _is_day_cast(node) and node.this else node


def _with_day_cast(node: exp.Expr) -> exp.Expr:
    return _with_day_cast(node.parent) if node.parent and _is_day_cast(node.parent) else node
