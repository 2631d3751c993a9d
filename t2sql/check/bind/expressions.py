"""Walks an expression and binds the names in it."""

import re
from collections.abc import Container
from functools import cache
from typing import Literal

from sqlglot import exp

from t2sql.check.bind.calls import unlisted_function
from t2sql.check.bind.columns import ColumnBinder
from t2sql.check.bind.scope import (
    NO_ORIGINS,
    OUTSIDE,
    UNPLACED,
    Field,
    Name,
    Origins,
    Scope,
    Source,
    possible_origins,
)
from t2sql.check.rejection import invalid
from t2sql.check.syntax.dot_calls import as_plain_call, words_of
from t2sql.check.syntax.functions import is_built_in

_LEAVES = (exp.Literal, exp.Null, exp.Boolean, exp.Var, exp.DataType, exp.JSONPath)
_SUBQUERIES = (exp.Select, exp.SetOperation, exp.Subquery)
_SPECIAL = (
    *(exp.Identifier, exp.Star, exp.Columns, exp.PositionalColumn, exp.Parameter, exp.Placeholder),
    *(exp.Count, exp.Window, exp.Dot, exp.Alias, exp.PropertyEQ, exp.Comprehension, exp.Table),
    *(exp.Anonymous, exp.DynamicIdentifier),
)
# Patterns that mean the same to every engine, and can't make `re` run for long.
_PLAIN_REGEX = re.compile(r"[\w ^$|]*(\.[*+][\w ^$|]*){0,3}", re.ASCII)
_PLAIN_LIKE = re.compile(r"[\w ]*(%[\w ]*){0,3}", re.ASCII)


class ExpressionBinder(ColumnBinder):
    def bind(self, node: exp.Expr, scope: Scope) -> None:
        if isinstance(node, exp.Column):
            if type(node.this) is exp.Star:
                self._bind_pattern(node, scope)
            else:
                self.bind_column(node, scope)
            return
        kind: type = type(node)
        match _category(kind):
            case "operator":
                for child in children(node):
                    self.bind(child, scope)
            case "subquery":
                self._bind_subquery(node, scope)
            case "special":
                self._bind_special(node, scope)

    def bind_children(self, node: exp.Expr, scope: Scope, *skipped: str) -> None:
        for child in children(node, skipped):
            self.bind(child, scope)

    def origins_since(self, mark: int) -> Origins:
        """What flowed into the expressions bound since `mark = len(self.flow)`."""
        if len(self.flow) == mark + 1:
            return self.flow.pop()
        origins = NO_ORIGINS.union(*self.flow[mark:])
        del self.flow[mark:]
        return origins

    def star_sources(self, star: exp.Expr, scope: Scope) -> list[Source] | None:
        """Those that `*` or `t.*` covers. None if `t` is no table, and so has to be a struct."""
        if not isinstance(star, exp.Column):
            return scope.sources
        *path, name = map(Name.of, star.parts[:-1])
        source = self.find_source(name, scope, path)
        return [source] if source else None

    def is_excluded(self, star: exp.Expr, source: Source, field: Field) -> bool:
        for left_out in star.args.get("except_") or ():
            table = left_out.args.get("table")
            named = isinstance(left_out.this, exp.Identifier) and self.fold(Name.of(left_out.this))
            if named == self.fold(field.name) and (not table or self.fold(Name.of(table)) == source.key):
                return True
        return False

    def _bind_subquery(self, query: exp.Expr, scope: Scope) -> None:
        mark = len(self.flow)
        relation = self.bind_query(query, scope)
        if not isinstance(query.parent, exp.Exists):
            del self.flow[mark:]
            self.read_whole(relation, query)

    def _bind_special(self, node: exp.Expr, scope: Scope) -> None:
        if isinstance(node, exp.Identifier):
            # A lambda's variable, as a rule. But in `f(a -> 'b')` it may be a JSON column.
            mark = len(self.reads)
            self.read_namesakes(Name.of(node), node, scope)
            self.flow += [read.origins for read in self.reads[mark:]]
            if self.tables.owner:
                self.flow += [possible_origins(Name.of(node), each.sources) for each in scope.chain()]
        elif isinstance(node, exp.Anonymous):
            self._bind_unknown_call(node, node.name.lower(), scope)
        elif isinstance(node, exp.DynamicIdentifier):
            self.bind_children(node, scope)
            self.flow.append(UNPLACED)
        elif isinstance(node, exp.Count | exp.Window):
            self._bind_counting(node, scope)
        elif isinstance(node, exp.Dot):
            self._bind_dot(node, scope)
        elif isinstance(node, exp.Alias):
            self.bind(node.this, scope)
        elif isinstance(node, exp.PropertyEQ):
            is_label = isinstance(node.this, exp.Identifier) and not node.find_ancestor(exp.ToMap)
            self.bind_children(node, scope, *(["this"] if is_label else []))
        elif isinstance(node, exp.Comprehension):
            self._bind_comprehension(node, scope)
        elif isinstance(node, exp.Table | exp.Placeholder) or _is_parameter(node):
            what = "A table" if isinstance(node, exp.Table) else "A parameter"
            raise invalid("syntax", f"{what} can't stand here. Write a value.", self.script.span(node))
        else:
            self._bind_pattern(node, scope)

    def _bind_counting(self, node: exp.Expr, scope: Scope) -> None:
        """A count of a column, or a window partitioned by it, reads its values but holds none."""
        mark = len(self.flow)
        if isinstance(node, exp.Window):
            self.bind_children(node, scope, "this", "alias", "order", "spec")
            del self.flow[mark:]
            own_name = ["this"] if node.arg_key == "windows" else []  # in `WINDOW w AS (...)`
            self.bind_children(node, scope, "partition_by", "alias", *own_name)
        elif type(node.this) is not exp.Star or any(node.this.args.values()):
            self.bind_children(node, scope)
            del self.flow[mark:]

    def _bind_dot(self, node: exp.Dot, scope: Scope) -> None:
        right = node.expression
        if isinstance(right, exp.Identifier):
            self.bind(node.this, scope)
        elif isinstance(right, exp.Star):
            self.bind(node.this, scope)
            self.bind_children(right, scope, "except_", "rename")
            self.unexpanded.append(node)
        elif self.dialect == "duckdb" and isinstance(right, exp.Anonymous):
            self._bind_dot_call(node, right, scope)
        elif isinstance(right, exp.Anonymous) and (words := words_of(node.this)):
            self.bind(node.this, scope)
            self._bind_unknown_call(right, ".".join(each.name for each in (*words, right)).lower(), scope)
        else:
            self.bind_children(node, scope)

    def _bind_dot_call(self, node: exp.Dot, call: exp.Anonymous, scope: Scope) -> None:
        """`a.f()` is `f(a)`, unless `a` is a schema."""
        words = words_of(node.this)
        name = ".".join(each.name for each in (*words, call)).lower()
        if name in self.script.team_functions:
            self.bind_children(call, scope)
        elif not words or self._starts_a_column(words, scope):
            self.bind(as_plain_call(node), scope)
        elif self.tables.access:
            raise unlisted_function(name, self.script.span(words[0]))
        else:
            for word in words:
                self.bind(word, scope)
            self._bind_unknown_call(call, name.removeprefix("main."), scope)

    def _starts_a_column(self, words: list[exp.Expr], scope: Scope) -> bool:
        name = Name.of(words[0])
        key = name.lower
        is_column = any(level.columns_named(key) or key in level.aliases for level in scope.chain())
        return is_column or bool(self.find_source(name, scope))

    def _bind_unknown_call(self, call: exp.Expr, name: str, scope: Scope) -> None:
        """A model may call a macro or a UDF, whose body may read any table."""
        self.bind_children(call, scope, "this")
        if self.tables.owner and not is_built_in(name, self.dialect):
            self.flow.append(frozenset({(OUTSIDE, name)}))

    def _bind_comprehension(self, node: exp.Comprehension, scope: Scope) -> None:
        self.bind(node.args["iterator"], scope)
        declared = [node.expression, node.args.get("position")]
        before = scope.variables
        scope.variables |= {self.fold(Name.of(each)) for each in declared if each}
        self.bind_children(node, scope, "iterator", "expression", "position")
        scope.variables = before

    def _bind_pattern(self, node: exp.Expr, scope: Scope) -> None:
        """`COLUMNS(...)`, `#1`, or a star that is no select item: all that it may match is read."""
        if isinstance(node, exp.Columns) and isinstance(node.this, exp.Star | exp.Column | exp.Columns):
            self.unexpanded.append(node)
            self.bind(node.this, scope)
            return
        sources = self.star_sources(node, scope)
        node.meta["unresolved"] = True
        if sources is None:
            assert isinstance(node, exp.Column)
            struct = exp.Column(**dict(zip(("this", "table", "db"), node.parts[-2::-1], strict=False)))
            self.bind(node.replace(exp.Dot(this=struct, expression=node.this)), scope)
            return
        if isinstance(node, exp.Column) and isinstance(node.parent, exp.Count) and self.dialect == "postgres":
            return
        star = node.this if isinstance(node, exp.Column) else node
        self.unexpanded.append(node)
        self.bind_children(star, scope, "except_", *(["this"] if isinstance(star.this, exp.Lambda) else []))
        matches = _name_pattern(node, star)
        for source in sources:
            for name, field in source.fields.items():
                if matches.search(name) and not self.is_excluded(star, source, field):
                    self.read(field.origins, node, "whole")
            self.read(source.relation.unlisted_origins, node, "whole")


def children(node: exp.Expr, skipped: Container[str] = ()) -> list[exp.Expr]:
    """A list, since binding may replace them. `skipped` are keys of the node's arguments."""
    found: list[exp.Expr] = []
    for key, value in node.args.items():
        if value and key not in skipped:
            if type(value) is list:
                found += [each for each in value if isinstance(each, exp.Expr)]
            elif isinstance(value, exp.Expr):
                found.append(value)
    return found


@cache
def _category(kind: type) -> Literal["leaf", "subquery", "special", "operator"]:
    if issubclass(kind, _LEAVES):
        return "leaf"
    if issubclass(kind, _SUBQUERIES):
        return "subquery"
    return "special" if issubclass(kind, _SPECIAL) else "operator"


def _is_parameter(node: exp.Expr) -> bool:
    """Snowflake's `$1` is not: it names a column by position."""
    return isinstance(node, exp.Parameter) and not node.this.is_int


def _name_pattern(node: exp.Expr, star: exp.Expr) -> re.Pattern[str]:
    """Matches at least the names that the engine's pattern does."""
    pattern, parent = "", node.parent
    like = star.args.get("ilike")
    if isinstance(parent, exp.Like | exp.ILike) and node.is_star and not parent.args.get("negate"):
        like = parent.expression if isinstance(parent.parent, exp.Alias) else None
    if like and like.is_string and _PLAIN_LIKE.fullmatch(like.name):
        pattern = "^" + like.name.replace("_", ".").replace("%", ".*") + "$"
    elif isinstance(node, exp.Columns) and node.this.is_string and _PLAIN_REGEX.fullmatch(node.this.name):
        pattern = node.this.name
    elif isinstance(node, exp.Columns) and isinstance(node.this, exp.Array):
        items = node.this.expressions
        if all(item.is_string for item in items):
            pattern = "|".join(f"^{re.escape(item.name)}$" for item in items)
    return re.compile(pattern, re.IGNORECASE | re.DOTALL)
