"""Asks the data whether one result of an aggregate takes in amounts of two kinds, such as two currencies.

The column that tells an amount's kind is its tag. The probe is the query itself, with the tag selected
beside the amount through each subquery, and with its least and greatest value beside the aggregate.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Join, Model
from t2sql.check.bind.scope import Origin
from t2sql.check.bind.statement import Statement
from t2sql.check.bind.trees import column_of, copied, model_table, with_ctes
from t2sql.check.report import Probe
from t2sql.errors import Stop

_AROUND_A_CALL = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls, exp.Window)


class Tag(NamedTuple):
    model: Model
    column: str
    via: Join | None = None  # from the amount's model, if `model` is its parent


def mixes(statement: Statement, aggregate: exp.Expr, amount: Origin, tag: Tag, probe: Probe) -> bool | None:
    """None if the probe can't be written, or may not run."""
    try:
        query = _Tagger(statement, amount, tag).probe_for(aggregate)
        return bool(probe(statement.to_sql(query)))
    except (_Untraceable, Stop):
        return None


def value_columns(node: exp.Expr) -> Iterator[exp.Column]:
    """Without those that only a condition, a window's clauses or a subquery reads."""

    def is_aside(each: exp.Expr) -> bool:
        is_clause = isinstance(each.parent, exp.Window | exp.Filter) and each.arg_key != "this"
        return each is not node and (is_clause or isinstance(each, exp.Predicate | exp.Query))

    return (each for each in node.dfs(is_aside) if isinstance(each, exp.Column) and not is_aside(each))


class _Untraceable(Exception):
    """The amount comes by a way that the tag can't follow."""


class _Tagger:
    def __init__(self, statement: Statement, amount: Origin, tag: Tag) -> None:
        self.statement, self.amount, self.tag = statement, amount, tag
        _, self._copies = copied(statement.tree)
        self._names = (f"t2sql_tag_{number}" for number in count(1))
        self._selected: dict[int, str] = {}  # the tag's name, by the id of the amount's select item

    def probe_for(self, aggregate: exp.Expr) -> exp.Select:
        select, column = aggregate.parent_select, self._amount_in(aggregate)
        if select is None or column is None or _is_correlated(select):
            raise _Untraceable
        if any(each.args.get("recursive") for each in self.statement.find(exp.With)):
            raise _Untraceable
        tag = self._tag_at(column, aggregate)
        ours = self._copies[id(select)]
        rows = ours.copy()
        for clause in ("with_", "distinct", "order", "limit", "offset"):
            rows.set(clause, None)
        for name, function in (("least_tag", exp.Min), ("greatest_tag", exp.Max)):
            rows.append("expressions", exp.alias_(_beside(aggregate, function, tag), name))
        tagged = exp.Subquery(this=rows, alias=exp.TableAlias(this=exp.to_identifier("tagged")))
        query = exp.select("1").from_(tagged, copy=False).where("least_tag <> greatest_tag", copy=False)
        return with_ctes(query.limit(1, copy=False), ours)

    def _amount_in(self, node: exp.Expr) -> exp.Column | None:
        return next((c for c in value_columns(node) if self.amount in self.statement.origins(c)), None)

    def _tag_at(self, column: exp.Column, top: exp.Expr) -> exp.Expr:
        """The tag of the value that `column` gives to `top`, through the aggregates between them."""
        tag, node, is_grouped = self._tag_of(column), column.parent, False
        while node is not None and node is not top:
            if isinstance(node, exp.AggFunc):
                tag, is_grouped = _beside(node, exp.Min, tag), is_grouped or not _window_of(node)
            node = node.parent
        is_row_level = isinstance(top, exp.AggFunc) and not _window_of(top)
        if is_grouped or is_row_level or not _is_grouped(column.parent_select):
            return tag
        return exp.Min(this=tag)  # The amount is a group key.

    def _tag_of(self, column: exp.Column) -> exp.Expr:
        if made_by := self.statement.made_by(column):
            return exp.column(self._select_tag(made_by), self._copy_table(column))
        select = column.parent_select
        table = next((each for each in _tables(select) if each.alias == column.table), None)
        if select is None or table is None or table.meta_get("model") != self.amount[0]:
            raise _Untraceable
        model, name, via = self.tag
        alias = self._copy_table(column)
        if via:
            child, alias = alias, exp.to_identifier(next(self._names))
            ours = self.statement.catalog.models[via.child]
            pairs = zip(via.child_columns, via.parent_columns, strict=True)
            on = exp.and_(*(column_of(ours, a, child).eq(column_of(model, b, alias)) for a, b in pairs))
            join = exp.Join(this=model_table(model, alias), side="LEFT", on=on)
            self._copies[id(select)].append("joins", join)
        tag = column_of(model, name, alias)
        is_timestamp = name in model.columns and model.columns[name].kind == "timestamp"
        return exp.cast(tag, "date") if is_timestamp else tag

    def _select_tag(self, made_by: exp.Expr) -> str:
        """Adds the tag to the query that has this select item, in each branch of a union."""
        item = made_by.parent
        if item is None or item.index is None or not isinstance(item.parent, exp.Select):
            raise _Untraceable
        if id(item) not in self._selected:
            name = self._selected[id(item)] = next(self._names)
            for branch in _branches(item.parent):
                own = branch.expressions[item.index]
                column = self._amount_in(own)
                tag = self._tag_at(column, own) if column else exp.null()
                self._copies[id(branch)].append("expressions", exp.alias_(tag, name))
        return self._selected[id(item)]

    def _copy_table(self, column: exp.Column) -> exp.Identifier:
        if not isinstance(table := column.args.get("table"), exp.Identifier):
            raise _Untraceable
        return table.copy()


def _beside(aggregate: exp.Expr, function: type[exp.Min | exp.Max], tag: exp.Expr) -> exp.Expr:
    """`function` of the tags of the rows that the aggregate takes. A sum takes nothing from a zero."""
    argument = aggregate.this.expressions[0] if isinstance(aggregate.this, exp.Distinct) else aggregate.this
    taken = [
        exp.paren(argument).neq(0) if isinstance(aggregate, exp.Sum) else argument.is_(exp.null()).not_()
    ]
    node = aggregate
    while isinstance(node.parent, _AROUND_A_CALL) and node.arg_key == "this":
        node = node.parent
        if isinstance(node, exp.Filter):
            taken.append(node.expression.this)
    result: exp.Expr = function(this=exp.case().when(exp.and_(*taken), tag))
    if isinstance(node, exp.Window):
        window = node.copy()
        window.set("this", result)
        return window
    return result


def _window_of(aggregate: exp.Expr) -> exp.Window | None:
    node = aggregate
    while isinstance(node.parent, _AROUND_A_CALL) and node.arg_key == "this":
        node = node.parent
    return node if isinstance(node, exp.Window) else None


def _is_grouped(select: exp.Select | None) -> bool:
    if select is None or select.args.get("group"):
        return select is not None
    return any(each.parent_select is select and not _window_of(each) for each in select.find_all(exp.AggFunc))


def _tables(select: exp.Select | None) -> list[exp.Table]:
    return [each for each in select.find_all(exp.Table) if each.parent_select is select] if select else []


def _is_correlated(select: exp.Select) -> bool:
    inside = {alias.name for alias in select.find_all(exp.TableAlias)}
    return any(each.table and each.table not in inside for each in select.find_all(exp.Column))


def _branches(first: exp.Select) -> list[exp.Select]:
    root: exp.Expr = first
    while isinstance(root.parent, exp.SetOperation | exp.Subquery) and root.arg_key in ("this", "expression"):
        root = root.parent
    found, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, exp.Select) and len(node.expressions) == len(first.expressions):
            found.append(node)
        elif isinstance(node, exp.Subquery) or (isinstance(node, exp.Union) and not node.args.get("by_name")):
            waiting += filter(None, (node.this, node.expression))
        else:
            raise _Untraceable
    return found
