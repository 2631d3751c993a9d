"""Puts the builder's rows, and the days that were asked for, in place of the tables in MetricFlow's SQL."""

from collections.abc import Iterator

from sqlglot import exp

from t2sql.catalog.definitions import definitions_of
from t2sql.catalog.types import Catalog, Column, Model
from t2sql.errors import Stop
from t2sql.query.draft import Names, SqlDraft
from t2sql.query.rows.select import Rows
from t2sql.query.sql.dialect import Sql
from t2sql.query.sql.expressions import Expr, grouped
from t2sql.query.sql.literals import within
from t2sql.query.types import Period


def supply_rows(select: exp.Select, rows: Rows, extras: dict[str, Expr], *, conversion: bool) -> None:
    """`extras` are the columns that the rows have beyond their model's."""
    catalog, sql = rows.graph.catalog, rows.sql
    model = catalog.models[rows.model]
    # The conversions that follow the base events are joined to them, and must not be filtered.
    sides = ("LEFT", "") if conversion else ("LEFT",)
    reads = [
        table for table in _measured_tables(select, catalog, sides) if _model_of(table, catalog) is model
    ]
    if not reads:
        reason = f"The semantic manifest does not name {model.name} as the manifest does. Run `dbt parse`."
        raise Stop("error", "unknown_name", reason)

    def value(name: str) -> Expr:
        if name in extras:
            return extras[name].copy()
        return sql.column(model.columns.get(name) or Column(name), rows.alias)

    used = [(column, name) for table in reads for column, name in _columns_read(table, model, extras)]
    reader = reads[0].parent_select
    if len(reads) == 1 and reader and not reader.args.get("joins"):
        for column, name in used:
            _substitute(column, value(name), sql)
        reader.set("from_", rows.select.args["from_"])
        reader.set("joins", rows.select.args.get("joins"))
        if where := rows.select.args.get("where"):
            reader.where(where.this, copy=False)
        return
    names = dict.fromkeys(name for _, name in used)
    columns = [sql.alias(value(name), name) if name in extras else value(name) for name in names]
    rows.select.set("expressions", columns or [sql.alias(exp.Literal.number(1), "one")])
    name = rows.draft.define(rows.draft.reserve(f"{rows.alias}_rows"), rows.select)
    for table in reads:
        table.replace(exp.Table(this=sql.name(name), alias=table.args.get("alias")))


def supply_days(select: exp.Select, draft: SqlDraft, period: Period, *, last_only: bool = False) -> None:
    """Cuts the time spine to the period, which MetricFlow would widen to whole grains and run past today."""
    catalog, sql = draft.graph.catalog, draft.sql
    for table in list(_measured_tables(select, catalog, ("LEFT",))):
        spine = _model_of(table, catalog)
        if not spine or not spine.is_time_spine:
            continue
        day = _primary_column(spine, catalog)
        if last_only and period.start:  # A literal, so that it holds past the spine's end too.
            days = exp.Select(expressions=[sql.alias(sql.dates.moment(period.start, is_date=True), day.name)])
        else:
            names = dict.fromkeys(name for _, name in _columns_read(table, spine, {}))
            days = exp.Select(
                expressions=[sql.column(spine.columns.get(n) or Column(n), "days") for n in names]
            )
            days.from_(sql.table(spine, "days"), copy=False)
            days.where(within(sql, sql.column(day, "days"), day, period), copy=False)
        table.replace(exp.Subquery(this=days, alias=table.args.get("alias")))


def rename(select: exp.Select, wishes: dict[str, str], sql: Sql) -> dict[str, str]:
    """Gives placeholders readable names that mean nothing else in the statement."""
    identifiers = list(select.find_all(exp.Identifier))
    names = Names(each.name.lower() for each in identifiers)
    chosen = {old: names.take(wish, f"{wish}_group") for old, wish in wishes.items()}
    for each in identifiers:
        if each.name in chosen:
            each.replace(sql.name(chosen[each.name]))
    return chosen


def _measured_tables(node: Expr, catalog: Catalog, lookups: tuple[str, ...]) -> Iterator[exp.Table]:
    """Leaves out what is joined only to look something up for a filter."""
    if isinstance(node, exp.Table):
        yield node
    elif isinstance(node, exp.Subquery):
        yield from _measured_tables(node.this, catalog, lookups)
    elif isinstance(node, exp.Select) and node.args.get("from_"):
        tables = list(_measured_tables(node.args["from_"].this, catalog, lookups))
        for join in node.args.get("joins") or []:
            only_days = all((model := _model_of(each, catalog)) and model.is_time_spine for each in tables)
            if only_days or join.kind == "CROSS" or join.side not in lookups:
                tables += _measured_tables(join.this, catalog, lookups)
        yield from tables


def _model_of(table: exp.Table, catalog: Catalog) -> Model | None:
    return catalog.by_relation(*(part.name for part in table.parts))


def _columns_read(table: exp.Table, model: Model, extras: dict[str, Expr]) -> list[tuple[Expr, str]]:
    """The identifier of each use of one of the table's columns, with the column's name."""
    select = table.parent_select
    assert select
    sources = [select.args["from_"].this, *(join.this for join in select.args.get("joins") or [])]
    aliases = {source.alias for source in sources}
    found = []
    for column in select.find_all(exp.Column):
        if column.parent_select is not select:
            continue
        parts = column.parts[1:] if column.parts[0].name == table.alias else column.parts
        name = parts[0].name.lower()
        known = name in extras or name in model.columns
        if parts[0].name not in aliases and (known or not model.columns_complete):
            found.append((parts[0], name))
    return found


def _substitute(identifier: Expr, value: Expr, sql: Sql) -> None:
    column = identifier.parent
    assert isinstance(column, exp.Column)
    if members := column.parts[column.parts.index(identifier) + 1 :]:  # of a struct
        value = exp.Dot.build([value, *(member.copy() for member in members)])
    if isinstance(column.parent, exp.Select):
        column.replace(sql.alias(value, column.name))
    else:
        column.replace(grouped(value))


def _primary_column(spine: Model, catalog: Catalog) -> Column:
    configuration = definitions_of(catalog).configuration
    names = [each["primary_column"]["name"] for each in configuration.get("time_spines") or []]
    names += [each["column_name"] for each in configuration.get("time_spine_table_configurations") or []]
    return next(filter(None, map(spine.field, names)), Column(names[0]))
