"""Reads a singular test that is a plain check for repeats, as `t2sql docs --tests` writes and people do."""

import re
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.calls import resolve_call
from t2sql.catalog.draft import Draft
from t2sql.catalog.meta import Json
from t2sql.catalog.model_sql import NO_OUTPUT

_CALL = re.compile(r"\{\{-?(.*?)-?\}\}", re.DOTALL)
_PLAIN_CLAUSES = {"expressions", "from_", "where", "group", "having", "order"}
_TESTED = "tested_model"


class Uniqueness(NamedTuple):
    model: str
    columns: list[str]
    where: str | None
    nulls_distinct: bool


def uniqueness_in(node: Json, draft: Draft) -> Uniqueness | None:
    """Of `select .. from {{ ref(..) }} [where ..] group by .. having count(*) > 1`, and of no other form."""
    code = NO_OUTPUT.sub("", node.get("raw_code") or "")
    calls = _CALL.findall(code)
    if len(calls) != 1 or "{%" in code or "having" not in code.lower():
        return None
    model = resolve_call(calls[0], draft.catalog, node["package_name"])
    select = draft.parse(_CALL.sub(_TESTED, code))
    if model is None or not isinstance(select, exp.Select) or not _counts_repeats(select):
        return None
    for column in select.find_all(exp.Column):
        column.set("table", None)
    keys = [_grouped_by(key, select) for key in select.args["group"].expressions]
    if not keys or not all(isinstance(key, exp.Column) for key in keys):
        return None
    where = select.args["where"].this if select.args.get("where") else None
    conditions = list(where.flatten()) if isinstance(where, exp.And) else [where] if where else []
    others = [each for each in conditions if _filled_column(each) not in keys]
    condition = exp.and_(*others).sql(draft.catalog.dialect) if others else None
    return Uniqueness(model.name, [key.name for key in keys], condition, len(others) < len(conditions))


def _counts_repeats(select: exp.Select) -> bool:
    clauses = {name for name, value in select.args.items() if value}
    if (
        not {"from_", "group", "having"} <= clauses <= _PLAIN_CLAUSES
        or len(list(select.find_all(exp.Query))) > 1
    ):
        return False
    table, group = select.args["from_"].this, select.args["group"]
    is_whole = isinstance(table, exp.Table) and table.name == _TESTED and not table.args.get("sample")
    is_plain = not any(value for name, value in group.args.items() if name != "expressions")
    return (
        is_whole and is_plain and select.args["having"].this.sql().lower() in ("count(*) > 1", "count(1) > 1")
    )


def _grouped_by(key: exp.Expr, select: exp.Select) -> exp.Expr:
    """A position or an alias stands for its select item."""
    items = {
        name: item.unalias()
        for at, item in enumerate(select.expressions, 1)
        for name in (str(at), item.alias)
    }
    return items.get(key.name, key) if key.is_int or isinstance(key, exp.Column) else key


def _filled_column(condition: exp.Expr) -> exp.Expr | None:
    """The x of `x is not null`."""
    test = condition.this.unnest() if isinstance(condition, exp.Not) else condition
    is_negated = (test is not condition) != bool(test.args.get("negate"))
    return (
        test.this
        if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null) and is_negated
        else None
    )
