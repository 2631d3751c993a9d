"""Adds columns to a model's steps that say which row of which table each value came from."""

from collections.abc import Collection, Iterator
from itertools import count
from typing import NamedTuple

from sqlglot import exp

from t2sql.review.steps import Steps, sources_of


class RowId(NamedTuple):
    table: str  # a model's name, or else the alias of a step that makes rows of its own
    value: exp.Expr  # text, which is NULL where an outer join found no row


class RowIds:
    def __init__(self, steps: Steps, by_value: Collection[str] = ()) -> None:
        """Rows of the tables in `by_value` are told apart only by the values that are taken from them."""
        self._steps, self._by_value = steps, by_value
        self._numbers = count(1)
        self._open: list[int] = []  # the queries being followed, for a recursive one reads itself
        self.crossed_a_union = False

    def of_value(self, select: exp.Expr, value: exp.Expr) -> list[RowId]:
        """The rows that hold an expression's amounts. For a constant, all the rows that were joined."""
        wanted: dict[str, list[str]] = {}
        for column in amounts_in(value):
            wanted.setdefault(column.table, []).append(column.name)
        return self.of_sources(select, wanted) or self.of_rows(select)

    def of_rows(self, select: exp.Expr) -> list[RowId]:
        return self.of_sources(select, {alias: [] for alias in sources_of(select)})

    def of_step(self, step: str) -> list[RowId]:
        """As new columns of the step."""
        return self._passed_up(self._steps.query(step), [])

    def of_sources(self, select: exp.Expr, wanted: dict[str, list[str]]) -> list[RowId]:
        """`wanted` has the columns to follow, by alias. With none, all joined rows are followed."""
        found = []
        for alias, source in sources_of(select).items():
            if alias in wanted and isinstance(source, exp.Table | exp.Subquery):
                body = self._steps.body(source)
                ids = self._passed_up(body, wanted[alias]) if body else []
                for each in ids or [self._numbered(source, wanted[alias])]:
                    each.value.set("table", source.args["alias"].this.copy())
                    found.append(each)
        self._steps.altered()
        return found

    def _passed_up(self, query: exp.Expr, columns: list[str]) -> list[RowId]:
        """Empty if the query makes rows of its own, as a GROUP BY does."""
        branches = list(_branches(query))
        if id(query) in self._open or not all(map(_keeps_rows, branches)):
            return []
        places = [at for at, item in enumerate(branches[0].expressions) if item.alias in columns]
        self._open.append(id(query))
        found = [self._of_items(branch, places) for branch in branches]
        self._open.pop()
        if len(branches) > 1:
            self.crossed_a_union = True
            found = [[RowId(ids[0].table, joined(ids))] if ids else [RowId("", exp.null())] for ids in found]
        passed = []
        for ids in zip(*found, strict=True):
            name = f"t2sql_row_{next(self._numbers)}"
            for branch, each in zip(branches, ids, strict=True):
                branch.append("expressions", exp.alias_(each.value, name))
            passed.append(RowId(ids[0].table, exp.column(name)))
        return passed

    def _of_items(self, select: exp.Expr, places: list[int]) -> list[RowId]:
        items = [select.expressions[at] for at in places if at < len(select.expressions)]
        return self.of_value(select, exp.Tuple(expressions=[item.copy() for item in items]))

    def _numbered(self, source: exp.Expr, columns: list[str]) -> RowId:
        table = source.meta_get("model") or source.alias
        name = f"t2sql_row_{next(self._numbers)}"
        number = exp.Window(this=exp.RowNumber(), over="OVER")
        if self._steps.catalog.dialect != "duckdb":  # Some engines insist on an order.
            order = exp.column(columns[0]) if columns else exp.cast(exp.null(), "int")
            number.set("order", exp.Order(expressions=[order]))
        label = exp.Literal.string(f"{table} {source.meta_get('step') or ''} ")
        value: exp.Expr = exp.DPipe(this=label, expression=exp.cast(number, "text"))
        if table in self._by_value and columns:
            value = joined([RowId(table, exp.cast(exp.column(column), "text")) for column in columns])
        numbered = exp.Subquery(alias=source.args["alias"].copy())
        source.replace(numbered)
        everything = exp.Column(this=exp.Star(), table=source.args["alias"].this.copy())
        numbered.set("this", exp.select(everything, exp.alias_(value, name)).from_(source, copy=False))
        return RowId(table, exp.column(name))


def joined(ids: list[RowId]) -> exp.Expr:
    """One id for a combination of rows."""
    if len(ids) == 1:
        return ids[0].value
    whole: exp.Expr = exp.Literal.string("")
    for each in ids:
        whole = exp.DPipe(this=whole, expression=exp.func("coalesce", each.value, exp.Literal.string("-")))
    return whole


def amounts_in(value: exp.Expr) -> list[exp.Column]:
    """The columns that it takes its values from, as opposed to those that only choose among them."""

    def only_chooses(node: exp.Expr) -> bool:
        is_test = isinstance(node.parent, exp.If | exp.Case) and node.arg_key == "this"
        return is_test or isinstance(node, exp.Query) or node.arg_key in ("partition_by", "order")

    nodes = value.dfs(prune=only_chooses)
    return [node for node in nodes if isinstance(node, exp.Column) and not only_chooses(node)]


def is_grouped(select: exp.Expr) -> bool:
    calls = (call for item in select.expressions for call in item.find_all(exp.AggFunc))
    own = (call for call in calls if call.parent_select is select)
    return bool(select.args.get("group")) or any(not window_of(call) for call in own)


def window_of(call: exp.Expr) -> exp.Window | None:
    while call.arg_key == "this" and isinstance(call.parent, exp.Filter | exp.IgnoreNulls | exp.RespectNulls):
        call = call.parent
    return call.parent if isinstance(call.parent, exp.Window) and call.arg_key == "this" else None


def _keeps_rows(query: exp.Expr) -> bool:
    return isinstance(query, exp.Select) and not query.args.get("distinct") and not is_grouped(query)


def _branches(query: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(query, exp.Union) and not query.args.get("distinct"):
        yield from _branches(query.this.unnest())
        yield from _branches(query.expression.unnest())
    else:
        yield query
