"""The columns of a model's CTEs that nothing reads. `select * from` a wide model makes hundreds of them."""

from collections.abc import Collection

from sqlglot import exp

from t2sql.check.bind.statement import Statement


def unread_items(statement: Statement, kept: Collection[str]) -> set[int]:
    """The ids of select items that only copy a column. It goes by names alone, and keeps those in `kept`."""
    ctes = statement.tree.args.get("with_")
    by_position = any(each.args.get("columns") for each in statement.find(exp.TableAlias))
    if ctes is None or by_position or statement.unexpanded or statement.find(exp.Pivot):
        return set()
    read: dict[int, set[str]] = {}  # by the number of the CTE
    unread: set[int] = set()
    _note_reads([each for each in statement.tree.iter_expressions() if each is not ctes], read)
    for cte in reversed(ctes.expressions):
        select, wanted = cte.this, read.get(cte.meta["cte"], ())
        if isinstance(select, exp.Select) and not (select.args.get("distinct") or select.args.get("group")):
            unread.update(
                id(item)
                for item in select.expressions
                if type(item.this) is exp.Column and (name := item.alias) not in wanted and name not in kept
            )
        _note_reads([each for each in select.iter_expressions() if id(each) not in unread], read)
    return unread


def _note_reads(nodes: list[exp.Expr], read: dict[int, set[str]]) -> None:
    names, ctes = set(), []
    while nodes:
        node = nodes.pop()
        if type(node) is exp.Column:
            names.add(node.name)
            continue
        if type(node) is exp.Table and (number := node.meta_get("cte")):
            ctes.append(number)
        nodes += node.iter_expressions()
    for number in ctes:
        read.setdefault(number, set()).update(names)
