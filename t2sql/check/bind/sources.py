"""Binds a FROM clause and its joins."""

from functools import cache

from sqlglot import exp

from t2sql.catalog.types import Model, relation_parts
from t2sql.check.bind.expressions import ExpressionBinder
from t2sql.check.bind.scope import (
    UNPLACED,
    Binding,
    Field,
    Name,
    Origins,
    Relation,
    Scope,
    Source,
    opaque_relation,
    origins_of,
    respell,
    spelled,
)
from t2sql.check.bind.tables import TableUse
from t2sql.check.rejection import forbidden, invalid
from t2sql.check.report import Span
from t2sql.check.syntax.conditions import is_inner
from t2sql.check.syntax.functions import ROW_GENERATORS

_ARRAY_PATHS = ("bigquery", "redshift")
_STRUCTURE = ("this", "db", "catalog", "alias", "joins", "pivots")


class SourceBinder(ExpressionBinder):
    def bind_source(self, node: exp.Expr, scope: Scope) -> None:
        if isinstance(node, exp.Subquery) and _is_join_group(node):
            if not node.args.get("alias") and not node.args.get("pivots"):
                self.bind_children(node, scope, *_STRUCTURE)
                self.bind_source(node.this, scope)
                for join in node.args.get("joins") or ():
                    self.bind_join(join, scope)
                return
            node.set("this", exp.Select(expressions=[exp.Star()], from_=exp.From(this=node.this)))
        if self.dialect in _ARRAY_PATHS and self._is_array_path(node, scope):
            array = exp.Column(this=node.this, table=node.args["db"])
            alias = exp.TableAlias(columns=[node.args["alias"].this if node.alias else node.this.copy()])
            node = node.replace(exp.Unnest(expressions=[array], alias=alias, joins=node.args.get("joins")))
        if isinstance(node, exp.Table) and type(node.this) in (exp.Identifier, exp.Dot):
            source = self._table(node, scope)
        else:
            source = self._derived(node, scope)
        for pivot in node.args.get("pivots") or ():
            source = self._pivoted(pivot, source, scope)
        self._add(source, node, scope)
        for join in node.args.get("joins") or ():
            self.bind_join(join, scope)

    def bind_join(self, join: exp.Expr, scope: Scope) -> None:
        before = len(scope.sources)
        self.bind_source(join.this, scope)
        self.bind_children(join, scope, "this", "using", "pivots")
        if join.args.get("using") or join.args.get("method") == "NATURAL":
            self._bind_using(join, scope, before)
        if join.text("kind").upper() in ("SEMI", "ANTI"):
            del scope.sources[before:]
        for pivot in join.args.get("pivots") or ():
            self.pivot_all(pivot, scope)

    def pivot_all(self, pivot: exp.Expr, scope: Scope) -> None:
        """A pivot after a join takes the whole FROM clause so far."""
        relation = self.bind_pivot(pivot, scope)
        keys = [source.key for source in scope.sources]
        scope.sources, scope.merged, scope.twins = [], {}, {}
        source = self._aliased(pivot, None, relation, scope)
        scope.sources = [Source(source.key or keys[-1], source.alias, source.relation)]

    def bind_pivot(self, pivot: exp.Expr, scope: Scope) -> Relation:
        mark = len(self.flow)
        self.bind_children(pivot, scope, "this", "alias", "columns", "into", "with_")
        used = self.origins_since(mark)
        group = pivot.args.get("group")
        clauses = [group] if group else [each for each in pivot.iter_expressions() if each.arg_key != "this"]
        named = {(column.table, column.name) for clause in clauses for column in clause.find_all(exp.Column)}
        # It keeps the columns of its GROUP BY, or else all that it does not name.
        kept = [
            each
            for source in scope.sources
            for name, each in source.relation.fields.items()
            if ((source.alias.lower, name) in named) == bool(group)
        ]
        if not group:
            used = used.union(*(source.relation.unlisted_origins for source in scope.sources))
        relation = opaque_relation(used, (each._replace(unresolved=True, copied=False) for each in kept))
        relation.ordered = False
        if not pivot.args.get("unpivot"):
            self.read_whole(relation, pivot)  # It groups by them.
        return relation

    def renamed(self, relation: Relation, alias: exp.Expr) -> Relation:
        """By position, as in `t(a, b)`."""
        names = [
            Name.of(column.this if isinstance(column, exp.ColumnDef) else column)
            for column in alias.args["columns"]
        ]
        if not relation.ordered:
            self.read_whole(relation, alias)
        if relation.unlisted:
            origins = relation.origins()
            return opaque_relation(origins, (Field(name, origins, unresolved=True) for name in names))
        fields = list(relation.fields.values())
        if len(names) > len(fields):
            message = f"{alias.name} is given {len(names)} column names, but it has {len(fields)} columns."
            raise invalid("unknown-column", message, self.script.span(alias))
        fields[: len(names)] = [each._replace(name=name) for each, name in zip(fields, names, strict=False)]
        listed = {each.name.lower: each for each in fields}
        if len(listed) < len(fields):
            raise invalid(
                "ambiguous-column", f"{alias.name} has two columns of one name.", self.script.span(alias)
            )
        return Relation(listed)

    def push_down_names(self, holder: exp.Expr, relation: Relation) -> Relation:
        """Moves the names of `(select ...) t(a, b)` into the select list."""
        alias = holder.args.get("alias")
        if not alias or not alias.args.get("columns"):
            return relation
        renamed = self.renamed(relation, alias)
        select = holder.this
        while isinstance(select, exp.SetOperation | exp.Subquery) and not select.args.get("order"):
            select = select.this
        if isinstance(select, exp.Select) and not relation.unlisted:
            for projection, each in zip(select.expressions, renamed.fields.values(), strict=False):
                projection.set("alias", each.name.identifier())
            alias.set("columns", None)
        else:
            alias.set("columns", [Name.of(column).identifier() for column in alias.args["columns"]])
        return renamed

    def _table(self, table: exp.Table, scope: Scope) -> Source:
        parts = table.parts
        if set(map(type, parts)) != {exp.Identifier}:
            message = "A table must be named outright, as a model of this project."
            raise forbidden("not-a-model", message, self.script.span(table))
        self.bind_children(table, scope, *_STRUCTURE)
        name = Name.of(parts[-1])
        if parent := self.tables.inlined_parent(name):
            table.meta["model"] = parent.name
            return self._aliased(table, name, self.tables.relation_of(parent), scope)
        if scope.ctes and len(parts) == 1 and (cte := scope.ctes.get(self.fold(name))):
            table.meta["cte"], relation = cte
            respell(table.this, name)
            return self._aliased(table, name, relation, scope)
        if found := self.tables.find(parts):
            return self._model(table, *found, self.tables.name_at(name), scope)
        table.meta["outside"] = True
        outside = opaque_relation(UNPLACED, unresolved=False)
        source = self._aliased(table, name, outside, scope)
        source.path = ("", *(part.name.lower() for part in parts[:-1]))
        return source

    def _model(self, table: exp.Table, model: Model, span: Span, name: Name, scope: Scope) -> Source:
        path, own = _place_of(model.relation or "")
        alias = None
        if not table.alias:
            name = Name.of(identifier := exp.to_identifier(name.text, name.quoted or None))
            alias = None if self.fold(own) == self.fold(name) else identifier.sql(self.dialect)
        self.tables.used.append(TableUse(span, model, alias))
        table.meta["model"] = model.name
        table.meta["text"] = self.script.text[span.start : span.end]
        if type(table.this) is exp.Dot:
            table.set("this", table.parts[-1])
        respell(table.this, spelled(model.name.lower()))
        if table.args.get("db"):
            table.meta["start"] = span.start
            table.set("db", None)
            table.set("catalog", None)
        source = self._aliased(table, name, self.tables.relation_of(model), scope)
        source.path = path
        return source

    def _is_array_path(self, table: exp.Expr, scope: Scope) -> bool:
        """In BigQuery, `from o.items` unnests a column of an outer `o`."""
        if not isinstance(table, exp.Table) or not table.db or table.args.get("catalog"):
            return False
        return isinstance(table.this, exp.Identifier) and bool(
            self.find_source(Name.of(table.args["db"]), scope)
        )

    def _derived(self, node: exp.Expr, scope: Scope) -> Source:
        inner = node.this if isinstance(node, exp.Lateral | exp.Table) else node
        if isinstance(inner, exp.Subquery):
            # Only DuckDB lets a subquery see the tables before it without the word LATERAL.
            sees = scope if inner is not node or self.dialect == "duckdb" else Scope(scope.outer, scope.ctes)
            sees.taken = scope.taken
            relation = self.bind_query(inner.this, sees)
            self.bind_children(inner, scope, *_STRUCTURE)
            if inner is not node and not node.args.get("alias"):
                node.set("alias", inner.args.pop("alias", None))
            relation = self.push_down_names(node, relation)
            return self._aliased(node, None, relation, scope, renames=False)
        if isinstance(node, exp.Table) and not isinstance(inner, exp.Func | None):
            raise forbidden("not-a-model", "Only models may be read.", self.script.span(node))
        mark = len(self.flow)
        self.bind_children(node, scope, "alias", "joins", "pivots", "offset")
        if self.tables.owner and not self._only_generates(node):
            self.flow.append(UNPLACED)
        return self._aliased(
            node, None, self._generated(node, self.origins_since(mark)), scope, renames=False
        )

    def _only_generates(self, node: exp.Expr) -> bool:
        """Its rows come from its arguments alone, unlike those of `query_table('t')` or `read_csv(...)`."""
        call = node.this if isinstance(node, exp.Lateral | exp.Table | exp.TableFromRows) else node
        if isinstance(call, exp.Values | exp.Unnest | exp.Explode):
            return True
        return not node.args.get("db") and self.script.function_name(call) in ROW_GENERATORS

    def _generated(self, node: exp.Expr, origins: Origins) -> Relation:
        """The rows of VALUES, UNNEST or a table function."""
        alias = node.args.get("alias") or exp.TableAlias()
        listed = [
            each.this if isinstance(each, exp.ColumnDef) else each for each in alias.args.get("columns") or ()
        ]
        named = [
            *listed,
            node.args.get("offset"),
            None if listed or isinstance(node, exp.Values) else alias.this,
        ]
        fields = [Field(Name.of(each), origins) for each in named if isinstance(each, exp.Identifier)]
        for each in listed:
            each.replace(Name.of(each).identifier())
        relation = opaque_relation(origins, fields, unresolved=False)
        if listed and self.dialect != "bigquery":  # There a struct's fields become columns too.
            relation.unlisted = None
        return relation

    def _pivoted(self, pivot: exp.Expr, source: Source, scope: Scope) -> Source:
        inner = Scope(scope.outer, scope.ctes, [source])
        relation = self.bind_pivot(pivot, inner)
        if not pivot.args.get("alias"):
            pivot.set("alias", exp.TableAlias(this=source.alias.identifier()))
            return Source(source.key, source.alias, relation)
        return self._aliased(pivot, None, relation, scope)

    def _aliased(
        self, node: exp.Expr, default: Name | None, relation: Relation, scope: Scope, renames: bool = True
    ) -> Source:
        """Gives the node an alias that no other source in reach has."""
        alias = node.args.get("alias")
        if alias is None:
            node.set("alias", alias := exp.TableAlias())
        given = Name.of(alias.this) if alias.this else default
        name = base = given or spelled("_q")
        taken, number = scope.aliases_in_reach(), 1
        while name.lower in taken:
            number += 1
            name = spelled(f"{base.text}_{number}", base.quoted)
        scope.taken.add(name.lower)
        if isinstance(alias.this, exp.Identifier):
            respell(alias.this, name)
        else:
            alias.set("this", name.identifier())
        source = Source(self.fold(given) if given else "", name, relation)
        if renames and alias.args.get("columns"):
            renamed = self.renamed(relation, alias)
            if relation.unlisted:
                source.relation, source.fields = renamed, renamed.fields
            else:
                source.fields = dict(zip(renamed.fields, relation.fields.values(), strict=True))
                alias.set("columns", None)
        return source

    def _add(self, source: Source, node: exp.Expr, scope: Scope) -> None:
        for other in scope.sources:
            if source.key and other.key == source.key:
                message = f"Two tables in this FROM clause go by the name {source.key}."
                raise invalid("ambiguous-alias", message, self.script.span(node), "Give each its own alias.")
        scope.sources.append(source)
        self.sources.append(source)

    def _bind_using(self, join: exp.Expr, scope: Scope, before: int) -> None:
        """Rewrites USING and NATURAL as ON."""
        left = Scope(None, {}, scope.sources[:before], merged=scope.merged, merged_away=scope.merged_away)
        right = Scope(None, {}, scope.sources[before:], merged_away=scope.merged_away)
        named = join.args.get("using") or []
        if not named and scope.open_sources():
            self.bind_whole_row(join, scope.sources)
            self.unexpanded.append(join)
        pairs = [(Name.of(each.this if isinstance(each, exp.Column) else each), each) for each in named] or [
            (each.name, join)
            for source in right.sources
            for name, each in source.fields.items()
            if left.columns_named(name)
        ]
        conditions: list[exp.Expr] = []
        for position, (name, node) in enumerate(pairs, 1):
            ours, theirs = self._side(left, name, node), self._side(right, name, node)
            # ASOF ... USING compares its last column by `>=`.
            kind = exp.GTE if join.args.get("method") == "ASOF" and position == len(pairs) else exp.EQ
            conditions.append(kind(this=self.expression_of(ours), expression=self.expression_of(theirs)))
            conditions[-1].update_positions(node)
            scope.merged_away.update((source, name.lower) for source, _ in ours + theirs)
            side = join.text("side").upper()
            scope.merged[name.lower] = {"RIGHT": theirs, "FULL": ours + theirs}.get(side, ours)
            if side in ("RIGHT", "FULL"):
                scope.twins.pop(name.lower, None)
            elif is_inner(join) and kind is exp.EQ and len(ours) == len(theirs) == 1:
                scope.twins[name.lower] = scope.twins.get(name.lower, ours) + theirs
        join.set("using", None)
        if join.args.get("method") == "NATURAL":
            join.set("method", None)
        join.set("on", exp.and_(*conditions, copy=False) if conditions else exp.true())

    def _side(self, side: Scope, name: Name, node: exp.Expr) -> Binding:
        found, open_ = side.columns_named(name.lower), side.open_sources()
        if not found and not open_:
            raise self.unknown_column(name, node, side.sources)
        if found:
            source, field = found[-1][0]
            binding = found[0] if len(found) == 1 else ((source, field._replace(unresolved=True)),)
        else:
            field = self.field_in(open_[-1], name, node)
            binding = ((open_[-1], field._replace(unresolved=field.unresolved or len(open_) > 1)),)
        self.read(origins_of(binding).union(*map(origins_of, found)), node)
        return binding


@cache
def _place_of(relation: str) -> tuple[tuple[str, ...], Name]:
    """A relation's `Source.path`, and its own name."""
    *path, own = relation_parts(relation) or ("",)
    return ("", *(part.lower() for part in path)), spelled(own, relation.endswith(('"', "`")))


def _is_join_group(node: exp.Subquery) -> bool:
    """`(a join b on ...)`, as opposed to `(select ...)`."""
    inner = node.this
    if isinstance(inner, exp.Subquery):
        return bool(inner.args.get("joins") or inner.args.get("alias")) or _is_join_group(inner)
    return not isinstance(inner, exp.Select | exp.SetOperation | exp.Pivot | exp.Values)
