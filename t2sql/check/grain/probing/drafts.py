"""A copy of a statement to rewrite, and the columns that tell an owner's rows apart in it."""

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.keys import identifying
from t2sql.check.grain.algebra.relation import Owner
from t2sql.check.grain.algebra.scope import Scope, Source
from t2sql.check.grain.operators.grouping_sets import grouping_sets
from t2sql.check.grain.ownership.aggregates import Case

ROW_NUMBER = "source_row"
_NEEDS_ORDER = {"snowflake", "spark", "databricks", "hive", "oracle"}


class Draft:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.tree = statement.tree.copy()
        self._copies = {
            id(old): new for old, new in zip(statement.tree.walk(), self.tree.walk(), strict=True)
        }
        self._taken = {node.name.lower() for node in self.tree.find_all(exp.Identifier)}
        self._numbered: dict[Source, str] = {}

    def copy_of(self, node: exp.Expr) -> exp.Expr | None:
        return self._copies.get(id(node))

    def name(self, wanted: str) -> str:
        """A name that the statement does not use."""
        name, number = wanted, 1
        while name in self._taken:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(name)
        return name

    def column(self, alias: str, name: str, source: Source | None = None) -> exp.Column:
        """Spelled as the statement or else the catalog spells it."""
        tree = self.statement.tree
        written = next((c for c in tree.find_all(exp.Column) if (c.table, c.name) == (alias, name)), None)
        if written:
            return written.copy()
        declared = source.model.columns.get(name) if source and source.model else None
        inner = source.relation.scope.node if source and source.relation.scope else None
        item = next((each for each in inner.expressions if each.alias == name), None) if inner else None
        spelled = (
            exp.to_identifier(declared.name, declared.quoted or None) if declared else exp.to_identifier(name)
        )
        table = source.node.args["alias"].this.copy() if source else exp.to_identifier(alias)
        return exp.Column(this=item.args["alias"].copy() if item else spelled, table=table)

    def identity(self, case: Case, owner: Owner) -> list[exp.Column] | None:
        """Columns of the aggregate's input on which two rows of a group agree just when they have one owner.

        If the query does not select them they are added, through as many CTEs as it takes.
        """
        columns = {node: value for node, value in case.values.items() if isinstance(node, exp.Column)}
        own_first = dict(sorted(columns.items(), key=lambda item: (item[0].table,) != owner.path[:1]))
        in_group = owner._replace(given=owner.given | case.judge.group)
        visible = identifying(case.facts, own_first, in_group)
        if visible is not None:
            return [
                self.column(each.table, each.name, case.scope.sources.get(each.table)) for each in visible
            ]
        return self._threaded(case, in_group, case.scope, owner.path)

    def _threaded(
        self, case: Case, owner: Owner, scope: Scope, path: tuple[str, ...], offset: int = 0
    ) -> list[exp.Column] | None:
        """`offset` is the distance from the bits of `scope` to those of the case."""
        source = scope.sources.get(path[0]) if path else None
        if source is None:
            return None
        is_one_row = case.facts.implies(owner.row | owner.given, source.row << offset)
        key = owner.key if len(path) == 1 else None
        if key is None and is_one_row and source.model:
            key = _strict_key(source.model)
        if key is not None:
            return [self.column(source.alias, name, source) for name in key]
        inner = source.relation.scope
        select = self.copy_of(inner.node) if inner else None
        if inner and select and not select.args.get("distinct") and not select.is_star:
            columns = self._among_read(case, owner, inner, offset + source.offset)
            if columns is None and not inner.is_grouped:
                columns = self._threaded(case, owner, inner, path[1:], offset + source.offset)
            if columns is not None:
                names = [self.name(f"{column.name}_key".lower()) for column in columns]
                select.set("expressions", [*select.expressions, *map(exp.alias_, columns, names)])
                return [self.column(source.alias, name, source) for name in names]
        return self._row_numbers(source, scope) if is_one_row else None

    def _among_read(self, case: Case, owner: Owner, scope: Scope, offset: int) -> list[exp.Column] | None:
        """The identity, among the columns that a subquery reads and could select too."""
        sets = grouping_sets(scope.node)
        columns = {
            (source, name): value.moved(lambda bits: bits << offset)
            for source in scope.sources.values()
            for name, value in source.read()
            if not scope.is_grouped or all(exp.column(name, source.alias) in keys for keys in sets)
        }
        found = identifying(case.facts, columns, owner)
        return None if found is None else [self.column(source.alias, name, source) for source, name in found]

    def _row_numbers(self, source: Source, scope: Scope) -> list[exp.Column] | None:
        """For a table with no key that is never NULL."""
        if source not in self._numbered:
            node, select = self.copy_of(source.node), self.copy_of(scope.node)
            if node is None or select is None or source.relation.reads or select.is_star:
                return None
            if node.args.get("joins") or node.args.get("pivots"):
                return None
            window = exp.Window(this=exp.RowNumber())
            if self.statement.dialect in _NEEDS_ORDER:
                window.set("order", exp.Order(expressions=[exp.Literal.number(1)]))
            self._numbered[source] = self.name(ROW_NUMBER)
            used = [self.column(source.alias, name, source) for name in _used(source, select)]
            wrap(node, [*used, exp.alias_(window, self._numbered[source])])
        return [self.column(source.alias, self._numbered[source], source)]


def wrap(source: exp.Expr, items: list[exp.Expr]) -> exp.Select:
    """Replaces an item of a FROM clause by a SELECT over it that has its alias."""
    select = exp.Select(expressions=items)
    source.replace(exp.Subquery(this=select, alias=exp.TableAlias(this=source.args["alias"].this.copy())))
    select.set("from_", exp.From(this=source))
    return select


def _used(source: Source, select: exp.Expr) -> list[str]:
    """The columns that the select reads from the source, and its keys, which a rewrite may yet read."""
    names = [column.name for column in select.find_all(exp.Column) if column.table == source.alias]
    keys = [name for key in source.model.keys for name in sorted(key.columns)] if source.model else []
    return list(dict.fromkeys(names + keys))


def _strict_key(model: Model) -> tuple[str, ...] | None:
    """One that no two rows share, not even through NULLs."""
    for key in model.keys:
        filled = all(name in model.columns and model.columns[name].not_null for name in key.columns)
        if key.proves and not key.where and (filled or not key.nulls_distinct):
            return tuple(sorted(key.columns))
    return None
