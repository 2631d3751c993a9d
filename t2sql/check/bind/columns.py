"""Binds a column reference."""

from collections.abc import Sequence

from sqlglot import exp

from t2sql.check.bind.calls import unlisted_function
from t2sql.check.bind.context import Context
from t2sql.check.bind.scope import (
    Binding,
    Field,
    Name,
    Scope,
    Source,
    origins_of,
    possible_origins,
    respell,
)
from t2sql.check.rejection import did_you_mean, invalid
from t2sql.check.syntax.script import get_dialect, words

_AFTER_GROUPING = frozenset({"having", "qualify", "order", "distinct", "windows"})
# The clauses that see the select list's aliases, where that is not all of them.
_SEE_ALIASES = {
    "postgres": {"group"},
    "trino": {"order"},
    "athena": {"order"},
    "bigquery": {"group", *_AFTER_GROUPING},
    "spark": {"select", "group", *_AFTER_GROUPING},
    "databricks": {"select", "group", *_AFTER_GROUPING},
}
_ALIAS_BEATS_COLUMN = {"bigquery", "clickhouse"}
# Words that some parsers hand over as columns.
_KEYWORDS = words(
    """century current_catalog current_date current_role current_schema current_time current_timestamp
    current_user date day dayofweek dayofyear decade dow doy epoch hour isoweek isoyear localtime
    localtimestamp microsecond millisecond minute month quarter second session_user sysdate user week
    year"""
)


class ColumnBinder(Context):
    def bind_column(self, column: exp.Column, scope: Scope) -> Field | None:
        """Qualifies or replaces the node. Gives its field, if it is just that."""
        args = column.args
        for part in args.values():
            if part and type(part) is not exp.Identifier and isinstance(part, exp.Expr):
                self.bind_whole_row(column, scope.sources)  # Snowflake's t.$1
                return None
        name = Name.of(args["this"])
        if table := args.get("table"):
            source = None if args.get("db") else self.find_source(Name.of(table), scope)
            if not source or name.lower not in source.fields:
                return self._bind_dotted(column, scope)
            self._read_outer_namesakes(source, name, column, scope)
            return self._bind(column, source, self.field_in(source, name, column))
        if scope.variables and self.fold(name) in scope.variables:
            self.read_namesakes(name, column, scope)
            column.replace(column.this)
            return None
        return self._bind_bare(column, name, scope)

    def bind_whole_row(self, node: exp.Expr, sources: list[Source]) -> None:
        for source in sources:
            self.read(source.relation.origins(), node, "whole")
        node.meta["unresolved"] = True

    def read_namesakes(self, name: Name, node: exp.Expr, scope: Scope | None) -> None:
        """Engines differ on what hides what, so every other thing of this name counts as read too."""
        for level in scope.chain() if scope else ():
            for source in level.sources:
                if each := source.fields.get(name.lower):
                    self.read(each.origins, node, "maybe")
                if source.key.lower() == name.lower:
                    self.read(source.relation.origins(), node, "maybe")

    def find_source(self, name: Name, scope: Scope, path: Sequence[Name] = ()) -> Source | None:
        """`path` is what stands before the name: `schema`, or `database.schema`."""
        key = self.fold(self.tables.name_at(name) if self.script.calls else name)
        for level in scope.chain():
            for source in level.sources:
                if source.key == key and (not path or {part.lower for part in path} <= set(source.path)):
                    return source
        return None

    def field_in(self, source: Source, name: Name, node: exp.Expr) -> Field:
        found = source.fields.get(name.lower)
        if found and (found.name == name or self._spelled_alike(name, source, found)):
            return found
        if found or not (source.relation.unlisted or self._is_pseudocolumn(name)):
            raise self.unknown_column(name, node, [source])
        return (
            source.relation.unlisted(name, True) if source.relation.unlisted else Field(name, unresolved=True)
        )

    def _bind_bare(self, column: exp.Column, name: Name, scope: Scope) -> Field | None:
        passed: list[Source] = []  # which may have a column of this name, for all we know
        for level in scope.chain():
            found = level.columns_named(name.lower)
            alias = level.aliases.get(name.lower)
            if alias and self._means_alias(column, name, alias, level, bool(found)):
                return self._bind_alias(column, name, alias, level, passed)
            if found:
                self.read_namesakes(name, column, level if self.dialect == "bigquery" else level.outer)
                binding = self._only(found, name, column)
                if passed:
                    return self._leave_unresolved(column, passed, binding)
                if len(binding) > 1:
                    self._bind_merged(column, binding)
                    return None
                if level.twins:
                    self.note_twins(column, binding, level)
                return self._bind(column, *binding[0])
            passed += level.open_sources()
        return self._bind_unlisted(column, name, scope, passed)

    def _bind_unlisted(
        self, column: exp.Column, name: Name, scope: Scope, open_: list[Source]
    ) -> Field | None:
        lower = name.lower
        if self.tables.access and (function := column.this.meta_get("or_schema_of")):
            raise unlisted_function(function, self.script.span(column))
        if row := self.find_source(name, scope):
            self.read_namesakes(name, column, scope)
            self.bind_whole_row(column, [row])
            return None
        if lower in _KEYWORDS and not name.quoted and (not open_ or "_" in lower) and _is_keyword(column):
            column.replace(exp.var(lower))
            return None
        self.read_namesakes(name, column, scope)
        if len(open_) == 1:
            return self._bind(column, open_[0], self.field_in(open_[0], name, column))
        if open_ or self._is_pseudocolumn(name):
            return self._leave_unresolved(column, open_, ())
        raise self.unknown_column(name, column, (each for level in scope.chain() for each in level.sources))

    def _bind_dotted(self, column: exp.Column, scope: Scope) -> Field | None:
        parts = column.parts
        names = [Name.of(part) for part in parts]
        for length in range(len(names) - 1, 0, -1):
            if source := self.find_source(names[length - 1], scope, names[: length - 1]):
                name = names[length]
                if name.lower not in source.fields and scope.columns_named(names[0].lower):
                    break
                field = self.field_in(source, name, column)
                self._read_outer_namesakes(source, name, column, scope)
                if length == len(names) - 1:
                    return self._bind(column, source, field)
                self._bind(_split_off_fields(column, length + 1), source, field)
                return None
        first = names[0].lower
        if not any(_may_have_struct(level, first) for level in scope.chain()):
            known = [source.alias.text for level in scope.chain() for source in level.sources]
            message = f"Nothing in this FROM clause is named {'.'.join(n.text for n in names[:-1])}."
            advice = did_you_mean(names[-2].text, known) or f"It has: {', '.join(known) or 'nothing'}."
            raise invalid("unknown-alias", message, self.script.span(column), advice)
        self._bind_bare(_split_off_fields(column, 1), names[0], scope)
        return None

    def _read_outer_namesakes(self, source: Source, name: Name, column: exp.Column, scope: Scope) -> None:
        """`a.b` may also be a column of an outer `a`, or a field of a struct column `a`."""
        if scope.outer:
            for other in (each for level in scope.chain() for each in level.sources if each is not source):
                same = other.key == source.key and other.fields.get(name.lower)
                if namesake := same or other.fields.get(source.key.lower()):
                    self.read(namesake.origins, column, "maybe")

    def _means_alias(
        self, column: exp.Column, name: Name, alias: tuple[exp.Expr, Field], level: Scope, is_column: bool
    ) -> bool:
        seeing = _SEE_ALIASES.get(self.dialect)
        if (seeing and level.clause not in seeing) or self.fold(name) != self.fold(alias[1].name):
            return False
        if not is_column:
            return True
        if self.dialect in _ALIAS_BEATS_COLUMN:
            return not _is_aggregated(column)
        # select sum(total) as total ... having total > 0
        return level.clause in _AFTER_GROUPING and _has_aggregate(alias[0]) and not _is_aggregated(column)

    def _bind_alias(
        self,
        column: exp.Column,
        name: Name,
        alias: tuple[exp.Expr, Field],
        level: Scope,
        passed: list[Source],
    ) -> Field | None:
        expression, field = alias
        # In `select count(*) as t from t ... having t > 1`, the row of t is out of reach.
        grouped = (
            level.clause in _AFTER_GROUPING and _has_aggregate(expression) and not _is_aggregated(column)
        )
        is_column = level.columns_named(name.lower)
        self.read_namesakes(name, column, level.outer if grouped and not is_column else level)
        self.read(field.origins, column)
        if level.clause in ("select", "where"):
            passed = passed + level.open_sources()
        if passed:
            return self._leave_unresolved(column, passed, ())
        copy = self.copy_of(expression)
        loose = isinstance(copy, exp.Binary | exp.Unary | exp.Predicate) and not isinstance(copy, exp.Paren)
        inside = isinstance(column.parent, exp.Binary | exp.Unary | exp.Predicate)
        column.replace(exp.Paren(this=copy) if loose and inside else copy)
        return field

    def _bind_merged(self, column: exp.Column, binding: Binding) -> None:
        for _, field in binding:
            self.read(field.origins, column)
        column.replace(self.expression_of(binding))

    def _bind(self, column: exp.Column, source: Source, field: Field) -> Field:
        self.read(field.origins, column)
        respell(column.this, field.name)
        if (table := column.args.get("table")) is None:
            column.set("table", source.alias.identifier())
        else:
            respell(table, source.alias)
            if column.args.get("db"):
                column.set("db", None)
                column.set("catalog", None)
        if field.unresolved:
            column.meta["unresolved"] = True
        self.bound[id(column)] = (column, field)
        return field

    def _leave_unresolved(self, column: exp.Column, open_: list[Source], binding: Binding) -> Field:
        name = Name.of(column.this)
        origins = origins_of(binding) | possible_origins(name, open_)
        self.read(origins, column)
        respell(column.this, name)
        column.meta["unresolved"] = True
        return Field(name, origins)

    def _only(self, found: list[Binding], name: Name, column: exp.Column) -> Binding:
        fitting = [binding for binding in found if self._spelled_alike(name, *binding[0])]
        if not fitting:
            raise self.unknown_column(name, column, [source for (source, _), *_ in found])
        if len(fitting) > 1:
            choices = " or ".join(f"{source.alias.text}.{name.text}" for (source, _), *_ in fitting[:5])
            message = f"More than one table here has a column {name.text}."
            raise invalid("ambiguous-column", message, self.script.span(column), f"Write {choices}.")
        return fitting[0]

    def _spelled_alike(self, name: Name, source: Source, field: Field) -> bool:
        if self.fold(name) == self.fold(field.name) or source.fields is not source.relation.fields:
            return True
        # YAML often lists a column such as "NetSales" without saying that it is quoted.
        return (
            bool(source.path)
            and name.text == field.name.text
            and not (name.text.islower() or name.text.isupper())
        )

    def _is_pseudocolumn(self, name: Name) -> bool:
        word = name.text.upper()
        return word in get_dialect(self.dialect).PSEUDOCOLUMNS or (self.dialect, word) == ("duckdb", "ROWID")


def _split_off_fields(column: exp.Column, length: int) -> exp.Column:
    """Turns all but the first `length` parts of `a.b.c` into struct fields."""
    parts = column.parts
    base = exp.Column(**dict(zip(("this", "table", "db"), reversed(parts[:length]), strict=False)))
    column.replace(exp.Dot.build([base, *parts[length:]]))
    return base


def _may_have_struct(scope: Scope, name: str) -> bool:
    """An unlisted column of a model does not count: a mistyped alias is far more likely."""
    unnested = any(not source.path for source in scope.open_sources() if not source.key)
    return unnested or name in scope.aliases or bool(scope.columns_named(name))


def _is_keyword(column: exp.Column) -> bool:
    is_unit = isinstance(column.parent, exp.Func) and sum(1 for _ in column.parent.iter_expressions()) > 1
    return is_unit or column.name.lower().startswith(("current_", "local", "session_", "sysdate", "user"))


def _has_aggregate(expression: exp.Expr) -> bool:
    nodes = expression.walk(prune=lambda node: isinstance(node, exp.Query | exp.Window))
    return any(isinstance(node, exp.AggFunc) for node in nodes)


def _is_aggregated(column: exp.Column) -> bool:
    """A function that sqlglot does not know may be an aggregate."""
    holder = column.find_ancestor(exp.AggFunc, exp.Anonymous, exp.Filter, exp.WithinGroup, exp.Select)
    return not isinstance(holder, exp.Select | None) and not isinstance(holder.parent, exp.Window)
