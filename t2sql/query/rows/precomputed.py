"""A subquery that stands in for a model's table, and adds columns to it, such as row numbers."""

from sqlglot import exp

_INNER_ALIAS = "stands_in_for"


def stand_in(table: exp.Table, select: exp.Select, inner_alias: str) -> None:
    select.meta[_INNER_ALIAS] = inner_alias
    table.replace(exp.Subquery(this=select, alias=table.args["alias"]))


def pass_columns_through(statement: exp.Select) -> None:
    """Only the whole statement shows which of the model's columns are read. A star would read hidden ones."""
    for select in [each for each in statement.find_all(exp.Select) if _INNER_ALIAS in each.meta]:
        assert select.parent
        assert select.parent_select
        for column in list(select.parent_select.find_all(exp.Column)):
            table, name, *_ = (*column.parts, None)
            if name and table and table.name == select.parent.alias and name.name not in select.named_selects:
                inner = exp.Identifier(this=select.meta[_INNER_ALIAS], quoted=table.args.get("quoted"))
                select.select(exp.Column(this=name.copy(), table=inner), copy=False)
