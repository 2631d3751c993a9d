"""Binds a query: its CTEs, set operations and clauses."""

from itertools import count

from sqlglot import exp

from t2sql.check.bind.expressions import children
from t2sql.check.bind.projections import ProjectionBinder
from t2sql.check.bind.scope import Field, Name, Origins, Relation, Scope, Source, opaque_relation, spelled
from t2sql.check.rejection import invalid
from t2sql.check.syntax.script import words

# The parts of a SELECT that are not bound as plain expressions.
_OWN_RULES = words("with_ from_ joins laterals pivots expressions group order distinct")
_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)
_ALWAYS_RECURSIVE = {"snowflake", "tsql", "fabric", "oracle", "sqlite"}
_cte_numbers = count(1)


class Binder(ProjectionBinder):
    def bind_query(self, query: exp.Expr, outer: Scope | None) -> Relation:
        mark = len(self.flow)
        scope = Scope(outer, outer.ctes, variables=outer.variables) if outer else Scope(None, {})
        if ctes := query.args.get("with_"):
            self._bind_ctes(ctes, scope)
        if isinstance(query, exp.Select):
            relation = self._bind_select(query, scope)
        elif isinstance(query, exp.SetOperation):
            relation = self._bind_set_operation(query, self.bind_query(query.this, scope), scope)
        elif isinstance(query, exp.Subquery) and not (query.args.get("joins") or query.args.get("pivots")):
            relation = self.bind_query(query.this, scope)
            self._bind_modifiers(query, relation, scope)
        elif isinstance(query, exp.Values):
            self.bind_children(query, scope, "alias", "with_")
            relation = opaque_relation(self.origins_since(mark))
        elif isinstance(query, exp.Pivot) and query.this:
            self.bind_source(query.this, scope)
            relation = self.bind_pivot(query, scope)
        else:
            raise invalid("syntax", "A SELECT is expected here.", self.script.span(query))
        del self.flow[mark:]
        return relation

    def _bind_ctes(self, ctes: exp.Expr, scope: Scope) -> None:
        scope.ctes = dict(scope.ctes)
        recursive = ctes.args.get("recursive") or self.dialect in _ALWAYS_RECURSIVE
        for cte in ctes.expressions:
            alias, body = cte.args["alias"], cte.this.unnest() if recursive else cte.this
            if (
                not isinstance(alias.this, exp.Identifier)
                or alias.this.meta_get("start") in self.script.calls
            ):
                raise invalid("syntax", "A CTE needs a plain name.", self.script.span(cte))
            name = Name.of(alias.this)
            alias.set("this", name.identifier().update_positions(alias.this))
            number = cte.meta["cte"] = next(_cte_numbers)
            if recursive and isinstance(body, exp.Union) and _mentions(body.expression, name):
                relation = self._bind_recursive(cte, body, self.fold(name), scope)
            else:
                relation = self.push_down_names(cte, self.bind_query(cte.this, scope))
            scope.ctes[self.fold(name)] = (number, relation)

    def _bind_recursive(self, cte: exp.Expr, union: exp.Union, key: str, outer: Scope) -> Relation:
        scope = Scope(outer, dict(outer.ctes))
        if ctes := union.args.get("with_"):
            self._bind_ctes(ctes, scope)
        anchor = self.push_down_names(cte, self.bind_query(union.this, scope))
        inner_names = [spelled(each.alias, True) for each in (ctes.expressions if ctes else ())]
        if key not in map(self.fold, inner_names):
            scope.ctes[key] = (cte.meta["cte"], anchor)
        relation = self._bind_set_operation(union, anchor, scope)
        # Each round may move a value to another column.
        origins = relation.origins()
        relation.fields = {
            n: each._replace(origins=origins, copied=False) for n, each in relation.fields.items()
        }
        return relation

    def _bind_select(self, select: exp.Select, scope: Scope) -> Relation:
        args = select.args
        if from_ := args.get("from_"):
            if not isinstance(from_.this, exp.Subquery) and (joins := from_.this.args.pop("joins", None)):
                select.set("joins", [*joins, *(args.get("joins") or ())])
            self.bind_source(from_.this, scope)
        elif args.get("joins"):
            raise invalid(
                "syntax", "A join needs a FROM clause before it.", self.script.span(args["joins"][0])
            )
        for join in args.get("joins") or ():
            self.bind_join(join, scope)
        for lateral in args.get("laterals") or ():
            self.bind_source(lateral, scope)
        for pivot in args.get("pivots") or ():
            self.pivot_all(pivot, scope)
        relation = self.bind_select_list(select, scope)
        mark = len(self.flow)
        for clause in children(select, _OWN_RULES):
            if clause.arg_key != "windows":
                del self.flow[mark:]
            scope.clause = clause.arg_key or ""
            self.bind(clause, scope)
            if clause.arg_key == "windows":
                _spread_window_origins(select, relation, self.origins_since(mark))
        self._bind_keys(select, relation, scope)
        return relation

    def _bind_keys(self, select: exp.Select, relation: Relation, scope: Scope) -> None:
        """GROUP BY, ORDER BY and DISTINCT, which may refer to the select list by name or position."""
        if group := select.args.get("group"):
            scope.clause = "group"
            if group.args.get("all"):
                self.read_whole(relation, select)
            for key in children(group):
                self._bind_key(key, select, relation, scope)
        if order := select.args.get("order"):
            scope.clause = "order"
            for ordered in order.expressions:
                self._bind_key(ordered.this, select, relation, scope)
                self.bind_children(ordered, scope, "this")
        if distinct := select.args.get("distinct"):
            scope.clause = "distinct"
            if on := distinct.args.get("on"):
                for key in list(on.expressions) if isinstance(on, exp.Tuple) else [on]:
                    self._bind_key(key, select, relation, scope)
            else:
                self.read_whole(relation, select)

    def _bind_key(self, key: exp.Expr, select: exp.Select, relation: Relation, scope: Scope) -> None:
        if isinstance(key, exp.Paren) or (scope.clause == "group" and isinstance(key, _GROUPINGS)):
            for part in children(key):
                self._bind_key(part, select, relation, scope)
        elif (position := _position(key)) is not None:
            self._bind_position(key, position, select, relation)
        elif isinstance(key, exp.Collate) and _position(key.this.unnest()) is not None:
            self.read_whole(relation, key)
        elif _is_all(key):
            self.read_whole(relation, select)
            key.replace(exp.var("ALL"))
        elif scope.clause != "group" and (item := self._item_named(key, select, relation)):
            self.read(relation.fields[item.alias].origins, key)
            key.replace(self.copy_of(item.this))
        else:
            self.bind(key, scope)

    def _item_named(self, key: exp.Expr, select: exp.Select, relation: Relation) -> exp.Expr | None:
        if not isinstance(key, exp.Column) or key.table or not isinstance(key.this, exp.Identifier):
            return None
        name = Name.of(key.this)
        field = relation.fields.get(name.lower)
        if not field or self.fold(field.name) != self.fold(name):
            return None
        item = next((each for each in select.expressions if each.alias == name.lower), None)
        # A name that we made up means nothing to the engine.
        return None if not item or item.meta_get("unnamed") or item.meta_get("given") else item

    def _bind_position(self, key: exp.Expr, position: int, select: exp.Select, relation: Relation) -> None:
        items = select.expressions[:position]
        if not all(item.alias in relation.fields and not item.meta_get("starred") for item in items):
            self.read_whole(relation, key)
            if not key.find_ancestor(exp.Order):
                self.unexpanded.append(key)
            return
        if not 0 < position <= len(items):
            message = f"The select list has no item number {position}."
            raise invalid("unknown-column", message, self.script.span(key))
        if any(relation.fields[item.alias].star for item in items):
            self.read_whole(relation, key)
        # A constant in its place would be taken for a position again.
        if not items[-1].this.is_number:
            key.replace(self.copy_of(items[-1].this))

    def _bind_set_operation(self, operation: exp.SetOperation, left: Relation, scope: Scope) -> Relation:
        right = self.bind_query(operation.expression, scope)
        by_name = operation.args.get("by_name")
        compares = not isinstance(operation, exp.Union) or operation.args.get("distinct")
        for side in (left, right):
            if compares or not (by_name or (left.ordered and right.ordered)):
                self.read_whole(side, operation)
        if left.unlisted or right.unlisted:
            relation = _open_union(left, right, bool(by_name))
        elif by_name:
            names = left.fields | {
                name: each for name, each in right.fields.items() if name not in left.fields
            }
            relation = Relation({n: _merged(each, right.fields.get(n, each)) for n, each in names.items()})
            relation.ordered = left.ordered and right.ordered
        elif len(left.fields) != len(right.fields):
            message = f"The two sides of {operation.key.upper()} have different numbers of columns."
            raise invalid("syntax", message, self.script.span(operation.expression))
        else:
            pairs = zip(left.fields.items(), right.fields.values(), strict=True)
            relation = Relation({name: _merged(ours, theirs) for (name, ours), theirs in pairs})
        self._bind_modifiers(operation, relation, scope)
        return relation

    def _bind_modifiers(self, query: exp.Expr, relation: Relation, scope: Scope) -> None:
        """ORDER BY and LIMIT after a set operation or brackets, which see the result's columns."""
        result = Source("", spelled(""), relation)
        scope.sources, scope.clause = [result], "order"
        for clause in children(query, ("this", "expression", "with_", "alias", "on")):
            if clause.arg_key == "order":
                self.read_whole(relation, clause)
                for ordered in clause.expressions:
                    if isinstance(ordered.this, exp.Column) and ordered.this.name.lower() in relation.fields:
                        ordered.this.set("table", None)
            self.bind(clause, scope)
            for column in clause.find_all(exp.Column):
                if column.args.get("table") and not column.table:
                    column.set("table", None)
        scope.sources = []


def _position(key: exp.Expr) -> int | None:
    literal = key.this if isinstance(key, exp.PositionalColumn) and key.find_ancestor(exp.Order) else key
    is_position = isinstance(literal, exp.Literal) and not literal.is_string and literal.name.isdecimal()
    return int(literal.name[:9]) if is_position else None


def _is_all(key: exp.Expr) -> bool:
    """ORDER BY ALL, which some parsers take for a column."""
    is_word = isinstance(key, exp.Column) and not key.table and not key.this.args.get("quoted")
    return (is_word or isinstance(key, exp.Var)) and key.name.lower() == "all"


def _mentions(query: exp.Expr, name: Name) -> bool:
    return any(not table.db and table.name.lower() == name.lower for table in query.find_all(exp.Table))


def _merged(ours: Field, theirs: Field) -> Field:
    copied = ours.copied and theirs.copied and ours.origins == theirs.origins
    return ours._replace(origins=ours.origins | theirs.origins, copied=copied)


def _open_union(left: Relation, right: Relation, by_name: bool) -> Relation:
    """With no telling which columns line up, each may hold what any does."""
    origins = left.origins() | right.origins()
    fields = [*left.fields.values(), *(right.fields.values() if by_name else ())]
    return opaque_relation(origins, (Field(each.name, origins, unresolved=True) for each in fields))


def _spread_window_origins(select: exp.Select, relation: Relation, origins: Origins) -> None:
    """A named window's order flows into the items that use a window."""
    for item in select.expressions:
        if (field := relation.fields.get(item.alias)) and item.find(exp.Window):
            relation.fields[item.alias] = field._replace(origins=field.origins | origins)
