"""A query with its names resolved."""

from collections.abc import Callable, KeysView
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from t2sql.catalog.types import Catalog, Column, Model
from t2sql.check.bind.context import Read
from t2sql.check.bind.precision import double_precision_sums
from t2sql.check.bind.scope import NO_ORIGINS, OUTSIDE, UNLISTED, Field, Origin, Origins, Relation, Source
from t2sql.check.bind.tables import TableUse
from t2sql.check.report import Span
from t2sql.check.syntax.parse import Parsed, parse
from t2sql.check.syntax.script import Script


@dataclass(eq=False)
class Statement:
    """In `tree` every name is in lower case, and:

    - each source has an alias that no other in reach has; a model's Table has `meta["model"]`, and a
      reference to a CTE has the same `meta["cte"]` as that CTE;
    - each Column has its table, or else `meta["unresolved"]`, or stands in a set operation's ORDER BY;
    - each select item is an Alias with a name of its own. Stars are expanded, and stay beside the known
      columns only where the source may have more;
    - USING and NATURAL have become ON, and references to select items have become copies of them. A
      column that an inner join merged has `meta["twins"]`, the (table, name) of each that it stands for.
    """

    script: Script
    catalog: Catalog
    parsed: Parsed
    outputs: Relation
    reads: list[Read]
    sources: list[Source]
    bound: dict[int, tuple[exp.Column, Field]]  # by the id of the node
    unexpanded: list[exp.Expr]  # column patterns and the like, whose columns `tree` does not show
    tables: list[TableUse]
    relation_sql: Callable[[Model], str]
    owner: Model | None  # the model whose own SQL this is
    models: tuple[str, ...] = field(init=False)
    # For each Column that is a model's column, or a plain copy of one. By the id of the node.
    _copies: dict[int, Origin] = field(init=False)

    def __post_init__(self) -> None:
        self.models = tuple({use.model.name: None for use in self.tables})
        self._copies = {
            key: origin for key, (_, each) in self.bound.items() if each.copied for origin in each.origins
        }

    @property
    def tree(self) -> exp.Expr:
        return self.parsed.nodes[0]

    @property
    def nodes(self) -> list[exp.Expr]:
        """As they were parsed, the root first."""
        return self.parsed.nodes

    @property
    def kinds(self) -> KeysView[type[exp.Expr]]:
        return self.parsed.by_type.keys()

    @property
    def text(self) -> str:
        return self.script.text

    @property
    def dialect(self) -> str:
        return self.script.dialect

    @cached_property
    def sql(self) -> str:
        """What to send: the tokens that were checked, with each model named in full."""
        edits = dict(double_precision_sums(self))
        for use in self.tables:
            relation = self.relation_sql(use.model)
            edits[use.span.start] = (use.span.end, f"{relation} as {use.alias}" if use.alias else relation)
        for start, call in self.script.calls.items():  # {{ ref('orders') }}.id
            end = self.script.tokens[self.script.index_at(start)].end + 1
            edits.setdefault(start, (end, exp.to_identifier(call.name).sql(self.dialect)))
        return self.script.rewritten(edits)

    @cached_property
    def placed(self) -> set[int]:
        """The offsets of the names, stars, column patterns and numbers that made it into the tree as such."""
        patterns = (each for pattern in self.find(exp.Columns) for each in pattern.find_all(exp.Literal))
        numbers = (each for each in self.find(exp.Literal) if not each.is_string)
        return {
            each.meta_get("start") for each in (*self.find(exp.Identifier, exp.Star), *patterns, *numbers)
        }

    def find(self, *kinds: type[exp.Expr]) -> list[exp.Expr]:
        return self.parsed.find(*kinds)

    def find_instances(self, *bases: type[exp.Expr]) -> list[exp.Expr]:
        """Like `find`, but with their subclasses."""
        return self.find(*[kind for kind in self.kinds if issubclass(kind, bases)])

    def columns(self) -> list[exp.Column]:
        return [column for column, _ in self.bound.values()]

    def columns_read(self) -> tuple[Origin, ...]:
        """The models' columns that any clause reads."""
        read = NO_ORIGINS.union(*[each.origins for each in self.reads if each.way != "maybe"])
        return tuple(sorted([each for each in read if each[0] != OUTSIDE and each[1] != UNLISTED]))

    def origins(self, column: exp.Expr | None) -> Origins:
        """The model columns that a Column's values are made from."""
        return found[1].origins if (found := self.bound.get(id(column))) else NO_ORIGINS

    def origin(self, column: exp.Expr | None) -> Origin | None:
        """The model column that a Column is, or is a plain copy of."""
        return self._copies.get(id(column))

    def made_by(self, column: exp.Expr) -> exp.Expr | None:
        """The select item behind a Column of a subquery or a CTE. Of a union, its first branch's."""
        found = self.bound.get(id(column))
        return found[1].made_by if found else None

    def declared(self, column: exp.Expr | None) -> Column | None:
        origin = self.origin(column)
        return self.catalog.models[origin[0]].columns.get(origin[1]) if origin else None

    def span(self, node: exp.Expr) -> Span | None:
        return self.script.span(node)

    def to_sql(self, node: exp.Expr, *, as_written: bool = False, pretty: bool = False) -> str:
        """The SQL of a tree made from parts of `tree`. `as_written` names models as the text does."""
        root = exp.Paren(this=node.copy())
        for part in list(root.walk()):
            if isinstance(part, exp.Identifier):
                spelling = part.meta_get("spelling")
                if spelling and spelling.lower() == part.name:
                    part.set("this", spelling)
            elif isinstance(part, exp.Table) and (model := part.meta_get("model")):
                name = part.meta_get("text") if as_written else None
                part.set("this", exp.Var(this=name or self.relation_sql(self.catalog.models[model])))
            elif isinstance(part, exp.Select) and any(item.is_star for item in part.expressions):
                part.set("expressions", [item for item in part.expressions if not item.meta_get("starred")])
            elif isinstance(part, exp.Dot) and part.is_star and isinstance(part.this, exp.Column):
                part.this.set("table", None)  # DuckDB takes `struct.*`, but not `table.struct.*`.
            elif isinstance(part, exp.Unnest) and self.dialect == "bigquery":
                _drop_qualifier(part)
        _restore_output_names(root.this)
        return str(root.this.sql(self.dialect, copy=False, pretty=pretty, comments=False))

    def written(self) -> tuple[exp.Expr, dict[int, exp.Expr]]:
        """A fresh tree of the text, and its node for the `id` of each one in `nodes`."""
        fresh = parse(self.script).nodes
        return fresh[0], {id(ours): theirs for ours, theirs in zip(self.nodes, fresh, strict=True)}


def _drop_qualifier(unnest: exp.Unnest) -> None:
    """BigQuery names the elements of an UNNEST, and never its table."""
    select = unnest.parent_select
    for column in select.find_all(exp.Column) if select else ():
        if column.table.lower() == unnest.args["alias"].name.lower():
            column.set("table", None)


def _restore_output_names(query: exp.Expr) -> None:
    if isinstance(query, exp.Select):
        for item in list(query.expressions):
            if item.meta_get("unnamed") and item.alias.startswith("_col_"):
                item.replace(item.this)
            elif given := item.meta_get("given"):
                item.set("alias", exp.Identifier(this=given.text, quoted=given.quoted))
