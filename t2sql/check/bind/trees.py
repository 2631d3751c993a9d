"""Parts for a query that is cut out of a statement, such as a probe."""

from sqlglot import exp

from t2sql.catalog.types import Model


def copied(tree: exp.Expr) -> tuple[exp.Expr, dict[int, exp.Expr]]:
    """A copy, and its node for the `id` of each one in `tree`."""
    copy = tree.copy()
    return copy, {id(old): new for old, new in zip(tree.dfs(), copy.dfs(), strict=True)}


def with_ctes(query: exp.Select, select: exp.Expr) -> exp.Select:
    """Under each WITH that `select` can see."""
    node, inside = select, None
    while True:
        if ctes := node.args.get("with_"):
            is_recursive = bool(ctes.args.get("recursive"))
            is_in_them = inside is not None and inside.parent is ctes
            seen = ctes.expressions[: (inside.index or 0) + is_recursive if inside and is_in_them else None]
            if seen:
                query = exp.select("*").from_(query.subquery("probed")) if query.args.get("with_") else query
                query.set(
                    "with_", exp.With(expressions=[each.copy() for each in seen], recursive=is_recursive)
                )
        if node.parent is None:
            return query
        node, inside = node.parent, node if isinstance(node, exp.CTE) else inside


def model_table(model: Model, alias: str | exp.Identifier) -> exp.Table:
    """`Statement.to_sql` gives it the model's relation."""
    table = exp.table_("model", alias=alias)
    table.meta["model"] = model.name
    return table


def column_of(model: Model, name: str, table: exp.Identifier | None = None) -> exp.Column:
    """Spelled as the catalog spells it."""
    column = model.columns.get(name)
    spelled = exp.to_identifier(column.name, column.quoted or None) if column else exp.to_identifier(name)
    return exp.Column(this=spelled, table=table.copy() if table else None)
